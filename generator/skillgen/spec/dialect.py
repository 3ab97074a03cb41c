"""A schema of any OpenAPI version as JSON Schema 2020-12.

Only known keywords with well-formed values pass, so nothing later needs to doubt a schema, and extension keys such
as `x-python-type` never reach the model generator.
"""

import json
from contextlib import suppress
from functools import partial
from typing import Any

from skillgen.spec.enums import as_enum, meanings
from skillgen.spec.quirks import Quirks
from skillgen.spec.values import as_list, as_mapping, one_or_many
from skillgen.support.diagnostics import Diagnostics
from skillgen_runtime.common.pointers import pointer
from skillgen_runtime.schema import DEFS, Schema, type_of, types_in
from skillgen_runtime.schema.core import HOLDERS, LISTS, MAPS, ONE, usable_pattern

_TYPES = {name: name for name in ("string", "integer", "number", "boolean", "array", "object", "null")} | {
    "file": "string",
    "int": "integer",
    "long": "integer",
    "float": "number",
    "double": "number",
    "bool": "boolean",
}
_TEXTS = ("title", "description", "format", "contentEncoding", "contentMediaType")
_FLAGS = ("readOnly", "writeOnly", "deprecated", "uniqueItems")
_NUMBERS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_COUNTS = frozenset(f"{end}{what}" for what in ("Length", "Items", "Properties", "Contains") for end in ("min", "max"))


def with_null(schema: Any) -> Any:
    """A schema that also admits null."""
    if not isinstance(schema, dict):
        return schema or {"type": "null"}
    if schema.keys() & {"$ref", "allOf", "anyOf", "oneOf", "not", "const", "if"}:
        notes = {
            key: schema[key] for key in (*_TEXTS[:2], *_FLAGS[:3], "examples", "default", "$comment") if key in schema
        }
        return notes | {"anyOf": [{key: schema[key] for key in schema if key not in notes}, {"type": "null"}]}
    schema = dict(schema)
    if "type" in schema and "null" not in (types := types_in(schema)):
        schema["type"] = [*types, "null"]
    if "enum" in schema and None not in schema["enum"]:
        schema["enum"] = [*schema["enum"], None]
    return schema


def fits_type(value: Any, types: list[str]) -> bool:
    return not types or type_of(value) in types or (type_of(value) == "integer" and "number" in types)


