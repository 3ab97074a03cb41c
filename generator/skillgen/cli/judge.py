"""`skillgen judge`, and `skillgen eval` on a labelled set."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from skillgen.cli.calling import TraceOption
from skillgen.cli.llm import BudgetOption, LlmLogOption, LlmOption, LlmUrlOption, language_model
from skillgen.cli.output import counted, note, print_json, printable, refuse
from skillgen.cli.skills import loading

if TYPE_CHECKING:
    from skillgen_runtime import Judgment, LanguageModel

_MISTAKES_SHOWN = 10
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
    llm: LlmOption = None,
    llm_url: LlmUrlOption = None,
    llm_log: LlmLogOption = None,
    budget: BudgetOption = None,
    trace: TraceOption = None,
) -> None:
    """Have a language model judge content. Exits 0 for valid, and 1 for invalid, need_review or no verdict."""
    from skillgen_runtime import Judge, JudgmentError

    pairs = (given.partition("=") for given in intent or ())
    intents = {name.strip(): meaning.strip() for name, _, meaning in pairs}
    with loading():
        model = language_model(llm, llm_url, llm_log, budget)
        if model is None:
            refuse("error: Judging needs a language model, as in --llm openai/NAME.")
        try:
            judgment = Judge(model, scenarios or (), trace=trace).judge(
                _piped() if content == "-" else content,
                scenario,
                reason_required=reason,
                non_text=non_text,
                intents=intents,
            )
        except ValueError as error:
            refuse(printable(f"error: {error}"))
        except JudgmentError as error:
            note(printable(f"error: {error}"))
            raise typer.Exit(1) from None
    if as_json:
        print_json(judgment.model_dump(mode="json"))
    else:
        typer.echo("\n".join(map(printable, _judgment_lines(judgment))))
    raise typer.Exit(0 if judgment.verdict == "valid" else 1)


def _piped() -> str:
    """Reads no further than the limit can reach, at four bytes a character and a byte order mark."""
    from skillgen_runtime.agents.judging.checks import MAX_CHARACTERS, TOO_LONG
    from skillgen_runtime.common.decoding import decode

    most = 4 * (MAX_CHARACTERS + 1)
    data = sys.stdin.buffer.read(most + 1)
    if len(data) > most:
        raise ValueError(TOO_LONG)
    return decode(data)


def _answer(given: dict[str, Any]) -> str:
    detail = given["invalid_type"] or given["intent"]
    return str(given["verdict"]) + (f" ({detail})" if detail else "")


def _judgment_lines(judgment: "Judgment") -> Iterator[str]:
    yield f"{_answer(dict(judgment))}, with {judgment.confidence_level} confidence ({judgment.confidence:g})"
    yield judgment.note
    if judgment.reason:
        yield f"Reason: {judgment.reason.summary}"
        yield from (f"  > {quote}" for quote in judgment.reason.quotes)
    yield f"Id {judgment.id}, {judgment.seconds:.1f} s, {counted(judgment.tokens, 'token')}."


def evaluate_judgments(file: Path, model: "LanguageModel", scenarios: Path | None, as_json: bool) -> None:
    """Prints the report. Exits 1 when the model is flagged, and 2 when it or a file cannot be used."""
    from skillgen.tools.evaluation.judgments import figures, read_labelled, try_case
    from skillgen_runtime import Judge

    trials = []
    with loading():
        judging = Judge(model, scenarios or ())
        cases = read_labelled(file, judging)
        for done, (line, case) in enumerate(cases.items(), 1):
            trials.append(try_case(judging, line, case))
            if done % 10 == 0 or done == len(cases):
                note(f"Judged {done:,} of {len(cases):,}; {counted(model.tokens, 'token')} spent.")
    report = {"model": model.name, "tokens": model.tokens} | figures(trials)
    if as_json:
        print_json(report)
    else:
        typer.echo("\n".join(map(printable, _report_lines(report))))
    raise typer.Exit(1 if report["flags"] else 0)


def _report_lines(report: dict[str, Any]) -> Iterator[str]:
    width = max(map(len, (*_OVERALL.values(), *(f"  {name}" for key in _GROUPS for name in report[key]))))

    def row(title: str, rate: dict[str, Any] | None) -> str:
        figure = "{value:.2f} ({low:.2f}-{high:.2f})  {count} of {of}".format(**rate) if rate else "no such cases"
        return f"{title:{width}}  {figure}"

    yield from (f"{report['model']} on {counted(report['cases'], 'case')}. Intervals are 95%.", "")
    yield from (row(title, report[key]) for key, title in _OVERALL.items())
    for key, title in _GROUPS.items():
        yield from ("", title) if report[key] else ()
        yield from (row(f"  {name}", rate) for name, rate in report[key].items())
    mistakes = report["mistakes"]
    yield from ("", "Mistakes") if mistakes else ()
    for one in mistakes[:_MISTAKES_SHOWN]:
        got = f"judged {_answer(one['judged'])}" if one["judged"] else f"but {one['problem']}"
        yield f"  line {one['line']}: expected {_answer(one['expected'])}, {got}"
    if len(mistakes) > _MISTAKES_SHOWN:
        yield f"  and {len(mistakes) - _MISTAKES_SHOWN:,} more; --json has all."
    for flag in report["flags"]:
        yield from ("", f"error[{flag['code']}]: {flag['message']}")
