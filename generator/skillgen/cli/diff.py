"""`skillgen diff`."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from skillgen.cli.output import counted, print_json, printable, refuse
from skillgen.cli.progress import progress, show_report
from skillgen.support.diagnostics import Diagnostics, InputError

if TYPE_CHECKING:
    from skillgen.diff.model import Change

_HEADINGS = {"breaking": "Breaking", "review": "To review", "additive": "Additive", "cosmetic": "Cosmetic"}
_COLOURS = {"breaking": "red", "review": "yellow", "additive": "green", "cosmetic": None}
_MAX_NAMED = 3


def diff(
    old_spec: Annotated[str, typer.Argument(help="The earlier document: a JSON or YAML file, or a URL.")],
    new_spec: Annotated[str, typer.Argument(help="The later document.")],
    as_json: Annotated[
        bool, typer.Option("--json", help="Print an array with every change of every operation.")
    ] = False,
    include: Annotated[
        list[str] | None,
        typer.Option(help="Only operations with this tag, path, method or operationId. Repeatable; * is a wildcard."),
    ] = None,
    exclude: Annotated[list[str] | None, typer.Option(help="Leave out what matches, as in --include.")] = None,
    overlay: Annotated[
        list[str] | None, typer.Option(help="An OpenAPI Overlay file or URL, applied to both documents. Repeatable.")
    ] = None,
    follow_remote_refs: Annotated[
        bool, typer.Option("--follow-remote-refs", help="Follow references to absolute paths and other hosts.")
    ] = False,
    verbose: Annotated[bool, typer.Option("--verbose", help="Show every warning.")] = False,
) -> None:
    """Say what changed between two documents, as an agent would feel it. Exits 1 on a breaking change."""
    from skillgen.diff.compare import compare
    from skillgen.diff.contract import contracts_of
    from skillgen.diff.documents import unfelt_changes, with_unreadable
    from skillgen.diff.model import ordered
    from skillgen.pipeline.generate import plan_pair

    report = Diagnostics()
    try:
        with progress() as stage:
            stage("Comparing")
            old, new = plan_pair(
                old_spec,
                new_spec,
                include=include or [],
                exclude=exclude or [],
                overlays=overlay or [],
                follow_remote_refs=follow_remote_refs,
                report=report,
            )
            changes = compare(contracts_of(old.plan), contracts_of(new.plan))
    except InputError as problem:
        refuse("\n".join(map(str, (*report.errors, problem))))
    show_report(report, verbose=verbose)
    old_file, new_file = (one.document.entries[0].place.partition("#")[0] for one in (old, new))
    errors = [error for error in report.errors if old_file == new_file or error.place.partition("#")[0] != old_file]
    unfelt = unfelt_changes(old.plan, new.plan, old.source, new.source, changes)
    changes = ordered([*with_unreadable(changes, errors, new.plan), *unfelt])
    if as_json:
        print_json([change_as_json(change) for change in changes])
    else:
        typer.echo("\n".join(_lines(changes)))
    raise typer.Exit(any(change.severity == "breaking" for change in changes))


def change_as_json(change: "Change") -> dict[str, str]:
    return {key: getattr(change, key) for key in ("operation", "severity", "kind", "message")}


def _lines(changes: Sequence["Change"]) -> Iterator[str]:
    """Under each severity, the changes are listed below the operations that have them."""
    from skillgen.diff.model import grouped

    counts: Counter[str] = Counter()
    for severity, heading in _HEADINGS.items():
        sections = defaultdict(list)
        for message, members in grouped(change for change in changes if change.severity == severity):
            sections[tuple(dict.fromkeys(change.operation for change in members))].append(message)
            counts[severity] += 1
        if sections:
            yield typer.style(f"{heading} ({counts[severity]:,})", fg=_COLOURS[severity], bold=True)
            for operations in sorted(sections, key=lambda found: (-len(found), found[0].partition(" ")[::-1])):
                rest = len(operations) - _MAX_NAMED
                title = ", ".join(operations[:_MAX_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")
                title, messages = f"  {typer.style(printable(title), bold=True)}", sections[operations]
                if len(messages) == 1 and len(operations[0] + messages[0]) < 110 and len(operations) == 1:
                    yield f"{title}: {messages[0]}"
                else:
                    yield from (title, *(f"    - {message}" for message in messages))
            yield ""
    totals = ", ".join(f"{number:,} {severity}" for severity, number in counts.items())
    touched = counted(len({change.operation for change in changes}), "operation")
    yield f"{counted(counts.total(), 'change')} in {touched}: {totals}." if changes else "No changes."
