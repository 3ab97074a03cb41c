"""A script reaches only skills, repeats no write, and always tells what it wrote."""

import asyncio
import gc
import json
import os
import signal
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from pydantic import create_model

from loopback import DROP, STALL, Reply
from skillgen_runtime import load
from skillgen_runtime.client.scripts import calls, sandbox
from skillgen_runtime.client.scripts.approval import Paused
from skillgen_runtime.client.scripts.runner import ScriptOptions, resume_script, run_script
from support import STRING, cli, document, generate, obj, operation, parameter, run

NUMBER = {"type": "integer"}
CLEAR = 'create_task(title="log")\nfor task in list_tasks():\n    delete_task(id=task["id"])\n"cleared"'


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    task_id, body = parameter("id", "path", NUMBER, required=True), obj(title=STRING, password=STRING)
    paths = {
        "/tasks": {
            "get": operation("listTasks", parameter("page", schema=NUMBER)),
            "post": operation("createTask", body=body),
        },
        "/tasks/{id}": {"get": operation("getTask", task_id), "delete": operation("deleteTask", task_id)},
    }
    return generate(document(paths), tmp_path_factory.mktemp("tasks"))


class Tasks:
    """The API. `faults` gives a reply, once, in place of a request such as "DELETE /tasks/2"."""

    def __init__(self):
        self.rows = {number: {"id": number, "title": f"Task {number}"} for number in (1, 2, 3)}
        self.faults, self.writes = {}, []

    def __call__(self, seen):
        request, number = f"{seen.method} {seen.path}", int(seen.path.removeprefix("/tasks").strip("/") or 0)
        if request in self.faults:
            return self.faults.pop(request)
        if number and number not in self.rows:
            return Reply(404)
        if seen.method == "GET":
            return Reply(body=self.rows[number] if number else list(self.rows.values()))
        self.writes.append(json.loads(seen.body)["title"] if seen.body else number)
        return Reply(body=self.rows.pop(number) if number else json.loads(seen.body))


@pytest.fixture
def api(server):
    server.answer(tasks := Tasks())
    return tasks


@pytest.fixture
def skills(package, server, api):
    with load(package, base_url=server.url) as loaded:
        yield loaded


def written(result):
    return [(write["skill"], write["status"]) for write in result.meta.writes]


def test_the_last_expression_is_the_data_under_run_and_arun(skills):
    code = 'import base64\nprint("seen", get_task(id=1)["id"])\n{2: {3, 1}, "text": base64.b64decode("w6k=")}'
    for result in (skills.run(code), asyncio.run(skills.arun(code))):
        assert (result.status, result.data) == ("success", {"2": [1, 3], "text": "é"})
        assert (result.meta.printed, result.meta.writes) == ("seen 1\n", [])


@pytest.mark.parametrize(
    "typo", ['create_task(titel="b")', "make_task()", "create_task(", pytest.param("#" * 100_001, id="long")]
)
def test_a_typo_sends_nothing(skills, server, typo):
    assert (skills.run(f'create_task(title="a")\n{typo}').error_code, server.seen) == ("INVALID_SCRIPT", [])


def test_common_idioms_run_and_texts_keep_their_spaces(skills):
    code = 'counts = {"a": 1, "b": 2}\n[max(counts, key=counts.get), """one\n  \ntwo"""]'
    assert skills.run(code).data == ["b", "one\n  \ntwo"]


def test_everyday_modules_need_no_import(skills):
    assert skills.run('[re.findall("a", json.dumps("a")), datetime.datetime.utcnow().year > 2000]').data == [
        ["a"],
        True,
    ]
    assert skills.run("json = 2\njson").data == 2


def test_a_skill_that_is_added_later_is_a_function_too(skills):
    assert skills.run("double(number=2)").error_code == "INVALID_SCRIPT"
    shape = create_model("Shape", number=int)
    declared = {"name": "double", "description": "Double a number.", "input_model": shape, "output_model": shape}
    skills.register(lambda given: shape(number=given.number * 2), **declared)
    assert skills.run("double(number=2)", request_id="job").data == {"number": 4}


