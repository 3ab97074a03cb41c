"""`skillgen eval` and `skillgen lint`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from typing import Annotated, Any

import typer

from skillgen.cli.output import counted, print_json, printable
from skillgen.cli.route import EmbedderOption
from skillgen.cli.skills import PackageFolder, loading

_COLUMNS = {
    "hit_accuracy": "hit",
    "recall_at_5": "recall@5",
    "recall_at_8": "recall@8",
    "refusal_rate": "refused",
    "wrong_acceptances": "wrongly accepted",
}
_TITLES = {
    "generated": "Generated cases (made from the skills' own words, so they flatter)",
    "drafted": "Drafted cases (model-written, and kept out of the index)",
    "user": "Your cases",
}
_MOST_CHANGES = 40
_FINDINGS_SHOWN = 5  # warnings of each rule


def evaluate(
    package: PackageFolder,
    save_baseline: Annotated[
        bool, typer.Option("--save-baseline", help="Store this run as the one that later runs must match.")
    ] = False,
    embedder: EmbedderOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """Measure how well requests find their skills. Exits 1 when that is worse than the stored baseline."""
    from skillgen.evaluation.report import evaluate_package

    with loading():
        report = evaluate_package(package, embedder, save=save_baseline)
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
        yield from _table(rows + ([("VARIANTS", varied["overall"])] if varied else []))
        for number, pair in enumerate(group["confused"]):
            yield from [] if number else ["  Most confused:"]
            yield f"    {pair['count']} × {pair['expected']} went to {pair['picked']}, as in: {pair['request'][:100]}"
    yield from ("", "Argument accuracy: not measured. Task completion: not measured. Both need a language model.", "")
    yield from _baseline_lines(report)


def _table(rows: list[tuple[str, dict[str, Any]]]) -> Iterator[str]:
    def cell(rate: dict[str, Any] | None) -> str:
        return f"{rate['value']:.2f} ({rate['low']:.2f}-{rate['high']:.2f})" if rate else "-"

    width = max(len(name) for name, _ in (*rows, ("namespace", None)))
    yield f"  {'namespace':{width}}  cases  " + "  ".join(f"{title:16}" for title in _COLUMNS.values())
    for name, found in rows:
        yield (
            f"  {name:{width}}  {found['cases']:5}  " + "  ".join(f"{cell(found[key]):16}" for key in _COLUMNS).rstrip()
        )


def _baseline_lines(report: dict[str, Any]) -> Iterator[str]:
    from skillgen_runtime._evaluation.baseline import Change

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
    for change in against["changes"][:_MOST_CHANGES]:
        yield f"  {'worse' if change['worse'] else 'changed'}: {Change(**change)}"
    if len(against["changes"]) > _MOST_CHANGES:
        yield f"  and {len(against['changes']) - _MOST_CHANGES} more; --json has all."


def lint(
    package: PackageFolder,
    verbose: Annotated[bool, typer.Option("--verbose", help="Show every warning.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the findings as JSON.")] = False,
) -> None:
    """Check that the skills are fit to hand to a model. Errors exit 1; warnings do not."""
    from skillgen.evaluation.lint import lint_package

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
