"""A package as a command read it, by which the writer knows that somebody has changed it since."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from skillgen.emit.contents import damaged_files
from skillgen.project.folder import read_edits
from skillgen.project.manifest import Manifest, read_manifest
from skillgen.support.diagnostics import InputError


class ChangedMeanwhile(InputError):
    """Writing what follows from the earlier reading would undo somebody's work."""

    def __init__(self, place: Path) -> None:
        message = "This changed while skillgen was working, and the change is kept."
        super().__init__("changed-meanwhile", place, message, "Run the command again.")


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    """`edits` has the overrides and drafts, and `damaged` the generated files that are edited or missing."""

    manifest: Manifest | None
    edits: Mapping[str, bytes]
    damaged: frozenset[str]
    was_empty: bool

    @classmethod
    def of(cls, package: Path, manifest: Manifest | None, damaged: frozenset[str]) -> "Snapshot":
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
