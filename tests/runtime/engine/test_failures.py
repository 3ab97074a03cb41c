"""Failures end quickly: classes, retries, the deadline, the breaker, fallbacks and the hook."""

import asyncio
import json
import os
import socket
import threading
import time
from contextlib import suppress

import httpx2
import pytest

from loopback import DROP, Reply, closed_port
from skillgen_runtime import load
from skillgen_runtime.state.sqlite import SqliteStore
from support import STRING, attempt, document, obj, operation, parameter, tuned, write

DOWN, FINE = Reply(503), Reply(200, {"id": 1})
TEXT = {"text": "a"}
PATHS = {
    "/reports": {"get": operation("getReport", parameter("day"), parameter("depth"), reply=obj())},
    "/totals": {"get": operation("getTotals", parameter("day"), reply=obj())},
    "/status": {"get": operation("getStatus", reply=obj())},
    "/weather": {"get": operation("getWeather", reply=obj())},
    "/members": {"get": operation("listMembers", reply=obj())},
    "/notes": {"post": operation("addNote", body=obj(text=STRING))},
    "/drafts": {"post": operation("addDraft", body=obj(text=STRING))},
    "/chat": {"post": operation("createChat", body=obj(text=STRING), reply=obj())},
}
OVERRIDES = {
    "retries": 0,
    "skills": {
        "get_status": {"retries": 2},
        "get_report": {"fallback": "get_totals", "fallback_message": "Reports are resting."},
        "add_note": {"fallback": "add_draft"},
        "create_chat": {"fails_when": {"ok": False}, "api_errors": {"is_archived": "CONFLICT"}},
        "list_members": {"checks": {"members": "not_empty", "members.id": "required"}},
    },
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return tuned(document(PATHS), OVERRIDES, tmp_path_factory.mktemp("failures"))


def codes(skills, name, times):
    return [skills.call(name).error_code for _ in range(times)]


@pytest.mark.parametrize(
    ("status", "body", "kind", "own", "words"),
    [
        (
            422,
            {"type": "https://a.example/no-day", "title": "No day", "detail": "Give one"},
            "argument",
            "no-day",
            "Give",
        ),
        (409, {"error": {"code": "locked", "message": "In use"}}, "conflict", "locked", "In use"),
        (403, {"code": "no_scope"}, "permission", "no_scope", "no_scope"),
        (400, {"__type": "ThrottlingException"}, "unavailable", "ThrottlingException", "400"),
    ],
)
def test_an_error_is_classed_and_keeps_the_apis_own_code(opened, package, server, status, body, kind, own, words):
    server.answer(Reply(status, body, {"Content-Type": "application/problem+json"}))
    result = opened(package).call("get_weather")
    assert result.meta.error_kind == kind and result.meta.api_code.endswith(own) and words in result.hint
    assert result.error_code and result.user_message and words not in result.user_message


@pytest.mark.parametrize("status", [200, 400, 500])
@pytest.mark.parametrize(
    ("body", "media"),
    [
        (b"<!DOCTYPE html><html><body><h1>Traceback in secret_module</h1></body></html>", "text/html"),
        (b'Traceback (most recent call last):\n  File "/srv/secret_module.py", line 3', "text/plain"),
        (b"java.lang.Error\n\tat com.acme.secret_module.run(Main.java:7)", "application/json"),
    ],
)
def test_a_page_or_a_stack_trace_reaches_nobody(opened, package, server, status, body, media):
    server.answer(Reply(status, body, {"Content-Type": media}))
    assert "secret_module" not in opened(package).call("get_weather").model_dump_json()


def test_a_stack_trace_inside_json_is_left_out(opened, package, server):
    server.answer(
        Reply(500, {"message": "Broken", "stack": ["secret_module"], "detail": "  at secret_module (a.js:1)"})
    )
    result = opened(package).call("get_weather")
    assert "Broken" in result.hint and "secret_module" not in result.model_dump_json()


@pytest.mark.parametrize(
    ("error", "code"),
    [
        ("channel_not_found", "NOT_FOUND"),
        ("invalid_auth", "UNAUTHENTICATED"),
        ("is_archived", "CONFLICT"),
        ("ratelimited", "RATE_LIMITED"),
        ("fatal_error", "OUTCOME_UNKNOWN"),
        ("odd", "REQUEST_REJECTED"),
    ],
)
def test_an_override_declares_failures_that_come_as_200(opened, package, server, error, code):
    server.answer(Reply(200, {"ok": False, "error": error}), Reply(200, {"ok": True}))
    skills = opened(package)
    result = skills.call("create_chat", TEXT)
    assert (result.error_code.endswith(code), result.meta.api_code) == (True, error)
    assert skills.call("create_chat", {"text": "b"}).status == "success"


@pytest.mark.parametrize(
    ("data", "code"),
    [({"members": [{"id": 1}]}, None), ({"members": []}, "CHECK_FAILED"), ({"members": [{}]}, "CHECK_FAILED")],
)
def test_an_override_checks_the_reply(opened, package, server, data, code):
    server.answer(Reply(200, data))
    assert opened(package).call("list_members").error_code == code


@pytest.mark.parametrize(
    ("replies", "status", "sent"),
    [
        ((DOWN, DROP, FINE), "success", 3),
        ((DOWN, DOWN, DOWN, FINE), "retryable", 3),
        ((Reply(404), FINE), "failed", 1),
        ((Reply(429, headers={"Retry-After": "120"}), FINE), "retryable", 1),
    ],
)
def test_a_read_is_tried_three_times_at_most(opened, package, server, replies, status, sent):
    server.answer(*replies)
    assert (opened(package).call("get_status").status, len(server.seen)) == (status, sent)


def test_a_retry_waits_as_long_as_it_is_told_and_only_within_the_deadline(opened, package, server):
    times = []
    server.answer(lambda _: times.append(time.monotonic()) or Reply(429, headers={"Retry-After": "1"}))
    result = opened(package, timeout=1.9).call("get_status")
    assert (result.error_code, result.meta.retry_after) == ("RATE_LIMITED", 1)
    assert len(times) <= 2 and all(later - times[0] >= 1 for later in times[1:])


@pytest.mark.parametrize("head", [b"HTTP/1.1 200 OK\r\nContent-Length: 99999\r\n\r\n", b"HTTP/1.1 200 OK\r\nX-Slow: "])
def test_the_deadline_covers_a_reply_that_trickles_for_ever(opened, package, head):
    done = threading.Event()

    def trickle():
        with listener.accept()[0] as connection, suppress(OSError):
            connection.sendall(head)
            while not done.wait(0.05):
                connection.sendall(b"a")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=trickle, daemon=True).start()
        skills = opened(package, base_url=f"http://127.0.0.1:{listener.getsockname()[1]}", timeout=1.5)
        result = skills.call("create_chat", TEXT)
        done.set()
    assert result.error_code == "OUTCOME_UNKNOWN"


