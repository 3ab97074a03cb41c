"""A note in a package's memo of what it was generated from, by which an update knows that there is nothing to do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from skillgen.emit.manifest import file_hash
from skillgen.memo import Memo
from skillgen.spec.diagnostics import Diagnostic, Report
from skillgen.spec.load import read_file
from skillgen.spec.read import Bundled

_EDITS = ("overrides.yaml", "drafts.yaml")


@dataclass(frozen=True)
class Receipt:
    """It holds the diagnostics that follow the reading. The options and the history are in the memo's own name."""

    memo: Memo
    source: str
    edits: Mapping[str, str]
    document: str
    from_reading: frozenset[Diagnostic]

    def sign(self, report: Report, starters: Mapping[str, str]) -> None:
        """A starter file says no more than its absence does."""
        later = [found for found in (*report.warnings, *report.errors) if found not in self.from_reading]
        started = {name: file_hash(text.encode()) for name, text in starters.items()}
        for edits in (self.edits, {**started, **self.edits}):
            self.memo.keep(self._key(edits), (self.document, later))

    def redeem(self, report: Report) -> bool:
        """Whether the package follows from these inputs. If so, `report` is told what a whole update would find."""
        if not (signed := self.memo.find(self._key(self.edits))):
            return False
        document, diagnostics = signed
        for found in diagnostics:
            inside = found.place.startswith(f"{document}#")
            report.add(replace(found, place=self.document + found.place.removeprefix(document)) if inside else found)
        return True

    def _key(self, edits: Mapping[str, str]) -> str:
        return self.memo.key("receipt", self.source, *map(edits.get, _EDITS))


def receipt_for(bundled: Bundled, from_reading: Sequence[Diagnostic], package: Path, memo: Memo) -> Receipt:
    """`from_reading` is what was found while the document, its references and its overlays were read."""
    files = [package / name for name in _EDITS] if memo.is_on else []
    edits = {file.name: file_hash(read_file(file, str(file))) for file in files if file.exists()}
    skipped = [found.code for found in from_reading if found.severity == "error"]
    source = memo.key(bundled.source, bundled.public_address, skipped)
    return Receipt(memo, source, edits, bundled.name, frozenset(from_reading))
