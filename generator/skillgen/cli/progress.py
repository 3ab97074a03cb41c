"""Progress and diagnostics of a generation, on stderr."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from skillgen.cli.output import note
from skillgen.support.diagnostics import Diagnostics

if TYPE_CHECKING:
    from skillgen.pipeline.generate import Stage

_WARNINGS_SHOWN = 3  # of each kind
_REFRESH_SECONDS = 0.1


@contextmanager
def progress() -> Iterator["Stage"]:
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


def show_report(report: Diagnostics, *, verbose: bool) -> None:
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
