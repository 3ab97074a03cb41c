"""The schema of a JSON merge patch (RFC 7396), from that of the resource which it changes."""

from typing import Any

from skillgen.spec.dialect import with_null
from skillgen_runtime.schema import DEFS, Schema, map_children

_SUFFIX = "~patch"  # no bundled name has a tilde
_MEMBERS = ("properties", "patternProperties", "additionalProperties")
_PARTS = ("allOf", "anyOf", "oneOf")
_WHOLE_OBJECT_RULES = ("required", "minProperties", "maxProperties", "dependentRequired", "dependentSchemas")
_CONDITIONS = ("if", "then", "else")


class Patches:
    """Makes every member optional and nullable. Arrays keep their rules, since a patch replaces them whole."""

    def __init__(self, shared: dict[str, Any]) -> None:
        self._shared = shared
        self._pending: list[str] = []

    def of(self, schema: Any) -> Any:
        """The patch's schema. The shared schemas gain a patch's form of each one that it refers to."""
        patch = self._partial(schema)
        while self._pending:
            name = self._pending.pop()
            if name + _SUFFIX not in self._shared:
                self._shared[name + _SUFFIX] = self._partial(self._shared[name])
        return patch

    def _partial(self, schema: Any) -> Any:
        if not isinstance(schema, dict):
            return schema
        patch = {key: schema[key] for key in schema if key not in (*_WHOLE_OBJECT_RULES, *_CONDITIONS, "default")}
        patch |= map_children(_only(patch, _MEMBERS), self._member)
        patch |= map_children(_only(patch, _PARTS), self._partial)
        if "oneOf" in patch and "anyOf" not in patch:  # with nothing required, several alternatives fit
            patch["anyOf"] = patch.pop("oneOf")
        if "$ref" in patch:
            patch["$ref"] = DEFS + self._name(patch["$ref"].removeprefix(DEFS))
        if tag := patch.get("discriminator"):
            mapping = {value: self._name(name) for value, name in tag["mapping"].items()}
            patch["discriminator"] = tag | {"mapping": mapping}
        return patch

    def _member(self, schema: Any) -> Any:
        return schema if isinstance(schema, bool) else with_null(self._partial(schema))

    def _name(self, name: str) -> str:
        schema = self._shared.get(name)
        if not isinstance(schema, dict) or not schema.keys() & {"$ref", *_MEMBERS, *_PARTS, *_WHOLE_OBJECT_RULES}:
            return name
        self._pending.append(name)
        return name + _SUFFIX


def _only(schema: Schema, keys: tuple[str, ...]) -> Schema:
    return {key: schema[key] for key in keys if key in schema}
