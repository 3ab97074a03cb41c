"""The words of a skill's name: from the operationId, else the summary, else the method and path."""

import re
from collections.abc import Sequence
from itertools import dropwhile, pairwise, takewhile

from skillgen.plan.identity.compounds import prose_words, split_compounds
from skillgen.plan.identity.names import EXTENSION, READ_METHODS, VERSION, collections_of, last_segment, segments
from skillgen.spec.normalise import OperationEntry
from skillgen.support.prose import opening, without_me
from skillgen_runtime.language.words import (
    ARTICLES,
    NOUN_VERBS,
    PHRASAL_VERBS,
    PREPOSITIONS,
    READ_VERBS,
    VERBS,
    as_verb,
    fuse,
    is_command,
    plural,
    singular,
    split,
    wordset,
)

_VAGUE = wordset("all one many")
_METHOD_VERBS = {"POST": "create", "PUT": "update", "PATCH": "update", "HEAD": "check", "OPTIONS": "describe"}
_METHODS = "get|post|put|patch|delete|head|options"
_FILLERS = wordset("a an the this s specified given specific single")
_CLAUSE_WORDS = wordset("that which who whose when if so is are and or within inside associated matching based")
# Verbs that tell nothing of a write's effect, and so matter to names alone.
_OTHER_VERBS = wordset(
    "simulate reboot rebuild invoke compute raise lower reindex analyze analyse detect predict estimate reload "
    "recalculate expand flag unflag fire synchronize authorise finalise initialise forward resubmit regrade "
    "shorten extract compress decompress encode decode recognize identify classify summarize scan configure "
    "acknowledge allocate enroll unenroll unregister deregister reassign split crop flip print suggest remind undo "
    "forget prepare inject obtain compile bind unbind burn mint rescan reprocess infer introspect impersonate"
)
_VERB_ENDING = re.compile(r"ify$|...[^s]ize$")
_CATCH_ALL_GROUPS = wordset("tools util utils utilities helpers misc common general")
_MAX_PATH_NOUNS = 2
_MAX_WORDS = 8
_GETTING = wordset("get list retrieve fetch return")
_CREATING = wordset("create creation add new register make insert save store post submit")
_POSTING_VERBS = wordset("check upload import export start stop run trigger sync merge copy transfer mark parse invite")
_ONE_THING = wordset("settings stats statistics details info status")  # read whole, though some are plural
_LEADING_ADJECTIVES = wordset("active latest recent current popular upcoming pending available random featured")


def spell(entry: OperationEntry, *, use_id: bool) -> list[str]:
    """A verb and a noun for the operation, whatever others are called."""
    from_id = _from_id(entry) if use_id else []
    words = from_id or _from_summary(entry) or _from_path(entry)
    words = words if words[0][0].isalpha() else _from_path(entry)
    if _only_gets(entry) and words[0] in VERBS - READ_VERBS:
        words = _from_summary(entry) or ["list" if _says_list(entry) else "get", *words[1:]]
    words = _tidy(entry, words)
    if len(words) <= _MAX_WORDS:
        return words
    said = _from_summary(entry)
    return _tidy(entry, said if said[:1] == words[:1] else _shortened(words))


def _only_gets(entry: OperationEntry) -> bool:
    """Whether a GET says that it gets or lists, whatever verb its id or path has."""
    if entry.method != "GET" or "#" in entry.path:
        return False
    return _says_list(entry) or _summary_verb(entry) in _GETTING - {"return"}


def _says_list(entry: OperationEntry) -> bool:
    return bool(re.match(r"(?i)lists? |(get|return|retrieve|fetch)e?s? (an? |the )?list of ", _said(entry)))


def _shortened(words: list[str]) -> list[str]:
    """A long name up to its first preposition, or else its verb and last words."""
    phrase = [*words[:2], *takewhile(lambda word: word not in PREPOSITIONS, words[2:])]
    return phrase if len(phrase) <= _MAX_WORDS else [phrase[0], *phrase[-4:]]


