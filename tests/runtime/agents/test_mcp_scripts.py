"""Code mode over MCP, and the search that it shares with search mode."""

import json

import pytest

from loopback import Reply
from mcp_clients import Person, calls, on_http, on_stdio, talk, ticket_for
from skillgen_runtime import load
from skillgen_runtime.adapters.mcp import server as mcp_server

SHIP = 'ship_order(order_id="ORD-1001", carrier="postal")\n'
CANCEL_TWO = SHIP + 'for n in (2, 3):\n    cancel_order(order_id=f"ORD-100{n}")\n"done"'
JOB = ("run_write_script", {"code": CANCEL_TWO})
SHIPPED, CANCELLED = ["/orders/ORD-1001/shipment"], ["/orders/ORD-1002/cancel", "/orders/ORD-1003/cancel"]
both_protocols = pytest.mark.parametrize("mode", ["auto", "legacy"])


@pytest.fixture
def skills(shop, server):
    with load(shop, base_url=server.url) as loaded:
        yield loaded


@pytest.fixture
def served(skills):
    return mcp_server(skills, mode="code")


def paths(server):
    return [seen.path for seen in server.seen]


def texts(results):
    return [result.content[0].text for result in results]


def names_in(text):
    return [line.partition("(")[0] for line in text.splitlines() if "(" in line]


@pytest.mark.parametrize("mode", ["code", "search"])
def test_the_fixed_tools_and_instructions_fit_in_700_tokens(skills, mode):
    async def listing(client):
        tools = [tool.model_dump(by_alias=True, exclude_none=True) for tool in (await client.list_tools()).tools]
        return json.dumps([client.instructions, tools], separators=(",", ":"))

    assert len(talk(mcp_server(skills, mode=mode), listing).encode()) <= 2450  # 3.5 bytes to a token


@pytest.mark.parametrize("mode", ["code", "search"])
def test_one_search_takes_several_requests_and_repeats_nothing(skills, mode):
    requests = ["cancel an order", "list the refunds", "cancel my order"]
    several, one, vague, named, described, empty = texts(
        calls(
            mcp_server(skills, mode=mode),
            ("search_skills", {"query": requests}),
            ("search_skills", {"query": "cancel an order"}),
            ("search_skills", {"query": "find an order"}),
            ("search_skills", {"query": '["ship_order"]'}),
            ("describe_skill", {"name": ["ship_order", "cancel_ordr", "get_refund"]}),
            ("search_skills", {"query": []}),
        )
    )
    assert [names_in(paragraph)[0] for paragraph in several.split("\n\n")[:2]] == ["cancel_order", "list_refunds"]
    assert len(names_in(several)) == len(set(names_in(several)))
    assert names_in(one)[0] == "cancel_order" and "->" in one.splitlines()[0]
    assert "list_orders" in names_in(one) and "adjust_stock" not in names_in(one)
    assert vague.splitlines()[-1].startswith("Also: ") and "query_order" in vague
    assert names_in(named) == ["ship_order"]
    assert all(words in described for words in ("carrier", "Did you mean cancel_order", "get_refund("))
    assert json.loads(empty)["error_code"] == "INVALID_ARGUMENTS"


@pytest.mark.parametrize("mode", ["list", "search"])
def test_a_call_names_its_fields(skills, server, mode):
    server.answer(Reply(200, {"id": "ORD-1001", "status": "paid"}))
    order, fields = {"order_id": "ORD-1001"}, {"fields": ["status"]}
    through = ("call_read_skill", {"name": "query_order", "arguments": order} | fields)
    [result] = calls(mcp_server(skills, mode=mode), ("query_order", order | fields) if mode == "list" else through)
    assert result.structured_content["data"]["status"] == "paid" and "ORD-1001" not in result.content[0].text


def test_a_script_reaches_only_what_its_tool_and_server_offer(shop, skills, served, server):
    def tools(target):
        return {
            one.name: one.annotations.read_only_hint for one in talk(target, lambda client: client.list_tools()).tools
        }

    reads = dict.fromkeys(("search_skills", "describe_skill", "run_read_script"), True)
    assert tools(served) == reads | {"run_write_script": False}
    assert tools(mcp_server(load(shop, read_only=True), mode="code")) == reads
    [read] = calls(served, ("run_read_script", {"code": SHIP}))
    [outside] = calls(mcp_server(skills, mode="code", namespaces=["refund"]), ("run_write_script", {"code": SHIP}))
    assert read.is_error and outside.is_error and not server.seen
    assert texts(calls(served, ("run_read_script", {"code": "{'sum': 1 + 1}"}))) == [
        '{"status":"success","data":{"sum":2}}'
    ]


@both_protocols
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_a_script_asks_about_each_destructive_call(shop, server, transport, mode):
    person, options = Person("accept", "decline"), (shop, "--base-url", server.url, "--mode", "code")
    if transport == "stdio":
        [result] = calls(on_stdio(*options), JOB, person=person, mode=mode)
    else:
        with on_http(*options) as url:
            [result] = calls(url, JOB, person=person, mode=mode)
    assert paths(server) == SHIPPED + CANCELLED[:1]
    assert "ORD-1002" in person.questions[0] and "ORD-1003" in person.questions[1]
    assert result.structured_content["error_code"] == "CONFIRMATION_REQUIRED"
    assert "ship_order" in str(result.structured_content["meta"]["writes"])


