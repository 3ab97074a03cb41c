"""A write happens once, and one whose outcome is unknown waits for a person."""

import json
import socket
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date

import pytest
from pydantic import BaseModel

from loopback import DROP, STALL, Reply, closed_port
from skillgen_runtime import LoadError, Result, StateError, load
from support import STRING, cli, document, obj, operation, parameter, tuned

ORDER = {"order_id": "ORD-1001"}
REFUND = ORDER | {"amount_cents": 500}
SHIP = ("ship_order", ORDER | {"carrier": "postal"})


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    body, key = obj(text=STRING), parameter("Idempotency-Key", "header")
    paths = {
        "/notes": {"post": operation("addNote", key, body=body), "get": operation("listNotes")},
        "/tags": {"post": operation("addTag", body=body)},
        "/labels": {"post": operation("addLabel", body=body)},
    }
    overrides = {"skills": {"add_label": {"idempotency_key": "X-Once"}}}
    return tuned(document(paths), overrides, tmp_path_factory.mktemp("notes"))


def refund(skills, arguments=REFUND, **options):
    return skills.call("create_refund", arguments, confirmed=True, **options)


def test_a_repeat_gets_the_first_result(opened, shop, server):
    server.answer(Reply(201, {"refund_id": "REF-1"}), Reply(201, {"refund_id": "REF-2"}))
    skills = opened(shop)
    first, second = refund(skills, request_id="a"), refund(skills, dict(reversed(REFUND.items())), request_id="a")
    assert first.data == second.data == {"refund_id": "REF-1"} and len(server.seen) == 1
    assert (first.meta.repeated, second.meta.repeated, second.parsed().refund_id) == (False, True, "REF-1")


def test_the_same_id_with_other_arguments_is_an_error(opened, shop, server):
    skills = opened(shop)
    refund(skills, request_id="a")
    result = refund(skills, REFUND | {"amount_cents": 501}, request_id="a")
    assert (result.status, result.error_code, len(server.seen)) == ("failed", "REQUEST_ID_REUSED", 1)


RENAMES = [{"name": "settle_invoice"}, {"arguments": {"amount": {"name": "cents"}}}]


def payments(folder, override):
    """The package, and the payment in its terms."""
    pay = operation("payInvoice", parameter("Idempotency-Key", "header"), body=obj(amount={"type": "integer"}))
    package = tuned(document({"/payments": {"post": pay}}), {"skills": {"pay_invoice": override}}, folder)
    return package, (override.get("name", "pay_invoice"), {"cents" if "arguments" in override else "amount": 5})


@pytest.mark.parametrize("rename", RENAMES)
@pytest.mark.parametrize(
    ("status", "first_id", "second_id", "code"),
    [(201, "a", "a", None), (500, None, None, "OUTCOME_UNKNOWN"), (500, "a", None, "OUTCOME_UNKNOWN")],
)
def test_a_rename_does_not_repeat_a_payment(tmp_path, server, rename, status, first_id, second_id, code):
    server.answer(Reply(status))
    for override, request_id in (({}, first_id), (rename, second_id)):
        package, payment = payments(tmp_path, override)
        with load(package, base_url=server.url, state=tmp_path / "state") as skills:
            assert skills.call(*payment, confirmed=True, request_id=request_id).error_code == code
    assert len(server.seen) == 1


def test_ids_are_scoped_by_user_and_skill(opened, shop, server):
    skills = opened(shop)
    results = [refund(skills, request_id="a", user=user) for user in ("u1", "u2", None)]
    results.append(skills.call(*SHIP, request_id="a", user="u1"))
    assert [result.meta.repeated for result in results] == [False] * 4
    assert len({seen.headers["Idempotency-Key"] for seen in server.seen[:3]}) == 3


def test_a_repeat_is_still_checked_for_permission_and_confirmation(opened, shop, tmp_path):
    refund(opened(shop, state=tmp_path / "state"), request_id="a")
    assert refund(opened(shop, state=tmp_path / "state", permissions={}), request_id="a").error_code == "FORBIDDEN"
    assert opened(shop, state=tmp_path / "state").call("create_refund", REFUND, request_id="a").data is None


def test_threads_with_one_id_send_one_write(shop, server):
    waiting = threading.Barrier(9)
    server.answer(lambda _: Reply(201, {"refund_id": f"REF-{waiting.wait(30)}"}))
    with load(shop, base_url=server.url) as skills, ThreadPoolExecutor(8) as pool:
        futures = [pool.submit(refund, skills, request_id="a") for _ in range(8)]
        with ThreadPoolExecutor(8) as others:
            list(others.map(lambda _: waiting.wait(30), range(8)))
        results = [future.result() for future in futures]
    assert len(server.seen) == 1 and len({json.dumps(result.data) for result in results}) == 1
    assert sorted(result.meta.repeated for result in results) == [False] + [True] * 7


def test_a_file_remembers_across_restarts_for_thirty_days(opened, shop, server, tmp_path, clock):
    for days, sent in ((0, 1), (29, 1), (2, 2)):
        clock(days * 86400)
        assert refund(opened(shop, state=tmp_path / "state"), request_id="a").status == "success"
        assert len(server.seen) == sent


