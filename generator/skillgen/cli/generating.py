"""The commands that make a package, add to it and keep it up to date."""

import os
import shlex
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from skillgen.cli import options
from skillgen.cli.errors import diagnostics, refuse, writing
from skillgen.cli.inputs import NAME_A_MODEL, language_model
from skillgen.cli.login import SpecHeader, SpecLogin, login_options
from skillgen.cli.output import note, print_json, progress, show_report, without_controls
from skillgen.support.diagnostics import Diagnostics
from skillgen.tools.text import counted


def from_openapi(
    spec: Annotated[
        str, typer.Argument(metavar="SPEC", help="A Swagger 2.0 or OpenAPI 3 document: a JSON or YAML file, or a URL.")
    ],
    out: Annotated[Path, typer.Option(help="The package is written to OUT/NAME.")] = Path("generated_skills"),
    name: Annotated[str | None, typer.Option(help="The package's name. Default: from the file name or title.")] = None,
    include: options.Include = None,
    exclude: options.Exclude = None,
    overlay: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="An OpenAPI Overlay file or URL that mends the document. Repeatable."),
    ] = None,
    follow_remote_refs: options.FollowRemoteRefs = False,
    spec_header: SpecHeader = None,
    spec_login: SpecLogin = None,
    project: Annotated[
        bool, typer.Option("--project", help="Also write what builds the package into a wheel.")
    ] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Write nothing if an operation must be skipped.")] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Overwrite hand-edited files, or a folder with no manifest.")
    ] = False,
    verbose: options.Verbose = False,
    llm: options.Llm = None,
    llm_url: options.LlmUrl = None,
    llm_log: options.LlmLog = None,
    budget: options.Budget = None,
    jobs: options.Jobs = 4,
) -> None:
    """Generate a package of skills, with its tests, from an OpenAPI document."""
    from skillgen.cli.views import packages as view
    from skillgen.pipeline.generate import from_document
    from skillgen.project.manifest import Options

    _refuse_package_as_document(spec)
    model, outcome = language_model(llm, llm_url, llm_log, budget), None
    request = Options(
        spec=spec,
        include=include or [],
        exclude=exclude or [],
        overlays=overlay or [],
        follow_remote_refs=follow_remote_refs,
        strict=strict,
        **login_options(spec_header, spec_login),
    )
    with diagnostics() as report:
        with progress() as stage:
            stage("Reading")
            generation = from_document(request, out, name=name, force=force, report=report, project=project)
            plan = generation.plan(stage)
            if not model:
                plan = generation.write(plan, stage)
        if model:
            from skillgen.cli.drafting import run_drafting, show_model_outcome, write_drafts
            from skillgen.tools.drafting.run import Drafting

            drafting = Drafting(generation, plan, model.name)
            reopen = partial(from_document, request, out, name=generation.name, force=force, project=project)
            generation, plan, outcome = write_drafts(drafting, run_drafting(drafting, model, jobs), reopen)
    show_report(generation.report, verbose=verbose)
    if model and outcome:
        show_model_outcome(drafting, model, outcome)
    view.show_generated(generation.package, plan, len(generation.report.errors), is_project=generation.is_project)
    raise typer.Exit(bool(outcome and outcome.error))


def from_arazzo(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An Arazzo 1.0 or 1.1 document, in JSON or YAML.")],
    package: options.WritablePackage,
    strict: Annotated[bool, typer.Option("--strict", help="Write nothing if any workflow is refused.")] = False,
) -> None:
    """Add an Arazzo document's workflows to a package as skills. Its sources are never fetched."""
    from skillgen.tools.arazzo.importing import import_workflows, other_workflows, save_workflow, workflow_names

    report = Diagnostics()
    files = import_workflows(file, package, report)
    show_report(report, verbose=True)
    if not files or (strict and report.errors):
        refuse("Nothing was written.")
    for path, text in files.items():
        with writing(path):
            save_workflow(package, path, text)
    typer.echo(f"Wrote {counted(len(files), 'workflow')} to {package / 'custom'}: {workflow_names(files)}.")
    if others := other_workflows(package, files):
        typer.echo(f"Left as they were: {workflow_names(others)}. To remove one, delete its file.")


