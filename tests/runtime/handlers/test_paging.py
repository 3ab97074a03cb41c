"""A list is walked to its end, or marked as a part."""

import asyncio
import json

import pytest

from loopback import Reply
from skillgen_runtime import load
from support import INTEGER, STRING, document, obj, operation, parameter, tuned

ROWS = [{"id": f"r{number}"} for number in range(5)]


def listed(name, *names):
    counted = ("page", "offset", "limit", "per_page", "leaf")
    arguments = (parameter(one, schema=INTEGER if one in counted else STRING) for one in ("state", *names))
    return {f"/{name}": {"get": operation(f"list_{name}", *arguments)}}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    position = obj(page=INTEGER, size=INTEGER)
    bracketed = parameter("page", schema=obj(number=INTEGER, size=INTEGER), style="deepObject", explode=True)
    from_zero = parameter("page", schema=INTEGER, description="Zero-based page index")
    options = obj(options=obj(offset=INTEGER, count=INTEGER), filter=obj(after=STRING))
    paths = {
        **listed("links", "page", "per_page"),
        **listed("cursors", "cursor"),
        **listed("tokens", "pageToken"),
        **listed("afters", "starting_after", "limit"),
        **listed("pages", "page", "limit"),
        **listed("offsets", "offset", "limit"),
        **listed("oddities", "mark"),
        **listed("markers", "marker", "offset", "limit"),
        **listed("ends", "before", "after", "limit"),
        **listed("events", "stream_position"),
        "/files": {"get": operation("listFiles", parameter("page"), parameter("count"))},
        "/bare": {"get": operation("listBare")},
        "/pageable": {"get": operation("listPageable", parameter("pageable", schema=position))},
        "/bracketed": {"get": operation("listBracketed", bracketed)},
        "/zeros": {"get": operation("listZeros", from_zero)},
        "/ranges": {"get": operation("listRanges", parameter("Range", "header"))},
        "/scim": {"get": operation("listScim", parameter("startIndex", schema=INTEGER))},
        "/posted": {"post": operation("listPosted", body=options)},
    }
    skills = {
        "list_oddities": {"paging": {"cursor": "mark", "next": "stuff.id", "more": "unfinished"}},
        "list_posted": {"effect": "read"},
    }
    return tuned(document(paths), {"skills": skills}, tmp_path_factory.mktemp("paging"))


def paged(seen):
    """Five rows, two at a time, in the style that the path names."""
    query = dict(seen.query)
    assert query["state"] == "open"
    mark = next((query[key] for key in ("cursor", "pageToken", "starting_after", "mark") if key in query), "r-1")
    start = int(mark[1:]) + 1 + 2 * (int(query.get("page", 1)) - 1) + int(query.get("offset", 0))
    rows, more = ROWS[start : start + 2], start + 2 < len(ROWS)
    last = rows[-1]["id"] if more else None
    link = {"Link": f'</links?page={start // 2 + 2}&per_page=2>; rel="next"' if more else '</links>; rel="first"'}
    return {
        "/links": Reply(200, rows, link),
        "/cursors": Reply(200, {"items": rows, "response_metadata": {"next_cursor": last or ""}}),
        "/tokens": Reply(200, {"items": rows} | ({"nextPageToken": last} if more else {})),
        "/afters": Reply(200, {"data": rows, "has_more": more}),
        "/pages": Reply(200, rows, {"X-Total-Count": "5"}),
        "/offsets": Reply(200, {"items": rows, "total": 5}),
        "/oddities": Reply(200, {"stuff": rows, "unfinished": more}),
    }[seen.path]


def rows_of(page):
    return page.data if isinstance(page.data, list) else next(iter(page.data.values()))


@pytest.mark.parametrize("style", ["links", "cursors", "tokens", "afters", "pages", "offsets", "oddities"])
def test_the_pages_are_walked(package, server, style):
    async def walk():
        return [page async for page in skills.apages(f"list_{style}", arguments)]

    server.answer(paged)
    arguments = {"state": "open"} | ({"limit": 2} if style == "pages" else {})
    with load(package, base_url=server.url) as skills:
        for pages in (list(skills.pages(f"list_{style}", arguments)), asyncio.run(walk())):
            assert [rows_of(page) for page in pages] == [ROWS[:2], ROWS[2:4], ROWS[4:]]
            assert pages[0].for_model().meta.next_page["state"] == "open"
            assert (pages[-1].meta.next_page, pages[-1].meta.truncated) == (None, False)


def test_a_walk_is_bounded_and_says_so(package, server):
    server.answer(lambda _: Reply(200, {"items": [len(server.seen)], "next_cursor": f"c{len(server.seen)}"}))
    with load(package, base_url=server.url) as skills:
        pages = list(skills.pages("list_cursors"))
        assert len(pages) == 20 and pages[-1].meta.truncated and pages[-1].meta.next_page == {"cursor": "c20"}
        server.answer(Reply(200, [1, 2]))  # it takes no notice of the page
        assert len(list(skills.pages("list_pages"))) == 2


