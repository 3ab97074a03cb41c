"""The words of a skill's name: from the operationId, else the summary, else the method and path."""

import re
from itertools import pairwise, takewhile

from skillgen.plan.identity.from_id import name_from_id
from skillgen.plan.identity.from_path import name_from_path, nouns_for, path_words
from skillgen.plan.identity.from_summary import name_from_summary
from skillgen.plan.identity.names import VERSION, last_segment
from skillgen.plan.identity.verbs import FILLERS, GETTING, says_list, summary_verb
from skillgen.spec.normalise import OperationEntry
from skillgen_runtime.language.words import (
    PREPOSITIONS,
    READ_VERBS,
    VERBS,
    plural,
    singular,
    split,
    wordset,
)

_MAX_WORDS = 8
_FETCHING = wordset("get fetch retrieve receive obtain")
_LEADING_ADJECTIVES = wordset("active latest recent current popular upcoming pending available random featured")


def spell(entry: OperationEntry, *, use_id: bool) -> list[str]:
    """A verb and a noun for the operation, whatever others are called."""
    from_id = name_from_id(entry) if use_id else []
    words = from_id or name_from_summary(entry) or name_from_path(entry)
    words = words if words[0][0].isalpha() else name_from_path(entry)
    if _only_gets(entry) and words[0] in VERBS - READ_VERBS:
        words = name_from_summary(entry) or ["list" if says_list(entry) else "get", *words[1:]]
    words = _tidy(entry, words)
    if len(words) <= _MAX_WORDS:
        return words
    said = name_from_summary(entry)
    return _tidy(entry, said if said[:1] == words[:1] else _shortened(words))


def _only_gets(entry: OperationEntry) -> bool:
    """Whether a GET says that it gets or lists, whatever verb its id or path has."""
    if entry.method != "GET" or "#" in entry.path:
        return False
    return says_list(entry) or summary_verb(entry) in GETTING - {"return"}


def _shortened(words: list[str]) -> list[str]:
    """A long name up to its first preposition, or else its verb and last words."""
    phrase = [*words[:2], *takewhile(lambda word: word not in PREPOSITIONS, words[2:])]
    return phrase if len(phrase) <= _MAX_WORDS else [phrase[0], *phrase[-4:]]


def _tidy(entry: OperationEntry, words: list[str]) -> list[str]:
    """The words without articles, versions and method names."""
    verb, *rest = words
    rest = ["by" if word == "using" else word for word in rest if word not in FILLERS and not VERSION.fullmatch(word)]
    if entry.method.lower() in rest[1:] and entry.method.lower() not in map(singular, split(entry.path)):
        rest.remove(entry.method.lower())
    if (
        rest
        and verb in ("get", "set", "search", "update", "delete")
        and re.fullmatch(verb + r"(?!t|ed|es|up)\w*", rest[0])
    ):
        rest = [*filter(None, [rest[0].removeprefix(verb)]), *rest[1:]]  # getuser
    if verb in ("get", "list") and len(rest) > 1 and rest[0] in _FETCHING - {*split(entry.path)}:
        rest = rest[1:]  # a second verb for the same act
    if len(rest) > 1 and rest[-1] == "json" and rest[-2] not in PREPOSITIONS and entry.path.endswith(".json"):
        rest.pop()
    if verb == "list" and len(rest) > 1 and rest[-1] == "index" and "index" not in entry.path:
        rest = rest[:-1] if singular(rest[-2]) != rest[-2] else rest  # Rails calls every list that
    is_list = entry.method == "GET" and verb in READ_VERBS and says_list(entry) and not PREPOSITIONS & {*rest}
    if is_list and rest and split(last_segment(entry))[-1:] == [plural(rest[-1])]:
        rest[-1] = plural(rest[-1])
    if verb in READ_VERBS and rest[:2] == ["list", "of"]:
        verb, rest = "list", rest[2:]
    if verb == "list" and len(rest) > 1 and rest[0] in ("of", "all"):
        rest = rest[1:]
    if len(rest) > 1 and rest[-1] in _LEADING_ADJECTIVES and verb in ("get", "list") and rest == path_words(entry):
        rest = [rest[-1], *rest[:-1]]
    rest = list(takewhile(lambda word: word not in ("that", "which"), rest))
    rest = [word for word, following in pairwise([*rest, ""]) if singular(word) != singular(following)]
    while rest and rest[-1] in ("of", "for", "by", "with", "or", "and"):
        rest.pop()
    return [verb, *rest] if rest or "_" in verb else [verb, *nouns_for(entry, verb)]
