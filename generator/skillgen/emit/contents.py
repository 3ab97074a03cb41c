"""A package's files as they are to be on disk, and how a folder differs from them."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from skillgen.emit.manifest import FILE_NAME, Manifest, file_hash
from skillgen.spec.diagnostics import Problem

_HOMES = {
    "source.json": "A change to the document belongs in an overlay (--overlay)",
    "models": "A change to a schema belongs in an overlay (--overlay)",
    "_api.py": "An address or credential belongs in the settings, and a change of scheme in an overlay (--overlay)",
    "tests": "Your own tests belong in a file of their own",
    "evals": "Your own cases belong in custom/*.jsonl",
    "README.md": "Your own notes belong in a file of their own, and wording in overrides.yaml",
}
_USUAL_HOME = "Wording, names and effects belong in overrides.yaml, schemas in an overlay, and code in custom/"


@dataclass(frozen=True, kw_only=True)
class Contents:
    """`starters` are written only if they do not exist. `replacing` has files of the user's that are rewritten."""

    files: Mapping[str, bytes]
    manifest: Manifest
    starters: Mapping[str, str]
    replacing: Mapping[str, str]

    def differences(self, package: Path, previous: Manifest | None) -> list[str]:
        """The files that writing would add, change or remove. Other tool versions or a moved document change none."""
        names = [name for name, known in self.manifest.files.items() if hash_on_disk(package / name) != known]
        gone = previous.files.keys() - self.files.keys() if previous else ()
        names += [*(name for name in gone if os.path.lexists(package / name)), *self.replacing]
        if not names and previous and _essence(previous) == _essence(self.manifest):
            return []
        starters = [name for name in self.starters if not os.path.lexists(package / name)]
        return sorted([*names, *starters, *([FILE_NAME] if previous != self.manifest else [])])


def _essence(manifest: Manifest) -> object:
    return manifest.model_dump(exclude={"tools": True, "options": {"spec", "spec_is_partial"}})


def hash_on_disk(file: Path) -> str | None:
    try:
        return file_hash(file.read_bytes()) if file.is_file() else None
    except OSError as error:
        raise Problem("unreadable", file, f"The file cannot be read: {error.strerror}.", "Check its mode.") from None


def check_ours(package: Path, previous: Manifest | None) -> None:
    """Refuse to overwrite anything that skillgen did not write."""
    if previous is None:
        if package.is_dir() and any(package.iterdir()):
            message = f"The folder is not empty, and {FILE_NAME} is missing, damaged or not skillgen's."
            raise Problem("not-ours", package, message, "Restore it, choose another --out or --name, or pass --force.")
        return
    edited = [name for name, known in previous.files.items() if hash_on_disk(package / name) not in (known, None)]
    if edited:
        others = ", ".join(edited[1:4]) + (f" and {len(edited) - 4:,} more" if edited[4:] else "")
        message = f"This generated file was edited by hand{f', like {others}' if others else ''}."
        remedy = f"{_HOMES.get(edited[0].partition('/')[0], _USUAL_HOME)}. Then pass --force to overwrite the edit."
        raise Problem("edited", package / edited[0], message, remedy)


def finish_contents(
    texts: Mapping[str, str],
    manifest_for: Callable[[dict[str, str]], Manifest],
    starters: Mapping[str, str],
    replacing: Mapping[str, str],
) -> Contents:
    files = {name: text.encode() for name, text in texts.items()}
    try:
        with tempfile.TemporaryDirectory(prefix="skillgen-") as scratch:
            modules = {name: content for name, content in files.items() if name.endswith(".py")}
            write_files(Path(scratch), modules)
            _format(Path(scratch))
            files |= {name: Path(scratch, name).read_bytes() for name in modules}
    except OSError as error:
        message = f"No temporary file can be written: {error.strerror}."
        raise Problem("unwritable", error.filename or "TMPDIR", message, "Set TMPDIR to another folder.") from None
    manifest = manifest_for({name: file_hash(content) for name, content in files.items()})
    return Contents(files=files, manifest=manifest, starters=starters, replacing=replacing)


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _format(folder: Path) -> None:
    """With ruff's own defaults, so that the output does not depend on the project around it."""
    common = ["--isolated", "--no-cache", "--no-respect-gitignore", "--quiet", "--target-version=py311"]
    common += ["--config", "exclude=['*.md']", "--config", "src=[]"]
    fix = ["check", "--select=F401,I001", "--fix", "--config", "lint.isort.split-on-trailing-comma=false"]
    for command in (fix, ["format"]):
        run = subprocess.run(
            [sys.executable, "-P", "-m", "ruff", *command, *common, "."], cwd=folder, capture_output=True, check=False
        )
        if run.returncode:
            said = (run.stdout + run.stderr).decode(errors="replace")[:500]
            raise Problem("internal", "ruff", f"The generated code was refused: {said}", "Please report this.")
