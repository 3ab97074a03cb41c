"""`skillgen report` and `replay`."""

import re
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillgen.cli.output import counted, note, print_json, printable, refuse
from skillgen.cli.route import EmbedderOption
from skillgen.cli.skills import loading

if TYPE_CHECKING:
    from skillgen.tools.traces.replay import Replay

_HELP = "A trace file. Those that were rotated out of it are read too."
_MAX_SHOWN = 40


def report(
    traces: Annotated[list[Path], typer.Argument(metavar="TRACE...", help=_HELP)],
    out: Annotated[Path, typer.Option(help="The HTML file to write.")] = Path("report.html"),
    evaluation: Annotated[Path | None, typer.Option("--eval", help="What `skillgen eval --json` printed.")] = None,
    package: Annotated[list[Path] | None, typer.Option(help="List its uncalled skills too. Repeatable.")] = None,
    since: Annotated[
        str | None, typer.Option(help="Leave out older records: 30m, 12h, 7d, or a date and time.")
    ] = None,
    request: Annotated[
        list[str] | None, typer.Option(help="A trace id whose chain the page must hold. Repeatable.")
    ] = None,
) -> None:
    """Write a dashboard of a trace, as one HTML file that works offline."""
    from skillgen.tools.traces.page import build_page
    from skillgen.tools.traces.records import TraceFiles

    with loading():
        trace = TraceFiles(traces)
        if out.resolve() in [file.resolve() for file in (*trace.files, *filter(None, [evaluation]))]:
            refuse(f"error: --out would overwrite {out}, which is being read.")
        page = build_page(trace, evaluation, package or (), request or (), _moment(since) if since else None)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.touch(mode=0o600)  # it holds what the trace holds
        out.write_bytes(page.html)
    except OSError as error:
        refuse(f"error: {out} cannot be written: {error.strerror}.")
    for text in page.notes:
        note(printable(f"warning: {text}"))
    typer.echo(f"Wrote {out}: {counted(page.records, 'record')}, {len(page.html) / 1e6:.1f} MB.")


def _moment(text: str) -> datetime:
    if ago := re.fullmatch(r"([0-9]{1,5})([mhd])", text):
        return datetime.now(UTC) - timedelta(minutes=int(ago[1]) * {"m": 1, "h": 60, "d": 1440}[ago[2]])
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        refuse("error: --since must be like 30m, 12h, 7d or 2030-01-31T09:30 (UTC).")
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def replay(
    trace: Annotated[Path, typer.Argument(metavar="TRACE", help=_HELP)],
    packages: Annotated[list[Path], typer.Argument(metavar="PKG...", help="The packages that were loaded together.")],
    embedder: EmbedderOption = None,
    save_misroutes: Annotated[
        bool, typer.Option("--save-misroutes", help="Make eval cases of the requests that feedback corrected.")
    ] = False,
    save: Annotated[
        list[str] | None, typer.Option(help="Make an eval case of one request: ID, or ID=SKILL. Repeatable.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Run a trace's requests through packages, offline. Exits 1 on a regression, or if nothing can be replayed."""
    from skillgen.tools.traces import cases
    from skillgen.tools.traces.records import TraceFiles
    from skillgen.tools.traces.replay import replay, survey

    with loading():
        files = TraceFiles([trace])
        names, feedback = survey(files, packages)
        outcome = replay(files, names, feedback, embedder)
        if save or save_misroutes:
            counts = cases.save_cases(files, names, feedback, save or (), misroutes=save_misroutes)
            for folder, saved in zip(packages, counts.values(), strict=True):
                then = " `skillgen draft` makes variants of them." if saved else ""
                note(f"Added {counted(saved, 'case')} to {folder / cases.FILE}.{then}")
    if names.absent:
        absent = printable(", ".join(names.absent[:10]))
        note(f"warning: The trace also has records of {absent}. Give every package: routing depends on them all.")
    for text in files.notes:
        note(f"warning: {text}")
    regressions = sum(one.count for one in outcome.findings if one.severity == "regression")
    if as_json:
        sums = {"replayed": outcome.replayed, "unchanged": outcome.unchanged, "regressions": regressions}
        rest = {"unreplayable": dict(outcome.unreplayable), "skipped_lines": files.damaged + files.newer}
        print_json(sums | rest | {"findings": list(map(asdict, outcome.findings))})
    else:
        _show(outcome, regressions)
    raise typer.Exit(bool(regressions or not outcome.replayed))


def _show(outcome: "Replay", regressions: int) -> None:
    findings = outcome.findings
    for one in findings[:_MAX_SHOWN]:
        typer.secho(
            printable(f"{one.severity} in {one.what}, {one.skill}: {one.message}"), bold=one.severity == "regression"
        )
        typer.echo(
            printable(f"    {counted(one.count, 'record')}, as in {one.traces[0]}  {one.example[:400]}".rstrip())
        )
    if findings[_MAX_SHOWN:]:
        typer.echo(f"And {len(findings) - _MAX_SHOWN:,} more, which --json lists.")
    changed = outcome.replayed - outcome.unchanged
    typer.echo(
        f"Replayed {counted(outcome.replayed, 'record')}: {changed:,} changed, {counted(regressions, 'regression')}."
    )
    if outcome.unreplayable:
        typer.echo(f"Could not replay {outcome.unreplayable.total():,}:")
    for reason, count in outcome.unreplayable.most_common():
        typer.echo(f"  {count:>7,}  {reason}")
