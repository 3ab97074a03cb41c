"""A name from an operationId."""

import re

from skillgen.plan.identity.from_path import as_modifier, name_from_path, nouns_for, path_words
from skillgen.plan.identity.names import READ_METHODS, VERSION, last_segment
from skillgen.plan.identity.verbs import (
    ACTION_VERBS,
    CATCH_ALL_GROUPS,
    COMPUTING,
    FILLERS,
    OFTEN_NOUNS,
    ONE_THING,
    OTHER_VERBS,
    VERB_ENDING,
    commanded,
    creates,
    plural_noun,
    says_list,
    stated,
    summary_verb,
    words_of,
)
from skillgen.spec.normalise import OperationEntry
from skillgen.support.prose import opening
from skillgen_runtime.language.words import (
    NOUN_VERBS,
    PHRASAL_VERBS,
    PREPOSITIONS,
    READ_VERBS,
    VERBS,
    as_verb,
    is_command,
    plural,
    singular,
    split,
    wordset,
)

_VAGUE = wordset("all one many")
_EXPORT_FORMATS = wordset("json jsonl xml csv xlsx pdf")


def name_from_id(entry: OperationEntry) -> list[str]:
    """The operationId with its verb moved to the front."""
    text = entry.operation.operationId or ""
    words = words_of(entry, text)
    if words[-1:] == ["new"] and entry.method == "POST" and VERBS.isdisjoint(words):
        words[-1] = "create"
    spells_path = "{" in entry.path and split(text) == split(f"{entry.method} {entry.path}")
    if (
        entry.method == "POST"
        and "post" in words
        and "post" not in (summary_verb(entry), *map(singular, split(entry.path)))
    ):
        words = [word for word in words if word != "post"]
        has_verb = not (VERBS - READ_VERBS).isdisjoint(words) or words == split(last_segment(entry))
        if not has_verb or summary_verb(entry) not in (None, *words):
            return []
    if not words or spells_path:
        return []
    own = re.split(r"[/.]|(?<=[a-z])_(?=[A-Z])" if text.count("_") < 2 else r"[/.]", text)[-1]
    at = _verb_position(entry, words, len(words) - len([word for word in words_of(entry, own) if word in words]))
    if at is None:
        return []
    at += words[at] == "get" and words[at + 1 : at + 2] in (["search"], ["list"], ["find"]) and at + 2 < len(words)
    before, verb, after = words[:at], words[at], words[at + 1 :]
    after = after[1:] if verb == "list" and after[:1] == ["of"] else after
    before = [word for word in before if word not in ("get", "id", "api") and not VERSION.fullmatch(word)]
    after = [word for word in after if word not in FILLERS and not VERSION.fullmatch(word)]
    if before[-1:] == ["can"] and entry.method in READ_METHODS:
        return ["check", *before, verb, *after]
    if verb == "post" and summary_verb(entry) != "post" and "post" not in split(entry.path):
        return []
    if verb in ("put", "patch") and verb == entry.method.lower():
        verb = summary_verb(entry) or (verb if verb == "put" and after else "update")
        verb = "update" if verb == "patch" else verb
    if len(after) > 1 and after[0] in ("or", "and") and as_verb(after[1]):
        verb, after = "_".join([verb, *after[:2]]), after[2:]
    if before[-1:] in (["batch"], ["bulk"]):
        return [before[-1], verb, *(after or before[:-1])]
    if verb in ("get", "find") and after in (["all"], ["one"], ["list"]) and "lists" not in split(entry.path):
        verb, after = "get" if after == ["one"] else "list", []
    ending = "".join(split(last_segment(entry))[-1:])
    names_many = before[-1:] == [ending] != [singular(ending)] and "{" not in last_segment(entry)
    if not after and names_many and verb in ("get", "read") and ("{" not in entry.path or entry.method == "GET"):
        verb = "get" if ending in ONE_THING else "list"
    if verb == "get" and not after and before and says_list(entry) and plural(before[-1]) in split(stated(entry)):
        verb = "list"
    new = [word for word in before if singular(word) not in map(singular, after)]
    if not after or after[0] in PREPOSITIONS or set(after) <= _VAGUE:
        by_path = [word for word in path_words(entry) if word not in (verb, *split(verb))]
        nouns = new or (by_path[: -len(after)] if by_path[-len(after) :] == after else by_path)
        if verb in PHRASAL_VERBS and (not nouns or verb.startswith(("sign", "log")) and "{" not in entry.path):
            return [verb, *after]
        if not nouns and after and after[0] in PREPOSITIONS:
            return [verb, *after]
        nouns = nouns or nouns_for(entry, verb)
        if not nouns:
            return [verb]
        *rest, noun = nouns
        if verb in ("list", "count") or {"all", "many"} & set(after):
            noun = plural_noun(noun)
        elif verb != "search" and [verb, *after[:1]] != ["get", "for"] and not noun.endswith(("settings", "stats")):
            noun = singular(noun)
        return [verb, *map(as_modifier, rest), noun, *(word for word in after if word not in _VAGUE)]
    in_path = set(map(singular, split(entry.path)))
    new = new if "{" in entry.path else [word for word in new if word not in CATCH_ALL_GROUPS]
    context = [as_modifier(word) for word in new if singular(word) in in_path]
    if verb == "list" and not PREPOSITIONS & {*after} and split(last_segment(entry))[-1:] == [plural(after[-1])]:
        after[-1] = plural(after[-1])
    every = int(after[0] in ("all", "current"))  # these stand before the whole noun phrase
    return [verb, *after[:every], *context, *after[every:]]