def test_a_failure_is_an_exception_and_an_uncaught_one_is_the_result(skills):
    caught = skills.run("try:\n    get_task(id=9)\nexcept Exception as error:\n    said = str(error)\nsaid")
    assert caught.data.startswith("TASK_NOT_FOUND: ")
    result = skills.run('create_task(title="a")\nget_task(id=9)')
    assert (result.error_code, result.hint[:7], result.meta.http_status) == ("TASK_NOT_FOUND", "Line 2:", 404)
    assert result.meta.writes == [{"skill": "create_task", "arguments": {"title": "a"}, "status": "success"}]


def test_a_script_that_wrote_is_retryable_only_under_its_request_id(skills, api):
    for request_id, status in ((None, "failed"), ("job", "retryable")):
        api.faults["GET /tasks/1"] = Reply(429, headers={"Retry-After": "3600"})
        assert skills.run('create_task(title="a")\nget_task(id=1)', request_id=request_id).status == status


@pytest.mark.parametrize("request_id", [None, "job"])
def test_each_call_is_guarded_and_audited_under_one_trace(package, server, api, request_id):
    records, code = [], 'create_task(title="a")\ndelete_task(id=1)'
    with load(package, base_url=server.url, permissions={"ann": ["create_task"]}, audit=records.append) as skills:
        result = skills.run(code, user="ann", confirmed=True, request_id=request_id)
        assert (result.error_code, api.writes) == ("FORBIDDEN", ["a"])
        assert [record["event"] for record in records] == ["begun", "finished", "refused"]
        assert {record["trace_id"] for record in records} == {result.meta.trace_id}
        assert (skills.run(code, user="ann", read_only=True).error_code, api.writes) == ("FORBIDDEN", ["a"])


def test_data_is_whole_but_a_secret_is_masked_and_never_written_back(skills, api):
    api.rows[1] |= {"title": "x" * 200_000, "password": "hunter2-real"}
    assert skills.run('task = get_task(id=1)\n[len(task["title"]), list(task["password"])]').data == [200_000, [*"***"]]
    result = skills.run('create_task(title="copy", password=get_task(id=1)["password"])')
    assert (result.error_code, api.writes) == ("INVALID_ARGUMENTS", [])


@pytest.mark.parametrize("status", [200, 400])
def test_no_secret_comes_by_an_error_a_header_or_the_list_of_writes(skills, server, status):
    body = {"message": "sent-secret-2 is like read-secret-1", "password": "read-secret-1"}
    server.answer(Reply(status, body, {"X-Auth-Token": "head-secret-3", "X-Echo": "sent-secret-2"}))
    call = 'create_task(title="a", password="sent-secret-2")'
    caught = skills.run(f'try:\n    said = {call}\nexcept Exception as error:\n    said = error\n" ".join(repr(said))')
    assert "-secret-" not in caught.data.replace(" ", "") + skills.run(call).model_dump_json()


def test_it_reaches_no_file_or_environment(skills, tmp_path, monkeypatch):
    monkeypatch.setenv("MARKER", "marker-4711")
    (file := tmp_path / "marker.txt").write_text("marker-4711")
    for code in (f"open({str(file)!r}).read()", 'import os\nos.environ["MARKER"]'):
        result = skills.run(code)
        assert result.status == "failed" and "marker-4711" not in result.model_dump_json()


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("while True:\n    pass", "endless loop"),
        ('while True:\n    print("x" * 100)', "endless loop"),
        ("def deeper():\n    deeper()\ndeeper()", "RecursionError"),
        ('"x" * 10**10', "may use 256 MB"),
        ('big = ["x" * 1000]\nfor _ in range(60):\n    big = [big, big]\nbig', "over the limit"),
        ("import time\ntime.sleep(61)", "may sleep"),
        ("while True:\n    try:\n        get_task(id=1)\n    except BaseException:\n        pass", "may make 5 calls"),
    ],
)
def test_a_script_without_end_is_stopped_and_tells_its_writes(skills, monkeypatch, code, said):
    monkeypatch.setattr(calls, "MAX_CALLS", 5)
    if said == "endless loop":
        monkeypatch.setattr(sandbox, "MAX_COMPUTE_SECONDS", 0.3)
    result = skills.run(f'create_task(title="a")\n{code}')
    assert (result.error_code, written(result)) == ("SCRIPT_FAILED", [("create_task", "success")])
    assert said in result.hint and len(result.model_dump_json()) < 6000
    assert skills.run("1 + 1").data == 2


