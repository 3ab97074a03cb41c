"""Writing to the terminal. Results go to stdout, and everything else to stderr."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import typer

from skillgen.support.diagnostics import Diagnostic, Diagnostics

if TYPE_CHECKING:
    from skillgen.pipeline.generate import Stage

_MAX_WARNINGS = 3  # of each kind
_REFRESH_SECONDS = 0.1


def without_controls(text: str) -> str:
    """Put a space in place of each character that a terminal would act on."""
    return "".join(char if char.isprintable() else " " for char in text)


def note(text: object) -> None:
    typer.echo(str(text), err=True)


def note_lines(lines: Iterable[str]) -> None:
    for line in lines:
        note(without_controls(line))


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        typer.echo(without_controls(line))


def print_json(value: Any) -> None:
    from skillgen_runtime.common import jsonio

    typer.echo(jsonio.dumps(value, indent=2))


def print_result(as_json: bool, value: Any, lines: Iterable[str]) -> None:
    if as_json:
        print_json(value)
    else:
        print_lines(lines)


def diagnostic_lines(found: Iterable[Diagnostic], limit: int, *, verbose: bool) -> Iterator[str]:
    """Yield every error, and at most `limit` warnings of each kind unless `verbose`."""
    seen: Counter[str] = Counter()
    for one in found:
        seen[one.code] += one.severity == "warning" and not verbose
        if seen[one.code] <= limit:
            yield str(one)
    for code, number in seen.items():
        if number > limit:
            yield f"warning[{code}]: {number - limit:,} more like this; --verbose shows them."


def show_report(report: Diagnostics, *, verbose: bool) -> None:
    note_lines(diagnostic_lines(report.warnings, _MAX_WARNINGS, verbose=verbose))
    note_lines(map(str, report.errors))


@contextmanager
def progress() -> Iterator["Stage"]:
    """Show a bar for each stage of a generation, if stderr is a terminal."""
    if not sys.stderr.isatty():
        yield lambda _: lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TaskID

    columns = (SpinnerColumn(), *Progress.get_default_columns()[:3])
    # A thread that refreshed the bars would keep the work from being shared out over processes.
    with Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False) as bars:
        shown = 0.0

        def advance(task: TaskID, share: float) -> None:
            nonlocal shown
            bars.advance(task, share)
            if time.monotonic() > shown + _REFRESH_SECONDS:
                shown = time.monotonic()
                bars.refresh()

        def stage(title: str) -> Callable[[float], None]:
            for finished in bars.task_ids:
                bars.update(finished, completed=1)
            return partial(advance, bars.add_task(title, total=1))

        yield stage
