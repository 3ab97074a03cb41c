"""What a skill does, when to use it and what it is not for, derived from the document alone."""

import re
from collections.abc import Sequence

from skillgen.plan.model import Outline, WordingPlan
from skillgen.plan.wording.contrasts import contrast_with
from skillgen.plan.wording.deprecation import deprecation_notice
from skillgen.plan.wording.details import detail_sentences, fitting_details, stated_reply
from skillgen.plan.wording.fields import returns_sentence, rule_sentence, use_when_sentence
from skillgen.plan.wording.headlines import EMPTY_WORDS, headline, opening_of, terms_of
from skillgen.plan.wording.phrases import say
from skillgen.support.prose import clip, finish, join, one_line, sentences
from skillgen_runtime.language import Language

MAX_CHARACTERS, MAX_CJK_CHARACTERS = 600, 250
_USUAL_SHARE = 0.65  # of the limit, for the opening and the prose after it
_TELLS_REPLY = re.compile(r"\b(Returns?|(and|It|This( \w+)?|will) returns?|[Rr]esponse (contains|includes|will|is))\b")


def max_characters(language: Language) -> int:
    return MAX_CHARACTERS if language == "en" else MAX_CJK_CHARACTERS


def shorter_summaries(summary: str) -> list[str]:
    """The summary, and then the same with ever fewer sentences."""
    parts = sentences(summary)
    return [summary, *(join(parts[:count]) for count in range(len(parts) - 1, 0, -1))]


def describe_skill(
    outline: Outline, neighbours: Sequence[Outline], successor: Outline | None, language: Language
) -> WordingPlan:
    """Words a skill. Where space is short, the user's text comes first; then the opening, rules and detail."""
    limit = max_characters(language)
    opening = opening_of(outline)
    head = clip(join([deprecation_notice(outline, successor, language), opening]), limit * 2 // 3)
    neighbours = () if successor else neighbours
    use_when = user_sentence(outline.override.use_when, "use when", language)
    not_for = user_sentence(outline.override.not_for, "not for", language)

    def fits(*parts: str) -> bool:
        return len(join(parts)) <= limit

    if use_when is None:
        use_when = use_when_sentence(outline, language)
        use_when = use_when if fits(head, use_when, not_for or "") and len(use_when) < limit / 2.5 else ""
    contrasts = [not_for] if not_for is not None else [contrast_with(outline, neighbours[:n], language) for n in (2, 1)]
    shortest = contrasts[-1] if fits(head, use_when, contrasts[-1]) else ""
    room = limit - len(join([head, use_when, not_for or shortest]))
    usual = min(room, int(limit * _USUAL_SHARE) - len(head))
    details = fitting_details(detail_sentences(outline.entry, opening), usual, room)
    summary = join([head, *details])
    if not_for is None:
        not_for = next((text for text in contrasts if fits(summary, use_when, text)), "")
    returns = _reply_sentence(outline, opening, join(details), language)
    summary = join([summary, returns]) if fits(summary, returns, use_when, not_for) else summary
    return WordingPlan(
        headline=headline(outline),
        opening=opening,
        summary=summary,
        use_when=use_when,
        rule=rule_sentence(outline, language),
        not_for=not_for,
        description=clip(join([summary, use_when, not_for]), limit),
    )


def _reply_sentence(outline: Outline, opening: str, details: str, language: Language) -> str:
    """What comes back, unless the prose has said so. Where it says no more than the name, the response's text leads."""
    if _TELLS_REPLY.search(join([opening.partition(" ")[2], details])):
        return ""
    fields = returns_sentence(outline, opening, language)
    said = join([opening, details])
    stated = "" if opening.startswith("Return") else stated_reply(outline, said)
    is_bare = terms_of(said) - EMPTY_WORDS <= terms_of(outline.name)
    if (is_bare or outline.reply.output == "Download") and language == "en":
        return stated or fields
    return fields or stated


def user_sentence(text: str | Sequence[str] | None, kind: str, language: Language) -> str | None:
    """The user's words, led in unless they already say which part they are."""
    if text is None:
        return None
    line = finish(one_line(text if isinstance(text, str) else "; ".join(part.rstrip(".。") for part in text)))
    if not line or re.match(r"(?i)use |not for|do not|don't|never|不适用|不要|适用|用途|対象外", line):
        return line
    return say(kind, language, text=line).replace("Not for ", "Not for: ", 1)
