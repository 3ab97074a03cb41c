"""Sets of skills that share a real Redis behave as one."""

import sqlite3
import time
from contextlib import closing

import pytest
from redis import Redis

from canary import simulate
from loopback import DROP, Reply
from mcp_clients import calls, on_http, ticket_for
from notes_api import DOCUMENT
from released_state import MADE_AT, check_that_everything_holds, restore
from serving import running_redis
from skillgen_runtime import load
from support import document, generate, operation, tuned
from writes import measure

pytestmark = pytest.mark.servers

ORDER = {"order_id": "ORD-1001"}
SHIP = ("ship_order", ORDER | {"carrier": "postal"})


@pytest.fixture
def redis(tmp_path):
    with running_redis(tmp_path) as url:
        yield url


def test_request_ids_and_unsettled_writes_are_shared(opened, shop, server, redis):
    server.answer(Reply(200, {"first": True}), DROP)
    one, other = opened(shop, state=redis), opened(shop, state=redis)
    assert one.call(*SHIP, request_id="a").data == other.call(*SHIP, request_id="a").data == {"first": True}
    lost = one.call(*SHIP, request_id="b")
    assert other.call(*SHIP, request_id="c").meta.write_id == lost.meta.write_id
    assert [write.id for write in other.unsettled()] == [lost.meta.write_id]
    other.resolve(lost.meta.write_id, happened=True)
    assert (one.call(*SHIP, request_id="b").status, len(server.seen)) == ("success", 2)


def test_format_1_is_upgraded(server, redis, tmp_path, clock):
    clock(MADE_AT - time.time())
    with closing(sqlite3.connect(restore(tmp_path / "state"))) as database, Redis.from_url(redis) as client:
        client.mset({f"skillgen:{key}": value for key, value in database.execute("SELECT key, value FROM records")})
        check_that_everything_holds(generate(DOCUMENT, tmp_path), server, redis)
        assert not any(b"old-hunter2" in value for value in client.mget(client.keys()))


def test_breakers_and_limits_are_shared(server, redis, tmp_path):
    source = document({f"/{name}": {"get": operation(f"get_{name}")} for name in ("news", "status")})
    package = tuned(source, {"retries": 0, "skills": {"get_news": {"rate_limit": "3/hour"}}}, tmp_path)

    def from_a_new_machine(name):
        with load(package, base_url=server.url, state=redis) as skills:
            return skills.call(name).error_code

    assert [from_a_new_machine("get_news") for _ in range(4)] == [None, None, None, "RATE_LIMITED"]
    server.answer(Reply(500))
    assert [from_a_new_machine("get_status") for _ in range(4)][2:] == ["UPSTREAM_UNAVAILABLE", "CIRCUIT_OPEN"]


def test_when_redis_stops_writes_are_refused_and_reads_go_on(opened, shop, server, tmp_path):
    with running_redis(tmp_path) as url:
        skills = opened(shop, state=url)
        assert skills.call(*SHIP, request_id="a").status == "success"
    assert (skills.call(*SHIP, request_id="a").error_code, len(server.seen)) == ("STATE_UNAVAILABLE", 1)
    assert skills.call("query_order", ORDER).status == "success"


def test_no_write_is_repeated_through_faults_and_kills(redis):
    figures = measure(writes=150, kills=3, seed=2, state=redis)
    assert (figures["duplicates"], figures["false successes"], figures["unaccounted"]) == (0, 0, 0), figures
    assert min(figures[key] for key in ("faults", "kills", "succeeded", "unsettled")) > 0


def test_a_confirmation_from_one_replica_serves_once_at_any(shop, server, redis):
    arguments, call = (shop, "--base-url", server.url, "--state", redis), ("cancel_order", ORDER)
    with on_http(*arguments) as one, on_http(*arguments, "--stateless") as other:
        accept = ticket_for(one, *call)
        assert [accept(url, *call).get("error_code") for url in (other, one)] == [None, "CONFIRMATION_REQUIRED"]
    assert server.only


def test_a_script_goes_on_at_another_replica_and_runs_again_at_any(shop, server, redis):
    code = 'query_order(order_id="ORD-1001")\nship_order(order_id="ORD-1001", carrier="postal")\n'
    code += 'cancel_order(order_id="ORD-1002")'
    call = ("run_write_script", {"code": code, "request_id": "job"})
    arguments = (shop, "--base-url", server.url, "--state", redis, "--mode", "code")
    with on_http(*arguments) as one, on_http(*arguments, "--stateless") as other:
        accept = ticket_for(one, *call)
        assert [accept(url, *call).get("error_code") for url in (other, one)] == [None, "CONFIRMATION_REQUIRED"]
        [again] = calls(other, call)
    assert not again.is_error and [seen.method for seen in server.seen] == ["GET", "POST", "POST"]


def test_the_guard_stops_a_bad_canary_and_spares_a_good_one(redis):
    bad = simulate(redis, range(3), 0.2, (0.05, 0.3), 400)
    assert all(rolled_back and calls <= 200 for rolled_back, calls in bad), bad
    assert sum(rolled_back for rolled_back, _ in simulate(redis, range(4), 0.5, (0.05, 0.05), 200)) <= 1
