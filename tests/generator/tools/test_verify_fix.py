"""`skillgen verify --fix`: its overlay for each version of OpenAPI, and the files that it leaves alone."""

import json
import shlex

import pytest

from loopback import Reply
from support import INTEGER, STRING, cli, document, generate, obj, operation, ref, write

SCHEMAS = {
    "Person": obj("name", name=STRING),
    "Pin": obj(
        "id",
        "it's",
        "title",
        id=INTEGER,
        title=STRING,
        maker=ref("Person"),
        keeper=ref("Person"),
        helper={"allOf": [ref("Person"), obj(age=INTEGER)]},
        friends=ref("Person"),
        state={"type": "string", "enum": ["new"]},
        colour={"type": "string", "enum": ["red"]},
        code={"type": "string", "maxLength": 2},
        size=INTEGER,
        tags={"type": "array", "items": STRING},
        home={"properties": {"town": STRING}},
        work=obj(town=STRING),
        weight=INTEGER,
        notes={"type": "object", "additionalProperties": obj(text=STRING)},
        box=obj(lid=STRING) | {"additionalProperties": False},
        **{"it's": STRING},
    ),
}
PIN = {
    "id": 1,
    "title": None,
    "maker": None,
    "keeper": {"name": "Ada"},
    "helper": None,
    "friends": [{"name": "PRIVATE"}],
    "state": "PRIVATE",
    "colour": None,
    "code": "PRIVATE",
    "size": "PRIVATE",
    "weight": 1.5,
    "tags": {"PRIVATE": 1},
    "home": None,
    "work": [],
    "notes": {"PRIVATE": {"text": None}},
    "box": {"PRIVATE": 1},
}
PINS = {"type": "array", "items": ref("Pin")}


def source(version):
    if version != "2.0":
        paths = {"/pins": {"get": operation("list_pins", reply=PINS)}}
        return document(paths, version, components={"schemas": SCHEMAS})
    paths = {"/pins": {"get": {"operationId": "list_pins", "responses": {"200": {"$ref": "#/responses/Pins"}}}}}
    shared = {"definitions": SCHEMAS, "responses": {"Pins": {"description": "Done", "schema": PINS}}}
    whole = {"swagger": "2.0", "info": {"title": "Test", "version": "1"}, "paths": paths, **shared}
    return json.loads(json.dumps(whole).replace("components/schemas", "definitions"))


def verify(package, server, *options):
    return cli("verify", package, "--base-url", server.url, "--strict", *options)


def take_up(result):
    """Runs the command that verify printed."""
    updated = cli(*shlex.split(result.stderr.rpartition("run: skillgen")[2]))
    assert updated.exit_code == 0 and "overlay-" not in updated.stderr, updated.stderr


@pytest.mark.parametrize("version", ["2.0", "3.0.3", "3.1.0"])
def test_the_departures_are_gone_after_an_update(server, tmp_path, version):
    package, file = generate(source(version), tmp_path), tmp_path / "fixes.yaml"
    server.answer(Reply(200, [PIN, PIN | {"helper": {"name": "Bo", "age": None}}]))
    take_up(verify(package, server, "--fix", file))
    text = file.read_text()
    assert "PRIVATE" not in text and "Ada" not in text
    assert ("x-nullable" in text, " nullable" in text) == (version == "2.0", version == "3.0.3")

    again = verify(package, server, "--fix", file)
    assert again.exit_code == 0, again.stdout
    assert file.read_text() == text

    server.answer(Reply(200, [PIN | {"keeper": None}]))  # another use of the shared schema is as strict as before
    assert "keeper is null" in verify(package, server).stdout


def test_later_fixes_join_earlier_ones_and_other_overlays(server, tmp_path):
    own = {"overlay": "1.0.0", "actions": [{"target": "$..Pin.properties", "update": {"mine": STRING}}]}
    package = generate(source("3.0.3"), tmp_path, "--overlay", write(tmp_path / "own.json", own))
    file, pin = tmp_path / "fixes.yaml", {"id": 1, "it's": "", "title": ""}
    server.answer(Reply(200, [pin | {"mine": None}]))
    verify(package, server, "--fix", file)
    earlier = write(file, "\ufeff# Reviewed.\r\n" + file.read_text().replace("\n", "\r\n")).read_text()

    server.answer(Reply(203, [pin | {"maker": None}]))
    take_up(verify(package, server, "--fix", file))
    assert earlier.removeprefix("\ufeff") in file.read_text()
    server.answer(Reply(203, [pin | {"maker": None, "mine": None}]))
    assert verify(package, server).exit_code == 0
    assert '"mine"' in (package / "source.json").read_text()


def test_a_schema_in_another_file_and_one_among_alternatives(server, tmp_path):
    cat, dog = (obj("kind", kind={"const": kind}, name=STRING) for kind in ("cat", "dog"))
    write(tmp_path / "parts" / "pet.json", {"oneOf": [cat, dog]})
    package = generate(document({"/pet": {"get": operation(reply={"$ref": "parts/pet.json"})}}), tmp_path)
    server.answer(Reply(200, {"kind": "dog", "name": None}))
    take_up(verify(package, server, "--fix", file := tmp_path / "fixes.json"))
    places = {(one["x-file"], one["target"]) for one in json.loads(file.read_text())["actions"] if "update" in one}
    assert places == {("parts/pet.json", "$.oneOf[1].properties.name")}
    assert verify(package, server).exit_code == 0


def test_a_file_that_it_did_not_write_is_left_alone(shop, server, tmp_path):
    file = write(tmp_path / "mine.yaml", text := "overlay: 1.0.0\nactions: []\n")
    result = verify(shop, server, "--fix", file)
    assert result.exit_code == 2 and "Name another file" in result.stderr
    assert (file.read_text(), server.seen) == (text, [])
