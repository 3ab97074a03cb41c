"""Each key of overrides.yaml, as a caller feels it."""

import json

import jsonschema_rs
import pytest
import yaml

from loopback import Reply
from skillgen_runtime import load
from support import (
    INTEGER,
    STRING,
    cli,
    copied,
    document,
    failing_tests,
    generate,
    listing,
    obj,
    operation,
    parameter,
    ref,
    snapshot,
    write,
)

NOTE_ID = parameter("id", "path", description="The note.")
EITHER = obj(txt=STRING, img=STRING) | {"anyOf": [{"required": ["txt"]}, {"required": ["img"]}]}
SOURCE = document(
    {
        "/notes": {
            "get": operation("listNotes", parameter("q"), reply={"type": "array", "items": ref("Note")}, tags=["n"]),
            "post": operation("createNote", body=EITHER, tags=["n"]),
        },
        "/notes/{id}": {
            "get": operation("getNote", NOTE_ID, reply=ref("Note"), tags=["n"]),
            "delete": operation("deleteNote", NOTE_ID, tags=["n"]),
        },
        "/pins": {"get": operation("listPins", parameter("q"), reply=ref("Pin"), tags=["pins"])},
    },
    components={"schemas": {"Note": obj("id", id=STRING, stars=INTEGER), "Pin": obj(colour=STRING)}},
)
EVERYTHING = """\
owner: platform
namespaces: {n: notes}
tags: [internal]
not_for: personal accounts
user_messages: {RATE_LIMITED: One moment., success: There you go., NOTE_NOT_FOUND: No such memo.}
arguments: {q: {name: keyword, description: Words to look for.}}
skills:
  get_note:
    name: open_memo
    namespace: memos
    tags: [memo]
    user_messages: {NOTE_NOT_FOUND: That memo is gone., MISSING_ARGUMENT: "Which memo?"}
    arguments: {id: {name: memo_id, description: The number on the memo.}}
    examples:
      - {title: The welcome memo, arguments: {memo_id: "1"}, data: {id: "1", stars: 5}}
      - arguments: {id: "2"}
  open_memo: {triggers: [open the memo], waive: [no-use-when]}
  create_note: {arguments: {txt: {name: text}}}
  list_pins: {arguments: {q: {name: colour}}}
"""


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return generate(SOURCE, tmp_path_factory.mktemp("original"))


@pytest.fixture
def package(original, tmp_path):
    return copied(original, tmp_path)


def apply(package, overrides, status=0):
    write(package / "overrides.yaml", overrides)
    result = cli("update", package)
    assert result.exit_code == status, result.output
    return result.stderr


def test_every_key_takes_effect_and_the_generated_tests_pass(package, server):
    assert apply(package, EVERYTHING) == ""
    skills = load(package, base_url=server.url)
    memo = skills["open_memo"]
    assert (memo.namespace, memo.tags, memo.triggers) == ("memos", ["memo", "internal"], ["open the memo"])
    assert memo.input_schema["properties"]["memo_id"]["description"].startswith("The number on the memo.")
    assert [one.arguments for one in memo.examples[:2]] == [{"memo_id": "1"}, {"memo_id": "2"}]
    assert memo.examples[0].result.data == {"id": "1", "stars": 5} and memo.version == "2.0.0"
    assert skills["list_notes"].namespace == "notes" and "open_memo" in skills["list_notes"].description
    assert all(skills[name].description.endswith("Not for: personal accounts.") for name in skills)
    assert skills["list_pins"].input_schema["properties"]["colour"]["description"] == "Words to look for."
    assert not (package / "n").exists() and "get_note" not in list(skills)

    assert skills.call("list_notes", {"keyword": "milk"}).user_message == "There you go."
    assert server.seen[-1].target == "/notes?q=milk"
    assert skills.call("create_note", {"text": "hi"}).status == "success"
    assert json.loads(server.seen[-1].body) == {"txt": "hi"}
    assert skills.call("open_memo").user_message == "Which memo?"
    server.answer(Reply(404))
    assert skills.call("open_memo", {"memo_id": "9"}).user_message == "That memo is gone."
    assert skills.call("delete_note", {"id": "9"}, confirmed=True).user_message == "No such memo."
    server.answer(Reply(429))
    assert skills.call("create_note", {"text": "hi"}).user_message == "One moment."
    assert failing_tests(package) == {}
    assert cli("update", package, "--check").exit_code == 0


def test_removing_the_overrides_brings_back_what_skillgen_gave(package):
    before = listing(package)
    apply(package, EVERYTHING)
    apply(package, "")
    assert listing(package) == before


def test_two_skills_can_swap_names_and_keep_their_drafts(package):
    write(package / "drafts.yaml", {"skills": {"list_pins": {"use_when": "the corkboard is meant"}}})
    apply(package, "skills: {list_pins: {name: list_notes}, list_notes: {name: list_pins}}")
    found = listing(package)["list_notes"]
    assert found["operation"] == "GET /pins" and "corkboard" in found["description"]


