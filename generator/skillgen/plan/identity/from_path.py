"""A name from an operation's method and path."""

import re
from collections.abc import Sequence
from itertools import dropwhile, pairwise, takewhile

from skillgen.plan.identity.compounds import prose_words
from skillgen.plan.identity.names import EXTENSION, READ_METHODS, last_segment, segments
from skillgen.plan.identity.verbs import (
    CATCH_ALL_GROUPS,
    CLAUSE_WORDS,
    GETTING,
    ONE_THING,
    OTHER_VERBS,
    VERB_ENDING,
    commanded,
    stated,
    summary_verb,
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
    wordset,
)

_METHOD_VERBS = {"POST": "create", "PUT": "update", "PATCH": "update", "HEAD": "check", "OPTIONS": "describe"}
_MAX_PATH_NOUNS = 2
_CREATING = wordset("create creation add new register make insert save store post submit")
_POSTING_VERBS = wordset("check upload import export start stop run trigger sync merge copy transfer mark parse invite")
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
    verbs |= {commanded(entry)}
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
        words = [*words[:-1], plural(words[-1])] if words and verb in ("list", "search") else words
        return [verb, *words]
    if entry.method == "GET":
        verb = "list" if tail and singular(tail[-1]) != tail[-1] and tail[-1] not in ONE_THING else "get"
    else:
        verb = _METHOD_VERBS.get(entry.method, split(entry.method)[0])
        said = summary_verb(entry)
        if entry.method == "POST" and said in (VERBS - {"add", "edit", "modify"}):
            verb = str(said)
        elif entry.method == "POST" and (one or said in ("change", "edit", "modify")):
            verb = "update"
        elif entry.method == "POST":
            verb = _posting_verb(entry, tail)
        words = [*words[:-1], singular(words[-1])] if words and verb == "create" else words
    return [verb, *(words or split(entry.path.partition("#")[2] or entry.path) or ["root"])]


def _named_action(entry: OperationEntry) -> list[str]:
    """The name where the path ends in an action that looks like a noun: /login, /vat/validator or /pets/query."""
    *_, parent, last = ["", "", *(EXTENSION.sub("", part).lower() for part in segments(entry))]
    if last in _SESSION_VERBS and parent in ("", "auth", "authentication", "oauth") and entry.method == "POST":
        return [_SESSION_VERBS[last]]
    if not parent or "{" in parent + last:
        return []
    nouns = [word for word in path_words(entry) if word != last]
    if entry.method == "GET" and last == "query" and singular(parent) != parent:
        *owners, noun = [word for word in path_words(entry, 1) if word != last] or [parent]
        return ["search", *owners, plural(noun)]
    if entry.method == "GET" and parent == "search" and plural(last) == last:
        return ["search", *path_words(entry)[1:]]
    if entry.method != "POST" or "201" in (entry.operation.responses or ()) or _CREATING & prose_words(entry):
        return []
    if last in _TOOLS:
        return [_TOOLS[last], *nouns]
    return [last, *nouns] if last.isalpha() and last.isascii() and VERB_ENDING.search(last) else []


def _posting_verb(entry: OperationEntry, tail: Sequence[str]) -> str:
    """What a POST does whose path has no verb. It creates only where nothing speaks against that."""
    summary, first = entry.operation.summary or "", opening(entry.operation.description)
    clauses = [split(clause) for text in (summary, first) for clause in re.split(r" - |[,:] ", text)[:2]]
    verbs = [as_verb(words[0]) or singular(words[0]) for words in clauses if len(words) > 1]
    if "201" in (entry.operation.responses or ()) or _CREATING & {*verbs} or "create" in split(first):
        return "create"
    for verb in verbs:
        if verb in GETTING:
            return "list" if verb == "list" else "get"
        if verb in VERBS | OTHER_VERBS | _POSTING_VERBS and verb not in map(singular, tail):
            return verb
    if tail and tail[-1] in ONE_THING:
        return "get" if tail[-1] in ("info", "details") else "submit"
    is_collection = bool(tail) and singular(tail[-1]) != tail[-1]
    is_unexplained = not (summary or first) or _CREATING & prose_words(entry)
    return "create" if is_collection or is_unexplained else "submit"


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
    return word if word in ("sales", "goods", "savings", "settings", "statistics") else singular(word)


def nouns_for(entry: OperationEntry, verb: str) -> list[str]:
    """What a bare verb acts on: what the path names, or else the description, or else the tag."""
    if in_path := [word for word in path_words(entry) if word not in (verb, *split(verb))]:
        return in_path
    said = stated(entry)
    for text in (said.partition(",")[0], said, opening(entry.operation.description).partition(",")[0]):
        words = fuse(split(text))
        start = next((index for index, word in enumerate(words) if as_verb(word) in VERBS | {verb}), 0)
        rest = words[start + 1 :] if words and as_verb(words[start]) else []
        rest = list(dropwhile(lambda word: word in PREPOSITIONS, rest))
        phrase = takewhile(lambda word: word not in PREPOSITIONS | CLAUSE_WORDS, rest)
        if nouns := [word for word in phrase if word not in ARTICLES]:
            return nouns[-3:]
    tag = split("".join((entry.operation.tags or ())[:1]))
    return [word for word in tag if word not in CATCH_ALL_GROUPS | {verb, "default", "api"}][:3] or ["item"]
