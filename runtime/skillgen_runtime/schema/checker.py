"""Whether a value fits a schema, and if not, where, at a bounded cost.

jsonschema-rs decides quickly, but it explains an error once for every path through the alternatives. In a tree whose
nodes are of ten kinds, that is ten times more for each level.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from jsonschema_rs import ValidationError, Validator

from skillgen_runtime.schema.core import DEFS, Schema, compile_schema, map_children

_MAX_PATHS = 100


class SchemaChecker:
    """Checks values against one schema. Both methods raise ValueError for what is not JSON."""

    def __init__(self, schema: Schema, *, formats: bool = True) -> None:
        self._schema, self._formats = schema, formats
        self._validator = compile_schema(schema, formats=formats)
        self.is_valid = self._validator.is_valid

    def errors(self, value: Any) -> Iterator[ValidationError]:
        if self.is_valid(value):
            return iter(())
        return (self._brief if _is_costly_to_explain(self._schema, value) else self._validator).iter_errors(value)

    @cached_property
    def _brief(self) -> Validator:
        """A validator whose errors do not look into a definition that another one refers to."""
        definitions = {name: _without_explanations(one) for name, one in self._schema.get("$defs", {}).items()}
        return compile_schema({**self._schema, "$defs": definitions}, formats=self._formats)


def is_unexplained(error: ValidationError) -> bool:
    """Whether the error says only that something within this value is wrong."""
    return list(error.schema_path[-2:]) == ["else", "not"] and error.kind.value == {"$comment": "unexplained"}


def _without_explanations(schema: Any) -> Any:
    """Moves each reference into an `if`, which jsonschema-rs decides and never explains."""
    if not isinstance(schema, dict):
        return schema
    copy = map_children(schema, _without_explanations)
    if "$ref" in copy:
        condition = {"if": {"$ref": copy.pop("$ref")}, "else": {"not": {"$comment": "unexplained"}}}
        copy["allOf"] = [*copy.get("allOf", ()), condition]
    return copy


def _is_costly_to_explain(root: Schema, value: Any) -> bool:
    """Whether too many paths lead one schema to one part of the value. A list's items are looked at together."""
    pending: list[tuple[list[Any], list[Any]]] = [([root], [value])]
    while pending:
        schemas, values = pending.pop()
        paths: Counter[int] = Counter()
        for schema in schemas:  # it grows meanwhile
            if isinstance(schema, dict):
                paths[id(schema)] += 1
                if paths[id(schema)] > _MAX_PATHS:
                    return True
                schemas += _same_value_schemas(schema, root)
        members: defaultdict[str | None, list[Any]] = defaultdict(list)
        for one in values:
            if isinstance(one, list):
                members[None] += one
            elif isinstance(one, dict):
                for key, item in one.items():
                    members[key].append(item)
        for key, items in members.items():
            if inner := [
                found for one in schemas if isinstance(one, dict) for found in _child_schemas(one, key) if found
            ]:
                pending.append((inner, items))
    return False


def schemas_at(root: Schema, path: Sequence[str | int]) -> list[Schema]:
    """Every schema that may apply to the value at this path, in any of the alternatives."""
    schemas = _expand([root], root)
    for step in path:
        key = step if isinstance(step, str) else None
        schemas = _expand([inner for one in schemas for inner in _child_schemas(one, key)], root)
    return schemas


def _expand(pending: list[Any], root: Schema) -> list[Schema]:
    found: dict[int, Schema] = {}
    while pending:
        schema = pending.pop()
        if isinstance(schema, dict) and id(schema) not in found:
            found[id(schema)] = schema
            pending += _same_value_schemas(schema, root)
    return list(found.values())


def _same_value_schemas(schema: Schema, root: Schema) -> Iterator[Any]:
    """The schemas that this one applies to the same value."""
    if "$ref" in schema:
        yield root.get("$defs", {}).get(schema["$ref"].removeprefix(DEFS))
    for keyword in ("allOf", "anyOf", "oneOf"):
        yield from schema.get(keyword, ())
    yield from (schema[keyword] for keyword in ("then", "else") if keyword in schema)
    yield from schema.get("dependentSchemas", {}).values()


def _child_schemas(schema: Schema, key: str | None) -> list[Any]:
    """The schemas that this one may apply to a field, or with None, to an item."""
    if key is None:
        return [schema.get("items"), *schema.get("prefixItems", ())]
    named = schema.get("properties", {}).get(key, schema.get("additionalProperties"))
    return [named, *schema.get("patternProperties", {}).values()]