@pytest.mark.parametrize(
    ("name", "arguments", "reply", "following"),
    [
        ("files", {}, {"files": ROWS, "paging": {"count": 5, "total": 7, "page": 1, "pages": 2}}, {"page": "2"}),
        ("pages", {"page": 2}, {"messages": {"matches": ROWS, "paging": {"page": 2, "pages": 2}}}, None),
        ("markers", {"marker": "m"}, {"entries": ROWS, "limit": 5}, None),
        (
            "offsets",
            {},
            {"path": {"entries": ROWS}, "own": {"entries": ROWS[:2], "offset": 0, "total": 3}},
            {"offset": 2},
        ),
        ("events", {}, {"entries": ROWS, "next_stream_position": 17}, {"stream_position": "17"}),
        ("ends", {"after": "1"}, {"items": ROWS, "next": "/ends?before=7"}, {"before": "7"}),
    ],
    ids=["Slack's files", "Slack's search", "Box's markers", "Box's folder", "Box's events", "Spotify's history"],
)
def test_paging_as_real_apis_do_it(opened, package, server, name, arguments, reply, following):
    server.answer(Reply(200, reply))
    meta = opened(package).call(f"list_{name}", arguments).meta
    assert (meta.next_page, meta.truncated) == (following, False)


@pytest.mark.parametrize(("limit", "truncated"), [(5, True), (6, False)])
def test_a_full_list_with_no_sign_of_how_to_go_on_is_not_passed_off_as_whole(opened, package, server, limit, truncated):
    server.answer(Reply(200, ROWS))
    assert opened(package).call("list_ends", {"limit": limit}).meta.truncated == truncated


@pytest.fixture
def skills(package, server):
    with load(package, base_url=server.url) as loaded:
        yield loaded


def walked(skills, name, arguments=None):
    """The rows of a walk that ends with no mark."""
    pages = list(skills.pages(name, arguments))
    assert [(page.status, page.meta.truncated) for page in pages] == [("success", False)] * len(pages)
    return [row for page in pages for row in rows_of(page)]


def numbered(first, wrap, size=2, key="page"):
    """A server whose pages count from `first`, and which takes no notice of the size asked for."""

    def answer(seen):
        index = max(int(dict(seen.query).get(key, first)) - first, 0)
        return Reply(200, wrap(ROWS[index * size : (index + 1) * size], index + first))

    return answer


WRAPS = {
    "no sign": lambda rows, _: rows,
    "a total": lambda rows, _: {"items": rows, "total": 5},
    "a count of pages": lambda rows, _: {"items": rows, "total_pages": 3},
    "its number": lambda rows, number: {"items": rows, "page": number, "total": 5},
    "a nested number": lambda rows, number: {"items": rows, "page": {"number": number, "size": 2, "totalPages": 3}},
    "a flag": lambda rows, _: {"items": rows, "last": ROWS[-1] in rows},
}


@pytest.mark.parametrize("sign", WRAPS)
@pytest.mark.parametrize("first", [0, 1])
def test_pages_count_from_zero_or_one_under_any_cap(skills, server, first, sign):
    server.answer(numbered(first, WRAPS[sign]))
    for arguments in ({}, {"limit": 2}, {"limit": 3}, {"limit": 50}):
        assert walked(skills, "list_pages", arguments) == ROWS, arguments


@pytest.mark.parametrize("first", [0, 1])
def test_a_model_that_follows_next_page_sees_each_row_once(skills, server, first):
    server.answer(numbered(first, WRAPS["a total"]))
    arguments, rows = {}, []
    while arguments is not None:
        shown = skills.call("list_pages", arguments).for_model()
        arguments, rows = shown.meta.next_page, rows + shown.data["items"]
    assert rows == ROWS


def test_the_document_may_say_how_pages_count(skills, server):
    server.answer(Reply(200, ROWS))
    assert skills.call("list_zeros").meta.next_page == {"page": 1}


def test_page_zero_of_a_server_that_counts_from_one_is_not_given_twice(skills, server):
    server.answer(numbered(1, WRAPS["no sign"]))
    assert walked(skills, "list_pages", {"page": 0}) == ROWS


def test_a_capped_page_that_adds_up_to_the_total_is_not_the_last(skills, server):
    server.answer(numbered(1, lambda rows, number: {"items": rows, "page": number, "total": 5}, size=1))
    arguments, rows = {"limit": 2}, []
    while arguments is not None:
        result = skills.call("list_pages", arguments)
        arguments, rows = result.meta.next_page, rows + result.data["items"]
    assert rows == ROWS


@pytest.mark.parametrize("past_the_end", [Reply(200, []), Reply(404), Reply(200, ROWS)], ids=["empty", "404", "again"])
def test_a_short_page_is_the_last_when_nothing_follows(skills, server, past_the_end):
    server.answer(Reply(200, ROWS))
    assert skills.call("list_offsets", {"limit": 9}).meta.next_page is None
    server.answer(Reply(200, ROWS), past_the_end)
    assert walked(skills, "list_offsets", {"limit": 9}) == ROWS


