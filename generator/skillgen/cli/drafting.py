"""Drafting as `draft` and `from-openapi` run it: its progress, and what it came to."""

import sys
from collections.abc import Callable, Mapping
from itertools import count, islice

import typer
from tqdm import tqdm

from skillgen.cli.output import note, note_lines, progress
from skillgen.pipeline.generate import Generation
from skillgen.support.diagnostics import Diagnostics
from skillgen.tools.drafting.run import Drafting, DraftingResult, SavedDrafts
from skillgen.tools.text import counted

_GROUPS = {"user": "your cases", "drafted": "drafted cases", "generated": "generated cases"}
_MAX_DROPPED = 20


def run_drafting(drafting: Drafting, jobs: int) -> DraftingResult:
    """Ask for the drafts. Raises ModelError when the model fails before any is accepted."""
    total, numbers = len(drafting.wanted), count(1)

    def advance() -> None:
        done, spent = next(numbers), f"{drafting.model.tokens:,} tokens"
        bar.set_postfix_str(spent, refresh=False)
        bar.update()
        if not sys.stderr.isatty() and done * 10 // total > (done - 1) * 10 // total:
            note(f"Drafting: {done:,} of {total:,} skills, {spent}.")

    with tqdm(total=total, desc="Drafting", unit="skill", leave=False, disable=not total or None) as bar:
        outcome = drafting.run(jobs, advance)
    _note_dropped(dict(islice(outcome.dropped.items(), _MAX_DROPPED)))
    if len(outcome.dropped) > _MAX_DROPPED:
        note(f"Dropped {len(outcome.dropped) - _MAX_DROPPED:,} more.")
    if outcome.error and not outcome.accepted:
        raise outcome.error
    return outcome


def write_drafts(drafting: Drafting, outcome: DraftingResult, reopen: Callable[..., Generation]) -> SavedDrafts:
    def read_again() -> Generation:
        note("The package changed meanwhile. Merging the drafts into it as it is now.")
        return reopen(report=Diagnostics())

    generation, plan, merged = drafting.save(outcome, read_again, progress)
    _note_dropped({name: why for name, why in sorted(merged.dropped.items()) if name not in outcome.dropped})
    return generation, plan, merged


def _note_dropped(dropped: Mapping[str, list[str]]) -> None:
    note_lines(f"Dropped {name}. {' '.join(reasons[:2])}" for name, reasons in dropped.items())


def show_outcome(drafting: Drafting, outcome: DraftingResult) -> None:
    """Say what was kept, once the package is written. A run that is complete no longer needs its journal."""
    if not drafting.wanted:
        typer.echo("Nothing to draft, and no model call was made. `skillgen draft --redo` asks again.")
        return
    trimmed = sum(bool(draft.dropped) for draft in outcome.accepted.values())
    asked = counted(len(outcome.accepted) + len(outcome.dropped), "draft")
    tokens = drafting.model.tokens
    typer.echo(f"Accepted {len(outcome.accepted):,} of {asked} ({trimmed:,} in part), for {tokens:,} tokens.")
    for group, (before, after, total) in outcome.hits.items() if outcome.accepted else ():
        typer.echo(f"  Right picks on {_GROUPS[group]}: {before:,} before, {after:,} after, of {total:,}.")
    if not outcome.accepted:
        typer.echo("No draft was stored. Try a stronger model; `skillgen draft --redo` asks this one again.")
    elif outcome.error:
        note(f"error: {outcome.error}")
        note(f"The accepted drafts are in drafts.yaml. Run the command again for the other {outcome.unasked:,}.")
    else:
        drafting.journal.unlink(missing_ok=True)
        typer.echo("Review drafts.yaml, which also says what was dropped and why, and commit it.")
