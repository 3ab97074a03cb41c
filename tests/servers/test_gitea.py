"""Skills generated from a running Gitea's own document, called against that Gitea."""

import base64
import re
import secrets
import shutil

import httpx2
import pytest

from gitea import USER
from mcp_clients import on_stdio, talk
from serving import ROOT, data, names_by_operation, refusal, skillgen, verify
from skillgen_runtime import load

pytestmark = pytest.mark.servers

REPO = "/repos/{owner}/{repo}"
ISSUE = REPO + "/issues/{index}"


@pytest.fixture(scope="module")
def package(gitea_package):
    return gitea_package


@pytest.fixture(scope="module")
def names(package):
    return names_by_operation(package)


@pytest.fixture(scope="module")
def skills(gitea, package):
    with load(package, base_url=gitea.api, credentials={"AuthorizationHeaderToken": f"token {gitea.token}"}) as loaded:
        yield loaded


@pytest.fixture(scope="module")
def call(skills, names):
    return lambda operation, *, confirmed=False, **arguments: skills.call(
        names[operation], arguments, confirmed=confirmed
    )


@pytest.fixture
def repo(call):
    """A new repository with three issues, as the arguments that name it."""
    repo = {"owner": USER, "repo": f"demo-{secrets.token_hex(4)}"}
    created = data(call("POST /user/repos", name=repo["repo"], auto_init=True), 201)
    assert created["full_name"] == f"{USER}/{repo['repo']}"
    for number in (1, 2, 3):
        assert data(call(f"POST {REPO}/issues", **repo, title=f"bug {number}"), 201)["number"] == number
    return repo


def test_every_operation_is_a_skill(names):
    assert len(set(names.values())) == 467


def test_read_an_issue_whose_reply_departs_from_the_document(call, repo):
    result = call(f"GET {ISSUE}", **repo, index=1)
    assert data(result)["title"] == "bug 1"
    assert result.data["user"]["username"] == USER  # undeclared
    assert any("milestone" in warning for warning in result.meta.warnings)  # null, where the schema allows none
    issue = result.parsed()
    assert (issue.number, issue.user.login, issue.milestone) == (1, USER, None)


def test_page(skills, names, call, repo):
    def walk(operation, **arguments):
        return [data(page) for page in skills.pages(names[operation], arguments)]

    issues = walk(f"GET {REPO}/issues", **repo, limit=2)
    assert [len(page) for page in issues] == [2, 1]
    assert sorted(issue["number"] for page in issues for issue in page) == [1, 2, 3]

    data(call("POST /user/repos", name=f"{repo['repo']}-other"), 201)
    assert [len(page["data"]) for page in walk("GET /repos/search", q=repo["repo"], limit=1)] == [1, 1]
    data(call(f"POST {REPO}/contents/{{filepath}}", **repo, filepath="a.txt", content="aGk="), 201)
    assert [len(page) for page in walk(f"GET {REPO}/commits", **repo, limit=1)] == [1, 1]


def test_a_repeated_request_opens_one_issue(skills, names, call, repo):
    results = [skills.call(names[f"POST {REPO}/issues"], repo | {"title": "once"}, request_id="a") for _ in range(2)]
    assert [data(result, 201)["number"] for result in results] == [4, 4]
    assert len(data(call(f"GET {REPO}/issues", **repo))) == 4


def test_update_an_issue(call, repo):
    assert data(call(f"PATCH {ISSUE}", **repo, index=1, state="closed"), 201)["state"] == "closed"
    closed = data(call(f"GET {REPO}/issues", **repo, state="closed"))
    assert [(issue["number"], issue["title"]) for issue in closed] == [(1, "bug 1")]


