"""`all_items` gives each row once, however an API pages its list and whatever changes it meanwhile."""

import json

import pytest

from loopback import Reply
from skillgen_runtime import load
from support import document, generate, obj, operation, parameter

NUMBER = {"type": "integer"}
WALKS = ["list_tasks", "list_tasks, page=1, limit=100", "list_notes, limit=100", "search_tasks, offset=0, limit=100"]


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    page, offset, limit = (parameter(name, schema=NUMBER) for name in ("page", "offset", "limit"))
    paths = {
        "/tasks": {"get": operation("listTasks", page, limit)},
        "/notes": {"get": operation("listNotes", offset, limit)},
        "/events": {"get": operation("listEvents", parameter("limit", schema=NUMBER | {"default": 3}))},
        "/tasks/search": {"post": operation("searchTasks", body=obj(offset=NUMBER, limit=NUMBER))},
    }
    return generate(document(paths), tmp_path_factory.mktemp("lists"))


class Lists:
    """The API, whose pages hold three rows at most. Each of `changes` is made to `ids` after one request."""

    def __init__(self):
        self.ids, self.changes, self.has_total, self.hidden = list(range(1, 9)), [], True, 0

    def __call__(self, seen):
        given = json.loads(seen.body) if seen.body else dict(seen.query)
        start = int(given.get("offset", 3 * (int(given.get("page", 1)) - 1)))
        body = {"tasks": [{"id": number} for number in self.ids[start : start + 3]]}
        body |= {"total": len(self.ids) + self.hidden} if self.has_total else {}
        if self.changes:
            self.changes.pop(0)(self.ids)
        return Reply(body=body)


@pytest.fixture
def api(server):
    server.answer(lists := Lists())
    return lists


@pytest.fixture
def ids(package, server):
    with load(package, base_url=server.url) as skills:

        def walk(arguments):
            result = skills.run(f'[row["id"] for row in all_items({arguments})]')
            return result.error_code or result.data

        yield walk


@pytest.mark.parametrize("has_total", [True, False])
def test_a_cap_on_the_page_size_loses_no_row(ids, api, has_total):
    api.has_total = has_total
    assert [ids(walk) for walk in WALKS] == [api.ids] * len(WALKS)


def test_rows_that_the_api_counts_and_does_not_give_fail_the_walk(ids, api):
    api.hidden = 2
    assert [ids(walk) for walk in WALKS] == ["CHECK_FAILED"] * len(WALKS)


@pytest.mark.parametrize("walk", WALKS)
@pytest.mark.parametrize(
    ("change", "has_total"),
    [
        pytest.param(lambda ids: ids.pop(0), True, id="deleted"),
        pytest.param(lambda ids: ids.insert(0, 99), True, id="added"),
        pytest.param(lambda ids: ids.insert(0, 99), False, id="added without a total"),
        pytest.param(lambda ids: ids.insert(0, ids.pop()), True, id="moved"),
    ],
)
def test_a_list_that_changes_is_given_as_it_was_before_or_after(ids, api, walk, change, has_total):
    before, api.changes, api.has_total = list(api.ids), [change], has_total
    assert sorted(ids(walk)) in (before, sorted(api.ids))


def test_a_list_that_keeps_shrinking_fails(ids, api):
    api.ids, api.changes = list(range(30)), [lambda ids: ids.pop(0)] * 30
    assert ids("list_notes") == "CHECK_FAILED"


def test_a_full_page_of_a_list_that_has_only_a_limit_is_not_taken_for_all(ids, server):
    rows = [{"id": number} for number in range(5)]
    server.answer(lambda seen: Reply(body=rows[: int(dict(seen.query).get("limit", 3))]))
    assert [ids("list_events"), ids("list_events, limit=4")] == ["CHECK_FAILED"] * 2
    assert ids("list_events, limit=50") == [0, 1, 2, 3, 4]


def test_rows_that_only_share_an_id_are_all_given(ids, server):
    pages = {"1": [{"id": 1, "kind": "bug"}], "2": [{"id": 1, "kind": "wish"}]}
    server.answer(lambda seen: Reply(body={"total": 2, "tasks": pages[dict(seen.query).get("page", "1")]}))
    assert ids("list_tasks") == [1, 1]
