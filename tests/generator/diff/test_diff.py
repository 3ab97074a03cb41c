"""`skillgen diff` gives each edit its class, with direction in mind."""

import json
import re

import pytest

from skillgen.diff.model import KINDS
from skillgen.diff.replies import without_reply_fields
from skillgen.plan.wording.phrases import say, series
from support import INTEGER, SPECS, STRING, as_json, cli, document, generate, obj, operation, parameter, ref, write

NUMBER = {"type": "number"}
CAT, DOG = obj("kind", kind={"const": "cat"}, lives=INTEGER), obj("kind", kind={"const": "dog"}, tricks=INTEGER)
FISH = obj("kind", kind={"const": "fish"})
PAIR = obj(a=STRING, b=STRING)


def text(**keywords):
    return STRING | keywords


def many(items=STRING, **keywords):
    return {"type": "array", "items": items, **keywords}


def compared(folder, old, new, *options):
    return cli("diff", write(folder / "old.json", old), write(folder / "new.json", new), *options)


def changes(folder, old, new, *options):
    result = compared(folder, old, new, "--json", *options)
    found = json.loads(result.stdout)
    assert result.exit_code == any(change["severity"] == "breaking" for change in found), result.stderr
    return found


def classes(found):
    return sorted(f"{change['severity']} {change['kind']}" for change in found)


# A schema before and after, the kind of the change, and its class in an argument and in a reply, which may not keep it.
SCHEMA_EDITS = [
    (PAIR, obj(a=STRING), "field-removed", "breaking", "breaking"),
    (obj(a=STRING), PAIR, "field-added", "additive", "additive"),
    (obj(a=STRING), PAIR | {"required": ["b"]}, "required-field-added", "breaking", "additive"),
    ({"type": "object"}, obj(a=STRING), "map-field-added", "breaking", "additive"),
    (PAIR, PAIR | {"required": ["b"]}, "became-required", "breaking", "additive"),
    (PAIR | {"required": ["b"]}, PAIR, "became-optional", "additive", "breaking"),
    (STRING, INTEGER, "type-changed", "breaking", "breaking"),
    (many(), STRING, "type-changed", "breaking", "breaking"),
    (text(format="date"), text(format="date-time"), "type-changed", "breaking", "breaking"),
    (NUMBER, INTEGER, "type-narrowed", "breaking", "additive"),
    (INTEGER, NUMBER, "type-widened", "additive", "breaking"),
    (STRING, {"type": ["string", "integer"]}, "type-widened", "additive", "breaking"),
    ({"type": ["string", "null"]}, STRING, "became-non-nullable", "breaking", "additive"),
    (STRING, {"anyOf": [STRING, {"type": "null"}]}, "became-nullable", "additive", "breaking"),
    (text(enum=["a", "b"]), text(const="a"), "values-removed", "breaking", "additive"),
    (text(enum=["a"]), text(enum=["a", "b"]), "values-added", "additive", "review"),
    ({"oneOf": [CAT, DOG, FISH]}, {"oneOf": [DOG, CAT]}, "variant-removed", "breaking", "review"),
    ({"anyOf": [CAT, DOG]}, {"anyOf": [FISH, CAT, DOG]}, "variant-added", "additive", "review"),
    (STRING, text(enum=["a"]), "narrowed", "breaking", "additive"),
    (text(maxLength=9), text(maxLength=8), "narrowed", "breaking", "additive"),
    (STRING, text(pattern="^a"), "narrowed", "breaking", "additive"),
    (STRING, text(format="date"), "narrowed", "breaking", "additive"),
    (STRING, text(**{"not": {"enum": ["a"]}}), "narrowed", "breaking", "additive"),
    (NUMBER | {"minimum": 1}, NUMBER | {"exclusiveMinimum": 1}, "narrowed", "breaking", "additive"),
    (INTEGER | {"multipleOf": 2}, INTEGER | {"multipleOf": 4}, "narrowed", "breaking", "additive"),
    (INTEGER | {"format": "int64"}, INTEGER | {"format": "int32"}, "narrowed", "breaking", "additive"),
    (many(), many(minItems=1), "narrowed", "breaking", "additive"),
    (many(), many(uniqueItems=True), "narrowed", "breaking", "additive"),
    (PAIR, PAIR | {"additionalProperties": False}, "narrowed", "breaking", "additive"),
    (PAIR, PAIR | {"dependentRequired": {"a": ["b"]}}, "narrowed", "breaking", "additive"),
    (text(enum=["a"]), STRING, "widened", "additive", "review"),
    (many(maxItems=1), many(maxItems=2), "widened", "additive", "review"),
    (PAIR | {"additionalProperties": False}, PAIR, "opened", "additive", "additive"),
    (text(pattern="^a"), text(pattern="^b"), "rule-changed", "breaking", "review"),
    (STRING, text(format="colour"), "format-added", "review", "additive"),
    (text(format="colour"), text(format="hue"), "format-changed", "review", "review"),
    (INTEGER, INTEGER | {"format": "int64"}, "note-changed", "cosmetic", "cosmetic"),
    (NUMBER | {"format": "double"}, NUMBER, "note-changed", "cosmetic", "cosmetic"),
    (text(default="a"), text(default="b"), "default-changed", "review", None),
    (STRING, text(deprecated=True), "deprecated", "review", "review"),
    (text(deprecated=True), STRING, "undeprecated", "additive", "additive"),
    (text(description="Its name."), text(description="Always give yours."), "text-changed", "review", None),
]
# Each puts a schema at some depth, and gives the shared schemas that this takes.
PLACES = {
    "inline": lambda schema: (schema, {}),
    "references": lambda schema: (many(ref("A")), {"A": obj(b=ref("B")), "B": schema}),
    "recursive": lambda schema: (ref("A"), {"A": obj(next=ref("A"), b=schema)}),
    "allOf": lambda schema: ({"allOf": [ref("A"), obj(c=STRING)]}, {"A": obj(b=schema)}),
    "oneOf": lambda schema: ({"oneOf": [CAT, ref("A")]}, {"A": obj("kind", kind={"const": "a"}, b=schema)}),
    "map": lambda schema: ({"type": "object", "additionalProperties": {"anyOf": [obj(b=schema), INTEGER]}}, {}),
}