def name_from_id_nouns(entry: OperationEntry) -> list[str]:
    """An operationId that has no verb, after the verb that the path gives."""
    words = words_of(entry, entry.operation.operationId or "")
    if len(words) < 2 or entry.method.lower() in words:
        return []
    verb = name_from_path(entry)[0]
    return [verb, *(word for word in words if word != verb)]


def _verb_position(entry: OperationEntry, words: list[str], start: int) -> int | None:
    """The index of the verb among an id's words. Its own part begins at `start`, after any group such as `issues/`."""
    reads = entry.method in READ_METHODS
    verbs = VERBS | PHRASAL_VERBS | (READ_VERBS if reads else NOUN_VERBS - {"bulk", "force"} | OTHER_VERBS)
    verbs |= (COMPUTING - OFTEN_NOUNS) & {*words[start : start + 1]}
    verbs |= {"export"} if summary_verb(entry) == "export" or words[-1] in _EXPORT_FORMATS else set()
    if entry.method not in READ_METHODS and words[0] != "list" and summary_verb(entry) not in READ_VERBS:
        verbs -= {"list"}  # what a write changes
    if entry.method in ("PUT", "PATCH", "DELETE") and words[0] not in READ_VERBS:
        verbs -= READ_VERBS
    if (
        reads
        and words[-1] in ("retrieve", "get")
        and words[start : start + 1] == split(last_segment(entry))
        and words[0] not in COMPUTING
    ):
        return len(words) - 1  # in register_retrieve, the first word is only the path's
    possible = [index for index, word in enumerate(words) if word in verbs]
    sure = [index for index in possible if words[index] in VERBS]
    in_summary = [index for index in possible if words[index] == summary_verb(entry)]
    if not possible and words[start:] and words[start] in ACTION_VERBS and not reads and not creates(entry):
        return start
    if (said := commanded(entry)) in words[start:]:
        at = words.index(said, start)
        if at == start or not sure:
            return at
    if not possible and len(words) > start + 1 and (VERB_ENDING.search(words[start]) or words[start] in OTHER_VERBS):
        return start
    closing = VERBS if words[0] in VERBS - {"post"} else VERBS | OTHER_VERBS  # in setScan, a scan is a thing
    if not reads and words[-1:] == split(last_segment(entry)) and words[-1] in closing and not in_summary:
        return len(words) - 1
    has_rival = bool(in_summary) or any(
        words[index] not in ("login", "logout") for index in sure
    )  # those are nouns too
    leading = [start] if start in possible and (start or words[0] in VERBS or not has_rival) else []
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
    """Whether an unlisted verb opens the words: a known one with a prefix, the path's last word, or the prose's."""
    told = split(opening(entry.operation.description))
    if len(words) > 1 and split(stated(entry))[:1] == words[:1] and told[:1] == [f"{words[0]}s"]:
        return True  # "Queue document", which "queues a document"
    if not 1 < len(words) < 4 or singular(words[0]) != words[0]:
        return False
    prefixed = words[0].startswith(("re", "un")) and words[0][2:] in VERBS | NOUN_VERBS
    ends_path = split(last_segment(entry)) == words[:1]
    is_commanded = is_command(told) and singular(told[0]) == words[0]
    return prefixed or is_commanded or (ends_path and singular(words[-1]) in map(singular, split(entry.path)))
