"""The one walk from a skill's schema to a provider's: no reference, no root combinator, and a bounded size.

What the result no longer says is put in words. The call is checked against the whole schema all the same.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

from skillgen_runtime.common import jsonio
from skillgen_runtime.schema.core import DEFS, Schema, type_of, types_in
from skillgen_runtime.schema.flatten import NOTHING, flatten
from skillgen_runtime.schema.providers.rules import compact, in_words

BUDGET = 32_000
"""Characters of JSON for a tool's schema. Its own arguments are all kept, even past that."""

_MAX_NODES, _MAX_ENUM_VALUES, _MAX_ENUM_TEXT = 1500, 1000, 15_000
_UNIONS = ("anyOf", "oneOf")
_DROPPED = {"title", "xml", "readOnly", "writeOnly", "discriminator", "$defs", "contentMediaType", "contentEncoding"}
_DROPPED |= {"unevaluatedProperties", "unevaluatedItems"}
_DROPPED_FORMATS = {"int32", "int64", "float", "double", "decimal", "boolean", "string", "password"}
_SHAPE = {"type", "enum", "const", "description", "properties", "required", "additionalProperties", "items"}
_LOOKS_AROUND = re.compile(r"\(\?<?[=!]|\\[1-9bBpPk]")
_AS_TEXT = "Give an {} as JSON text."
_SCALARS = ["string", "number", "boolean"]


@dataclass(frozen=True)
class ProviderDialect:
    """What a provider takes besides the shape: `keywords`, and `formats`, of which None means any.

    `closed` allows no open object, so one goes as JSON text. With `null_for_absent`, every property is required.
    Without `mixed_enums`, an enum has one type.
    """

    keywords: frozenset[str]
    formats: frozenset[str] | None = None
    closed: bool = False
    null_for_absent: bool = False
    mixed_enums: bool = True
    levels: int = 16


class _OverBudget(Exception):
    pass


def convert(schema: Schema, dialect: ProviderDialect) -> tuple[Schema, list[str]]:
    """The schema, and the sentences that stand for its root's rules. Deep words go first, and then deep levels."""
    rules = {key: value for key, value in schema.items() if key not in _SHAPE | _DROPPED}
    root = {"type": "object", "additionalProperties": False} | {key: schema[key] for key in schema if key in _SHAPE}
    for levels in range(dialect.levels, 0, -1):
        with suppress(_OverBudget):  # too many nodes, which fewer words would not mend
            for described_levels in (levels, 2)[: 1 + (levels > 2)]:
                walk = _SchemaWalker(schema.get("$defs", {}), dialect, levels, described_levels)
                found = walk.node(root, 0, ())
                if levels == 1 or len(jsonio.dumps(found)) <= BUDGET:
                    return found, in_words(rules)
    raise AssertionError("one level has no budget")


