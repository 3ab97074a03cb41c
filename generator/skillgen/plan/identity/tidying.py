"""A candidate name put in order: one verb, no filler, and a noun whose number suits the reply."""

import re
from itertools import pairwise, takewhile

from openapi_pydantic import Parameter

from skillgen.plan.identity.from_path import nouns_for, path_words
from skillgen.plan.identity.names import ID_WORDS, READ_METHODS, VERSION, last_segment, segments
from skillgen.plan.identity.verbs import (
    COMPUTING,
    FILLERS,
    GENERIC_VERBS,
    GETTING,
    OFTEN_NOUNS,
    ONE_THING,
    OTHER_VERBS,
    is_adjective,
    says_list,
    stated,
    summary_verb,
    verbs_as_nouns,
)
from skillgen.spec.normalise import OperationEntry
from skillgen_runtime.language.words import PREPOSITIONS, READ_VERBS, VERBS, plural, singular, split, wordset

_MAX_WORDS = 8
_FETCHING = wordset("get fetch retrieve receive obtain see")
_SHORT_WORDS = PREPOSITIONS | wordset("id ip is or up")
_SELDOM_VERBS = wordset(
    "list set flag scan split print forward estimate view track quote watch test preview query check"
)


def tidy(entry: OperationEntry, words: list[str], *, many: bool | None) -> list[str]:
    verb, *rest = words
    rest = ["by" if word == "using" else word for word in rest if word not in FILLERS and not VERSION.fullmatch(word)]
    rest = _with_letters_joined(entry, rest)
    verb, rest = _with_one_verb(entry, verb, rest)
    if "or" in rest[:-2] and entry.method not in READ_METHODS:  # "updates an app or creates a version"
        at = rest.index("or") + 1
        rest[at] = singular(rest[at]) if singular(rest[at]) in VERBS - _SELDOM_VERBS else rest[at]
    if len(rest) > 1 and rest[-1] == "json" and rest[-2] not in PREPOSITIONS and entry.path.endswith(".json"):
        rest.pop()
    if verb == "list" and len(rest) > 1 and rest[-1] == "index" and "index" not in entry.path:
        rest = rest[:-1] if singular(rest[-2]) != rest[-2] else rest  # Rails calls every list that
    if verb in READ_VERBS and rest[:2] == ["list", "of"]:
        verb, rest = "list", rest[2:]
    while verb == "list" and len(rest) > 1 and rest[0] in ("of", "all"):
        rest = rest[1:]
    if verb in READ_VERBS and len(rest) > 1 and rest[-1] == "all" and rest[-2] not in PREPOSITIONS:
        rest = ["all", *rest[:-2], plural(rest[-2]) if plural(rest[-2]) in split(entry.path) else rest[-2]]
    if verb in ("get", "list") and len(rest) > 1 and is_adjective(rest[-1]):
        rest = _with_adjective_first(entry, rest)
    rest = list(takewhile(lambda word: word not in ("that", "which"), rest))
    rest = [word for word, following in pairwise([*rest, ""]) if singular(word) != singular(following)]
    if verb == "create" and "new" in rest[:-1]:
        rest.remove("new")
    if len(rest) >= _MAX_WORDS:
        rest = [rest[0], *takewhile(lambda word: word not in PREPOSITIONS, rest[1:])]
        rest = rest if len(rest) < _MAX_WORDS else rest[-4:]
    while rest and rest[-1] in ("of", "for", "by", "with", "or", "and"):
        rest.pop()
    if len(rest) == 1 and is_adjective(rest[0]) and verb in READ_VERBS:
        rest += [word for word in split(" ".join(segments(entry)[-2:-1])) if singular(word) != word]
    if not rest and "_" not in verb:
        rest = nouns_for(entry, verb) or (["item"] if verb in GENERIC_VERBS else [])
    if verb not in GENERIC_VERBS:
        pairs = pairwise([*rest, ""])  # in "stop watch", at /stopwatch, the word is part of a noun
        rest = [
            word for word, then in pairs if not _is_form_of(verb, word) or (then and f"{word}-{then}" in entry.path)
        ]
    if "by" in rest[1:] and not _may_take(entry, rest[rest.index("by") + 1 :]):
        rest = rest[: rest.index("by")]
    return _in_number(entry, verb, rest, many=many) if rest else [verb]


def only_gets(entry: OperationEntry, verb: str) -> bool:
    """Whether a GET says that it gets or lists, though this verb says that it changes something."""
    changes = verb in VERBS and verb not in COMPUTING
    return changes and entry.method == "GET" and "#" not in entry.path and summary_verb(entry) in GETTING


def _with_letters_joined(entry: OperationEntry, words: list[str]) -> list[str]:
    """The words, with a letter or two joined to its neighbour where the path has them as one: "appD" at /appd."""
    joined = words[:1]
    for word in words[1:]:
        is_fragment = (len(word) == 1 or (len(joined[-1]) <= 2 and len(word) <= 3)) and _SHORT_WORDS.isdisjoint(
            (word, joined[-1])
        )
        if is_fragment and joined[-1] + word in entry.path:
            joined[-1] += word
        else:
            joined.append(word)
    return joined


