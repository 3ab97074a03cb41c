"""`skillgen from-openapi`."""

import json
import shlex
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillgen.cli.output import counted, note, refuse
from skillgen.spec.diagnostics import Problem, Report

if TYPE_CHECKING:
    from skillgen.generate import Stage
    from skillgen.plan.model import Plan

_WARNINGS_SHOWN = 3  # of each kind


def from_openapi(
    spec: Annotated[str, typer.Argument(help="A Swagger 2.0 or OpenAPI 3 document: a JSON or YAML file, or a URL.")],
    out: Annotated[Path, typer.Option(help="The package is written to OUT/NAME.")] = Path("generated_skills"),
    name: Annotated[str | None, typer.Option(help="The package's name. Default: from the file name or title.")] = None,
    include: Annotated[
        list[str] | None,
        typer.Option(help="Only operations with this tag, path, method or operationId. Repeatable; * is a wildcard."),
    ] = None,
    exclude: Annotated[list[str] | None, typer.Option(help="Leave out what matches, as in --include.")] = None,
    follow_remote_refs: Annotated[
        bool, typer.Option("--follow-remote-refs", help="Follow references to absolute paths and other hosts.")
    ] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Write nothing if an operation must be skipped.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Overwrite files that skillgen did not write.")] = False,
    verbose: Annotated[bool, typer.Option("--verbose", help="Show every warning.")] = False,
) -> None:
    """Generate a package of skills, with its tests, from an OpenAPI document."""
    from skillgen.generate import generate

    report = Report()
    try:
        with _progress() as stage:
            package, plan = generate(
                spec,
                out,
                name=name,
                include=include or [],
                exclude=exclude or [],
                follow_remote_refs=follow_remote_refs,
                strict=strict,
                force=force,
                report=report,
                stage=stage,
            )
    except Problem as problem:
        refuse("\n".join(map(str, (*report.errors, problem))))
    _show_report(report, verbose=verbose)
    typer.echo(_summary(package, plan, len(report.errors)))


@contextmanager
def _progress() -> Iterator["Stage"]:
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn

    columns = (SpinnerColumn(), *Progress.get_default_columns()[:3])
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as progress:

        def stage(title: str) -> Callable[[float], None]:
            for finished in progress.task_ids:
                progress.update(finished, completed=1)
            task = progress.add_task(title, total=1)
            return lambda share: progress.advance(task, share)

        yield stage


def _show_report(report: Report, *, verbose: bool) -> None:
    seen: Counter[str] = Counter()
    for warning in report.warnings:
        seen[warning.code] += 1
        if verbose or seen[warning.code] <= _WARNINGS_SHOWN:
            note(warning)
    for code, number in seen.items():
        if number > _WARNINGS_SHOWN and not verbose:
            note(f"warning[{code}]: {number - _WARNINGS_SHOWN:,} more like this; --verbose shows them.")
    for error in report.errors:
        note(error)


def _summary(package: Path, plan: "Plan", skipped: int) -> str:
    effects = Counter(skill.effect for skill in plan.skills)
    kinds = ", ".join(f"{effects[effect]:,} {effect}" for effect in ("read", "write", "destructive") if effects[effect])
    folder = shlex.quote(str(package))
    first = min(plan.skills, key=lambda skill: (skill.effect != "read", len(skill.request.wanted), len(skill.path)))
    command = f"skillgen show {folder} {first.name}"
    if first.effect == "read":
        arguments = {name: value for name, value in first.examples[0].arguments.items() if name in first.request.wanted}
        command = f"skillgen call {folder} {first.name}"
        command += f" --args {shlex.quote(json.dumps(arguments))}" if arguments else ""
        command += "" if first.hosts else " --base-url URL"
    lines = [
        f"Wrote {counted(len(plan.skills), 'skill')} to {package} ({kinds}).",
        f"Skipped {counted(skipped, 'operation')}; the errors above say why." if skipped else "",
        f"The settings that they need are in {package / 'README.md'}. Next:",
        *(f"  {line}" for line in (f"skillgen list {folder}", f"pytest {folder}", command)),
    ]
    return "\n".join(filter(None, lines))
