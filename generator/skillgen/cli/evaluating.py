"""The commands that measure and check: `judge`, `eval` and `lint`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import skillgen_runtime
from skillgen.cli import options
from skillgen.cli.errors import refuse, refusing
from skillgen.cli.inputs import language_model, read_content
from skillgen.cli.output import diagnostic_lines, note, note_lines, print_result
from skillgen.tools.text import counted

_MAX_WARNINGS = 5  # of each rule


def judge(
    content: Annotated[str, typer.Argument(metavar="CONTENT", help="The text; - reads it from standard input.")],
    scenario: Annotated[
        str,
        typer.Option(metavar="NAME", help="content_review, answer_evaluation, intent_classification, or your own."),
    ] = "content_review",
    scenarios: Annotated[Path | None, typer.Option(metavar="FILE", help="Your scenarios, in YAML or JSON.")] = None,
    intent: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME[=MEANING]", help="An intent to choose from, instead of the scenario's. Repeatable."),
    ] = None,
    reason: Annotated[bool, typer.Option(help="Require a reason, with quotations.")] = True,
    non_text: Annotated[
        bool, typer.Option("--non-text", help="The content describes an image, a sound or a file: be more careful.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the judgment as JSON.")] = False,
    llm: options.Llm = None,
    llm_url: options.LlmUrl = None,
    llm_log: options.LlmLog = None,
    budget: options.Budget = None,
    trace: options.Trace = None,
) -> None:
    """Have a language model judge content. Exits 0 for valid, and 1 for invalid, need_review or no verdict."""
    from skillgen.cli.views import evaluations as view

    pairs = (given.partition("=") for given in intent or ())
    intents = {name.strip(): meaning.strip() for name, _, meaning in pairs}
    model = language_model(llm, llm_url, llm_log, budget)
    if model is None:
        refuse("Judging needs a language model, as in --llm openai/NAME.")
    try:
        with refusing(ValueError):
            judging = skillgen_runtime.Judge(model, scenarios or (), trace=trace)
            content = read_content() if content == "-" else content
            judgment = judging.judge(content, scenario, reason_required=reason, non_text=non_text, intents=intents)
    except skillgen_runtime.JudgmentError as error:
        note_lines([f"error: {error}"])
        raise typer.Exit(1) from None
    print_result(as_json, judgment.model_dump(mode="json"), view.judgment_lines(judgment))
    raise typer.Exit(0 if judgment.verdict == "valid" else 1)


def evaluate(
    package: Annotated[
        Path,
        typer.Argument(
            metavar="PKG", help="A package's folder or import name, or a .jsonl file of labelled judgments."
        ),
    ],
    save_baseline: Annotated[
        bool, typer.Option("--save-baseline", help="Store this run as the one that later runs must match.")
    ] = False,
    embedder: options.Embedder = None,
    llm: options.Llm = None,
    llm_url: options.LlmUrl = None,
    llm_log: options.LlmLog = None,
    budget: options.Budget = None,
    jobs: Annotated[int, typer.Option(min=1, max=64, help="The most picks under way at once.")] = 4,
    base_url: Annotated[
        str | None,
        typer.Option(
            metavar="URL", help="Send the model's calls to this API, not to the skills' examples. Reads only."
        ),
    ] = None,
    allow_writes: Annotated[bool, typer.Option("--allow-writes", help="Send writes to --base-url too.")] = False,
    allow_destructive: Annotated[
        bool, typer.Option("--allow-destructive", help="Confirm and send destructive calls to --base-url too.")
    ] = False,
    scenarios: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own scenarios, for a file of judgments.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """Measure how well requests find their skills. Exits 1 when that is worse than the stored baseline."""
    from skillgen.cli.views import evaluations as view

    judgments = package.suffix.lower() == ".jsonl" and not package.is_dir()
    if judgments and (save_baseline or embedder or base_url):
        refuse("--save-baseline, --embedder and --base-url are for a package, not for a file of judgments.")
    if scenarios and not judgments:
        refuse("--scenarios is for a .jsonl file of judgments, not for a package.")
    if (allow_writes or allow_destructive) and not base_url:
        refuse("--allow-writes and --allow-destructive need --base-url.")
    model = language_model(llm, llm_url, llm_log, budget)
    if model is None and (judgments or base_url):
        refuse(f"{'A file of judgments' if judgments else '--base-url'} needs a model: --llm openai/NAME.")
    if model and judgments:
        from skillgen.tools.evaluation.judgments import evaluate_judge

        report = evaluate_judge(package, model, scenarios, note)
        print_result(as_json, report, view.judge_report_lines(report))
        raise typer.Exit(bool(report["flags"]))
    from skillgen.tools.evaluation.report import evaluate_package
    from skillgen_runtime.testing.evaluation.tasks import ModelRun

    allowed = {"read": True, "write": allow_writes, "destructive": allow_destructive}
    sent = [effect for effect in allowed if allowed[effect]]
    run = ModelRun(model=model, jobs=jobs, base_url=base_url, sent=sent) if model else None
    folder = package if save_baseline else options.installed_folder(package)
    report = evaluate_package(folder, embedder, save=save_baseline, llm=run)
    print_result(as_json, report, view.routing_report_lines(report))
    raise typer.Exit(1 if report["baseline"] and report["baseline"]["regressions"] else 0)


def lint(
    package: options.PackageFolder,
    verbose: options.Verbose = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the findings as JSON.")] = False,
) -> None:
    """Check that the skills are fit to hand to a model. Errors exit 1; warnings do not."""
    from skillgen.tools.evaluation.lint import lint_package

    findings, waived = lint_package(package)
    errors = sum(finding.severity == "error" for finding in findings)
    totals = f"{counted(errors, 'error')}, {counted(len(findings) - errors, 'warning')}, {waived:,} waived."
    lines = [*diagnostic_lines(findings, _MAX_WARNINGS, verbose=verbose), totals]
    print_result(as_json, list(map(asdict, findings)), lines)
    raise typer.Exit(bool(errors))
