"""`skillgen update`: what stays, what goes, and what stops it."""

import copy
import json
import os
import shutil
import signal
import sys
import tarfile

import pytest
import yaml

from loopback import Reply
from skillgen_runtime import load
from support import (
    INTEGER,
    ROOT,
    SPECS,
    STRING,
    cli,
    document,
    edit,
    failing_tests,
    generate,
    listing,
    obj,
    operation,
    parameter,
    run,
    snapshot,
    write,
)

NOTE = obj("id", id=STRING, text=STRING)
GET_NOTE = operation("getNote", parameter("note_id", "path"), reply=NOTE, summary="Get a note", tags=["notes"])
PATHS = {
    "/notes": {"get": operation("listNotes", parameter("limit", schema=INTEGER), summary="List notes", tags=["notes"])},
    "/notes/{note_id}": {"get": GET_NOTE},
    "/pins": {"get": operation("listPins", summary="List pins", tags=["pins"])},
}


@pytest.fixture
def paths():
    return copy.deepcopy(PATHS)


@pytest.fixture
def package(tmp_path):
    return generate(document(PATHS), tmp_path)


def update(package, paths=None, *options, status=0):
    if paths is not None:
        write(package.parent.parent / "openapi.json", document(paths))
    result = cli("update", package, *options)
    assert result.exit_code == status, result.output
    return result


def versions(package):
    skills = load(package)
    return {name: skills[name].version for name in skills}


def touched(before, after):
    return sorted(name for name in before | after if before.get(name) != after.get(name))


def test_with_no_change_no_file_is_touched(package):
    before = {path: path.stat().st_mtime_ns for path in (package, *package.rglob("*"))}
    assert "up to date" in update(package).stdout
    assert "up to date" in update(package, None, "--check").stdout
    assert before == {path: path.stat().st_mtime_ns for path in (package, *package.rglob("*"))}


def test_check_writes_nothing_and_exits_1_until_the_update(package, paths):
    before = snapshot(package)
    del paths["/pins"]
    assert "list_pins" in update(package, paths, "--check", status=1).stdout
    assert snapshot(package) == before
    update(package)
    assert not (package / "pins").exists()
    update(package, None, "--check")


@pytest.mark.parametrize(
    ("file", "content"),
    [("overrides.yaml", "owner: me"), ("drafts.yaml", "skills: {get_note: {paraphrases: [open my memo]}}")],
)
def test_an_edit_of_the_users_makes_the_package_stale(package, file, content):
    write(package / file, content)
    update(package, None, "--check", status=1)
    update(package)
    update(package, None, "--check")


def test_a_deleted_file_is_stale_and_comes_back_with_the_right_versions(package, paths):
    (package / "notes/get_note.py").unlink()
    update(package, None, "--check", status=1)
    paths["/pins"]["get"]["parameters"] = [parameter("board", required=True)]
    update(package, paths)
    assert versions(package) == {"get_note": "1.0.0", "list_notes": "1.0.0", "list_pins": "2.0.0"}


def test_other_tool_versions_alone_are_not_stale(package):
    edit(package / "manifest.json", '"ruff": "', '"ruff": "0.0.')
    update(package, None, "--check")


def test_the_recorded_options_are_repeated_from_any_folder(tmp_path, paths, monkeypatch):
    action = {"target": "$.paths['/notes'].get", "update": {"summary": "Leaf through the notes"}}
    overlay = {"overlay": "1.0.0", "info": {"title": "Mend", "version": "1"}, "actions": [action]}
    write(tmp_path / "a/openapi.json", document(paths))
    write(tmp_path / "a/mend.json", overlay)
    monkeypatch.chdir(tmp_path / "a")
    options = ("--include", "notes", "--exclude", "getNote", "--overlay", "mend.json", "--strict")
    assert cli("from-openapi", "openapi.json", "--out", "out", "--name", "demo", *options).exit_code == 0
    monkeypatch.chdir(tmp_path)
    package = (tmp_path / "a").rename(tmp_path / "b") / "out/demo"
    paths["/notes"]["post"] = operation("createNote", tags=["notes"])
    update(package, paths)
    assert list(listing(package)) == ["create_note", "list_notes"]
    assert "Leaf through" in listing(package)["list_notes"]["description"]
    update(package, None, "--overlay", "")
    assert "Leaf through" not in listing(package)["list_notes"]["description"]
    paths["/broken"] = {"get": operation("listBroken", reply={"$ref": "#/nowhere"}, tags=["notes"])}
    assert "--strict" in update(package, paths, status=2).stderr