def _with_one_verb(entry: OperationEntry, verb: str, rest: list[str]) -> tuple[str, list[str]]:
    """The verb that says most, and the other words without a second one."""
    said, in_path, method = summary_verb(entry), split(entry.path), entry.method.lower()
    if only_gets(entry, verb):
        verb = "list" if says_list(entry) else "get"
    if len(rest) > 1 and method in rest and method not in map(singular, in_path if method != "get" else ()):
        rest = [word for word in rest if word != method]
    if (
        len(rest) > 1
        and rest[-1] in ("read", "create", "update")
        and not {rest[-1], "as"} & {*map(singular, in_path), *rest[-2:-1]}
    ):
        rest = rest if rest[-1] in split(stated(entry))[1:] else rest[:-1]  # Django REST framework adds these
    if verb in ("get", "list") and len(rest) > 1 and rest[0] in _FETCHING - {*in_path}:
        rest = rest[1:]
    if verb == "get" and len(rest) > 1 and rest[0] == said == "list":
        return "list", rest[1:]
    if verb in ("get", "list") and len(rest) > 1 and ({"is", "has"} & {*rest[:-1]} or rest[-1] in ("exist", "exists")):
        return "check", ["exists" if word == "exist" else word for word in rest[rest[0] == "is" :]]
    if verb not in GENERIC_VERBS or verb == "delete" or not rest or PREPOSITIONS & {*rest[:-2]}:
        return verb, rest
    actions = COMPUTING | {"logout"} if entry.method in READ_METHODS else VERBS | OTHER_VERBS
    if said in GENERIC_VERBS - GETTING and verb in split(stated(entry)):
        return verb, rest
    candidates = [rest[-1]] if rest[0] in OFTEN_NOUNS - {said} else [rest[0], rest[-1]]
    for word in candidates:
        if plural(word) in in_path or rest in (["count"], ["export"], ["download"]):
            continue
        if (word == said and word not in GENERIC_VERBS) or word in actions - _SELDOM_VERBS - verbs_as_nouns(entry):
            return word, [one for one in rest if one != word]
    return verb, rest


def _may_take(entry: OperationEntry, words: list[str]) -> bool:
    """False where the operation has parameters alone, and neither they nor the summary speak of these words."""
    operation = entry.operation
    if "{" in entry.path or operation.requestBody or not operation.parameters:
        return True
    names = " ".join(one.name for one in operation.parameters if isinstance(one, Parameter))
    return any(singular(word) in f"{names} {stated(entry)} {entry.path}".lower() for word in words)


def _is_form_of(verb: str, word: str) -> bool:
    """Whether a word only says the verb again, as "detection" does after "detect"."""
    if (verb, word) in (("login", "in"), ("logout", "out")):
        return True
    stem = verb.removesuffix("e")
    return word.startswith(stem) and word.removeprefix(stem) in ("", "e", "s", "es", "ing", "ion", "ation")


def _with_adjective_first(entry: OperationEntry, words: list[str]) -> list[str]:
    """/orders/cancelled gives cancelled orders, but /user/starred is no starred user."""
    *owners, noun, adjective = words
    if split(" ".join(segments(entry)[-2:]))[-2:] == [plural(noun), adjective]:
        return [adjective, *owners, plural(noun)]
    return [adjective, *owners, noun] if words == path_words(entry) and not adjective.endswith("ed") else words


def _in_number(entry: OperationEntry, verb: str, rest: list[str], *, many: bool | None) -> list[str]:
    """The name with a plural noun if the operation gives many, and without `list` if it gives one."""
    end = next((index for index, word in enumerate(rest) if index and word in PREPOSITIONS), len(rest))
    *before, noun = rest[:end]
    after, last = rest[end:], split(last_segment(entry))
    if verb not in ("get", "list", "search", "find", "retrieve", "fetch", "read") or noun in PREPOSITIONS:
        return [verb, *rest]
    # Only a word that the operation itself has in the plural is surely a countable noun.
    own = split(f"{entry.path} {entry.operation.summary} {entry.operation.description}")
    if noun == "list":
        is_list_of = before and verb != "search" and "lists" not in split(entry.path) and plural(before[-1]) in own
        return ["list", *before[:-1], plural(before[-1]), *after] if is_list_of and many is not False else [verb, *rest]
    ends_in_placeholder = "{" in last_segment(entry)
    is_identified = singular(noun) in split(" ".join(re.findall(r"\{(.*?)\}", entry.path)))
    follows_collection = ends_in_placeholder and plural(noun) in split(segments(entry)[-2:][0])
    if (
        ends_in_placeholder
        and singular(noun) in last
        or follows_collection
        and not _says_many(entry)
        or "one" in before
    ):
        is_named = singular(noun) in last or {*last} <= ID_WORDS or singular(noun) == noun
        is_one = is_named and not many and not _says_many(entry)
        if is_one and (verb == "list" or (verb == "get" and last == [singular(noun), "id"])):
            return ["get", *before, singular(noun), *after]
        return [verb, *rest]
    if verb == "list" and many is False and ends_in_placeholder and singular(noun) == noun:
        return ["get", *rest]
    is_many = many or (many is None and _says_many(entry))
    is_many = verb in ("list", "search") or (is_many and not is_identified and entry.method in ("GET", "POST"))
    has_plural = any(singular(word) != word for word in before) and last[-1:] != [plural(noun)]
    if is_many and noun not in ONE_THING and plural(noun) in own and not has_plural:
        noun = plural(noun)
    return [verb, *before, noun, *after]


def _says_many(entry: OperationEntry) -> bool:
    return says_list(entry) and not re.match(r"(?i)lists? (an?|one) ", stated(entry))
