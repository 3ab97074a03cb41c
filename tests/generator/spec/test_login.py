"""Fetching a protected document, and the credential that a package's README leads with."""

import base64

import pytest

from loopback import Reply
from support import STRING, attempt, cli, document, generate, obj, operation, snapshot, write

TOKEN = "0123456789abcdef-secret"
HEADER = ("--spec-header", "X-Key=DOCS_TOKEN")
SOURCE = document({"/notes": {"get": operation("listNotes")}})


@pytest.fixture(autouse=True)
def _token(monkeypatch):
    monkeypatch.setenv("DOCS_TOKEN", f"{TOKEN}\n")


def guarded(files):
    return lambda seen: Reply(body=files[seen.path]) if seen.headers["X-Key"] == TOKEN else Reply(401)


def test_the_secret_goes_to_one_origin_and_is_not_stored(server, other_server, tmp_path, monkeypatch):
    reply = obj(own={"$ref": "own.json"}, other={"$ref": f"{other_server.url}/other.json"})
    source = document({"/notes": {"get": operation("listNotes", reply=reply, description=f"Send {TOKEN}.")}})
    server.answer(guarded({"/api.json": source, "/own.json": STRING}))
    other_server.answer(Reply(body=STRING))
    package = generate(f"{server.url}/api.json", tmp_path, *HEADER, "--follow-remote-refs")
    assert [seen.path for seen in server.seen] == ["/api.json", "/own.json"]
    assert not [name for name, content in snapshot(package).items() if TOKEN.encode() in content]
    assert cli("update", package, "--check").exit_code == 0

    monkeypatch.delenv("DOCS_TOKEN")
    unset = cli("update", package)
    assert unset.exit_code == 2 and "DOCS_TOKEN" in unset.stderr
    monkeypatch.setenv("DOCS_TOKEN", TOKEN)
    other_server.script = [Reply(body=SOURCE)]
    assert cli("update", package, "--spec", f"{other_server.url}/api.json").exit_code == 0
    assert cli("update", package).exit_code == 0
    assert {seen.headers["X-Key"] for seen in other_server.seen} == {None}


def test_a_redirect_to_another_origin_gets_no_secret(server, other_server, tmp_path):
    server.answer(Reply(302, headers={"Location": f"{other_server.url}/api.json"}))
    other_server.answer(Reply(401))
    result = attempt(f"{server.url}/api.json", tmp_path, *HEADER)
    assert result.exit_code == 2 and "another origin" in result.stderr
    assert (server.only.headers["X-Key"], other_server.only.headers["X-Key"]) == (TOKEN, None)


def test_update_takes_a_login_and_a_401_says_how(server, tmp_path, monkeypatch):
    server.answer(Reply(body=SOURCE))
    package = generate(f"{server.url}/api.json", tmp_path)
    monkeypatch.setenv("DOCS_LOGIN", "ann:pässword")
    wanted = "Basic " + base64.b64encode("ann:pässword".encode()).decode()
    server.answer(lambda seen: Reply(body=SOURCE) if seen.headers["Authorization"] == wanted else Reply(401))
    refused = cli("update", package)
    assert refused.exit_code == 2 and "--spec-header" in refused.stderr and "--spec-login" in refused.stderr
    assert cli("update", package, "--spec-login", "DOCS_LOGIN").exit_code == 0
    assert cli("update", package, "--check").exit_code == 0


@pytest.mark.parametrize(
    "options",
    [HEADER, ("--spec-header", f"X-Key: {TOKEN}"), ("--spec-login", TOKEN), ("--spec-header", "X-Key=TWO_LINES")],
)
def test_no_error_repeats_the_secret(server, tmp_path, monkeypatch, options):
    monkeypatch.setenv("TWO_LINES", f"{TOKEN}\nmore")
    server.answer(Reply(403, {"message": f"{TOKEN} is wrong"}))
    result = attempt(f"{server.url}/api.json", tmp_path, *options)
    assert result.exit_code == 2 and TOKEN not in result.output and not (tmp_path / "out").exists()


def test_the_readme_leads_with_one_credential(tmp_path):
    schemes = {
        "Basic": {"type": "http", "scheme": "basic"},
        "Query": {"type": "apiKey", "in": "query", "name": "token"},
        "Act": {"type": "apiKey", "in": "header", "name": "Sudo"},
        "Token": {"type": "apiKey", "in": "header", "name": "Authorization"},
    }
    source = SOURCE | {"components": {"securitySchemes": schemes}, "security": [{name: []} for name in schemes]}
    readme = (generate(source, tmp_path) / "README.md").read_text()
    assert "## Settings\n\nTo sign in, set `DEMO_TOKEN`.\n" in readme
    assert readme.index("DEMO_BASE_URL") < readme.index("DEMO_BASIC")


def test_the_readme_names_the_skills_that_need_another_credential(tmp_path):
    schemes = {name: {"type": "apiKey", "in": "header", "name": name} for name in ("Token", "Key")}
    token, key = {"Token": []}, {"Key": []}
    needs = {"cats": [token], "dogs": [token], "fish": [token], "owls": [key, token], "bees": [key, {}], "rats": [key]}
    paths = {
        f"/{noun}": {"get": {"operationId": f"list_{noun}", "security": security, "responses": {"200": {}}}}
        for noun, security in needs.items()
    }
    source = SOURCE | {"components": {"securitySchemes": schemes}, "paths": paths}
    readme = (generate(source, tmp_path) / "README.md").read_text()
    assert "To sign in, set `DEMO_TOKEN`.\nFor `list_rats`, set `DEMO_KEY`.\n\n" in readme


def test_diff_logs_in_at_one_origin(server, other_server, tmp_path):
    server.answer(guarded({"/old.json": SOURCE, "/new.json": SOURCE}))
    other_server.answer(Reply(body=SOURCE))
    file, new = write(tmp_path / "api.json", SOURCE), f"{server.url}/new.json"
    for pair in ((f"{server.url}/old.json", new), (file, new), (new, file), (f"{other_server.url}/old.json", new)):
        assert cli("diff", *pair, *HEADER).exit_code == 0
    assert other_server.only.headers["X-Key"] is None
    assert "has a URL" in cli("diff", file, file, *HEADER).stderr