class _SchemaWalker:
    def __init__(self, shared: Schema, dialect: ProviderDialect, levels: int, described_levels: int) -> None:
        self._shared, self._dialect, self._levels, self._described_levels = shared, dialect, levels, described_levels
        self._nodes, self._enum_room = count(), _MAX_ENUM_VALUES

    def node(self, schema: Any, level: int, trail: tuple[str, ...]) -> Schema:
        if next(self._nodes) > _MAX_NODES and self._levels > 1:
            raise _OverBudget
        names, flat = _named_by(schema), dict(flatten(schema, self._shared))
        about = flat.pop("description", "") if level <= self._described_levels else ""
        if "const" in flat:
            flat["enum"] = [flat.pop("const")]
        again = any(name in trail for name in names)
        if level and (again or level >= self._levels) and self._nests(flat):
            found, notes = self._outline(flat, again)
        elif branches := self._branches(flat):
            found, notes = self._union(branches, level, (*trail, *names)), []
            about = about or found.pop("description", "")
        else:
            found, notes = self._shape(flat, level, (*trail, *names))
        text = " ".join(dict.fromkeys(filter(None, (about, found.pop("description", ""), *notes))))
        if "enum" in found and len(types_in(found)) > 1 and not self._dialect.mixed_enums:
            found = _enum_by_type(found)
        return found | {"description": text} if text else found

    def _nests(self, flat: Schema) -> bool:
        inner = (flat.get("items"), flat.get("additionalProperties"))
        return bool(flat.keys() & {"properties", "prefixItems", *_UNIONS}) or any(
            isinstance(one, dict) and one.keys() & {"$ref", "allOf", "properties", "items", *_UNIONS} for one in inner
        )

    def _outline(self, flat: Schema, again: bool) -> tuple[Schema, list[str]]:
        """A part that is too deep, or that holds itself, keeps its types and its keys."""
        branches = [flatten(one, self._shared) for key in _UNIONS for one in flat.get(key, ())]
        each = [_types(one) for one in branches]
        types = _types(flat) or ([*dict.fromkeys(chain(*each))] if all(each) else [])
        parts = (flat, *branches, *(flatten(one.get("items", {}), self._shared) for one in (flat, *branches)))
        keys = [*dict.fromkeys(key for part in parts for key in part.get("properties", ()))]
        notes = ["It has the form of the value that holds it."] * again + [f"Keys: {compact(keys)}."] * bool(keys)
        if self._dialect.closed:
            return self._as_text(types, notes)
        return _typed(types) | ({"items": {}} if "array" in types else {}), notes

    def _as_text(self, types: list[str], notes: list[str]) -> tuple[Schema, list[str]]:
        kept = [*dict.fromkeys("string" if name in ("object", "array") else name for name in types or _SCALARS)]
        nested = " or ".join(name for name in ("object", "array") if name in types or not types)
        return _union_of_types(kept), [*notes, *[_AS_TEXT.format(nested)] * bool(nested)]

    def _branches(self, flat: Schema) -> list[Schema]:
        """The alternatives, each with what they share."""
        key = union_key(flat)
        if not key:
            return []
        common = {name: value for name, value in flat.items() if name != key and name not in _DROPPED}
        common = {name: value for name, value in common.items() if name not in ("examples", "default", "description")}
        branches = [one for one in flat[key] if one is not False]
        return [one if not common or one == {"type": "null"} else {"allOf": [common, one]} for one in branches]

    def _union(self, branches: list[Schema], level: int, trail: tuple[str, ...]) -> Schema:
        others = [one for one in branches if one != {"type": "null"}] or branches
        walked = [self.node(one, level + (len(others) > 1), trail) for one in others]
        spread = (part for one in walked for part in (one["anyOf"] if one.keys() == {"anyOf"} else [one]))
        options = [*{jsonio.dumps(one): one for one in spread}.values()]
        found = options[0] if len(options) == 1 else {"anyOf": options}
        return _or_null(found) if len(others) < len(branches) else found

    def _shape(self, flat: Schema, level: int, trail: tuple[str, ...]) -> tuple[Schema, list[str]]:
        types, dialect = _types(flat), self._dialect
        found: Schema = _typed(types)
        moved: Schema = {}
        for key, value in flat.items():
            if key in _DROPPED | _SHAPE - {"enum"} or (key == "format" and value in _DROPPED_FORMATS):
                continue
            if key != "examples" or level <= self._described_levels:
                (found if self._takes(key, value) else moved)[key] = value[:1] if key == "examples" else value
        properties = {name: True for name in flat.get("required", ())} | flat.get("properties", {})
        properties = {name: properties[name] for name in (*flat.get("properties", ()), *properties)}
        extra = flat.get("additionalProperties", True) if "patternProperties" not in flat else True
        declared = flat.get("properties", {})
        undeclared = (key not in declared for key in self._keys_named(flat))
        is_open = dialect.closed and extra is not False and (not declared or any(undeclared))
        if dialect.closed and (not types or ("object" in types and level and is_open)):
            values = [f"Its values: {compact(extra)}."] if isinstance(extra, dict) and extra else []
            values += [f"Keys: {compact([*properties])}."] * bool(declared)
            values += in_words({"required": flat["required"]}) if flat.get("required") else []
            return self._as_text(types, [*values, *in_words(moved | {k: found[k] for k in found if k != "type"})])
        if "object" in types:
            found |= self._object(properties, flat.get("required", ()), extra, level, trail)
        if "array" in types:
            items = [*flat.get("prefixItems", ()), *([flat["items"]] if flat.get("items") else ())]
            found["items"] = self.node(
                items[0] if len(items) == 1 else {"anyOf": items} if items else {}, level + 1, trail
            )
        return found, in_words(moved)

    def _keys_named(self, flat: Schema) -> Iterator[str]:
        """The keys that an object's conditions and alternatives may call for. Closing it would shut them out."""
        rules = [flat.get("then"), flat.get("else"), *flat.get("dependentSchemas", {}).values()]
        rules += [one for key in (*_UNIONS, "allOf") for one in flat.get(key, ())]
        yield from chain(*flat.get("dependentRequired", {}).values())
        for rule in filter(None, rules):
            shape = flatten(rule, self._shared)
            yield from (*shape.get("properties", ()), *shape.get("required", ()))
            if "$ref" not in jsonio.dumps(rule):  # a reference may lead back here
                yield from self._keys_named(shape)

    def _takes(self, key: str, value: Any) -> bool:
        dialect = self._dialect
        if key == "enum":
            simple = not any(isinstance(one, dict | list) for one in value)
            # Strict mode refuses a value that needs an escape, such as one with a quote or a line break.
            simple &= not (dialect.closed and any(isinstance(one, str) and "\\" in jsonio.dumps(one) for one in value))
            fits = simple and len(value) < self._enum_room and len(jsonio.dumps(value)) <= _MAX_ENUM_TEXT
            self._enum_room -= fits * (len(value) + 1)  # null may join them
            return fits
        if key == "format":
            return dialect.formats is None or value in dialect.formats
        if key == "pattern" and dialect.closed and _LOOKS_AROUND.search(value):
            return False
        return key in dialect.keywords

    def _object(self, properties: Schema, required: Any, extra: Any, level: int, trail: tuple[str, ...]) -> Schema:
        dialect = self._dialect
        allowed = {name: one for name, one in properties.items() if one not in (False, NOTHING)}
        walked = {name: self.node(one, level + 1, trail) for name, one in allowed.items()}
        needed = [name for name in walked if name in required or dialect.null_for_absent]
        if dialect.null_for_absent:
            walked = {name: one if name in required else _or_null(one) for name, one in walked.items()}
        elif dialect.closed:  # the call would read that null as "not given"
            walked = {name: one if name in required else _without_null(one) for name, one in walked.items()}
        found: Schema = {"properties": walked} if walked or not level or dialect.closed else {}
        found |= {"required": needed} if needed or dialect.null_for_absent else {}
        if dialect.closed or extra is False:
            return found | {"additionalProperties": False}
        return found | ({"additionalProperties": self.node(extra, level + 1, trail)} if extra not in (True, {}) else {})


