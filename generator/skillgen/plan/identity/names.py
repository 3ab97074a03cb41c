"""Skill names, namespaces and resources."""

import keyword
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

from skillgen.spec.normalise import OperationEntry
from skillgen.support.module_names import is_namespace, is_reserved
from skillgen_runtime.common.digests import short_digest
from skillgen_runtime.language.words import (
    ARTICLES,
    NOUN_VERBS,
    PHRASAL_VERBS,
    PREPOSITIONS,
    READ_VERBS,
    VERBS,
    as_verb,
    fuse,
    head_noun,
    is_command,
    plural,
    shorten,
    singular,
    split,
    wordset,
)

PORTABLE = re.compile(r"[a-z][a-z0-9_]{0,63}")
READ_METHODS = ("GET", "HEAD", "OPTIONS", "TRACE", "QUERY")
_BOILERPLATE = re.compile(r"apis?|rest|json|v?\d+(\.\d+)*((alpha|beta)\d*)?|api\d+|controller")
_ID_WORDS = wordset("id ids uuid gid sid key name number no slug code or identifier")
_VAGUE = wordset("all one many")
_METHOD_VERBS = {"POST": "create", "PUT": "update", "PATCH": "update", "HEAD": "check", "OPTIONS": "describe"}


def segments(entry: OperationEntry) -> list[str]:
    """The path's segments, without versions and the like."""
    found = re.split(r"/|(?<=\}):", re.split(r"[?#]", entry.path)[0].removesuffix(".json"))
    return [part for part in found if "{" in part or not all(map(_BOILERPLATE.fullmatch, split(part)))]


def path_pattern(parts: Sequence[str]) -> tuple[str, ...]:
    """The segments, with the same mark for every placeholder."""
    return tuple("{}" if "{" in part else part for part in parts)


def last_segment(entry: OperationEntry) -> str:
    return "".join(segments(entry)[-1:])


def namespace_of(entry: OperationEntry) -> str:
    sources = [*(entry.operation.tags or ())[:1], *(part.split(".")[0] for part in segments(entry) if "{" not in part)]
    spelled = ([word for word in split(source) if not re.fullmatch(r"api\d+|controller", word)] for source in sources)
    name = shorten(next(filter(None, spelled), ["general"]), 40)
    name = name if name[0].isalpha() else f"api_{name}"
    name = plural(name) if keyword.iskeyword(name) else name
    return name if is_namespace(name) else f"{name}_api"


def resource_of(entry: OperationEntry, name: str) -> list[str]:
    """The words for the thing that the operation looks up, and that may not be found."""
    parts = segments(entry)
    from_name = [head_noun(name.split("_")[1:]) or "item"]
    last = max((index for index, part in enumerate(parts) if "{" in part), default=None)
    if last is None:
        return from_name
    own = [word for word in split(parts[last].partition("}")[0]) if word not in _ID_WORDS]
    before = split(next((part for part in reversed(parts[:last]) if "{" not in part), ""))
    named = before and not (own and "{" in parts[last - 1]) and not {before[0], before[-1]} & (VERBS | PREPOSITIONS)
    named = named and not (singular(before[-1]) == before[-1] and len(own) > len(before))  # /scale/{scale_pool_id}
    words = (before if named else own) or from_name
    return [*words[-4:-1], singular(words[-1])]


def assign_names(entries: Sequence[OperationEntry], given: Mapping[str, str], reserved: set[str]) -> dict[str, str]:
    """A name for each operation. One given earlier is kept, and a name that two would take goes to neither."""
    holders = {given.get(entry.key, ""): entry.key for entry in reversed(entries)}
    names = {key: name for name, key in holders.items() if PORTABLE.fullmatch(name)}
    echoes = [e.method for e in entries if split(e.operation.operationId or "")[:1] == [e.method.lower()]]
    mechanical = len(echoes) > 0.9 * len(entries) and "POST" in echoes
    options = {entry.key: _options(entry, mechanical) for entry in entries if entry.key not in names}
    while options:
        taken = {*names.values(), *reserved}
        wanted = Counter(choices[0] for choices in options.values())
        for key, choices in list(options.items()):
            if wanted[choices[0]] == 1 and choices[0] not in taken:
                names[key] = options.pop(key)[0]
            else:
                options[key] = choices[1:] or [f"{choices[0][:56]}_{short_digest(key + choices[0], 6)}"]
    return names


