"""A package's files as they are to be on disk, and how a folder differs from them."""

import os
import stat
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from json import loads
from pathlib import Path

from skillgen.project.manifest import FILE_NAME, Manifest, file_hash
from skillgen.support.diagnostics import InputError


@dataclass(frozen=True, kw_only=True)
class Contents:
    """A rendered package. `starters` are written only if absent, and `replacing` overwrites files of the user."""

    files: Mapping[str, bytes]
    manifest: Manifest
    starters: Mapping[str, str]
    replacing: Mapping[str, str]

    def differences(
        self, package: Path, previous: Manifest | None, outdated: Collection[str] | None = None
    ) -> list[str]:
        """The files that writing would add, change or remove. Other tool versions or a moved document change none.

        `outdated` is `damaged_files` for the new manifest, if the caller has it.
        """
        names = list(damaged_files(package, self.manifest) if outdated is None else outdated)
        gone = previous.files.keys() - self.files.keys() if previous else ()
        names += [*(name for name in gone if os.path.lexists(package / name)), *self.replacing]
        # The manifests are parsed so that the order of their keys does not count.
        if not names and previous and loads(previous.comparable_json()) == loads(self.manifest.comparable_json()):
            return []
        starters = [name for name in self.starters if not os.path.lexists(package / name)]
        return sorted([*names, *starters, *([FILE_NAME] if previous != self.manifest else [])])


def damaged_files(package: Path, manifest: Manifest | None) -> frozenset[str]:
    """The generated files that are missing, or not as the manifest has them."""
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


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    make_folders(folder, files)
    for name, content in files.items():
        (folder / name).write_bytes(content)


def make_folders(folder: Path, names: Collection[str]) -> None:
    for parent in {name.rpartition("/")[0] for name in names}:
        (folder / parent).mkdir(parents=True, exist_ok=True)