def union_key(flat: Schema) -> str | None:
    """Where its alternative forms are. Alternatives that are only rules are left for words."""
    for key in _UNIONS:
        if not all(isinstance(one, dict) and one.keys() <= {"required", "not"} for one in flat.get(key, ())):
            return key
    return None


def asks_for_text(converted: Schema, path: Sequence[str | int], kind: str) -> bool:
    """Whether an object or an array at this place is to be given as JSON text."""
    nodes = [converted]
    for step in path:
        inner = (one.get("items") if isinstance(step, int) else one.get("properties", {}).get(step) for one in nodes)
        nodes = [one for one in inner if one]
        for one in nodes:
            nodes.extend(one.get("anyOf", ()))
    sentences = (_AS_TEXT.format(kind), _AS_TEXT.format("object or array"))
    return any(one.get("description", "").endswith(sentences) for one in nodes)


def _named_by(schema: Any) -> list[str]:
    """The definition that a schema stands for. A parent in an `allOf` of several parts is only a part of it."""
    if not isinstance(schema, dict):
        return []
    if "$ref" in schema:
        return [schema["$ref"].removeprefix(DEFS)]
    return [name for part in schema.get("allOf", ())[-1:] for name in _named_by(part)]


def _types(flat: Schema) -> list[str]:
    implied = {"properties": "object", "items": "array", "prefixItems": "array"}
    if "type" in flat:
        return types_in(flat)
    values = flat.get("enum", [flat["const"]] if "const" in flat else ())
    return [*dict.fromkeys(map(type_of, values))] or [*dict.fromkeys(implied[key] for key in implied if key in flat)]


def _typed(types: list[str]) -> Schema:
    return {"type": types[0] if len(types) == 1 else types} if types else {}


def _union_of_types(types: list[str]) -> Schema:
    return _typed(types) if len({*types} - {"null"}) < 2 else {"anyOf": [{"type": name} for name in types]}


def _or_null(schema: Schema) -> Schema:
    if "anyOf" in schema:
        has_null = any("null" in types_in(one) for one in schema["anyOf"])
        return schema if has_null else schema | {"anyOf": [*schema["anyOf"], {"type": "null"}]}
    found = schema | (_typed([*dict.fromkeys([*types_in(schema), "null"])]) if "type" in schema else {})
    return found | {"enum": [*found["enum"], None]} if None not in found.get("enum", [None]) else found


def _without_null(schema: Schema) -> Schema:
    if "anyOf" in schema:
        others = [_without_null(one) for one in schema["anyOf"] if types_in(one) != ["null"]] or schema["anyOf"]
        rest = {key: value for key, value in schema.items() if key != "anyOf"}
        return others[0] | rest if len(others) == 1 and not others[0].keys() & rest else schema | {"anyOf": others}
    return schema | _typed([name for name in types_in(schema) if name != "null"])


def _enum_by_type(schema: Schema) -> Schema:
    groups: dict[str, list[Any]] = {}
    for value in schema["enum"]:
        groups.setdefault(type_of(value), []).append(value)
    options = [{"type": name} | ({} if name == "null" else {"enum": values}) for name, values in groups.items()]
    return options[0] if len(options) == 1 else {"anyOf": options}
