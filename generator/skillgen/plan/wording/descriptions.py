"""What a skill does, when to use it and what it is not for, derived from the document alone."""

import re
from collections.abc import Sequence

from skillgen.plan.model import Outline, WordingPlan
from skillgen.plan.wording.contrasts import contrast_with
from skillgen.plan.wording.deprecation import deprecation_notice
from skillgen.plan.wording.details import detail_sentences, stated_reply
from skillgen.plan.wording.fields import returns_sentence, rule_sentence, use_when_sentence
from skillgen.plan.wording.headlines import fuller_headline
from skillgen.plan.wording.phrases import say
from skillgen.support.prose import clip, finish, join, one_line, sentences
from skillgen_runtime.language import Language

MAX_CHARACTERS, MAX_CJK_CHARACTERS = 600, 250


def max_characters(language: Language) -> int:
    return MAX_CHARACTERS if language == "en" else MAX_CJK_CHARACTERS


def shorter_summaries(summary: str) -> list[str]:
    """The summary, and then the same with ever fewer sentences."""
    parts = sentences(summary)
    return [summary, *(join(parts[:count]) for count in range(len(parts) - 1, 0, -1))]


def describe_skill(
    outline: Outline, neighbours: Sequence[Outline], successor: Outline | None, language: Language
) -> WordingPlan:
    """Words a skill. Where space is short, the user's text comes first; then the headline, rules and detail."""
    limit = max_characters(language)
    headline = fuller_headline(outline)
    head = clip(join([deprecation_notice(outline, successor, language), headline]), limit * 2 // 3)
    neighbours = () if successor else neighbours
    use_when = user_sentence(outline.override.use_when, "use when", language)
    not_for = user_sentence(outline.override.not_for, "not for", language)

    def fits(*parts: str) -> bool:
        return len(join(parts)) <= limit

    if use_when is None:
        use_when = use_when_sentence(outline, language)
        use_when = use_when if fits(head, use_when, not_for or "") and len(use_when) < limit / 2.5 else ""
    if not_for is None:
        options = (contrast_with(outline, neighbours[:count], language) for count in (2, 1))
        not_for = next((text for text in options if fits(head, use_when, text)), "")
    summary = head
    for sentence in detail_sentences(outline.entry, headline):
        if len(join([summary, sentence])) > limit * 0.55 or not fits(summary, sentence, use_when, not_for):
            break
        summary = join([summary, sentence])
    returns = returns_sentence(outline, headline, language) or stated_reply(outline, summary)
    returns = "" if re.search(r" (Returns?|(and|It|This) returns)\b", summary.replace(head, headline)) else returns
    summary = join([summary, returns]) if fits(summary, returns, use_when, not_for) else summary
    return WordingPlan(
        summary=summary,
        use_when=use_when,
        rule=rule_sentence(outline, language),
        not_for=not_for,
        description=clip(join([summary, use_when, not_for]), limit),
    )


def user_sentence(text: str | Sequence[str] | None, kind: str, language: Language) -> str | None:
    """The user's words, led in unless they already say which part they are."""
    if text is None:
        return None
    line = finish(one_line(text if isinstance(text, str) else "; ".join(part.rstrip(".。") for part in text)))
    if not line or re.match(r"(?i)use |not for|do not|don't|never|不适用|不要|适用|用途|対象外", line):
        return line
    return say(kind, language, text=line).replace("Not for ", "Not for: ", 1)
