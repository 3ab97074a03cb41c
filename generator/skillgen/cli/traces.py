"""The commands that read a trace: `report` and `replay`."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated

import typer

from skillgen.cli import options
from skillgen.cli.errors import refuse, writing
from skillgen.cli.output import note, note_lines, print_json
from skillgen.tools.text import counted

_HELP = "A trace file. Those that were rotated out of it are read too."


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

    trace = TraceFiles(traces)
    if out.resolve() in [file.resolve() for file in (*trace.files, *filter(None, [evaluation]))]:
        refuse(f"--out would overwrite {out}, which is being read.")
    page = build_page(trace, evaluation, package or (), request or (), _moment(since) if since else None)
    with writing(out):
        out.parent.mkdir(parents=True, exist_ok=True)
        out.touch(mode=0o600)  # it holds what the trace holds
        out.write_bytes(page.html)
    note_lines(f"warning: {text}" for text in page.notes)
    typer.echo(f"Wrote {out}: {counted(page.records, 'record')}, {len(page.html) / 1e6:.1f} MB.")


def _moment(text: str) -> datetime:
    if ago := re.fullmatch(r"([0-9]{1,5})([mhd])", text):
        return datetime.now(UTC) - timedelta(minutes=int(ago[1]) * {"m": 1, "h": 60, "d": 1440}[ago[2]])
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        refuse("--since must be like 30m, 12h, 7d or 2030-01-31T09:30 (UTC).")
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def replay(
    trace: Annotated[Path, typer.Argument(metavar="TRACE", help=_HELP)],
    packages: Annotated[list[Path], typer.Argument(metavar="PKG...", help="The packages that were loaded together.")],
    embedder: options.Embedder = None,
    save_misroutes: Annotated[
        bool, typer.Option("--save-misroutes", help="Make eval cases of the requests that feedback corrected.")
    ] = False,
    save: Annotated[
        list[str] | None, typer.Option(help="Make an eval case of one request: ID, or ID=SKILL. Repeatable.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Run a trace's requests through packages, offline. Exits 1 on a regression, or if nothing can be replayed."""
    from skillgen.cli.views import evaluations as view
    from skillgen.tools.traces import cases
    from skillgen.tools.traces.replay import Replay

    if not (save or save_misroutes):  # nothing is written to an installed package
        packages = list(map(options.installed_folder, packages))
    replayed = Replay(trace, packages, embedder)
    if save or save_misroutes:
        counts = cases.save_cases(replayed, save or (), misroutes=save_misroutes)
        for folder, saved in zip(packages, counts, strict=True):
            then = " `skillgen draft` makes variants of them." if saved else ""
            note(f"Added {counted(saved, 'case')} to {folder / cases.FILE}.{then}")
    note_lines(f"warning: {text}" for text in replayed.warnings())
    if as_json:
        print_json(replayed.as_json())
    else:
        view.show_replay(replayed)
    raise typer.Exit(bool(replayed.regressions or not replayed.replayed))
