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
from skillgen.emit.contents import Contents
from skillgen.emit.snapshot import Snapshot
from skillgen.emit.writer import write_copy, write_package
from skillgen.pipeline.generate import Stage, checked_document, open_generation
from skillgen.pipeline.reread import Reread
from skillgen.plan.model import Plan
from skillgen.project.history import shape_of
from skillgen.project.manifest import Manifest, read_manifest
from skillgen.spec.load import public_url
from skillgen.support.diagnostics import Diagnostic, Diagnostics, InputError
from skillgen_runtime.client.package import Package
from skillgen_runtime.common.errors import LoadError

_STALE = ("stale-override", "unused-override", "stale-draft", "unused-draft", "stale-case", "overlay-no-match")


@dataclass(frozen=True, kw_only=True)
class Update:
    """`files` is empty when the package is up to date. `spec` is where the document was read, less any credential."""

    package: Path
    spec: str
    plan: Plan
    excluded: frozenset[str]
    changes: list[Change]
    files: list[str]
    stale: list[Diagnostic]
    skipped: list[Diagnostic]
    previous: Manifest
    snapshot: Snapshot
    contents: Contents
    scratch: Path

    @cached_property
    def built(self) -> Path:
        """The whole new package, the user's files included, in a temporary folder."""
        target = self.scratch / self.package.resolve().name
        write_copy(target, self.package, self.contents, self.previous)
        return target

    def since(self, folder: Path | None = None) -> "Comparison":
        """Against another copy of the package, such as that of a pull request's base. By default, against its own."""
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
def prepare_update(read: Reread, *, force: bool = False, stage: Stage) -> Iterator[Update]:
    """Raises Problem, and writes nothing to the package."""
    package, previous, request, report = read.package, read.previous, read.request, read.report
    stage("Reading")
    receipt = read.receipt  # it must not be newer than what is read of the user's files
    source, document = checked_document(read.reading.bundled, request, report)
    name = _name(package, previous)
    snapshot = Snapshot.of(package, previous, read.damaged)
    snapshot.check(package)  # the document may have been slow to come
    generation = open_generation(package, name, source, document, read.options, snapshot, report)
    generation = replace(generation, memo=receipt.memo, receipt=receipt)
    plan = generation.plan(stage)
    if not force:
        _check_none_lost(plan, previous, report)
    built = generation.build(plan, stage)
    read.check_cases(built.contents.manifest)
    with tempfile.TemporaryDirectory(prefix="skillgen-") as scratch:
        update = Update(
            package=package,
            spec=public_url(request.spec) if "://" in request.spec else request.spec,
            plan=built.plan,
            excluded=generation.naming.excluded,
            changes=built.changes,
            files=built.contents.differences(package, previous),
            stale=[warning for warning in report.warnings if warning.code in _STALE],
            skipped=report.errors,
            previous=previous,
            snapshot=snapshot,
            contents=built.contents,
            scratch=Path(scratch),
        )
        for name, cause in _broken_workflows(update):
            report.warn("broken-workflow", package / "custom", f"{name}: {cause}", "Check it, and mend its steps.")
        update.stale.extend(warning for warning in report.warnings if warning.code == "broken-workflow")
        yield update


def _broken_workflows(update: Update) -> Iterator[tuple[str, str]]:
    """Those that no longer fit the package, and those with a step whose skill has a breaking change."""
    if not update.files or not any(file.suffix in (".py", ".json") for file in update.package.glob("custom/**/*")):
        return
    breaking = {change.skill: change.message for change in reversed(update.changes) if change.severity == "breaking"}
    try:
        new = Package(update.built)
        yield from new.broken.items()
    except LoadError as error:
        yield "The package no longer loads", str(error).replace(str(new.folder), str(update.package))
        return
    for name, spec in new.custom.items():
        for skill in (skill for skill in getattr(spec.handler, "skills", ()) if skill in breaking):
            yield name, f"It calls {skill}, which has a breaking change. {breaking[skill]}"


def _name(package: Path, previous: Manifest) -> str:
    """The folder may have been renamed, but the name of the generated test module has not."""
    found = (re.fullmatch(r"tests/test_([A-Za-z]\w*)_skills\.py", name, re.ASCII) for name in previous.files)
    return next((match[1] for match in found if match), package.resolve().name)


def _check_none_lost(plan: Plan, previous: Manifest, report: Diagnostics) -> None:
    """A slip in the new document must not pass for the removal of an operation."""
    skipped = [shape_of(error.message) for error in report.errors]
    for key in sorted(previous.skills.keys() & plan.retired.keys()):
        openings = tuple(f"Skipped {shape_of(text)}. " for text in (key, key.partition(" ")[2]))
        if any(message.startswith(openings) for message in skipped):
            message = f"The skill {previous.skills[key].name} would be lost, since its operation can no longer be read."
            raise InputError(
                "lost-skill", key, message, "Mend the document or add an overlay; --force lets the skill go."
            )
