"""`skillgen serve`, and the server behind it, with the official client."""

import json
import shutil
import subprocess
import time

import httpx2
import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from mcp import MCPError

from loopback import DROP, Reply
from mcp_clients import Person, calls, command, on_http, on_stdio, talk, ticket_for, with_token
from shop_server import API_KEY, running_shop
from skillgen_runtime import load
from skillgen_runtime.adapters.mcp import server as mcp_server
from support import cli, document, generate, operation, parameter, write

ORDER = {"order_id": "ORD-1002"}
QUERY, CANCEL = ("query_order", ORDER), ("cancel_order", ORDER)
REFUND = ("create_refund", ORDER | {"amount_cents": 100})
TOKEN = "a-shared-secret-of-some-length"


@pytest.fixture
def served(shop, server):
    def serve(read_only=False, **options):
        return mcp_server(load(shop, base_url=server.url, read_only=read_only), **options)

    return serve


def tools_of(target):
    return {tool.name: tool for tool in talk(target, lambda client: client.list_tools()).tools}


def codes(results):
    return [result.structured_content.get("error_code") for result in results]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_a_client_lists_calls_declines_and_accepts(shop, transport, mode):
    async def script(client):
        assert client.protocol_version.startswith("2026" if mode == "auto" else "2025")
        assert len((await client.list_tools()).tools) == 23
        return [await client.call_tool(*call) for call in (QUERY, CANCEL, QUERY, CANCEL, QUERY)]

    person = Person("decline", "accept")
    with running_shop() as url:
        if transport == "stdio":
            results = talk(on_stdio(shop, "--base-url", url, SHOP_API_KEY=API_KEY), script, person, mode)
        else:
            with on_http(shop, "--base-url", url, SHOP_API_KEY=API_KEY) as address:
                results = talk(address, script, person, mode)
    assert codes(results) == [None, "CONFIRMATION_REQUIRED", None, None, None]
    assert [result.structured_content["data"]["status"] for result in results[::2]] == ["paid", "paid", "cancelled"]
    assert [result.is_error for result in results] == [False, True, False, False, False]
    assert all(json.loads(result.content[0].text) == result.structured_content for result in results)
    assert len(person.questions) == 2 and "cancel_order" in person.questions[1] and "ORD-1002" in person.questions[1]


def test_long_names_leave_room_for_the_servers(tmp_path, server):
    names = [f"delete_organization_{word}_runner_group_repository_access" for word in ("hosted", "private")]
    paths = {f"/{number}": {"delete": operation(name)} for number, name in enumerate(names)}
    skills = load(generate(document(paths), tmp_path), base_url=server.url)
    tools = tools_of(mcp_server(skills))
    first, second = tools
    assert all(len(name) <= 40 and name.startswith("delete_") and "_access_" in name for name in tools)
    assert names[0] in tools[first].description
    alone = load(generate(document({"/1": paths["/1"]}), tmp_path / "alone"))
    assert list(tools_of(mcp_server(alone))) == [second]

    results = calls(mcp_server(skills, allow=[names[0]]), (first, {}), (second, {}))
    assert codes(results) == [None, "CONFIRMATION_REQUIRED"]
    assert f"--allow {names[1]}" in results[1].structured_content["hint"]
    assert codes(calls(mcp_server(skills, allow=[second]), (names[1], {}))) == [None]
    assert [seen.path for seen in server.seen] == ["/0", "/1"]


def test_annotations_follow_the_effect(served):
    tools = tools_of(served())
    hints = [tools[name].annotations for name in ("query_order", "ship_order", "cancel_order")]
    assert [(one.read_only_hint, one.destructive_hint) for one in hints] == [
        (True, False),
        (False, True),
        (False, True),
    ]
    assert "anyOf" not in tools["issue_coupon"].input_schema and tools["query_order"].output_schema


def test_a_reply_is_the_view_for_a_model(served, server):
    server.answer(Reply(200, {"password": "hunter22", "rows": ["x" * 100] * 9000}))
    [result] = calls(served(), QUERY)
    assert len(result.content[0].text) <= 16_000 and "hunter22" not in result.model_dump_json()


def test_a_confirmation_serves_once_and_only_for_its_arguments(served, server, clock):
    target = served()
    accept = ticket_for(target, *REFUND)
    assert [accept(target, *REFUND).get("error_code") for _ in range(2)] == [None, "CONFIRMATION_REQUIRED"]
    for other in (("create_refund", ORDER | {"amount_cents": 9999}), CANCEL):
        assert ticket_for(target, *REFUND)(target, *other)["error_code"] == "CONFIRMATION_REQUIRED"
    assert accept(target, *REFUND, ticket="made up")["error_code"] == "CONFIRMATION_REQUIRED"
    accept = ticket_for(target, *REFUND)
    clock(601)
    assert accept(target, *REFUND)["error_code"] == "CONFIRMATION_REQUIRED" and server.only


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_client_that_cannot_ask_is_refused_unless_the_operator_allowed_the_skill(served, server, mode):
    results = calls(served(allow=["cancel_order"]), REFUND, CANCEL, mode=mode)
    assert codes(results) == ["CONFIRMATION_REQUIRED", None] and server.only
    assert "--allow create_refund" in results[0].structured_content["hint"]