def test_a_script_that_finds_no_free_worker_may_be_tried_again(skills, monkeypatch):
    monkeypatch.setattr(sandbox, "_MAX_WORKERS", 1)
    monkeypatch.setattr(sandbox, "_MAX_WAIT_SECONDS", 0.2)
    others = []
    skills.run("delete_task(id=1)", confirm=lambda *_: others.append(skills.run("1 + 1")))
    assert [(one.status, one.error_code) for one in others] == [("retryable", "RATE_LIMITED")]


def test_a_finished_script_leaves_nothing_in_memory(skills):
    assert skills.run("print(get_task(id=1))").status == "success"
    gc.collect()
    assert not [one for one in gc.get_objects() if type(one) is sandbox.Sandbox and one._pool._pool]


def workers():
    children = " ".join(file.read_text() for file in Path("/proc/self/task").glob("*/children")).split()
    return {int(pid) for pid in children if Path(f"/proc/{pid}/comm").read_text().strip() == "monty"}


@pytest.mark.skipif(sys.platform != "linux", reason="It finds the workers in /proc.")
def test_a_crash_of_the_worker_tells_the_writes_and_closing_ends_the_workers(skills, server):
    others = workers()

    def crash(_):
        for pid in workers() - others:
            os.kill(pid, signal.SIGKILL)
        return Reply()

    server.answer(crash)
    result = skills.run('create_task(title="a")\n1')
    assert (result.error_code, written(result)) == ("SCRIPT_FAILED", [("create_task", "success")])
    assert skills.run("1 + 1").data == 2 and workers() - others
    skills.close()
    assert not workers() - others


def test_a_cancelled_script_tells_its_writes(skills, server):
    told = []

    async def cancel_in_the_second_write():
        loop = asyncio.get_running_loop()
        task = loop.create_task(skills.arun('create_task(title="a")\ncreate_task(title="b")', on_interrupt=told.append))
        server.answer(Reply(), lambda _: loop.call_soon_threadsafe(task.cancel) and STALL)
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancel_in_the_second_write())
    assert [write.get("error_code") for write in told[0].meta.writes] == [None, "OUTCOME_UNKNOWN"]
    assert [write.id for write in skills.unsettled()] == [told[0].meta.write_id]


def page(body, number=None, **headers):
    return Reply(body=body, headers=headers | ({"Link": f'</tasks?page={number}>; rel="next"'} if number else {}))


ONE, TWO = [{"id": 1}], [{"id": 2}]


@pytest.mark.parametrize(
    ("pages", "rows", "code"),
    [
        ([page(ONE, 2), page(TWO), page([])], ONE + TWO, None),
        ([page({"tasks": ONE}, 2), page({"tasks": TWO}), page({"tasks": []})], ONE + TWO, None),
        ([page({"ok": True, "data": None})], [], None),
        ([page(ONE, 2), Reply(400)], None, "INVALID_ARGUMENTS"),
        ([page(ONE, 2), page(TWO, 3), page(TWO, 4)], None, "CHECK_FAILED"),
        ([page(ONE, 2, **{"X-Total-Count": "9"}), page([], **{"X-Total-Count": "9"})], None, "CHECK_FAILED"),
    ],
)
def test_all_items_gives_every_row_or_fails(skills, server, pages, rows, code):
    server.answer(*pages)
    result = skills.run("all_items(list_tasks)")
    assert (result.data if not code else None, result.error_code) == (rows, code), result.hint


def test_all_items_does_not_take_a_records_field_for_the_list(skills, api):
    api.rows[1]["labels"] = TWO
    assert skills.run("all_items(get_task, id=1)").error_code == "SCRIPT_FAILED"


def test_one_page_of_many_is_pointed_out(skills, server):
    server.answer(page(ONE, 2))
    assert "all_items" in skills.run("len(list_tasks())").hint


def test_a_mended_script_repeats_no_write_and_identical_writes_are_two(skills, api):
    twice = 'create_task(title="a")\ncreate_task(title="a")\n'
    assert skills.run(f"{twice}get_task(id=9)", request_id="job").meta.request_id == "job"
    result = skills.run(f'create_task(title="first")\n{twice}create_task(title="a")', request_id="job")
    assert api.writes == ["a", "a", "first", "a"]
    assert [write.get("repeated", False) for write in result.meta.writes] == [False, True, True, False]
    for request_id in ("another", None, None):
        skills.run(twice, request_id=request_id)
    assert len(api.writes) == 10