def bare_id(entry: OperationEntry) -> str:
    """The operationId, less what a framework added to it."""
    text = (entry.operation.operationId or "").replace("re-run", "rerun")
    route = re.sub(r"\W", "_", entry.path)
    text = re.sub(f"{route}_({_METHODS})$", "", text)  # FastAPI
    text = re.sub(rf"Using{entry.method}(_?\d+)?$|_\d$|\(\d+\)$", "", text)  # Springfox and springdoc
    text = re.sub(r"Controller(?=[_.])|(?<=[a-z])Api(?=_)|(?<=[a-z])Async$", "", text)  # NestJS and ASP.NET
    text = re.sub(rf"^{entry.method}_(?=[A-Z][a-z])", "", text)  # AWS, which has each action under two methods
    text = re.sub(r"(?i)partial(ly)?[-_ ]?(?=update)|(?<=update)[-_ ]?partial$", "", text)  # Django REST framework
    text = re.sub(rf"_+\d(?=_({_METHODS})$)", "", text)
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


def _tidy(entry: OperationEntry, words: list[str]) -> list[str]:
    """The words without articles, versions and method names."""
    verb, *rest = words
    rest = ["by" if word == "using" else word for word in rest if word not in _FILLERS and not VERSION.fullmatch(word)]
    if entry.method.lower() in rest[1:] and entry.method.lower() not in map(singular, split(entry.path)):
        rest.remove(entry.method.lower())
    if (
        rest
        and verb in ("get", "set", "search", "update", "delete")
        and re.fullmatch(verb + r"(?!t|ed|es|up)\w*", rest[0])
    ):
        rest = [*filter(None, [rest[0].removeprefix(verb)]), *rest[1:]]  # getuser
    if verb in READ_VERBS and rest[:2] == ["list", "of"]:
        verb, rest = "list", rest[2:]
    if verb == "list" and len(rest) > 1 and rest[0] in ("of", "all"):
        rest = rest[1:]
    if len(rest) > 1 and rest[-1] in _LEADING_ADJECTIVES and verb in ("get", "list") and rest == _path_words(entry):
        rest = [rest[-1], *rest[:-1]]
    rest = list(takewhile(lambda word: word not in ("that", "which"), rest))
    rest = [word for word, following in pairwise([*rest, ""]) if singular(word) != singular(following)]
    while rest and rest[-1] in ("of", "for", "by", "with", "or", "and"):
        rest.pop()
    return [verb, *rest] if rest or "_" in verb else [verb, *_nouns(entry, verb)]


def _nouns(entry: OperationEntry, verb: str) -> list[str]:
    """What a bare verb acts on: what the path names, or else the description, or else the tag."""
    if in_path := [word for word in _path_words(entry) if word not in (verb, *split(verb))]:
        return in_path
    said = _said(entry)
    for text in (said.partition(",")[0], said, opening(entry.operation.description).partition(",")[0]):
        words = fuse(split(text))
        start = next((index for index, word in enumerate(words) if as_verb(word) in VERBS | {verb}), 0)
        rest = words[start + 1 :] if words and as_verb(words[start]) else []
        rest = list(dropwhile(lambda word: word in PREPOSITIONS, rest))
        phrase = takewhile(lambda word: word not in PREPOSITIONS | _CLAUSE_WORDS, rest)
        if nouns := [word for word in phrase if word not in ARTICLES]:
            return nouns[-3:]
    tag = split("".join((entry.operation.tags or ())[:1]))
    return [word for word in tag if word not in _CATCH_ALL_GROUPS | {verb, "default", "api"}][:3] or ["item"]


def _said(entry: OperationEntry) -> str:
    return without_me(entry.operation.summary or "") or opening(entry.operation.description)


def _words(entry: OperationEntry, text: str) -> list[str]:
    """The words of a text. A read keeps a phrasal verb only if its summary has it: checkInStock checks nobody in."""
    whole, words = split(text), split_compounds(entry, text)
    if {*whole} & {*VERBS, entry.method.lower()} and ({*words} - {*whole}) & VERBS:
        words = whole  # it has its verb, so "list" in "chorelist" is none
    fused = fuse(words)
    if entry.method not in READ_METHODS or "look_up" in fused:
        return fused
    summary = fuse(split(entry.operation.summary or ""))
    return fused if is_command(summary) and summary[0] in fused else words


