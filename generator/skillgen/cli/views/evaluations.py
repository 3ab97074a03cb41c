"""Judgments, evaluations and replays."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import typer

from skillgen.cli.output import print_lines, without_controls
from skillgen.tools.text import counted

if TYPE_CHECKING:
    from skillgen.tools.traces.replay import Replay
    from skillgen_runtime import Judgment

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
_OVERALL = {
    "accuracy": "Accuracy of the verdict",
    "exact_accuracy": "Accuracy with label and intent",
    "invalid_judged_valid": "Invalid judged valid",
    "sent_to_review": "Judged need_review",
    "failures": "No verdict (counted as wrong)",
}
_GROUPS = {
    "recall": "Recall by verdict",
    "label_recall": "Recall by label",
    "intent_recall": "Recall by intent",
    "scenario_accuracy": "Accuracy by scenario",
}
_MAX_CHANGES, _MAX_MISSES = 40, 10
_RATE = "{value:.2f} ({low:.2f}-{high:.2f})"


def _first(lines: Sequence[str], limit: int, indent: str = "  ") -> Iterator[str]:
    yield from (indent + line for line in lines[:limit])
    if len(lines) > limit:
        yield f"{indent}and {len(lines) - limit:,} more; --json has all."


def routing_report_lines(report: dict[str, Any]) -> Iterator[str]:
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
        if group["confused"]:
            yield "  Most confused:"
        for pair in group["confused"]:
            yield f"    {pair['count']} × {pair['expected']} went to {pair['picked']}, as in: {pair['request'][:100]}"
        if report["llm"]:
            yield from ("  With the model:", *_table(rows, _MODEL_COLUMNS), *_miss_lines(group))
    if llm := report["llm"]:
        used = f"Model: {llm['model']}, {counted(llm['tokens'], 'token')}. Calls were answered by the {llm['against']}."
    else:
        used = "Argument accuracy: not measured. Task completion: not measured. Both need a language model: --llm."
    yield from ("", used, "", *_baseline_lines(report))


def _miss_lines(group: dict[str, Any]) -> Iterator[str]:
    misses = [
        f"{miss['request'][:100]} (expected {miss['expected'] or 'a refusal'}): {miss['problem'][:160]}"
        for miss in group["model_misses"]
    ]
    yield from _first(misses, _MAX_MISSES, indent="    ")
    if withheld := group["overall"]["withheld"]:
        yield f"  Not sent without --allow-writes or --allow-destructive, so not counted: {counted(withheld, 'task')}."


def _table(rows: list[tuple[str, dict[str, Any]]], columns: dict[str, str]) -> Iterator[str]:
    width = max(len(name) for name, _ in (*rows, ("namespace", None)))
    yield f"  {'namespace':{width}}  cases  " + "  ".join(f"{title:16}" for title in columns.values())
    for name, found in rows:
        cells = [_RATE.format(**found[key]) if found[key] else "-" for key in columns]
        yield f"  {name:{width}}  {found['cases']:5}  " + "  ".join(f"{cell:16}" for cell in cells).rstrip()


def _baseline_lines(report: dict[str, Any]) -> Iterator[str]:
    from skillgen_runtime.testing.evaluation.baseline import RoutingChange

    against, saved = report["baseline"], report["saved"]
    if not against:
        yield f"Stored the baseline in {saved}." if saved else "No baseline yet: --save-baseline stores one."
        return
    verdict = "Worse than" if against["regressions"] else "No worse than"
    ways = " and ".join(against["embedders"])
    yield f"{verdict} the baseline ({counted(against['compared'], 'request')}, by {ways})."
    yield from (f"  {regression}" for regression in against["regressions"])
    if against["unsaved"]:
        yield f"  Not in the baseline yet: {counted(against['unsaved'], 'request')}. --save-baseline adds them."
    changes = [f"{'worse' if one['worse'] else 'changed'}: {RoutingChange(**one)}" for one in against["changes"]]
    yield from _first(changes, _MAX_CHANGES)


def _answer(given: dict[str, Any]) -> str:
    detail = given["invalid_type"] or given["intent"]
    return str(given["verdict"]) + (f" ({detail})" if detail else "")


def judgment_lines(judgment: "Judgment") -> Iterator[str]:
    yield f"{_answer(dict(judgment))}, with {judgment.confidence_level} confidence ({judgment.confidence:g})"
    yield judgment.note
    if judgment.reason:
        yield f"Reason: {judgment.reason.summary}"
        yield from (f"  > {quote}" for quote in judgment.reason.quotes)
    yield f"Id {judgment.id}, {judgment.seconds:.1f} s, {counted(judgment.tokens, 'token')}."


def judge_report_lines(report: dict[str, Any]) -> Iterator[str]:
    width = max(map(len, (*_OVERALL.values(), *(f"  {name}" for key in _GROUPS for name in report[key]))))

    def row(title: str, rate: dict[str, Any] | None) -> str:
        figure = (_RATE + "  {count} of {of}").format(**rate) if rate else "no such cases"
        return f"{title:{width}}  {figure}"

    yield from (f"{report['model']} on {counted(report['cases'], 'case')}. Intervals are 95%.", "")
    yield from (row(title, report[key]) for key, title in _OVERALL.items())
    for key, title in _GROUPS.items():
        yield from ("", title) if report[key] else ()
        yield from (row(f"  {name}", rate) for name, rate in report[key].items())
    yield from ("", "Mistakes") if report["mistakes"] else ()
    yield from _first(list(map(_mistake, report["mistakes"])), _MAX_MISSES)
    for flag in report["flags"]:
        yield from ("", f"error[{flag['code']}]: {flag['message']}")


def _mistake(one: dict[str, Any]) -> str:
    got = f"judged {_answer(one['judged'])}" if one["judged"] else f"but {one['problem']}"
    return f"line {one['line']}: expected {_answer(one['expected'])}, {got}"


def show_replay(replay: "Replay") -> None:
    findings = replay.findings
    for one in findings[:_MAX_CHANGES]:
        title = "{severity} in {what}, {skill}: {message}".format(**one)
        typer.secho(without_controls(title), bold=one["severity"] == "regression")
        print_lines(
            [f"    {counted(one['count'], 'record')}, as in {one['traces'][0]}  {one['example'][:400]}".rstrip()]
        )
    if len(findings) > _MAX_CHANGES:
        typer.echo(f"And {len(findings) - _MAX_CHANGES:,} more, which --json lists.")
    changed, regressions = replay.replayed - replay.unchanged, counted(replay.regressions, "regression")
    typer.echo(f"Replayed {counted(replay.replayed, 'record')}: {changed:,} changed, {regressions}.")
    if replay.unreplayable:
        typer.echo(f"Could not replay {replay.unreplayable.total():,}:")
    for reason, count in replay.unreplayable.most_common():
        typer.echo(f"  {count:>7,}  {reason}")