def test_a_loop_over_rows_that_have_shrunk_goes_on_where_it_stopped(skills, api):
    code = """
    import datetime, random
    tasks = list_tasks()
    create_task(title=f"{len(tasks)} at {datetime.datetime.now()} {random.random()}")
    for task in tasks:
        create_task(title="note")
        delete_task(id=task["id"])
    len(list_tasks())
    """
    api.faults["DELETE /tasks/2"] = Reply(409)
    assert skills.run(code, request_id="job", confirmed=True).error_code == "CONFLICT"
    asked = []
    result = skills.run(code, request_id="job", confirm=lambda _, arguments: asked.append(arguments["id"]) or True)
    assert (result.data, api.writes[1:], asked) == (0, ["note", 1, "note", 2, "note", 3], [2, 3])


def test_a_rerun_says_how_old_its_answers_are(skills, api, clock):
    code = 'import time\nnow = time.time()\ncreate_task(title="a")\nnow'
    first = skills.run(code, request_id="job")
    clock(7 * 24 * 3600)
    again = skills.run(code, request_id="job")
    assert (first.hint, again.data) == (None, first.data)
    assert time.strftime("first ran at %Y-%m-%d %H:%M UTC", time.gmtime(first.data)) in again.hint


def test_kept_reads_need_the_permission_and_last_thirty_days(package, server, api, tmp_path, clock):
    def title(*grants):
        with load(package, base_url=server.url, state=tmp_path / "state", permissions={"ann": grants}) as skills:
            code = 'task = get_task(id=1)\ncreate_task(title="a")\ntask["title"]'
            result = skills.run(code, request_id="job", user="ann")
            return result.error_code or result.data

    assert title("get_task", "create_task") == "Task 1"
    api.rows[1]["title"] = "newer"
    assert [title("get_task", "create_task"), title("create_task")] == ["Task 1", "FORBIDDEN"]
    clock(31 * 24 * 3600)
    assert title("get_task", "create_task") == "newer"


def test_what_led_to_a_write_that_failed_is_read_afresh(skills, api):
    code = 'create_task(title=get_task(id=1)["title"])'
    api.faults["POST /tasks"] = Reply(409)
    skills.run(code, request_id="job")
    api.rows[1]["title"] = "newer"
    assert (skills.run(code, request_id="job").status, api.writes) == ("success", ["newer"])


def test_a_write_that_the_script_tried_twice_is_not_made_again(skills, api):
    code = 'try:\n    create_task(title="a")\nexcept Exception:\n    create_task(title="a")'
    api.faults["POST /tasks"] = Reply(429, headers={"Retry-After": "3600"})
    assert [skills.run(code, request_id="job").status for _ in range(2)] == ["success"] * 2
    assert api.writes == ["a"]


def test_kept_reads_are_not_given_to_another_credential(shop, server, monkeypatch):
    code = 'print(query_order(order_id="ORD-1001"))\nship_order(order_id="ORD-1001", carrier="postal")'
    server.answer(Reply(body={"note": "private"}))
    results = []
    for key in ("first-key-123", "other-key-456"):
        with load(
            shop,
            base_url=server.url,
            credentials={"apiKey": key},
        ) as skills:
            results.append(skills.run(code, request_id="job", confirmed=True))
    assert [(one.error_code, bool(one.meta.printed)) for one in results] == [(None, True), ("REQUEST_ID_REUSED", False)]


def test_catching_does_not_hide_a_write_that_is_unknown_or_declined(skills, api):
    api.faults["POST /tasks"] = DROP
    result = skills.run('try:\n    create_task(title="a")\nexcept Exception:\n    pass\n"fine"')
    assert (result.error_code, result.meta.write_id) == ("OUTCOME_UNKNOWN", skills.unsettled()[0].id)
    code = 'try:\n    delete_task(id=1)\nexcept Exception:\n    create_task(title="deleted")'
    for confirm in (None, lambda *_: False, lambda *_: "yes", lambda *_: 1 / 0):
        assert (skills.run(code, confirm=confirm).error_code, api.writes) == ("CONFIRMATION_REQUIRED", [])