def _from_id(entry: OperationEntry) -> list[str]:
    """The operationId with its verb moved to the front."""
    text = bare_id(entry)
    words = _words(entry, text)
    spells_path = "{" in entry.path and split(text) == split(f"{entry.method} {entry.path}")
    if not words or spells_path:
        return []
    own = re.split(r"[/.]|(?<=[a-z])_(?=[A-Z])" if text.count("_") < 2 else r"[/.]", text)[-1]
    at = _verb_position(entry, words, len(words) - len(_words(entry, own)))
    if at is None:
        return _from_summary(entry) or ([_from_path(entry)[0], *words] if len(words) > 1 else [])
    at += words[at] == "get" and words[at + 1 : at + 2] in (["search"], ["list"], ["find"]) and at + 2 < len(words)
    before, verb, after = words[:at], words[at], words[at + 1 :]
    before = [word for word in before if word not in ("get", "id", "api") and not VERSION.fullmatch(word)]
    after = [word for word in after if word not in _FILLERS and not VERSION.fullmatch(word)]
    if verb == "post" and _summary_verb(entry) != "post" and "post" not in split(entry.path):
        return []
    if verb in ("put", "patch") and verb == entry.method.lower():
        verb = _summary_verb(entry) or (verb if verb == "put" and after else "update")
        verb = "update" if verb == "patch" else verb
    if len(after) > 1 and after[0] in ("or", "and") and as_verb(after[1]):
        verb, after = "_".join([verb, *after[:2]]), after[2:]
    if before[-1:] in (["batch"], ["bulk"]):
        return [before[-1], verb, *(after or before[:-1])]
    if verb in ("get", "find") and after in (["all"], ["one"], ["list"]):
        verb, after = "get" if after == ["one"] else "list", []
    ending = "".join(split(last_segment(entry))[-1:])
    if verb == "get" and not after and "{" not in entry.path and before[-1:] == [ending] != [singular(ending)]:
        verb = "get" if ending in _ONE_THING else "list"
    if verb == "get" and not after and before and _says_list(entry) and plural(before[-1]) in split(_said(entry)):
        verb = "list"
    new = [word for word in before if singular(word) not in map(singular, after)]
    if not after or after[0] in PREPOSITIONS or set(after) <= _VAGUE:
        by_path = [word for word in _path_words(entry) if word not in (verb, *split(verb))]
        nouns = new or (by_path[: -len(after)] if by_path[-len(after) :] == after else by_path)
        if verb in PHRASAL_VERBS and (not nouns or verb.startswith(("sign", "log")) and "{" not in entry.path):
            return [verb, *after]
        if not nouns and after and after[0] in PREPOSITIONS:
            return [verb, *after]
        *rest, noun = nouns or _nouns(entry, verb)
        if verb in ("list", "count") or {"all", "many"} & set(after):
            noun = plural(noun)
        elif verb != "search" and [verb, *after[:1]] != ["get", "for"] and not noun.endswith(("settings", "stats")):
            noun = singular(noun)
        return [verb, *map(_as_modifier, rest), noun, *(word for word in after if word not in _VAGUE)]
    in_path = set(map(singular, split(entry.path)))
    new = new if "{" in entry.path else [word for word in new if word not in _CATCH_ALL_GROUPS]
    context = [_as_modifier(word) for word in new if singular(word) in in_path]
    if verb == "list" and not PREPOSITIONS & {*after} and split(last_segment(entry))[-1:] == [plural(after[-1])]:
        after[-1] = plural(after[-1])
    every = int(after[0] in ("all", "current"))  # these stand before the whole noun phrase
    return [verb, *after[:every], *context, *after[every:]]


def _as_modifier(word: str) -> str:
    """A noun as it stands before another: an issue comment, but a sales invoice."""
    return word if word in ("sales", "goods", "savings", "settings", "statistics") else singular(word)


