"""Lays drafts over a plan. They reach wording, search and eval cases, and nothing that a call sends."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from skillgen.plan.examples import with_user_messages
from skillgen.plan.model import Plan, RequestPlan, RoutingPlan, SkillPlan, WordingPlan
from skillgen.plan.wording.contrasts import not_for_sentence
from skillgen.plan.wording.descriptions import max_characters, shorter_summaries
from skillgen.plan.wording.phrases import say
from skillgen.project.drafts import FILE_NAME, Boundary, Draft, DraftedCase, Drafts
from skillgen.project.overrides import Overrides, SkillOverride
from skillgen.support.diagnostics import Diagnostics
from skillgen.support.prose import clip, finish, join, one_line
from skillgen_runtime.common.pointers import pointer
from skillgen_runtime.contract import OUTCOMES
from skillgen_runtime.language import Language
from skillgen_runtime.schema import Definitions, Validator
from skillgen_runtime.schema.grounding import describe_argument_error

_LEAD = re.compile(r"(?i)^(use (this |it )?(skill |tool |operation )?(only )?)?(when|if)\b:? *")


def apply_drafts(plan: Plan, drafts: Drafts, overrides: Overrides, report: Diagnostics) -> Plan:
    known = {skill.name: skill for skill in plan.skills}
    inputs, skills = Definitions(plan.inputs), []
    for name, draft in drafts.skills.items():
        place = pointer(f"{FILE_NAME}#", "skills", known[name].id if name in known else name)
        if not draft.content():
            continue
        if name not in known:
            report.warn("unused-draft", place, "There is no skill of this name.", "It is kept; remove it if you like.")
        elif draft.drafted_from not in ("", known[name].basis):
            message = "The operation has changed since this was drafted. What still fits is used."
            report.warn("stale-draft", place, message, "Run `skillgen draft` again.")
        for gone in sorted({one.use for one in draft.not_for if one.use not in known}) if name in known else ():
            report.warn("stale-draft", place, f"It points to {gone}, which is no skill.", "That part is left out.")
    for skill in plan.skills:
        if skill.name in drafts.skills and (draft := drafts.skills[skill.name]).content():
            own = overrides.of(skill.name)
            boundaries = [one for one in draft.not_for if one.use in known]
            skill = replace(
                _with_messages(skill, draft.error_messages),
                request=_described(skill.request, draft.argument_descriptions),
                wording=_wording(skill, draft, boundaries, own, plan.language),
                routing=drafted_routing(skill, draft, own),
                drafted_cases=list(_cases(skill, draft, known, inputs)),
            )
        skills.append(skill)
    return replace(plan, skills=skills)


def renamed_drafts(drafts: Drafts, skills: Mapping[str, str], argument: Callable[[str, str], str]) -> Drafts:
    """Renames skills and arguments. `argument` is given a skill and an argument as `drafts` has them."""

    def case(one: DraftedCase) -> DraftedCase:
        if one.skill is None:
            return one
        arguments = {argument(one.skill, name): value for name, value in one.arguments.items()}
        return one.model_copy(update={"skill": skills.get(one.skill, one.skill), "arguments": arguments})

    found = {
        skills.get(key, key): draft.but(
            not_for=[Boundary(case=one.case, use=skills.get(one.use, one.use)) for one in draft.not_for],
            argument_words={argument(key, name): words for name, words in draft.argument_words.items()},
            argument_descriptions={argument(key, name): text for name, text in draft.argument_descriptions.items()},
            tests=list(map(case, draft.tests)),
        )
        for key, draft in sorted(drafts.skills.items(), key=lambda pair: pair[0] in skills)
    }
    return Drafts(skills=found)


def wordable_errors(skill: SkillPlan) -> dict[str, str]:
    """The messages that a draft may reword, by code. Those that keep users from repeating a write are left out."""
    return {
        error.code: error.user_message or ""
        for status, error in skill.errors.items()
        if status < 500 and status not in (401, 408, 429)
        if error.code not in OUTCOMES or OUTCOMES[error.code].status == "failed"
    }


def drafted_routing(skill: SkillPlan, draft: Draft, own: SkillOverride) -> RoutingPlan:
    """Adds a draft to what search indexes. Its triggers count as words: only the user's own are rules."""
    found, arguments = skill.routing, skill.request.arguments
    use_when = [bare_use_when(draft.use_when)] if draft.use_when and own.use_when is None else []
    spoken = (word for name, words in draft.argument_words.items() if name in arguments for word in words)
    return replace(
        found,
        about=[one_line(draft.summary), *found.about] if draft.summary else found.about,
        use_when=[*found.use_when, *map(one_line, draft.triggers)],
        paraphrases=[*found.paraphrases, *map(one_line, (*use_when, *draft.paraphrases, *draft.translated()))],
        terms=one_line(" ".join((found.terms, *spoken))),
    )


