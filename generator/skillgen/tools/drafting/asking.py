"""One skill's exchange with the model: ask, check, and ask again with the reasons."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any, NamedTuple

from skillgen.plan.model import SkillPlan
from skillgen.project.drafts import Draft
from skillgen.tools.drafting.checks import CheckContext, DraftCheck
from skillgen.tools.drafting.prompts import MEANING, meaning_content
from skillgen.tools.drafting.replies import SkillDraft
from skillgen_runtime import Judge, JudgmentError, LanguageModel, ModelError
from skillgen_runtime.language.terms import fold
from skillgen_runtime.llm.model import LOW, Question
from skillgen_runtime.llm.providers import RejectedError

MAX_TOKENS = 1200


class DraftAttempt(NamedTuple):
    """What asking gave. With an `error` the exchange was cut short, and `draft` holds what had passed by then.

    `offered` is each use-when and paraphrase in the replies, folded, whether or not it passed.
    """

    name: str
    draft: Draft
    error: ModelError | None
    offered: Collection[str] = ()


def draft_question(messages: list[dict[str, str]], **options: Any) -> Question[SkillDraft]:
    return Question(shape=SkillDraft, messages=messages, max_tokens=MAX_TOKENS, **options)


def ask(
    model: LanguageModel, context: CheckContext, skill: SkillPlan, messages: list[dict[str, str]], secrets: list[str]
) -> DraftAttempt:
    best, dropped, judge = Draft(), list[str](), Judge(model)
    vetoes: dict[str, list[str]] = {}
    offered: set[str] = set()

    def rules(reply: SkillDraft) -> list[str]:
        nonlocal best, dropped
        offered.update(map(fold, (reply.use_when, *reply.paraphrases)))
        check = DraftCheck(context, skill, reply)
        draft, faults = check.run(), check.faults
        if draft.content():
            content = meaning_content(skill, draft)
            if content not in vetoes:
                vetoes[content] = _veto(judge, content, secrets)
            if vetoes[content]:
                draft, faults = Draft(), [*vetoes[content], *faults]
        if _size(draft) >= _size(best):
            best, dropped = draft, [*faults, *check.notes]
        return faults

    question = draft_question(messages, rules=rules, secrets=secrets)
    try:
        problem = model.ask(question).record.problem
    except ModelError as error:
        outgrew_context = isinstance(error, RejectedError) and bool(dropped)  # each try makes the prompt longer
        return DraftAttempt(skill.name, best.but(dropped=dropped), None if outgrew_context else error, offered)
    dropped = dropped or ([problem] if problem and not best.content() else [])
    return DraftAttempt(skill.name, best.but(dropped=dropped), None, offered)


def _veto(judge: Judge, content: str, secrets: list[str]) -> list[str]:
    """Have the model check the meaning. It may reject a draft but never save one: a weak model approves anything."""
    with suppress(JudgmentError, RejectedError):
        found = judge.judge_untraced(content, MEANING, reason_required=False, secrets=secrets)
        if found.verdict == "invalid" and found.confidence >= LOW:
            return [f"meaning: A check by the model found {found.invalid_type}. {found.note[:200]}"]
    return []


def _size(draft: Draft) -> int:
    items = sum(len(part) for part in draft.content().values() if not isinstance(part, str))
    return 3 * bool(draft.use_when) + items + sum(len(case.arguments) for case in draft.tests)