@pytest.mark.parametrize(
    ("file", "content"),
    [({"text": "hello\n"}, b"hello\n"), ({"base64": base64.b64encode(bytes(range(256))).decode()}, bytes(range(256)))],
    ids=["text", "binary"],
)
def test_upload_an_attachment(gitea, call, repo, file, content):
    attachment = data(call(f"POST {ISSUE}/assets", **repo, index=1, name="note.txt", attachment=file), 201)
    assert (attachment["name"], attachment["size"]) == ("note.txt", len(content))
    assert httpx2.get(f"{gitea.url}/attachments/{attachment['uuid']}", trust_env=False).content == content


def test_write_a_nested_file_and_download_it(call, repo):
    contents = REPO + "/contents/{filepath}"
    written = data(call(f"POST {contents}", **repo, filepath="docs/a.txt", content="aGk=", message="add"), 201)
    assert written["content"]["path"] == "docs/a.txt"
    assert data(call(f"GET {REPO}/raw/{{filepath}}", **repo, filepath="docs/a.txt")) == "hi"

    folder = call(f"GET {contents}", **repo, filepath="docs")
    assert [entry["path"] for entry in data(folder)] == ["docs/a.txt"]
    assert folder.meta.warnings  # an array, where the document promises an object

    assert [commit["sha"] for commit in data(call(f"GET {REPO}/commits", **repo, limit=1))] == [
        written["commit"]["sha"]
    ]


def test_download_a_binary_file(call, repo):
    content = base64.b64encode(bytes(range(256))).decode()
    data(call(f"POST {REPO}/contents/{{filepath}}", **repo, filepath="all.bin", content=content), 201)
    download = data(call(f"GET {REPO}/raw/{{filepath}}", **repo, filepath="all.bin"))
    assert (download["filename"], download["base64"]) == ("all.bin", content)


def test_a_duplicate_is_a_conflict(call, repo):
    result = call("POST /user/repos", name=repo["repo"])
    assert refusal(result) == ("CONFLICT", 409)
    assert "already exists" in result.hint


def test_a_missing_field_is_named(call, repo):
    assert call(f"POST {REPO}/issues", **repo).meta.error_kind == "argument"

    result = call(f"POST {REPO}/issues", **repo, title="")  # the document allows this; to Gitea it is missing
    assert refusal(result) == ("INVALID_ARGUMENTS", 422)
    assert "[Title]: Required" in result.hint

    result = call(f"POST {REPO}/issues", **repo, body="It has no title.")
    assert refusal(result) == ("MISSING_ARGUMENT", None)
    assert "title" in result.hint


def test_an_unknown_issue_is_not_found(call, repo):
    assert refusal(call(f"GET {ISSUE}", **repo, index=99)) == ("ISSUE_NOT_FOUND", 404)


def test_a_value_outside_the_enum_is_not_sent(call, repo):
    result = call(f"GET {REPO}/issues", **repo, state="nonsense")  # Gitea itself would answer 200
    assert refusal(result) == ("INVALID_ARGUMENTS", None)
    assert all(word in result.hint for word in ("state", "open", "closed", "all"))


def test_signing_in(gitea, package, names):
    def whoami(**credentials):
        with load(package, base_url=gitea.api, credentials=credentials) as skills:
            return skills.call(names["GET /user"])

    assert data(whoami(AuthorizationHeaderToken=f"token {gitea.token}"))["login"] == USER
    assert data(whoami(BasicAuth=(USER, gitea.password)))["login"] == USER

    anonymous = whoami()
    assert refusal(anonymous) == ("UNAUTHENTICATED", 401)
    assert "SERVED_AUTHORIZATION_HEADER_TOKEN" in anonymous.hint

    bare = whoami(AuthorizationHeaderToken=gitea.token)
    assert refusal(bare) == ("UNAUTHENTICATED", 401)
    assert 'prepended with "token"' in bare.hint
    assert gitea.token not in bare.model_dump_json()


