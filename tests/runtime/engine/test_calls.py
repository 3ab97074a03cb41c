"""Every outcome of a call is an envelope, the same from `call` and `acall`."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import ValidationError

from loopback import DROP, STALL, Reply, closed_port
from shop_server import API_KEY, running_shop
from skillgen_runtime import load

ORDER = {"order_id": "ORD-1001"}
READ, WRITE = ("query_order", ORDER), ("ship_order", ORDER | {"carrier": "postal"})


@pytest.fixture(params=["call", "acall"])
def call(request, shop, server):
    def one_call(name, arguments=None, *, base_url=server.url, timeout=30, **options):
        with load(shop, base_url=base_url, timeout=timeout, credentials={"apiKey": API_KEY}) as skills:
            if request.param == "call":
                return skills.call(name, arguments, **options)
            return asyncio.run(skills.acall(name, arguments, **options))

    return one_call


def test_the_shop_gives_a_success_a_not_found_and_a_refusal(call):
    with running_shop() as url:
        found = call(*READ, base_url=url, trace_id="trace-1")
        missing = call("query_order", {"order_id": "ORD-9999"}, base_url=url)
        refused = call("cancel_order", ORDER, base_url=url, confirmed=True)
    assert (found.status, found.error_code, found.data["order_id"]) == ("success", None, "ORD-1001")
    assert (found.meta.trace_id, found.meta.http_status, found.meta.warnings) == ("trace-1", 200, [])
    assert found.parsed().items[0].quantity == found.data["items"][0]["quantity"]
    assert (missing.status, missing.error_code, missing.meta.error_kind) == ("failed", "ORDER_NOT_FOUND", "argument")
    assert missing.user_message == "I could not find that order." and missing.parsed() is None
    assert (refused.status, refused.error_code) == ("failed", "CONFLICT")
    assert "shipped" in refused.hint


@pytest.mark.parametrize("confirmed", [False, None, "no", 1])
def test_a_destructive_skill_needs_a_true_confirmation(call, server, confirmed):
    assert call("cancel_order", ORDER, confirmed=confirmed).error_code == "CONFIRMATION_REQUIRED"
    assert server.seen == []


def test_a_model_cannot_confirm_through_an_argument(call, server):
    assert call("cancel_order", ORDER | {"confirmed": True}).error_code == "INVALID_ARGUMENTS"
    assert server.seen == []


@pytest.mark.parametrize(
    "answer",
    [STALL, DROP, Reply(500), Reply(502), Reply(504), Reply(200, b"{", {"Content-Length": "50"})],
    ids=["timeout", "dropped", "500", "502", "504", "cut off"],
)
@pytest.mark.parametrize(
    ("skill", "outcome"), [(READ, ("retryable", "UPSTREAM_UNAVAILABLE")), (WRITE, ("failed", "OUTCOME_UNKNOWN"))]
)
def test_a_write_that_may_have_arrived_is_never_retryable(call, server, answer, skill, outcome):
    server.answer(answer)
    result = call(*skill, timeout=0.3 if answer is STALL else 30)
    assert (result.status, result.error_code) == outcome
    assert len(server.seen) <= (3 if skill is READ else 1)


def test_a_write_that_never_left_is_retryable(call):
    with closed_port() as url:
        result = call(*WRITE, base_url=url, timeout=2)
    assert (result.status, result.error_code) == ("retryable", "UPSTREAM_UNAVAILABLE")


def test_a_rate_limit_says_how_long_to_wait(call, server):
    server.answer(Reply(429, headers={"Retry-After": "70"}))
    result = call(*WRITE)
    assert (result.status, result.error_code, result.meta.retry_after) == ("retryable", "RATE_LIMITED", 70)


@pytest.mark.parametrize(
    ("status", "code"), [(400, "INVALID_ARGUMENTS"), (401, "UNAUTHENTICATED"), (403, "FORBIDDEN"), (409, "CONFLICT")]
)
def test_the_apis_words_go_to_the_model_and_not_to_the_user(call, server, status, code):
    server.answer(Reply(status, {"error": {"message": "Row 17 is locked"}}))
    result = call(*READ)
    assert (result.status, result.error_code, result.meta.http_status) == ("failed", code, status)
    assert "Row 17" in result.hint and "Row 17" not in result.user_message


@pytest.mark.parametrize(
    ("name", "arguments", "code", "words"),
    [
        ("query_order", {}, "MISSING_ARGUMENT", "order_id is required"),
        ("query_order", {"orderid": "ORD-1001"}, "INVALID_ARGUMENTS", "Did you mean order_id?"),
        ("query_order", {"order_id": "1001"}, "INVALID_ARGUMENTS", "^ORD-"),
        ("query_order", ["ORD-1001"], "INVALID_ARGUMENTS", "object"),
        ("query_order", {"order_id": object()}, "INVALID_ARGUMENTS", "JSON"),
        ("query_order", {"order_id": "\ud800"}, "INVALID_ARGUMENTS", "Unicode"),
        ("query_order", {1: "ORD-1001"}, "INVALID_ARGUMENTS", ""),
        ("list_orders", {"limit": float("nan")}, "INVALID_ARGUMENTS", "JSON"),
        ("list_orders", {"status": "shiped"}, "INVALID_ARGUMENTS", "Did you mean shipped?"),
        ("list_orders", {"limit": 101}, "INVALID_ARGUMENTS", "limit must be at most 100"),
        ("query_order", {"order_id": None}, "INVALID_ARGUMENTS", "must be of type string"),
        ("issue_coupon", {"discount_cents": 500}, "MISSING_ARGUMENT", "email"),
        ("place_order", {"items": [{"quantity": 1}]}, "MISSING_ARGUMENT", "items[0].product_id"),
        ("query_ordr", {}, "UNKNOWN_SKILL", "query_order"),
    ],
)
def test_a_hint_says_how_to_mend_the_call(call, server, name, arguments, code, words):
    result = call(name, arguments)
    assert (result.status, result.error_code, server.seen) == ("failed", code, [])
    assert words in result.hint
    assert json.loads(result.model_dump_json())["meta"]["trace_id"]


def test_a_drifted_reply_is_a_success_with_warnings_and_still_parses(call, server):
    data = {"order_id": "ORD-1001", "status": "lost", "address": {"city": "Eld"}, "added": 1}
    server.answer(Reply(200, data))
    result = call(*READ)
    assert (result.status, result.data) == ("success", data)
    assert any("data.status" in warning for warning in result.meta.warnings)
    order = result.parsed()
    assert (order.status, order.address.city, order.total_cents, order.added) == ("lost", "Eld", None, 1)


def test_a_login_page_in_place_of_a_read_is_no_success(call, server):
    server.answer(Reply(200, b"<html><body>Sign in</body></html>", {"Content-Type": "text/html"}))
    result = call(*READ)
    assert (result.status, result.error_code, result.data) == ("failed", "NOT_CONFIGURED", None)


@pytest.mark.parametrize(
    "reply",
    [
        Reply(200, b"fine", {"Content-Type": "application/json"}),
        Reply(200, b"[" * 5000 + b"]" * 5000, {"Content-Type": "application/json"}),
        Reply(200, b"[" * 400 + b"]" * 400, {"Content-Type": "application/json"}),
        Reply(200, b"\xff\xfe", {"Content-Type": "text/plain; charset=nonsense"}),
        Reply(200, b"abc", {"Content-Type": "text/plain; charset=hex"}),
        Reply(200, b'"\\ud800"', {"Content-Type": "application/json"}),
        Reply(200, b""),
        Reply(200, [1]),
    ],
    ids=["not JSON", "too deep", "deep", "unknown charset", "not a charset", "half a pair", "empty", "a list"],
)
def test_an_odd_reply_is_a_success_with_a_warning_that_can_be_printed(call, server, reply):
    server.answer(reply)
    result = call(*READ)
    assert result.status == "success" and result.meta.warnings
    assert json.loads(result.model_dump_json())["status"] == "success"
    result.parsed()


def test_an_input_instance_sends_only_what_was_set(call, shop, server):
    model = load(shop)["create_refund"].input_model
    call("create_refund", model(order_id="ORD-1001", amount_cents=5, Idempotency_Key="k1"), confirmed=True)
    assert (json.loads(server.only.body), server.only.headers["Idempotency-Key"]) == ({"amount_cents": 5}, "k1")
    with pytest.raises(ValidationError, match="at least 1"):
        model(order_id="ORD-1001", amount_cents=0)


def test_a_redirect_within_the_api_is_followed_with_the_credential(call, server):
    server.answer(Reply(302, headers={"Location": "/moved?a=b"}), Reply(200, {"here": True}))
    assert call(*READ).data == {"here": True}
    assert (server.seen[1].target, server.seen[1].headers["X-API-Key"]) == ("/moved?a=b", API_KEY)


def test_a_write_is_sent_again_only_when_the_redirect_says_it_was_not_done(call, server):
    server.answer(Reply(307, headers={"Location": "/moved"}), Reply(200))
    assert call(*WRITE).status == "success"
    assert (server.seen[1].method, server.seen[1].body) == ("POST", server.seen[0].body)
    server.answer(Reply(302, headers={"Location": "/moved"}))
    assert (call(*WRITE).error_code, len(server.seen)) == ("OUTCOME_UNKNOWN", 1)


def test_a_redirect_never_takes_a_call_to_another_host(call, server, other_server):
    server.answer(Reply(307, headers={"Location": f"{other_server.url}/orders"}))
    assert call(*READ).status == "failed"
    assert other_server.seen == []


def test_a_redirect_loop_ends(call, server):
    server.answer(Reply(302, headers={"Location": "/again"}))
    assert call(*READ).status == "failed"


def test_one_set_of_skills_serves_threads_and_several_event_loops(shop, server):
    server.answer(lambda seen: Reply(200, {"order_id": seen.path.rpartition("/")[2]}))
    calls = [{"order_id": f"ORD-{number}"} for number in range(1000, 1004)]

    async def together():
        return await asyncio.gather(*(skills.acall("query_order", arguments) for arguments in calls))

    with load(shop, base_url=server.url) as skills, ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(lambda arguments: skills.call("query_order", arguments), calls))
        for results in (threaded, asyncio.run(together()), asyncio.run(together())):
            assert [result.data for result in results] == calls
