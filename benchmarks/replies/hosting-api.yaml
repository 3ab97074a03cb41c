openapi: 3.1.0
info: {title: Hosting, version: "1", description: An imaginary service that builds code and runs it on machines.}
paths:
  /builds/{build_id}:
    get:
      operationId: getBuild
      summary: Get a build
      parameters: [{name: build_id, in: path, required: true, schema: {type: string}}]
      responses:
        "200": {description: The build, content: {application/json: {schema: {$ref: "#/components/schemas/Build"}}}}
  /machines:
    get:
      operationId: listMachines
      summary: List machines
      responses:
        "200":
          description: The machines
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Machine"}}}}
  /machines/{machine_id}/restart:
    post:
      operationId: restartMachine
      summary: Restart a machine
      parameters: [{name: machine_id, in: path, required: true, schema: {type: string}}]
      responses:
        "202": {description: Accepted}
        "409": {description: The machine is locked}
  /certificates/{certificate_id}:
    get:
      operationId: getCertificate
      summary: Get a certificate
      parameters: [{name: certificate_id, in: path, required: true, schema: {type: string}}]
      responses:
        "200":
          description: The certificate
          content:
            application/json:
              schema:
                type: object
                properties:
                  certificate_id: {type: string}
                  state: {type: string, enum: [PENDING_VALIDATION, ISSUED, EXPIRED, WITHDRAWN]}
                  is_renewable: {type: boolean}
  /incidents/{incident_id}:
    get:
      operationId: getIncident
      summary: Get an incident
      parameters: [{name: incident_id, in: path, required: true, schema: {type: string}}]
      responses:
        "200":
          description: The incident
          content:
            application/json:
              schema:
                type: object
                properties:
                  incident_id: {type: string}
                  status: {type: integer, enum: [1, 2, 3, 4], description: 工单状态：1-待分派，2-排查中，3-已修复，4-已关闭}
components:
  schemas:
    Build:
      type: object
      properties:
        build_id: {type: string}
        status: {type: string, enum: [queued, running, succeeded, failed, timed_out, aborted]}
        started_at: {type: string}
        cost_cents: {type: integer}
    Machine:
      type: object
      properties:
        machine_id: {type: string}
        power_state:
          type: string
          enum: [provisioning, running, stopped, suspended]
          x-enum-descriptions: [创建中, 运行中, 已停止, 已暂停]