def carrying(schemas, place="inline"):
    """A document with one operation for each schema, which takes it and gives it back."""
    paths, shared = {}, {}
    for number, schema in enumerate(schemas):
        placed = json.dumps(PLACES[place](schema))
        inner, named = json.loads(placed.replace("/schemas/", f"/schemas/N{number}"))
        shared |= {f"N{number}{name}": found for name, found in named.items()}
        carrier = obj(box=obj(value=inner))
        paths[f"/n{number}"] = {"post": operation(f"addN{number}", body=carrier, reply=carrier)}
    return document(paths, components={"schemas": shared})


@pytest.mark.parametrize("place", PLACES)
def test_a_schema_edit_is_classed_by_direction_wherever_it_lies(place, tmp_path):
    old, new = (carrying([edit[side] for edit in SCHEMA_EDITS], place) for side in (0, 1))
    found = changes(tmp_path, old, new)

    for number, (before, after, kind, going_in, coming_out) in enumerate(SCHEMA_EDITS):
        own = [change for change in found if change["operation"] == f"POST /n{number}"]
        expected = [f"{going_in} input-{kind}", *([f"{coming_out} output-{kind}"] if coming_out else [])]
        assert classes(own) == sorted(expected), (before, after)


def test_the_table_has_every_kind_of_schema_change():
    assert {edit[2] for edit in SCHEMA_EDITS} | {"secrecy-changed"} == set(KINDS)


def test_another_way_to_say_the_same_is_cosmetic(tmp_path):
    same = [
        (PAIR, {"allOf": [obj(a=STRING), obj(b=STRING)]}),
        ({"oneOf": [CAT, DOG]}, {"oneOf": [DOG, CAT]}),
        ({"oneOf": [CAT, DOG]}, {"anyOf": [CAT, DOG]}),
        ({"type": ["string", "null"]}, {"anyOf": [STRING, {"type": "null"}]}),
        (text(enum=["a", "b"]), {"oneOf": [text(const="a"), text(const="b")]}),
        (INTEGER | {"minimum": 1}, INTEGER | {"exclusiveMinimum": 0}),
    ]
    found = changes(tmp_path, *(carrying(side) for side in zip(*same, strict=True)))
    assert classes(found) == ["cosmetic document-changed"] * (len(same) - 1) + ["cosmetic examples-changed"]


