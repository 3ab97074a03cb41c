"""Finds and edits a field inside an argument's schema, through references, lists and alternatives."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from skillgen_runtime.contract.inner_fields import without_field
from skillgen_runtime.schema import Schema, types_in
from skillgen_runtime.schema.flatten import flatten, without_null

_ALTERNATIVES = ("anyOf", "oneOf", "allOf")


class InnerFields:
    def __init__(self, shared: Mapping[str, Schema]) -> None:
        self._shared = shared

    def objects(self, schema: Any, within: tuple[str, ...] = ()) -> Iterator[Schema]:
        """The schemas that may give a value, or its items, their fields."""
        if not isinstance(schema, dict) or schema.get("$ref") in within:
            return
        within = (*within, schema["$ref"]) if "$ref" in schema else within
        flat = flatten(schema, self._shared)
        yield flat
        for inner in (flat.get("items"), *(branch for key in _ALTERNATIVES for branch in flat.get(key, ()))):
            yield from self.objects(inner, within)

    def fields(self, schema: Any) -> dict[str, list[Any]]:
        """Each field, with its schema in each alternative that has it."""
        found: dict[str, list[Any]] = {}
        for one in self.objects(schema):
            for name, inner in one.get("properties", {}).items():
                found.setdefault(name, []).append(inner)
        return found

    def path_of(self, schema: Any, dotted: str) -> tuple[str, ...] | None:
        """The fields that a dotted name leads through. A field's own name may hold a dot."""
        fields = self.fields(schema)
        if dotted in fields:
            return (dotted,)
        for name, schemas in fields.items():
            if dotted.startswith(f"{name}.") and (rest := self.path_of({"anyOf": schemas}, dotted[len(name) + 1 :])):
                return (name, *rest)
        return None

    def at(self, schema: Any, path: Sequence[str]) -> Any:
        for name in path:
            schemas = self.fields(schema)[name]
            schema = schemas[0] if all(one == schemas[0] for one in schemas) else {"allOf": schemas}
        return schema

    def can_stand_alone(self, schema: Any, path: Sequence[str]) -> bool:
        """Whether objects that hold nothing but this path would fit."""
        for name in path:
            flat = flatten(without_null(flatten(schema, self._shared)), self._shared)
            has_rules = flat.keys() & {*_ALTERNATIVES, "dependentRequired"} or flat.get("minProperties", 0) > 1
            if has_rules or name not in flat.get("properties", ()) or {*flat.get("required", ())} - {name}:
                return False
            schema = flat["properties"][name]
        return True

    def required_along(self, schema: Any, path: Sequence[str], within: tuple[str, ...] = ()) -> Schema | None:
        """The schema narrowed to the values that have an object for the path's last field, or None if none has."""
        if not isinstance(schema, dict) or schema.get("$ref") in within:
            return None
        within = (*within, schema["$ref"]) if "$ref" in schema else within
        flat = flatten(without_null(flatten(schema, self._shared)), self._shared)
        if "items" in flat:
            items = self.required_along(flat["items"], path, within)
            return items and flat | {"type": "array", "items": items, "minItems": flat.get("minItems") or 1}
        properties = flat.get("properties", {})
        if path[0] not in properties and (key := next((key for key in _ALTERNATIVES if key in flat), None)):
            branches = [found for one in flat[key] if (found := self.required_along(one, path, within))]
            if branches:
                return flat | {key: branches}
        if "type" in flat and "object" not in types_in(flat):
            return None
        if len(path) == 1:
            return flat | {"type": "object"}
        inner = self.required_along(properties.get(path[0]), path[1:])
        required = list(dict.fromkeys([*flat.get("required", ()), path[0]]))
        return inner and flat | {"type": "object", "properties": properties | {path[0]: inner}, "required": required}

    def edited(
        self, schema: Any, path: Sequence[str], edit: Callable[[Schema, str], Schema], within: tuple[str, ...] = ()
    ) -> Any:
        """The schema with `edit` applied to each object that holds the path's last field.

        A shared schema on the way is copied, since other skills use it too.
        """
        if not any(_mentions(one, path[0]) for one in self.objects(schema, within)):
            return schema
        within = (*within, schema["$ref"]) if "$ref" in schema else within
        flat = dict(flatten(schema, self._shared))
        if "items" in flat:
            flat["items"] = self.edited(flat["items"], path, edit, within)
        for key in (key for key in _ALTERNATIVES if key in flat):
            flat[key] = [self.edited(branch, path, edit, within) for branch in flat[key]]
        if len(path) == 1 and _mentions(flat, path[0]):
            flat = edit(flat, path[0])
        elif path[0] in flat.get("properties", ()):
            inner = self.edited(flat["properties"][path[0]], path[1:], edit)
            flat["properties"] = flat["properties"] | {path[0]: inner}
        if not any(_mentions(one, path[-1]) for one in self.objects(self._holder(flat, path))):
            flat |= {key: without_field(flat[key], path) for key in ("examples", "default") if key in flat}
        return flat

    def _holder(self, schema: Any, path: Sequence[str]) -> Any:
        for name in path[:-1]:
            schema = {"anyOf": self.fields(schema).get(name, [])}
        return schema


def _mentions(flat: Schema, name: str) -> bool:
    return name in flat.get("properties", ()) or name in flat.get("required", ())
