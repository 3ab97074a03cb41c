"""A new package, an update, and the changes between two documents."""

import json
import os
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from skillgen.cli.output import print_lines, without_controls
from skillgen.diff.model import SEVERITIES, Change, grouped
from skillgen.tools.text import counted, listed, tally
from skillgen_runtime.contract import EFFECTS

if TYPE_CHECKING:
    from skillgen.plan.model import Plan
    from skillgen.tools.review.pull import Proposal

_HEADINGS = {"breaking": "Breaking", "review": "To review", "additive": "Additive", "cosmetic": "Cosmetic"}
_COLOURS = {"breaking": "red", "review": "yellow", "additive": "green", "cosmetic": None}
_MAX_NAMED, _MAX_CHANGES, _MAX_FILES = 3, 30, 10


def show_generated(package: Path, plan: "Plan", skipped: int, *, is_project: bool) -> None:
    kinds = tally(Counter(skill.effect for skill in plan.skills), EFFECTS)
    folder = shlex.quote(str(package))
    first = min(plan.skills, key=lambda skill: (skill.effect != "read", len(skill.request.wanted), len(skill.path)))
    command = f"skillgen show {folder} {first.name}"
    if first.effect == "read":
        arguments = {name: value for name, value in first.examples[0].arguments.items() if name in first.request.wanted}
        command = f"skillgen call {folder} {first.name}"
        command += f" --args {shlex.quote(_readable_json(arguments))}" if arguments else ""
        command += "" if first.hosts else " --base-url URL"
    typer.echo(f"Wrote {counted(len(plan.skills), 'skill')} to {package} ({kinds}).")
    if skipped:
        typer.echo(f"Skipped {counted(skipped, 'operation')}; the errors above say why.")
    if lowered := [skill for skill in plan.skills if skill.lowered_from]:
        typer.echo(f"To review: rules in overrides.yaml lower the effect of {counted(len(lowered), 'skill')}.")
        print_lines(f"  {skill.name}: {skill.effect}, from {skill.lowered_from}" for skill in lowered)
    typer.echo(f"The settings that they need are in {package / 'README.md'}. Next:")
    typer.echo(f"  skillgen list {folder}\n  pytest {folder}\n  {command}")
    if is_project:
        typer.echo(f"  pip wheel --no-deps --wheel-dir dist {shlex.quote(os.path.join(package, ''))}")


def _readable_json(value: object) -> str:
    """Write JSON that keeps any script as it is, and escapes only what a terminal would act on."""
    text = json.dumps(value, ensure_ascii=False)
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in text)


def change_json(change: Change) -> dict[str, str]:
    return {key: getattr(change, key) for key in ("operation", "severity", "kind", "message")}


def diff_lines(changes: Sequence[Change]) -> Iterator[str]:
    """List the changes under each severity, below the operations that have them."""
    counts: Counter[str] = Counter()
    for severity, heading in _HEADINGS.items():
        sections = defaultdict(list)
        for message, members in grouped(change for change in changes if change.severity == severity):
            sections[tuple(dict.fromkeys(change.operation for change in members))].append(message)
            counts[severity] += 1
        if sections:
            yield typer.style(f"{heading} ({counts[severity]:,})", fg=_COLOURS[severity], bold=True)
            for operations in sorted(sections, key=lambda found: (-len(found), found[0].partition(" ")[::-1])):
                title = "  " + typer.style(without_controls(listed(operations, _MAX_NAMED)), bold=True)
                messages = sections[operations]
                if len(messages) == 1 and len(operations[0] + messages[0]) < 110 and len(operations) == 1:
                    yield f"{title}: {messages[0]}"
                else:
                    yield from (title, *(f"    - {message}" for message in messages))
            yield ""
    touched = counted(len({change.operation for change in changes}), "operation")
    totals = f"{counted(counts.total(), 'change')} in {touched}: {tally(counts, SEVERITIES)}."
    yield totals if changes else "No changes."


def update_json(files: list[str], changes: list[Change], proposal: "Proposal | None") -> dict[str, Any]:
    rows = [change_json(change) | {"skill": change.skill} for change in changes]
    pull = proposal and {
        "title": proposal.review.title,
        "tests": proposal.review.tests and asdict(proposal.review.tests),
        "outcome": proposal.outcome,
    }
    return {"stale": bool(files), "files": files, "changes": rows, "pull_request": pull}


def _change_lines(found: list[Change], *, verbose: bool) -> Iterator[str]:
    """The changes in brief. Every lowered effect is named, since each lets a call through with fewer guards."""
    lowered = [change for change in found if change.kind == "effect-lowered"]
    groups = grouped(change for change in found if change.kind != "effect-lowered")
    for message, changes in groups if verbose else groups[:_MAX_CHANGES]:
        yield f"{changes[0].severity:<9} {listed([one.skill for one in changes], 1)}: {message}"
    if len(groups) > _MAX_CHANGES and not verbose:
        yield f"... and {len(groups) - _MAX_CHANGES:,} more; --verbose shows them."
    if lowered:
        yield f"Needs a decision: {counted(len(lowered), 'lowered effect')}. To undo one, set effect in overrides.yaml."
        yield from (f"  {change.skill}: {change.message}" for change in lowered)


def show_proposal(proposal: "Proposal", *, verbose: bool) -> None:
    tests = f" Tests: {proposal.review.tests}." if proposal.review.tests else ""
    print_lines(_change_lines(proposal.changes, verbose=verbose))
    print_lines([f"{proposal.review.title}.{tests}", proposal.outcome])


def show_update(package: Path, files: list[str], changes: list[Change], *, check: bool, verbose: bool) -> None:
    if not files:
        typer.echo(f"{package} is up to date.")
        return
    print_lines(_change_lines(changes, verbose=verbose))
    written = counted(len(files), "file")
    if len(files) <= _MAX_FILES and not changes:
        written += f" ({', '.join(files)})"
    kinds = tally(Counter(members[0].severity for _, members in grouped(changes)), SEVERITIES)
    ending = f" Changes: {kinds}." if kinds else ""
    if check:
        typer.echo(f"{package} is stale: {written} would change.{ending} Run `skillgen update`.")
    else:
        typer.echo(f"Updated {written} in {package}.{ending}")