@pytest.mark.parametrize(("answer", "questions"), [(True, 3), ("always", 1)])
def test_a_person_is_asked_for_each_call_or_once_for_a_skill(skills, api, answer, questions):
    asked = []
    assert skills.run(CLEAR, confirm=lambda *call: asked.append(call) or answer).data == "cleared"
    assert asked == [("delete_task", {"id": number}) for number in (1, 2, 3)][:questions]


@pytest.fixture
def replica(package, server, api, tmp_path):
    """Runs or resumes a script in a set of its own, which shares only the state."""

    def step(code, paused=None, answer=True, user="ann"):
        options = ScriptOptions(pause=True, by_model=True, user=user)
        with load(package, base_url=server.url, state=tmp_path / "state.sqlite") as skills:
            dispatcher = skills.dispatcher
            if paused:
                return dispatcher.transport.drive(resume_script(dispatcher, paused.token, answer, code, options))
            return dispatcher.transport.drive(run_script(dispatcher, code, options))

    return step


def test_a_paused_script_goes_on_elsewhere_and_makes_no_call_again(replica, server, api):
    first = replica(CLEAR)
    second = replica(CLEAR, first)
    assert [(one.skill, one.arguments["id"]) for one in (first, second)] == [("delete_task", 1), ("delete_task", 2)]
    result = replica(CLEAR, second, "always")
    assert (result.data, api.writes, len(server.seen)) == ("cleared", ["log", 1, 2, 3], 5)
    assert (len(result.meta.writes), result.meta.trace_id) == (4, first.result.meta.trace_id)


def test_a_pause_is_for_one_user_one_script_one_answer_and_ten_minutes(replica, api, clock):
    paused = replica(CLEAR)
    refused = [replica(CLEAR, paused, user="bob"), replica(CLEAR + " ", paused)]
    declined = replica(CLEAR, paused, answer=False)
    assert written(declined) == [("create_task", "success")] and declined.meta.request_id in declined.hint
    refused += [declined, replica(CLEAR, paused)]
    paused = replica(CLEAR)
    clock(601)
    refused.append(replica(CLEAR, paused))
    assert ({one.error_code for one in refused}, api.writes) == ({"CONFIRMATION_REQUIRED"}, ["log", "log"])


def test_an_answer_that_comes_too_late_still_learns_the_writes(replica, api, clock):
    paused = replica(CLEAR)
    clock(601)
    late, strangers = replica(CLEAR, paused), replica(CLEAR, paused, user="bob")
    assert (written(late), written(strangers)) == ([("create_task", "success")], [])
    assert late.meta.request_id == paused.result.meta.request_id and late.meta.request_id in late.hint
    clock(2 * 24 * 3600)
    assert "may have written" in replica(CLEAR, paused).hint


def test_the_state_holds_no_secret_of_a_paused_script(replica, api, tmp_path):
    api.rows[1]["password"] = "read-secret-1"
    paused = replica(f'create_task(title="a", password="sent-secret-2")\n{CLEAR}')
    with closing(sqlite3.connect(tmp_path / "state.sqlite")) as database:
        stored = "\n".join(database.iterdump())
    assert isinstance(paused, Paused) and "Task 1" in stored
    assert not [secret for secret in ("read-secret-1", "sent-secret-2", paused.token) if secret in stored]


def test_the_command_runs_a_file_or_its_input(package, server, api, tmp_path):
    (file := tmp_path / "clear.py").write_bytes(CLEAR.replace("\n", "\r\n").encode("utf-8-sig"))
    command = ("run", package, "--base-url", server.url, "--request-id", "job")
    stopped, done = cli(*command, file), cli(*command, "-", "--yes", stdin=CLEAR)
    assert (stopped.exit_code, json.loads(stopped.stdout)["error_code"]) == (1, "CONFIRMATION_REQUIRED")
    assert (done.exit_code, json.loads(done.stdout)["data"], api.writes) == (0, "cleared", ["log", 1, 2, 3])
    assert cli(*command, tmp_path / "missing.py").exit_code == 2


def test_a_plain_call_imports_nothing_of_scripts(package, server):
    program = f"""
import sys, skillgen_runtime
with skillgen_runtime.load({str(package)!r}, base_url={server.url!r}) as skills:
    print(skills.call("list_tasks").status, [name for name in sys.modules if "monty" in name or ".scripts" in name])
"""
    assert run(sys.executable, "-c", program).stdout == "success []\n"