def test_a_round_number_of_rows_is_taken_for_a_cap(skills, server):
    server.answer(Reply(200, list(range(50))))
    assert skills.call("list_offsets", {"limit": 99}).meta.next_page == {"limit": 99, "offset": 50}


def spring(rows, number):
    return {"content": rows, "number": number, "size": 2, "totalPages": 3, "last": number == 2}


def test_a_page_parameter_that_the_document_leaves_out(skills, server):
    def wrap(rows, number):
        return {
            "items": rows,
            "meta": {"pagination": {"page": number, "next_page": number + 1 if number < 3 else None}},
        }

    server.answer(numbered(1, wrap))
    assert walked(skills, "list_events", {"state": "open"}) == ROWS
    assert server.seen[-1].raw_query == "state=open&page=3"


def test_paging_fields_inside_an_object(skills, server):
    server.answer(numbered(0, spring))
    assert walked(skills, "list_pageable", {"pageable": {"size": 2}}) == ROWS
    assert dict(server.seen[-1].query) == {"size": "2", "page": "2"}
    server.answer(numbered(1, WRAPS["a total"], key="page[number]"))
    assert walked(skills, "list_bracketed") == ROWS


def test_paging_fields_inside_a_body(skills, server):
    def answer(seen):
        start = json.loads(seen.body).get("options", {}).get("offset", 0)
        return Reply(200, {"payments": ROWS[start : start + 2], "total_payments": 5})

    server.answer(answer)
    assert walked(skills, "list_posted", {"filter": {"after": "x"}}) == ROWS
    assert json.loads(server.seen[-1].body) == {"filter": {"after": "x"}, "options": {"offset": 4}}
    assert len(server.seen) == 3


def test_an_offset_that_counts_from_one(skills, server):
    def answer(seen):
        start = int(dict(seen.query).get("startIndex", 1))
        return Reply(200, {"Resources": ROWS[start - 1 : start + 1], "startIndex": start, "totalResults": 5})

    server.answer(answer)
    assert walked(skills, "list_scim") == ROWS


@pytest.mark.parametrize("name", ["list_offsets", "list_ranges"])
def test_content_range(skills, server, name):
    def answer(seen):
        asked = dict(seen.query).get("offset") or seen.headers.get("Range", "0").removeprefix("items=")
        start = int(asked.partition("-")[0])
        rows = ROWS[start : start + 2]
        return Reply(206, rows, {"Content-Range": f"items {start}-{start + len(rows) - 1}/5"})

    server.answer(answer)
    assert (walked(skills, name), len(server.seen)) == (ROWS, 3)


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        ({"items": ROWS, "has_more": True}, {}),
        ({"items": ROWS, "next_cursor": "abc"}, {}),
        ({"items": ROWS, "total": 9}, {}),
        ({"results": ROWS, "count": 9, "next": None}, {}),
        ({"value": ROWS, "@odata.count": 9}, {}),
        ({"content": ROWS, "number": 0, "totalPages": 2}, {}),
        ({"records": ROWS, "done": False}, {}),
        ({"sha": "a", "tree": ROWS, "truncated": True}, {}),
        (ROWS, {"X-Total-Count": "9"}),
        (ROWS, {"X-WP-TotalPages": "2"}),
        (ROWS, {"Content-Range": "0-4/9"}),
        (ROWS, {"Link": '<mailto:a@example.com>; rel="next"'}),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, dict) else "",
)
def test_rows_that_nothing_reaches_are_marked(skills, server, body, headers):
    server.answer(Reply(200, body, headers))
    meta = skills.call("list_bare").meta
    assert (meta.next_page, meta.truncated) == (None, True) and "not the whole list" in meta.warnings[0]


@pytest.mark.parametrize(
    "body",
    [
        {"items": ROWS, "total": 5, "next": None},
        {"id": "o1", "items": ROWS, "total": 4200},
        {"items": [{"sku": "a", "quantity": 2}], "total": 4200},
        {"id": "job", "results": ROWS, "done": False},
        {"id": "track", "tags": ["a"], "next": "/tracks/2"},
        {"title": "a", "next": "/chapters/2"},
    ],
    ids="-".join,
)
def test_what_is_whole_is_not_marked(skills, server, body):
    server.answer(Reply(200, body))
    meta = skills.call("list_bare").meta
    assert (meta.next_page, meta.truncated, meta.warnings) == (None, False, [])


def test_a_walk_that_ends_in_an_error_is_marked(skills, server):
    server.answer(Reply(200, {"items": ROWS, "next_cursor": "a"}), Reply(403))
    last = list(skills.pages("list_cursors"))[-1]
    assert (last.status, last.meta.truncated) == ("failed", True) and "more pages may follow" in last.meta.warnings[-1]
