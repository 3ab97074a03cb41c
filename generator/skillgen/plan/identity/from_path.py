"""A name from an operation's method and path."""

import re
from collections.abc import Sequence
from itertools import dropwhile, pairwise, takewhile

from skillgen.plan.identity.names import EXTENSION, READ_METHODS, bare_path, last_segment, segments
from skillgen.plan.identity.verbs import (
    ACTION_VERBS,
    CATCH_ALL_GROUPS,
    CLAUSE_WORDS,
    CREATING,
    GETTING,
    ONE_THING,
    OTHER_VERBS,
    VERB_ENDING,
    commanded,
    creates,
    plural_noun,
    says_list,
    stated,
    summary_verb,
    told_verb,
    without_participle,
    words_of,
)
from skillgen.spec.normalise import OperationEntry
from skillgen.support.prose import opening
from skillgen_runtime.language.words import (
    ARTICLES,
    NOUN_VERBS,
    PHRASAL_VERBS,
    PREPOSITIONS,
    READ_VERBS,
    VERBS,
    as_verb,
    fuse,
    plural,
    singular,
    split,
)

_METHOD_VERBS = {"POST": "create", "PUT": "update", "PATCH": "update", "HEAD": "check", "OPTIONS": "describe"}
_MAX_PATH_NOUNS = 2
_SESSION_VERBS = {
    "login": "log_in",
    "logout": "log_out",
    "signin": "sign_in",
    "signout": "sign_out",
    "signup": "sign_up",
}
_TOOLS = {
    "validator": "validate",
    "calculator": "calculate",
    "converter": "convert",
    "generator": "generate",
    "checker": "check",
    "parser": "parse",
    "translator": "translate",
    "analysis": "analyze",
    "calculation": "calculate",
    "classification": "classify",
    "conversion": "convert",
    "detection": "detect",
    "extraction": "extract",
    "generation": "generate",
    "recognition": "recognize",
    "validation": "validate",
}


def name_from_path(entry: OperationEntry) -> list[str]:
    last = EXTENSION.sub("", last_segment(entry))
    if entry.method == "GET" and (things := re.search(r"\}[-_]([a-z]+)$", last)) and singular(things[1]) != things[1]:
        return ["list", things[1]]  # /{kind}-comments
    if action := _named_action(entry):
        return action
    words, one = path_words(entry), "{" in last
    tail = [] if one else words_of(entry, last)
    verbs = VERBS | NOUN_VERBS | OTHER_VERBS | (PHRASAL_VERBS if entry.method != "DELETE" else set())
    if entry.method in READ_METHODS:
        verbs = VERBS if len(tail) == 1 else VERBS & READ_VERBS
    if len(tail) > 1 and singular(tail[-1]) != tail[-1]:  # in /test_clocks, "test" is part of a noun
        verbs &= VERBS
    if len(tail) > len(split(last)):  # in /loginlink, so is "login"
        verbs &= VERBS
    verbs |= {commanded(entry), told_verb(entry) or ""}
    if entry.method == "POST" and not creates(entry) and tail and singular(tail[-1]) == tail[-1]:
        verbs |= ACTION_VERBS
    if entry.method == "POST" and segments(entry)[-2:-1] == ["actions"]:
        verbs |= {*tail[:1]}
    if entry.method == "POST" and len(tail) == 1 and re.fullmatch(r"un(?!i|der)[a-z]+(?<!s)(?<!ed)(?<!ble)", tail[0]):
        verbs |= {*tail}  # unreblog
    if inner := re.search(r"[a-z]\.((get|list|create|update|delete)[_A-Z]\w+)$", last):
        return words_of(entry, inner[1])  # a remote procedure, such as plants.get_permits
    candidates = sorted((*tail[:1], *tail[-1:]), key=lambda word: word not in VERBS)
    if len(words) == 1 and words[0] in verbs & PHRASAL_VERBS:
        return words
    if verb := next((word for word in candidates if word in verbs and (len(words) > 1 or word in VERBS)), None):
        words = [word for word in path_words(entry, len(tail) == 1) if word not in (verb, "action")]
        words = [*words[:-1], plural_noun(words[-1])] if words and verb in ("list", "search") else words
        return [verb, *words]
    if entry.method == "GET":
        verb = "list" if tail and singular(tail[-1]) != tail[-1] and tail[-1] not in ONE_THING else "get"
    else:
        verb = _METHOD_VERBS.get(entry.method, split(entry.method)[0])
        if entry.method == "POST":
            verb = _posting_verb(entry, tail)
        words = [*words[:-1], singular(words[-1])] if words and verb == "create" else words
    path = entry.path if "?" in entry.path else bare_path(entry)  # a query may be all that tells operations apart
    named = split(entry.path.partition("#")[2] or re.sub(r"(?<=[a-z])_?(Id|Name|_id|_name)\}", "}", path))
    return [verb, *(words or named or ["root"])]


