"""OpenAPI Overlay 1.0 to 1.2 files mend a document as it is read."""

import json

import pytest

from support import INTEGER, STRING, attempt, document, generate, listing, obj, operation, parameter, ref, write

LIST, ADD = "$.paths['/notes'].get", "$.paths['/notes'].post"
NOTES = document(
    {
        "/notes": {
            "get": operation("listNotes", *map(parameter, ("a", "debug", "debug2", "z")), summary="List", tags=["n"]),
            "post": operation("addNote", body=ref("Note"), **{"x-internal": True}),
        }
    },
    components={"schemas": {"Note": obj(text=STRING), "Stamp": obj(at=INTEGER)}},
)


def overlay(*actions, version="1.1.0"):
    return {"overlay": version, "info": {"title": "Mend", "version": "1"}, "actions": list(actions)}


def options(folder, *overlays):
    return [part for n, one in enumerate(overlays) for part in ("--overlay", write(folder / f"mend{n}.yaml", one))]


def mended(folder, *overlays, source=NOTES):
    """The package, and the `get` operation as it records it."""
    package = generate(source, folder, *options(folder, *overlays))
    return package, json.loads((package / "source.json").read_bytes())["paths"]["/notes"]["get"]


def arguments(package, skill):
    return sorted(listing(package)[skill]["arguments"])


@pytest.mark.parametrize("version", ["1.0.0", "1.1.0", "1.1.3", 1.0])
def test_update_merges_mappings_replaces_values_and_joins_lists(version, tmp_path):
    update = {"summary": "Leaf through the notes", "tags": ["m"], "responses": {"200": {"description": "A page"}}}
    package, get = mended(tmp_path, overlay({"target": LIST, "update": update}, version=version))
    assert (get["operationId"], get["tags"], get["responses"]) == ("listNotes", ["n", "m"], update["responses"])
    assert listing(package)["list_notes"]["description"].startswith("Leaf through the notes.")
    assert json.loads((tmp_path / "openapi.json").read_bytes()) == NOTES


@pytest.mark.parametrize("update", [parameter("page"), [parameter("page")]], ids=["an item", "a list"])
def test_update_adds_to_a_list(update, tmp_path):
    package, _ = mended(tmp_path, overlay({"target": f"{LIST}.parameters", "update": update}))
    assert arguments(package, "list_notes") == ["a", "debug", "debug2", "page", "z"]


def test_update_replaces_a_single_value(tmp_path):
    assert mended(tmp_path, overlay({"target": f"{LIST}.summary", "update": "Browse"}))[1]["summary"] == "Browse"


def test_each_match_gets_its_own_copy_and_actions_and_files_apply_in_order(tmp_path):
    first = overlay(
        {"target": "$.paths.*.*", "update": {"x-mark": {"n": 1}}},
        {"target": f"{LIST}['x-mark']", "update": {"n": 2, "m": 2}},
    )
    package, get = mended(tmp_path, first, overlay({"target": "$..[?@.m == 2]", "update": {"m": 3}}))
    assert get["x-mark"] == {"n": 2, "m": 3}
    assert json.loads((package / "source.json").read_bytes())["paths"]["/notes"]["post"]["x-mark"] == {"n": 1}


def test_remove_takes_neighbours_from_a_list_and_wins_over_update(tmp_path):
    debug = {"target": f"{LIST}.parameters[?match(@.name, 'debug.*')]", "remove": True}
    internal = {"target": "$.paths.*[?@['x-internal'] == true]", "remove": True, "update": {"summary": "Kept"}}
    package, _ = mended(tmp_path, overlay(debug, internal))
    assert list(listing(package)) == ["list_notes"]
    assert arguments(package, "list_notes") == ["a", "z"]


def test_copy_merges_one_part_into_another(tmp_path):
    schemas = "$.components.schemas"
    copy, drop = {"target": f"{schemas}.Note", "copy": f"{schemas}.Stamp"}, {"target": f"{schemas}.Stamp"}
    package, _ = mended(tmp_path, overlay(copy, drop | {"remove": True}))
    assert arguments(package, "add_note") == ["at", "text"]


@pytest.mark.parametrize("target", ["$.paths./notes.get.responses.200", "$.paths.['/notes'].get.responses[200]"])
def test_the_spellings_of_older_tools(target, tmp_path):
    _, get = mended(tmp_path, overlay({"target": target, "update": {"description": "A page"}}, version="1.0.0"))
    assert get["responses"]["200"]["description"] == "A page"


def test_an_overlay_as_windows_saves_it(tmp_path):
    text = f"\ufeffoverlay: 1.0.0\nactions:\n  - target: {LIST}\n    update:\n      description: |\n        Één.\n"
    assert mended(tmp_path, text.replace("\n", "\r\n"))[1]["description"] == "Één.\n"


