"""The places in the user's own document that refuse a value which the server gave."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from skillgen.spec.dialect import Dialect
from skillgen.spec.refs import Node, Resolver
from skillgen.spec.values import as_list, as_mapping
from skillgen.support.diagnostics import Diagnostics
from skillgen_runtime.schema import SchemaChecker, type_of, types_in

ALTERNATIVES = ("anyOf", "oneOf")
_LIMITS = (
    *("enum", "const", "pattern", "uniqueItems", "multipleOf"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *(end + what for what in ("Length", "Items", "Properties") for end in ("min", "max")),
)


@dataclass(frozen=True)
class SchemaFault:
    """A keyword that does not hold. `detail` is a JSON type or a name from the document, and never the server's."""

    schema: Node
    keyword: str
    detail: str = ""


class FaultFinder:
    def __init__(self, resolver: Resolver, *, siblings_apply: bool) -> None:
        self._resolver, self._siblings_apply = resolver, siblings_apply
        self._dialect = Dialect(siblings_apply=siblings_apply, report=Diagnostics())
        self._found: dict[tuple[Node, int], tuple[Any, list[SchemaFault]]] = {}
        self._own_rules = cache(self._read_own_rules)
        self._admits = cache(self._admits_type)
        self._checker = cache(self._limit_checker)

    def faults(self, schema: Node, value: Any) -> list[SchemaFault]:
        """A wrong type is a fault of the place that uses a shared schema, since other places may be right."""
        if not isinstance(schema.value, dict):
            return []
        if not self._admits(schema, type_of(value)):
            return [SchemaFault(schema, "type", type_of(value))]
        key = schema, id(value)
        if value is not None and key not in self._found:
            self._found[key] = value, []  # which ends a cycle, and keeps the id from being used again
            self._found[key] = value, list(dict.fromkeys(self._inner_faults(schema, value)))
        return self._found[key][1] if value is not None else []

    def _inner_faults(self, schema: Node, value: Any) -> Iterator[SchemaFault]:
        for part in self._parts(schema):
            yield from self.faults(part, value)
        if self._is_only_reference(schema):
            return
        for key in ALTERNATIVES:
            fitting = [branch for branch in _members(schema, key) if self._admits(branch, type_of(value))]
            yield from min((self.faults(branch, value) for branch in fitting), key=_distance, default=[])
        for key in _LIMITS:
            if key in self._own_rules(schema) and not self._checker(schema, key).is_valid(value):
                yield SchemaFault(schema, key)
        if isinstance(value, list) and "items" in schema.value:
            for item in value[len(as_list(schema.value.get("prefixItems"))) :]:
                yield from self.faults(schema / "items", item)
        if isinstance(value, dict):
            yield from self._object_faults(schema, value)

    def _object_faults(self, schema: Node, value: dict[str, Any]) -> Iterator[SchemaFault]:
        declared = as_mapping(schema.value.get("properties"))
        for name in as_list(schema.value.get("required")):
            if isinstance(name, str) and name not in value and not as_mapping(declared.get(name)).get("writeOnly"):
                yield SchemaFault(schema, "required", name)
        for name, inner in value.items():
            if name in declared:
                yield from self.faults(schema / "properties" / name, inner)
            elif schema.value.get("additionalProperties") is False:
                yield SchemaFault(schema, "additionalProperties")
            elif "additionalProperties" in schema.value and "patternProperties" not in schema.value:
                yield from self.faults(schema / "additionalProperties", inner)

    def _admits_type(self, schema: Node, kind: str, within: tuple[Node, ...] = ()) -> bool:
        if not isinstance(schema.value, dict) or schema in within:
            return True
        within = (*within, schema)
        parts = self._parts(schema)
        if self._is_only_reference(schema):
            return self._admits_type(parts[0], kind, within)
        if kind == "null" and _is_nullable(schema.value):
            return True
        rules = self._own_rules(schema)
        types = types_in(rules) or implied_types(schema.value)
        if types and kind not in types and not (kind == "integer" and "number" in types):
            return False
        if kind == "null" and (None not in rules.get("enum", [None]) or rules.get("const") is not None):
            return False
        choices = filter(None, (_members(schema, key) for key in ALTERNATIVES))
        groups = [*([part] for part in parts), *choices]
        return all(any(self._admits_type(one, kind, within) for one in group) for group in groups)

    def _parts(self, schema: Node) -> list[Node]:
        """The schemas that must all hold too."""
        target = [] if schema.reference is None else [self._resolver.target(schema)]
        return target if self._is_only_reference(schema) else [*target, *_members(schema, "allOf")]

    def _is_only_reference(self, schema: Node) -> bool:
        return schema.reference is not None and not self._siblings_apply

    def _read_own_rules(self, schema: Node) -> dict[str, Any]:
        own = {key: schema.value[key] for key in ("type", *_LIMITS) if key in schema.value}
        return as_mapping(self._dialect.convert(own, schema.path))

    def _limit_checker(self, schema: Node, keyword: str) -> SchemaChecker:
        return SchemaChecker({keyword: self._own_rules(schema)[keyword]})


def implied_types(schema: dict[str, Any]) -> list[str]:
    """The type that skills take a schema to have when it names none."""
    return ["object"] if "properties" in schema else ["array"] if "items" in schema else []


def _is_nullable(schema: dict[str, Any]) -> bool:
    """`allOf: [$ref, {nullable: true}]` is how many authors make a reference nullable."""
    notes = [part for part in map(as_mapping, as_list(schema.get("allOf"))) if not part.keys() & {"$ref", "type"}]
    return any(note.get(key) is True for note in (schema, *notes) for key in ("nullable", "x-nullable"))


def _members(schema: Node, key: str) -> list[Node]:
    return [schema / key / index for index in range(len(as_list(schema.value.get(key))))]


def _distance(faults: list[SchemaFault]) -> tuple[int, int]:
    """How far a value is from an alternative. A wrong constant most likely marks another alternative."""
    return sum(fault.keyword in ("enum", "const") for fault in faults), len(faults)