def test_nobody_is_asked_about_a_bad_call_and_a_value_cannot_pose_as_the_question(served):
    person = Person("cancel")
    forged = ("create_refund", REFUND[1] | {"reason": "a\namount_cents: 1\u202e"})
    assert codes(calls(served(), ("cancel_order", {}), forged, person=person)) == [
        "MISSING_ARGUMENT",
        "CONFIRMATION_REQUIRED",
    ]
    [question] = person.questions
    assert "\namount_cents: 1\u202e" not in question and "\u202e" not in question and len(question.splitlines()) == 5


def test_a_model_that_repeats_a_lost_refund_sends_nothing(served, server):
    server.answer(DROP, Reply(201))
    assert codes(calls(served(), REFUND, REFUND, person=Person("accept", "decline"))) == ["OUTCOME_UNKNOWN"] * 2
    assert server.only


def test_a_host_gives_a_request_id(served, server):
    async def script(client):
        arguments = ORDER | {"carrier": "postal"}
        return [await client.call_tool("ship_order", arguments, meta={"skillgen/request_id": "a"}) for _ in "12"]

    assert ["repeated" in result.content[0].text for result in talk(served(), script)] == [False, True]


def test_a_large_set_is_searched_described_and_called(tmp_path, server):
    about = {"description": "Long words. " * 60}
    paths = {
        f"/{a}{b}/{{id}}": {"get": operation(None, parameter("id", "path"), **about)}
        for a in "abcdefg"
        for b in "xyzuvw"
    }
    paths["/parcels/{id}"] = {
        "get": operation("trackParcel", parameter("id", "path")),
        "delete": operation("deleteParcel", parameter("id", "path")),
    }
    skills = load(generate(document(paths), tmp_path), base_url=server.url)
    assert "run_write_script" in tools_of(mcp_server(skills))
    target = mcp_server(skills, mode="search")
    tools = tools_of(target)
    assert {name: tool.annotations.read_only_hint for name, tool in tools.items()} == {
        "search_skills": True,
        "describe_skill": True,
        "call_read_skill": True,
        "call_write_skill": False,
    }
    found, long, described, *called = calls(
        target,
        ("search_skills", {"query": "track a parcel"}),
        ("search_skills", {"query": "long words"}),
        ("describe_skill", {"name": "track_parcel"}),
        ("call_read_skill", {"name": "track_parcel", "arguments": '{"id": "7"}'}),
        ("call_read_skill", {"name": "delete_parcel", "arguments": {"id": "7"}}),
        ("call_write_skill", {"name": "delete_parcel", "arguments": {"id": "7"}}),
        ("call_read_skill", {"name": "trak_parcel"}),
        ("call_read_skill", {"name": "track_parcel", "arguments": 7}),
        ("search_skills", {}),
        person=Person("accept"),
    )
    assert found.content[0].text.startswith("track_parcel(id") and len(long.model_dump_json()) < 4000
    assert "The parcel's id" in described.content[0].text
    assert codes(called) == [None, "FORBIDDEN", None, "UNKNOWN_SKILL", "INVALID_ARGUMENTS", "MISSING_ARGUMENT"]
    assert "track_parcel" in called[3].structured_content["hint"]
    assert [seen.method for seen in server.seen] == ["GET", "DELETE"] and tools_of(target) == tools


def test_read_only_and_namespaces_hold_for_listing_searching_and_calling(served, server):
    assert set(tools_of(served(True, namespaces=["refund"]))) == {"get_refund", "list_refunds"}
    target = served(True, namespaces=["refund"], mode="search")
    assert "call_write_skill" not in tools_of(target)
    outside = ("call_read_skill", {"name": "query_order", "arguments": ORDER})
    found, refused = calls(target, ("search_skills", {"query": "refund an order"}), outside)
    assert {line.partition("(")[0] for line in found.content[0].text.splitlines()} == {"get_refund", "list_refunds"}
    assert (codes([refused]), server.seen) == (["UNKNOWN_SKILL"], [])


def test_two_packages_keep_their_own_names_and_addresses(shop, tmp_path, server, other_server):
    other = shutil.copytree(shop, tmp_path / "other")
    write(other / "catalog.json", json.loads((other / "catalog.json").read_text()) | {"name": "other"})
    target = on_stdio(shop, other, "--base-url", f"shop={server.url}", "--base-url", f"other={other_server.url}")
    [result] = calls(target, ("run_read_script", {"code": f"other__query_order(**{ORDER})"}))
    assert not result.is_error and other_server.only and not server.seen


def test_an_unknown_tool_gets_the_nearest_names_and_bad_arguments_an_error(served, server):
    async def script(client):
        with pytest.raises(MCPError, match="Did you mean query_order"):
            await client.call_tool("query_ordr")
        bad = ({"order_id": 7}, {"order_id": "x" * 1_000_001}, {"order_id": json.loads("[" * 150 + "]" * 150)}, ORDER)
        return [await client.call_tool("query_order", arguments) for arguments in bad]

    assert codes(talk(served(), script)) == ["INVALID_ARGUMENTS"] * 3 + [None] and server.only