@pytest.mark.parametrize(("status", "sent"), [(409, 1), (422, 1), (401, 2), (403, 2)])
def test_a_refusal_is_remembered_unless_its_cause_may_pass(opened, shop, server, status, sent):
    server.answer(Reply(status))
    skills = opened(shop)
    assert refund(skills, request_id="a").error_code == refund(skills, request_id="a").error_code
    assert len(server.seen) == sent


@pytest.mark.parametrize("answer", [DROP, STALL, Reply(500), Reply(503, headers={"Retry-After": "0"})])
def test_money_is_never_sent_again_though_it_has_a_key(opened, shop, server, answer):
    server.answer(answer, Reply(201))
    skills = opened(shop, timeout=0.5 if answer is STALL else 30)
    first, repeat = refund(skills, request_id="a"), refund(skills, request_id="a")
    assert {(result.status, result.error_code) for result in (first, repeat)} == {("failed", "OUTCOME_UNKNOWN")}
    assert "may have happened" in first.hint and "query_order" in first.hint and "query_order" in repeat.hint
    assert server.only.headers["Idempotency-Key"]


def test_a_model_that_repeats_an_unsettled_refund_with_no_id_sends_nothing(opened, shop, server):
    server.answer(DROP, Reply(201))
    skills = opened(shop)
    assert [refund(skills).error_code, refund(skills).error_code] == ["OUTCOME_UNKNOWN"] * 2 and server.only
    assert refund(skills, REFUND | {"amount_cents": 7}).status == "success"


@pytest.mark.parametrize(("skill", "header"), [("add_note", "Idempotency-Key"), ("add_label", "X-Once")])
def test_a_write_with_a_key_is_sent_again_under_that_key(opened, notes, server, skill, header):
    server.answer(DROP, Reply(502), Reply(200, {"id": 1}))
    assert opened(notes).call(skill, {"text": "a"}).data == {"id": 1}
    assert len(server.seen) == 3 and len({seen.headers[header] for seen in server.seen} - {None}) == 1


def test_a_refusal_after_a_lost_try_does_not_say_that_nothing_happened(opened, notes, server):
    server.answer(DROP, Reply(409))
    assert opened(notes).call("add_note", {"text": "a"}).error_code == "OUTCOME_UNKNOWN"


def test_a_key_is_trusted_for_an_hour(opened, notes, server, clock):
    skills = opened(notes)
    for name, wait, status in (("a", 3500, "success"), ("b", 3700, "failed")):
        server.answer(DROP, DROP, DROP, Reply(200))
        assert skills.call("add_note", {"text": "a"}, request_id=name).error_code == "OUTCOME_UNKNOWN"
        clock(wait)
        assert skills.call("add_note", {"text": "a"}, request_id=name).status == status
        assert len({seen.headers["Idempotency-Key"] for seen in server.seen}) == 1


def test_a_write_with_no_key_is_not_sent_again(opened, notes, server):
    server.answer(Reply(502), Reply(200))
    skills = opened(notes)
    assert {skills.call("add_tag", {"text": "a"}, request_id="a").error_code for _ in "12"} == {"OUTCOME_UNKNOWN"}
    assert "Idempotency-Key" not in server.only.headers


def test_a_write_that_never_left_frees_its_id(opened, shop, server, tmp_path):
    with closed_port() as url:
        assert refund(opened(shop, base_url=url, state=tmp_path / "state"), request_id="a").status == "retryable"
    assert refund(opened(shop, state=tmp_path / "state"), request_id="a").status == "success" and server.only


@pytest.mark.parametrize(("happened", "sent"), [(True, 1), (False, 2)])
def test_a_person_lists_and_resolves_on_the_command_line(shop, server, happened, sent):
    server.answer(DROP, Reply(201))
    call = ("call", shop, "create_refund", "--args", json.dumps(REFUND), "--base-url", server.url, "--yes")
    assert cli("unsettled", shop).exit_code == 0
    assert "skillgen resolve" in cli(*call, "--request-id", "a", "--user", "u1").stderr
    listed = cli("unsettled", shop, "--json")
    [write] = json.loads(listed.stdout)
    assert (listed.exit_code, write["skill"], write["user"], write["arguments"]) == (1, "create_refund", "u1", REFUND)
    assert write["id"] in cli("unsettled", shop).stdout

    resolve = ("resolve", shop, write["id"], "--happened" if happened else "--not-happened")
    assert [cli(*resolve).exit_code, cli(*resolve).exit_code, cli("unsettled", shop).exit_code] == [0, 2, 0]
    assert (cli(*call, "--request-id", "a", "--user", "u1").exit_code, len(server.seen)) == (0, sent)


