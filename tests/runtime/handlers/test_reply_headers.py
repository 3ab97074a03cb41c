"""Answers that come in a header, and requests that are only accepted."""

import json

import pytest

from loopback import Reply
from skillgen_runtime import load
from support import INTEGER, STRING, cli, document, failing_tests, generate, operation, tuned, write

DECLARED = {
    "X-Count": {"$ref": "#/components/headers/Count"},
    "X-RateLimit-Remaining": {"schema": INTEGER},
    "X-Request-Id": {"schema": STRING},
    "X-Auth-Token": {"schema": STRING},
    "X-Session": {"schema": STRING},
    "X-Ticket": {"schema": STRING | {"format": "password"}},
    "X-Echo": {"schema": STRING},
    "Set-Cookie": {"schema": STRING},
}
COMPONENTS = {
    "securitySchemes": {"key": {"type": "apiKey", "in": "query", "name": "k"}},
    "headers": {"Count": {"schema": INTEGER}},
}


def api(headers):
    responses = {"200": {"description": "Done", "headers": headers}}
    paths = {
        "/notes": {
            "get": operation("countNotes", responses=responses),
            "post": operation("createNote", responses=responses),
        },
        "/exports": {"post": operation("createExport", responses={"202": {"description": "Queued"}})},
    }
    return document(paths, components=COMPONENTS, security=[{"key": []}])


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return tuned(api(DECLARED), {"user_messages": {"success": "All done."}}, tmp_path_factory.mktemp("headers"))


@pytest.fixture
def skills(package, server):
    with load(package, base_url=server.url, credentials={"key": "our-own-key"}) as loaded:
        yield loaded


def test_the_generated_tests_pass(package):
    assert failing_tests(package) == {}


@pytest.mark.parametrize("status", [201, 409])
def test_pointers_and_totals_are_kept_though_undeclared(skills, server, status):
    kept = {"Location": "/notes/88", "ETag": '"v1"', "X-Total-Count": "7", "Content-Range": "items 0-1/7"}
    server.answer(Reply(status, {}, kept | {"X-Other": "1", "X-RateLimit-Total": "60", "Set-Cookie": "a=b"}))
    result = skills.call("create_note")
    assert result.meta.headers == result.for_model().meta.headers == {name.lower(): kept[name] for name in kept}


def test_a_model_gets_the_declared_headers_that_carry_the_answer(skills, server):
    server.answer(Reply(204, b"", {"X-Count": "4711", "X-RateLimit-Remaining": "9", "X-Request-Id": "r1"}))
    result = skills.call("count_notes")
    assert result.meta.headers == {"x-count": "4711", "x-ratelimit-remaining": "9", "x-request-id": "r1"}
    assert result.for_model().meta.headers == {"x-count": "4711"}


def test_a_counter_is_the_answer_of_a_read_that_gives_nothing_else(skills, server):
    server.answer(Reply(204, b"", {"X-RateLimit-Remaining": "9"}))
    assert skills.call("count_notes").for_model().meta.headers == {"x-ratelimit-remaining": "9"}


def test_a_credential_is_in_no_header(skills, server):
    server.answer(Reply(202, {}, {"Location": "/jobs/1?k=our-own-key", "X-Echo": "our-own-key"}))
    result = skills.call("create_note")
    assert result.meta.headers == {"location": "/jobs/1?k=***", "x-echo": "***"}
    assert "our-own-key" not in result.model_dump_json()


@pytest.mark.parametrize("name", ["x-auth-token", "x-session", "x-ticket"])
def test_a_new_secret_reaches_a_program_and_no_model(skills, server, name):
    server.answer(Reply(200, {}, {name: "fresh-value"}))
    result = skills.call("create_note", request_id="one")
    assert (result.meta.headers, result.for_model().meta.headers) == ({name: "fresh-value"}, {name: "***"})
    assert skills.call("create_note", request_id="one").meta.headers == {name: "***"}


def test_a_repeat_has_the_headers_too(skills, server):
    server.answer(Reply(201, b"", {"Location": "/notes/88"}))
    _, again = (skills.call("create_note", request_id="one") for _ in range(2))
    assert (again.meta.repeated, again.meta.headers) == (True, {"location": "/notes/88"})


def test_a_change_of_declared_headers_is_reported(tmp_path):
    old = write(tmp_path / "old.json", api({"X-Left": {"schema": INTEGER}}))
    new = write(tmp_path / "new.json", api({"X-Count": {"schema": INTEGER}}))
    found = {(one["severity"], one["kind"]) for one in json.loads(cli("diff", old, new, "--json").stdout)}
    assert found == {("review", "reply-header-removed"), ("additive", "reply-header-added")}


def test_the_module_shows_the_declared_headers_and_is_up_to_date(package):
    (module,) = package.glob("*/count_notes.py")
    assert '"x-count"' in module.read_text() and "set-cookie" not in module.read_text()
    assert cli("update", package, "--check").exit_code == 0


@pytest.mark.parametrize("name", ["Location", "Operation-Location", "Content-Location"])
def test_an_accepted_request_is_not_called_done(skills, server, name):
    server.answer(Reply(202, b"", {name: "/jobs/77", "Retry-After": "5"}))
    for _ in range(2):
        shown = skills.call("create_export", request_id="one").for_model()
        assert (shown.status, shown.meta.retry_after) == ("success", 5)
        assert "accepted" in shown.user_message and "/jobs/77" in shown.hint
    server.answer(Reply(200))
    assert skills.call("create_export").user_message == "All done."


def test_the_example_of_an_accepted_request_says_so(skills):
    assert "accepted" in skills["create_export"].examples[0].result.user_message


@pytest.mark.parametrize(("summary", "word"), [("创建导出任务", "已受理"), ("エクスポートを作成する", "受け付け")])
def test_acceptance_is_told_in_the_language_of_the_document(tmp_path, server, summary, word):
    export = operation("createExport", summary=summary, responses={"202": {"description": summary}})
    server.answer(Reply(202))
    with load(generate(document({"/exports": {"post": export}}), tmp_path), base_url=server.url) as skills:
        assert word in skills.call("create_export").user_message