def test_three_failures_in_a_row_open_the_breaker_until_a_probe_succeeds(opened, package, server, clock):
    server.answer(DOWN)
    skills = opened(package)
    assert codes(skills, "get_weather", 5) == ["UPSTREAM_UNAVAILABLE"] * 3 + ["CIRCUIT_OPEN"] * 2
    assert len(server.seen) == 3 and 0 < skills.call("get_weather").meta.retry_after <= 30.01
    assert codes(skills, "get_totals", 1) == ["UPSTREAM_UNAVAILABLE"]
    clock(31)
    assert codes(skills, "get_weather", 2) == ["UPSTREAM_UNAVAILABLE", "CIRCUIT_OPEN"]
    clock(31)
    server.answer(FINE)
    assert codes(skills, "get_weather", 3) == [None] * 3


def test_failures_far_apart_leave_it_closed(opened, package, server, clock):
    server.answer(DOWN)
    skills = opened(package)
    for _ in range(6):
        assert codes(skills, "get_weather", 1) == ["UPSTREAM_UNAVAILABLE"]
        clock(16)


def test_half_of_ten_calls_open_it(opened, package, server):
    server.answer(*[FINE, DOWN] * 5, FINE)
    assert codes(opened(package), "get_weather", 11) == [None, "UPSTREAM_UNAVAILABLE"] * 5 + ["CIRCUIT_OPEN"]