def test_our_own_crash_leaves_the_outcome_unknown(shop, server, tmp_path):
    code = "import sys, skillgen_runtime as r; r.load(sys.argv[1], base_url=sys.argv[2], state=sys.argv[3])"
    code += f".call('create_refund', {REFUND}, confirmed=True, request_id='a')"
    server.answer(lambda _: worker.kill(), Reply(201))
    with subprocess.Popen([sys.executable, "-c", code, shop, server.url, tmp_path / "state"]) as worker:
        assert worker.wait(60) != 0
    with load(shop, base_url=server.url, state=tmp_path / "state") as skills:
        assert [write.request_id for write in skills.unsettled()] == ["a"]
        result = refund(skills, request_id="a")
    assert result.error_code == "OUTCOME_UNKNOWN" and "query_order" in result.hint and server.only


@pytest.mark.parametrize("broken", ["redis", "file"])
def test_with_the_store_down_a_write_that_needs_it_is_refused_and_reads_go_on(opened, shop, server, tmp_path, broken):
    (tmp_path / "state").write_text("not a database, but long enough to be read as one" * 9)
    with closed_port() as url:
        skills = opened(shop, state=url.replace("http://", "redis://") if broken == "redis" else tmp_path / "state")
        for result in (refund(skills), skills.call(*SHIP, request_id="a")):
            assert (result.status, result.error_code, server.seen) == ("retryable", "STATE_UNAVAILABLE", [])
        assert skills.call("query_order", ORDER).status == "success"
        with pytest.raises(StateError):
            skills.unsettled()


def test_state_from_a_newer_release_is_refused_by_name(shop, server, tmp_path):
    with load(shop, base_url=server.url, state=tmp_path / "state") as skills:
        refund(skills, request_id="a")
    assert (tmp_path / "state").stat().st_mode & 0o077 == 0
    with closing(sqlite3.connect(tmp_path / "state")) as database, database:
        database.execute("UPDATE records SET value = '99' WHERE key = 'format'")
    with load(shop, base_url=server.url, state=tmp_path / "state") as skills:
        assert "format 99" in refund(skills, request_id="b").hint and server.only


@pytest.mark.parametrize("state", ["", "postgres://db/x", "redis://127.0.0.1:port", 7])
def test_a_bad_state_is_refused_at_load(shop, state):
    with pytest.raises(LoadError, match="state"):
        load(shop, state=state)


@pytest.mark.parametrize("first", [{}, {"request_id": "a"}])
def test_an_unsettled_refund_is_not_sent_again_without_its_id_or_under_a_fresh_key(opened, shop, server, first):
    server.answer(DROP, Reply(201))
    skills = opened(shop)
    results = [refund(skills, **first), refund(skills), refund(skills, REFUND | {"Idempotency_Key": "k" * 20})]
    [write] = skills.unsettled()
    assert {(one.error_code, one.meta.write_id) for one in results} == {("OUTCOME_UNKNOWN", write.id)} and server.only
    skills.resolve(write.id, happened=False)
    assert [refund(skills, **options).status for options in ({}, {"request_id": "b"}, {})] == ["success"] * 3
    assert len(server.seen) == 4


def test_a_login_page_is_not_a_refund(opened, shop, server):
    server.answer(Reply(200, b"<html><body>Sign in</body></html>", {"Content-Type": "text/html"}))
    result = refund(opened(shop))
    assert result.error_code == "OUTCOME_UNKNOWN" and "Sign in" not in result.model_dump_json()


def test_an_error_in_an_odd_charset_can_be_kept(opened, shop, server):
    server.answer(Reply(400, b"\\ud800", {"Content-Type": "text/plain; charset=unicode_escape"}))
    skills = opened(shop)
    assert [refund(skills, request_id="a").for_model().meta.repeated for _ in "12"] == [False, True]


def test_a_functions_own_result_is_kept_whatever_it_holds():
    class Nothing(BaseModel):
        pass

    skills, own = load(), Result(status="success", user_message="Booked.", data={"on": date(2030, 1, 2)})
    models = {"input_model": Nothing, "output_model": Nothing}
    skills.register(lambda _: own, name="book", description="Book a room.", effect="write", **models)
    assert [skills.call("book", request_id="a").data for _ in "12"] == [own.data, {"on": "2030-01-02"}]


def test_a_store_that_hangs_does_not_use_up_a_reads_deadline(opened, shop):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        skills = opened(shop, state=f"redis://127.0.0.1:{mute.getsockname()[1]}", timeout=1.9)
        assert skills.call("query_order", ORDER).status == "success"


def test_what_moves_money_and_what_settles_a_write_are_guessed(tmp_path):
    amount = obj(amount=STRING)
    paths = {
        "/entries": {"post": operation("addEntries", body={"type": "array", "items": amount})},
        "/moves": {"post": operation("addMove", body=obj(data=obj(type=STRING, attributes=amount)))},
        "/cards/top-up": {"post": operation("topUpCard")},
        "/fine_tuning/jobs": {"post": operation("createJob")},
        "/rooms.create": {"post": operation("createRoom")},
        "/rooms.list": {"get": operation("listRooms")},
    }
    with load(tuned(document(paths), {}, tmp_path)) as skills:
        policies = {skills[name].handler.path: skills[name].policy for name in skills}
    assert {path for path in paths if policies[path].never_resend} == {"/entries", "/moves", "/cards/top-up"}
    assert policies["/rooms.create"].settled_by == ["list_rooms"]
