"""Generates a package: load, overlay, normalise, plan, render, write.

`from_document` does the first three. `Generation` has a method for each of the rest, so that drafting can come between.
"""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from skillgen.diff.compare import compare
from skillgen.diff.contract import PackageContract, contracts_of, read_contracts
from skillgen.diff.model import Change
from skillgen.diff.versions import next_version, stepped_version
from skillgen.emit.cache import enabled_if_large, open_cache, save_cache
from skillgen.emit.contents import Contents
from skillgen.emit.distribution import PROJECT_FILE, check_import_name, distribution_files, project_starter
from skillgen.emit.render import Stage as Stage  # noqa: PLC0414
from skillgen.emit.render import render_package
from skillgen.emit.snapshot import Snapshot
from skillgen.emit.templates import fill
from skillgen.emit.writer import recover, write_package
from skillgen.pipeline.loading import LoadedDocument, load_document, login_for, record_run
from skillgen.plan.identity.naming import Naming, name_skills
from skillgen.plan.memo_keys import skill_keys
from skillgen.plan.model import Plan
from skillgen.plan.overrides import apply_overrides
from skillgen.plan.package import plan_package
from skillgen.plan.wording.drafts import apply_drafts, renamed_drafts
from skillgen.project.drafts import FILE_NAME as DRAFTS_FILE
from skillgen.project.drafts import Drafts
from skillgen.project.folder import check_case, check_name, default_name, load_drafts, load_overrides
from skillgen.project.history import History
from skillgen.project.manifest import Manifest, Options, file_hash, read_manifest
from skillgen.project.overrides import FILE_NAME as OVERRIDES_FILE
from skillgen.project.overrides import Overrides
from skillgen.spec.load import is_url, public_url, read_file
from skillgen.spec.normalise import Document, normalise
from skillgen.spec.parse import parse
from skillgen.spec.read import Bundled, read_bundle, without
from skillgen.support.build_cache import BuildCache
from skillgen.support.diagnostics import Diagnostics, InputError


@dataclass(frozen=True)
class Planned:
    plan: Plan
    document: Document
    source: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Rendered:
    """A rendered package, and its `changes` since the one on disk."""

    plan: Plan
    contents: Contents
    changes: list[Change]