def _options(entry: OperationEntry, mechanical: bool) -> list[str]:
    from_id = [] if mechanical else _from_id(entry)
    found = [words for words in (*from_id, _from_summary(entry)) if words]
    by_path = _from_path(entry)
    first = (found or [by_path])[0]
    marks = [word for part in re.split(r"[?#]", entry.path)[1:] for word in split(part) if word != "true"]
    holder = re.findall(r"\{([^{}]+)\}", entry.path)[-1:]
    found += [
        [*first, *marks],
        ["list", *first[1:-1], plural(first[-1])] if first[0] == "get" and "{" not in entry.path else first,
        [*first, *(word for word in by_path[1:] if singular(word) not in map(singular, first))],
        [*first, "by", *split(holder[0])] if holder else first,
        [*first, *re.findall(r"\bv\d\w*", entry.path)[:1]],
        [first[0], *(word for part in segments(entry) if "{" not in part for word in split(part))],
        [*first, entry.method.lower()],
    ]
    names = [shorten(words, 64) for words in (first, *found) if "_" in "_".join(words)]
    names = [name for name in names if PORTABLE.fullmatch(name) and not is_reserved(name)]  # one word may be left
    stem = shorten(first if first[0][0].isalpha() else by_path, 57)
    return list(dict.fromkeys([*names, f"{stem}_{short_digest(entry.key, 6)}"]))


def _words(entry: OperationEntry, text: str) -> list[str]:
    """The words of a text. A read keeps a phrasal verb only if its summary has it: checkInStock checks nobody in."""
    fused = fuse(split(text))
    if entry.method not in READ_METHODS or "look_up" in fused:
        return fused
    summary = fuse(split(entry.operation.summary or ""))
    return fused if is_command(summary) and summary[0] in fused else split(text)


def _from_id(entry: OperationEntry) -> list[list[str]]:
    """The operationId with its verb moved to the front, and then the same with nothing left out."""
    text = (entry.operation.operationId or "").replace("re-run", "rerun")
    text = text.removesuffix(re.sub(r"\W", "_", entry.path) + f"_{entry.method.lower()}")  # FastAPI's suffix
    text = re.sub(rf"Using{entry.method}(_\d+)?$|Controller(?=_)", "", text)  # Springfox's and NestJS's
    words = _words(entry, text)
    if "{" in entry.path and split(text) == split(f"{entry.method} {entry.path}"):  # it only spells out the path
        return []
    at = _verb_position(entry, words, len(words) - len(_words(entry, re.split(r"[/.]", text)[-1])))
    if at is None:
        return [_from_summary(entry), [_from_path(entry)[0], *words]] if len(words) > 1 else []
    at += words[at] == "get" and words[at + 1 : at + 2] in (["search"], ["list"], ["find"]) and at + 2 < len(words)
    before, verb, after = words[:at], words[at], words[at + 1 :]
    after = after[1:] if len(after) > 1 and after[0] in ("a", "an", "the") else after
    before = [] if before == ["get"] else before
    if verb == "post" and _summary_verb(entry) != "post" and "post" not in split(entry.path):
        return []
    new = [word for word in before if singular(word) not in map(singular, after)]
    if not after or after[0] in PREPOSITIONS or set(after) <= _VAGUE:
        by_path = [word for word in _from_path(entry)[1:] if word not in (verb, *split(verb))]
        nouns = new or (by_path[: -len(after)] if by_path[-len(after) :] == after else by_path)
        if verb in PHRASAL_VERBS and (not nouns or verb.startswith(("sign", "log")) and "{" not in entry.path):
            return [[verb, *after], [verb, *nouns, *after]]
        *rest, noun = nouns or ["items"]
        if verb == "list" or {"all", "many"} & set(after):
            noun = plural(noun)
        elif verb != "search":
            noun = singular(noun)
        return [[verb, *rest, noun, *(word for word in after if word not in _VAGUE)], [verb, *rest, noun, *after]]
    in_path = set(map(singular, split(entry.path)))
    context = [singular(word) for word in new if singular(word) in in_path]
    if verb == "list" and not PREPOSITIONS & {*after} and split(last_segment(entry))[-1:] == [plural(after[-1])]:
        after[-1] = plural(after[-1])
    every = int(after[0] in ("all", "current"))  # these stand before the whole noun phrase
    return [[verb, *after[:every], *context, *after[every:]], [verb, *before, *after]]


