"""Lists whose replies are laid out in less usual ways are walked to their end, or marked as a part."""

import json
import re

import pytest

from loopback import Reply
from skillgen_runtime import load
from support import INTEGER, STRING, document, generate, obj, operation, parameter

ROWS = [{"id": f"r{number}"} for number in range(5)]
IDS = [row["id"] for row in ROWS]
CURSORS = ("offset", "scroll_id", "page_token", "after", "ExclusiveStartKey", "marker")
XML = {"Content-Type": "application/xml"}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    def counted(*names):
        return [parameter(name, schema=INTEGER) for name in names]

    paths = {f"/c{n}": {"get": operation(f"list_c{n}", parameter(name))} for n, name in enumerate(CURSORS)}
    key = obj(ExclusiveStartKey={"type": "object", "additionalProperties": STRING})
    paths |= {
        "/pages": {"get": operation("list_pages", *counted("page"))},
        "/offsets": {"get": operation("list_offsets", *counted("offset", "limit"))},
        "/bare": {"get": operation("list_bare")},
        "/scan": {"post": operation("list_scanned", body=key)},
    }
    return generate(document(paths), tmp_path_factory.mktemp("layouts"))


@pytest.fixture
def skills(package, server):
    with load(package, base_url=server.url) as loaded:
        yield loaded


@pytest.fixture
def walk(skills):
    """The ids of a walk's rows, and whether its last page is marked."""

    def run(name, arguments=None):
        pages = list(skills.pages(name, arguments))
        assert {page.status for page in pages} == {"success"}
        ids = [one for page in pages for one in dict.fromkeys(re.findall(r"r\d", json.dumps(page.data)))]
        return ids, pages[-1].meta.truncated

    return run


def by_page(reply):
    """A server that gives `reply` the two rows of the page asked for."""

    def answer(seen):
        start = 2 * (int(dict(seen.query).get("page", 1)) - 1)
        return reply(ROWS[start : start + 2])

    return answer


def as_xml(rows):
    return "".join(f"<user><id>{row['id']}</id></user>" for row in rows)


@pytest.mark.parametrize("name", CURSORS)
def test_a_cursor_that_is_not_called_the_next(walk, server, name):
    def answer(seen):
        start = int(dict(seen.query).get(name, "at/0")[-1])
        cursor = {name.replace("ExclusiveStart", "LastEvaluated"): f"at/{start + 2}"} if start < 3 else {}
        return Reply(200, {"records": ROWS[start : start + 2]} | cursor)

    server.answer(answer)
    assert walk(f"list_c{CURSORS.index(name)}") == (IDS, False)


def test_a_cursor_that_is_an_object(skills, server):
    server.answer(Reply(200, {"Items": ROWS, "LastEvaluatedKey": {"id": "r4"}}))
    assert skills.call("list_scanned").meta.next_page == {"ExclusiveStartKey": {"id": "r4"}}


def test_a_scroll_id_that_stays_the_same_is_not_the_end(walk, server):
    server.answer(*(Reply(200, {"hits": ROWS[at : at + 2], "scroll_id": "same"}) for at in (0, 2, 4)))
    assert walk("list_c1") == (IDS[:4], True)


@pytest.mark.parametrize("field", [{"offset": "at/2"}, {"_scroll_id": "abc"}, {"LastEvaluatedKey": {"id": 2}}])
def test_a_cursor_that_no_argument_takes_is_marked(walk, server, field):
    server.answer(Reply(200, {"records": ROWS} | field))
    assert walk("list_bare") == (IDS, True)


@pytest.mark.parametrize("field", [{"after": "2030-01-31"}, {"prev_cursor": "abc"}, {"LastEvaluatedKey": {}}])
def test_what_is_no_next_cursor_is_not_followed(walk, server, field):
    server.answer(Reply(200, {"records": ROWS} | field))
    assert (walk("list_c3"), len(server.seen)) == ((IDS, False), 1)


