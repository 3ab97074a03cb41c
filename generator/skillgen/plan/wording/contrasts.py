"""The sentence that says what a skill is not for, and which neighbour is."""

import re
from collections.abc import Sequence

from skillgen.plan.model import Outline
from skillgen.plan.wording.headlines import GETTING, headline, opening_of, terms_of
from skillgen.plan.wording.passages import first_section
from skillgen.plan.wording.phrases import say
from skillgen_runtime.language import Language
from skillgen_runtime.language.words import (
    READ_VERBS,
    as_verb,
    head_noun,
    plural,
    singular,
    wordset,
)

_MAX_CASE = 70
_VAGUE = wordset("all one list id detail information about data")
_CHANGING = wordset("update replace patch edit modify set save put")
_DOUBLES_LAST_LETTER = wordset(
    "get set put run stop pin unpin ban unban star unstar tag ship drop skip swap log submit reset rerun "
    "transfer commit untag flag"
)


def not_for_sentence(cases: Sequence[tuple[str, str]], language: Language) -> str:
    """Words each case that a skill is not for, with the skill to use for it."""
    parts = [say("instead", language, case=case, name=name) for case, name in cases]
    text = " or ".join(parts) + "." if language == "en" else "；".join(parts) + "。"
    return say("not for", language, text=text) if cases else ""


def contrast_with(outline: Outline, neighbours: Sequence[Outline], language: Language) -> str:
    """Says what each neighbour is for. Of one that may do the same as this skill, that could be false."""
    for other in neighbours:
        is_pair = (outline.entry.method, other.entry.method) == (
            "PUT",
            "PATCH",
        ) and other.entry.path == outline.entry.path
        if is_pair and {one.identity.id.partition("_")[0] for one in (outline, other)} <= _CHANGING:
            return say("in part", language, name=other.name)
    neighbours = [other for other in neighbours if not (_is_covered(other, outline) or _is_twin(other, outline))]
    phrases = {other.name: _activity(other, outline, language) for other in neighbours}
    cases = {phrase: name for name, phrase in reversed(phrases.items()) if phrase}
    return not_for_sentence([(phrase, name) for name, phrase in phrases.items() if cases.get(phrase) == name], language)


def _is_twin(other: Outline, outline: Outline) -> bool:
    """Whether the neighbour may do this skill's very job, so that "Not for" could be false."""
    if terms_of(headline(other)) == terms_of(headline(outline)):
        return other.many == outline.many
    (verb, *nouns), (own_verb, *own_nouns) = other.identity.id.split("_"), outline.identity.id.split("_")
    if other.many != outline.many and outline.effect == "read":
        return False
    if {verb, own_verb} <= _CHANGING and (nouns == own_nouns or other.entry.path == outline.entry.path):
        return True
    if nouns[:2] == ["or", own_verb] or own_nouns[:2] == ["or", verb]:  # create_or_update_pot, beside update_pot
        return True
    way = own_nouns[len(nouns) :]  # as in send_letter_by_reference, beside send_letter
    return verb == own_verb and own_nouns[: len(nouns)] == nouns and way[:1] in (["by"], ["via"], ["with"], ["using"])


def _is_covered(other: Outline, outline: Outline) -> bool:
    """Whether this skill gives what the neighbour does, or has an argument for it, as list_spots may have `map_id`."""
    (verb, *nouns), (own_verb, *own_nouns) = other.identity.id.split("_"), outline.identity.id.split("_")
    if outline.effect == "read":
        is_same_act = other.many and outline.many and head_noun(nouns) == head_noun(own_nouns)
    else:
        is_same_act = verb == own_verb == "update" and other.entry.path.startswith(outline.entry.path)
    extra = terms_of(" ".join(nouns)) - terms_of(" ".join(own_nouns)) - _VAGUE
    if (
        outline.effect == "read"
        and verb == own_verb
        and extra
        and other.entry.path.startswith(f"{outline.entry.path}/")
    ):
        opening = "".join(first_section(outline.entry.operation.description)[:1])
        if "{" not in other.entry.path.removeprefix(outline.entry.path) and extra <= terms_of(opening):
            return True
    options = (name for name, arg in outline.request.arguments.items() if arg.location != "path")
    return is_same_act and bool(extra) and any(extra == terms_of(name) - _VAGUE for name in options)


def _activity(other: Outline, outline: Outline, language: Language) -> str:
    """What a neighbour does, as a phrase to follow "Not for". Empty if that would be true of this skill as well."""
    text, own = headline(other).rstrip(".。!"), headline(outline)
    if language != "en":
        return text if len(text) <= 30 and text != own.rstrip(".。!") else ""
    first, _, rest = text.partition(" ")
    verb = as_verb(first.lower()) if first.isalpha() else None
    same_kind = terms_of(rest) <= terms_of(f"{own} {outline.name}") | _VAGUE
    action, *nouns = other.identity.id.split("_")
    if (
        outline.effect == "read"
        and nouns
        and head_noun(nouns) in terms_of(outline.name)
        and (same_kind or len(nouns) == 1)
    ):
        if action in ("list", "get") and other.many and not outline.many and nouns[-1] != singular(nouns[-1]):
            return "" if re.search(r"\b(list|array) of\b", own) else f"listing {' '.join(nouns)}"
        if outline.many and not other.many and other.entry.path.rstrip("/").endswith("}"):
            return f"a single {other.resource if head_noun(nouns) in other.resource else head_noun(nouns)}"
    if (
        not verb
        or not rest
        or len(text) > _MAX_CASE
        or verb in ("bulk", "force")
        or (other.effect != "read" and verb == "show")  # the opposite of hiding, which would read as a getter
        or (other.effect == "read" and verb not in READ_VERBS | GETTING | {action})  # "Build summary" is a noun
        or re.search(r"[(\[:{]| - |^(of|-) |\b(me|my|by given|on which|endpoint|API)\b", rest)
    ):
        return ""
    if outline.effect != "read" and terms_of(text) <= terms_of(opening_of(outline)) and verb in terms_of(own):
        return ""
    if same_kind and (outline.effect == "read" or verb in terms_of(f"{own} {outline.name}")):
        return ""
    if not (other.entry.operation.summary or other.entry.operation.description) and len(nouns) > 2 and not same_kind:
        return ""  # a long name, spelled out, is seldom English
    joined = re.match(r"(or|and) (\w+) (.*)", rest)
    if joined and (second := as_verb(joined[2].lower())):
        rest = f"{joined[1]} {_gerund(second)} {joined[3]}"
    elif re.search(r"^(or|and) |,| (and|or) (returns|\w+ (it|them|an?|the))\b", rest):  # a second verb would not agree
        return ""
    if all(found[0].isupper() for found in rest.split() if len(found) > 4):  # A Summary In Title Case
        rest = re.sub(r"\b[A-Z][a-z]+\b|^A\b", lambda found: found[0].lower(), rest)
    if re.fullmatch(r"[a-z]+", rest) and rest == singular(rest) != plural(rest) and other.request.identifier:
        rest = f"{'an' if rest[0] in 'aeio' else 'a'} {rest}"
    return f"{_gerund('get' if verb == 'return' and action != 'return' else verb)} {rest}"


def _gerund(verb: str) -> str:
    irregular = {"cancel": "cancelling", "lookup": "looking up", "login": "logging in", "logout": "logging out"}
    stem = verb + verb[-1] if verb in _DOUBLES_LAST_LETTER else re.sub(r"(?<!e)e$", "", verb)
    return irregular.get(verb, f"{stem}ing")
