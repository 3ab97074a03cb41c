arazzo: 1.0.1
info: {title: Projects on Gitea, version: "1"}
sourceDescriptions:
  - {name: gitea, type: openapi, url: swagger.v1.json}
workflows:
  - workflowId: openProject
    summary: Open a project with its first task
    description: Use when work is to begin in a repository that may not exist yet.
    inputs:
      type: object
      required: [name, task]
      properties:
        name: {type: string, description: The repository's name.}
        task: {type: string, description: The title of the issue to open.}
    steps:
      - stepId: me
        operationId: userGetCurrent
        outputs: {login: $response.body#/login}
      - stepId: find
        operationId: repoGet
        parameters:
          - {name: owner, in: path, value: $steps.me.outputs.login}
          - {name: repo, in: path, value: $inputs.name}
        successCriteria:
          - condition: $statusCode == 200 || $statusCode == 404
        onSuccess:
          - {name: exists, type: goto, stepId: task, criteria: [condition: $statusCode == 200]}
      - stepId: create
        operationId: createCurrentUserRepo
        requestBody:
          payload: {name: $inputs.name}
      - stepId: task
        operationId: issueCreateIssue
        parameters:
          - {name: owner, in: path, value: $steps.me.outputs.login}
          - {name: repo, in: path, value: $inputs.name}
        requestBody:
          payload: {title: $inputs.task}
        outputs: {number: $response.body#/number, repository: $response.body#/repository/full_name}
    outputs:
      repository: $steps.task.outputs.repository
      issue: $steps.task.outputs.number