def test_a_draft_follows_a_renamed_neighbour_and_argument(package):
    draft = {
        "not_for": [{"case": "one note", "use": "get_note"}],
        "tests": [{"request": "open note 7", "skill": "get_note", "arguments": {"id": "7"}}],
    }
    write(package / "drafts.yaml", {"skills": {"list_notes": draft}})
    assert apply(package, EVERYTHING) == ""
    assert "one note (use open_memo)" in listing(package)["list_notes"]["description"]
    assert '"skill": "open_memo", "arguments": {"memo_id": "7"}' in (package / "evals/drafted.jsonl").read_text()


@pytest.mark.parametrize(
    "overrides",
    [
        "skills: {list_pins: {exclude: true}}",
        "exclude: list_pins",
        "exclude: ['tag:pins']",
        "{exclude: ['list_*'], skills: {list_notes: {exclude: false}}}",
    ],
)
def test_an_excluded_skill_leaves_no_file_and_can_return(package, overrides):
    assert apply(package, overrides) == ""
    assert sorted(listing(package)) == ["create_note", "delete_note", "get_note", "list_notes"]
    assert not [name for name, content in snapshot(package).items() if b"colour" in content]
    assert failing_tests(package) == {} and cli("update", package, "--check").exit_code == 0
    apply(package, "")
    assert "list_pins" in listing(package)


def test_an_excluded_operation_stays_out_when_it_is_renamed(package, tmp_path):
    apply(package, "skills: {delete_note: {exclude: true}}")
    text = json.dumps(SOURCE).replace("deleteNote", "shredMemo").replace("/notes/{id}", "/v2/notes/{id}")
    write(tmp_path / "openapi.json", text)
    assert cli("update", package).exit_code == 0
    assert not [operation for operation in listing(package, "operation") if operation.startswith("DELETE")]


def test_the_packages_effect_only_raises(package):
    apply(package, "{effect: write, skills: {list_pins: {effect: read}}}")
    effects = {name: found["effect"] for name, found in listing(package).items()}
    assert (effects["get_note"], effects["delete_note"], effects["list_pins"]) == ("write", "destructive", "read")
    assert failing_tests(package) == {}


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        ("ownr: me", "Did you mean owner"),
        ("skills: {get_note: {arguments: {id: {descripton: x}}}}", "Did you mean description"),
        ("skills: {get_note: {examples: [{argument: {}}]}}", "Did you mean arguments"),
        ("skills: {get_note: {name: ../../evil}}", "lower-case"),
        ('skills: {get_note: {name: "a_b\\n"}}', "#/skills/get_note/name"),
        ("skills: {get_note: {name: import}}", "Python"),
        ("skills: {get_note: {namespace: custom}}", "already uses"),
        ("skills: {get_note: {name: list_pins}}", "GET /pins"),
        ("skills: {create_note: {arguments: {txt: {name: img}}}}", "both be called img"),
        ("skills: {get_note: {name: a_b, owner: x}, a_b: {owner: y}}", "both entries set owner"),
        ("skills: {get_note: {user_messages: {FORBIDDEN: ''}}}", "empty"),
        ("exclude: '*'", "Every skill is excluded"),
    ],
)
def test_a_bad_override_is_refused_by_name(package, overrides, words):
    before = snapshot(package) | {"overrides.yaml": overrides.encode()}
    assert words in apply(package, overrides, status=2)
    assert snapshot(package) == before


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        ("skills: {get_note: {arguments: {idd: {name: x}}}}", "Did you mean id"),
        ("user_messages: {NOTE_NOT_FUND: x}", "Did you mean NOTE_NOT_FOUND"),
        ("namespaces: {pin: x}", "Did you mean pins"),
        ("exclude: [list_pin]", "Did you mean list_pins"),
        ("skills: {get_note: {examples: [{arguments: {}}]}}", "examples/0"),
        ("skills: {get_note: {examples: [{arguments: {id: a}, data: {stars: many}}]}}", "examples/0/data"),
    ],
)
def test_an_override_that_fits_nothing_is_reported_and_kept(package, overrides, words):
    assert words in apply(package, overrides)
    assert (package / "overrides.yaml").read_text() == overrides and failing_tests(package, "get_note") == {}


def test_the_published_schema_serves_an_editor(package):
    starter = (package / "overrides.yaml").read_text()
    schema = json.loads((package / starter.splitlines()[0].partition("$schema=")[2]).read_bytes())
    validator = jsonschema_rs.validator_for(schema)
    for text in (starter, EVERYTHING, "skills:\n  get_note:\n", "skills: {a: {use_when: x, reviewed: 3}}"):
        validator.validate(yaml.safe_load(text))
    for text in ("ownr: me", "skills: {a: {effect: harmless}}", "skills: {a: {name: Bad-Name}}"):
        assert not validator.is_valid(yaml.safe_load(text))
