"""`--project`, installed packages and `--fail-on`. A wheel is built and used in tests/servers/test_install.py."""

import json
import sys
import tomllib

import pytest

from skillgen_runtime import LoadError, load
from skillgen_runtime.common.extras import REQUIRED
from support import ROOT, attempt, cli, document, generate, operation, snapshot, write

NOTES = {"/notes": {"get": operation("listNotes")}}
PINS = {"/pins": {"get": operation("listPins")}}


def test_update_steps_the_version_and_keeps_the_project_file(tmp_path):
    def version_after(paths):
        write(tmp_path / "openapi.json", document(paths))
        assert cli("update", package).exit_code == 0
        return json.loads((package / "manifest.json").read_bytes()).get("version")

    package = generate(document(NOTES), tmp_path, "--project")
    assert not any(str(ROOT).encode() in file.read_bytes() for file in package.rglob("*") if file.is_file())
    assert (package / ".runtime/skillgen_runtime/LICENSE").read_text() == (ROOT / "LICENSE").read_text()
    mine = (package / "pyproject.toml").read_text().replace("demo-skills", "acme-notes")
    write(package / "pyproject.toml", mine)
    reworded = {"/notes": {"get": operation("listNotes", summary="List every note")}}
    steps = [version_after(paths) for paths in (NOTES, reworded, reworded | PINS, PINS)]
    assert steps == ["1.0.0", "1.0.1", "1.1.0", "2.0.0"]
    assert (package / "pyproject.toml").read_text() == mine

    (package / "pyproject.toml").unlink()
    assert version_after(PINS) is None and not (package / ".runtime").exists()


def test_a_distribution_needs_the_libraries_that_the_runtime_needs():
    assert list(REQUIRED) == tomllib.loads((ROOT / "runtime/pyproject.toml").read_text())["project"]["dependencies"]


@pytest.mark.parametrize("name", ["calendar", "redis", "skillgen_runtime"])
def test_a_name_that_python_or_a_library_has_is_refused(tmp_path, name):
    result = attempt(document(NOTES), tmp_path, "--project", name=name)
    assert result.exit_code == 2 and f"--name {name}_api" in result.stderr and not (tmp_path / "out").exists()


def test_an_installed_package_goes_by_its_import_name_and_is_never_written(tmp_path, monkeypatch):
    package = generate(document(NOTES), tmp_path, name="installed_notes")
    monkeypatch.syspath_prepend(package.parent)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    before = snapshot(package)
    assert list(load("installed_notes")) == list(load("out.installed_notes")) == ["list_notes"]
    for verb, *rest in (["list"], ["show", "list_notes"], ["export", "--format", "openai"]):
        assert "list_notes" in cli(verb, "installed_notes", *rest).stdout
    for verb, *rest in (["update"], ["draft", "--dry-run"], ["eval", "--save-baseline"]):
        assert cli(verb, "installed_notes", *rest).exit_code == 2
    assert snapshot(package) == before
    for name in ("this", "__main__", "missing.module"):
        with pytest.raises(LoadError, match="not a skill package"):
            load(name)
    assert "this" not in sys.modules


def test_a_check_can_fail_on_breaking_changes_alone(tmp_path):
    package = generate(document(NOTES), tmp_path)
    for paths, status in ((NOTES | PINS, 0), (PINS, 1)):
        write(tmp_path / "openapi.json", document(paths))
        assert cli("update", package, "--check", "--fail-on", "breaking").exit_code == status
    assert "needs --check" in cli("update", package, "--fail-on", "breaking").stderr