def _verb_position(entry: OperationEntry, words: list[str], start: int) -> int | None:
    """The index of the verb among an id's words. Its own part begins at `start`, after any group such as `issues/`."""
    reads = entry.method in READ_METHODS
    verbs = VERBS | PHRASAL_VERBS | (READ_VERBS if reads else NOUN_VERBS - {"bulk", "force"})
    possible = [index for index, word in enumerate(words) if word in verbs]
    sure = [index for index in possible if words[index] in VERBS]
    in_summary = [index for index in possible if words[index] == _summary_verb(entry)]
    opening = _words(entry, entry.operation.summary or "")
    if words[start : start + 1] == opening[:1] and is_command(opening):
        return start
    leading = [start] if start in possible and (start or words[0] in VERBS or not (sure or in_summary)) else []
    usual = [index for index in (len(words) - 1, 1) if index in possible]
    found = [*leading, *in_summary, *(index for index in sure if index >= start), *sure]
    return next(iter([*found, *([start] if not reads and _opens_with_action(entry, words[start:]) else usual)]), None)


def _opens_with_action(entry: OperationEntry, words: list[str]) -> bool:
    """Whether an unlisted verb opens the words: a known one with a prefix, or the path's last word."""
    if not 1 < len(words) < 4 or singular(words[0]) != words[0]:
        return False
    prefixed = words[0].startswith(("re", "un")) and words[0][2:] in VERBS | NOUN_VERBS
    ends_path = split(last_segment(entry)) == words[:1]
    return prefixed or (ends_path and singular(words[-1]) in map(singular, split(entry.path)))


def _summary_verb(entry: OperationEntry) -> str | None:
    return as_verb(next(iter(_words(entry, entry.operation.summary or "")), ""))


def _from_summary(entry: OperationEntry) -> list[str]:
    summary, verb = entry.operation.summary or "", _summary_verb(entry)
    rest = [word for word in _words(entry, summary)[1:] if word not in ARTICLES]
    if not verb or not summary.replace("’", "").isascii() or not 0 < len(rest) <= 6:
        return []
    if entry.method in READ_METHODS and verb not in VERBS | READ_VERBS | {"look_up"}:
        return ["get", *rest] if verb == "return" else []
    return [verb, *rest]


def _from_path(entry: OperationEntry) -> list[str]:
    parts = segments(entry)
    words: list[str] = []
    for part, following in pairwise([*parts, ""]):
        found = [] if "{" in part else _words(entry, part)
        words += [*found[:-1], singular(found[-1])] if found and following else found
    one = bool(parts) and "{" in parts[-1]
    tail = _words(entry, parts[-1]) if parts and not one else []
    verbs = VERBS | NOUN_VERBS | (PHRASAL_VERBS if entry.method != "DELETE" else set())
    if entry.method in READ_METHODS:
        verbs = VERBS if len(tail) == 1 else VERBS & READ_VERBS
    if len(tail) > 1 and singular(tail[-1]) != tail[-1]:  # in /test_clocks, "test" is part of a noun
        verbs &= VERBS
    candidates = sorted((*tail[:1], *tail[-1:]), key=lambda word: word not in VERBS)
    if len(words) == 1 and words[0] in verbs & PHRASAL_VERBS:
        return words
    if verb := next((word for word in candidates if word in verbs and len(words) > 1), None):
        words.remove(verb)
        words[-1] = plural(words[-1]) if verb in ("list", "search") else words[-1]
    elif entry.method == "GET":
        verb = "list" if tail and singular(tail[-1]) != tail[-1] else "get"
    else:
        updates = re.match(r"(<p>)?\s*(Update|Change|Modif)", entry.operation.description or "")
        usual = _METHOD_VERBS.get(entry.method, split(entry.method)[0])
        verb = "update" if (one or updates) and entry.method == "POST" else usual
        words = [*words[:-1], singular(words[-1])] if words and verb == "create" else words
    return [verb, *(list(dict.fromkeys(words)) or split(entry.path) or ["root"])]
