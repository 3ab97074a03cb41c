"""A schema's `$ref` and `allOf` merged into one level, so that its properties can be read off."""

from collections.abc import Mapping
from typing import Any

from skillgen_runtime.schema.core import DEFS, Schema, types_in

NOTES = ("title", "description", "examples", "default", "deprecated", "readOnly", "writeOnly", "xml", "$comment")
_LATER_WINS = (*NOTES, "format", "discriminator", "contentMediaType", "contentEncoding")
NOTHING: Schema = {"not": {}}


def flatten(schema: Any, shared: Mapping[str, Any], within: tuple[str, ...] = ()) -> Schema:
    """Merges the top level only. Keywords that cannot be combined are left in a remaining `allOf`."""
    if not isinstance(schema, dict):
        return {} if schema else NOTHING
    if "$ref" not in schema and "allOf" not in schema:
        return schema
    parts = []
    if "$ref" in schema and (name := schema["$ref"].removeprefix(DEFS)) not in within:
        parts.append(flatten(shared[name], shared, (*within, name)))
    parts += [_as_parent(flatten(part, shared, within), within) for part in schema.get("allOf", ())]
    parts.append({key: value for key, value in schema.items() if key not in ("$ref", "allOf")})
    parts = [part for part in parts if part]
    if sum(bool(part.keys() - NOTES) for part in parts) > 1 and not all(map(_admits_null, parts)):
        parts = [flatten(without_null(part), shared, within) for part in parts]
    merged: Schema = {}
    for part in parts:
        merged = _merge(merged, part)
    return merged


def without_null(schema: Schema) -> Schema:
    """X, from `anyOf: [X, {type: null}]`. Any other schema comes back as it is."""
    for key in ("anyOf", "oneOf"):
        others = [branch for branch in schema.get(key, ()) if not _is_null(branch)]
        if len(others) == 1 and "allOf" not in schema:
            only = without_null(others[0]) if isinstance(others[0], dict) else others[0]
            return {"allOf": [only], **{name: value for name, value in schema.items() if name != key}}
    return schema


def _is_null(schema: Any) -> bool:
    return isinstance(schema, dict) and types_in(schema) == ["null"]


def _admits_null(schema: Schema) -> bool:
    return "type" not in schema or "null" in types_in(schema)


def _as_parent(parent: Schema, within: tuple[str, ...]) -> Schema:
    """A parent may list its children as alternatives. A child that inherits from it has made that choice."""
    own = {DEFS + name for name in within}
    return {
        key: value
        for key, value in parent.items()
        if key not in ("oneOf", "anyOf") or not any(isinstance(b, dict) and b.get("$ref") in own for b in value)
    }


def _both(first: Any, second: Any) -> Any:
    return first if first == second else {"allOf": [first, second]}


def _merge(first: Schema, second: Schema) -> Schema:
    merged = dict(first)
    clashes = []
    for key, value in second.items():
        held = merged.get(key)
        if key not in merged or held == value or key in _LATER_WINS:
            merged[key] = value
        elif key == "type":
            ours, theirs = types_in(first), types_in(second)
            common = [name for name in ours if name in theirs]
            common += ["integer"] if not common and {"integer", "number"} <= {*ours, *theirs} else []
            merged[key] = (common[0] if len(common) == 1 else common) or value
        elif key == "enum":
            merged[key] = [item for item in first[key] if item in value] or value
        elif key == "required":
            merged[key] = list(dict.fromkeys([*first[key], *value]))
        elif key == "allOf":
            merged[key] = [*first[key], *(item for item in value if item not in first[key])]
        elif key == "properties":
            merged[key] = first[key] | {name: _both(first[key].get(name, own), own) for name, own in value.items()}
        elif key in ("items", "additionalProperties", "propertyNames"):
            merged[key] = False if held is False or value is False else _both(held, value)
        elif key.startswith(("min", "exclusiveMin", "max", "exclusiveMax")):
            merged[key] = (max if "min" in key.lower() else min)(first[key], value)
        else:
            clashes.append({key: value})
    if clashes:
        merged["allOf"] = [*merged.get("allOf", ()), *clashes]
    return merged
