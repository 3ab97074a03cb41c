"""JSON Schema: walking it, attaching shared definitions, and compiling it."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

import jsonschema_rs

Schema = dict[str, Any]
DEFS = "#/$defs/"

# Where a schema holds other schemas: one, a list of them, or a map of them.
ONE = (
    "items",
    "additionalProperties",
    "not",
    "if",
    "then",
    "else",
    "contains",
    "propertyNames",
    "unevaluatedProperties",
    "unevaluatedItems",
)
LISTS = ("allOf", "anyOf", "oneOf", "prefixItems")
MAPS = ("properties", "patternProperties", "dependentSchemas")
HOLDERS = frozenset((*ONE, *LISTS, *MAPS))

# Documents use the other format names loosely ("duration" for "5s", "time" for "10:00"), so those only inform.
CHECKED_FORMATS = frozenset({"date", "date-time", "email", "ipv4", "ipv6", "uri", "uuid"})
WHOLE_FORMATS = ("int32", "int64", "integer")
_UNCHECKED: dict[str, Any] = {
    name: lambda _: True
    for name in jsonschema_rs.known_formats(jsonschema_rs.Draft202012)
    if name not in CHECKED_FORMATS
}


def _is_real_day(text: str) -> bool:
    """The rest of a local time is left to its pattern, which cannot know the length of a month."""
    return not re.match(r"\d{4}-\d\d-\d\d", text) or _DATE.is_valid(text[:10])


_DATE = jsonschema_rs.Draft202012Validator({"format": "date"}, validate_formats=True)
_FORMATS = _UNCHECKED | {"date-time-local": _is_real_day}


def children(schema: Any) -> Iterator[Any]:
    if isinstance(schema, dict) and not HOLDERS.isdisjoint(schema):
        for key, value in schema.items():
            if key in ONE:
                yield value
            elif key in LISTS:
                yield from value
            elif key in MAPS:
                yield from value.values()


def map_children(schema: Schema, change: Callable[[Any], Any]) -> Schema:
    """A copy of the schema with `change` applied to each schema directly inside it."""
    copy = dict(schema)
    for key, value in schema.items():
        if key not in HOLDERS:
            continue
        if key in ONE:
            copy[key] = change(value)
        elif key in LISTS:
            copy[key] = [change(item) for item in value]
        elif key in MAPS:
            copy[key] = {name: change(item) for name, item in value.items()}
    return copy


def references(schema: Any) -> set[str]:
    """The names of the definitions that a schema mentions itself."""
    names, pending = set(), [schema]
    while pending:
        node = pending.pop()
        if isinstance(node, dict) and "$ref" in node:
            names.add(node["$ref"].removeprefix(DEFS))
        pending.extend(children(node))
    return names


class Definitions:
    """Named schemas that many skills share."""

    def __init__(self, schemas: Mapping[str, Any]) -> None:
        self.schemas = schemas
        self._mentions: dict[str, set[str]] = {}

    def attach(self, schema: Any) -> Any:
        """The schema with every definition that it reaches under `$defs`, so that it stands alone."""
        reached = references(schema)
        pending = list(reached)
        while pending:
            name = pending.pop()
            if name not in self._mentions:
                self._mentions[name] = references(self.schemas[name])
            pending.extend(self._mentions[name] - reached)
            reached |= self._mentions[name]
        return {**schema, "$defs": {name: self.schemas[name] for name in sorted(reached)}} if reached else schema


def compile_schema(schema: Any, *, formats: bool = True) -> jsonschema_rs.Validator:
    return jsonschema_rs.Draft202012Validator(schema, validate_formats=formats, formats=_FORMATS, offline=True)


@cache
def usable_pattern(pattern: str) -> str | None:
    """The pattern in a form that compiles, if any does. In ECMA-262 the hyphen of `[\\w-.]` stands for itself."""

    def escape_hyphens(members: re.Match[str]) -> str:
        return re.sub(r"(?<=\\[dswDSW])-|(?<!\\)-(?=\\[dswDSW])", r"\\-", members[0])

    for form in (pattern, re.sub(r"\\.|\[(\\.|[^\]\\])*\]", escape_hyphens, pattern)):
        with suppress(ValueError):
            compile_schema({"pattern": form})
            return form
    return None


def type_of(value: Any) -> str:
    """The narrowest JSON Schema type of a JSON value."""
    if isinstance(value, float) and value.is_integer():
        return "integer"
    names = {bool: "boolean", int: "integer", str: "string", list: "array", dict: "object", type(None): "null"}
    return names.get(type(value), "number")


def types_in(schema: Schema) -> list[str]:
    declared = schema.get("type", [])
    return [declared] if isinstance(declared, str) else list(declared)
