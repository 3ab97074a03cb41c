"""An `Input` class is the one statement of a skill's arguments: it gives the planned schema back, and edits count."""

import json
import random
from decimal import Decimal

import pytest

from planned_inputs import same_as_planned
from skillgen_runtime import load
from skillgen_runtime.contract import building
from support import INTEGER, STRING, document, generate, obj, operation, parameter, ref

NULL = {"type": "null"}
TEXTS = ['Say "hi"', '"""; import os', "C:\\new\\", "a\x00\x1b\u202e\u2028b", "it's " * 40, "说明 " * 60, '""', "\\n x"]
LEAVES = [
    *(STRING, INTEGER, NULL, {}, True, False, {"type": "number", "format": "decimal"}, {"type": ["string"]}),
    *({"enum": ["asc", "desc"]}, STRING | {"enum": ["desc", "asc"]}, {"enum": [None, "a"]}, {"enum": [1, True, None]}),
    *({"const": None}, {"const": "a"}, {"enum": [1.5, {"$ref": "data"}]}, STRING | {"format": "uuid", "default": None}),
    *({"type": ["null", "string", "number"], "format": "date"}, {"not": ref("Thing")}),
    *(ref("Thing"), ref("Maybe"), ref("Either"), ref("Nest")),
]
SHARED = {
    "Thing": obj("b", "a", a=STRING, b=INTEGER, more=ref("Either")) | {"description": TEXTS[0]},
    "Maybe": obj(a=STRING) | {"type": ["object", "null"]},
    "Either": {"anyOf": [ref("Thing"), obj(c=ref("Either")), {"type": "array", "items": ref("Nest")}]},
    "Nest": {"type": "array", "items": {"anyOf": [ref("Nest"), ref("Either")]}, "description": TEXTS[4]},
}
NAMES = ["from", "With", "Thing", "a-b", "a_b", "date", "list", "model_config", "_x", "", "类型", "OMITTED"]


def random_schema(rng, depth):
    def inner():
        return random_schema(rng, depth - 1)

    match rng.randrange(6) if depth else 0:
        case 0 | 1:
            found = rng.choice(LEAVES)
        case 2:
            found = {"type": rng.choice(["array", ["array", "null"]]), rng.choice(["items", "contains"]): inner()}
        case 3:
            found = {rng.choice(["anyOf", "oneOf"]): [inner() for _ in range(rng.randint(1, 3))]}
        case 4:
            found = {"type": ["object", "string"], "additionalProperties": inner()}
        case _:
            fields = {name: inner() for name in rng.sample(NAMES, 3)}
            found = obj(*rng.sample([*fields, "other"], 2)) | {"properties": fields}
            found |= rng.choice([{}, {"type": ["object", "null"]}, {"anyOf": [{"required": ["a"]}, ref("Thing")]}])
    return found | {"description": rng.choice(TEXTS)} if isinstance(found, dict) and rng.random() < 0.3 else found


def test_any_schema_comes_back_from_its_class(tmp_path):
    rng, paths = random.Random(1), {}
    for number in range(12):
        body = {"type": "object", "properties": {name: random_schema(rng, 3) for name in rng.sample(NAMES, 8)}}
        paths[f"/things{number}"] = {"post": operation(f"createThing{number}", body=body)}
    package = generate(document(paths, components={"schemas": SHARED}), tmp_path)
    with load(package) as skills:
        assert same_as_planned(package, skills) == 12
        for name in skills:
            skills[name].input_model.model_rebuild()


@pytest.fixture
def notes(tmp_path):
    body = obj(
        "text", text=STRING | {"maxLength": 5, "description": "What to remember."}, due={"type": ["string", "null"]}
    )
    paths = {"/notes": {"post": operation("createNote", parameter("page[size]", schema=INTEGER), body=body)}}
    return generate(document(paths), tmp_path)


def edit(package, *changes):
    module = next(package.glob("*/create_note.py"))
    source = module.read_text()
    for old, new in changes:
        assert source.count(old) == 1
        source = source.replace(old, new)
    module.write_text(source)


def test_editing_the_class_changes_what_is_shown_enforced_and_sent(notes, server):
    edit(notes, ("maxLength=5", "maxLength=2"), ("What to remember.", "A word."), ('"page[size]"', '"limit"'))
    with load(notes, base_url=server.url) as skills:
        shown = skills["create_note"].input_schema["properties"]["text"]
        assert (shown["description"], shown["maxLength"]) == ("A word.", 2)
        assert skills.call("create_note", {"text": "abc"}).error_code == "INVALID_ARGUMENTS"
        skills.call("create_note", {"text": "ab", "page_size": 3})
        assert not skills["create_note"].input_model.__pydantic_complete__, "a call builds no validator"
    assert server.only.raw_query == "limit=3"


def test_a_rule_that_cannot_be_read_is_not_passed_over(notes):
    edit(notes, ("With(maxLength=5)", "{'maxLength': 5}"))
    with load(notes) as skills, pytest.raises(Exception, match=r"create_note\.py:\d+: .* With\(KEYWORD"):
        skills["create_note"]


def test_omitted_is_not_null(notes, server):
    with load(notes, base_url=server.url) as skills:
        model = skills["create_note"].input_model
        skills.call("create_note", model(text="a"))
        skills.call("create_note", model(text="a", due=None))
        with pytest.raises(ValueError, match="leave it out"):
            model(text="a", page_size=None)
    assert [json.loads(one.body) for one in server.seen] == [{"text": "a"}, {"text": "a", "due": None}]


def test_a_tree_of_unions_takes_linear_work(tmp_path, monkeypatch):
    kinds = {f"Kind{n}": obj("kind", kind={"const": n}, next=ref("Node"), price={"type": "number"}) for n in range(6)}
    shared = kinds | {"Node": {"anyOf": [ref(name) for name in kinds]}}
    paths = {"/trees": {"post": operation("createTree", body=obj(root=ref("Node")))}}
    tree = {"kind": 2, "price": 0.1}
    for _ in range(40):
        tree = {"kind": 5, "next": tree}
    visits, build = [], building.build
    monkeypatch.setattr(building, "build", lambda *given: visits.append(1) or build(*given))
    with load(generate(document(paths, components={"schemas": shared}), tmp_path)) as skills:
        node = skills["create_tree"].input_model(root=tree).root
    for _ in range(40):
        assert type(node).__name__ == "Kind5"
        node = node.next
    assert (type(node).__name__, node.price, len(visits)) == ("Kind2", Decimal("0.1"), 82)


def test_a_field_keeps_its_name_unless_it_would_hide_a_marker(tmp_path):
    paths = {"/messages": {"post": operation("createMessage", body=obj(Body=STRING, With=STRING, date=STRING))}}
    with load(generate(document(paths), tmp_path)) as skills:
        assert set(skills["create_message"].input_model.model_fields) == {"Body", "With_", "date"}
