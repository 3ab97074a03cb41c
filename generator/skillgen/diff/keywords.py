"""Differences in the plain keywords of two variants of one type: bounds, patterns, formats and notes."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from skillgen.diff.messages import listed, reworded, shown
from skillgen.diff.model import Difference
from skillgen.diff.variants import SchemaVariant, text_of
from skillgen_runtime.schema.core import CHECKED_FORMATS

_COUNTED = {"string": ("Length", "character"), "array": ("Items", "item"), "object": ("Properties", "field")}
_ANYTHING = {"", ".*", "^.*", ".*$"}
_SMALLER = {("int64", "int32"), ("uint64", "uint32"), ("int64", "uint32"), ("uint64", "int32")}
_WIDEST = {"int64", "double"}  # what a number with no format is taken to be

Bound = tuple[Any, bool]
"""A lower bound, or an upper one negated, and whether it is exclusive. The greater of two is the tighter."""


def bounds(variant: SchemaVariant, *, whole: bool = False) -> tuple[Bound, Bound]:
    """The lower and upper bound of a number, or of the size of anything else."""
    found = []
    for sign, end in ((1, "min"), (-1, "max")):
        if variant.type == "number":
            keywords = {f"{end}imum": False, f"exclusive{end.title()}imum": True}
        else:
            keywords = {end + _COUNTED[variant.type][0]: False} if variant.type in _COUNTED else {}
        given = [(sign * value, strict) for key, strict in keywords.items() for value in variant.each(key)]
        if whole:
            given = [(math.floor(value) + 1 if strict else math.ceil(value), False) for value, strict in given]
        found.append(max([(0 if end == "min" and variant.type != "number" else -math.inf, False), *given]))
    return found[0], found[1]


def limit_differences(old: SchemaVariant, new: SchemaVariant) -> Iterator[Difference]:
    whole = old.type == "number" and (old.is_integer or new.is_integer)
    for upper, was, now in zip((False, True), bounds(old, whole=whole), bounds(new, whole=whole), strict=True):
        if was != now:
            before, after = _describe_bound(was, old.type, upper=upper), _describe_bound(now, old.type, upper=upper)
            text = f"is now limited to {after}" + (f"; it was {before}" if before else "")
            kind = "narrowed" if now > was else "widened"
            yield Difference(kind, text if after else f"is no longer limited to {before}")
    if old.type == "number":
        yield from _numbers(old, new)
    if old.type == "string":
        yield from _patterns(old, new)
    if old.type == "array" and any(old.each("uniqueItems")) != (unique := any(new.each("uniqueItems"))):
        yield Difference("narrowed" if unique else "widened", f"may {'no longer' if unique else 'now'} repeat an item")
    if old.type in ("string", "number"):
        yield from _formats(old, new)


def _describe_bound(bound: Bound, kind: str, *, upper: bool) -> str:
    value, strict = -bound[0] if upper else bound[0], bound[1]
    if value in (math.inf, -math.inf) or (kind != "number" and not upper and not value):
        return ""
    words = (("at least", "more than"), ("at most", "less than"))[upper][strict]
    return f"{words} {value}" + (f" {_COUNTED[kind][1]}{'s' * (value != 1)}" if kind in _COUNTED else "")


def _numbers(old: SchemaVariant, new: SchemaVariant) -> Iterator[Difference]:
    def implied(steps: list[Any], variant: SchemaVariant) -> bool:
        own = [Fraction(str(step)) for step in (*variant.each("multipleOf"), *([1] if variant.is_integer else []))]
        return all(any(one % Fraction(str(step)) == 0 for one in own) for step in steps)

    if new.is_integer and not implied([1], old):
        yield Difference("type-narrowed", "is now an integer; it was any number")
    if old.is_integer and not implied([1], new):
        yield Difference("type-widened", "is now any number; it was an integer")
    was, now = old.each("multipleOf"), new.each("multipleOf")
    before, after = (listed(map(shown, steps)) for steps in (was, now))
    kept, kept_back = implied(now, old), implied(was, new)
    if not (kept and kept_back):
        kind = "widened" if kept else "narrowed" if kept_back else "rule-changed"
        text = f"is now a multiple of {after}" + (f"; it was one of {before}" if was else "")
        yield Difference(kind, text if now else f"is no longer limited to multiples of {before}")


def _patterns(old: SchemaVariant, new: SchemaVariant) -> Iterator[Difference]:
    was, now = ({*variant.each("pattern")} - _ANYTHING for variant in (old, new))
    before, after = (listed(f"/{pattern[:120]}/" for pattern in sorted(found)) for found in (was - now, now - was))
    if before and after:
        yield Difference("rule-changed", f"now has the pattern {after}; it had {before}")
    elif after:
        yield Difference("narrowed", f"now has the pattern {after}")
    elif before:
        yield Difference("widened", f"no longer has the pattern {before}")


def _formats(old: SchemaVariant, new: SchemaVariant) -> Iterator[Difference]:
    keywords = ("format", "contentEncoding", "contentMediaType")
    was, now = ({name for key in keywords for name in variant.each(key)} for variant in (old, new))
    if old.type == "string":  # OpenAPI 3.0 and 3.1 spell these differently
        spellings = {"byte": "base64", "application/octet-stream": "binary"}
        was, now = ({spellings.get(name, name) for name in found} for found in (was, now))
    lost, gained = was - now, now - was
    before, after = listed(sorted(lost)), listed(sorted(gained))
    text = f"now has the format {after}" + (f"; it had {before}" if lost else "")
    checked = CHECKED_FORMATS if old.type == "string" else frozenset()
    if "decimal" in lost | gained and old.type == "number":  # a guess from names and descriptions
        yield Difference("note-changed", f"is {'now' if 'decimal' in gained else 'no longer'} taken to be money")
    elif old.type == "number" and bool(lost) != bool(gained) and lost | gained <= _WIDEST:
        yield Difference("note-changed", text if gained else f"no longer has the format {before}")
    elif gained & checked:
        yield Difference("type-changed" if lost & checked else "narrowed", text)
    elif (before, after) in _SMALLER:
        yield Difference("narrowed", text)
    elif (after, before) in _SMALLER:
        yield Difference("widened", text)
    elif gained:
        yield Difference("format-changed" if lost else "format-added", text)
    elif lost:
        yield Difference("widened", f"no longer has the format {before}")


def note_differences(old: list[SchemaVariant], new: list[SchemaVariant]) -> Iterator[Difference]:
    """Differences in descriptions, examples, defaults and flags, wherever they stand among a value's parts."""

    def notes(keyword: str) -> tuple[list[Any], list[Any]]:
        was, now = ({text_of(note): note for one in side for note in one.each(keyword)} for side in (old, new))
        return [was[key] for key in was if key not in now], [now[key] for key in now if key not in was]

    lost, gained = notes("description")
    if gained:
        before, after = " ".join(lost), " ".join(gained)
        yield Difference("text-changed", f"has a new description: {reworded(before, after)}", "", before, after)
    elif lost and not any(variant.each("description") for variant in new):
        yield Difference("note-changed", "no longer has a description", "", " ".join(lost))
    lost, gained = notes("examples")
    if gained:
        worded = re.search(r"\w \w|\\u", "".join(map(text_of, gained)))
        yield Difference("text-changed" if worded else "note-changed", f"has a new example, {shown(gained[0][0])}")
    elif lost and not any(variant.each("examples") for variant in new):
        yield Difference("note-changed", "no longer has an example")
    was, now = ([shown(note) for variant in side for note in variant.each("default")][:1] for side in (old, new))
    if was != now and any(notes("default")):
        text = f"now defaults to {now[0]}" if now else "no longer has a default"
        yield Difference("default-changed", text + (f"; it was {was[0]}" if was else "; it had no default"))
    lost, gained = notes("deprecated")
    if lost or gained:
        yield Difference(*(("deprecated", "is deprecated") if gained else ("undeprecated", "is no longer deprecated")))
    lost, gained = notes("writeOnly")
    if lost or gained:
        yield Difference("secrecy-changed", f"is {'now' if gained else 'no longer'} marked write-only")
