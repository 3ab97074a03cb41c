"""A model sees few fields unless it names others, and cannot write a part of a record back as the whole."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loopback import Reply
from skillgen_runtime import Result, load
from skillgen_runtime.contract import CallPolicy
from skillgen_runtime.contract.result import model_json, model_text
from skillgen_runtime.contract.view.fields import take_fields, with_fields
from skillgen_runtime.contract.view.list_writers import ListWriters
from skillgen_runtime.contract.view.model_view import ModelView
from support import INTEGER, STRING, cli, document, generate, obj, operation, parameter

MARK = {"…": "cut"}


def person(number):
    links = {f"{name}_url": f"https://a.example/people/{number}/{name}" for name in ("avatar", "followers", "repos")}
    return {"id": number, "login": f"user{number}", "bio": "", "joined": 2020, "admin": False} | links


def task(number):
    return {
        "id": number,
        "title": f"Task {number}",
        "state": "open",
        "url": f"https://a.example/api/tasks/{number}",
        "html_url": f"https://a.example/tasks/{number}",
        "author": person(number % 3),
        "reviewer": None,
        "price": {"amount": number, "currency": "EUR"},
        "text": f"Step {number}. " * 30,
        "token": f"secret-{number}-value",
        "locked": False,
        "comments": 0,
        "updated_at": f"2024-01-01T00:00:{number % 60:02}Z",
    }


TASKS = [task(number) for number in range(50)]


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    paging = parameter("page", schema=INTEGER), parameter("limit", schema=INTEGER)
    change = obj(state=STRING, text=STRING, author={"type": "object"})
    paths = {
        "/tasks": {
            "get": operation("listTasks", *paging),
            "post": operation("createTask", body=change),
            "put": operation("replaceTask", body={"type": "object"}),
        },
        "/task": {"get": operation("getTask", reply=obj(id=STRING))},
        "/found": {"get": operation("findTasks", parameter("fields"))},
    }
    return generate(document(paths), tmp_path_factory.mktemp("trimming"))


@pytest.fixture
def call(package, server):
    with load(package, base_url=server.url) as skills:

        def answered(skill, data, arguments=None, headers=None):
            server.answer(Reply(200, data, headers or {}))
            return skills.call(skill, arguments or {}, confirmed=True)

        yield answered


@pytest.mark.parametrize("key", [None, "tasks"])
def test_a_list_loses_fields_and_keeps_every_row(call, key):
    result = call("list_tasks", {key: TASKS} if key else TASKS)
    shown = result.for_model()
    rows = shown.data[key] if key else shown.data
    assert [(row["id"], row["title"], row["author"]["login"]) for row in rows] == [
        (one["id"], one["title"], one["author"]["login"]) for one in TASKS
    ]
    assert rows[7]["price"] == {"amount": 7, "currency": "EUR"} and "http" not in json.dumps(rows)
    assert rows[0]["state"] == "open" and "only in the first: state" in shown.hint
    assert "updated_at, text" in shown.hint and "Choose with fields" in shown.hint and shown.meta.truncated
    assert len(model_text(shown)) < 8000 and shown.for_model() == shown
    assert result.data == ({key: TASKS} if key else TASKS)


def test_a_short_list_one_record_and_a_chosen_value_stay_whole(call):
    record = {"id": 1, "members": [person(number) for number in range(30)]}
    assert call("list_tasks", [person(1)]).for_model().data == [person(1)]
    assert call("get_task", record).for_model().data == record
    assert Result(status="success", user_message="Done.", data=record["members"]).for_model().data == record["members"]


def test_a_record_that_does_not_fit_keeps_the_rows_of_its_list(call):
    assert len(call("get_task", {"id": 1, "subtasks": TASKS}).for_model().data["subtasks"]) == 50


def test_a_row_keeps_the_fields_in_its_wrapper(call):
    rows = [{"id": one["id"], "attributes": one} for one in TASKS[:4]]
    assert call("list_tasks", {"data": rows}).for_model().data["data"][3]["attributes"]["price"]["amount"] == 3


@pytest.mark.parametrize("fields", [None, ["id", "author.login"]])
def test_a_part_of_a_record_is_not_written_back(call, server, fields):
    row = call("list_tasks", TASKS).for_model(fields).data[1]
    for skill, arguments in [
        ("replace_task", {"body": row | {"title": "New"}}),
        ("create_task", row),
        ("create_task", {"author": row["author"]}),
        ("create_task", {"text": json.dumps(row)}),
    ]:
        refused = call(skill, {}, arguments)
        assert (refused.error_code, server.seen) == ("INVALID_ARGUMENTS", []) and 'fields ["*"]' in refused.hint
    sound = {"author": {"login": row["author"]["login"], "…": "ellipsis"}, "text": "Well… cut"}
    assert call("create_task", {}, sound).status == "success"


def test_whole_records_can_be_asked_for_and_a_cut_list_says_how_to_go_on(call):
    shown = call("list_tasks", TASKS, {"limit": 50}, {"X-Total-Count": "120"}).for_model(["*"])
    assert shown.data[1] == TASKS[1] | {"token": "***"} and len(shown.data) < 50
    limit = int(shown.hint.partition("limit=")[2].split()[0])
    page = call("list_tasks", TASKS[-limit:], {"limit": limit}, {"X-Total-Count": "120"}).for_model(["*"])
    assert (len(page.data), page.meta.truncated, page.meta.next_page["limit"]) == (limit, False, limit)


@pytest.mark.parametrize(
    ("data", "fields", "expected"),
    [
        ([task(1)], ["id", "author.login"], [{"id": 1, "author": {"login": "user1"} | MARK} | MARK]),
        ([task(1)], "id, token", [{"id": 1, "token": "***"} | MARK]),
        ([task(1)], ["reviewer.login"], [{"reviewer": None} | MARK]),
        ({"total": 1, "tasks": [task(1)]}, ["id"], {"total": 1, "tasks": [{"id": 1} | MARK]}),
        ({"total": 1, "tasks": [task(1)]}, ["tasks[].id"], {"total": 1, "tasks": [{"id": 1} | MARK]}),
        ({"total": 1, "tasks": [task(1)]}, ["total"], {"total": 1} | MARK),
        ({"task": task(1)}, ["price"], {"task": {"price": task(1)["price"]} | MARK}),
        ({"id": 1, "@odata.type": "a"}, ["data.@odata.type"], {"@odata.type": "a"} | MARK),
        ({"total": 0, "tasks": []}, ["id"], {"total": 0, "tasks": []}),
        ([], ["id"], []),
    ],
)
def test_named_fields_are_shown(call, data, fields, expected):
    shown = call("list_tasks", data).for_model(fields)
    assert (shown.data, shown.hint) == (expected, None)


def test_an_unknown_field_is_told_with_the_nearest_names(call):
    result = call("list_tasks", TASKS)
    shown = result.for_model(["id", "author.logn"])
    assert shown.data[0] == {"id": 0} | MARK and "no field 'author.logn'. Did you mean author.login" in shown.hint
    shown = result.for_model(["zzz"])
    assert shown.data == result.for_model().data and "It has: id, title, state" in shown.hint


def test_fields_never_takes_the_name_of_an_argument(call, package):
    schema = load(package)["find_tasks"].input_schema
    assert list(with_fields(schema)["properties"]) == ["fields", "reply_fields"]
    assert take_fields({"fields": "a", "reply_fields": ["b"]}, schema) == ({"fields": "a"}, ["b"])
    assert "Choose with reply_fields" in call("find_tasks", TASKS).for_model().hint


@pytest.mark.parametrize("option", [("--fields", "id,state"), ("--args", '{"fields": ["id", "state"]}')])
def test_the_command_line_takes_fields(package, server, option):
    server.answer(Reply(200, [task(1)], {"X-Total-Count": "1"}))
    done = cli("call", package, "list_tasks", "--base-url", server.url, "--for-model", *option)
    rows = [{"id": 1, "state": "open"} | MARK]
    assert json.loads(done.stdout) == {"status": "success", "data": rows, "meta": {"total": 1}}


@pytest.mark.parametrize(
    ("data", "headers", "total"),
    [
        (TASKS[:2], {"X-Total-Count": "7"}, 7),
        (TASKS[:2], {"Content-Range": "items 0-1/7"}, 7),
        ({"total_count": 7, "items": TASKS[:2]}, {}, 7),
        ({"meta": {"total": 0}, "data": []}, {}, 0),
        (TASKS[:2], {}, None),
        ({"id": 1, "total": 70, "items": TASKS[:2]}, {}, None),
        ({"currency": "EUR", "total": 70, "items": TASKS[:2]}, {}, None),
    ],
)
def test_a_list_gives_its_total(call, data, headers, total):
    assert call("list_tasks", data, headers=headers).meta.total == total


def test_a_write_shows_what_identifies_the_record_and_what_it_set(call):
    result = call("create_task", task(1), {"text": task(1)["text"], "author": {"id": 1}})
    kept = {name: task(1)[name] for name in ("id", "title", "state", "html_url", "price")}
    assert result.for_model().data == kept | {"author": {"id": 1, "login": "user1"} | MARK, "token": "***"} | MARK
    assert result.for_model(["*"]).data == task(1) | {"token": "***"}


def test_a_write_keeps_an_outcome_that_no_read_gives(call):
    outcome = {
        "id": "a",
        "choices": [{"index": 0, "message": {"content": "Word. " * 200}}],
        "paid": False,
        "next_action": {"url": "https://a.example/pay/1"},
    }
    assert call("create_task", outcome | {f"unset_{n}": None for n in range(20)}).for_model().data == outcome | MARK


def test_a_model_is_sent_only_what_tells_it_something(call):
    result = call("get_task", {"id": 1})
    assert result.meta.warnings and model_json(result.for_model()) == {"status": "success", "data": {"id": 1}}
    assert model_text(call("list_tasks", []).for_model()) == '{"status":"success","data":[]}'
    refused = model_json(call("list_tasks", [], {"limit": "x"}).for_model())
    assert list(refused) == ["status", "error_code", "user_message", "hint", "meta"]
    assert refused["meta"] == {"error_kind": "argument"}


def script_result(count, status="failed", **meta):
    def write(number, status):
        arguments = {"repo": "a", "index": number, "text": f"Note {number}. " * 20}
        return {"skill": "edit_task", "arguments": arguments, "status": status}

    writes = [*(write(number, "success") for number in range(count)), write(count, "failed")]
    return Result(status=status, user_message="No.", meta={"writes": writes, **meta}).for_model()


def test_a_script_s_writes_are_joined_and_still_told_apart():
    done, failed = script_result(50).meta.writes
    assert (done["count"], done["arguments"], done["each"]) == (50, {"repo": "a"}, {"index": list(range(50))})
    assert (failed["status"], failed["arguments"]["index"]) == ("failed", 50)
    shown = script_result(5000)
    assert len(model_text(shown)) < 4200 and shown.for_model() == shown
    assert (shown.meta.writes[0]["count"], shown.meta.writes[1]["arguments"]["index"]) == (5000, 5000)


def test_successful_writes_are_only_counted_unless_the_model_must_leave_them_out():
    done, failed = script_result(50, "success").meta.writes
    assert done == {"skill": "edit_task", "count": 50} and failed["arguments"]["index"] == 50
    shown = script_result(50, request_id="a")
    done, failed = shown.meta.writes
    assert done == {"skill": "edit_task", "status": "success", "count": 50, "last": {"repo": "a", "index": 49}}
    assert failed["arguments"]["index"] == 50 and shown.for_model() == shown


KEYS = st.sampled_from(["id", "name", "url", "data", "state", "a.b", "…", "", "k" * 300])
LEAVES = st.sampled_from([None, 0, True, 1.5, "", "a", "https://a.example/", "word " * 300])
VALUES = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3), max_leaves=4
)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    st.lists(st.dictionaries(KEYS, VALUES, max_size=4), max_size=2),
    st.sampled_from([1, 20]),
    st.lists(KEYS, max_size=4) | LEAVES,
    st.sampled_from([2000, 16_000]),
    st.booleans(),
)
def test_any_rows_and_fields_give_a_view_within_the_size(rows, times, fields, limit, wrote):
    result = Result(status="success", user_message="Done.", data=rows * times)
    view = ModelView(CallPolicy(max_characters=limit), writers=ListWriters("absent/api.py", "/tasks"), trims=True)
    result.details.view, result.details.wrote = view, wrote
    assert len(result.for_model(fields).model_dump_json()) <= limit
