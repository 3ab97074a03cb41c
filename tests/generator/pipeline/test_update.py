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
    copied,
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


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return generate(document(PATHS), tmp_path_factory.mktemp("original"))


@pytest.fixture
def package(original, tmp_path):
    return copied(original, tmp_path)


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


def told(result):
    return [" ".join(line.split()) for line in result.stdout.splitlines()[:-1]]


def test_a_renamed_argument_is_told_as_that_alone(tmp_path):
    body = obj(text=STRING, link=STRING, title=STRING) | {"anyOf": [{"required": ["text"]}, {"required": ["link"]}]}
    body |= {"dependentRequired": {"link": ["title"], "title": ["text"]}}
    given = parameter("noteId", "path"), parameter("Idempotency-Key", "header")
    package = generate(document({"/notes/{noteId}": {"post": operation("addLine", *given, body=body)}}), tmp_path)
    old = listing(package)["add_line"]["arguments"]
    renames = {name: {"name": f"new_{number}"} for number, name in enumerate(old)}
    write(package / "overrides.yaml", {"skills": {"add_line": {"arguments": renames}}})
    lines = [line for line in told(update(package)) if "description" not in line]
    assert len(lines) == len(old) and all("is now called new_" in line for line in lines), lines


@pytest.mark.parametrize("name, schema", [("password", STRING), ("answer", STRING | {"writeOnly": True})])
def test_a_masked_argument_that_is_renamed_is_told_as_that_alone(tmp_path, name, schema):
    package = generate(document({"/locks": {"post": operation("addLock", body=obj(**{name: schema}))}}), tmp_path)

    def renamed(new, **rest):
        write(package / "overrides.yaml", {"skills": {"add_lock": {"arguments": {name: {"name": new}}} | rest}})
        return [line for line in told(update(package)) if "description" not in line]

    for new in ("word", "phrase", name):
        (line,) = renamed(new)
        assert f"is now called {new}" in line
    assert any("Its mask is now" in line for line in renamed("word", mask=["owner"]))


def test_pins_are_told_once_and_step_the_version(package):
    def pin(value, *options):
        entry = {"use_when": "a note is wanted", "arguments": {"note_id": {"pin": value}}}
        write(package / "overrides.yaml", {"skills": {"get_note": entry}})
        result = update(package, None, *options)
        assert "stale" not in result.stderr and "up to date" in update(package).stdout
        return [line for line in told(result) if "description" not in line], versions(package)["get_note"]

    refused = 'breaking get_note: Argument note_id is now pinned to "7", so a call that gives it is refused.'
    assert pin({"value": "7"}) == ([refused], "2.0.0")
    assert pin({"value": "8"}) == (
        ['review get_note: Argument note_id is pinned to "8"; it was pinned to "7".'],
        "2.1.0",
    )
    assert pin({"context": "note"})[1] == "3.0.0"
    lines, version = pin(False)
    assert "is new and required" in lines[0] and "a model can set it" in lines[1] and version == "4.0.0"


def test_the_api_narrows_or_drops_a_pinned_argument(package, paths):
    write(package / "overrides.yaml", "skills: {list_notes: {arguments: {limit: {pin: {context: size}}}}}")
    update(package)
    paths["/notes"]["get"]["parameters"][0]["schema"] = INTEGER | {"minimum": -5}
    (line,) = told(update(package, paths))
    assert line.startswith("breaking list_notes: Argument limit") and "-5" in line
    update(package, None, "--check")
    write(package / "overrides.yaml", "")
    del paths["/notes"]["get"]["parameters"]
    assert told(update(package, paths)) == [
        "review list_notes: The pinned argument limit is gone, and is no longer sent."
    ]


def test_each_policy_is_told_once_and_steps_the_version(package):
    settings = {
        "timeout": 2.5,
        "retries": 0,
        "breaker": False,
        "breaker_pause": 5,
        "fallback": "list_pins",
        "rate_limit": "5/minute",
        "shared_rate_limit": "50/minute",
        "audit": True,
        "fails_when": {"code": -1},
        "api_errors": {"17": "NO_NOTES"},
        "checks": {"total": {"minimum": -0.1}},
        "paging": False,
        "keep": ["id"],
        "mask": ["text"],
        "unmask": ["key"],
        "max_characters": 4000,
        "max_bytes": 9000,
    }
    entries = {"list_notes": settings | {"permissions": "staff"}, "list_pins": {"fallback_message": "Try later."}}
    write(package / "overrides.yaml", {"skills": entries | {"get_note": {"breaker_pause": 30}}})
    lines = told(update(package))
    assert sorted(line.split()[3] for line in lines if " is now " in line) == sorted(settings)
    assert 'review list_notes: A user needs "staff"; it was "notes:read".' in lines
    assert "review list_notes: Its breaker_pause is now 5; it was 30." in lines
    assert versions(package) == {"get_note": "1.0.0", "list_notes": "1.1.0", "list_pins": "1.0.1"}
    assert "up to date" in update(package).stdout


def test_what_follows_from_an_effect_is_not_told_again(package):
    write(package / "overrides.yaml", "skills: {list_pins: {effect: write}}")
    assert told(update(package)) == ["review list_pins: The effect is now write; it was read."]