def _named_action(entry: OperationEntry) -> list[str]:
    """The name where the path ends in an action that looks like a noun: /login, /vat/validator or /pets/query."""
    *_, parent, last = ["", "", *(EXTENSION.sub("", part).lower() for part in segments(entry))]
    if last in _SESSION_VERBS and parent in ("", "auth", "authentication", "oauth") and entry.method == "POST":
        return [_SESSION_VERBS[last]]
    question = split(last_segment(entry))
    if entry.method == "GET" and len(question) > 1 and question[0] in ("is", "has", "can"):
        return [
            "check",
            *(singular(word) for word in split(parent) if "{" not in parent and word not in question),
            *question,
        ]
    *things, tool = ["", *split(last_segment(entry))]
    if entry.method == "POST" and tool in _TOOLS and things[1:] and not creates(entry):
        return [_TOOLS[tool], *things[1:]]
    if not parent or "{" in parent + last:
        return []
    nouns = [word for word in path_words(entry) if word != last]
    if entry.method == "GET" and last == "query" and singular(parent) != parent:
        *owners, noun = [word for word in path_words(entry, 1) if word != last] or [parent]
        return ["search", *owners, plural(noun)]
    if entry.method == "GET" and parent == "search" and plural(last) == last:
        return ["search", *path_words(entry)[1:]]
    if entry.method != "POST" or creates(entry):
        return []
    if last == "searches":
        return ["search", *nouns]
    if last in _TOOLS:
        return [_TOOLS[last], *nouns]
    return [last, *nouns] if last.isalpha() and last.isascii() and VERB_ENDING.search(last) else []


def _posting_verb(entry: OperationEntry, tail: Sequence[str]) -> str:
    """What a POST does whose path has no verb. It creates only where nothing speaks against that."""
    said = told_verb(entry)
    if said in GETTING:
        return "list" if said == "list" or says_list(entry) else "get"
    is_aside = said not in VERBS and (creates(entry) or said != summary_verb(entry) and said not in OTHER_VERBS)
    if said in ("change", "edit", "modify"):
        return "update"
    if said and said not in CREATING | {"post"} and said not in map(singular, tail) and not is_aside:
        return said
    if creates(entry):
        return "create"
    if not said and "update" in split(entry.operation.summary or "")[:3]:  # "Pots: bulk update"
        return "update"
    if tail and tail[-1] in ONE_THING:
        return "get" if tail[-1] in ("info", "details") else "submit"
    parent = "".join(segments(entry)[-2:-1])
    if not tail and not said and "{" not in parent and singular(parent) != parent:
        return "update"  # a member of a collection
    is_collection = bool(tail) and singular(tail[-1]) != tail[-1]
    return "create" if is_collection or (tail and not stated(entry)) else "submit"


def path_words(entry: OperationEntry, extra: int = 0) -> list[str]:
    """The words of the path's last few literal segments. Those that lead to another are singular."""
    parts = [EXTENSION.sub("", part) for part in segments(entry)]
    phrases: list[Sequence[str]] = []
    for part, following in pairwise([*parts, ""]):
        if found := [] if "{" in part else words_of(entry, part):
            phrases.append([*found[:-1], as_modifier(found[-1])] if following else found)
    return list(dict.fromkeys(word for phrase in phrases[-_MAX_PATH_NOUNS - extra :] for word in phrase))


def as_modifier(word: str) -> str:
    """A noun as it stands before another: an issue comment, but a sales invoice."""
    return word if word in ("sales", "goods", "savings", "settings", "statistics", "stats") else singular(word)


def nouns_for(entry: OperationEntry, verb: str) -> list[str]:
    """What a bare verb acts on: what the path names, or else the description, or else the tag."""
    if in_path := [word for word in path_words(entry) if word not in (verb, "get", *split(verb))]:
        return in_path
    said = stated(entry)
    for text in (said.partition(",")[0], said, opening(entry.operation.description).partition(",")[0]):
        words = fuse(split(text))
        start = next((index for index, word in enumerate(words) if as_verb(word) in VERBS | {verb}), 0)
        rest = words[start + 1 :] if words and as_verb(words[start]) else []
        rest = list(dropwhile(lambda word: word in PREPOSITIONS, rest))
        phrase = takewhile(lambda word: word not in PREPOSITIONS | CLAUSE_WORDS, rest)
        if nouns := [word for word in phrase if word not in ARTICLES]:
            return without_participle(nouns)[-3:]
    tag = split("".join((entry.operation.tags or ())[:1]))
    return [word for word in tag if word not in CATCH_ALL_GROUPS | {verb, "default", "api"}][:3]
