"""`skillgen eval` and `skillgen lint`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from skillgen.cli.llm import BudgetOption, LlmLogOption, LlmOption, LlmUrlOption, language_model
from skillgen.cli.output import counted, print_json, printable, refuse
from skillgen.cli.route import EmbedderOption
from skillgen.cli.skills import PackageFolder, loading

_COLUMNS = {
    "hit_accuracy": "hit",
    "recall_at_5": "recall@5",
    "recall_at_8": "recall@8",
    "refusal_rate": "refused",
    "wrong_acceptances": "wrongly accepted",
}
_MODEL_COLUMNS = {
    "model_hit_accuracy": "hit",
    "argument_accuracy": "arguments",
    "task_completion": "completed",
    "model_wrong_acceptances": "wrongly accepted",
}
_TITLES = {
    "generated": "Generated cases (made from the skills' own words, so they flatter)",
    "drafted": "Drafted cases (model-written, and kept out of the index)",
    "user": "Your cases",
}
_MAX_CHANGES = 40
_MAX_MISSES = 10
_FINDINGS_SHOWN = 5  # warnings of each rule


def evaluate(
    package: Annotated[
        Path,
        typer.Argument(metavar="PKG", help="A generated package's folder, or a .jsonl file of labelled judgments."),
    ],
    save_baseline: Annotated[
        bool, typer.Option("--save-baseline", help="Store this run as the one that later runs must match.")
    ] = False,
    embedder: EmbedderOption = None,
    llm: LlmOption = None,
    llm_url: LlmUrlOption = None,
    llm_log: LlmLogOption = None,
    budget: BudgetOption = None,
    jobs: Annotated[int, typer.Option(min=1, max=64, help="The most picks under way at once.")] = 4,
    base_url: Annotated[
        str | None, typer.Option(help="Send the model's calls to this API, not to the skills' examples. Reads only.")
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
    judgments = package.suffix.lower() == ".jsonl" and not package.is_dir()
    if judgments and (save_baseline or embedder or base_url):
        refuse("error: --save-baseline, --embedder and --base-url are for a package, not for a file of judgments.")
    if scenarios and not judgments:
        refuse("error: --scenarios is for a .jsonl file of judgments, not for a package.")
    if (allow_writes or allow_destructive) and not base_url:
        refuse("error: --allow-writes and --allow-destructive need --base-url.")
    with loading():
        model = language_model(llm, llm_url, llm_log, budget)
        if model is None and (judgments or base_url):
            refuse(f"error: {'A file of judgments' if judgments else '--base-url'} needs a model: --llm openai/NAME.")
        if model and judgments:
            from skillgen.cli.judge import evaluate_judgments

            evaluate_judgments(package, model, scenarios, as_json)
            return
        from skillgen.tools.evaluation.report import evaluate_package
        from skillgen_runtime.testing.evaluation.tasks import ModelRun

        allowed = {"read": True, "write": allow_writes, "destructive": allow_destructive}
        sent = [effect for effect in allowed if allowed[effect]]
        run = ModelRun(model=model, jobs=jobs, base_url=base_url, sent=sent) if model else None
        report = evaluate_package(package, embedder, save=save_baseline, llm=run)
    if as_json:
        print_json(report)
    else:
        typer.echo("\n".join(map(printable, _lines(report))))
    raise typer.Exit(1 if report["baseline"] and report["baseline"]["regressions"] else 0)


def _lines(report: dict[str, Any]) -> Iterator[str]:
    yield f"Embedder: {report['embedder']}. Intervals are 95%."
    if report["held_out"]:
        yield f"Scored without an indexed text that gives them away: {counted(report['held_out'], 'request')}."
    for source, title in _TITLES.items():
        if source == "drafted" and source not in report["groups"]:
            continue
        yield from ("", title)
        if source not in report["groups"]:
            yield "  None. Add them as custom/*.jsonl, in the form of evals/starter.jsonl."
            continue
        group, varied = report["groups"][source], report["groups"].get(f"{source} variants")
        rows = [*group["namespaces"].items(), ("OVERALL", group["overall"])]
        yield from _table(rows + ([("VARIANTS", varied["overall"])] if varied else []), _COLUMNS)
        for number, pair in enumerate(group["confused"]):
            yield from [] if number else ["  Most confused:"]
            yield f"    {pair['count']} × {pair['expected']} went to {pair['picked']}, as in: {pair['request'][:100]}"
        if report["llm"]:
            yield from ("  With the model:", *_table(rows, _MODEL_COLUMNS), *_miss_lines(group))
    if llm := report["llm"]:
        used = f"Model: {llm['model']}, {counted(llm['tokens'], 'token')}. Calls were answered by the {llm['against']}."
    else:
        used = "Argument accuracy: not measured. Task completion: not measured. Both need a language model: --llm."
    yield from ("", used, "", *_baseline_lines(report))


def _miss_lines(group: dict[str, Any]) -> Iterator[str]:
    for miss in group["model_misses"][:_MAX_MISSES]:
        yield f"    {miss['request'][:100]} (expected {miss['expected'] or 'a refusal'}): {miss['problem'][:160]}"
    if len(group["model_misses"]) > _MAX_MISSES:
        yield f"    and {len(group['model_misses']) - _MAX_MISSES} more; --json has all."
    if withheld := group["overall"]["withheld"]:
        yield f"  Not sent without --allow-writes or --allow-destructive, so not counted: {counted(withheld, 'task')}."


def _table(rows: list[tuple[str, dict[str, Any]]], columns: dict[str, str]) -> Iterator[str]:
    def cell(rate: dict[str, Any] | None) -> str:
        return f"{rate['value']:.2f} ({rate['low']:.2f}-{rate['high']:.2f})" if rate else "-"

    width = max(len(name) for name, _ in (*rows, ("namespace", None)))
    yield f"  {'namespace':{width}}  cases  " + "  ".join(f"{title:16}" for title in columns.values())
    for name, found in rows:
        yield (
            f"  {name:{width}}  {found['cases']:5}  " + "  ".join(f"{cell(found[key]):16}" for key in columns).rstrip()
        )


def _baseline_lines(report: dict[str, Any]) -> Iterator[str]:
    from skillgen_runtime.testing.evaluation.baseline import RoutingChange

    against = report["baseline"]
    if not against:
        yield (
            f"Stored the baseline in {report['saved']}."
            if report["saved"]
            else "No baseline yet: --save-baseline stores one."
        )
        return
    verdict = "Worse than" if against["regressions"] else "No worse than"
    ways = " and ".join(against["embedders"])
    yield f"{verdict} the baseline ({counted(against['compared'], 'request')}, by {ways})."
    yield from (f"  {regression}" for regression in against["regressions"])
    if against["unsaved"]:
        yield f"  Not in the baseline yet: {counted(against['unsaved'], 'request')}. --save-baseline adds them."
    for change in against["changes"][:_MAX_CHANGES]:
        yield f"  {'worse' if change['worse'] else 'changed'}: {RoutingChange(**change)}"
    if len(against["changes"]) > _MAX_CHANGES:
        yield f"  and {len(against['changes']) - _MAX_CHANGES} more; --json has all."


def lint(
    package: PackageFolder,
    verbose: Annotated[bool, typer.Option("--verbose", help="Show every warning.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the findings as JSON.")] = False,
) -> None:
    """Check that the skills are fit to hand to a model. Errors exit 1; warnings do not."""
    from skillgen.tools.evaluation.lint import lint_package

    with loading():
        findings, waived = lint_package(package)
    errors = sum(finding.severity == "error" for finding in findings)
    if as_json:
        print_json(list(map(asdict, findings)))
        raise typer.Exit(bool(errors))
    seen: Counter[str] = Counter()
    for finding in findings:
        seen[finding.code] += finding.severity == "warning" and not verbose
        if seen[finding.code] <= _FINDINGS_SHOWN:
            typer.echo(finding)
    for code, number in seen.items():
        if number > _FINDINGS_SHOWN:
            typer.echo(f"warning[{code}]: {number - _FINDINGS_SHOWN:,} more like this; --verbose shows them.")
    typer.echo(f"{counted(errors, 'error')}, {counted(len(findings) - errors, 'warning')}, {waived:,} waived.")
    raise typer.Exit(bool(errors))
