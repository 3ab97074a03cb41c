"""`answer` reads a call as its tool was offered, and JSON text exactly."""

import json

import pytest

from loopback import Reply
from skillgen_runtime import load
from support import STRING, document, generate, obj, operation

NOTE = obj(text=STRING, owner={"type": ["string", "null"]}, extra={})
WITH_NULLS = {"text": "a", "owner": None, "extra": None}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    paths = {"/note": {"patch": operation("editNote", body=NOTE)}}
    return generate(document(paths), tmp_path_factory.mktemp("offers"))


@pytest.fixture
def skills(package, server):
    with load(package, base_url=server.url) as loaded:
        yield loaded


def answer(skills, arguments, **options):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    call = {"id": "1", "function": {"name": "edit_note", "arguments": text}}
    return json.loads(skills.answer(call, **options)["content"])


@pytest.mark.parametrize(("strict", "sent"), [(True, {"text": "a"}), (False, WITH_NULLS)])
def test_a_null_is_read_as_the_tool_was_offered(skills, server, strict, sent):
    skills.tools("openai", strict=strict)
    skills.tools("anthropic", strict=not strict)
    answer(skills, WITH_NULLS)
    assert json.loads(server.only.body) == sent


@pytest.mark.parametrize("offers", [(), (True, False)])
def test_a_null_that_could_mean_either_waits_for_the_host_to_say(skills, server, offers):
    for strict in offers:
        skills.tools("openai", strict=strict)
    refused = answer(skills, WITH_NULLS)
    assert refused["error_code"] == "NOT_CONFIGURED" and "strict=True" in refused["hint"] and not server.seen
    answer(skills, WITH_NULLS, strict=True)
    answer(skills, WITH_NULLS, strict=False)
    answer(skills, {"owner": None})
    assert [json.loads(seen.body) for seen in server.seen] == [{"text": "a"}, WITH_NULLS, {"owner": None}]


@pytest.mark.parametrize("text", ['{"text": "a", "text": "b"}', json.dumps({"extra": '{"text": 1, "text": 2}'})])
def test_a_key_given_twice_is_refused(skills, server, text):
    refused = answer(skills, text, strict=True)
    assert refused["error_code"] == "INVALID_ARGUMENTS" and "'text'" in refused["hint"] and not server.seen


def test_numbers_keep_their_digits_both_ways(skills, server):
    server.answer(Reply(200, b"[99999999999999.99, 0.5]", {"Content-Type": "application/json"}))
    answer(skills, '{"extra": 99999999999999.99}')
    assert b"99999999999999.99" in server.only.body
    part = skills.answer({"name": "edit_note", "args": {"text": "a"}})
    assert part["function_response"]["response"]["output"]["data"] == ["99999999999999.99", 0.5]
