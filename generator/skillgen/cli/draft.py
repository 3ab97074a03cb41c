"""`skillgen draft`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from skillgen.cli.llm import BudgetOption, LlmLogOption, LlmOption, LlmUrlOption, language_model
from skillgen.cli.output import counted, note, printable, refuse
from skillgen.cli.progress import progress, show_report
from skillgen.cli.route import EmbedderOption
from skillgen.cli.skills import PackageFolder, SkillOption, loading
from skillgen.support.diagnostics import Diagnostics

if TYPE_CHECKING:
    from skillgen.pipeline.generate import Generation
    from skillgen.plan.model import Plan
    from skillgen.tools.drafting.run import Drafting, Outcome
    from skillgen_runtime import LanguageModel

JobsOption = Annotated[int, typer.Option(min=1, max=64, help="Calls at a time.", rich_help_panel="Language model")]
_GROUPS = {"user": "your cases", "drafted": "drafted cases", "generated": "generated cases"}
_DROPS_SHOWN = 20
_MAX_MERGES = 10


class Written(NamedTuple):
    plan: "Plan"
    report: Diagnostics
    outcome: "Outcome"


def draft(
    package: PackageFolder,
    llm: LlmOption = None,
    llm_url: LlmUrlOption = None,
    llm_log: LlmLogOption = None,
    budget: BudgetOption = None,
    jobs: JobsOption = 4,
    skill: SkillOption = None,
    refine: Annotated[bool, typer.Option("--refine", help="Redraft the skills that `eval` shows confused.")] = False,
    redo: Annotated[bool, typer.Option("--redo", help="Ask again even where there is a draft.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Estimate the tokens, and call no model.")] = False,
    embedder: EmbedderOption = None,
) -> None:
    """Have a language model draft wording and test requests, and keep what passes the checks.

    Exits 1 when no draft is accepted, or when the run is cut short after some were.
    """
    from skillgen.pipeline.generate import from_package
    from skillgen.tools.drafting.run import Drafting

    if Path.cwd().is_relative_to(package.resolve()):
        package = package.resolve()  # a relative path leads nowhere once another command has replaced the folder
    with loading():
        model = language_model(llm, llm_url, None if dry_run else llm_log, budget)
        if model is None:
            refuse("error: Name a model, as in --llm openai/NAME.")
        generation = from_package(package, Diagnostics())
        with progress() as stage:
            plan = generation.plan(stage)
        drafting = Drafting(generation, plan, model, only=skill or (), redo=redo, refine=refine, embedder=embedder)
        if dry_run:
            (likely, most), skills = drafting.estimate(), counted(len(drafting.wanted), "skill")
            typer.echo(f"{skills} to draft: about {likely:,} tokens, and {most:,} if each takes three tries.")
            return
        outcome = run_drafting(drafting, model, jobs)
        if outcome.accepted or (not drafting.wanted and generation.has_edits):
            written = write_drafts(generation, plan, drafting, outcome, lambda: from_package(package, Diagnostics()))
            outcome = written.outcome
            show_report(written.report, verbose=False)
    end_drafting(drafting, outcome, model)
    raise typer.Exit(bool(outcome.error or (outcome.dropped and not outcome.accepted)))


def run_drafting(drafting: "Drafting", model: "LanguageModel", jobs: int) -> "Outcome":
    """Raises ModelError when the model fails before any draft is accepted."""
    from tqdm import tqdm

    total = len(drafting.wanted)
    with tqdm(total=total, desc="Drafting", unit="skill", leave=False, disable=not total or None) as bar:
        done = 0

        def advance() -> None:
            nonlocal done
            done += 1
            bar.set_postfix_str(f"{model.tokens:,} tokens", refresh=False)
            bar.update()
            if not sys.stderr.isatty() and done * 10 // total > (done - 1) * 10 // total:
                note(f"Drafting: {done:,} of {total:,} skills, {model.tokens:,} tokens.")

        outcome = drafting.run(jobs, advance)
    for name, reasons in list(outcome.dropped.items())[:_DROPS_SHOWN]:
        note(printable(f"Dropped {name}. {' '.join(reasons[:2])}"))
    if len(outcome.dropped) > _DROPS_SHOWN:
        note(f"Dropped {len(outcome.dropped) - _DROPS_SHOWN:,} more.")
    if outcome.error and not outcome.accepted:
        raise outcome.error
    return outcome


def write_drafts(
    generation: "Generation", plan: "Plan", drafting: "Drafting", outcome: "Outcome", reopen: Callable[[], "Generation"]
) -> Written:
    """Write the package. If it has changed while the model worked, read it again and merge the drafts into that."""
    from skillgen.emit.snapshot import ChangedMeanwhile

    merged = outcome
    for _ in range(_MAX_MERGES):
        try:
            generation.snapshot.check(generation.package)
            with progress() as stage:
                plan = generation.write(plan, stage, merged.drafts)
        except ChangedMeanwhile:
            note("The package changed meanwhile. Merging the drafts into it as it is now.")
            generation = reopen()
            with progress() as stage:
                plan = generation.plan(stage)
            merged = drafting.merged_into(generation, plan, outcome)
        else:
            for name in sorted(merged.dropped.keys() - outcome.dropped.keys()):
                note(printable(f"Dropped {name}. {' '.join(merged.dropped[name][:2])}"))
            return Written(plan, generation.report, merged)
    raise ChangedMeanwhile(generation.package)


def end_drafting(drafting: "Drafting", outcome: "Outcome", model: "LanguageModel") -> None:
    """Once the package is written."""
    if not drafting.wanted:
        typer.echo("Nothing to draft, and no model call was made. `skillgen draft --redo` asks again.")
        return
    trimmed = sum(bool(draft.dropped) for draft in outcome.accepted.values())
    asked = counted(len(outcome.accepted) + len(outcome.dropped), "draft")
    typer.echo(f"Accepted {len(outcome.accepted):,} of {asked} ({trimmed:,} in part), for {model.tokens:,} tokens.")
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