def _verb_position(entry: OperationEntry, words: list[str], start: int) -> int | None:
    """The index of the verb among an id's words. Its own part begins at `start`, after any group such as `issues/`."""
    reads = entry.method in READ_METHODS
    verbs = VERBS | PHRASAL_VERBS | (READ_VERBS if reads else NOUN_VERBS - {"bulk", "force"} | _OTHER_VERBS)
    verbs |= {"export"} if _summary_verb(entry) == "export" else set()
    possible = [index for index, word in enumerate(words) if word in verbs]
    sure = [index for index in possible if words[index] in VERBS]
    in_summary = [index for index in possible if words[index] == _summary_verb(entry)]
    if (said := _commanded(entry)) in words[start:]:
        at = words.index(said, start)
        if at == start or not sure:
            return at
    if not possible and len(words) > start + 1 and (_VERB_ENDING.search(words[start]) or words[start] in _OTHER_VERBS):
        return start
    if not reads and words[-1:] == split(last_segment(entry)) and words[-1] in VERBS | _OTHER_VERBS and not in_summary:
        return len(words) - 1
    leading = [start] if start in possible and (start or words[0] in VERBS or not (sure or in_summary)) else []
    usual = [index for index in (len(words) - 1, 1) if index in possible]
    found = [*leading, *in_summary, *(index for index in sure if index >= start), *sure]
    grouped = (
        start
        and len(words) - start > 1
        and words[start] not in ("batch", "bulk")
        and words[start] in split(last_segment(entry))[:1]
    )
    acts = not reads and (
        _opens_with_action(entry, words[start:]) or grouped and singular(words[start]) == words[start]
    )
    return next(iter([*found, *([start] if acts else usual)]), None)


def _opens_with_action(entry: OperationEntry, words: list[str]) -> bool:
    """Whether an unlisted verb opens the words: a known one with a prefix, or the path's last word."""
    if not 1 < len(words) < 4 or singular(words[0]) != words[0]:
        return False
    prefixed = words[0].startswith(("re", "un")) and words[0][2:] in VERBS | NOUN_VERBS
    ends_path = split(last_segment(entry)) == words[:1]
    told = split(opening(entry.operation.description))
    is_commanded = is_command(told) and singular(told[0]) == words[0]
    return prefixed or is_commanded or (ends_path and singular(words[-1]) in map(singular, split(entry.path)))


def _summary_verb(entry: OperationEntry) -> str | None:
    return as_verb(next(iter(_words(entry, _said(entry))), "")) or _commanded(entry) or None


def _commanded(entry: OperationEntry) -> str:
    """The verb, known or not, in a summary such as "Snoozes an alarm"."""
    words = _words(entry, _said(entry))
    if not is_command(words) or words[0] in PREPOSITIONS | {"if", "is", "whether", "when", "only", "all", "given"}:
        return ""
    return as_verb(words[0]) or singular(words[0])


def _from_summary(entry: OperationEntry) -> list[str]:
    summary, verb = without_me(entry.operation.summary or ""), _summary_verb(entry)
    clause = re.split(
        r"[.,;:] |\s{2,}|\n| - | that | given (?:its|an?|the) ", re.sub(r" ?\([^()]*\)|\[[^][]*\]", "", summary).strip()
    )[0]
    clause = re.sub(r"\b\d[A-Z]+", lambda found: found[0].lower(), clause)  # 3DS is one word
    clause = re.sub(r"(?i)(all )?(detailed )?(info(rmation)?|details) (about|on|of|for) ", "", clause)
    rest = [word for word in _words(entry, clause)[1:] if word not in ARTICLES]
    if (
        not verb
        or not summary.replace("’", "").isascii()
        or not 0 < len(rest) <= 5
        or _CLAUSE_WORDS & {*rest[1:]} - {"and", "or"}
    ):
        return []
    if rest[0].isdigit() or re.search(f"\\b({_METHODS.upper()})\\b", clause):
        return []
    if verb == "return" and (entry.method in READ_METHODS or "return" not in entry.path):
        verb = "get"
    if entry.method in READ_METHODS and verb not in VERBS | READ_VERBS | {"look_up"}:
        return []
    if verb in READ_VERBS and rest[0] == "all":
        verb = "list"
    # "Get an action for a server" gives get_server_action.
    owned = re.fullmatch(r"(\w+(?: \w+)?) (?:for|of) (\w+(?: \w+)?)", " ".join(rest))
    if owned and rest[0] != "list" and plural(rest[-1]) in map(plural, split(entry.path.rpartition("/{")[0])):
        rest = [*map(singular, owned[2].split()), *owned[1].split()]
    return [verb, *rest]


