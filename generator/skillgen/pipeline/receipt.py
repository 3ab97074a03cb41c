"""A note in a package's memo of what it was generated from, by which an update knows that there is nothing to do.

A document is known by what it bundles to. One that is a single local file is known by its bytes as well, which spares
parsing it.
"""

import hashlib
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from skillgen.project.manifest import Options, file_hash
from skillgen.spec.load import is_url, read_file
from skillgen.spec.read import Bundled, read_bundle
from skillgen.support.diagnostics import Diagnostic, Diagnostics, InputError
from skillgen.support.memo import Memo

_EDITS = ("overrides.yaml", "drafts.yaml")


@dataclass(frozen=True)
class Receipt:
    """It holds the diagnostics that follow the reading. The options and the history are in the memo's own name."""

    memo: Memo
    sources: Sequence[str]
    edits: Mapping[str, str]
    document: str
    from_reading: frozenset[Diagnostic] = frozenset()

    def sign(self, report: Diagnostics, starters: Mapping[str, str]) -> None:
        """A starter file says no more than its absence does."""
        later = [found for found in (*report.warnings, *report.errors) if found not in self.from_reading]
        started = {name: file_hash(text.encode()) for name, text in starters.items()}
        for key in {*self._keys(self.edits), *self._keys({**started, **self.edits})}:
            self.memo.keep(key, (self.document, later))

    def redeem(self, report: Diagnostics) -> bool:
        """Whether the package follows from these inputs. If so, `report` is told what a whole update would find."""
        if not (key := next((key for key in self._keys(self.edits) if key in self.memo), None)):
            return False
        document, diagnostics = self.memo.find(key)
        for found in diagnostics:
            inside = found.place.startswith(f"{document}#")
            report.add(replace(found, place=self.document + found.place.removeprefix(document)) if inside else found)
        return True

    def _keys(self, edits: Mapping[str, str]) -> list[str]:
        return [self.memo.key("receipt", source, *map(edits.get, _EDITS)) for source in self.sources]


@dataclass(frozen=True)
class Reading:
    """`digests` are those of the document's and the overlays' files, if nothing else went into it or came of it."""

    bundled: Bundled
    diagnostics: Sequence[Diagnostic]
    digests: Sequence[str]

    def receipt(self, package: Path, options: Options, memo: Memo) -> Receipt:
        skipped = [found.code for found in self.diagnostics if found.severity == "error"]
        sources = [memo.key(self.bundled.source, self.bundled.public_address, skipped)]
        sources += [memo.key(options, self.digests)] if self.digests else []
        return Receipt(memo, sources, _edits(package, memo), self.bundled.name, frozenset(self.diagnostics))


def read_request(request: Options, report: Diagnostics) -> Reading:
    """`request` has the locations as the user gave them."""
    before = _digests(request)
    bundled = read_bundle(
        request.spec,
        request.include,
        request.exclude,
        overlays=request.overlays,
        follow_anywhere=request.follow_remote_refs,
        report=report,
    )
    diagnostics = (*report.warnings, *report.errors)
    plain = bundled.is_one_file and not diagnostics and before == _digests(request)
    return Reading(bundled, diagnostics, before if plain else ())


def unread_receipt(request: Options, package: Path, options: Options, memo: Memo) -> Receipt:
    """By the files' bytes alone. `options` is the request as the package keeps it."""
    digests = _digests(request) if memo.is_on else []
    return Receipt(memo, [memo.key(options, digests)] if digests else [], _edits(package, memo), request.spec)


def _digests(request: Options) -> list[str]:
    """None of a URL or a pipe, which is to be read once."""
    locations = [request.spec, *request.overlays]
    if all(not is_url(one) and os.path.isfile(one) for one in locations):
        with suppress(InputError):
            return [hashlib.sha256(read_file(Path(one), one)).hexdigest() for one in locations]
    return []


def _edits(package: Path, memo: Memo) -> dict[str, str]:
    files = [package / name for name in _EDITS] if memo.is_on else []
    return {file.name: file_hash(read_file(file, str(file))) for file in files if file.exists()}
