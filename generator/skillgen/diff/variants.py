"""A schema as a list of variants, each of one type, whatever references and combinators it was written with."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, Literal, NamedTuple

from jsonschema_rs import Validator

from skillgen.diff.definitions import MergedDefinitions
from skillgen.diff.presence import is_presence
from skillgen_runtime.schema import Schema, compile_schema, type_of, types_in
from skillgen_runtime.schema.flatten import NOTES

Node = tuple[Any, ...]
"""Schemas that all hold of one value."""

TYPES = ("object", "array", "string", "number", "boolean", "null")  # an integer is a number with a limit
_TYPE = {name: {"type": name} for name in TYPES}
_CONDITION = ("if", "then", "else")
_IN_PLACE = {"$ref", "allOf", "anyOf", "oneOf", "not", "dependentSchemas", *_CONDITION}
CONTAINS = ("contains", "minContains", "maxContains")
_NOT_PLAIN = {*_IN_PLACE, *CONTAINS, "dependentRequired", "unevaluatedProperties", "unevaluatedItems"}
_MAX_SHAPES = 1000


class Rule(NamedTuple):
    """What a value must meet beyond plain keywords. An `exclusive` rule refuses another branch of a `oneOf`."""

    kind: Literal["presence", "not", "exclusive", "if", "other"]
    schema: Schema


@dataclass(frozen=True, eq=False)
class SchemaVariant:
    """One alternative of a schema. `parts` hold its plain keywords, outermost first; `name` is its shared schema."""

    parts: tuple[Schema, ...] = ()
    rules: tuple[Rule, ...] = ()
    name: str = ""
    type: str = ""

    def each(self, keyword: str) -> list[Any]:
        return [part[keyword] for part in self.parts if keyword in part]

    @cached_property
    def is_integer(self) -> bool:
        return any("type" in part and "number" not in types_in(part) for part in self.parts)

    @cached_property
    def values(self) -> dict[str, Any] | None:
        """The values that it is limited to, each under its JSON text."""
        lists = [*self.each("enum"), *([value] for value in self.each("const"))]
        found = [{text_of(value): value for value in one if family(value) == self.type} for one in lists]
        common = {key: found[0][key] for key in sorted(set(found[0]).intersection(*found))} if found else None
        return None if common and len(common) == {"null": 1, "boolean": 2}.get(self.type) else common

    @cached_property
    def fields(self) -> frozenset[str]:
        return frozenset(name for found in self.each("properties") for name in found)

    @cached_property
    def required(self) -> frozenset[str]:
        return frozenset(name for found in self.each("required") for name in found)

    @property
    def is_map(self) -> bool:
        """Whether callers are invited to make up names."""
        return not self.fields or bool(self.each("patternProperties")) or bool(self.each("additionalProperties"))

    @property
    def context(self) -> Node:
        """A schema that every value of this variant meets."""
        return (_TYPE[self.type], *self.parts, *(rule.schema for rule in self.rules if rule.kind == "presence"))

    def field(self, name: str) -> Node:
        found = []
        for part in self.parts:
            own = [part["properties"][name]] if name in part.get("properties", ()) else []
            own += [inner for key, inner in part.get("patternProperties", {}).items() if _pattern(key).is_valid(name)]
            found += own or ([part["additionalProperties"]] if "additionalProperties" in part else [])
        return tuple(found)

    def item(self, index: int) -> Node:
        found = ([*part.get("prefixItems", ())[index:], part.get("items", True)][0] for part in self.parts)
        return tuple(one for one in found if one is not True)


def family(value: Any) -> str:
    return type_of(value).replace("integer", "number")


def text_of(value: Any) -> str:
    return json.dumps(int(value) if type_of(value) == "integer" else value, sort_keys=True)


@cache
def _pattern(pattern: str) -> Validator:
    return compile_schema({"pattern": pattern})


class VariantExpander:
    """Takes schemas apart into variants, each schema once. Whatever is cached by its `id` is kept alive with it."""

    def __init__(self, definitions: MergedDefinitions) -> None:
        self.definitions = definitions
        self._options: dict[int, tuple[Any, list[SchemaVariant]]] = {}
        self._variants: dict[tuple[int, ...], tuple[SchemaVariant, ...]] = {}
        self._validators: dict[SchemaVariant, Validator] = {}

    def of(self, node: Node) -> tuple[SchemaVariant, ...]:
        distinct = {id(schema): schema for schema in node}
        if (key := tuple(distinct)) not in self._variants:
            options = [SchemaVariant()]
            for schema in distinct.values():
                options = _product(options, self._expand(schema), schema)
            self._variants[key] = tuple(variant for option in options for variant in _by_type(option))
        return self._variants[key]

    def accepts(self, variant: SchemaVariant, value: Any) -> bool:
        if family(value) != variant.type or (variant.values is not None and text_of(value) not in variant.values):
            return False
        if not variant.rules and all(part.keys() <= {"type", "enum", "const", *NOTES} for part in variant.parts):
            return type_of(value) != "number" or not variant.is_integer
        if variant not in self._validators:
            schema = {"allOf": [*variant.parts, *(rule.schema for rule in variant.rules)]}
            self._validators[variant] = compile_schema(self.definitions.attach(schema))
        return self._validators[variant].is_valid(value)

    def _expand(self, schema: Any) -> list[SchemaVariant]:
        if id(schema) not in self._options:
            self._options[id(schema)] = (schema, [SchemaVariant()])  # what a schema that includes itself finds
            self._options[id(schema)] = (schema, self._alternatives(schema))
        return self._options[id(schema)][1]

    def _alternatives(self, schema: Any) -> list[SchemaVariant]:
        if not isinstance(schema, dict):
            return [SchemaVariant()] if schema else []
        if schema.get("not") in ({}, True):
            return []
        plain = {key: value for key, value in schema.items() if key not in _NOT_PLAIN}
        if "unevaluatedProperties" in schema and not schema.keys() & _IN_PLACE:
            plain.setdefault("additionalProperties", schema["unevaluatedProperties"])
        options = [SchemaVariant((plain,) if plain else (), tuple(_rules(schema)))]
        if "$ref" in schema:
            name, target = self.definitions.target(schema["$ref"])
            named = [replace(one, name=one.name or name) for one in self._expand(target)]
            options = _product(options, named, {"$ref": schema["$ref"]})
        for part in schema.get("allOf", ()):
            options = _product(options, self._expand(part), part)
        for key in ("anyOf", "oneOf"):
            if key in schema and not is_presence({key: schema[key]}):
                branches = list(self._branches(schema[key], exclusive=key == "oneOf"))
                options = _product(options, branches, {key: schema[key]})
        return options

    def _branches(self, branches: Sequence[Any], *, exclusive: bool) -> Iterator[SchemaVariant]:
        others = [Rule("exclusive", {"not": branch}) for branch in branches if exclusive]
        for index, branch in enumerate(branches):
            for option in self._expand(branch):
                yield replace(option, rules=(*option.rules, *others[:index], *others[index + 1 :]))


def _rules(schema: Schema) -> Iterator[Rule]:
    for name, others in schema.get("dependentRequired", {}).items():
        yield from (Rule("presence", {"dependentRequired": {name: [other]}}) for other in others)
    conditions = [{key: schema[key] for key in _CONDITION if key in schema}] if "if" in schema else []
    conditions += [
        {"if": {"type": "object", "required": [name]}, "then": inner}
        for name, inner in schema.get("dependentSchemas", {}).items()
    ]
    combined: list[Schema] = [{key: schema[key]} for key in ("anyOf", "oneOf", "not") if key in schema]
    for rule in combined + conditions:
        if is_presence(rule):
            yield Rule("presence", rule)
        elif rule.keys() & {"not", "if"}:
            yield Rule("not" if "not" in rule else "if", rule)
    if "contains" in schema:
        yield Rule("other", {key: schema[key] for key in CONTAINS if key in schema})
    if "unevaluatedItems" in schema or ("unevaluatedProperties" in schema and schema.keys() & _IN_PLACE):
        yield Rule("other", schema)


def _product(options: list[SchemaVariant], others: list[SchemaVariant], source: Any) -> list[SchemaVariant]:
    """Each option together with each of the others, which `source` has. Too many stay one rule, compared whole."""
    if len(options) > 1 and len(others) > 1 and len(options) * len(others) > _MAX_SHAPES:
        others = [SchemaVariant(rules=(Rule("other", source),))]
    return [
        SchemaVariant((*one.parts, *other.parts), (*one.rules, *other.rules), one.name or other.name)
        for one in options
        for other in others
    ]


def _by_type(option: SchemaVariant) -> Iterator[SchemaVariant]:
    allowed = [{name.replace("integer", "number") for name in types_in(part)} for part in option.parts]
    for name in TYPES:
        if all(name in names for names in allowed if names) and (variant := replace(option, type=name)).values != {}:
            yield variant