def test_a_renamed_folder_keeps_the_packages_name(package):
    moved = package.rename(package.with_name("other"))
    assert "up to date" in update(moved).stdout


def test_another_form_of_the_document_is_recorded_and_changes_nothing_else(package, tmp_path):
    before, other = snapshot(package), write(tmp_path / "other.yaml", yaml.safe_dump(document(PATHS)))
    update(package, None, "--spec", other, "--check")
    update(package, None, "--spec", other)
    assert touched(before, snapshot(package)) == ["manifest.json"]
    other.unlink()
    assert "--spec" in update(package, status=2).stderr


def test_a_url_is_recorded_without_what_may_be_a_credential(server, tmp_path):
    server.answer(Reply(200, document(PATHS)))
    package = generate(f"{server.url}/spec?format=json&key=s3cret", tmp_path)
    assert not [name for name, content in snapshot(package).items() if b"s3cret" in content]
    assert "partial-url" in update(package).stderr
    assert server.seen[-1].target == "/spec?format=json"
    update(package, None, "--check")


@pytest.mark.parametrize(
    ("path", "changed"),
    [
        ("/notes/{note_id}", {"operationId": "fetchMemo", "tags": ["memos"]}),
        ("/notes/{memo_key}", {"operationId": "fetchMemo", "parameters": [parameter("memo_key", "path")]}),
        ("/v2/notes/{note_id}", {"operationId": "getNoteV2"}),
        ("/memos/{note_id}", {}),
    ],
)
def test_a_renamed_operation_keeps_its_skill_its_arguments_and_its_codes(package, paths, server, path, changed):
    paths[path] = {"get": paths.pop("/notes/{note_id}")["get"] | changed}
    update(package, paths)
    server.answer(Reply(404))
    result = load(package, base_url=server.url).call("get_note", {"note_id": "7"})
    assert (result.error_code, server.seen[-1].target) == ("NOTE_NOT_FOUND", path.partition("{")[0] + "7")
    assert (package / "notes/get_note.py").exists() and versions(package)["get_note"].startswith("1.")
    assert failing_tests(package) == {}
    update(package, None, "--check")


def test_a_new_argument_does_not_take_an_old_ones_name(package, paths):
    paths["/notes"]["get"]["parameters"].insert(0, parameter("limit", "cookie"))
    paths["/pins"]["post"] = operation("createPin", parameter("color"))
    update(package, paths)
    paths["/pins"]["post"] = operation("createPin", parameter("color"), body=obj(color=STRING))
    update(package, paths)
    assert listing(package)["create_pin"]["arguments"]["color"]["in"] == "query"


@pytest.mark.parametrize("at_once", [True, False])
def test_a_new_operation_never_takes_a_removed_skills_name(package, paths, at_once):
    write(package / "overrides.yaml", "skills: {list_pins: {effect: read, triggers: [my pins]}}")
    pins = paths.pop("/pins")
    if not at_once:
        update(package, paths)
    paths["/map/markers"] = {"get": operation("listPins", summary="List the markers on a map")}
    assert "no longer has this skill" in update(package, paths).stderr
    assert "list_pins" not in listing(package)
    update(package, paths | {"/pins": pins})
    assert listing(package)["list_pins"]["operation"] == "GET /pins" and versions(package)["list_pins"] == "2.0.0"
    update(package, None, "--check")


def test_each_skills_version_follows_its_own_contract(package, paths):
    paths["/pins"]["get"]["description"] = "Pins hold cards to the corkboard in the hallway."
    paths["/notes"]["get"]["parameters"].append(parameter("colour"))
    update(package, paths)
    assert versions(package) == {"get_note": "1.0.0", "list_notes": "1.1.0", "list_pins": "1.0.1"}
    paths["/notes"]["get"]["parameters"][0]["required"] = True
    update(package, paths)
    update(package)
    assert versions(package) == {"get_note": "1.0.0", "list_notes": "2.0.0", "list_pins": "1.0.1"}