def draft(
    package: options.WritablePackage,
    ask: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the open questions here, for any model to answer.")
    ] = None,
    answers: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Check and keep the answers in this file.")
    ] = None,
    by: Annotated[str | None, typer.Option(metavar="MODEL", help="The model that wrote --answers.")] = None,
    language: Annotated[
        list[str] | None,
        typer.Option(metavar="CODE", help="Also ask for paraphrases in this language, such as zh. Repeatable."),
    ] = None,
    llm: options.Llm = None,
    llm_url: options.LlmUrl = None,
    llm_log: options.LlmLog = None,
    budget: options.Budget = None,
    jobs: options.Jobs = 4,
    skill: options.Skill = None,
    refine: Annotated[bool, typer.Option("--refine", help="Redraft the skills that `eval` shows confused.")] = False,
    redo: Annotated[bool, typer.Option("--redo", help="Ask again even where there is a draft.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Estimate the tokens, and call no model.")] = False,
    embedder: options.Embedder = None,
) -> None:
    """Have a language model draft wording and test requests, and keep what passes the checks.

    Exits 1 when no draft is accepted, when the run is cut short after some were, or when a part of the answers
    cannot be read.
    """
    from skillgen.cli import drafting as steps
    from skillgen.tools.drafting.run import Drafting
    from skillgen.tools.updating import open_package

    if sum(map(bool, (ask, answers, llm))) > 1:
        refuse("Give only one of --ask, --answers and --llm.")
    if (ask or answers) and (llm_url or llm_log or budget is not None):
        refuse("--llm-url, --llm-log and --budget need --llm.")
    if by and not answers:
        refuse("--by needs --answers.")
    if answers and dry_run:
        refuse("--dry-run estimates the questions, so it cannot go with --answers.")
    if Path.cwd().is_relative_to(package.resolve()):
        package = package.resolve()  # a relative path leads nowhere once another command has replaced the folder
    model = None
    if not (ask or answers or dry_run):
        model = language_model(llm, llm_url, llm_log, budget)
        model = model or refuse(f"{NAME_A_MODEL} Or write the questions for your own assistant with --ask FILE.")
    generation = open_package(package, Diagnostics())
    with progress() as stage:
        plan = generation.plan(stage)
    drafting = Drafting(
        generation,
        plan,
        model.name if model else llm or by or "unnamed model",
        only=skill or (),
        languages=language or (),
        redo=redo,
        refine=refine,
        embedder=embedder,
    )
    if model:
        outcome = steps.run_drafting(drafting, model, jobs)
    elif answers:
        outcome = steps.take_answers(drafting, answers)
    else:
        steps.show_questions(drafting, None if dry_run else ask)
        return
    if outcome.entries or (not outcome.dropped and generation.has_edits):
        generation, _, outcome = steps.write_drafts(drafting, outcome, partial(open_package, package))
        show_report(generation.report, verbose=False)
    if model:
        steps.show_model_outcome(drafting, model, outcome)
    else:
        steps.show_answers_outcome(drafting, outcome)
    raise typer.Exit(bool(outcome.error or outcome.unread or (outcome.dropped and not outcome.accepted)))


