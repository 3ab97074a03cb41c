"""What a skill's module states, and what it leaves to `_api.py` and the defaults."""

import statistics

import pytest

from loopback import Reply
from skillgen.emit.literals import comment
from skillgen_runtime import LoadError, load
from skillgen_runtime.v1 import Body, Failure
from support import INTEGER, STRING, as_json, cli, document, generate, obj, operation, parameter

SPAM = {"description": "The note looks like spam."}
NOTE_ID = parameter("note_id", "path")


def failing(found, **responses):
    return found | {"responses": found["responses"] | {status[1:]: one for status, one in responses.items()}}


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    optional = {"required": False, "content": as_json(obj(text=STRING))}
    tags = parameter("tags", schema={"type": "array", "items": STRING}, style="pipeDelimited", explode=False)
    paths = {
        "/notes": {
            "get": operation("listNotes", tags, security=[]),
            "post": failing(operation("createNote", body=obj("text", text=STRING)), _422=SPAM),
        },
        "/notes/{note_id}": {
            "put": failing(operation("replaceNote", NOTE_ID, body=obj(text=STRING)), _422=SPAM),
            "patch": failing(operation("editNote", NOTE_ID, requestBody=optional), _422={"description": "Invalid"}),
            "head": operation("checkNote", NOTE_ID, servers=[{"url": "http://127.0.0.1:9"}]),
        },
        "/count": {"get": operation("countNotes", reply=INTEGER)},
    }
    schemes = {"securitySchemes": {"key": {"type": "apiKey", "in": "header", "name": "X-Key"}}}
    source = document(paths, security=[{"key": []}], components=schemes, servers=[{"url": "http://127.0.0.1:8"}])
    return generate(source, tmp_path_factory.mktemp("notes"))


def test_the_median_module_is_short(shop):
    modules = [file.with_name(file.name.replace(".examples.json", ".py")) for file in shop.glob("*/*.examples.json")]
    assert statistics.median(file.read_text().count("\n") for file in modules) <= 70


def test_what_skills_share_is_stated_once_and_a_skill_states_where_it_differs(notes):
    assert [file.name for file in notes.glob("[!t]*/*.py") if "like spam" in file.read_text()] == []
    skills = load(notes)
    create, replace, edit, listed = (
        skills[name] for name in ("create_note", "replace_note", "edit_note", "list_notes")
    )
    assert create.handler.errors[422] == Failure("INVALID_ARGUMENTS", meaning=SPAM["description"])
    assert edit.handler.errors[422] == Failure("INVALID_ARGUMENTS")
    assert edit.handler.errors[404] == Failure("NOTE_NOT_FOUND", "I could not find that note.")
    assert (create.handler.auth, listed.handler.auth) == ([{"key": []}], [])
    assert create.handler.body == replace.handler.body == Body("application/json", required=True)
    assert (edit.handler.body, listed.handler.body) == (Body("application/json"), None)
    assert (create.hosts, skills["check_note"].hosts) == (["127.0.0.1:8"], ["127.0.0.1:9"])


def test_update_reads_back_what_a_module_leaves_out(notes):
    result = cli("update", notes, "--check")
    assert result.exit_code == 0, result.stdout


def test_a_call_does_not_read_the_examples(shop_copy, server):
    (shop_copy / "order/query_order.examples.json").write_text("{")
    server.answer(Reply(404))
    with load(shop_copy, base_url=server.url) as skills:
        assert skills.call("query_order", {"order_id": "ORD-9999"}).error_code == "ORDER_NOT_FOUND"
        with pytest.raises(LoadError, match=r"query_order\.examples\.json is missing or damaged"):
            len(skills["query_order"].examples)


def test_a_promised_number_is_a_number_though_labelled_as_text(notes, server):
    server.answer(Reply(200, b"42\n", {"Content-Type": "text/plain; charset=utf-8"}))
    with load(notes, base_url=server.url) as skills:
        assert skills.call("count_notes", {}).data == 42


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ""),
        ("a\nimport os\r\u2028b\0", "  # a import os b"),
        ("fmt: off", "  # (fmt: off)"),
        ("a # noqa", "  # a noqa"),
    ],
)
def test_a_reason_stays_a_plain_comment(text, expected):
    assert comment(text) == expected
