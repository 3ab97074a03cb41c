"""An operation's id, path and summary with their words set apart, and without what is no part of a name."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise

from openapi_pydantic import Parameter

from skillgen.plan.identity.compounds import WHOLE_WORDS, parts_of, prose_words
from skillgen.plan.identity.names import collections_of, last_segment
from skillgen.plan.identity.verbs import METHODS, is_verb, stated
from skillgen.spec.normalise import OperationEntry
from skillgen.support.prose import opening
from skillgen_runtime.language.words import singular, split, wordset

_MIN_SHARED = 4
_LONG_WORD = re.compile(r"[A-Za-z][a-z]{4,39}")
_PLACEHOLDER = re.compile(r"(\{[^{}]*\})")
# A letter that belongs to the next word, as in mRNA, GZip and e-mail.
_INITIAL = re.compile(
    r"(?<![A-Za-z\d'’])(?:[b-uw-z][A-Z]{2,}(?![a-z])|[ei][A-Z](?=[a-z])|[eE]-[A-Za-z])|(?<![A-Z])[EG][A-Z](?=[a-z])"
)
_METHOD_SUFFIX = re.compile(r"(?<=[A-Z])(?=(GET|POST|PUT|PATCH|DELETE)$)")
_ASIDE = re.compile(r"\[[^][]*\]|\([^()]*\)|<[^<>]*>")
_LEAD_IN = re.compile(
    r"(?i)^(?:(?:an? |the |this )?(?:api |batch )?(?:endpoint|api|call|method|operation|service|request)"
    r" (?:to|for|that)"
    r"|used? (?:to|for)|(?:allows?|enables?|lets) (?:\w+ ){1,4}?to|provides? the ability to"
    r"|handles? [A-Z]+ requests? for|(?:\w{3,}ly (?:or |and )?)+(?<!apply )(?<!supply )(?<!reply )(?=\w))\s*"
)
_LEADING_VERB = re.compile(
    r"(get|create|delete|update|remove|verify|validate|send|search|cancel(?!l)|fetch|set(?!up|t[il]))(?!d$|e[dr]s?$|ing|t[eiy](?:ng|r|)s?$|rs?$|able)([a-z]{3,})"
)
# These open or close longer words, such as "format", "without" and "message".
_NOT_PARTS = wordset(
    "the and for not are was has can out our per pre pro sub non con com ing ion age able over under with one any "
    "her his its you use red ate ent est ant less ness ment ship ers off inter"
)


def respell(entries: Sequence[OperationEntry]) -> list[OperationEntry]:
    """The operations as names read them. The document's own words show where run-together ones come apart."""
    prose: set[str] = set()
    spelled: set[str] = set()
    pairs: set[str] = set()
    for entry in entries:
        operation = entry.operation
        prose |= prose_words(entry)
        pairs.update(map("".join, pairwise(map(singular, stated(entry)[:200].lower().split()))))
        pairs.update(map("".join, pairwise(map(singular, split(f"{operation.operationId} {last_segment(entry)}")))))
        parameters = [one.name for one in operation.parameters or () if isinstance(one, Parameter)]
        for text in (operation.operationId or "", entry.path, *(operation.tags or ()), *parameters):
            spelled.update(map(singular, split(text)))
    known = frozenset(prose | spelled) - _NOT_PARTS

    @cache
    def apart(word: str) -> str:
        lower = word.lower()
        if singular(lower) in WHOLE_WORDS or is_verb(singular(lower)):
            return word
        parts = parts_of(lower, known)
        is_phrase = bool(parts) and (
            parts[-1] in ("list", "id", "all") or "by" in parts[1:] or parts[0] in ("get", "set")
        )
        is_whole = singular(lower) in prose and singular(lower) not in pairs
        if parts and (is_phrase or (not is_whole and max(map(len, parts)) > 3)):
            return "-".join([word[: len(parts[0])], *parts[1:]])
        verb = _LEADING_VERB.fullmatch(lower)
        return f"{word[: len(verb[1])]}-{apart(verb[2])}" if verb else word

    def spaced(text: str) -> str:
        return _LONG_WORD.sub(lambda found: apart(found[0]), _with_initials(text))

    ids = [spaced(_METHOD_SUFFIX.sub("_", bare_id(entry))) for entry in entries]
    respelled = []
    for entry, operation_id in zip(entries, _without_shared_ending(ids, entries), strict=True):
        texts = {
            "operationId": operation_id,
            "summary": _plain(entry.operation.summary, entry),
            "description": _plain(entry.operation.description, entry),
        }
        path = "".join(part if "{" in part else spaced(part) for part in _PLACEHOLDER.split(entry.path))
        respelled.append(replace(entry, path=path, operation=entry.operation.model_copy(update=texts)))
    return respelled


def _without_shared_ending(ids: list[str], entries: Sequence[OperationEntry]) -> list[str]:
    """The ids without a last word that most of them have, though their paths and summaries do not."""
    endings = Counter[str]()
    for words, entry in zip(map(split, ids), entries, strict=True):
        is_telling = len(words) < 2 or "by" in words or is_verb(words[-1]) or words[-1] == entry.method.lower()
        if not is_telling and words[-1][:4] not in f"{entry.path} {stated(entry)}".lower():
            endings[words[-1]] += 1
    for word, count in endings.most_common(1):
        if count >= _MIN_SHARED and count > len(ids) / 2:
            return [re.sub(rf"(?i)[\W_]*{word}\W*$", "", text) if split(text)[-1:] == [word] else text for text in ids]
    return ids


def _with_initials(text: str) -> str:
    return _INITIAL.sub(lambda found: found[0].replace("-", "").capitalize(), text)


def _plain(text: str | None, entry: OperationEntry) -> str:
    """The first sentence without markup, asides and a lead-in. One that only repeats the path says nothing."""
    sentence = opening(_ASIDE.sub("", opening((text or "")[:600])))
    if sentence.startswith("/") or sentence == entry.path:
        return ""
    return _with_initials(_LEAD_IN.sub("", sentence))


def bare_id(entry: OperationEntry) -> str:
    """The operationId, less what a framework added to it."""
    text = (entry.operation.operationId or "").replace("re-run", "rerun")
    route = re.sub(r"\W", "_", entry.path)
    start, _, method = text.rpartition("_")
    if method in METHODS.split("|") and start.endswith(route):
        text = start.removesuffix(route)  # FastAPI
    text = re.sub(rf"Using{entry.method}(_?\d+)?$|_\d$|\(\d+\)$", "", text)  # Springfox and springdoc
    text = re.sub(r"Controller(?=[_.])|(?<=[a-z])Api(?=_)|(?<=[a-z])Async$", "", text)  # NestJS and ASP.NET
    text = re.sub(rf"^{entry.method}_(?=[A-Z][a-z])", "", text)  # AWS, which has each action under two methods
    text = re.sub(r"(?i)partial(ly)?[-_ ]?(?=update)|(?<=update)[-_ ]?partial$", "", text)  # Django REST framework
    text = re.sub(rf"_+\d(?=_({METHODS})$)", "", text)
    numbered = re.fullmatch(r"[a-z]{4,}\d", "".join(split(text)[-1:]))
    if numbered and numbered[0] not in {"oauth2", *split(entry.path), *prose_words(entry)}:
        text = text[:-1]  # it only made the id unique
    if collections := collections_of(entry):
        action = text.rpartition(".")[2]
        first, *rest = split(action) or [""]
        if rest == ["default"]:
            return f"{action}_{collections[-1]}"
        return action if len(rest) > (first == "batch") else f"{collections[-1]}.{action}"
    return text