@pytest.mark.parametrize("failures_end", ["first", "last"])
@pytest.mark.parametrize("failing", [(2, 7, 11), (0, 2, 4, 6, 8, 10, 12, 14, 16, 18)])
def test_calls_count_in_the_order_in_which_they_began(package, failing, failures_end):
    async def reply(request):
        number = int(request.url.params["day"])
        await gates[number].wait()
        return httpx2.Response(503 if number in failing else 200, json={})

    async def run():
        begun = [asyncio.create_task(skills.acall("get_totals", {"day": str(number)})) for number in gates]
        await asyncio.sleep(0)
        for number in sorted(gates, key=lambda one: ((one in failing) == (failures_end == "last"), -one)):
            gates[number].set()
            await begun[number]
        return await skills.acall("get_totals", {"day": "1"})

    gates = {number: asyncio.Event() for number in range(24)}
    client = httpx2.AsyncClient(transport=httpx2.MockTransport(reply))
    with load(package, base_url="http://127.0.0.1", http_client=client) as skills:
        assert skills["get_totals"] and asyncio.run(run()).status == "success"


def test_processes_share_failures_successes_and_an_open_breaker(package, server, tmp_path, clock):
    def once():
        with load(package, base_url=server.url, state=tmp_path / "state") as skills:
            return skills.call("get_weather").error_code

    server.answer(FINE, DOWN, DOWN, FINE, DOWN)
    with load(package, base_url=server.url, state=tmp_path / "state") as warm:
        assert codes(warm, "get_weather", 1) == [None]
        assert [once() for _ in range(7)][2:] == [None, *["UPSTREAM_UNAVAILABLE"] * 3, "CIRCUIT_OPEN"]
        clock(1)
        assert codes(warm, "get_weather", 1) == ["CIRCUIT_OPEN"]


def test_healthy_calls_leave_the_store_alone_and_still_count(package, server, tmp_path, monkeypatch):
    now, keys, get = time.time(), [], SqliteStore.get
    monkeypatch.setattr(time, "time", lambda: now)
    monkeypatch.setattr(SqliteStore, "get", lambda store, key: keys.append(key) or get(store, key))
    with load(package, base_url=server.url, state=tmp_path / "state") as skills:
        assert codes(skills, "get_weather", 20) == [None] * 20
        assert sum(key.startswith("breaker:") for key in keys) == 2
    now += 1
    server.answer(*[FINE, DOWN] * 6, FINE)
    with load(package, base_url=server.url, state=tmp_path / "state") as skills:
        assert "CIRCUIT_OPEN" not in codes(skills, "get_weather", 13)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ALL_PROXY", "socks4://me:hunter22@127.0.0.1:1"),
        ("https_proxy", "http://me:hunter22@127.0.0.1:port"),
        ("http_proxy", "127.0.0.1:99999"),
        ("HTTP_PROXY", "http://me:hunter22/x@127.0.0.1:1"),
    ],
)
def test_a_client_that_cannot_be_made_gives_an_envelope(opened, package, server, monkeypatch, name, value):
    skills = opened(package)
    with monkeypatch.context() as patch:
        patch.delenv(name.swapcase(), raising=False)
        patch.setenv(name, value)
        result = skills.call("add_draft", TEXT, request_id="a")
    assert result.error_code == "NOT_CONFIGURED" and name in result.hint and "hunter22" not in result.hint
    assert not skills.unsettled() and skills.call("add_draft", TEXT, request_id="a").status == "success"


def test_a_closed_client_of_the_hosts_leaves_no_write_in_doubt(opened, package):
    with httpx2.Client() as client:
        skills = opened(package, http_client=client)
    assert skills.call("add_draft", TEXT).error_code == "NOT_CONFIGURED" and not skills.unsettled()


def test_a_write_waits_for_its_audit_record_and_neither_falls_back_nor_trips_the_breaker(opened, package, server):
    broken = ["add_note"]
    skills = opened(package, audit=lambda record: 1 / (record["skill"] not in broken))
    assert {skills.call("add_note", TEXT, request_id="a").error_code for _ in range(4)} == {"AUDIT_UNAVAILABLE"}
    assert not server.seen and not skills.unsettled()
    broken.clear()
    assert skills.call("add_note", TEXT, request_id="a").status == "success" and server.only.path == "/notes"