def test_a_field_that_turns_write_only_leaves_the_reply_and_is_masked(tmp_path):
    found = changes(tmp_path, api(reply=PAIR), api(reply=obj(a=STRING, b=text(writeOnly=True))))
    assert classes(found) == ["breaking output-field-removed", "review policy-changed"]
    assert found[1]["message"] == 'Its mask is now "b"; it was not set.'
    moved = changes(tmp_path, carrying([many(obj(b=PAIR))]), carrying([PAIR], "references"))
    assert classes(moved) == ["cosmetic document-changed"]


ID = parameter("id", "path", description="Which note.")
SCHEMES = {"key": {"type": "apiKey", "in": "header", "name": "X-Key"}, "token": {"type": "http", "scheme": "bearer"}}
DONE = {"description": "Done"}


def api(*parameters, method="post", path="/notes/{id}", name="touchNote", top=None, more=None, **rest):
    own = [ID] if "{id}" in path else []
    paths = {path: {method: operation(name, *own, *parameters, **{"summary": "Touch a note"} | rest)}} | (more or {})
    usual = {"servers": [{"url": "https://a.example/v1"}], "components": {"securitySchemes": SCHEMES}}
    return document(paths, **usual | (top or {}))


def at(url, **variables):
    return api(top={"servers": [{"url": url, "variables": variables}]})


def signed(*ways, **schemes):
    return api(security=list(ways), top={"components": {"securitySchemes": SCHEMES | schemes}})


