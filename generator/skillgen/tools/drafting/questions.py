"""Puts neighbouring skills into one question, so that their boundaries agree and the rules are paid for once."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from os.path import commonprefix
from typing import Any

from skillgen.plan.model import Plan, SkillPlan
from skillgen.plan.wording.drafts import wordable_errors
from skillgen.support.prose import clip
from skillgen.tools.drafting.prompts import draft_prompt, lacks_summary, parts_asked, skill_card
from skillgen.tools.drafting.relevance import Relevance
from skillgen.tools.drafting.replies import answer_schema
from skillgen_runtime.common.digests import short_digest
from skillgen_runtime.llm.budget import estimate_tokens
from skillgen_runtime.llm.model import as_data
from skillgen_runtime.schema import Schema

_MIN_SKILLS, _MAX_SKILLS = 8, 12
_MAX_OTHERS = 14
_MAX_DESCRIBED = 8
_MAX_ERRORS = 3
_MAX_SHARING = 3  # skills with the same text for an error, beyond which it says nothing about any one of them
_MARK_LENGTH = 3
ANSWER_TOKENS = 260  # a usual draft of one skill


@dataclass(frozen=True)
class DraftQuestion:
    id: str
    skills: list[str]
    prompt: str
    schema: Schema

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.prompt + as_data(self.schema))


def _mark(skill: SkillPlan) -> str:
    return short_digest(f"{skill.id} {skill.basis}", _MARK_LENGTH)


def was_asked(question_id: str, skill: SkillPlan) -> bool:
    """Whether the question showed the skill as it is now. Its id says so, and no question has to be kept."""
    marks = question_id.rpartition("-")[2]
    return _mark(skill) in re.findall("." * _MARK_LENGTH, marks)


def asks_for_more(question_id: str) -> bool:
    """Whether the answer adds to the drafts that are stored, rather than taking their place."""
    return question_id.startswith("more-")


class QuestionWriter:
    def __init__(self, plan: Plan, relevance: Relevance) -> None:
        self._plan, self._relevance = plan, relevance
        self._skills = {skill.name: skill for skill in plan.skills}
        self._headlines = Counter(skill.routing.headline for skill in plan.skills)
        self._meanings = Counter(error.meaning for skill in plan.skills for error in skill.errors.values())

    def questions(self, extras: Mapping[str, Mapping[str, Any]], *, more: bool) -> Iterator[DraftQuestion]:
        """Ask about the skills in `extras`, which holds what else to say of each."""
        for group in _groups([self._skills[name] for name in extras]):
            cards = [self._card(skill, extras[skill.name]) for skill in group]
            yield DraftQuestion(
                id=f"{'more' if more else 'new'}-{''.join(map(_mark, group))}",
                skills=[skill.name for skill in group],
                prompt=draft_prompt(self._plan.title, self._plan.language, cards, self._others(group, extras)),
                schema=answer_schema(parts_asked(cards)),
            )

    def _card(self, skill: SkillPlan, extra: Mapping[str, Any]) -> dict[str, Any]:
        gaps = {} if extra.get("drafted") else self._gaps(skill)
        return {key: value for key, value in {**skill_card(skill), **gaps, **extra}.items() if value}

    def _gaps(self, skill: SkillPlan) -> dict[str, Any]:
        """Find what the document leaves unsaid, and the errors that are particular to the skill."""
        wordable = wordable_errors(skill)
        errors = [
            (error.code, clip(error.meaning, 100))
            for error in skill.errors.values()
            if error.code in wordable and error.meaning and self._meanings[error.meaning] <= _MAX_SHARING
        ]
        return {
            "needs_summary": lacks_summary(skill, self._headlines),
            "describe": skill.request.undescribed[:_MAX_DESCRIBED],
            "errors": dict(errors[:_MAX_ERRORS]),
        }

    def _others(self, group: Sequence[SkillPlan], extras: Mapping[str, Mapping[str, Any]]) -> list[SkillPlan]:
        """Find the skills outside the group that are most like those in it."""
        votes = Counter[str]()
        for skill in group:
            votes.update(dict.fromkeys(extras[skill.name].get("confused_with", ()), _MAX_SKILLS))
            near = self._relevance.nearest(f"{skill.routing.headline} {skill.name}", 5)
            votes.update({name: len(near) - rank for rank, name in enumerate(near)})
        for skill in group:
            del votes[skill.name]
        return [self._skills[name] for name, _ in votes.most_common(_MAX_OTHERS)]


def _groups(skills: Sequence[SkillPlan]) -> Iterator[list[SkillPlan]]:
    """Sort the skills by their place in the API, and cut where two in a row have the least in common."""

    def place(skill: SkillPlan) -> list[str]:
        return [skill.namespace, *re.sub(r"\{.*?\}", "{}", skill.path).split("/")]

    left = sorted(skills, key=lambda skill: (place(skill), skill.name))
    while len(left) > _MAX_SKILLS:
        sizes = range(_MAX_SKILLS, _MIN_SKILLS - 1, -1)
        shared = {size: len(commonprefix([place(left[size - 1]), place(left[size])])) for size in sizes}
        size = min(shared, key=shared.__getitem__)
        yield left[:size]
        left = left[size:]
    if left:
        yield left
