"""The cache of a generation only saves time: with it or without, an update says and writes the same."""

import hashlib
import shutil

import pytest

from skillgen.emit import cache, code, input_types, tests
from skillgen.pipeline import generate as generating
from skillgen.pipeline import loading
from skillgen.plan import package
from skillgen.plan.examples import Examples
from skillgen.plan.wording.arguments import ArgumentDescriber
from support import INTEGER, STRING, cli, document, edit, generate, obj, operation, parameter, snapshot, write

NOTE = {"$ref": "parts.json#/Note"}
TAG = STRING | {"description": "It files the note under a heading of your choice. " * 8 + "It has six letters."}
PATHS = {
    "/notes": {
        "get": operation("listNotes", parameter("limit", schema=INTEGER, example="many"), summary="List notes"),
        "post": operation("addNote", body=obj(note=NOTE, tag=TAG, place=obj(city=STRING)), summary="Add a note"),
    },
    "/notes/{note_id}": {"get": operation("getNote", parameter("note_id", "path"), reply=NOTE, summary="Get a note")},
    "/trips": {"post": operation("addTrip", body=obj(goal={"$ref": "parts.json#/Goal"}))},
    "/broken": {"get": operation("broken", parameter("a b", "header"))},
}
OVERLAY = {
    "overlay": "1.0.0",
    "info": {"title": "Mends", "version": "1"},
    "actions": [{"target": "$.paths['/notes'].post", "update": {"description": "It is kept for a week or so."}}],
}
MODULE = "out/demo/notes/get_note.py"
EDITS = {
    "nothing": lambda _: None,
    "an operation": lambda at: edit(at / "openapi.json", '"limit"', '"most"'),
    "a neighbour": lambda at: edit(at / "openapi.json", "List notes", "Browse notes"),
    "a referenced file": lambda at: edit(at / "parts.json", '"first"', '"second"'),
    "an inner schema": lambda at: edit(at / "parts.json", '"integer"', '"boolean"'),
    "an effect": lambda at: edit(at / "openapi.json", "Add a note", "Permanently erase all notes"),
    "the end of a long text": lambda at: edit(at / "openapi.json", "six letters", "ten letters"),
    "a schema that takes a class's name": lambda at: edit(at / "openapi.json", "#/Goal", "#/Place"),
    "the server": lambda at: edit(at / "openapi.json", "127.0.0.1:1", "127.0.0.1:2"),
    "an overlay": lambda at: edit(at / "overlay.json", "week", "month"),
    "overrides": lambda at: write(at / "out/demo/overrides.yaml", {"skills": {"get_note": {"use_when": "Always."}}}),
    "drafts": lambda at: write(at / "out/demo/drafts.yaml", {"skills": {"get_note": {"use_when": "A note is due."}}}),
    "a case": lambda at: write(at / "out/demo/custom/a.jsonl", {"request": "x", "skill": "get_note", "arguments": {}}),
    "a module": lambda at: edit(at / MODULE, "Get a note", "Mine"),
    "a lost module": lambda at: (at / MODULE).unlink(),
    "the manifest": lambda at: edit(at / "out/demo/manifest.json", "1.0.0", "3.0.0"),
}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A folder with a document, its package and its cache."""
    folder = tmp_path_factory.mktemp("cached")
    note = obj("id", id=STRING | {"examples": ["first"]}, author={"$ref": "#/Author"})
    places = dict.fromkeys(("Goal", "Place"), obj(name=STRING))
    write(folder / "parts.json", {"Note": note, "Author": obj("age", age=INTEGER), **places})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cache, "MIN_PATHS", 0)
        patch.setattr(cache, "user_state_path", lambda name: folder / "state" / name)
        patch.setenv("SKILLGEN_CACHE", str(folder / "cache"))
        source = document(PATHS, servers=[{"url": "http://127.0.0.1:1"}])
        generate(source, folder, "--overlay", write(folder / "overlay.json", OVERLAY))
    return folder


@pytest.fixture
def here(made, tmp_path, monkeypatch):
    """A copy of that folder, as the working folder."""
    monkeypatch.chdir(shutil.copytree(made, tmp_path / "with"))
    monkeypatch.setattr(cache, "MIN_PATHS", 0)
    monkeypatch.setattr(cache, "user_state_path", lambda name: made / "state" / name)
    monkeypatch.setenv("SKILLGEN_CACHE", "cache")
    return tmp_path / "with"


def update(*options):
    result = cli("update", "out/demo", "--verbose", *options)
    return result.exit_code, result.stdout, result.stderr


def calls(monkeypatch, holder, name):
    real, seen = getattr(holder, name), []
    monkeypatch.setattr(holder, name, lambda *given, **named: seen.append(given) or real(*given, **named))
    return seen


@pytest.mark.parametrize("changed", EDITS)
def test_an_update_is_the_same_without_it(here, monkeypatch, changed):
    EDITS[changed](here)
    other = shutil.copytree(here, here.with_name("without"))
    assert (update("--check")[0] == 0) == (changed in ("nothing", "a case"))
    cached = [update(), update("--check")]
    monkeypatch.chdir(other)
    monkeypatch.setattr(cache, "MIN_PATHS", 99)
    shutil.rmtree("cache")
    assert cached == [update(), update("--check")]
    assert snapshot(here / "out") == snapshot(other / "out")


def test_nothing_is_planned_for_no_change_and_the_warnings_still_come(here, monkeypatch):
    edit(here / "openapi.json", '"limit"', '"most"')
    write(here / "out/demo/custom/a.jsonl", {"request": "x", "skill": "list_notes", "arguments": {"limit": 1}})
    _, _, warnings = update()
    assert all(f"[{kind}]" in warnings for kind in ("bad-example", "stale-case", "bad-parameter"))
    planned = calls(monkeypatch, generating, "plan_package")
    assert (update(), planned) == ((0, "out/demo is up to date.\n", warnings), [])


def test_a_new_package_is_known_to_be_up_to_date(here, monkeypatch):
    planned = calls(monkeypatch, generating, "plan_package")
    assert (update("--check")[0], planned) == (0, [])


def test_a_single_file_is_not_parsed_until_it_or_an_overlay_changes(here, monkeypatch):
    paths = {"/notes": {"get": PATHS["/notes"]["get"], "post": operation("addNote")}}
    generate(document(paths, webhooks={"noteAdded": {}}), here, "--overlay", "overlay.json")
    read = calls(monkeypatch, loading, "read_bundle")
    status, _, warnings = update("--check")
    assert (status, read) == (0, [])
    assert [line.partition(":")[0] for line in warnings.splitlines()] == [
        "warning[not-served] openapi.json#/webhooks",
        "warning[bad-example] openapi.json#/paths/~1notes/get",
    ]
    for file, old, new in (("overlay.json", "week", "year"), ("openapi.json", "limit", "count")):
        edit(here / file, old, new)
        assert update("--check")[0] == 1
        edit(here / file, new, old)


def test_only_the_changed_skill_is_made_again_wherever_the_document_is(here, monkeypatch):
    edit(shutil.copy(here / "openapi.json", here / "newer.json"), '"limit"', '"most"')
    steps = (
        (package, "judge_effect"),
        (Examples, "of"),
        (ArgumentDescriber, "describe"),
        (input_types.Statement, "add_input"),
    )
    done, written = [calls(monkeypatch, *step) for step in steps], calls(monkeypatch, code, "_skill_files")
    assert update("--spec", "newer.json")[0] == 0
    assert list(map(len, done)) == [1, 1, 2, 1]  # its neighbour is worded again too
    assert [skill.name for skill, *_ in written] == ["list_notes"]


def test_a_skills_test_follows_the_document_even_where_the_skill_does_not(here, monkeypatch):
    written = calls(monkeypatch, tests, "_call_test")
    edit(here / "openapi.json", '"summary": "Get a note"', '"x-team": "a", "summary": "Get a note"')
    assert (update()[0], [skill.name for skill, *_ in written]) == (0, ["get_note"])
    written.clear()
    edit(here / "parts.json", '"examples"', '"x-team": "a", "examples"')
    assert (update()[0], len(written)) == (0, 4)


@pytest.mark.parametrize("fault", ["cut", "altered", "unwritable", "other code", "forged", "another user's"])
def test_a_cache_that_cannot_be_trusted_is_passed_over(here, monkeypatch, fault):
    expected, (file,) = update(), here.glob("cache/generation/*")
    if fault == "other code":
        monkeypatch.setattr(cache, "_generator", lambda: b"newer")
    elif fault == "forged":
        content = file.read_bytes()[32:]
        write(file, hashlib.sha256(content).digest() + content)
    elif fault == "another user's":
        monkeypatch.setattr(cache, "user_state_path", lambda name: here / "other" / name)
    elif fault == "unwritable":
        monkeypatch.setenv("SKILLGEN_CACHE", "openapi.json")
    else:
        write(file, file.read_bytes()[:9] if fault == "cut" else file.read_bytes().replace(b"example", b"EXAMPLE"))
    planned = calls(monkeypatch, generating, "plan_package")
    assert (update(), len(planned)) == (expected, 1)


def test_a_link_in_the_cache_is_not_written_through(here):
    (file,) = here.glob("cache/generation/*")
    file.unlink()
    file.symlink_to(mine := write(here / "mine.txt", "Mine"))
    assert (update()[0], mine.read_text(), file.is_symlink()) == (0, "Mine", False)


def test_older_files_make_room(here, monkeypatch):
    (old,) = here.glob("cache/generation/*")
    monkeypatch.setattr(cache, "MAX_BYTES", old.stat().st_size)
    edit(here / "openapi.json", '"limit"', '"most"')
    update()
    (new,) = here.glob("cache/generation/*")
    assert new != old