def oauth(url):
    return {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": url, "scopes": {}}}}


def sending(schema, media="application/json", *, required=False):
    return api(requestBody={"required": required, "content": {media: {"schema": schema}}})


def answering(content, status="200", **rest):
    return api(responses={status: DONE | {"content": content} | rest})


def failing(description):
    return api(responses={"200": DONE, "422": {"description": description}})


def beside(method, name):
    return api(more={"/pins": {method: operation(name)}})


def header(name="tag", **rest):
    return parameter(name, "header", **rest)


OPERATION_EDITS = [
    (beside("get", "listPins"), api(), "breaking operation-removed"),
    (
        beside("get", "listPins"),
        api(more={"/pins": {"get": operation("a", ref("X"))}}),
        "breaking operation-unreadable",
    ),
    (api(), beside("get", "listPins"), "additive operation-added"),
    (api(), beside("delete", "deletePins"), "review destructive-added"),
    (api(), api(header(required=True)), "breaking input-required-field-added"),
    (api(header()), api(header(required=True)), "breaking input-became-required"),
    (api(header()), api(), "breaking input-field-removed"),
    (api(), api(header()), "additive input-field-added"),
    (api(header()), api(header(schema=text(writeOnly=True))), "review input-secrecy-changed"),
    (api(header()), api(header(deprecated=True)), "review input-deprecated"),
    (api(header(description="A tag.")), api(header(description="Your token.")), "review input-text-changed"),
    (api(header()), api(parameter("tag", "cookie")), "review argument-moved"),
    (api(parameter("n", schema=many())), api(parameter("n", schema=many(), explode=False)), "review encoding-changed"),
    (sending(PAIR), sending(PAIR, "application/x-www-form-urlencoded"), "review media-type-changed"),
    (sending(many()), sending(many(), required=True), "breaking input-became-required"),
    (sending(PAIR), sending(PAIR, required=True), "review body-requirement-changed"),
    (api(), at("https://b.example/v1"), "review host-changed"),
    (api(), at("http://a.example/v1"), "review host-changed"),
    (api(), api(servers=[{"url": "https://b.example/v1"}]), "review host-changed"),
    (api(), at("https://a.example/v2"), "review base-path-changed"),
    (
        at("https://{zone}.example", zone={"default": "a", "enum": ["a", "b"]}),
        at("https://{zone}.example", zone={"default": "a", "enum": ["a"]}),
        "breaking server-variable-narrowed",
    ),
    (api(), api(path="/all/notes/{id}"), "review operation-moved"),
    (api(), signed({"key": []}), "review security-changed"),
    (signed({"key": []}), signed({"token": []}), "review security-changed"),
    (signed({"key": []}), signed({"key": []}, key=SCHEMES["key"] | {"in": "query"}), "review security-changed"),
    (signed({"key": []}), signed({"key": []}, {}), "review security-changed"),
    (signed({"key": []}), signed({"key": []}, {"token": []}), "review security-option-added"),
    (
        signed({"o": ["read"]}, o=oauth("https://a.example/t")),
        signed({"o": ["read", "admin"]}, o=oauth("https://a.example/t")),
        "review security-changed",
    ),
    (
        signed({"o": []}, o=oauth("https://a.example/t")),
        signed({"o": []}, o=oauth("https://b.example/t")),
        "review security-changed",
    ),
    (api(), api(summary="Stroke a note"), "review description-changed"),
    (api(reply=obj(a=STRING)), api(), "breaking output-removed"),
    (api(), api(reply=obj(a=STRING)), "additive output-added"),
    (answering(as_json(PAIR)), answering(as_json(PAIR), "201"), "review status-changed"),
    (api(), api(responses={"200": DONE, "202": DONE}), "review status-added"),
    (api(responses={"200": DONE, "202": DONE}), api(), "review status-removed"),
    (answering({"text/csv": {}}), answering({"text/plain": {}}), "review reply-type-changed"),
    (api(), failing("The note is locked"), "additive error-added"),
    (failing("The note is locked"), failing("Ask for the password"), "review error-text-changed"),
    (failing("The note is locked"), api(), "cosmetic error-removed"),
    (api(**{"x-sunset": "2031-01-01"}), api(**{"x-sunset": "2030-01-01"}), "review sunset-changed"),
    (api(), api(**{"x-stability-level": "alpha"}), "review stability-changed"),
    (
        api(header(schema=text(**{"x-extensible-enum": ["a", "b"]}))),
        api(header(schema=text(**{"x-extensible-enum": ["a", "c"]}))),
        "review known-values-changed",
    ),
    (api(), api(name="pokeNote"), "cosmetic document-changed"),
    (api(), api(ID | {"name": "note_id"}, path="/notes/{note_id}"), "cosmetic path-respelled"),
    (answering({}, headers={"X-Left": {"schema": INTEGER}}), answering({}), "review reply-header-removed"),
    (answering({}), answering({}, headers={"X-Left": {"schema": INTEGER}}), "additive reply-header-added"),
]


@pytest.mark.parametrize(
    ("old", "new", "expected"), OPERATION_EDITS, ids=lambda one: one if isinstance(one, str) else ""
)
def test_an_edit_to_an_operation_is_one_change(old, new, expected, tmp_path):
    assert classes(changes(tmp_path, old, new)) == [expected]


@pytest.mark.parametrize(
    ("new", "kind"),
    [(api(deprecated=True), "operation-deprecated"), (api(summary="Delete a note"), "effect-changed")],
)
def test_an_edit_that_shows_in_the_description_too(new, kind, tmp_path):
    assert classes(changes(tmp_path, api(), new)) == ["review description-changed", f"review {kind}"]


def test_read_only_and_write_only_fields_count_in_one_direction(tmp_path):
    def note(*required, **fields):
        return carrying([obj(*required, a=STRING, **fields)])

    added = changes(tmp_path, note(), note("b", b=text(readOnly=True)))
    assert classes(added) == ["additive output-required-field-added"]
    assert classes(changes(tmp_path, note(b=STRING), note(b=text(readOnly=True)))) == ["breaking input-field-removed"]


def test_a_field_that_an_optional_body_now_needs_is_one_break(tmp_path):
    fields = dict.fromkeys("abcd", STRING)
    found = changes(tmp_path, sending(obj("b", **fields)), sending(obj("a", "b", **fields)))
    breaks = [change["message"] for change in found if change["severity"] == "breaking"]
    assert breaks == ["A call can no longer have b, c or d without a."]


def test_a_notice_is_found_beside_other_changes_and_a_field_is_no_notice(tmp_path):
    found = changes(tmp_path, api(header("z")), api(header("a"), header("z", **{"x-sunset": "2030-01-01"})))
    assert classes(found) == ["additive input-field-added", "review sunset-changed"]
    assert 'parameters/z/x-sunset is now "2030-01-01"' in found[0]["message"]
    found = changes(tmp_path, api(reply=PAIR), api(reply=obj(a=STRING, b=STRING, **{"x-sunset": STRING})))
    assert classes(found) == ["additive output-field-added"]


def test_swagger_and_openapi_can_be_compared(tmp_path):
    get = {"operationId": "listNotes", "parameters": [{"name": "n", "in": "query", "type": "string"}]}
    old = {"swagger": "2.0", "paths": {"/notes": {"get": get | {"responses": {"200": DONE | {"schema": PAIR}}}}}}
    new = document({"/notes": {"get": operation("listNotes", parameter("n", schema=INTEGER), reply=PAIR)}})
    assert classes(changes(tmp_path, old, new)) == ["breaking input-type-changed"]


def test_json_is_an_array_with_the_most_severe_first(tmp_path):
    found = changes(tmp_path, api(header("a")), api(header("b")))
    assert [tuple(change) for change in found] == [("operation", "severity", "kind", "message")] * 2
    assert [tuple(change.values()) for change in found] == [
        ("POST /notes/{id}", "breaking", "input-field-removed", "Argument a is gone."),
        ("POST /notes/{id}", "additive", "input-field-added", "Argument b is new (string)."),
    ]


@pytest.mark.parametrize(("options", "said"), [([], "No changes.\n"), (["--json"], "[]\n")])
def test_no_change(options, said):
    result = cli("diff", SPECS / "shop.yaml", SPECS / "shop.yaml", *options)
    assert (result.exit_code, result.stdout) == (0, said)


def test_an_edit_to_a_shared_schema_is_told_once_in_text(tmp_path):
    def source(note):
        paths = {"/a": {"get": operation("getA", reply=ref("Note"))}}
        paths["/b"] = {"get": operation("listB", reply=many(ref("Note")))}
        return document(paths, components={"schemas": {"Note": note}})

    result = compared(tmp_path, source(PAIR), source(obj(a=STRING, b=INTEGER)))
    assert result.exit_code == 1
    assert result.stdout.splitlines() == [
        "Breaking (1)",
        "  GET /a, GET /b",
        "    - In outputs, Note.b is now integer; it was string.",
        "",
        "1 change in 2 operations: 1 breaking.",
    ]


def test_document_text_cannot_act_on_a_terminal(tmp_path):
    result = compared(tmp_path, api(reply=obj(a=STRING, **{"b\x1b[2J\nNo changes.": STRING})), api(reply=obj(a=STRING)))
    assert result.exit_code == 1
    assert "\x1b" not in result.stdout and "\nNo changes." not in result.stdout


def test_selection_and_overlays_apply_to_both_documents(tmp_path):
    old, new = beside("get", "listPins"), api(header(required=True), more={"/pins": {"get": operation("listPins")}})
    assert classes(changes(tmp_path, old, new)) == ["breaking input-required-field-added"]
    assert changes(tmp_path, old, new, "--include", "/pins") == changes(tmp_path, old, new, "--exclude", "post") == []
    overlay = {"overlay": "1.0.0", "actions": [{"target": "$..parameters[?@.name == 'tag']", "remove": True}]}
    assert changes(tmp_path, old, new, "--overlay", write(tmp_path / "mend.json", overlay)) == []


@pytest.mark.parametrize("side", ["old", "new"])
@pytest.mark.parametrize("content", [None, "", "a: [", "<html></html>", b"\xff\xfe\x00", [], {"openapi": "4.0.0"}])
def test_a_bad_document_exits_2_and_is_named(side, content, tmp_path):
    files = {name: write(tmp_path / f"{name}.yaml", api()) for name in ("old", "new")}
    files[side].unlink() if content is None else write(files[side], content)
    result = cli("diff", *files.values(), "--json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert f"{side}.yaml" in result.stderr


def test_a_user_message_counts_for_the_version(tmp_path):
    def version_with(messages):
        write(package / "overrides.yaml", {"skills": {"touch_note": {"user_messages": messages}}})
        assert cli("update", package).exit_code == 0
        return re.findall(r'version="(.*)"', (package / "notes/touch_note.py").read_text())[0]

    package = generate(api(), tmp_path)
    steps = [{}, {"success": "Touched."}, {"success": "Touched."}, {"success": "Poked."}, {}, {"FORBIDDEN": "No."}]
    assert list(map(version_with, steps)) == ["1.0.0", "1.0.1", "1.0.1", "1.0.2", "1.0.3", "1.0.4"]


@pytest.mark.parametrize("language", ["en", "zh", "ja"])
@pytest.mark.parametrize("key", ["returns", "returns some", "returns list", "returns list some", "returns file"])
def test_only_the_sentence_on_a_replys_fields_follows_the_reply(key, language):
    sentence = say(key, language, fields=series(["id", "title", "due_on"], "and", language))
    assert without_reply_fields(f"Get it. {sentence} Returns all you own.") == "Getit.Returnsallyouown."
