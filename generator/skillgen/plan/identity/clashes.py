"""A name of its own for each operation. Those that would share one are told apart by what differs between them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count

from openapi_pydantic import Parameter

from skillgen.plan.identity.compounds import split_compounds
from skillgen.plan.identity.names import (
    EXTENSION,
    ID_WORDS,
    PORTABLE,
    READ_METHODS,
    VERSION,
    collections_of,
    segments,
)
from skillgen.plan.identity.respelling import bare_id
from skillgen.plan.identity.spelling import spell_all
from skillgen.plan.identity.verbs import plural_noun
from skillgen.spec.normalise import Document, OperationEntry
from skillgen.support.module_names import is_reserved
from skillgen.support.prose import opening
from skillgen_runtime.language.words import (
    ARTICLES,
    PREPOSITIONS,
    READ_VERBS,
    as_verb,
    shorten,
    singular,
    split,
    wordset,
)

_MAX_LENGTH = 64
_MAX_ADDED = 3
_EMPTY = ARTICLES | PREPOSITIONS | {"get", "post", "put", "patch", "and", "or", "is", "action", "one", "more"}
_ASIDES = wordset("with using via under")
_JOINING_VERBS = wordset("associate compare connect link merge replace share sync swap pair match move")

Words = list[str]


def assign_names(document: Document, given: Mapping[str, str], reserved: set[str]) -> dict[str, str]:
    """A name for each operation. One that was given earlier is kept."""
    entries = document.entries
    holders = {given.get(entry.key, ""): entry.key for entry in reversed(entries)}
    names = {key: name for name, key in holders.items() if PORTABLE.fullmatch(name)}
    if len(names) == len(entries):
        return names
    words = spell_all(document)
    short = {entry.key: _without_aside(entry, words[entry.key]) for entry in entries}
    uses = Counter(map(tuple, short.values()))
    words |= {key: found for key, found in short.items() if uses[tuple(found)] == 1}
    ordered = sorted(entries, key=lambda entry: (entry.operation.deprecated, len(entry.path), entry.key))

    # Operations that have a name take part too, so that a new one is told apart from them.
    for tell_apart in (_by_method, _by_number, _by_owner, _by_placeholder, _by_version, _by_wording, _by_method):
        groups = defaultdict(list)
        for entry in ordered:
            groups[shorten(words[entry.key], _MAX_LENGTH)].append(entry)
        for rivals in (group for group in groups.values() if len(group) > 1):
            live = [entry for entry in rivals if not entry.operation.deprecated]
            for entry in rivals:
                # A deprecated twin must not cost a live operation its plain name.
                counts_all = entry.operation.deprecated or tell_apart in (_by_method, _by_number)
                words[entry.key] = tell_apart(entry, words[entry.key], rivals if counts_all else live)

    taken = {*names.values(), *reserved}
    for entry in (entry for entry in ordered if entry.key not in names):
        options = (name for name in _options(entry, words[entry.key]) if name not in taken and not is_reserved(name))
        names[entry.key] = next(filter(PORTABLE.fullmatch, options))
        taken.add(names[entry.key])
    return names


def _without_aside(entry: OperationEntry, words: Words) -> Words:
    """A name from a summary, less a closing phrase such as "with the desired department"."""
    asides = _ASIDES - {*split(entry.operation.operationId or ""), *split(entry.path)}
    end = next((index for index, word in enumerate(words) if index > 1 and word in asides), len(words))
    return words if words[0] in _JOINING_VERBS else words[:end]


def _options(entry: OperationEntry, words: Words) -> Iterator[str]:
    """The name, then longer ones in case another skill has or had that, and last the name with a number."""
    yield shorten(words, _MAX_LENGTH)
    operation = entry.operation
    if operation.deprecated:
        yield shorten([*words, "deprecated"], _MAX_LENGTH)
    yield shorten(_with_owners(words, _owners(entry)), _MAX_LENGTH)
    required = [found.name for found in operation.parameters or () if isinstance(found, Parameter) and found.required]
    for text in (re.sub(r"\{[^{}]*\}", "", entry.path), *(operation.tags or ())[:1], opening(operation.summary)):
        yield shorten(_with_owners(words, [singular(word) for word in split(text) if not as_verb(word)]), _MAX_LENGTH)
    for name in (name for name in reversed(required) if not {*split(name)} <= {*words}):
        yield shorten([*words, "and" if "by" in words else "by", *split(name)], _MAX_LENGTH)
    stem = shorten(words if words[0][0].isalpha() else ["call", *words], _MAX_LENGTH - 6)
    yield from (f"{stem}_{number}" for number in count(2))


def _by_method(entry: OperationEntry, words: Words, rivals: Sequence[OperationEntry]) -> Words:
    """One action under two methods. The method that suits its verb keeps the plain name."""
    action = entry.path.rpartition("#")[2]
    others = {one.method for one in rivals if one.path.rpartition("#")[2] == action} - {entry.method}
    if others and words[0] in READ_VERBS and entry.method in ("PUT", "PATCH"):
        return [entry.method.lower(), *words[1:]]
    if entry.method == "PUT" and others & {"PATCH", "POST"}:
        return ["replace", *words[1:]]
    if entry.method == "POST" and "GET" in others and words[0] in READ_VERBS:
        return [*words, "via", "body"] if entry.operation.requestBody else ["query", *words[1:]]
    if entry.method == "GET" and "POST" in others and words[0] not in READ_VERBS:
        return [*words, "via", "query"]
    if entry.method == "DELETE" and others and words[0] not in ("delete", "remove"):
        return ["delete", *words[1:]]
    return ["check", *words[1:]] if entry.method == "HEAD" and others else words


def _by_number(entry: OperationEntry, words: Words, rivals: Sequence[OperationEntry]) -> Words:
    """A collection and one of its members."""
    members = {one.path.rstrip("/").rpartition("/{")[0] for one in rivals if one.path.rstrip("/").endswith("}")}
    if entry.method in READ_METHODS and entry.path.rstrip("/") in members and not PREPOSITIONS & {*words}:
        return ["list" if entry.method == "GET" else words[0], *words[1:-1], plural_noun(words[-1])]
    return words


def _by_owner(entry: OperationEntry, words: Words, rivals: Sequence[OperationEntry]) -> Words:
    return _with_owners(words, _own_words(entry, rivals, _owners))


def _by_placeholder(entry: OperationEntry, words: Words, rivals: Sequence[OperationEntry]) -> Words:
    own = _own_words(entry, rivals, lambda one: re.findall(r"\{([^{}]+)\}", one.path))
    return [*words, "and" if "by" in words else "by", *split(own[0 if "?" in entry.path else -1])] if own else words


def _by_version(entry: OperationEntry, words: Words, rivals: Sequence[OperationEntry]) -> Words:
    def versions(one: OperationEntry) -> Words:
        return [word for word in split(f"{one.path} {one.operation.operationId or ''}") if VERSION.fullmatch(word)]

    return [*words, *_own_words(entry, rivals, versions)[:1]]


def _by_wording(entry: OperationEntry, words: Words, rivals: Sequence[OperationEntry]) -> Words:
    def wording(one: OperationEntry) -> Words:
        text = " ".join((*re.split(r"[?#]", one.path)[1:], one.path.rpartition(".")[2], opening(one.operation.summary)))
        return [
            word for word in split(f"{text} {bare_id(one)}") if word not in _EMPTY | {"true"} and not word.isdigit()
        ]

    own = [word for word in _own_words(entry, rivals, wording) if singular(word) not in map(singular, words)]
    return [*words, *own[:2]]


def _own_words(
    entry: OperationEntry, rivals: Sequence[OperationEntry], read: Callable[[OperationEntry], Words]
) -> Words:
    """What `read` finds in this operation and not in every rival."""
    holders = Counter(word for one in rivals for word in set(read(one)))
    return [word for word in dict.fromkeys(read(entry)) if holders[word] < len(rivals)]


def _owners(entry: OperationEntry) -> Words:
    literals = [EXTENSION.sub("", part) for part in segments(entry) if "{" not in part]
    return [singular(word) for part in collections_of(entry) or literals for word in split_compounds(entry, part)]


def _with_owners(words: Words, owners: Words) -> Words:
    """The name with the owners' words before its noun, as in list_issue_comments."""
    known = {singular(part) for word in words for part in word.split("_")} | _EMPTY | ID_WORDS - {"key"} | {"api"}
    new = [word for word in dict.fromkeys(owners) if word not in known and not VERSION.fullmatch(word)]
    at = 2 if words[0] in ("batch", "bulk") or words[1:2] == ["all"] else 1
    return [*words[:at], *new[-_MAX_ADDED:], *words[at:]]