def test_a_torn_audit_line_stops_its_write_and_spoils_no_other_record(opened, package, server, tmp_path, monkeypatch):
    file, write_all = tmp_path / "audit.jsonl", os.write
    skills, other = opened(package, audit=file), opened(package, audit=file)
    with monkeypatch.context() as patch:
        patch.setattr(os, "write", lambda to, data: write_all(to, data[:20] if b'"event"' in data else data))
        assert skills.call("add_draft", TEXT).error_code == "AUDIT_UNAVAILABLE" and not server.seen
    assert other.call("add_draft", TEXT).status == "success"
    assert [json.loads(line)["event"] for line in file.read_text().splitlines()[-2:]] == ["begun", "finished"]


def test_a_call_and_its_retries_count_once(opened, package, server):
    server.answer(*[DOWN] * 3, FINE)
    assert codes(opened(package), "get_status", 2) == ["UPSTREAM_UNAVAILABLE", None]


def test_the_callers_own_mistakes_do_not_count(opened, package, server):
    server.answer(*(Reply(status) for status in (400, 401, 403, 404, 409, 422) * 2), FINE)
    skills = opened(package)
    for _ in range(12):
        assert skills.call("get_weather", {"wrong": 1}).status == skills.call("get_weather").status == "failed"
    assert codes(skills, "get_weather", 1) == [None]


def test_three_levels_answer_in_turn(opened, package, server):
    server.answer(FINE, DOWN, Reply(200, {"total": 3}), DOWN)
    skills = opened(package)
    results = [skills.call("get_report", {"day": "mon", "depth": "all"}) for _ in range(3)]
    assert [result.meta.answered_by for result in results] == ["skill", "fallback", "message"]
    assert (results[1].data, server.seen[2].target) == ({"total": 3}, "/totals?day=mon")
    assert (results[2].status, results[2].user_message) == ("retryable", "Reports are resting.")


def test_a_fallback_needs_its_own_permission_and_no_mistake_falls_back(opened, package, server):
    server.answer(DOWN)
    assert opened(package, permissions={"*": ["get_report"]}).call("get_report").meta.answered_by == "message"
    assert server.only
    server.answer(Reply(404))
    assert opened(package).call("get_report").meta.answered_by == "skill" and server.only


def test_a_write_falls_back_only_if_it_surely_did_not_happen(opened, package, server):
    server.answer(DOWN, FINE)
    skills = opened(package)
    assert skills.call("add_note", TEXT).error_code == "OUTCOME_UNKNOWN" and server.only
    server.answer(Reply(429), FINE)
    for _ in range(2):
        assert skills.call("add_note", {"text": "b"}, request_id="a").meta.answered_by == "fallback"
    assert [seen.path for seen in server.seen] == ["/notes", "/drafts"]


@pytest.mark.parametrize(("skill", "fallback"), [("get_report", "add_note"), ("get_report", "get_report")])
def test_a_fallback_that_cannot_stand_in_is_refused(tmp_path, skill, fallback):
    write(tmp_path / "out/demo/overrides.yaml", {"skills": {skill: {"fallback": fallback}}})
    result = attempt(document(PATHS), tmp_path, "--force")
    assert result.exit_code == 2 and "fallback" in result.stderr


def test_a_hook_gets_conflicts_unknown_outcomes_and_requests_that_nothing_fits(opened, package, server):
    server.answer(Reply(409), DROP, Reply(404), FINE)
    handed = []
    skills = opened(package, on_handoff=handed.append)
    for name in "abbcd":
        skills.call("add_draft", TEXT, request_id=name, user="u1")
    skills.route("bake me a zucchini loaf")
    assert [one.reason for one in handed] == ["conflict", "outcome_unknown", "no_skill"]
    assert (handed[1].skill, handed[1].arguments, handed[1].user) == ("add_draft", TEXT, "u1")
    assert handed[1].result.meta.write_id == skills.unsettled()[0].id and "zucchini" in handed[2].request


def test_a_failing_hook_changes_no_result(opened, package):
    with closed_port() as url:
        skills = opened(package, base_url=url, on_handoff=lambda _: 1 / 0)
        assert skills.call("add_draft", TEXT).status == "retryable"
        assert skills.route("bake me a zucchini loaf").match is None