@dataclass(frozen=True, kw_only=True)
class Generation:
    """A document that has been read, and the package that it is to become.

    The stored overrides and drafts go by ids, and `overrides` and `drafts` by the names that the skills have now.
    """

    package: Path
    name: str
    source: dict[str, Any]
    document: Document
    options: Options
    snapshot: Snapshot
    naming: Naming
    stored_overrides: Overrides
    stored_drafts: Drafts
    report: Diagnostics
    cache: BuildCache = field(default_factory=BuildCache)
    loaded: LoadedDocument | None = None
    starts_project: bool = False

    @property
    def is_project(self) -> bool:
        """Whether the package builds into a wheel. Once it does, it does for as long as it has its project file."""
        was_project = bool(self.previous and self.previous.version)
        return self.starts_project or (was_project and (self.package / PROJECT_FILE).exists())

    @property
    def previous(self) -> Manifest | None:
        return self.snapshot.manifest

    @property
    def overrides(self) -> Overrides:
        return self.naming.overrides

    @cached_property
    def drafts(self) -> Drafts:
        return self.by_names(self.stored_drafts)

    def by_names(self, stored: Drafts) -> Drafts:
        """Drafts as they are stored, under the names that skills and arguments have now."""
        names = {one.id: one.name for one in self.naming.skills.values()}
        return renamed_drafts(
            stored, names, lambda key, name: self.overrides.argument(names.get(key, key), name).name or name
        )

    @property
    def has_edits(self) -> bool:
        """Whether the overrides or the drafts have changed since the package was written."""
        now = (self.stored_overrides.fingerprint(), self.stored_drafts.fingerprint())
        return self.previous is None or now != (self.previous.overrides, self.previous.drafts)

    def plan(self, stage: Stage) -> Plan:
        """Plans the skills from the document and the overrides. `render` lays the drafts over them."""
        advance = partial(stage("Planning skills"), 1 / len(self.document.entries))
        plan = plan_package(self.document, self.name, self.naming, self.report, advance, self.cache)
        _check_operations_left(len(plan.skills), self.options.spec, self.report, strict=self.options.strict)
        return plan

    def render(self, plan: Plan, stage: Stage, new_drafts: Drafts | None = None) -> Rendered:
        """Applies the drafts, gives each skill its version and renders the files, in memory."""
        drafts = new_drafts or self.drafts
        stored = self.stored_drafts if drafts == self.drafts else by_ids(plan, drafts)
        plan = self._edited(plan, drafts)
        keys = skill_keys(plan, self.cache)
        changes = self._changes(plan, keys)
        plan = _versioned(plan, changes, self.previous.history if self.previous else History())
        files = render_package(plan, self.source, self.cache, keys, stage)
        if self.is_project:
            files |= distribution_files(self.name)
        hashes = {name: file_hash(files[name]) for name in sorted(files)}
        manifest = Manifest(
            version=self._distribution_version(hashes, changes),
            tools=_tool_versions(),
            options=self.options,
            overrides=self.stored_overrides.fingerprint(),
            drafts=stored.fingerprint(),
            **dict(plan.history),
            files=hashes,
        )
        starters = {
            OVERRIDES_FILE: fill(OVERRIDES_FILE, skill=plan.skills[0]),
            ".gitattributes": fill("gitattributes"),
            ".gitignore": fill("gitignore"),
        }
        if self.is_project:
            starters[PROJECT_FILE] = project_starter(self.name)
        replacing = {DRAFTS_FILE: self._drafts_text(stored)} if stored != self.stored_drafts else {}
        contents = Contents(files=files, manifest=manifest, starters=starters, replacing=replacing)
        self._save_cache(contents, keys)
        return Rendered(plan=plan, contents=contents, changes=changes)

    def write(self, plan: Plan, stage: Stage, new_drafts: Drafts | None = None) -> Plan:
        """Renders the package and writes it. Nothing before this changes the folder."""
        rendered = self.render(plan, stage, new_drafts)
        write_package(self.package, rendered.contents, self.snapshot)
        return rendered.plan

    def _distribution_version(self, hashes: Mapping[str, str], changes: Sequence[Change]) -> str:
        """An index takes each version once, so any change to a generated file is a step."""
        if not self.is_project:
            return ""
        if not (self.previous and self.previous.version):
            return "1.0.0"
        if hashes == self.previous.files:
            return self.previous.version
        return stepped_version(self.previous.version, changes)

    def _save_cache(self, contents: Contents, keys: Mapping[str, str]) -> None:
        for key in keys.values():
            self.cache.keep(key, None)
        if self.cache.is_on and self.loaded and not contents.replacing:
            # The starter overrides say no more than a missing file does.
            starter = {OVERRIDES_FILE: contents.starters[OVERRIDES_FILE].encode()}
            for edits in (self.snapshot.edits, {**starter, **self.snapshot.edits}):
                record_run(self.cache, self.loaded, self.options, edits, self.report)
        save_cache(self.cache, contents.manifest)

    def _drafts_text(self, stored: Drafts) -> str:
        from skillgen.project.drafts_file import drafts_text

        return drafts_text(self.snapshot.edits.get(DRAFTS_FILE, b""), self.stored_drafts, stored)

    def _edited(self, plan: Plan, drafts: Drafts) -> Plan:
        return apply_overrides(apply_drafts(plan, drafts, self.overrides, self.report), self.naming, self.report)

    def _changes(self, plan: Plan, keys: Mapping[str, str]) -> list[Change]:
        """The changes since the package on disk. What its damaged files held is planned again from `source.json`."""
        if not self.previous:
            return []
        damaged = self.snapshot.damaged

        def planned() -> PackageContract:
            old = _from_source(self.package, self.name, self.snapshot, Diagnostics())
            return contracts_of(old._edited(old.plan(lambda _: lambda _: None), old.drafts))

        same = set() if damaged else {skill_id for skill_id, key in keys.items() if key in self.cache}
        before = read_contracts(self.package, damaged, None if "source.json" in damaged else planned, same)
        others = replace(plan, skills=[skill for skill in plan.skills if skill.id not in same])
        return compare(before, contracts_of(others), self.naming.excluded) if before else []


@lru_cache
def _tool_versions() -> dict[str, str]:
    return {name: version(name) for name in ("openapi-skillgen", "datamodel-code-generator", "ruff")}


def by_ids(plan: Plan, drafts: Drafts) -> Drafts:
    """Drafts as they are stored, under the names that skills and arguments were first given."""
    firsts = {skill.name: skill.request.first_names for skill in plan.skills}
    ids = {skill.name: skill.id for skill in plan.skills}
    return renamed_drafts(drafts, ids, lambda key, name: firsts.get(key, {}).get(name, name))


def from_document(
    request: Options, out: Path, *, name: str | None, force: bool, report: Diagnostics, project: bool = False
) -> Generation:
    """Loads, overlays and normalises a document. `request` has the locations as the user gave them."""
    if name is not None:
        check_name(name)
    loaded = load_document(request, report)
    source, document = normalise_document(loaded.bundled, request, report)
    package = out / (name or default_name(request.spec, document.title))
    for folder in (out, package):
        if os.path.lexists(folder) and not folder.is_dir():
            raise InputError("unwritable", folder, "This is a file, not a folder.", "Choose another --out or --name.")
    check_case(package)
    if project:
        check_import_name(package.name)
    recover(package)
    snapshot = Snapshot.take(package, read_manifest(package), force=force)
    generation = open_generation(package, package.name, source, document, request.recorded(package), snapshot, report)
    return replace(
        generation, cache=enabled_if_large(open_cache(snapshot.manifest), source), loaded=loaded, starts_project=project
    )


