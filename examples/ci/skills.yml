# Copy to .github/workflows/skills.yml and set PACKAGE and SKILLGEN_SOURCE.
# The tool is not on PyPI, where the name belongs to someone else, so it comes from its repository, at a fixed commit.
# In the repository's settings, under Actions, General, allow GitHub Actions to create pull requests.
name: Skills

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:
  pull_request:

env:
  PACKAGE: generated_skills/api
  SKILLGEN_SOURCE: git+https://git.example.com/your-copy-of-the-tool.git@COMMIT

permissions:
  contents: read

jobs:
  update:
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    concurrency: skills-update
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # to tell a merge of the base from a person's own work on the update branch
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install "$SKILLGEN_SOURCE"
      - run: skillgen update "$PACKAGE" --pr
        env:
          # With the built-in token, the pull request does not start the test job by itself.
          GITHUB_TOKEN: ${{ secrets.SKILLGEN_TOKEN || github.token }}

  test:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install "$SKILLGEN_SOURCE"
      - run: skillgen update "$PACKAGE" --check # fails when the package is stale
      - run: pytest "$PACKAGE"
      - run: skillgen lint "$PACKAGE"