FIRST_AND_LAST = {"Link": '</pages?page=1>; rel="first", </pages?page=3>; rel="last"'}
TOTAL = {"X-Total-Count": "5"}
AUTHORS = {str(number): {"name": "Ada"} for number in range(9)}
LAYOUTS = {
    "first, last and a total": lambda rows: Reply(200, rows, FIRST_AND_LAST | TOTAL),
    "first and last": lambda rows: Reply(200, rows, FIRST_AND_LAST),
    "first and a total": lambda rows: Reply(200, rows, {"Link": "</pages>; rel=first"} | TOTAL),
    "XML and a header": lambda rows: Reply(200, f"<users>{as_xml(rows)}</users>".encode(), XML | TOTAL),
    "XML with a total": lambda rows: Reply(200, f'<users xmlns="a:b" total="5">{as_xml(rows)}</users>'.encode(), XML),
    "a map by id": lambda rows: Reply(200, {"count": 5, "results": {row["id"]: row for row in rows}}),
    "a bare map": lambda rows: Reply(200, {row["id"]: row | {"tags": ["a"]} for row in rows}, TOTAL),
    "a map beside": lambda rows: Reply(200, {"posts": rows, "total": 5, "by": AUTHORS if rows else {}}),
    "wrappers": lambda rows: Reply(200, {"meta": {}, "data": {"shop": {"result": {"items": rows, "total": 5}}}}),
    "two totals": lambda rows: Reply(200, {"items": rows, "total": len(rows), "total_count": 5}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_numbered_pages_are_walked_or_marked(walk, server, layout):
    server.answer(by_page(LAYOUTS[layout]))
    assert walk("list_pages") == (IDS, False)
    assert walk("list_bare") == (IDS[:2], True)


def test_a_next_link_deep_in_an_envelope(walk, server):
    def answer(seen):
        start = int(dict(seen.query).get("at", 0))
        page = {"items": ROWS[start : start + 2], "next": f"/bare?at={start + 2}" if start < 3 else None}
        return Reply(200, {"data": {"result": {"page": page}}})

    server.answer(answer)
    assert walk("list_bare") == (IDS, False)


def test_a_cursor_in_xml(walk, server):
    def answer(seen):
        start = int(dict(seen.query).get("marker", "m0")[1:])
        signs = f"<IsTruncated>{json.dumps(start < 3)}</IsTruncated><NextMarker>m{start + 2}</NextMarker>"
        return Reply(200, f"<List>{signs}{as_xml(ROWS[start : start + 2])}</List>".encode(), XML)

    server.answer(answer)
    assert walk("list_c5") == (IDS, False)


@pytest.mark.parametrize(("total", "marked"), [("9", True), ("2", False)])
def test_text_with_fewer_lines_than_its_total_is_marked(walk, server, total, marked):
    server.answer(Reply(200, b"id\nr0\nr1\n", {"Content-Type": "text/csv", "X-Total-Count": total}))
    assert walk("list_pages") == (IDS[:2], marked)


@pytest.mark.parametrize("empty", [{"items": []}, {}], ids=["an empty list", "no list"])
def test_an_empty_page_before_the_last(walk, server, empty):
    pages = [{"items": ROWS[:2]}, empty, {"items": ROWS[2:]}]
    server.answer(*(Reply(200, page | {"page": n, "total_pages": 3}) for n, page in enumerate(pages, 1)))
    assert (walk("list_pages"), len(server.seen)) == ((IDS, False), 3)


def test_an_empty_page_before_the_last_offset(walk, server):
    server.answer(*(Reply(200, {"items": rows, "total": 8}) for rows in (ROWS[:3], [], ROWS[3:])))
    assert walk("list_offsets", {"limit": 3}) == (IDS, False)
    assert dict(server.seen[-1].query)["offset"] == "6"


@pytest.mark.parametrize(
    ("beside", "marked"),
    [
        ({"total_users": 9}, True),
        ({"totalUsersCount": 9}, True),
        ({"total_weight": 9}, False),
        ({"total_weight": 9, "result_count": 9}, True),
    ],
)
def test_a_total_marks_a_list_only_if_it_counts_the_rows(walk, server, beside, marked):
    server.answer(Reply(200, {"users": ROWS[:2]} | beside))
    assert walk("list_bare") == (IDS[:2], marked)