def test_a_yaml_alias_is_edited_in_one_place_only(tmp_path):
    text = "openapi: 3.1.0\npaths:\n  /notes:\n    get: &a {summary: Same, responses: {}}\n  /pins: {get: *a}\n"
    action = {"target": "$.paths['/pins'].get", "update": {"summary": "Other"}}
    assert mended(tmp_path, overlay(action), source=write(tmp_path / "a.yaml", text))[1]["summary"] == "Same"


def test_another_file_of_the_document_can_be_mended(tmp_path):
    write(tmp_path / "note.json", obj(text=STRING))
    source = document(
        {"/notes": {"get": operation("listNotes"), "post": operation("addNote", body={"$ref": "note.json"})}}
    )
    action = {"x-file": "note.json", "target": "$.properties", "update": {"stars": INTEGER}}
    assert arguments(mended(tmp_path, overlay(action), source=source)[0], "add_note") == ["stars", "text"]


@pytest.mark.parametrize(
    ("action", "code", "said"),
    [
        ({"target": "$.paths['/note'].get", "update": {}}, "overlay-no-match", "Did you mean /notes"),
        ({"target": "$.webhooks", "remove": True}, "overlay-no-match", "$.webhooks matches nothing"),
        ({"target": f"{ADD}..schema.properties", "remove": True}, "overlay-no-match", "does not follow references"),
        ({"target": f"{ADD}..schema", "update": {"required": ["text"]}}, "overlay-ignored", "has no effect"),
    ],
)
def test_an_action_that_does_nothing_is_reported_and_the_rest_apply(action, code, said, tmp_path):
    mend = overlay(action, {"target": LIST, "update": {"summary": "Browse all notes"}})
    result = attempt(NOTES | {"openapi": "3.0.3"}, tmp_path, *options(tmp_path, mend))
    assert result.exit_code == 0
    assert f"[{code}]" in result.stderr and "mend0.yaml#/actions/0" in result.stderr and said in result.stderr
    assert listing(tmp_path / "out/demo")["list_notes"]["description"].startswith("Browse all notes.")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "mend0.yaml"),
        ("overlay: [", "mend0.yaml"),
        (b"\xff\xfe\x00", "mend0.yaml"),
        (NOTES, "not an overlay"),
        (overlay(version="2.0.0"), "2.0.0 is not supported"),
        ({"overlay": "1.0.0"}, "`actions` must be a list"),
        ({"overlay": "1.0.0", "action": []}, "Did you mean actions"),
        ("overlay: 1.0.0\nactions:\n  - {target: $, 200: a}\n", "200 is unknown"),
        (overlay("$.info"), "must be a mapping"),
        (overlay({"update": {}}), "`target` is missing"),
        (overlay({"target": "$", "updtae": {}}), "Did you mean update"),
        (overlay({"target": "$.info", "remove": "yes"}), "true or false"),
        (overlay({"target": "paths[", "remove": True}), "not RFC 9535"),
        (overlay({"target": "$", "remove": True}), "whole document"),
        (overlay({"target": "$.info", "update": "text"}), "cannot be merged"),
        (overlay({"target": "$.info", "update": {}, "copy": "$.info"}), "cannot both"),
        (overlay({"target": "$.info", "copy": "$.nothing"}), "selects 0"),
        (overlay({"target": "$.info", "copy": "$.paths.*.*"}), "selects 2"),
        (overlay({"target": "$", "x-file": "gone.yaml", "update": {}}), "cannot be edited"),
        (overlay(*[{"target": f"{LIST}.tags", "copy": f"{LIST}.tags"}] * 30), "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_overlay_exits_2_and_writes_nothing(content, said, tmp_path):
    result = attempt(NOTES, tmp_path, *options(tmp_path, content))
    assert result.exit_code == 2
    assert "mend0.yaml" in result.stderr and said in result.stderr
    assert not (tmp_path / "out").exists()


def test_a_missing_overlay_is_named(tmp_path):
    result = attempt(NOTES, tmp_path, "--overlay", tmp_path / "gone.yaml")
    assert result.exit_code == 2 and "gone.yaml" in result.stderr


def reusing(reference, **fields):
    reusable = {"$self": "https://example.com/mend", "components": {"actions": {"a/b": {"fields": fields}}}}
    return overlay({"target": LIST} | reference, version="1.2.0") | reusable


def test_a_reusable_action_applies_to_the_references_target(tmp_path):
    _, get = mended(tmp_path, reusing({"$ref": "#/components/actions/a~1b"}, update={"summary": "Leaf"}))
    assert get["summary"] == "Leaf"


@pytest.mark.parametrize(
    ("mend", "words"),
    [
        (reusing({"$ref": "other.yaml#/components/actions/a~1b"}), "is not a reusable action"),
        (reusing({"$ref": "#/components/actions/a~1b", "remove": True}), "The key remove is unknown"),
        (reusing({"$ref": "#/components/actions/a~1b"}, target="$"), "a~1b/fields/target"),
    ],
)
def test_a_bad_reference_to_an_action_is_refused(mend, words, tmp_path):
    result = attempt(NOTES, tmp_path, *options(tmp_path, mend))
    assert result.exit_code == 2 and words in result.stderr