def update(
    package: options.WritablePackage,
    spec: Annotated[str | None, typer.Option(help="Read this document, and record it as the source.")] = None,
    overlay: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="Use these overlays in place of the recorded ones; '' for none."),
    ] = None,
    spec_header: SpecHeader = None,
    spec_login: SpecLogin = None,
    check: Annotated[bool, typer.Option("--check", help="Write nothing, and exit 1 if the package is stale.")] = False,
    fail_on: Annotated[
        Literal["stale", "breaking"] | None,
        typer.Option(help="What makes --check exit 1: any change, which is the default, or only a breaking one."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Overwrite generated files that were edited.")] = False,
    pr: Annotated[
        bool,
        typer.Option("--pr", help="Open or update a pull request on GitHub, GitLab or Gitea. Writes nothing here."),
    ] = False,
    base: Annotated[
        str | None, typer.Option(metavar="BRANCH", help="The branch that the pull request goes into.")
    ] = None,
    remote: Annotated[str | None, typer.Option(metavar="NAME", help="The git remote, if it is not origin.")] = None,
    forge_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The forge's API, if the remote's URL does not lead to it.")
    ] = None,
    report_file: Annotated[
        Path | None, typer.Option("--report", metavar="FILE", help="Write the reviewer's report here, as Markdown.")
    ] = None,
    verbose: Annotated[bool, typer.Option("--verbose", help="Show every warning and change.")] = False,
    as_json: options.Json = False,
) -> None:
    """Generate a package again from its recorded document and options, keeping your edits."""
    if pr and check:
        refuse("--check writes nothing, so it cannot go with --pr. For a preview, use --check --report FILE.")
    if fail_on and not check:
        refuse("--fail-on needs --check.")
    if not pr and (base or remote or forge_url):
        refuse("--base, --remote and --forge-url need --pr.")
    if report_file and (os.path.isdir(report_file) or not os.path.isdir(report_file.parent)):
        refuse(without_controls(f"--report needs a file in a folder that exists, and {report_file} is not that."))
    if report_file and report_file.resolve().is_relative_to(package.resolve()):
        refuse("--report needs a file outside the package.")

    from skillgen.cli.views import packages as view
    from skillgen.pipeline.update_request import request_update
    from skillgen.tools.updating import check_package, is_up_to_date, prepare_update

    overlays = None if overlay is None else list(filter(None, overlay))
    login = login_options(spec_header, spec_login)
    inside = Path.cwd().is_relative_to(package.resolve())
    files, changes, proposal = [], [], None
    with diagnostics() as report, progress() as stage:
        stage("Reading")
        check_package(package)
        pending = request_update(package, spec=spec, overlays=overlays, login=login, force=force, report=report)
        if pr or report_file or not is_up_to_date(pending):
            with prepare_update(pending, force=force, stage=stage) as found:
                files, changes = found.files, found.changes
                if pr:
                    from skillgen.tools.review.pull import propose

                    proposal = propose(found, stage, remote or "origin", base, forge_url, report_file)
                elif report_file:
                    from skillgen.tools.review.report import no_change, review

                    (review(found.since(), stage) if found.files else no_change(found)).save(report_file)
                if not (check or pr):
                    found.install()
    show_report(report, verbose=verbose)
    if as_json:
        print_json(view.update_json(files, proposal.changes if proposal else changes, proposal))
    elif proposal:
        view.show_proposal(proposal, verbose=verbose)
    else:
        view.show_update(package, files, changes, check=check, verbose=verbose)
    if inside and files and not (check or pr):
        note('The folder was replaced as a whole. Run `cd "$PWD"` to see the new one.')
    if proposal:
        raise typer.Exit(proposal.review.tests_failed)
    if fail_on == "breaking":
        raise typer.Exit(any(change.severity == "breaking" for change in changes))
    raise typer.Exit(check and bool(files))


def diff(
    old_spec: Annotated[
        str, typer.Argument(metavar="OLD_SPEC", help="The earlier document: a JSON or YAML file, or a URL.")
    ],
    new_spec: Annotated[str, typer.Argument(metavar="NEW_SPEC", help="The later document.")],
    as_json: Annotated[
        bool, typer.Option("--json", help="Print an array with every change of every operation.")
    ] = False,
    include: options.Include = None,
    exclude: options.Exclude = None,
    overlay: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="An OpenAPI Overlay file or URL, applied to both documents. Repeatable."),
    ] = None,
    follow_remote_refs: options.FollowRemoteRefs = False,
    spec_header: SpecHeader = None,
    spec_login: SpecLogin = None,
    verbose: options.Verbose = False,
) -> None:
    """Say what changed between two documents, as an agent would feel it. Exits 1 on a breaking change."""
    from skillgen.cli.views import packages as view
    from skillgen.pipeline.generate import plan_pair
    from skillgen.tools.comparing import changes_between

    _refuse_package_as_document(old_spec, new_spec)
    with diagnostics() as report, progress() as stage:
        stage("Comparing")
        old, new = plan_pair(
            old_spec,
            new_spec,
            include=include or [],
            exclude=exclude or [],
            overlays=overlay or [],
            follow_remote_refs=follow_remote_refs,
            report=report,
            **login_options(spec_header, spec_login),
        )
        changes = changes_between(old, new, report)
    show_report(report, verbose=verbose)
    if as_json:
        print_json(list(map(view.change_json, changes)))
    else:
        typer.echo("\n".join(view.diff_lines(changes)))
    raise typer.Exit(any(change.severity == "breaking" for change in changes))


def _refuse_package_as_document(*specs: str) -> None:
    for spec in specs:
        if os.path.isfile(os.path.join(spec, "catalog.json")):
            command = f"skillgen update {shlex.quote(spec)} --check"
            refuse(f"{spec} is a package, and not a document. To compare it with its document, run: {command}")