def test_one_description_gives_one_small_diff(tmp_path):
    spec = shutil.copy(SPECS / "shop.yaml", tmp_path)
    package = generate(spec, tmp_path)
    before = snapshot(package)
    edit(tmp_path / "shop.yaml", "what was ordered", "which goods were bought")
    update(package)
    names = touched(before, after := snapshot(package))
    assert "order/query_order.py" in names and len(names) <= 6
    assert all(len(set(after[name].splitlines()) - set(before[name].splitlines())) <= 8 for name in names)


def test_stale_wording_warns_until_it_is_reviewed_and_changes_no_status(package, paths):
    write(package / "overrides.yaml", "skills:\n  list_notes: {owner: me}\n  list_pins:\n    use_when: it is pinned\n")
    assert "stale" not in update(package).stderr
    basis = json.loads((package / "manifest.json").read_bytes())["skills"]["GET /notes/{note_id}"]["basis"]
    write(package / "drafts.yaml", {"skills": {"get_note": {"drafted_from": basis, "use_when": "a memo is wanted"}}})
    for item in paths.values():
        item["get"]["summary"] += " in the archive"
    for result in (update(package, paths), update(package, None, "--check")):
        assert "warning[stale-override] overrides.yaml#/skills/list_pins" in result.stderr
        assert "stale-draft" in result.stderr and "list_notes" not in result.stderr
    assert "it is pinned" in listing(package)["list_pins"]["description"]
    edit(package / "overrides.yaml", "    use_when", "    reviewed: 2026-01-31\n    use_when")
    assert "stale-override" not in update(package).stderr


def test_the_users_cases_outlive_what_they_name(package, paths):
    cases = [
        {"request": "show the pins", "skill": "list_pins"},
        {"request": "show 5 notes", "skill": "list_notes", "arguments": {"limit": 5}},
        {"request": "get note 7", "skill": "get_note", "arguments": {"note_id": "7"}},
    ]
    write(package / "custom/cases.jsonl", "\n".join(map(json.dumps, cases)))
    assert cli("eval", package, "--save-baseline").exit_code == 0
    write(package / "overrides.yaml", "skills: {get_note: {name: get_single_note, arguments: {note_id: {name: key}}}}")
    del paths["/pins"], paths["/notes"]["get"]["parameters"]
    warnings = update(package, paths).stderr
    assert "cases.jsonl:1" in warnings and "cases.jsonl:2" in warnings and "cases.jsonl:3" not in warnings
    assert failing_tests(package) == {}


@pytest.mark.parametrize(
    ("file", "home"),
    [("pins/list_pins.py", "overrides.yaml"), ("source.json", "overlay"), ("evals/starter.jsonl", "custom/")],
)
@pytest.mark.parametrize("options", [[], ["--check"]])
def test_a_hand_edit_stops_the_update_and_is_told_where_to_go(package, file, home, options):
    original = snapshot(package)
    write(package / file, original[file] + b"mine\n")
    edited = snapshot(package)
    said = update(package, None, *options, status=2).stderr
    assert file in said and home in said and snapshot(package) == edited
    update(package, None, "--force")
    assert snapshot(package) == original


def test_the_users_files_are_the_very_same_files_afterwards(package, paths):
    own = [write(package / name, "mine") for name in ("custom/a.txt", "pins/notes.md", "tests/test_mine.py", ".env")]
    (package / "custom/link").symlink_to("a.txt")
    (package / "custom").chmod(0o700)
    before = [path.stat().st_ino for path in own]
    del paths["/pins"]
    update(package, paths, "--force")
    assert [path.stat().st_ino for path in own] == before and os.readlink(package / "custom/link") == "a.txt"
    assert (package / "custom").stat().st_mode & 0o777 == 0o700


def test_not_even_force_replaces_a_users_file(package, paths):
    mine = write(package / "pins/create_pin.py", "mine")
    paths["/pins"]["post"] = operation("createPin", tags=["pins"])
    assert "create_pin.py" in update(package, paths, "--force", status=2).stderr and mine.read_text() == "mine"


