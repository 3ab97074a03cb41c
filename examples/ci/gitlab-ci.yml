# Copy into .gitlab-ci.yml and set PACKAGE and SKILLGEN_SOURCE.
# The tool is not on PyPI, where the name belongs to someone else, so it comes from its repository, at a fixed commit.
# Add a masked CI/CD variable GITLAB_TOKEN: a project access token with the Developer role, and the api and
# write_repository scopes. Then add a pipeline schedule for the default branch.
variables:
  PACKAGE: generated_skills/api
  SKILLGEN_SOURCE: git+https://git.example.com/your-copy-of-the-tool.git@COMMIT

.skills:
  image: python:3.12
  timeout: 1h
  before_script:
    - pip install "$SKILLGEN_SOURCE"

update-skills:
  extends: .skills
  resource_group: skills-update
  variables:
    GIT_DEPTH: "0" # to tell a merge of the base from a person's own work on the update branch
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"
  script:
    - skillgen update "$PACKAGE" --pr --base "$CI_COMMIT_BRANCH"

test-skills:
  extends: .skills
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - skillgen update "$PACKAGE" --check --fail-on breaking # the schedule takes care of other changes
    - pytest "$PACKAGE"
    - skillgen lint "$PACKAGE"
