"""The command that checks a package against a real server."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillgen.cli import options
from skillgen.cli.errors import refuse, refusing, writing
from skillgen.cli.output import note_lines, print_result, progress
from skillgen.tools.text import counted
from skillgen_runtime.cli.inputs import read_context

if TYPE_CHECKING:
    from skillgen_runtime.testing.verifying.reads import Finding

_OUTCOMES = {"works": "work", "unreached": "not reached", "departs": "depart", "fails": "fail"}


def verify(
    package: options.PackageFolder,
    base_url: options.BaseUrl = None,
    fix: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write an overlay that makes the document allow what was seen.")
    ] = None,
    also: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SKILL",
            help="Call this read too, though it is not by GET or HEAD. Repeatable.",
            autocompletion=options.completing("name", "read"),
        ),
    ] = None,
    rate: Annotated[float, typer.Option(help="The most calls a second.")] = 10,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 on a departure too.")] = False,
    context: options.Context = None,
    timeout: options.Timeout = 10,
    as_json: options.Json = False,
) -> None:
    """Call the read skills on a real server, and report where it departs from its document. Exits 1 if one fails."""
    if not rate >= 0.001:
        refuse("--rate must be at least 0.001 calls a second.")

    from skillgen.tools.verifying.fixing import FixFile
    from skillgen_runtime.client.package import Package
    from skillgen_runtime.testing.verifying.opening import WrongServerError
    from skillgen_runtime.testing.verifying.verifier import Verifier

    verifier = Verifier(
        Package(package), base_url, also=also or (), rate=rate, timeout=timeout, context=read_context(context)
    )
    fixes = FixFile(package, fix) if fix else None
    with refusing(WrongServerError), progress() as stage:
        findings = verifier.run(stage("Calling"))
    rows = [{key: getattr(one, key) for key in ("name", "operation", "outcome", "detail")} for one in findings]
    print_result(as_json, rows, _lines(findings))
    outcomes = {finding.outcome for finding in findings}
    if outcomes <= {"unreached"}:
        note_lines(["No read was reached, so nothing was checked."])
    if fix and fixes:
        with writing(fix):
            added = fixes.add(findings)
        note_lines([f"Wrote {counted(added, 'action')} to {fix}." if added else f"There is nothing to add to {fix}."])
        if fix.exists() and "departs" in outcomes:
            note_lines([f"Review it, and then run: {shlex.join(fixes.update_command)}"])
    raise typer.Exit("fails" in outcomes or (strict and "departs" in outcomes))


def _lines(findings: Sequence["Finding"]) -> Iterator[str]:
    """What needs attention comes last, next to the totals."""
    for finding in sorted(findings, key=lambda one: list(_OUTCOMES).index(one.outcome)):
        yield f"{finding.outcome:<10}{finding.name}  ({finding.operation})"
        if finding.detail:
            yield f"{'':<12}{finding.detail}"
    counts = Counter[str](finding.outcome for finding in findings)
    yield f"Of {counted(len(findings), 'read')}: " + ", ".join(
        f"{counts[key]:,} {word}" for key, word in _OUTCOMES.items()
    )
