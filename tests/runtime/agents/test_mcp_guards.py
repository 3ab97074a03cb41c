"""Over MCP, only a yes confirms, only a person releases a held write, and hints and numbers stay true."""

import json
import subprocess

import httpx2
import pytest

from loopback import DROP, Reply
from mcp_clients import Person, calls, command, on_http, talk, ticket_for
from skillgen_runtime import load
from skillgen_runtime.adapters.mcp import server as mcp_server
from support import STRING, document, generate, obj, operation, parameter

ID, TEXT, NUMBER = parameter("id", "path"), obj(text=STRING), {"type": "number"}
PATHS = {
    "/notes": {"post": operation("createNote", body=TEXT, tags=["notes"])},
    "/notes/{id}": {
        "post": operation("updateNote", ID, body=TEXT, tags=["edits"]),
        "put": operation("createNamedNote", ID, body=TEXT, tags=["edits"]),
        "delete": operation("deleteNote", ID, tags=["edits"]),
    },
    "/notes/{id}/comments": {"post": operation("addComment", ID, body=TEXT, tags=["notes"])},
    "/notes/{id}/close": {"post": operation("closeNote", ID, tags=["edits"])},
    "/labels": {"post": operation("createLabel", body=TEXT, summary="Create or replace a label", tags=["edits"])},
    "/payments": {"post": operation("createPayment", body=obj(amount=NUMBER, parts={"items": NUMBER}), tags=["pay"])},
    "/readings": {"post": operation("createReading", body=obj(values={"type": "array"}), tags=["notes"])},
}
NOTE, DELETE, PAY = ("create_note", {"text": "a"}), ("delete_note", {"id": "1"}), ("create_payment", {"amount": 5})
LONG = "[99999999999999.99,0.123456789012345678,123456789012345678901234567890,0.5]"
both_protocols = pytest.mark.parametrize("mode", ["auto", "legacy"])


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return generate(document(PATHS), tmp_path_factory.mktemp("guards"))


@pytest.fixture
def audit():
    return []


@pytest.fixture
def skills(package, server, audit):
    with load(package, base_url=server.url, audit=audit.append) as loaded:
        yield loaded


def codes(results):
    return [result.structured_content.get("error_code") for result in results]


@both_protocols
def test_only_true_confirms_and_each_hint_says_what_came_back(skills, server, mode):
    person = Person({}, {"confirm": "true"}, {"confirm": 1}, {"confirm": False}, "cancel", {"confirm": True})
    results = calls(mcp_server(skills), *[DELETE] * 6, person=person, mode=mode)
    assert codes(results) == ["CONFIRMATION_REQUIRED"] * 5 + [None] and server.only
    hints = [result.structured_content["hint"] for result in results[:5]]
    assert ["The person" in hint for hint in hints] == [False, False, False, True, False]
    assert "--skip-confirmation delete_note" in hints[0]
    form = person.forms[0]
    assert form["required"] == list(form["properties"]) == ["confirm"]
    assert form["properties"]["confirm"]["type"] == "boolean" and "default" not in form["properties"]["confirm"]


def test_a_client_that_fails_to_ask_is_not_said_to_have_declined(skills, server):
    [result] = calls(mcp_server(skills, allow=["delete_note"]), DELETE, person=Person("fail"), mode="legacy")
    assert "failed to ask" in result.structured_content["hint"] and not server.seen


@both_protocols
def test_the_operator_can_skip_the_question_for_a_skill(skills, server, mode):
    person = Person("decline")
    results = calls(mcp_server(skills, skip_confirmation=["delete_note"]), DELETE, PAY, person=person, mode=mode)
    assert codes(results) == [None, "CONFIRMATION_REQUIRED"] and server.only and len(person.questions) == 1


@both_protocols
@pytest.mark.parametrize("call", [NOTE, PAY])
def test_a_person_releases_a_held_write(skills, server, audit, call, mode):
    server.answer(DROP, Reply(201))
    lost = skills.call(*call, confirmed=True)
    person = Person("decline", {}, "accept")
    results = calls(mcp_server(skills), call, call, call, person=person, mode=mode)
    assert codes(results) == ["OUTCOME_UNKNOWN", "OUTCOME_UNKNOWN", None] and len(server.seen) == 2
    assert results[0].structured_content["meta"]["write_id"] == lost.meta.write_id
    assert all("may have gone through" in one and "twice" in one and "UTC" in one for one in person.questions)
    assert [one["write_id"] for one in audit if one["event"] == "released"] == [lost.meta.write_id]
    assert not skills.unsettled()