def bare_use_when(text: str) -> str:
    return _LEAD.sub("", one_line(text))


def _described(request: RequestPlan, drafted: Mapping[str, str]) -> RequestPlan:
    """Describes the arguments that neither the document nor the user does."""
    texts = {name: finish(one_line(text)) for name, text in drafted.items() if name in request.undescribed and text}
    if not texts:
        return request
    properties = {
        name: schema | {"description": texts[name]} if name in texts else schema
        for name, schema in request.schema["properties"].items()
    }
    undescribed = [name for name in request.undescribed if name not in texts]
    return replace(request, schema=request.schema | {"properties": properties}, undescribed=undescribed)


def _wording(
    skill: SkillPlan, draft: Draft, boundaries: Sequence[Boundary], own: SkillOverride, language: Language
) -> WordingPlan:
    """The wording with a draft in it. The caution on a destructive skill and a "one of these" rule always stay."""
    was, drafted = skill.wording, draft.use_when
    better = join([was.opening, finish(one_line(draft.summary or ""))])
    use_when, not_for = was.use_when, [was.not_for]
    if drafted and own.use_when is None:
        caution = say("asked", language) if skill.effect == "destructive" else ""
        use_when = join([_use_when(drafted, language), caution, was.rule])
    if own.not_for is None:
        cases = [(_bare_case(one.case), one.use) for one in boundaries[:2]]
        not_for = [*(not_for_sentence(cases[:count], language) for count in (2, 1) if cases), was.not_for, ""]
    options = (
        (summary.replace(was.opening, better, 1), use_when, boundary)
        for boundary in not_for
        for summary in shorter_summaries(was.summary)
        if was.opening[:20] in summary
    )
    fitting = next((texts for texts in options if len(join(texts)) <= max_characters(language)), None)
    if fitting is None:
        return was
    return replace(was, summary=fitting[0], use_when=fitting[1], not_for=fitting[2], description=join(fitting))


def _use_when(text: str, language: Language) -> str:
    text = finish(one_line(text))
    if language != "en":
        return text if re.search("使用|适用|使い|使う|用途", text) else say("use when", language, text=text)
    if _LEAD.match(text) or re.match(r"(?i)(you|the|an?|someone|users?|customers?) ", text):
        return f"Use when {_lowered(bare_use_when(text))}"
    return text if re.match("(?i)use ", text) else say("use when", language, text=text)


def _bare_case(text: str) -> str:
    return _lowered(clip(re.sub(r"(?i)^not for:? ", "", one_line(text)).rstrip(".。"), 100))


def _lowered(text: str) -> str:
    return text[0].lower() + text[1:] if re.match(r"[A-Z][a-z]+\b|A ", text) else text


def _with_messages(skill: SkillPlan, drafted: Mapping[str, str]) -> SkillPlan:
    messages = {code: finish(one_line(text)) for code, text in drafted.items() if code in wordable_errors(skill)}
    errors = {
        status: replace(error, user_message=messages.get(error.code, error.user_message))
        for status, error in skill.errors.items()
    }
    return replace(skill, errors=errors, examples=with_user_messages(skill.examples, messages, sent_only=True))


def _cases(
    skill: SkillPlan, draft: Draft, known: Mapping[str, SkillPlan], inputs: Definitions
) -> Iterator[dict[str, Any]]:
    """The drafted cases, less the skills, arguments and measured ranks that a change of the API has outdated."""
    for case in draft.tests:
        if case.skill is None:
            yield {"request": case.request, "skill": None}
        elif target := known.get(case.skill):
            validator = Validator(inputs.attach(target.request.schema))
            arguments = {
                name: value
                for name, value in case.arguments.items()
                if name in target.request.arguments and not describe_argument_error(name, value, validator)
            }
            within = case.within if draft.drafted_from in ("", skill.basis) else None
            optional = {"arguments": arguments, "within": within}
            yield {"request": case.request, "skill": case.skill} | {k: v for k, v in optional.items() if v}
