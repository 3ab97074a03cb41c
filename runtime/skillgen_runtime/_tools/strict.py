"""Arguments written under a provider's strict mode, where null means "not given" and an open object is JSON text."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from skillgen_runtime import _json
from skillgen_runtime._flatten import flatten
from skillgen_runtime._schema import Definitions, Schema, compile_schema, type_of, types_in

_MOST_DEPTH, _MOST_TRIED = 30, 20


def restore(arguments: Any, schema: Schema, *, surely: bool) -> Any:
    """Unless they are `surely` of that kind, a null or a text that the schema allows stays as it is."""
    return _Reader(schema.get("$defs", {}), surely).read(arguments, schema, 0)


class _Reader:
    def __init__(self, shared: Schema, surely: bool) -> None:
        self._shared, self._surely = shared, surely

    def read(self, value: Any, schema: Any, depth: int) -> Any:
        if depth > _MOST_DEPTH or not isinstance(value, Mapping | list | str):
            return value
        if isinstance(value, str):
            return self._decoded(value, schema) if value.lstrip()[:1] in ("{", "[") else value
        kind = "array" if isinstance(value, list) else "object"
        forms = [form for form in self._forms(schema) if kind in (types_in(form) or [kind])]
        if isinstance(value, Mapping):
            forms.sort(key=lambda form: len(value.keys() ^ form.get("properties", {}).keys()))
        first = None
        for form in forms[:_MOST_TRIED]:
            reading = self._inside(value, form, depth + 1)
            if len(forms) == 1 or not depth or self._fits(reading, form):
                return reading
            first = first or [reading]
        return first[0] if first else value

    def _inside(self, value: Mapping[str, Any] | list[Any], form: Schema, depth: int) -> Any:
        if isinstance(value, list):
            places = [*form.get("prefixItems", ()), *[form.get("items", True)] * len(value)]
            return [self.read(item, schema, depth) for item, schema in zip(value, places, strict=False)]
        known, required = form.get("properties", {}), form.get("required", ())
        return {
            name: self.read(item, known[name], depth) if name in known else item
            for name, item in value.items()
            if item is not None or name in required or name not in known or self._means_null(known[name])
        }

    def _means_null(self, schema: Any) -> bool:
        return not self._surely and self._fits(None, schema)

    def _decoded(self, text: str, schema: Any) -> Any:
        with suppress(ValueError, RecursionError):
            value, kinds = _json.loads(text), [types_in(form) for form in self._forms(schema)]
            wanted = any(type_of(value) in types or not types for types in kinds)
            return value if wanted and (self._surely or not self._fits(text, schema)) else text
        return text

    def _forms(self, schema: Any, depth: int = 0) -> Iterator[Schema]:
        flat = flatten(schema, self._shared)
        key = next((key for key in ("anyOf", "oneOf") if key in flat), None)
        if key is None or depth > 3:
            yield flat
            return
        common = {name: value for name, value in flat.items() if name != key}
        for branch in flat[key]:
            yield from self._forms({"allOf": [common, branch]}, depth + 1)

    def _fits(self, value: Any, schema: Any) -> bool:
        try:
            return compile_schema(Definitions(self._shared).attach({"allOf": [schema]})).is_valid(value)
        except ValueError:
            return False