class Dialect:
    def __init__(self, *, siblings_apply: bool, report: Diagnostics, quirks: Quirks | None = None) -> None:
        self._siblings_apply, self._report, self._quirks = siblings_apply, report, quirks
        self._warn = partial(report.warn, "bad-schema")

    def convert(self, source: Any, place: str) -> Any:
        if not isinstance(source, dict):
            if source is not None and not isinstance(source, bool):
                self._warn(place, "This is not a schema, so any value passes.", "Make it a mapping.")
            return source is not False and {}
        source = self._quirks.mend(source) if self._quirks else source
        source = as_enum(source)
        schema: Schema = {}
        if isinstance(source.get("$ref"), str):
            schema["$ref"] = DEFS + source["$ref"].rpartition("/")[2]
            if not self._siblings_apply:
                source = {"description": source.get("description")}
        self._types(source, schema, place)
        self._scalars(source, schema, place)
        self._subschemas(source, schema, place)
        self._values(source, schema, place)
        self._objects(source, schema)
        if "enum" in source and (told := meanings(source)):
            schema["$comment"] = told  # apart from the description, which is shortened
        # `allOf: [$ref, {nullable: true}]` is how many authors make a reference nullable.
        parts = [part for part in source.get("allOf", ()) if isinstance(part, dict)] if "allOf" in schema else []
        notes = [source, *(part for part in parts if not part.keys() & {"type", "$ref"})]
        return with_null(schema) if any(map(_is_nullable, notes)) else schema

    def _types(self, source: Schema, schema: Schema, place: str) -> None:
        declared = source.get("type")
        if not declared:
            return
        names = [str(name).lower().replace("none", "null") for name in one_or_many(declared)]
        if not set(names) <= _TYPES.keys():
            self._warn(place, f"The type {declared} is unknown and is ignored.", "Use a JSON type.")
        elif types := list(dict.fromkeys(_TYPES[name] for name in names)):
            schema["type"] = types[0] if len(types) == 1 else types
        if "file" in names:
            schema["format"] = "binary"

    def _scalars(self, source: Schema, schema: Schema, place: str) -> None:
        for key, value in source.items():
            if (key in _TEXTS and isinstance(value, str) and value) or (key in _FLAGS and value is True):
                schema.setdefault(key, value)
            elif key in _NUMBERS or key in _COUNTS:
                number = _retyped(value, ["number"])
                if type_of(number) == "integer" and (key in _NUMBERS or number >= 0):
                    schema[key] = int(number) if abs(number) < 2**64 else number
                elif type_of(number) == "number" and key in _NUMBERS:
                    schema[key] = number
                elif isinstance(value, str):
                    self._warn(place, f"{key} is not a usable number, so it is not checked.", "Mend the value.")
        if schema.get("multipleOf", 1) <= 0:
            del schema["multipleOf"]
        for flag, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
            if source.get(flag) is True and bound in schema:
                schema[flag] = schema.pop(bound)
        if isinstance(source.get("pattern"), str) and (pattern := self._usable(source["pattern"], place)):
            schema["pattern"] = pattern

    def _usable(self, pattern: str, place: str) -> str | None:
        if usable_pattern(pattern) is None:
            message = f"The pattern {pattern[:80]} is not an ECMA-262 regular expression, so it is not checked."
            self._report.warn("bad-pattern", place, message, "Rewrite it.")
        return usable_pattern(pattern)

    def _subschemas(self, source: Schema, schema: Schema, place: str) -> None:
        if isinstance(source.get("items"), list):  # the older way to write a tuple
            source = source | {"prefixItems": source["items"], "items": source.get("additionalItems")}
        for key, value in source.items():
            if key not in HOLDERS:
                continue
            if key in ONE and value is not None:
                schema[key] = value if isinstance(value, bool) else self.convert(value, pointer(place, key))
            elif key in LISTS and isinstance(value, list) and value:
                schema[key] = [self.convert(item, pointer(place, key, n)) for n, item in enumerate(value)]
            elif key in MAPS and isinstance(value, dict):
                forms = {name: self._usable(name, place) if key == "patternProperties" else name for name in value}
                schema[key] = {
                    form: self.convert(value[name], pointer(place, key, name))
                    for name, form in forms.items()
                    if form is not None
                }

    def _values(self, source: Schema, schema: Schema, place: str) -> None:
        types = types_in(schema)
        if "const" in source:
            schema["const"] = source["const"]
        if source.get("default") is not None and fits_type(default := _retyped(source["default"], types), types):
            schema["default"] = default
        listed = as_list(source.get("examples"))
        if examples := [value for value in (source.get("example"), *listed) if value is not None]:
            schema["examples"] = [_retyped(value, types) for value in examples[:3]]
        values = as_list(source.get("enum"))
        if not values:
            return
        if not all(value is None or fits_type(value, types) for value in values):
            message = "An enum value does not fit the declared type, and is converted to it where that is possible."
            self._report.warn("enum-type", place, message, "Quote the value, or mend the type.")
            if types == ["array"] and isinstance(schema.get("items", {}), dict):
                schema["items"] = {"enum": values} | schema.get("items", {})
                return
            values = [value if value is None else _retyped(value, types) for value in values]
            values = [value for value in values if value is None or fits_type(value, types)]
        if any(value is not None for value in values) or values == source["enum"]:
            schema["enum"] = list({json.dumps(value): value for value in values}.values())

    def _objects(self, source: Schema, schema: Schema) -> None:
        if required := _names(source.get("required")):
            schema["required"] = required
        if isinstance(source.get("dependentRequired"), dict):
            schema["dependentRequired"] = {name: _names(names) for name, names in source["dependentRequired"].items()}
        if isinstance(source.get("xml"), dict):
            schema["xml"] = source["xml"]
        found = source.get("discriminator")
        found = {"propertyName": found} if isinstance(found, str) else found
        if isinstance(found, dict) and isinstance(found.get("propertyName"), str):
            tags = {tag: str(target).rpartition("/")[2] for tag, target in as_mapping(found.get("mapping")).items()}
            schema["discriminator"] = {"propertyName": found["propertyName"], "mapping": tags}


def _is_nullable(source: Schema) -> bool:
    return True in (source.get("nullable"), source.get("x-nullable"))


def _names(value: Any) -> list[str]:
    return list(dict.fromkeys(name if isinstance(name, str) else json.dumps(name) for name in as_list(value)))


def _retyped(value: Any, types: list[str]) -> Any:
    """A value that was quoted by mistake, or not quoted by mistake, as its declared type."""
    if fits_type(value, types):
        return value
    if "string" in types and isinstance(value, int | float):
        return json.dumps(value)
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            parsed = json.loads(value)
            json.dumps(parsed, allow_nan=False, ensure_ascii=False).encode()
            return parsed if fits_type(parsed, types) else value
    return value
