"""The judge: a model, and the scenarios that it may be asked about."""

from collections.abc import Collection, Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from skillgen_runtime.agents.judging.builtin import BUILT_IN
from skillgen_runtime.agents.judging.checks import check_content, not_among
from skillgen_runtime.agents.judging.files import read_scenarios
from skillgen_runtime.agents.judging.judgment import Judgment, JudgmentError, Reason
from skillgen_runtime.agents.judging.question import plain_note, question
from skillgen_runtime.agents.judging.scenario import Scenario, check_meanings, passage
from skillgen_runtime.agents.judging.skill import register
from skillgen_runtime.engine.call_facts import judgment_facts
from skillgen_runtime.llm.model import LanguageModel
from skillgen_runtime.llm.providers import ModelError
from skillgen_runtime.tracing.spans import new_trace_id
from skillgen_runtime.tracing.tracer import TraceOption, Tracer

if TYPE_CHECKING:
    from skillgen_runtime.client.skills import Skills
    from skillgen_runtime.contract import SkillSpec


class Judge:
    """`scenarios` are your own, or the path of their file, which raises LoadError when it is wrong.

    They stand beside the built-in ones, and replace one of the same name. Threads may share a judge. `trace` is as for
    `load`; a registered judge goes in its skills' trace instead.
    """

    def __init__(
        self,
        model: LanguageModel | str,
        scenarios: Iterable[Scenario] | str | PathLike[str] = (),
        *,
        trace: TraceOption = None,
    ) -> None:
        own = read_scenarios(Path(scenarios)) if isinstance(scenarios, str | PathLike) else list(scenarios)
        if not all(isinstance(scenario, Scenario) for scenario in own):
            raise ValueError("scenarios must be a list of Scenario objects, or the path of a file.")
        if len({scenario.name for scenario in own}) < len(own):
            raise ValueError("Two of the scenarios have the same name.")
        self._model = LanguageModel(model) if isinstance(model, str) else model
        self._tracer = Tracer.chosen(trace)
        self._scenarios = {scenario.name: scenario for scenario in (*BUILT_IN, *own)}

    def judge(
        self,
        content: str,
        scenario: Scenario | str,
        *,
        reason_required: bool = True,
        non_text: bool = False,
        intents: Mapping[str, str] | None = None,
        trace_id: str | None = None,
    ) -> Judgment:
        """`non_text` says that the content describes an image, a sound or a file. `intents` replaces the scenario's.

        Raises ValueError for bad input, before any call; JudgmentError when no reply is good; and ModelError when
        the model cannot be asked.
        """
        check_content(content)
        tracer, known = self._tracer, {"scenario": self.scenario(scenario, intents).name, "model": self._model.name}
        span = tracer.begin("judgment", trace_id or new_trace_id())
        try:
            found = self.judge_untraced(
                content, scenario, reason_required=reason_required, non_text=non_text, intents=intents
            )
        except ModelError as error:
            code = "NO_JUDGMENT" if isinstance(error, JudgmentError) else "MODEL_UNAVAILABLE"
            tracer.end(span, lambda: known | {"error_code": code})
            raise
        tracer.end(span, lambda: known | judgment_facts(tracer, dict(found)))
        return found

    def register(self, skills: "Skills") -> "SkillSpec":
        """Add this judge to a set, as the skill `judge_content`. The set's credentials are masked in its prompts."""
        return register(skills, self.judge_untraced, list(self._scenarios))

    def scenario(self, scenario: Scenario | str, intents: Mapping[str, str] | None = None) -> Scenario:
        """Looks up a scenario by its name. Raises ValueError if there is none, or if it cannot take these intents."""
        if not isinstance(scenario, Scenario):
            if str(scenario) not in self._scenarios:
                raise ValueError(not_among("scenario", str(scenario), self._scenarios))
            scenario = self._scenarios[scenario]
        check_meanings("intent", intents or {})
        if intents and not scenario.intents:
            raise ValueError(f"{scenario.name} has no intents to replace. Use intent_classification.")
        return scenario

    def judge_untraced(
        self,
        content: str,
        scenario: Scenario | str,
        *,
        reason_required: bool,
        non_text: bool = False,
        intents: Mapping[str, str] | None = None,
        secrets: Collection[str] = (),
    ) -> Judgment:
        """Like `judge`, for a caller that keeps its own trace. `secrets` are masked in the prompt."""
        check_content(content)
        scenario = self.scenario(scenario, intents)
        intents = intents or scenario.intents
        asked = question(
            content, scenario, intents, reason_required=reason_required, non_text=non_text, secrets=secrets
        )
        answer = self._model.ask(asked)
        reply, record, reason = answer.value, answer.record, None
        if reply is None:
            tries = f" in {len(record.exchanges)} tries" if len(record.exchanges) > 1 else ""
            message = f"{record.model} gave no usable judgment{tries} (id {record.id})."
            raise JudgmentError(f"{message} {(record.problem or '')[:500]}", record.id)
        if reason_required:
            quotes = dict.fromkeys(filter(None, (passage(quote, content) for quote in reply.reason.quotes)))
            reason = Reason(summary=reply.reason.summary.strip(), quotes=list(quotes))
        return Judgment(
            id=record.id,
            scenario=scenario.name,
            verdict=reply.verdict,
            invalid_type=reply.invalid_type,
            intent=reply.intent if intents else None,
            confidence=reply.confidence,
            reason=reason,
            note=reply.note.strip() or plain_note(scenario, reply.verdict, reply.invalid_type),
            seconds=record.seconds,
            tokens=record.tokens,
        )
