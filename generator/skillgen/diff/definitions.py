"""The shared schemas of two versions in one set, so that any schema can be compared with any other."""

import json
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from skillgen_runtime.schema import DEFS, Definitions, children, map_children, references
from skillgen_runtime.schema.core import MAPS
from skillgen_runtime.schema.flatten import NOTES

_OLD = "old."


def identical(first: Any, second: Any) -> bool:
    """Whether two JSON values are equal. `==` alone takes true for 1."""
    return bool(first == second) and json.dumps(first, sort_keys=True) == json.dumps(second, sort_keys=True)


class MergedDefinitions(Definitions):
    """The new schemas, and under a prefix each old one that changed or reaches one that did."""

    def __init__(self, old: Mapping[str, Any], new: Mapping[str, Any]) -> None:
        self._changed = {name for name in old if not identical(old[name], new.get(name))}
        users = defaultdict(set)
        for name, schema in old.items() if self._changed else ():
            for used in references(schema):
                users[used].add(name)
        pending = list(self._changed)
        while pending:
            fresh = users[pending.pop()] - self._changed
            self._changed |= fresh
            pending += fresh
        super().__init__({**new, **{_OLD + name: self.old(old[name]) for name in self._changed}})

    def old(self, schema: Any) -> Any:
        """A schema of the old version, with its references leading to the old definitions."""
        if not isinstance(schema, dict) or not self._changed:
            return schema
        copy = map_children(schema, self.old)
        if (name := schema.get("$ref", "").removeprefix(DEFS)) in self._changed:
            copy["$ref"] = DEFS + _OLD + name
        return copy

    def target(self, reference: str) -> tuple[str, Any]:
        """The name that the package has for it, and the schema."""
        name = reference.removeprefix(DEFS)
        return name.removeprefix(_OLD), self.schemas[name]

    def alike(self, first: Any, second: Any) -> bool:
        """Whether two schemas are the same but for notes and the names of what they refer to."""
        pending, seen = [(first, second)], set()
        while pending:
            pair = pending.pop()
            if not identical(*map(_outline, pair)):
                return False
            names = tuple(one["$ref"] for one in pair if isinstance(one, dict) and "$ref" in one)
            if len(set(names)) > 1 and names not in seen:
                seen.add(names)
                pending.append((self.target(names[0])[1], self.target(names[1])[1]))
            pending += zip(*(children(_sorted(one)) for one in pair), strict=True)
        return True


def _outline(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    own = {key: value for key, value in map_children(schema, lambda _: None).items() if key not in NOTES}
    own |= {key: sorted(map(json.dumps, own[key])) for key in ("required", "enum") if key in own}
    return own | ({"$ref": None} if "$ref" in own else {})


def _sorted(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    return {key: dict(sorted(value.items())) if key in MAPS else value for key, value in sorted(schema.items())}
