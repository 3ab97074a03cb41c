"""The reviewer's report, and the hook and attributes that go with a pull request."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from clones import HOSTILE, Clone, git, isolate, run_package_tests, skip_package_tests
from skillgen.tools.review import testing
from skillgen.tools.review.markdown import Point, Section, code, difference, fit, prose
from support import ROOT, operation, parameter, run, write

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@pytest.fixture
def clone(tmp_path, monkeypatch):
    isolate(monkeypatch)
    skip_package_tests(monkeypatch)
    return Clone(tmp_path / "clone").start()


def report(clone, *options, status=0):
    clone.update("--report", file := clone.folder.parent / "report.md", *options, status=status)
    return file.read_text(encoding="utf-8")


def test_decisions_come_first_and_then_the_evidence(clone, monkeypatch):
    run_package_tests(monkeypatch)
    write(clone.package / "overrides.yaml", "skills:\n  list_pins: {use_when: the user wants pins}\n")
    cases = ['{"request": "list notes", "skill": "list_notes"}', '{"request": "pins", "skill": "list_pins"}']
    write(clone.package / "custom" / "mine.jsonl", "\n".join(cases))
    clone.update()
    del clone.paths["/pins"]
    clone.reword("Browse memos")
    clone.paths["/notes"]["get"]["parameters"].append(parameter("to", required=True))
    clone.paths["/notes/{id}"]["delete"] = operation("deleteNote", parameter("id", "path"), summary="Delete a note")
    clone.server = "https://eu.notes.example"
    before = clone.state()

    body = report(clone, "--check", status=1)
    assert clone.state() == before
    parts = [
        "**1 added, 2 changed, 1 removed**. Its tests pass.",
        "### Breaking changes (2)",
        "**`list_pins`** is removed, with `GET /pins`.",
        "Argument `to` is",
        "### New destructive skills (1)",
        "### Changed hosts (1)",
        "`https://eu.notes.example`",
        "### Stale edits (2)",
        "`custom/mine.jsonl:2`",
        "- List notes.",
        "+ Browse memos.",
        "| Yours | Right skill picked | 1 of 1 (100%) |",
        " passed, 0 failed.",
    ]
    assert re.search(".*".join(map(re.escape, parts)), body, re.DOTALL), body
    assert str(clone.folder) not in body
    assert report(clone) == body
    assert report(clone) == "`notes` is up to date.\n"


def test_a_request_that_a_new_skill_takes_is_named(clone):
    write(clone.package / "custom" / "mine.jsonl", '{"request": "list archived notes", "skill": "list_notes"}')
    clone.paths["/archive"] = {"get": operation("listArchivedNotes", summary="List archived notes")}
    body = report(clone)
    assert "| Yours | Right skill picked | 1 of 1 (100%) | **0 of 1 (0%)** |" in body
    assert "`list archived notes` goes to `list_archived_notes`; it is meant for `list_notes`." in body
    assert "Nothing here needs a decision" in body


def test_damaged_cases_are_reported_and_stop_nothing(clone, monkeypatch):
    run_package_tests(monkeypatch)
    write(clone.package / "custom" / "mine.jsonl", "{")
    clone.reword()
    body = report(clone)
    assert "Not measured. `custom/mine.jsonl:1`" in body and "### Failures (1)" in body


def test_tests_that_hang_are_stopped_and_the_report_says_so(clone, monkeypatch):
    run_package_tests(monkeypatch)
    monkeypatch.setattr(testing, "MAX_MINUTES", 0.01)
    write(clone.package / "tests" / "test_mine.py", "import time\ntime.sleep(60)\n")
    clone.reword()
    body = report(clone)
    assert "**Its tests fail.**" in body and "stopped at the limit of 0.01 minutes" in body


@given(st.lists(st.sampled_from([*HOSTILE.split(), *" \n\t`\"'()#*-<>1."]) | st.text(max_size=4)).map("".join))
def test_any_text_stays_text(text):
    for shown in (prose(text), code(text), difference("", text)):
        blocks = MARKDOWN.parse(shown)
        assert {block.type for block in blocks} <= {"paragraph_open", "inline", "paragraph_close", "fence"}
        assert sum(block.type in ("inline", "fence") for block in blocks) <= 1
        for piece in (piece for block in blocks for piece in block.children or ()):
            assert piece.type == "code_inline" or not re.search(r"[@#/<>\[$&*~|`!]|:\w|\.[a-z]", piece.content)
            assert piece.type in ("text", "code_inline")
        assert not re.search(r"@\w|#\d", shown)


def test_a_long_report_fits_and_loses_the_least_important_first():
    def points(word, number):
        return [Point(f"{word}{index}", "変更" * 20) for index in range(number)]

    body = fit([Section("Minor", points("m", 5000), 5), Section("Major", points("b", 300), 0, shown=5), "The end."])
    assert 60_000 < len(body.encode()) <= 65_536
    assert body.count("- b") == 300 and body.endswith("The end.\n")
    assert f"{5000 - body.count('- m'):,} more left out" in body
    assert body.count("<details>") == body.count("</details>") == 2


def test_derived_files_are_marked_and_reviewed_ones_are_not(clone):
    marks = clone.git("check-attr", "linguist-generated", "--", *clone.git("ls-files", "out").split("\n"))
    unmarked = {Path(line.partition(":")[0]).name for line in marks.split("\n") if not line.endswith(": true")}
    skills = {"get_note.py", "list_notes.py", "list_pins.py"}
    calls = {"test_notes__notes_calls.py", "test_notes__pins_calls.py"}
    assert unmarked == skills | calls | {
        ".gitattributes",
        ".gitignore",
        "README.md",
        "__init__.py",
        "_api.py",
        "overrides.yaml",
    }


def test_compiled_files_are_not_committed(clone):
    (module,) = clone.git("ls-files", "out/*/_api.py").split()
    compiled = module.replace("_api.py", "__pycache__/_api.cpython-311.pyc")
    assert clone.git("check-ignore", "--verbose", compiled).startswith(module.replace("_api.py", ".gitignore:"))


def test_the_pre_commit_hook_stops_a_stale_package(clone, tmp_path):
    hooks = tmp_path / "hooks"
    git(tmp_path, "init", hooks)
    shutil.copy(ROOT / ".pre-commit-hooks.yaml", hooks)
    git(hooks, "add", "--all")
    git(hooks, "commit", "--message", "Hook")
    hook = {"id": "skillgen-check", "args": ["out/notes"]}
    repository = {"repo": str(hooks), "rev": git(hooks, "rev-parse", "HEAD"), "hooks": [hook]}
    write(clone.folder / ".pre-commit-config.yaml", {"repos": [repository]})

    def pre_commit():
        clone.git("add", "--all")
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        return run(sys.executable, "-m", "pre_commit", cwd=clone.folder, PATH=path, PRE_COMMIT_HOME=str(tmp_path / "c"))

    write(clone.package / "overrides.yaml", "skills:\n  list_pins: {use_when: the user wants pins}\n")
    stale = pre_commit()
    assert stale.returncode == 1 and "out/notes is stale" in stale.stdout
    clone.update()
    fresh = pre_commit()
    assert fresh.returncode == 0 and "Passed" in fresh.stdout