def test_nothing_else_releases_it(skills, server):
    server.answer(DROP, Reply(201))
    target = mcp_server(skills)
    ordinary_yes = ticket_for(target, *PAY)
    skills.call(*PAY, confirmed=True)
    assert ordinary_yes(target, *PAY)["error_code"] == "OUTCOME_UNKNOWN"
    assert codes(calls(mcp_server(skills, allow=[PAY[0]]), PAY)) == ["OUTCOME_UNKNOWN"]
    assert codes(calls(mcp_server(skills, skip_confirmation=[PAY[0]]), PAY, person=Person())) == ["OUTCOME_UNKNOWN"]
    assert server.only


@pytest.mark.parametrize("second_reply", [DROP, Reply(201)])
@pytest.mark.parametrize("call", [NOTE, PAY])
def test_a_release_serves_once_and_only_for_the_try_that_it_named(skills, server, call, second_reply):
    server.answer(DROP, second_reply)
    skills.call(*call, confirmed=True)
    target = mcp_server(skills)
    first, second = ticket_for(target, *call), ticket_for(target, *call)
    first(target, *call)
    assert [yes(target, *call)["status"] for yes in (first, second)] == ["failed", "failed"]
    assert len(server.seen) == 2


def test_a_release_that_cannot_be_audited_releases_nothing(package, server):
    server.answer(DROP)
    with load(package, base_url=server.url, audit=lambda record: 1 / (record["event"] != "released")) as skills:
        skills.call(*NOTE)
        assert codes(calls(mcp_server(skills), NOTE, person=Person("accept"))) == ["AUDIT_UNAVAILABLE"]
        assert skills.unsettled() and server.only


def test_only_a_create_is_said_to_only_add(skills):
    def additive(**options):
        tools = talk(mcp_server(skills, **options), lambda client: client.list_tools()).tools
        return {one.name for one in tools if not (one.annotations.destructive_hint or one.annotations.read_only_hint)}

    assert additive() == {"create_note", "add_comment", "create_reading"}
    assert additive(mode="search") == set() and additive(mode="search", namespaces=["notes"]) == {"call_write_skill"}


def message(number, name, arguments, **more):
    """A 2026 tool call with its arguments as written, since a client library would round them itself."""
    facts = {"protocolVersion": "2026-07-28", "clientCapabilities": {"elicitation": {"form": {}}}}
    meta = {f"io.modelcontextprotocol/{key}": value for key, value in facts.items()}
    params = {"name": name, "arguments": "ARGUMENTS", "_meta": meta, **more}
    text = json.dumps({"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params})
    return text.replace('"ARGUMENTS"', arguments)


def check_digits(send, server, mode):
    def call(name, arguments, **more):
        if mode == "search":
            name, arguments = "call_write_skill", f'{{"name": "{name}", "arguments": {arguments}}}'
        return json.loads(send(name, message(1, name, arguments, **more)))["result"]

    server.answer(Reply(200, LONG.encode(), {"Content-Type": "application/json"}))
    result = call("create_reading", f'{{"values": {LONG}}}')
    assert LONG in server.only.body.decode() and LONG in result["content"][0]["text"]
    exact = ["99999999999999.99", "0.123456789012345678", 123456789012345678901234567890, 0.5]
    assert result["structuredContent"]["data"] == exact
    twice = call("create_note", '{"text": "a", "text": "b"}')["structuredContent"]
    assert twice["error_code"] == "INVALID_ARGUMENTS" and "'text'" in twice["hint"]

    for amount, code in (("99999999999999.98", "CONFIRMATION_REQUIRED"), ("99999999999999.99", None)):
        asked = call("create_payment", '{"amount": 99999999999999.99}')
        assert "99999999999999.99" in asked["inputRequests"]["confirm"]["params"]["message"]
        yes = {"confirm": {"action": "accept", "content": {"confirm": True}}}
        done = call("create_payment", f'{{"amount": {amount}}}', inputResponses=yes, requestState=asked["requestState"])
        assert done["structuredContent"].get("error_code") == code
    assert [seen.body for seen in server.seen[1:]] == [b'{"amount":99999999999999.99}']


def test_numbers_keep_every_digit_on_stdio(package, server):
    def send(_, text):
        print(text, file=process.stdin, flush=True)
        return process.stdout.readline()

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command(package, "--base-url", server.url), **pipes) as process:
        check_digits(send, server, "list")


def test_numbers_keep_every_digit_over_http(package, server):
    def send(name, text):
        headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        headers |= {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": "tools/call", "Mcp-Name": name}
        reply = httpx2.post(url, content=text, headers=headers, timeout=60).text
        return reply[reply.index("{") :]

    with on_http(package, "--base-url", server.url, "--mode", "search") as url:
        check_digits(send, server, "search")
