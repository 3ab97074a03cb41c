"""A package as a command read it, by which the writer knows that somebody has changed it since."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from skillgen.emit.contents import damaged_files
from skillgen.project.folder import read_edits
from skillgen.project.manifest import FILE_NAME, Manifest, read_manifest
from skillgen.support.diagnostics import InputError

_ADVICE = {
    "source.json": "A change to the document belongs in an overlay (--overlay)",
    "models": "A change to a schema belongs in an overlay (--overlay)",
    "_api.py": "An address or credential belongs in the settings, and a change of scheme in an overlay (--overlay)",
    "tests": "Your own tests belong in a file of their own",
    "evals": "Your own cases belong in custom/*.jsonl",
    "README.md": "Your own notes belong in a file of their own, and wording in overrides.yaml",
}
_USUAL_ADVICE = "Wording, names and effects belong in overrides.yaml, schemas in an overlay, and code in custom/"


class ChangedMeanwhile(InputError):
    """Writing what follows from the earlier reading would undo somebody's work."""

    def __init__(self, place: Path) -> None:
        message = "This changed while skillgen was working, and the change is kept."
        super().__init__("changed-meanwhile", place, message, "Run the command again.")


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    """A package's state. `edits` has the overrides and drafts, and `damaged` the edited or missing generated files."""

    manifest: Manifest | None
    edits: Mapping[str, bytes]
    damaged: frozenset[str]
    was_empty: bool

    @classmethod
    def take(cls, package: Path, manifest: Manifest | None, *, force: bool) -> "Snapshot":
        """Reads the package. Without `force`, it refuses one that holds work which generating would overwrite."""
        damaged = damaged_files(package, manifest)
        if not force:
            _check_ours(package, manifest, damaged)
        return cls(manifest=manifest, edits=read_edits(package), damaged=damaged, was_empty=_is_empty(package))

    def check(self, package: Path, overwritten: Collection[str] = ()) -> None:
        """Raises ChangedMeanwhile. `overwritten` has the generated files that are about to be replaced or removed."""
        if read_manifest(package) != self.manifest or _is_empty(package) != self.was_empty:
            raise ChangedMeanwhile(package)
        edits = read_edits(package)
        changed = [name for name in {**edits, **self.edits} if edits.get(name) != self.edits.get(name)]
        if self.manifest:
            files = {name: known for name, known in self.manifest.files.items() if name in overwritten}
            edited = damaged_files(package, self.manifest.model_copy(update={"files": files})) - self.damaged
            changed += sorted(name for name in edited if (package / name).exists())
        if changed:
            raise ChangedMeanwhile(package / changed[0])


def _is_empty(package: Path) -> bool:
    return not package.is_dir() or not any(package.iterdir())


def _check_ours(package: Path, previous: Manifest | None, damaged: Collection[str]) -> None:
    if previous is None and not _is_empty(package):
        message = f"The folder is not empty, and {FILE_NAME} is missing, damaged or not skillgen's."
        raise InputError("not-ours", package, message, "Restore it, choose another --out or --name, or pass --force.")
    edited = [
        name for name in (previous.files if previous else ()) if name in damaged and os.path.isfile(package / name)
    ]
    if edited:
        others = ", ".join(edited[1:4]) + (f" and {len(edited) - 4:,} more" if edited[4:] else "")
        message = f"This generated file was edited by hand{f', like {others}' if others else ''}."
        remedy = f"{_ADVICE.get(edited[0].partition('/')[0], _USUAL_ADVICE)}. Then pass --force to overwrite the edit."
        raise InputError("edited", package / edited[0], message, remedy)
