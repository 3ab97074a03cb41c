"""Values that fit a schema, for examples and for the generated tests. The same schema always gives the same value."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, islice
from typing import Any

from jsonschema_rs import Validator

from skillgen_runtime.common import jsonio
from skillgen_runtime.schema import scalars
from skillgen_runtime.schema.core import Definitions, Schema, children, compile_schema, types_in
from skillgen_runtime.schema.flatten import NOTES, flatten

_MAX_ITEMS = 200
_MAX_STEPS = 20_000
_MAX_CHARACTERS = 20_000  # of JSON; what is required can multiply at each level
_MAX_VALIDATORS = 200  # one for a large API can hold megabytes
_IMPLIED_TYPES = {
    "object": ("properties", "required", "additionalProperties", "minProperties"),
    "array": ("items", "prefixItems", "minItems"),
    "number": ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
}


class NoSample(Exception):
    """No value was found that fits."""


class Sampler:
    def __init__(self, shared: Definitions) -> None:
        self._shared = shared
        self._validators: dict[str, Validator] = {}
        self._checks_each_level = False
        self._steps = 0

    def fits(self, schema: Any, value: Any) -> bool:
        rules = {key: schema[key] for key in schema if key not in NOTES} if isinstance(schema, dict) else schema
        key = jsonio.dumps(rules)
        validator = self._validators.pop(key, None) or compile_schema(self._shared.attach(rules))
        self._validators[key] = validator
        if len(self._validators) > _MAX_VALIDATORS:
            del self._validators[next(iter(self._validators))]  # the one that was used longest ago
        return validator.is_valid(value)

    def sample(self, schema: Any, name: str = "", extras: int = 0) -> Any:
        """A plausible value for something called `name`. An object has what it must, and up to `extras` fields."""
        # Checking each level is slow on a large schema, so the first try checks the leaves and the whole.
        # The last does without the extras, which may be what made the value too big.
        for self._checks_each_level, width in dict.fromkeys(((False, extras), (True, extras), (False, 0))):
            self._steps = 0
            with suppress(NoSample):
                value = self._pick(schema, name, width, ())
                if self._checks_each_level or self.fits(schema, value):
                    return value
        raise NoSample

    def _pick(self, schema: Any, name: str, extras: int, trail: tuple[str, ...]) -> Any:
        self._steps += 1
        reference = schema.get("$ref", "") if isinstance(schema, dict) else ""
        if self._steps > _MAX_STEPS or len(trail) > 40 or (reference and trail.count(reference) > 1):
            raise NoSample
        flat = flatten(schema, self._shared.schemas)
        checked = self._checks_each_level or next(children(flat), None) is None
        for value in self._candidates(
            flat, name, extras if reference not in trail or not reference else 0, (*trail, reference)
        ):
            if isinstance(value, dict | list) and len(jsonio.dumps(value)) > _MAX_CHARACTERS:
                continue
            if not checked or self.fits(schema if self._checks_each_level else flat, value):
                return value
        raise NoSample

    def _candidates(self, schema: Schema, name: str, extras: int, trail: tuple[str, ...]) -> Iterator[Any]:
        if "const" in schema:
            yield schema["const"]
            return
        for value in (*schema.get("examples", ()), schema.get("default")):
            small = value not in (None, "", [], {}) and len(jsonio.dumps(value)) < 1000
            if small and value != "string" and self.fits(schema, value):
                yield value
        if "enum" in schema:
            yield from sorted(schema["enum"], key=lambda value: value is None or value == "")
            return
        if key := next((key for key in ("oneOf", "anyOf") if key in schema), None):
            rest = {word: value for word, value in schema.items() if word not in (key, "examples")}
            for branch in sorted(schema[key], key=lambda branch: branch == {"type": "null"}):
                for width in dict.fromkeys((extras, 0, 50) if self._checks_each_level else (extras,)):
                    with suppress(NoSample):
                        yield self._pick(self._narrowed(rest, branch), name, width, trail)
            return
        implied = [kind for kind, words in _IMPLIED_TYPES.items() if schema.keys() & words]
        for kind in sorted(types_in(schema) or [*implied, "string"], key="null".__eq__):
            if kind == "object":
                yield from self._objects(schema, name, extras, trail)
            elif kind == "array":
                yield from self._arrays(schema, name, extras, trail)
            else:
                yield from scalars.candidates(schema, kind, name)

    @staticmethod
    def _narrowed(rest: Schema, branch: Any) -> Schema:
        reference = {"$ref": branch["$ref"]} if isinstance(branch, dict) and "$ref" in branch else {}
        own = {key: branch[key] for key in branch if key != "$ref"} if reference else branch
        return reference | {"allOf": [rest, own]}

    def _objects(self, schema: Schema, name: str, extras: int, trail: tuple[str, ...]) -> Iterator[Any]:
        properties, required = schema.get("properties", {}), schema.get("required", [])
        other = schema.get("additionalProperties", {})
        inner = min(extras, 3) if len(trail) < 4 else 0

        def put(value: dict[str, Any], key: str, width: int) -> None:
            value[key] = self._pick(properties.get(key, other), key, width, trail)
            for needed in schema.get("dependentRequired", {}).get(key, ()):
                if needed not in value:
                    put(value, needed, inner)

        def add(value: dict[str, Any], key: str, width: int = inner) -> dict[str, Any]:
            larger = dict(value)
            put(larger, key, width)
            return larger

        def ordered(value: dict[str, Any]) -> dict[str, Any]:
            return {key: value[key] for key in (*properties, *value) if key in value}

        minimal: dict[str, Any] = {}
        try:
            for key in required:
                put(minimal, key, 0 if len(required) > 8 else inner)
        except NoSample:
            return
        if len(jsonio.dumps(minimal)) > _MAX_CHARACTERS:
            return
        optional = [key for key, found in properties.items() if key not in minimal and found is not False]
        optional.sort(key=lambda key: isinstance(properties[key], dict) and "deprecated" in properties[key])
        min_size = min(schema.get("minProperties", 0), _MAX_ITEMS)
        made_up = [f"key{number}" for number in range(1, max(min_size, bool(other and not properties)) + 1)]
        for size in dict.fromkeys((max(extras, min_size), min_size)):
            value = minimal
            for key in (*optional, *made_up):
                with suppress(NoSample):
                    value = add(value, key) if len(value) < size else value
            yield ordered(value)
        for keys in islice((*combinations(optional[:12], 1), *combinations(optional[:6], 2), optional), 30):
            with suppress(NoSample):
                value = minimal
                for key in keys:
                    value = add(value, key, 0)
                yield ordered(value)

    def _arrays(self, schema: Schema, name: str, extras: int, trail: tuple[str, ...]) -> Iterator[Any]:
        items = schema.get("items", {})
        size = min(max(schema.get("minItems", 0), 1), _MAX_ITEMS, schema.get("maxItems", _MAX_ITEMS))
        with suppress(NoSample):
            head = [*schema.get("prefixItems", ()), *([schema["contains"]] if "contains" in schema else ())]
            values = [self._pick(item, name, extras, trail) for item in head]
            while len(values) < size and items is not False:
                unlike = {"allOf": [items], "not": {"enum": values}} if values and schema.get("uniqueItems") else items
                values.append(self._pick(unlike, name.removesuffix("s"), extras, trail))
            if values and (len(trail) < 6 or schema.get("minItems") or head):
                yield list(values)
        yield []
