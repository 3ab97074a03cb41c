"""Asks the model for a pick, and passes on only what the request bears out."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.contract import SkillSpec
from skillgen_runtime.language import Language
from skillgen_runtime.llm.model import LOW, LanguageModel, Question, confidence_level
from skillgen_runtime.routing.matches import Route
from skillgen_runtime.routing.messages import message_for, reply_language
from skillgen_runtime.routing.picking import prompt
from skillgen_runtime.routing.picking.missing import Need, date_needed, needs, question
from skillgen_runtime.routing.picking.reply import NONE, Filled, Pick, pick_among
from skillgen_runtime.schema.grounding import read_arguments

_REPLY_TOKENS = 600


@dataclass(kw_only=True)
class Choice:
    """The model's checked pick. `skill` is None for a refusal, and `unsure` says that doubt was the cause."""

    id: str
    confidence: float | None
    tokens: int = 0
    skill: str | None = None
    unsure: bool = False
    calls: list[dict[str, Any]] = field(default_factory=list)
    missing: list[Need] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def choose(
    model: LanguageModel, request: str, skills: Mapping[str, SkillSpec], secrets: Collection[str], *, decided: bool
) -> Choice:
    """`skills` are the candidates, best first. With `decided`, the first stands whatever the model says."""
    first = next(iter(skills))
    skills = {first: skills[first]} if decided else skills

    def stands(pick: Pick) -> bool:
        return pick.skill != NONE and (decided or pick.confidence >= LOW)

    def rules(pick: Pick) -> list[str]:
        checked = [_CheckedCall(call, request, skills[pick.skill]) for call in pick.calls] if stands(pick) else []
        return list(dict.fromkeys(problem for one in checked for problem in one.problems))

    answer = model.ask(
        Question(
            shape=pick_among(tuple(skills)),
            messages=prompt.messages(request, skills, decided=decided),
            max_tokens=_REPLY_TOKENS,
            rules=rules,
            doubtful=lambda pick: pick.confidence < LOW,
            secrets=secrets,
            operation="route",
        )
    )
    pick = answer.last
    choice = Choice(id=answer.record.id, confidence=pick.confidence if pick else None, tokens=answer.record.tokens)
    if pick is None:
        choice.warnings.append(f"The model gave no readable answer. {answer.record.problem}")
    if pick and stands(pick):
        _fill(choice, pick.skill, skills[pick.skill], pick.calls, request)
    elif decided:
        _fill(choice, first, skills[first], [], request)
    else:
        choice.unsure = pick is None or pick.confidence < LOW
    return choice


class _CheckedCall:
    """A call that the model filled in, checked against the request. `conflict` says why its values cannot go
    together, though each is good."""

    def __init__(self, call: Filled, request: str, spec: SkillSpec) -> None:
        in_path = [name for name, arg in getattr(spec.handler, "arguments", {}).items() if arg.location == "path"]
        self.values, self.faults = read_arguments(call.arguments, request, spec.validator, in_path)
        self.needs, self.conflict = needs(self.values, spec.validator) or [], None
        try:
            if not self.needs:
                spec.admit(self.values)
        except Refusal as refusal:
            self.conflict = refusal.hint
        self.problems = [*self.faults.values(), *filter(None, [self.conflict])]


def _fill(choice: Choice, name: str, spec: SkillSpec, calls: list[Filled], request: str) -> None:
    checked = [_CheckedCall(call, request, spec) for call in calls or [Filled(arguments=[])]]
    if conflict := next((one.conflict for one in checked if one.conflict), None):
        choice.unsure = True
        choice.warnings.append(f"The model's arguments for {name} were refused. {conflict}")
        return
    choice.skill, known = name, spec.input_schema.get("properties", {}).keys()
    meant = [one for one in checked if one.values or known & one.faults.keys()]
    if 0 < len(meant) < len(checked):
        choice.warnings.append("The model added a call with none of the skill's arguments, and it is dropped.")
    for one in meant or checked:
        choice.missing += one.needs
        needed = {argument for need in one.needs for names in need for argument in names}
        dates = date_needed(one.values, request, spec.input_schema)
        if dates and not any(name in needed for (name,) in dates):
            choice.missing.append(dates)
            needed.update(name for (name,) in dates)
        for argument, fault in one.faults.items():
            if argument in needed:
                continue
            if spec.effect != "read" and argument in known:
                choice.missing.append(((argument,),))  # a write without it may do something else than was asked
            else:
                choice.warnings.append(f"The model's value for {argument[:80]!r} was dropped. {fault}")
        if one.values not in choice.calls:
            choice.calls.append(one.values)
        elif not one.needs:
            choice.warnings.append("The model gave the same call more than once, and it is kept once.")
    choice.missing, choice.warnings = list(dict.fromkeys(choice.missing)), list(dict.fromkeys(choice.warnings))


def apply_choice(
    route: Route, choice: Choice, skills: Mapping[str, SkillSpec], request: str, language: Language
) -> Route:
    """The route that search gave, as the model's choice leaves it."""
    settled = Route(
        status="refused",
        id=choice.id,
        tokens=choice.tokens,
        confidence=choice.confidence,
        confidence_level=None if choice.confidence is None else confidence_level(choice.confidence),
        calls=choice.calls,
        missing=list(dict.fromkeys(name for need in choice.missing for names in need for name in names)),
        candidates=route.candidates,
        mode=route.mode,
        warnings=route.warnings + choice.warnings,
    )
    if choice.skill is None:
        settled.user_message = message_for("unsure" if choice.unsure else "unfit", language, request)
        return settled
    match = next(match for match in route.candidates if match.name == choice.skill)
    settled.status, settled.match, settled.namespace = "matched", match, match.namespace
    if choice.missing:
        settled.status = "incomplete"
        settled.user_message = question(
            choice.missing, skills[match.name].input_schema, reply_language(language, request)
        )
    return settled