def from_package(package: Path, name: str, report: Diagnostics) -> Generation:
    """Starts from the package's copy of the document, so that nothing is fetched and no change of the API slips in."""
    generation = _from_source(package, name, Snapshot.take(package, read_manifest(package), force=False), report)
    return replace(generation, cache=enabled_if_large(open_cache(generation.previous), generation.source))


def _from_source(package: Path, name: str, snapshot: Snapshot, report: Diagnostics) -> Generation:
    assert snapshot.manifest, "a folder with files and no manifest is not ours"
    options = snapshot.manifest.options
    file, spec = package / "source.json", options.spec
    source = parse(read_file(file), str(file))
    document = normalise(source, str(file), spec if is_url(spec) else None, Diagnostics())
    return open_generation(package, name, source, document, options, snapshot, report, is_whole=False)


def normalise_document(bundled: Bundled, request: Options, report: Diagnostics) -> tuple[dict[str, Any], Document]:
    source, document = bundled.normalised(report)
    _check_operations_left(len(document.entries), request.spec, report, strict=request.strict)
    return source, document


def open_generation(
    package: Path,
    name: str,
    source: dict[str, Any],
    document: Document,
    options: Options,
    snapshot: Snapshot,
    report: Diagnostics,
    *,
    is_whole: bool = True,
) -> Generation:
    """Reads the overrides and drafts, names the skills, and drops the operations that the overrides exclude."""
    previous = snapshot.manifest
    overrides, drafts = load_overrides(package, snapshot.edits), load_drafts(package, snapshot.edits)
    history = previous.history if previous else History()
    naming = name_skills(document, history, overrides, report, is_whole=is_whole)
    if not naming.skills:
        raise InputError("no-operations", package / OVERRIDES_FILE, "Every skill is excluded.", "Exclude less.")
    if naming.excluded:
        source = without(source, naming.excluded)
        document = replace(document, entries=[entry for entry in document.entries if entry.key in naming.skills])
    return Generation(
        package=package,
        name=name,
        source=source,
        document=document,
        options=options,
        snapshot=snapshot,
        naming=naming,
        stored_overrides=overrides,
        stored_drafts=drafts,
        report=report,
    )


def plan_pair(
    old_spec: str,
    new_spec: str,
    *,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    overlays: Sequence[str] = (),
    follow_remote_refs: bool = False,
    spec_headers: Mapping[str, str] | None = None,
    spec_login: str = "",
    report: Diagnostics,
) -> tuple[Planned, Planned]:
    """Two documents as one package would follow from the first and then be updated to the second.

    The login is for one origin: the new document's or, if that is a file, the old one's.
    """
    login = login_for(new_spec if is_url(new_spec) else old_spec, spec_headers or {}, spec_login)

    def planned(spec: str, history: History) -> Planned:
        bundled = read_bundle(spec, include, exclude, overlays, follow_remote_refs, login=login, report=report)
        source, document = bundled.normalised(report)
        _check_operations_left(len(document.entries), spec, report, strict=False)
        naming = name_skills(document, history, Overrides(), report)
        return Planned(plan_package(document, "api", naming, report, lambda: None, BuildCache()), document, source)

    old = planned(old_spec, History())
    return old, planned(new_spec, old.plan.history)


def _versioned(plan: Plan, changes: Sequence[Change], history: History) -> Plan:
    """Steps each version by its changes. A skill that returns may have changed in any way, so its step is major."""
    by_operation = defaultdict(list)
    for change in changes:
        by_operation[change.operation, change.skill].append(change)
    returned = {given.id for given in history.retired.values() if given.version}
    for skill in (skill for skill in plan.skills if skill.id in returned):
        by_operation[skill.operation, skill.name].append(Change(skill.operation, skill.name, "breaking", "back", ""))
    skills = [
        replace(one, version=next_version(one.version, by_operation[one.operation, one.name])) for one in plan.skills
    ]
    return replace(plan, skills=skills)


def _check_operations_left(left: int, spec: str, report: Diagnostics, *, strict: bool) -> None:
    place = public_url(spec) if is_url(spec) else spec
    if not left:
        raise InputError("no-operations", place, "Every operation was skipped.", "Mend the errors above.")
    if strict and report.errors:
        raise InputError("strict", place, "Some operations were skipped.", "Mend or --exclude them, or drop --strict.")
