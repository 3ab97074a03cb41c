"""Progress and diagnostics of a generation, on stderr."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from skillgen.cli.output import note
from skillgen.spec.diagnostics import Report

if TYPE_CHECKING:
    from skillgen.generate import Stage

_WARNINGS_SHOWN = 3  # of each kind


@contextmanager
def progress() -> Iterator["Stage"]:
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn

    columns = (SpinnerColumn(), *Progress.get_default_columns()[:3])
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bars:

        def stage(title: str) -> Callable[[float], None]:
            for finished in bars.task_ids:
                bars.update(finished, completed=1)
            task = bars.add_task(title, total=1)
            return lambda share: bars.advance(task, share)

        yield stage


def show_report(report: Report, *, verbose: bool) -> None:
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