@pytest.mark.parametrize("text", ["Milk", "Milk " * 200], ids=["in the module", "beside it"])
def test_examples_alone_give_a_patch_step_which_the_same_process_loads(package, paths, text):
    assert versions(package)["get_note"] == "1.0.0"
    catalog = (package / "catalog.json").stat().st_ino
    paths["/notes/{note_id}"]["get"]["responses"]["200"]["content"]["application/json"]["example"] = {
        "id": "7",
        "text": text,
    }
    assert told(update(package, paths)) == ["cosmetic get_note: Its examples changed."]
    assert (package / "catalog.json").stat().st_ino == catalog and versions(package)["get_note"] == "1.0.1"
    assert "up to date" in update(package).stdout


def test_a_deprecated_output_field_is_told(package, paths):
    paths["/notes/{note_id}"]["get"] = operation(
        "getNote",
        parameter("note_id", "path"),
        reply=obj("id", id=STRING | {"deprecated": False}, text=STRING | {"deprecated": True}),
        summary="Get a note",
        tags=["notes"],
    )
    assert told(update(package, paths)) == ["review get_note: Output text is deprecated."]
    assert "up to date" in update(package).stdout and failing_tests(package, "get_note") == {}


@pytest.mark.parametrize("file", ["README.md", "notes/list_notes.py"])
def test_an_edit_that_moves_into_the_overrides_is_told_and_steps_the_version(package, file):
    write(package / file, "mine")
    entries = {"list_notes": {"arguments": {"limit": {"pin": {"value": 5}}}}, "list_pins": {"timeout": 5}}
    write(package / "overrides.yaml", {"skills": entries})
    assert "limit is now pinned to 5" in update(package, None, "--force").stdout
    assert versions(package) == {"get_note": "1.0.0", "list_notes": "2.0.0", "list_pins": "1.1.0"}


def test_names_like_markup_stay_out_of_descriptions(tmp_path):
    odd = obj(**dict.fromkeys(["<!--", "|", "a|b", "<b>", "**", "title", "colour"], STRING))
    item = {"get": operation("getNote", reply=odd), "put": operation("updateNote", body=odd)}
    skills = listing(
        generate(document({"/note": item, "/box": {"post": operation("addBox", body=obj(n=odd))}}), tmp_path)
    )
    assert "description" not in skills["add_box"]["input_schema"]["properties"]["n"]
    for text in (skills[name]["description"] for name in ("get_note", "update_note")):
        assert "title" in text and "colour" in text and not {*text} & {*"<|*"} and " b" not in text


def test_one_description_gives_one_small_diff(tmp_path):
    spec = shutil.copy(SPECS / "shop.yaml", tmp_path)
    package = generate(spec, tmp_path)
    before = snapshot(package)
    edit(tmp_path / "shop.yaml", "what was ordered", "which goods were bought")
    update(package)
    names = touched(before, after := snapshot(package))
    assert {"order/query_order.py", "__init__.pyi"} <= {*names} and len(names) <= 7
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
        ("overrides.yaml", CONFLICT.partition("\n")[2], "conflict markers"),
        ("overrides.yaml", "use_when: Use when: asked\n", "in quotes"),
        ("overrides.yaml", "owner:\xa0me\ntags: [a]\n", "Line 1 has a no-break space"),
        ("overrides.yaml", "skills:\n\tget_note: {}\n", "tabs"),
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


def test_overrides_and_overlays_saved_on_windows_give_the_same_package(package, tmp_path):
    overrides = "skills:\n  get_note:\n    use_when: |\n      a café's note\n      is wanted\n"
    overlay = (
        "overlay: 1.0.0\nactions:\n  - target: $..get\n    update:\n      description: |\n        It is\n        new.\n"
    )
    write(package / "overrides.yaml", overrides)
    update(package, None, "--overlay", write(tmp_path / "mend.yaml", overlay))
    for file, text in ((package / "overrides.yaml", overrides), (tmp_path / "mend.yaml", overlay)):
        write(file, "\ufeff" + text.replace("\n", "\r\n"))
    update(package, None, "--check")
    (tmp_path / "mend.yaml").unlink()
    assert "--overlay ''" in update(package, status=2).stderr


def test_an_exclusion_is_not_told_as_a_change_of_the_api(package):
    write(package / "overrides.yaml", "exclude: list_pins")
    assert told(update(package)) == [
        "breaking list_pins: The skill list_pins is gone, since overrides.yaml excludes it."
    ]


def test_the_report_replaces_no_file_of_the_package(package):
    before = snapshot(package)
    assert "outside the package" in update(package, None, "--check", "--report", package / "README.md", status=2).stderr
    assert snapshot(package) == before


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


@pytest.mark.parametrize("release", ["first"])
def test_a_package_of_an_earlier_release_loads_and_updates(release, tmp_path, server):
    """Each archive is `git archive COMMIT generated_skills/shop specs/shop.yaml`."""
    with tarfile.open(ROOT / f"tests/released/{release}.tar.gz") as files:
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