@both_protocols
def test_one_yes_can_cover_a_skill_for_the_rest_of_one_script(served, server, mode):
    person = Person({"confirm": True, "rest_of_script": True}, {"confirm": False, "rest_of_script": True})
    first, second = calls(served, JOB, JOB, person=person, mode=mode)
    assert first.structured_content["data"] == "done" and second.is_error
    assert paths(server) == SHIPPED + CANCELLED + SHIPPED and person.forms[0]["required"] == ["confirm"]


@both_protocols
def test_a_client_that_cannot_ask_learns_the_writes_and_goes_on_once_allowed(skills, served, server, mode):
    [refused] = calls(served, JOB, mode=mode)
    reply = refused.structured_content
    assert "--allow cancel_order" in reply["hint"] and "ship_order" in str(reply["meta"]["writes"])
    again = ("run_write_script", {"code": CANCEL_TWO, "request_id": reply["meta"]["request_id"]})
    [done] = calls(mcp_server(skills, mode="code", allow=["cancel_order"]), again, mode=mode)
    assert not done.is_error and paths(server) == SHIPPED + CANCELLED


@both_protocols
@pytest.mark.parametrize("same_id", [True, False])
@pytest.mark.parametrize("code", [SHIP, 'cancel_order(order_id="ORD-1002")'])
def test_a_write_of_unknown_outcome_is_sent_again_only_if_the_person_says_so(
    skills, served, server, mode, code, same_id
):
    server.answer(Reply(503, {}), Reply(200, {}))
    [first] = calls(served, ("run_write_script", {"code": code}), person=Person("accept"), mode=mode)
    assert "the person is asked" in first.structured_content["hint"]
    request_id = first.structured_content["meta"]["request_id"] if same_id else None
    again = ("run_write_script", {"code": code, "request_id": request_id})
    calls(served, again, mode=mode)
    [declined] = calls(served, again, person=Person("decline"), mode=mode)
    assert declined.structured_content["error_code"] == "OUTCOME_UNKNOWN" and len(server.seen) == 1
    person = Person("accept")
    [sent] = calls(served, again, person=person, mode=mode)
    assert "may do it twice" in person.questions[0] and list(person.forms[0]["properties"]) == ["confirm"]
    assert not sent.is_error and len(server.seen) == 2 and not skills.unsettled()


@both_protocols
def test_a_script_that_retries_by_itself_asks_too(served, server, mode):
    server.answer(Reply(503, {}), Reply(200, {}))
    person, code = Person("accept"), f"try:\n    {SHIP}except Exception:\n    {SHIP}"
    [result] = calls(served, ("run_write_script", {"code": code}), person=person, mode=mode)
    assert not result.is_error and "may do it twice" in person.questions[0] and paths(server) == SHIPPED * 2


def test_skipping_confirmation_releases_no_held_write(skills, server):
    server.answer(Reply(503, {}), Reply(200, {}))
    target, job = (
        mcp_server(skills, mode="code", skip_confirmation=["cancel_order"]),
        ("run_write_script", {"code": 'cancel_order(order_id="ORD-1002")'}),
    )
    first, second = calls(target, job, job, person=Person("accept"))
    assert "A repeat is refused" in first.structured_content["hint"] and second.is_error and server.only


def test_a_mended_script_repeats_no_write_whatever_id_the_host_gives_each_try(served, server):
    async def script(client):
        broken = {"code": SHIP + "[][len('a')]"}
        failed = await client.call_tool("run_write_script", broken, meta={"skillgen/request_id": "a"})
        mended = {"code": SHIP, "request_id": failed.structured_content["meta"]["request_id"]}
        return await client.call_tool("run_write_script", mended, meta={"skillgen/request_id": "b"})

    assert not talk(served, script).is_error and server.only


def test_a_models_request_id_is_not_the_programs_or_another_users(skills, server):
    skills.run(SHIP, request_id="1", user="ann")
    for user in ("ann", "bob", "bob"):
        calls(mcp_server(skills, mode="code", user=user), ("run_write_script", {"code": SHIP, "request_id": "1"}))
    assert paths(server) == SHIPPED * 3


def test_another_replica_resumes_a_script_once_and_only_for_its_user(shop, server, tmp_path):
    def replica(user="ann"):
        return mcp_server(load(shop, base_url=server.url, state=tmp_path / "state.db"), mode="code", user=user)

    job = ("run_write_script", {"code": SHIP + 'cancel_order(order_id="ORD-1002")'})
    accept = ticket_for(replica(), *job)
    assert [accept(replica(), *job)["status"] for _ in range(2)] == ["success", "failed"]
    assert ticket_for(replica(), *job)(replica("bob"), *job)["status"] == "failed"
    assert paths(server) == SHIPPED + CANCELLED[:1] + SHIPPED
