"""Arguments written under a provider's strict mode, where null means "not given" and an open object is JSON text."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from jsonschema_rs import Validator

from skillgen_runtime.common import jsonio
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.schema.core import Definitions, Schema, compile_schema, type_of, types_in
from skillgen_runtime.schema.flatten import flatten
from skillgen_runtime.schema.providers.dialects import OPENAI_STRICT
from skillgen_runtime.schema.providers.walker import asks_for_text, convert, union_key

_MAX_DEPTH, _MAX_TRIED = 30, 20
Path = tuple[str | int, ...]


def restore(arguments: Any, schema: Schema, *, surely: bool) -> Any:
    """Undoes strict mode. Unless it was `surely` used, a null or a text that the schema allows stays as it is."""
    return _StrictReader(schema, surely).read(arguments, schema, ())


def is_ambiguous(arguments: Any, schema: Schema) -> bool:
    """Whether the arguments are valid as they stand, and would mean something else if made under strict mode."""
    return bool(
        restore(arguments, schema, surely=True) != arguments and _StrictReader(schema, False).fits(arguments, schema)
    )


class _StrictReader:
    def __init__(self, root: Schema, surely: bool) -> None:
        self._root, self._shared, self._surely = root, root.get("$defs", {}), surely
        self._readings: dict[tuple[Path, str], Any] = {}
        self._validators: dict[str, Validator] = {}

    @cached_property
    def _shown(self) -> Schema:
        return convert(self._root, OPENAI_STRICT)[0]

    def read(self, value: Any, schema: Any, path: Path) -> Any:
        if len(path) > _MAX_DEPTH or not isinstance(value, Mapping | list | str):
            return value
        if isinstance(value, str):
            return self._decoded(value, schema, path) if value.lstrip()[:1] in ("{", "[") else value
        if not path:  # the root's alternatives were shown as words
            return self._inside(value, schema, path)
        if (key := (path, repr(schema))) not in self._readings:  # each alternative above it may ask again
            self._readings[key] = self._best_reading(value, schema, path)
        return self._readings[key]

    def _best_reading(self, value: Mapping[str, Any] | list[Any], schema: Any, path: Path) -> Any:
        kind = "array" if isinstance(value, list) else "object"
        forms = [form for form in self._forms(schema) if kind in (types_in(form) or [kind])]
        if isinstance(value, Mapping):
            forms.sort(key=lambda form: len(value.keys() ^ form.get("properties", {}).keys()))
        first = None
        for form in forms[:_MAX_TRIED]:
            reading = self._inside(value, form, path)
            if len(forms) == 1 or self.fits(reading, form):
                return reading
            first = first or [reading]
        return first[0] if first else value

    def _inside(self, value: Mapping[str, Any] | list[Any], form: Schema, path: Path) -> Any:
        if isinstance(value, list):
            places = [*form.get("prefixItems", ()), *[form.get("items", True)] * len(value)]
            return [self.read(item, places[index], (*path, index)) for index, item in enumerate(value)]
        known, required = form.get("properties", {}), form.get("required", ())
        return {
            name: self.read(item, known[name], (*path, name)) if name in known else item
            for name, item in value.items()
            if item is not None or name in required or name not in known or self._means_null(known[name])
        }

    def _means_null(self, schema: Any) -> bool:
        return not self._surely and self.fits(None, schema)

    def _decoded(self, text: str, schema: Any, path: Path) -> Any:
        try:
            return jsonio.loads_strict(text) if self._stands_for_value(text, schema, path) else text
        except jsonio.DuplicateKeyError as error:
            raise Refusal("INVALID_ARGUMENTS", str(error)) from None
        except (ValueError, RecursionError):
            return text

    def _stands_for_value(self, text: str, schema: Any, path: Path) -> bool:
        kind = type_of(jsonio.loads(text))
        if not any(kind in types or not types for types in map(types_in, self._forms(schema))):
            return False
        return not self.fits(text, schema) or (self._surely and asks_for_text(self._shown, path, kind))

    def _forms(self, schema: Any, depth: int = 0) -> Iterator[Schema]:
        flat = flatten(schema, self._shared)
        key = union_key(flat)
        if key is None or depth > 3:
            yield flat
            return
        common = {name: value for name, value in flat.items() if name != key}
        for branch in flat[key]:
            yield from self._forms({"allOf": [common, branch]}, depth + 1)

    def fits(self, value: Any, schema: Any) -> bool:
        try:
            if (key := repr(schema)) not in self._validators:
                self._validators[key] = compile_schema(Definitions(self._shared).attach({"allOf": [schema]}))
            return self._validators[key].is_valid(value)
        except ValueError:
            return False
