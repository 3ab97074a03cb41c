"""A package as it would be now, from its recorded source and options, beside the package as it is."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from skillgen.diff.compare import compare
from skillgen.diff.contract import contracts_of, read_contracts
from skillgen.diff.model import Change
from skillgen.emit.cache import enabled_if_large
from skillgen.emit.snapshot import Snapshot
from skillgen.emit.writer import write_copy, write_package
from skillgen.pipeline.generate import Rendered, Stage, normalise_document, open_generation
from skillgen.pipeline.update_request import UpdateRequest
from skillgen.plan.model import Plan
from skillgen.project.folder import read_edits
from skillgen.project.history import shape_of
from skillgen.project.manifest import Manifest, read_manifest
from skillgen.spec.load import public_url
from skillgen.support.diagnostics import Diagnostic, Diagnostics, InputError
from skillgen_runtime.language.words import wordset

_STALE = wordset("stale-override unused-override stale-draft unused-draft stale-case overlay-no-match broken-workflow")


@dataclass(frozen=True, kw_only=True)
class Update(Rendered):
    """A rendered update. `files` has those that it changes, and `spec` the document's place, less any credential."""

    package: Path
    spec: str
    excluded: frozenset[str]
    files: list[str]
    report: Diagnostics
    previous: Manifest
    snapshot: Snapshot
    scratch: Path

    @property
    def stale(self) -> list[Diagnostic]:
        """The warnings about the user's edits that do not fit any more."""
        return [warning for warning in self.report.warnings if warning.code in _STALE]

    @property
    def skipped(self) -> list[Diagnostic]:
        return self.report.errors

    @cached_property
    def built(self) -> Path:
        """The whole new package, the user's files included, in a temporary folder."""
        target = self.scratch / self.package.resolve().name
        write_copy(target, self.package, self.contents, self.previous)
        return target

    def since(self, folder: Path | None = None) -> "Comparison":
        """Compares with another copy of the package, such as a pull request's base, or by default with its own."""
        manifest = read_manifest(folder) if folder else self.previous
        if folder is None or (manifest and manifest.files == self.previous.files):
            return Comparison(self, self.package, self.previous, self.changes)
        if not manifest or not (contracts := read_contracts(folder)):
            message = "The package cannot be read as the base branch has it."
            raise InputError("no-base", self.package, message, "Commit and push the whole package, or pass --base.")
        return Comparison(self, folder, manifest, compare(contracts, contracts_of(self.plan), self.excluded))

    def install(self) -> None:
        write_package(self.package, self.contents, self.snapshot)


@dataclass(frozen=True)
class Comparison:
    """What an update changes in the package at `before`, whose manifest is `previous`."""

    update: Update
    before: Path
    previous: Manifest
    changes: list[Change]

    @property
    def versions(self) -> dict[str, tuple[str, str]]:
        """The old and new version of each skill whose version moves."""
        before = {given.id: given.version for given in self.previous.skills.values()}
        pairs = {one.name: (before.get(one.id, one.version), one.version) for one in self.update.plan.skills}
        return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


@contextmanager
def build_update(pending: UpdateRequest, *, force: bool, stage: Stage) -> Iterator[Update]:
    """Loads, overlays, normalises, plans and renders. Only `Update.install` writes to the package."""
    package, previous, request, report = pending.package, pending.previous, pending.request, pending.report
    stage("Reading")
    source, document = normalise_document(pending.loaded.bundled, request, report)
    snapshot = replace(pending.snapshot, edits=read_edits(package))  # the document may have been slow to come
    snapshot.check(package)
    generation = open_generation(package, _name(package, previous), source, document, pending.options, snapshot, report)
    generation = replace(generation, cache=enabled_if_large(pending.cache, source), loaded=pending.loaded)
    plan = generation.plan(stage)
    if not force:
        _check_none_lost(plan, previous, report)
    rendered = generation.render(plan, stage)
    with tempfile.TemporaryDirectory(prefix="skillgen-") as scratch:
        yield Update(
            **vars(rendered),
            package=package,
            spec=public_url(request.spec) if "://" in request.spec else request.spec,
            excluded=generation.naming.excluded,
            files=rendered.contents.differences(package, previous),
            report=report,
            previous=previous,
            snapshot=snapshot,
            scratch=Path(scratch),
        )


def _name(package: Path, previous: Manifest) -> str:
    """The package's name, from its generated test module, since the folder may have been renamed."""
    found = (re.fullmatch(r"tests/test_([A-Za-z]\w*)_skills\.py", name, re.ASCII) for name in previous.files)
    return next((match[1] for match in found if match), package.resolve().name)


def _check_none_lost(plan: Plan, previous: Manifest, report: Diagnostics) -> None:
    """A slip in the new document must not pass for the removal of an operation."""
    skipped = [shape_of(error.message) for error in report.errors]
    for key in sorted(previous.skills.keys() & plan.retired.keys()):
        openings = tuple(f"Skipped {shape_of(text)}. " for text in (key, key.partition(" ")[2]))
        if any(message.startswith(openings) for message in skipped):
            message = f"The skill {previous.skills[key].name} would be lost, since its operation can no longer be read."
            remedy = "Mend the document or add an overlay; --force lets the skill go."
            raise InputError("lost-skill", key, message, remedy)
