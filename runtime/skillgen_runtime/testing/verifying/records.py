"""The records in a server's replies, and which of their fields may be the id that an argument asks for."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

from skillgen_runtime.language.words import READ_VERBS, singular, split, wordset

_MAX_ITEMS, _MAX_NESTED_ITEMS, _MAX_DEPTH, _MAX_FIELDS, _MAX_ID_LENGTH = 30, 5, 3, 150, 200
# What identifies a record, the likeliest first. A URL usually has a name where its parameter is not called an id.
_NUMBERS = ("number", "iid", "id")
_NAMES = ("login", "username", "slug", "key", "name", "code", "id", "uuid", "sha", "path", "title", "number")
_GENERIC = wordset("id uuid uid guid gid sid pk key name slug code number index no identifier")
_WRAPPERS = wordset("data item result value record entry row content element node edge list embedded")
_SECRETS = wordset("token secret password")


@cache
def words_of(name: str) -> tuple[str, ...]:
    return tuple(map(singular, split(name))) or (name,)


def template_of(path: str) -> str:
    """The path without the names of its placeholders, which two operations on one resource may spell differently."""
    return re.sub(r"\{[^{}]*\}", "{}", path).rstrip("/")


def noun_of(path: str) -> str:
    """What a path is about: the last word that is no placeholder and no verb such as `search`."""
    words = words_of(re.sub(r"\{[^{}]*\}|\.\w+$", "", path))
    return next((word for word in reversed(words) if word not in READ_VERBS), "")


def same_noun(one: str, other: str) -> bool:
    """Whether they are one word, of which one may be cut short, as `org` is."""
    short, long = sorted((one, other), key=len)
    return one == other or (len(short) >= 3 and long.startswith(short))


@dataclass(frozen=True)
class Slot:
    """A required argument. `prefix` is the template of the path before it, or None if it is not in the path."""

    argument: str = field(compare=False)
    name: str
    prefix: str | None
    is_number: bool
    description: str

    @cached_property
    def nouns(self) -> list[str]:
        """What it identifies, by its own name and by the segment before it."""
        own = [word for word in words_of(self.name) if word not in _GENERIC][-1:]
        follows_word = self.prefix and not self.prefix.endswith("}")
        return own + ([noun_of(self.prefix or "")] if follows_word or (self.prefix and not own) else [])

    @property
    def is_generic(self) -> bool:
        return _GENERIC.issuperset(words_of(self.name))


@dataclass(frozen=True)
class RecordKind:
    """Records of one noun and one set of fields. `template` is their path, unless another record holds them."""

    noun: str
    template: str | None
    fields: tuple[str, ...]


@dataclass(frozen=True)
class FoundRecord:
    """`scope` has the arguments of the call that gave it, and `parent` is the record that holds it."""

    kind: RecordKind
    values: Mapping[str, Any]
    scope: Mapping[Slot, Any]
    parent: "FoundRecord | None"

    @cached_property
    def counted(self) -> set[str]:
        """What it says that it has some of, as `comments: 3` does."""
        counts = (name for name, value in self.values.items() if isinstance(value, int) and value > 0)
        return {word for name in counts for word in words_of(name)}


def records_in(data: Any, path: str, scope: Mapping[Slot, Any]) -> Iterator[FoundRecord]:
    def walk(value: Any, noun: str, template: str | None, parent: FoundRecord | None, depth: int) -> Iterator[Any]:
        is_list = isinstance(value, list)
        for item in value[: _MAX_ITEMS if template is not None else _MAX_NESTED_ITEMS] if is_list else [value]:
            fields = item if isinstance(item, dict) else {"name": item, "id": item}
            values = _usable_values(fields)
            record = FoundRecord(RecordKind(noun, template, tuple(values)), values, scope, parent)
            yield record
            for key, inner in list(fields.items())[:_MAX_FIELDS] if depth < _MAX_DEPTH else ():
                if not isinstance(inner, dict | list):
                    continue
                word = words_of(key)[-1]
                is_page = not is_list and not depth and isinstance(inner, list) and not path.endswith("}")
                if word in _WRAPPERS or is_page or same_noun(word, noun):
                    yield from walk(inner, noun, template, record, depth + 1)
                if word not in _WRAPPERS and not same_noun(word, noun):
                    yield from walk(inner, word, None, record, depth + 1)

    return walk(data, noun_of(path), template_of(path), None, 0)


def _usable_values(fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that could go in a URL, where an object stands for its name. A secret is never one of them."""
    values = {}
    for name, value in list(fields.items())[:_MAX_FIELDS]:
        if isinstance(value, dict):
            value = next((value[key] for key in _NAMES if value.get(key)), None)
        is_text = isinstance(value, str) and 0 < len(value) <= _MAX_ID_LENGTH and value.isprintable()
        if (is_text or type(value) is int) and _SECRETS.isdisjoint(words_of(name)):
            values[name] = value
    return values


def matching_fields(slot: Slot, kind: RecordKind) -> list[tuple[float, str]]:
    """The two fields that are likeliest to fill the slot, each with a score."""
    kinship = _kinship(slot, kind)
    wanted = words_of(slot.name)
    usual: tuple[str, ...] = _NAMES
    if wanted[-1] == "id":
        usual = ("id", *_NUMBERS) if slot.is_number else ("id", "uuid", *_NAMES)
    elif slot.is_number or wanted[-1] in ("index", "number"):
        usual = _NUMBERS
    scored = []
    for name in kind.fields:
        words = words_of(name)
        if words == wanted and (kinship or not slot.is_generic):
            score = 5.0
        elif len(words) == 2 and words[0] in slot.nouns and words[1] in (wanted[-1], usual[0], "name"):
            score = 4.0  # tag_name for a tag, or order_id for the id of an order
        elif len(words) == 1 and "".join(wanted).endswith(words[0]) and (kinship or words[0] not in _GENERIC):
            score = 4.0  # id for order_id, or path for filepath
        elif kinship and name.lower() in usual:
            score = 3 - usual.index(name.lower()) / 4
        else:
            continue
        scored.append((score + kinship, name))
    return sorted(scored, reverse=True)[:2]


def _kinship(slot: Slot, kind: RecordKind) -> float:
    """How surely these records are what the slot identifies."""
    if kind.template is not None and kind.template == slot.prefix:
        return 6
    if any(same_noun(kind.noun, noun) for noun in slot.nouns):
        return 3 if kind.template is None else 4
    described = words_of(slot.description)
    return 1 if kind.template is not None and any(same_noun(kind.noun, word) for word in described if word[3:]) else 0
