"""The pipeline: read, plan, render, write."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from skillgen.emit.manifest import Manifest, Options, make_manifest, read_manifest
from skillgen.emit.render import fill, render_package
from skillgen.emit.writer import check_ours, recover, write_package
from skillgen.plan.drafted import apply_drafts
from skillgen.plan.drafts import FILE_NAME as DRAFTS_FILE
from skillgen.plan.drafts import Drafts, read_drafts
from skillgen.plan.model import Plan
from skillgen.plan.names import is_reserved
from skillgen.plan.overrides import Overrides, read_overrides
from skillgen.plan.package import plan_package
from skillgen.plan.words import shorten, split, wordset
from skillgen.spec.diagnostics import Problem, Report
from skillgen.spec.load import is_url, public_url, read_file
from skillgen.spec.normalise import Document, normalise
from skillgen.spec.parse import parse
from skillgen.spec.read import read_document
from skillgen_runtime._package import Package

Stage = Callable[[str], Callable[[float], None]]
"""Announces a stage of the work, and returns a function that is told each share of it as it is done."""

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,63}")
_GENERIC = wordset("openapi swagger spec specs api docs doc documentation index schema json yaml yml rest the")


@dataclass(frozen=True, kw_only=True)
class Generation:
    """A document that has been read, and the package that it is to become. Raises Problem with nothing written."""

    package: Path
    name: str
    source: dict[str, Any]
    document: Document
    options: Options
    previous: Manifest | None
    overrides: Overrides
    drafts: Drafts
    force: bool
    report: Report

    @property
    def has_edits(self) -> bool:
        """Whether the overrides or the drafts have changed since the package was written."""
        now = (self.overrides.fingerprint(), self.drafts.fingerprint())
        return self.previous is None or now != (self.previous.overrides, self.previous.drafts)

    def plan(self, stage: Stage, *, strict: bool = False) -> Plan:
        """From the document and the overrides. `write` lays the drafts over it."""
        given = {key: skill.name for key, skill in self.previous.skills.items()} if self.previous else {}
        advance = partial(stage("Planning skills"), 1 / len(self.document.entries))
        plan = plan_package(self.document, self.name, self.overrides, given, self.report, advance)
        _check_left(len(plan.skills), self.options.spec, self.report, strict=strict)
        return plan

    def write(self, plan: Plan, stage: Stage, new_drafts: Drafts | None = None) -> Plan:
        drafts = new_drafts or self.drafts
        plan = apply_drafts(plan, drafts, self.overrides, self.report)
        files = render_package(plan, self.source, stage("Generating models"))
        stage("Writing")
        write_package(
            self.package,
            files,
            {"overrides.yaml": fill("overrides.yaml", skill=plan.skills[0])},
            partial(make_manifest, plan, self.options, self.overrides, drafts),
            self.previous,
            force=self.force,
            replacing={DRAFTS_FILE: drafts.as_yaml()} if drafts != self.drafts else {},
        )
        return plan


def from_document(
    spec: str,
    out: Path,
    *,
    name: str | None,
    include: Sequence[str],
    exclude: Sequence[str],
    follow_remote_refs: bool,
    strict: bool,
    force: bool,
    report: Report,
) -> Generation:
    if name is not None and (not _NAME.fullmatch(name) or is_reserved(name.lower())):
        raise Problem(
            "bad-name", "--name", f"{name[:80]!r} cannot be imported.", f"Try --name {_default_name(name, '')}."
        )
    source, document = read_document(spec, include, exclude, follow_anywhere=follow_remote_refs, report=report)
    _check_left(len(document.entries), spec, report, strict=strict)
    stem = PurePosixPath(public_url(spec) if is_url(spec) else Path(spec).as_posix()).stem
    package = out / (name or _default_name(stem, document.title))
    if os.path.lexists(package) and not package.is_dir():
        raise Problem("unwritable", package, "This is a file, not a folder.", "Choose another --out or --name.")
    recover(package)
    options = Options(
        spec=_recorded(spec, package),
        include=list(include),
        exclude=list(exclude),
        follow_remote_refs=follow_remote_refs,
    )
    return _generation(package, source, document, options, read_manifest(package), force=force, report=report)


def from_package(package: Path, report: Report) -> Generation:
    """From the package's own copy of the document, so that nothing is fetched and no change of the API slips in."""
    recover(package)
    found, previous = Package(package), read_manifest(package)
    source = found.read("source.json")
    check_ours(package, previous)
    assert previous, "a folder with files and no manifest is not ours"
    spec = previous.options.spec
    document = normalise(source, str(package / "source.json"), spec if is_url(spec) else None, Report())
    generation = _generation(package, source, document, previous.options, previous, force=True, report=report)
    return replace(generation, name=found.name, force=False)  # the folder may have been renamed


def _generation(
    package: Path,
    source: dict[str, Any],
    document: Document,
    options: Options,
    previous: Manifest | None,
    *,
    force: bool,
    report: Report,
) -> Generation:
    if not force:
        check_ours(package, previous)
    return Generation(
        package=package,
        name=package.name,
        source=source,
        document=document,
        options=options,
        previous=previous,
        overrides=load_overrides(package),
        drafts=load_drafts(package),
        force=force,
        report=report,
    )


def _check_left(left: int, spec: str, report: Report, *, strict: bool) -> None:
    place = public_url(spec) if is_url(spec) else spec
    if not left:
        raise Problem("no-operations", place, "Every operation was skipped.", "Mend the errors above.")
    if strict and report.errors:
        raise Problem("strict", place, "Some operations were skipped.", "Mend or --exclude them, or drop --strict.")


def _default_name(stem: str, title: str) -> str:
    """The file's name, or the API's title when the file is just called openapi.yaml."""
    options = (
        [word for word in split(text) if word not in _GENERIC and not re.fullmatch(r"v?\d+", word)]
        for text in (stem, title)
    )
    name = shorten(next(filter(None, options), ["api"]), 40)
    name = name if name[0].isalpha() else f"api_{name}"
    return f"{name}_api" if is_reserved(name) or name in sys.stdlib_module_names else name


def load_overrides(package: Path) -> Overrides:
    return read_overrides(*_stored(package / "overrides.yaml"))


def load_drafts(package: Path) -> Drafts:
    return read_drafts(*_stored(package / DRAFTS_FILE))


def _stored(file: Path) -> tuple[Any, str]:
    content = read_file(file, str(file)) if file.exists() else b""
    return parse(content + b"\n#", str(file)), str(file)  # the comment makes an empty file valid


def _recorded(spec: str, package: Path) -> str:
    if is_url(spec):
        return public_url(spec)
    try:
        return Path(os.path.relpath(spec, package)).as_posix()
    except ValueError:  # on another drive
        return Path(spec).name