def _path_words(entry: OperationEntry, extra: int = 0) -> list[str]:
    """The words of the path's last few literal segments. Those that lead to another are singular."""
    parts = [EXTENSION.sub("", part) for part in segments(entry)]
    phrases: list[Sequence[str]] = []
    for part, following in pairwise([*parts, ""]):
        if found := [] if "{" in part else _words(entry, part):
            phrases.append([*found[:-1], _as_modifier(found[-1])] if following else found)
    return list(dict.fromkeys(word for phrase in phrases[-_MAX_PATH_NOUNS - extra :] for word in phrase))


def _from_path(entry: OperationEntry) -> list[str]:
    last = EXTENSION.sub("", last_segment(entry))
    if entry.method == "GET" and (things := re.search(r"\}[-_]([a-z]+)$", last)) and singular(things[1]) != things[1]:
        return ["list", things[1]]  # /{kind}-comments
    words, one = _path_words(entry), "{" in last
    tail = [] if one else _words(entry, last)
    verbs = VERBS | NOUN_VERBS | _OTHER_VERBS | (PHRASAL_VERBS if entry.method != "DELETE" else set())
    if entry.method in READ_METHODS:
        verbs = VERBS if len(tail) == 1 else VERBS & READ_VERBS
    if len(tail) > 1 and singular(tail[-1]) != tail[-1]:  # in /test_clocks, "test" is part of a noun
        verbs &= VERBS
    if len(tail) > len(split(last)):  # in /loginlink, so is "login"
        verbs &= VERBS
    verbs |= {_commanded(entry)}
    if entry.method == "POST" and segments(entry)[-2:-1] == ["actions"]:
        verbs |= {*tail[:1]}
    if entry.method == "POST" and len(tail) == 1 and re.fullmatch(r"un(?!i|der)[a-z]+(?<!s)(?<!ed)(?<!ble)", tail[0]):
        verbs |= {*tail}  # unreblog
    if inner := re.search(r"[a-z]\.((get|list|create|update|delete)[_A-Z]\w+)$", last):
        return _words(entry, inner[1])  # a remote procedure, such as plants.get_permits
    candidates = sorted((*tail[:1], *tail[-1:]), key=lambda word: word not in VERBS)
    if len(words) == 1 and words[0] in verbs & PHRASAL_VERBS:
        return words
    if verb := next((word for word in candidates if word in verbs and (len(words) > 1 or word in VERBS)), None):
        words = [word for word in _path_words(entry, len(tail) == 1) if word not in (verb, "action")]
        words = [*words[:-1], plural(words[-1])] if words and verb in ("list", "search") else words
        return [verb, *words]
    if entry.method == "GET":
        verb = "list" if tail and singular(tail[-1]) != tail[-1] and tail[-1] not in _ONE_THING else "get"
    else:
        verb = _METHOD_VERBS.get(entry.method, split(entry.method)[0])
        said = _summary_verb(entry)
        if entry.method == "POST" and said in (VERBS - {"add", "edit", "modify"}):
            verb = str(said)
        elif entry.method == "POST" and (one or said in ("change", "edit", "modify")):
            verb = "update"
        elif entry.method == "POST":
            verb = _posting_verb(entry, tail)
        words = [*words[:-1], singular(words[-1])] if words and verb == "create" else words
    return [verb, *(words or split(entry.path.partition("#")[2] or entry.path) or ["root"])]


def _posting_verb(entry: OperationEntry, tail: Sequence[str]) -> str:
    """What a POST does whose path has no verb. It creates only where nothing speaks against that."""
    summary, first = entry.operation.summary or "", opening(entry.operation.description)
    clauses = [split(clause) for text in (summary, first) for clause in re.split(r" - |[,:] ", text)[:2]]
    verbs = [as_verb(words[0]) or singular(words[0]) for words in clauses if len(words) > 1]
    if "201" in (entry.operation.responses or ()) or _CREATING & {*verbs} or "create" in split(first):
        return "create"
    for verb in verbs:
        if verb in _GETTING:
            return "list" if verb == "list" else "get"
        if verb in VERBS | _OTHER_VERBS | _POSTING_VERBS and verb not in map(singular, tail):
            return verb
    if tail and tail[-1] in _ONE_THING:
        return "get" if tail[-1] in ("info", "details") else "submit"
    is_collection = bool(tail) and singular(tail[-1]) != tail[-1]
    is_unexplained = not (summary or first) or _CREATING & prose_words(entry)
    return "create" if is_collection or is_unexplained else "submit"
