"""The pipeline: read, plan, render, write."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path, PurePosixPath

from skillgen.emit.manifest import Options, make_manifest, read_manifest
from skillgen.emit.render import fill, render_package
from skillgen.emit.writer import check_ours, recover, write_package
from skillgen.plan.model import Plan
from skillgen.plan.names import is_reserved
from skillgen.plan.overrides import Overrides, read_overrides
from skillgen.plan.package import plan_package
from skillgen.plan.words import shorten, split, wordset
from skillgen.spec.diagnostics import Problem, Report
from skillgen.spec.load import is_url, public_url, read_file
from skillgen.spec.parse import parse
from skillgen.spec.read import read_document

Stage = Callable[[str], Callable[[float], None]]
"""Announces a stage of the work, and returns a function that is told each share of it as it is done."""

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,63}")
_GENERIC = wordset("openapi swagger spec specs api docs doc documentation index schema json yaml yml rest the")


def generate(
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
    stage: Stage,
) -> tuple[Path, Plan]:
    """Write a package and return its folder and plan, or raise Problem with nothing written."""
    if name is not None and (not _NAME.fullmatch(name) or is_reserved(name.lower())):
        raise Problem(
            "bad-name", "--name", f"{name[:80]!r} cannot be imported.", f"Try --name {_default_name(name, '')}."
        )
    stage("Reading")
    source, document = read_document(spec, include, exclude, follow_anywhere=follow_remote_refs, report=report)
    _check_left(len(document.entries), spec, report, strict=strict)
    package = out / (
        name
        or _default_name(
            PurePosixPath(public_url(spec) if is_url(spec) else Path(spec).as_posix()).stem, document.title
        )
    )
    if os.path.lexists(package) and not package.is_dir():
        raise Problem("unwritable", package, "This is a file, not a folder.", "Choose another --out or --name.")
    recover(package)
    previous = read_manifest(package)
    if not force:
        check_ours(package, previous)

    given = {operation: skill.name for operation, skill in previous.skills.items()} if previous else {}
    advance = partial(stage("Planning skills"), 1 / len(document.entries))
    overrides = load_overrides(package)
    plan = plan_package(document, package.name, overrides, given, report, advance)
    _check_left(len(plan.skills), spec, report, strict=strict)
    files = render_package(plan, source, stage("Generating models"))

    stage("Writing")
    options = Options(
        spec=_recorded(spec, package),
        include=list(include),
        exclude=list(exclude),
        follow_remote_refs=follow_remote_refs,
    )
    starters = {"overrides.yaml": fill("overrides.yaml", skill=plan.skills[0])}
    write_package(package, files, starters, partial(make_manifest, plan, options, overrides), previous, force=force)
    return package, plan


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
    file = package / "overrides.yaml"
    content = read_file(file, str(file)) if file.exists() else b""
    return read_overrides(parse(content + b"\n#", str(file)), str(file))  # the comment makes an empty file valid


def _recorded(spec: str, package: Path) -> str:
    if is_url(spec):
        return public_url(spec)
    try:
        return Path(os.path.relpath(spec, package)).as_posix()
    except ValueError:  # on another drive
        return Path(spec).name