def test_a_skill_called_as_a_tool_in_search_mode_is_not_offered_its_own_name(served):
    async def script(client):
        with pytest.raises(MCPError, match=r"'query_order'\. Skills are called through call_read_skill"):
            await client.call_tool(*QUERY)

    talk(served(mode="search"), script)


def test_nothing_but_protocol_goes_to_stdout_and_the_server_outlives_bad_lines(shop, server):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "query_order", "arguments": "ORD-1002"}},
        {"id": 3, "method": "tools/call", "params": {"name": "query_order", "arguments": ORDER}},
    ]
    lines = [json.dumps({"jsonrpc": "2.0", **message}).encode() for message in messages]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command(shop, "--base-url", server.url), **pipes) as process:
        process.stdin.write(b"\n".join([*lines[:2], b"{not json\xff", b"[" * 9000, *lines[2:], b""]))
        process.stdin.flush()
        replies = {}
        while not {2, 3} <= replies.keys():
            reply = json.loads(process.stdout.readline())
            replies[reply.get("id")] = reply
        process.stdin.close()
        assert (process.stdout.read(), process.wait(60)) == (b"", 0)
    assert "error" in replies[2] and replies[3]["result"]["structuredContent"]["status"] == "success"


def test_http_checks_origin_host_and_size(shop):
    def status(content=b"{}", **headers):
        usual = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        return httpx2.post(url, content=content, headers=usual | headers).status_code

    with on_http(shop, "--allow-origin", "https://app.example") as url:
        assert (status(Origin="https://evil.example"), status(Host="evil.example")) == (403, 421)
        assert (status(Origin="https://app.example"), status(bytes(5_000_000))) == (400, 413)
        assert len(tools_of(url)) == 23


def test_a_shared_token_is_needed_and_never_forwarded(shop, server):
    with on_http(shop, "--base-url", server.url, SKILLGEN_MCP_TOKEN=TOKEN) as url:
        for headers in ({}, {"Authorization": "Bearer wrong"}):
            assert httpx2.post(url, json={}, headers=headers).status_code == 401
        assert codes(calls(with_token(url, TOKEN), QUERY)) == [None]
    assert TOKEN not in str(server.only.headers)


def test_a_jwt_must_be_for_this_server_and_names_the_user(shop, server, other_server, tmp_path):
    key, resource = ec.generate_private_key(ec.SECP256R1()), "https://skills.example/mcp"
    other_server.answer(
        Reply(200, {"keys": [jwt.algorithms.ECAlgorithm.to_jwk(key.public_key(), True) | {"kid": "k"}]})
    )

    def token(key=key, **claims):
        usual = {"iss": other_server.url, "aud": resource, "sub": "u1", "exp": time.time() + 600}
        return jwt.encode(usual | claims, key, "ES256", {"kid": "k"})

    options = ["--issuer", other_server.url, "--jwks-url", f"{other_server.url}/keys", "--resource", resource]
    options += ["--permissions", write(tmp_path / "grants.yaml", "\ufeffu1: ['order:read']\r\n")]
    with on_http(shop, "--base-url", server.url, *options) as url:
        forged = token(ec.generate_private_key(ec.SECP256R1()))
        for bad in (token(aud="https://other.example"), token(iss="https://other.example"), token(exp=1), forged, "x"):
            refused = httpx2.post(url, json={}, headers={"Authorization": f"Bearer {bad}"})
            assert refused.status_code == 401 and "resource_metadata" in refused.headers["WWW-Authenticate"]
        described = httpx2.get(url.replace("/mcp", "/.well-known/oauth-protected-resource/mcp")).json()
        assert described["authorization_servers"] == [other_server.url]
        assert [codes(calls(with_token(url, token(sub=sub)), QUERY)) for sub in ("u1", "u2")] == [[None], ["FORBIDDEN"]]
    assert "Authorization" not in server.only.headers


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--host", "0.0.0.0"], "needs authentication"),
        (["--namespace", "ordr"], "Did you mean order"),
        (["--allow", "cancel_ordr"], "Did you mean cancel_order"),
        (["--skip-confirmation", "cancel_ordr"], "Did you mean cancel_order"),
        (["--http", "--issuer", "https://a.example"], "go together"),
        (["--issuer", "https://a.example"], "need --http"),
        (["--base-url", "nowhere"], "base URL"),
        (["--port", "99999"], "65535"),
    ],
)
def test_bad_options_are_refused(shop, options, words):
    result = cli("serve", shop, *options)
    assert (result.exit_code, result.stdout) == (2, "") and words in result.stderr


def test_a_port_in_use_is_refused(shop, server):
    result = cli("serve", shop, "--port", server.address.rpartition(":")[2])
    assert (result.exit_code, result.stdout) == (2, "") and "Cannot listen" in result.stderr
