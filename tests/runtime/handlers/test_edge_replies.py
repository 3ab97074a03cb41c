"""Replies and arguments at the edge of what the call path reads."""

import pytest

from loopback import Reply
from skillgen_runtime import load
from support import INTEGER, STRING, document, failing_tests, generate, obj, operation, parameter, ref

KEY = {"securitySchemes": {"key": {"type": "apiKey", "in": "query", "name": "api_key"}}}
PATHS = {
    "/things": {
        "get": operation("listThings", parameter("filter", schema={"type": "object"}), security=[{"key": []}]),
        "post": operation("createThing", body=obj(count=INTEGER, part=obj(**{"": STRING}))),
    }
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return generate(document(PATHS, components=KEY), tmp_path_factory.mktemp("edge"))


@pytest.fixture
def skills(package, server):
    with load(package, base_url=server.url, credentials={"key": "s3cret-key"}) as loaded:
        yield loaded


def test_undescribed_json_is_no_departure_in_any_charset(skills, server):
    server.answer(Reply(200, '{"name": "灯"}'.encode("gbk"), {"Content-Type": "application/json; charset=gbk"}))
    result = skills.call("list_things")
    assert (result.data, result.meta.warnings) == ({"name": "灯"}, [])


def test_a_number_too_large_to_hold_leaves_the_reply_as_text(skills, server):
    server.answer(Reply(200, b"[1e999999999999999999999]", {"Content-Type": "application/json"}))
    result = skills.call("list_things")
    assert (result.status, result.data) == ("success", "[1e999999999999999999999]")


def test_the_api_key_can_be_neither_replaced_nor_read(skills, server):
    server.answer(Reply(200, {"next": "/things?page=2&api_key=s3cret-key"}))
    result = skills.call("list_things", {"filter": {"api_key": "other", "hue": "red"}})
    assert server.seen[0].query == [("hue", "red"), ("api_key", "s3cret-key")]
    assert result.data == {"next": "/things?page=2&api_key=***"}


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (Reply(303, headers={"Location": "/login"}), "OUTCOME_UNKNOWN"),
        (Reply(403, headers={"Retry-After": "9"}), "RATE_LIMITED"),
    ],
)
def test_answers_to_a_write_that_are_not_what_they_seem(skills, server, reply, code):
    server.answer(reply)
    assert skills.call("create_thing", {"count": 1}).error_code == code


def test_a_whole_float_is_sent_as_an_integer_and_an_empty_name_survives(skills, server, package):
    skills.call("create_thing", {"count": 5.0, "part": {"": "x"}})
    assert server.seen[0].body == b'{"count":5,"part":{"":"x"}}'
    assert failing_tests(package) == {}


def test_a_long_chain_of_schemas_imports_and_parses(tmp_path, server):
    schemas = {f"Link{number}": obj(next=ref(f"Link{number + 1}")) for number in range(250)} | {"Link250": STRING}
    paths = {"/chain": {"post": operation("createChain", body=ref("Link0"), reply=ref("Link0"))}}
    package = generate(document(paths, components={"schemas": schemas}), tmp_path)
    server.answer(Reply(200, {"next": {"next": {}}}))
    result = load(package, base_url=server.url).call("create_chain", {"next": {}})
    assert type(result.parsed().next.next).__name__ == "Link2"
