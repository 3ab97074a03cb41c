"""A package's files as they are to be on disk, and how a folder differs from them."""

import json
import os
import stat
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from skillgen.project.manifest import FILE_NAME, Manifest, file_hash
from skillgen.support.diagnostics import InputError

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

    def differences(self, package: Path, previous: Manifest | None, unlike: Collection[str] | None = None) -> list[str]:
        """The files that writing would add, change or remove. Other tool versions or a moved document change none.

        `unlike` is `damaged_files` for the new manifest, if the caller has it.
        """
        names = list(damaged_files(package, self.manifest) if unlike is None else unlike)
        gone = previous.files.keys() - self.files.keys() if previous else ()
        names += [*(name for name in gone if os.path.lexists(package / name)), *self.replacing]
        if not names and previous and _essence(previous) == _essence(self.manifest):
            return []
        starters = [name for name in self.starters if not os.path.lexists(package / name)]
        return sorted([*names, *starters, *([FILE_NAME] if previous != self.manifest else [])])


def _essence(manifest: Manifest) -> object:
    return json.loads(manifest.essence())  # the order of keys does not count


def damaged_files(package: Path, manifest: Manifest | None) -> frozenset[str]:
    """Those that are missing, or not as the manifest has them."""
    files = manifest.files if manifest else {}
    return frozenset(name for name, known in files.items() if _hash_on_disk(os.path.join(package, name)) != known)


def _hash_on_disk(file: str) -> str | None:
    try:
        if not stat.S_ISREG(os.stat(file).st_mode):
            return None
        with open(file, "rb", buffering=0) as opened:
            return file_hash(opened.readall())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    except OSError as error:
        raise InputError("unreadable", file, f"The file cannot be read: {error.strerror}.", "Check its mode.") from None


def check_ours(package: Path, previous: Manifest | None, damaged: Collection[str]) -> None:
    """Refuse to overwrite anything that skillgen did not write."""
    if previous is None:
        if package.is_dir() and any(package.iterdir()):
            message = f"The folder is not empty, and {FILE_NAME} is missing, damaged or not skillgen's."
            raise InputError(
                "not-ours", package, message, "Restore it, choose another --out or --name, or pass --force."
            )
        return
    edited = [name for name in previous.files if name in damaged and os.path.isfile(package / name)]
    if edited:
        others = ", ".join(edited[1:4]) + (f" and {len(edited) - 4:,} more" if edited[4:] else "")
        message = f"This generated file was edited by hand{f', like {others}' if others else ''}."
        remedy = f"{_HOMES.get(edited[0].partition('/')[0], _USUAL_HOME)}. Then pass --force to overwrite the edit."
        raise InputError("edited", package / edited[0], message, remedy)


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    make_folders(folder, files)
    for name, content in files.items():
        (folder / name).write_bytes(content)


def make_folders(folder: Path, names: Collection[str]) -> None:
    for parent in {name.rpartition("/")[0] for name in names}:
        (folder / parent).mkdir(parents=True, exist_ok=True)
