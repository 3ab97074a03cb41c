"""`skillgen from-openapi`."""

import json
import shlex
from collections import Counter
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillgen.cli.draft import JobsOption, end_drafting, run_drafting, write_drafts
from skillgen.cli.llm import BudgetOption, LlmLogOption, LlmOption, LlmUrlOption, language_model
from skillgen.cli.output import counted, refuse
from skillgen.cli.progress import progress, show_report
from skillgen.cli.skills import loading
from skillgen.support.diagnostics import Diagnostics, InputError

if TYPE_CHECKING:
    from skillgen.plan.model import Plan


def from_openapi(
    spec: Annotated[str, typer.Argument(help="A Swagger 2.0 or OpenAPI 3 document: a JSON or YAML file, or a URL.")],
    out: Annotated[Path, typer.Option(help="The package is written to OUT/NAME.")] = Path("generated_skills"),
    name: Annotated[str | None, typer.Option(help="The package's name. Default: from the file name or title.")] = None,
    include: Annotated[
        list[str] | None,
        typer.Option(help="Only operations with this tag, path, method or operationId. Repeatable; * is a wildcard."),
    ] = None,
    exclude: Annotated[list[str] | None, typer.Option(help="Leave out what matches, as in --include.")] = None,
    overlay: Annotated[
        list[str] | None, typer.Option(help="An OpenAPI Overlay file or URL that mends the document. Repeatable.")
    ] = None,
    follow_remote_refs: Annotated[
        bool, typer.Option("--follow-remote-refs", help="Follow references to absolute paths and other hosts.")
    ] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Write nothing if an operation must be skipped.")] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Overwrite hand-edited files, or a folder with no manifest.")
    ] = False,
    verbose: Annotated[bool, typer.Option("--verbose", help="Show every warning.")] = False,
    llm: LlmOption = None,
    llm_url: LlmUrlOption = None,
    llm_log: LlmLogOption = None,
    budget: BudgetOption = None,
    jobs: JobsOption = 4,
) -> None:
    """Generate a package of skills, with its tests, from an OpenAPI document."""
    from skillgen.pipeline.generate import from_document
    from skillgen.project.manifest import Options

    report, outcome = Diagnostics(), None
    with loading():
        model = language_model(llm, llm_url, llm_log, budget)
        try:
            with progress() as stage:
                stage("Reading")
                request = Options(
                    spec=spec,
                    include=include or [],
                    exclude=exclude or [],
                    overlays=overlay or [],
                    follow_remote_refs=follow_remote_refs,
                    strict=strict,
                )
                generation = from_document(request, out, name=name, force=force, report=report)
                plan = generation.plan(stage)
            if model:
                from skillgen.tools.drafting.run import Drafting

                drafting = Drafting(generation, plan, model)
                outcome = run_drafting(drafting, model, jobs)
                reopen = partial(from_document, request, out, name=generation.name, force=force)
                plan, report, outcome = write_drafts(
                    generation, plan, drafting, outcome, lambda: reopen(report=Diagnostics())
                )
            else:
                with progress() as stage:
                    plan = generation.write(plan, stage)
        except InputError as problem:
            refuse("\n".join(map(str, (*report.errors, problem))))
    show_report(report, verbose=verbose)
    if model and outcome:
        end_drafting(drafting, outcome, model)
    typer.echo(_summary(generation.package, plan, len(report.errors)))
    raise typer.Exit(bool(outcome and outcome.error))


def _readable_json(value: object) -> str:
    """Any script stays as it is. What a terminal would act on is escaped, and still means the same."""
    text = json.dumps(value, ensure_ascii=False)
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in text)


def _summary(package: Path, plan: "Plan", skipped: int) -> str:
    effects = Counter(skill.effect for skill in plan.skills)
    kinds = ", ".join(f"{effects[effect]:,} {effect}" for effect in ("read", "write", "destructive") if effects[effect])
    folder = shlex.quote(str(package))
    first = min(plan.skills, key=lambda skill: (skill.effect != "read", len(skill.request.wanted), len(skill.path)))
    command = f"skillgen show {folder} {first.name}"
    if first.effect == "read":
        arguments = {name: value for name, value in first.examples[0].arguments.items() if name in first.request.wanted}
        command = f"skillgen call {folder} {first.name}"
        command += f" --args {shlex.quote(_readable_json(arguments))}" if arguments else ""
        command += "" if first.hosts else " --base-url URL"
    lines = [
        f"Wrote {counted(len(plan.skills), 'skill')} to {package} ({kinds}).",
        f"Skipped {counted(skipped, 'operation')}; the errors above say why." if skipped else "",
        f"The settings that they need are in {package / 'README.md'}. Next:",
        *(f"  {line}" for line in (f"skillgen list {folder}", f"pytest {folder}", command)),
    ]
    return "\n".join(filter(None, lines))
