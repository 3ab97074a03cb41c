"""Drafting as `draft` and `from-openapi` run it: its progress, and what it came to."""

import sys
from collections.abc import Callable, Mapping
from itertools import count, islice
from pathlib import Path

import typer
from tqdm import tqdm

from skillgen.cli.errors import refuse, writing
from skillgen.cli.output import note, note_lines, progress, without_controls
from skillgen.pipeline.generate import Generation
from skillgen.support.diagnostics import Diagnostics
from skillgen.tools.drafting.answers import check_answers
from skillgen.tools.drafting.asking import JUDGING_TOKENS, DraftingRun, journal_of
from skillgen.tools.drafting.files import read_answers, write_questions
from skillgen.tools.drafting.questions import ANSWER_TOKENS
from skillgen.tools.drafting.run import Drafting, DraftingResult, SavedDrafts
from skillgen.tools.text import counted
from skillgen_runtime import LanguageModel

_MAX_DROPPED = 20
_REVIEW = "Review drafts.yaml, which also says what was dropped and why, and commit it."


def show_questions(drafting: Drafting, file: Path | None) -> None:
    """Say what the open questions cost, and write them if there is a file."""
    questions, skills = drafting.questions(), len(drafting.wanted)
    if file:
        with writing(file):
            write_questions(file, questions)
    if not questions:
        typer.echo("Nothing to draft. `skillgen draft --redo` asks again.")
        return
    typer.echo(
        f"{counted(skills, 'skill')} to draft, in {counted(len(questions), 'question')} of about "
        f"{sum(question.tokens for question in questions):,} tokens in all. "
        f"The answers will take about {skills * ANSWER_TOKENS:,}."
    )
    if file:
        typer.echo('Write a line of {"id": ..., "answer": ...} for each, and give that file to --answers.')
    else:
        typer.echo(f"With --llm, the model's own check of the drafts takes about {skills * JUDGING_TOKENS:,} more.")


def take_answers(drafting: Drafting, file: Path) -> DraftingResult:
    answers, problems = read_answers(file)
    drafts, notes = check_answers(drafting, answers)
    note_lines(f"{file}:{line}: {text}" for line, text in sorted([*problems.items(), *notes]))
    if not answers:
        refuse(without_controls(f"{file} holds no answer."))
    outcome = drafting.conclude(drafts, keep_refusals=True)
    outcome.unread = len(problems)
    _note_dropped(outcome.dropped)
    return outcome


def run_drafting(drafting: Drafting, model: LanguageModel, jobs: int) -> DraftingResult:
    """Ask for the drafts. Raises ModelError when the model fails before any is accepted."""
    total, numbers = len(drafting.wanted), count(1)

    def advance() -> None:
        done, spent = next(numbers), f"{model.tokens:,} tokens"
        bar.set_postfix_str(spent, refresh=False)
        bar.update()
        if not sys.stderr.isatty() and done * 10 // total > (done - 1) * 10 // total:
            note(f"Drafting: {done:,} of {total:,} skills, {spent}.")

    with tqdm(total=total, desc="Drafting", unit="skill", leave=False, disable=not total or None) as bar:
        outcome = DraftingRun(drafting, model).run(jobs, advance)
    _note_dropped(outcome.dropped)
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
    note_lines(f"Dropped {name}. {' '.join(reasons[:2])}" for name, reasons in islice(dropped.items(), _MAX_DROPPED))
    if len(dropped) > _MAX_DROPPED:
        note(f"Dropped {len(dropped) - _MAX_DROPPED:,} more.")


def _show_accepted(outcome: DraftingResult, cost: str = "") -> None:
    trimmed = sum(bool(draft.dropped) for draft in outcome.accepted.values())
    asked = counted(len(outcome.accepted) + len(outcome.dropped), "draft")
    typer.echo(f"Accepted {len(outcome.accepted):,} of {asked} ({trimmed:,} in part){cost}.")
    risks = {name: draft.risk for name, draft in outcome.accepted.items() if draft.risk}
    if risks:
        typer.echo("The model thinks these effects too low. If you agree, set `effect` in overrides.yaml:")
    for name, risk in risks.items():
        typer.echo(without_controls(f"  {name}: {risk}"))


def show_answers_outcome(drafting: Drafting, outcome: DraftingResult) -> None:
    if outcome.accepted or outcome.dropped:
        _show_accepted(outcome)
    else:
        typer.echo("No answer is new. With --redo, those that were taken before are checked again.")
    left = drafting.count_open(outcome.drafts)
    typer.echo(f"{counted(left, 'skill')} left to draft. --ask writes the open questions." if left else _REVIEW)


def show_model_outcome(drafting: Drafting, model: LanguageModel, outcome: DraftingResult) -> None:
    """Say what was kept, once the package is written. A run that is complete has no more use for its journal."""
    if not drafting.wanted:
        typer.echo("Nothing to draft, and no model call was made. `skillgen draft --redo` asks again.")
        return
    _show_accepted(outcome, f", for {model.tokens:,} tokens")
    if not outcome.accepted:
        typer.echo("No draft was stored. Try a stronger model; `skillgen draft --redo` asks this one again.")
    elif outcome.error:
        left = len(drafting.wanted) - len(outcome.accepted) - len(outcome.dropped)
        note(f"error: {outcome.error}")
        note(f"The accepted drafts are in drafts.yaml. Run the command again for the other {left:,}.")
    else:
        journal_of(drafting, model).unlink(missing_ok=True)
        typer.echo(_REVIEW)
