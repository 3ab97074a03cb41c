"""Generating again: the user's overrides and files stay, and the old package stays whole until the new one is."""

import signal
import sys

import pytest

from skillgen_runtime import load
from support import SPECS, attempt, copied, document, edit, generate, listing, operation, run, snapshot, write

PATHS = {
    "/notes": {"get": operation("listNotes", tags=["notes"]), "post": operation("findNotes", tags=["notes"])},
    "/pins": {"get": operation("listPins", tags=["pins"])},
}
SOURCE = document(PATHS)
SMALLER = document({"/notes": PATHS["/notes"]})
OVERRIDES = """\
# A comment of the user's.
owner: platform
skills:
  find_notes:
    use_when: the user has lost a note
    not_for: [pins, "{{ braces }}"]
    triggers: [where is my note]
    effect: read
    owner: search
  list_pins: {effect: destructive}
"""


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return generate(SOURCE, tmp_path_factory.mktemp("original"))


@pytest.fixture
def package(original, tmp_path):
    return copied(original, tmp_path)


def test_each_override_takes_effect(package, server, tmp_path):
    write(package / "overrides.yaml", OVERRIDES)
    skills = load(generate(SOURCE, tmp_path), base_url=server.url)
    found = skills["find_notes"]
    assert "the user has lost a note" in found.description and "pins; {{ braces }}" in found.description
    assert (found.triggers, found.effect, found.owner) == (["where is my note"], "read", "search")
    assert skills["list_notes"].owner == "platform"
    assert skills.call("list_pins").error_code == "CONFIRMATION_REQUIRED"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("skills: {list_pins: {use_wen: x}}", "Did you mean use_when"),
        ("skills: {list_pins: {effect: harmless}}", "#/skills/list_pins/effect"),
        ("skills: [list_pins]", "mapping"),
        ("just text", "mapping"),
        ("skills: {list_pins: [", "YAML"),
        ("format: 2", "newer"),
    ],
)
def test_a_bad_overrides_file_is_refused_and_changes_nothing(package, tmp_path, content, words):
    write(package / "overrides.yaml", content)
    before = snapshot(package)
    result = attempt(SMALLER, tmp_path)
    assert result.exit_code == 2 and words in result.stderr and "overrides.yaml" in result.stderr
    assert snapshot(package) == before


@pytest.mark.parametrize("content", ["", "# nothing\n", "skills:\n", '{"skills": {}}', "\ufeffowner: a\r\n"])
def test_a_sparse_overrides_file_is_fine(package, tmp_path, content):
    write(package / "overrides.yaml", content)
    assert attempt(SOURCE, tmp_path).exit_code == 0


def test_an_override_for_no_skill_is_a_warning(package, tmp_path):
    write(package / "overrides.yaml", "skills: {list_pin: {effect: write}}")
    result = attempt(SOURCE, tmp_path)
    assert result.exit_code == 0 and "Did you mean list_pins" in result.stderr


@pytest.mark.parametrize("options", [[], ["--force"]])
def test_the_users_files_stay_and_stale_skills_go(package, tmp_path, options):
    own = {"overrides.yaml": OVERRIDES, "drafts.yaml": "skills: {}", "custom/a/mine.py": "x=1", "notes/todo.txt": "y"}
    for name, content in own.items():
        write(package / name, content)
    generate(SMALLER, tmp_path, *options)
    assert {name: (package / name).read_text() for name in own} == own
    assert not (package / "pins").exists()


def test_a_skill_keeps_its_name_when_a_rival_appears(package, tmp_path):
    generate(document(PATHS | {"/a-pins": {"get": operation("listPins")}}), tmp_path)
    assert listing(package)["list_pins"]["operation"] == "GET /pins"


def test_a_hand_edited_file_is_overwritten_only_by_force(package, tmp_path):
    original = snapshot(package)
    edit(package / "pins" / "list_pins.py", "1.0.0", "1.0.1")
    result = attempt(SOURCE, tmp_path)
    assert result.exit_code == 2 and "list_pins.py" in result.stderr and "--force" in result.stderr
    assert snapshot(package) != original
    assert snapshot(generate(SOURCE, tmp_path, "--force")) == original


def test_converted_line_endings_and_deleted_files_are_no_edit(package, tmp_path):
    original = snapshot(package)
    edit(package / "pins" / "list_pins.py", "\n", "\r\n")
    (package / "catalog.json").unlink()
    assert snapshot(generate(SOURCE, tmp_path)) == original | {
        "pins/list_pins.py": original["pins/list_pins.py"].replace(b"\n", b"\r\n")
    }


@pytest.mark.parametrize("file", ["README.md", "manifest.json"])
def test_a_folder_that_skillgen_did_not_write_needs_force(tmp_path, file):
    folder = write(tmp_path / "out" / "demo" / file, "{}").parent
    write(folder / "mine.txt", "mine")
    assert attempt(SOURCE, tmp_path).exit_code == 2
    assert snapshot(folder) == {file: b"{}", "mine.txt": b"mine"}
    assert snapshot(generate(SOURCE, tmp_path, "--force"))["mine.txt"] == b"mine"


def test_a_new_skill_does_not_replace_a_users_file(tmp_path):
    mine = write(generate(SMALLER, tmp_path) / "pins" / "list_pins.py", "mine")
    assert (attempt(SOURCE, tmp_path).exit_code, mine.read_text()) == (2, "mine")


# The signal arrives when the new package's files are written, but not yet in place.
INTERRUPTED = """
import os, signal, sys
from skillgen.cli import main
from skillgen.emit import writer
signal.signal(signal.SIGINT, signal.default_int_handler)
number = int(sys.argv.pop(1))
writer._swap = lambda *_: os.kill(os.getpid(), number)
main()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_an_interrupted_run_leaves_the_old_package_whole(package, tmp_path, name):
    before = snapshot(package)
    command = ("from-openapi", write(tmp_path / "new.json", SMALLER), "--out", package.parent, "--name", "demo")
    result = run(sys.executable, "-c", INTERRUPTED, int(getattr(signal, name)), *command)
    assert result.returncode not in (0, 2) and "Traceback" not in result.stderr
    assert snapshot(package) == before
    assert name == "SIGKILL" or list(package.parent.iterdir()) == [package]
    generate(SMALLER, tmp_path)
    assert list(package.parent.iterdir()) == [package]


def test_a_full_disk_leaves_the_old_package_whole(package, tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    before, smaller = snapshot(package), write(tmp_path / "smaller.json", SMALLER)
    monkeypatch.setattr("pathlib.Path.write_bytes", full)
    result = attempt(smaller, tmp_path)
    assert result.exit_code == 2 and "No space left" in result.stderr
    assert snapshot(package) == before


def test_force_after_a_damaged_manifest_leaves_no_orphan_module(shop_copy):
    write(shop_copy / "manifest.json", "<<<<<<< ours")
    write(shop_copy / "order/notes.py", "# mine\n")
    generate(SPECS / "shop.yaml", shop_copy.parent.parent, "--force", "--include", "coupon", name="shop")
    assert [file.name for file in (shop_copy / "order").iterdir()] == ["notes.py"]
    generate(SPECS / "shop.yaml", shop_copy.parent.parent, name="shop")
