"""Paging is read from the document, and the runtime's guess stays beneath it."""

import json

import pytest

from loopback import Reply
from skillgen_runtime import load
from support import INTEGER, STRING, document, obj, operation, parameter, tuned

LIST = {"type": "array", "items": obj(id=STRING)}
ROWS = [{"id": "a"}, {"id": "b"}]
PAGE = parameter("page", schema=INTEGER)
LINKED = {"200": {"description": "Done", "headers": {"Link": {"schema": STRING}}}}
READS = {
    "tokens": operation(None, parameter("pageToken"), PAGE, reply=obj(rows=LIST, nextPageToken=STRING)),
    "shards": operation(None, parameter("Shard"), reply=obj(rows=LIST, NextShard=STRING)),
    "leaves": operation(None, parameter("p", schema=INTEGER, description="Page number"), reply=LIST),
    "links": operation(None, reply=obj(value=LIST, nextLink=STRING)),
    "headers": operation(None, PAGE, responses=LINKED),
    "days": operation(None, parameter("date"), PAGE, reply=obj(rows=LIST, next_date=STRING)),
    "echoes": operation(None, parameter("cursor"), reply=obj(rows=LIST, cursor=STRING)),
    "books": operation(None, PAGE, reply=obj(id=STRING, title=STRING)),
}
SEARCHES = {
    "keys": operation(None, parameter("Marker"), body=obj(Marker=STRING), reply=obj(Keys=LIST, NextMarker=STRING)),
    "trades": operation(
        body=obj(options=obj(offset=INTEGER, count=INTEGER)), reply=obj(trades=LIST, stocks=LIST, total_trades=INTEGER)
    ),
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    paths = {
        f"/{name}": {method: one | {"operationId": f"list_{name}"}}
        for method, operations in (("get", READS), ("post", SEARCHES))
        for name, one in operations.items()
    }
    skills = {f"list_{name}": {"effect": "read"} for name in SEARCHES}
    return tuned(document(paths), {"skills": skills}, tmp_path_factory.mktemp("paging_rules"))


def test_the_module_declares_the_rule(package):
    rules = {
        "tokens": {"cursor": "pageToken", "next": "nextPageToken"},
        "shards": {"cursor": "Shard", "next": "NextShard"},
        "leaves": {"page": "p"},
        "days": {"page": "page"},
        "links": {"link": "nextLink"},
        "headers": {"header": "Link"},
        "keys": {"cursor": "Marker", "next": "NextMarker"},
        "trades": {"offset": "options.offset", "items": "trades"},
    }
    with load(package) as skills:
        for name, rule in rules.items():
            assert skills[f"list_{name}"].policy.paging == rule | {"else": "guess"}
        assert skills["list_books"].policy.paging is True


@pytest.mark.parametrize(
    ("name", "reply", "query", "body"),
    [
        ("shards", {"rows": ROWS, "NextShard": "s2"}, {"Shard": "s2"}, None),
        ("leaves", ROWS, {"p": "1"}, None),
        ("keys", {"Keys": ROWS, "NextMarker": "m2"}, {}, {"Marker": "m2"}),
        ("trades", {"trades": ROWS, "stocks": ROWS * 2, "total_trades": 3}, {}, {"options": {"offset": 2}}),
        # These replies depart from the document.
        ("tokens", {"rows": ROWS, "next_cursor": "t2"}, {"pageToken": "t2"}, None),
        ("tokens", {"rows": ROWS, "nextPageToken": "/tokens?pageToken=t2"}, {"pageToken": "t2"}, None),
        ("tokens", {"rows": ROWS, "page": 1, "total_pages": 2}, {"page": "2"}, None),
        ("echoes", {"rows": ROWS, "cursor": "c1", "next_cursor": "c2"}, {"cursor": "c2"}, None),
        ("headers", {"rows": ROWS, "page": 1, "total_pages": 2}, {"page": "2"}, None),
        ("links", {"value": ROWS, "@odata.nextLink": "/links?skip=2"}, {"skip": "2"}, None),
        ("trades", {"rows": ROWS, "total": 3}, {}, {"options": {"offset": 2}}),
    ],
)
def test_the_second_request_follows_the_rule_or_else_the_reply(package, server, name, reply, query, body):
    server.answer(Reply(200, reply))
    with load(package, base_url=server.url) as skills:
        list(skills.pages(f"list_{name}", {}, max_pages=2))
    second = server.seen[1]
    assert (dict(second.query), json.loads(second.body or "null")) == (query, body)