def test_delete_only_when_confirmed(call, repo):
    for path, arguments in ((ISSUE, repo | {"index": 2}), (REPO, repo)):
        assert refusal(call(f"DELETE {path}", **arguments)) == ("CONFIRMATION_REQUIRED", None)
        data(call(f"GET {path}", **arguments))
        assert data(call(f"DELETE {path}", **arguments, confirmed=True), 204) is None
        assert call(f"GET {path}", **arguments).error_code.endswith("NOT_FOUND")


def test_over_mcp_a_client_that_only_searches_and_runs_a_script_opens_an_issue(gitea, package, call):
    async def script(client):
        """As a model would: for each step, the first hit that creates something and needs only what is known."""
        found = await client.call_tool("search_skills", {"query": ["create a repository", "create an issue"]})
        text = found.content[0].text
        create_repo = re.search(r"^(create_\w*repo\w*)\(name\b", text, re.MULTILINE)[1]
        create_issue = re.search(r"^(create_\w*issue)\(owner", text, re.MULTILINE)[1]
        code = f'made = {create_repo}(name="over-mcp")\n'
        code += f'{create_issue}(owner=made["owner"]["login"], repo=made["name"], title="Hello")'
        done = await client.call_tool("run_write_script", {"code": code})
        assert not done.is_error, done

    talk(on_stdio(package, "--base-url", gitea.api, SERVED_AUTHORIZATION_HEADER_TOKEN=f"token {gitea.token}"), script)
    assert data(call(f"GET {ISSUE}", owner=USER, repo="over-mcp", index=1))["title"] == "Hello"


def test_an_arazzo_workflow_opens_a_project_once(gitea, package, call, tmp_path):
    extended = shutil.copytree(package, tmp_path / "served")
    skillgen("from-arazzo", ROOT / "examples/gitea.arazzo.yaml", extended, "--strict")
    with load(extended, base_url=gitea.api, credentials={"AuthorizationHeaderToken": f"token {gitea.token}"}) as skills:
        results = [skills.call("open_project", {"name": "fresh", "task": "Begin"}, request_id=key) for key in "aab"]
    assert [result.data for result in results] == [{"repository": f"{USER}/fresh", "issue": n} for n in (1, 1, 2)]
    assert len(data(call(f"GET {REPO}/issues", owner=USER, repo="fresh"))) == 2


def test_verify_reaches_most_reads_and_its_fixes_declare_the_nulls(gitea, package, names, call, repo, tmp_path):
    def make(operation, **arguments):
        assert (result := call(operation, **arguments, confirmed=True)).status == "success", result

    make("POST /orgs", username="harbor")
    make(f"POST {REPO}/labels", **repo, name="bug", color="#336699")
    make(f"POST {REPO}/milestones", **repo, title="First")
    make(f"POST {REPO}/releases", **repo, tag_name="v1")
    make(f"POST {ISSUE}/comments", **repo, index=2, body="Seen again.")
    make(f"POST {REPO}/contents/{{filepath}}", **repo, filepath="b.txt", content="aGk=", new_branch="more")
    make(f"POST {REPO}/pulls", **repo, title="More", head="more", base="main")

    fixed, file = shutil.copytree(package, tmp_path / "served"), tmp_path / "fixes.yaml"
    found = verify(fixed, gitea.api, "--fix", file, SERVED_AUTHORIZATION_HEADER_TOKEN=f"token {gitea.token}")
    reached = [row for row in found.values() if row["outcome"] in ("works", "departs")]
    assert len(reached) >= 0.6 * len(found)
    assert "milestone is null" in found[f"GET {ISSUE}"]["detail"]
    assert repo["repo"] not in file.read_text() and USER not in file.read_text()

    skillgen("update", fixed, "--overlay", file)
    with load(fixed, base_url=gitea.api, credentials={"AuthorizationHeaderToken": f"token {gitea.token}"}) as skills:
        for path, more in {REPO: {}, ISSUE: {"index": 1}, f"{REPO}/pulls": {}, f"{REPO}/commits": {}}.items():
            result = skills.call(names[f"GET {path}"], repo | more)
            assert data(result) and not result.meta.warnings