CONFLICT = "<<<<<<< ours\nowner: a\n=======\nowner: b\n>>>>>>> theirs\n"


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        ("../../openapi.json", '{"openapi": "3.1.0", "paths": {', "cut off"),
        ("../../openapi.json", "<html>Sign in</html>", "openapi.json"),
        ("../../openapi.json", document({}), "no operation"),
        ("overrides.yaml", CONFLICT, "conflict markers"),
        ("drafts.yaml", CONFLICT, "conflict markers"),
        ("manifest.json", CONFLICT, "conflict markers"),
        ("manifest.json", {"generator": "skillgen", "format": 99}, "format 99"),
        ("manifest.json", "[]", "damaged"),
    ],
)
@pytest.mark.parametrize("options", [[], ["--force"]])
def test_bad_input_leaves_the_package_as_it_was(package, file, content, words, options):
    write(package / file, content)
    before = snapshot(package.parent)
    assert words in update(package, None, *options, status=2).stderr
    assert snapshot(package.parent) == before


def test_a_folder_that_is_no_package_is_named(package):
    assert f"Did you mean {package}" in update(package.parent, status=2).stderr
    assert "not a skill package" in update(package / "nowhere", status=2).stderr


@pytest.mark.parametrize("path", ["/notes/{note_id}", "/notes/{renamed}"])
def test_a_slip_in_the_document_does_not_pass_for_a_removal(package, paths, path):
    broken = operation("getNote", reply={"$ref": "#/nowhere"})
    assert "Skipped GET /new" in update(package, paths | {"/new": {"get": broken}}).stderr
    before = snapshot(package)
    del paths["/notes/{note_id}"]
    said = update(package, paths | {path: {"get": broken}}, status=2).stderr
    assert "lost-skill" in said and "ref-dangling" in said and snapshot(package) == before
    update(package, None, "--force")
    assert "get_note" not in listing(package)


# The process kills itself at the given one of its calls that change the file system beside the package.
KILLED = """
import os, signal, sys
from skillgen.cli import main
left = int(sys.argv.pop(1))
def hook(event, arguments):
    global left
    if event in ("os.link", "os.mkdir", "os.rename", "os.remove", "os.rmdir") and (left or 0) > 0:
        if ".demo." in str(arguments) or hook.begun:
            hook.begun, left = True, left - 1
            left or os.kill(os.getpid(), signal.SIGKILL)
hook.begun = False
sys.addaudithook(hook)
main()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs an exchange of two folders in one step")
def test_a_kill_leaves_the_old_package_or_the_new(package, paths, tmp_path):
    write(package / "custom/mine.txt", "mine")
    old, spare = snapshot(package), shutil.copytree(package, tmp_path / "spare")
    del paths["/pins"]
    update(package, paths)
    new, seen = snapshot(package), []
    for step in range(2, 200, 17):
        shutil.rmtree(package)
        shutil.copytree(spare, package)
        if run(sys.executable, "-c", KILLED, step, "update", package).returncode != -signal.SIGKILL:
            break
        seen.append([old, new].index(snapshot(package)))
        update(package)
        assert snapshot(package) == new and list(package.parent.iterdir()) == [package]
    assert set(seen) == {0, 1}


@pytest.mark.parametrize("archive", sorted((ROOT / "tests/released").glob("*.tar.gz")), ids=lambda path: path.name)
def test_a_package_of_an_earlier_release_loads_and_updates(archive, tmp_path, server):
    with tarfile.open(archive) as files:
        files.extractall(tmp_path, filter="data")
    package = tmp_path / "generated_skills/shop"
    own = {name: content for name, content in snapshot(package).items() if name.startswith(("custom/", "overrides.y"))}
    names = list(listing(package))
    server.answer(Reply(404))
    for _ in range(2):
        result = load(package, base_url=server.url).call("query_order", {"order_id": "ORD-9999"})
        assert result.error_code == "ORDER_NOT_FOUND"
        assert failing_tests(package, "query_order", "create_refund") == {}
        update(package)
    assert list(listing(package)) == names and own.items() <= snapshot(package).items()
    assert all(version.startswith("1.") for version in versions(package).values())
    update(package, None, "--check")
