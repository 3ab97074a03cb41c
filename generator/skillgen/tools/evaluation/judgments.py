"""How well a judge does on a labelled set."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, get_args

from skillgen.tools.text import counted
from skillgen_runtime import Judge, Judgment, JudgmentError, LanguageModel, LoadError
from skillgen_runtime.agents.judging.checks import StrictModel, check_content, check_format, checked
from skillgen_runtime.agents.judging.judgment import Verdict
from skillgen_runtime.common import jsonio
from skillgen_runtime.llm.providers import RejectedError
from skillgen_runtime.testing.evaluation.cases import lines_of
from skillgen_runtime.testing.evaluation.figures import rate

FULL_CONFIDENCE = 0.99


class LabelledCase(StrictModel):
    """Content and its right judgment. A case that gives no `invalid_type` or `intent` takes any."""

    content: str
    scenario: str
    verdict: Verdict
    invalid_type: str | None = None
    intent: str | None = None
    intents: dict[str, str] | None = None
    reason_required: bool = True
    non_text: bool = False


class JudgedCase(NamedTuple):
    """A case and its judgment. `judged` is None when the model gave no verdict, and `problem` then says why."""

    line: int
    case: LabelledCase
    judged: Judgment | None
    problem: str | None = None

    @property
    def verdict(self) -> Verdict | None:
        return self.judged.verdict if self.judged else None

    def agrees(self, *keys: str) -> bool:
        return self.judged is not None and all(
            getattr(self.case, key) in (None, getattr(self.judged, key)) for key in keys
        )


_ANSWER = ("verdict", "invalid_type", "intent")


def evaluate_judge(
    file: Path, model: LanguageModel, scenarios: Path | None, announce: Callable[[str], None]
) -> dict[str, Any]:
    """Judge each case of a labelled file, and return the report."""
    judge, trials = Judge(model, scenarios or ()), []
    cases = _read_cases(file, judge)
    for done, (line, case) in enumerate(cases.items(), 1):
        trials.append(_try_case(judge, line, case))
        if done % 10 == 0 or done == len(cases):
            announce(f"Judged {done:,} of {len(cases):,}; {counted(model.tokens, 'token')} spent.")
    return {"model": model.name, "tokens": model.tokens} | _figures(trials)


def _read_cases(file: Path, judge: Judge) -> dict[int, LabelledCase]:
    """Read the cases by line. Raises LoadError at the first that is wrong, so that a bad file costs no tokens."""
    where, cases = str(file), {}
    try:
        for number, line in lines_of(file):
            where = f"{file}:{number}"
            if case := _case(line, judge):
                cases[number] = case
    except ValueError as error:
        raise LoadError(f"{where}: {error}") from None
    if not cases:
        raise LoadError(
            f'{file} has no cases. One looks like {{"content": "...", "scenario": "...", "verdict": "valid"}}.'
        )
    return cases


def _case(line: str, judge: Judge) -> LabelledCase | None:
    try:
        given = jsonio.loads_strict(line)
    except jsonio.DuplicateKeyError:
        raise
    except (ValueError, RecursionError):
        raise ValueError("The line is not valid JSON. Each case stands on one line.") from None
    if isinstance(given, dict) and given.keys() == {"format"}:
        check_format(given["format"])
        return None
    case = checked(LabelledCase, given)
    check_content(case.content)
    scenario = judge.scenario(case.scenario, case.intents)
    scenario = replace(scenario, intents=case.intents or scenario.intents, examples=())
    if faults := scenario.faults(case.verdict, case.invalid_type, case.intent, partial=True):
        raise ValueError(faults[0])
    return case


def _try_case(judge: Judge, line: int, case: LabelledCase) -> JudgedCase:
    """Judge one case. A failure on it is a result. Any other ModelError would meet every case, and is raised."""
    request = case.model_dump(exclude=set(_ANSWER))
    try:
        return JudgedCase(line, case, judge.judge(**request))
    except (JudgmentError, RejectedError) as error:
        return JudgedCase(line, case, None, str(error))


def _figures(trials: Sequence[JudgedCase]) -> dict[str, Any]:
    """Compute the rates. A case with no verdict counts as wrong, and stays in every denominator."""

    def by(name: Callable[[LabelledCase], str | None], *keys: str) -> dict[str, Any]:
        names = sorted(filter(None, {name(trial.case) for trial in trials}))
        return {one: rate([trial.agrees(*keys) for trial in trials if name(trial.case) == one]) for one in names}

    recall = by(lambda case: case.verdict, "verdict")
    return {
        "cases": len(trials),
        "accuracy": rate([trial.agrees("verdict") for trial in trials]),
        "exact_accuracy": rate([trial.agrees(*_ANSWER) for trial in trials]),
        "invalid_judged_valid": rate([one.verdict == "valid" for one in trials if one.case.verdict == "invalid"]),
        "sent_to_review": rate([trial.verdict == "need_review" for trial in trials]),
        "failures": rate([trial.judged is None for trial in trials]),
        "recall": {verdict: recall.get(verdict) for verdict in get_args(Verdict)},
        "label_recall": by(lambda case: case.invalid_type and f"{case.scenario}/{case.invalid_type}", *_ANSWER),
        "intent_recall": by(lambda case: case.intent and f"{case.scenario}/{case.intent}", *_ANSWER),
        "scenario_accuracy": by(lambda case: case.scenario, "verdict"),
        "flags": _flags(trials),
        "mistakes": [_mistake(trial) for trial in trials if not trial.agrees(*_ANSWER)],
    }


def _flags(trials: Sequence[JudgedCase]) -> list[dict[str, str]]:
    """Find signs that the model is not judging at all. Always giving one answer is no fault if it is right."""
    answered = [(trial, trial.judged) for trial in trials if trial.judged]
    if not answered:
        return [{"code": "no-verdicts", "message": "The model gave no usable verdict at all."}]
    if len(answered) > 1 and all(judged.confidence >= FULL_CONFIDENCE for _, judged in answered):
        for keys in (("verdict",), _ANSWER):
            answers = {tuple(getattr(judged, key) for key in keys) for _, judged in answered}
            if len(answers) == 1 and not all(trial.agrees(*keys) for trial, _ in answered):
                always = "/".join(filter(None, answers.pop()))
                message = f"The model always answers the same, {always}, at full confidence. Do not rely on it."
                return [{"code": "always-the-same", "message": message}]
    return []


def _mistake(trial: JudgedCase) -> dict[str, Any]:
    return {
        "line": trial.line,
        "expected": trial.case.model_dump(include=set(_ANSWER)),
        "judged": trial.judged.model_dump(include={*_ANSWER, "confidence", "id"}) if trial.judged else None,
        "problem": trial.problem,
    }
