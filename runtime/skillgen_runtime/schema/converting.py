"""Python values whose JSON form depends on the schema: a Decimal, a path, a date, a datetime and a UUID."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime
from decimal import Decimal
from pathlib import PurePath
from typing import Any
from uuid import UUID

from jsonschema_rs import Validator

from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.schema.checker import SchemaChecker, schemas_at
from skillgen_runtime.schema.core import Schema, compile_schema, types_in
from skillgen_runtime.schema.paths import place

_MAX_EXPONENT = 1000  # past it, writing the number out would take too many zeros
_FILE_KEYS = {"text", "base64", "path"}


class Converter:
    """Converts them. Servers often read a number as a float, so a Decimal is text where it may be."""

    def __init__(self, schema: Schema, checker: SchemaChecker) -> None:
        self._schema, self._checker = schema, checker
        self._validators: dict[int, Validator] = {}

    def convert(self, arguments: dict[str, Any]) -> None:
        """Changes the arguments in place."""
        optional = []
        for holder, path in list(_places(arguments, ())):
            value, schemas = holder[path[-1]], schemas_at(self._schema, path)
            if isinstance(value, PurePath):
                if any(one.get("properties", {}).keys() >= _FILE_KEYS for one in schemas):
                    holder[path[-1]] = {"path": str(value)}
            elif isinstance(value, date | UUID):
                holder[path[-1]] = self._formatted(value, schemas, path)
            elif value.is_finite() and abs(value.adjusted()) <= _MAX_EXPONENT and self._takes_string(schemas, value):
                holder[path[-1]] = f"{value:f}"
                if _numeric(schemas, value):
                    optional.append((holder, path[-1], value))
        if optional and not self._checker.is_valid(arguments):
            self._keep_valid_strings(arguments, optional)

    def _formatted(self, value: date | UUID, schemas: Sequence[Schema], path: Sequence[str | int]) -> str:
        """The value's text, where the schema has a format for its type."""
        formats = {one.get("format") for one in schemas}
        if isinstance(value, datetime):
            if "date-time-local" in formats:
                return self._local_time(value, [one for one in schemas if one.get("format") == "date-time-local"])
            if "date-time" in formats and value.utcoffset() is not None:
                return value.isoformat()
            if "date-time" in formats:
                advice = "needs a time zone: give the datetime a tzinfo, such as datetime.UTC"
                raise Refusal("INVALID_ARGUMENTS", f"{place(path)} {advice}.")
        elif ("uuid" if isinstance(value, UUID) else "date") in formats:
            return str(value)
        wanted = [name for name in ("date", "date-time", "date-time-local", "uuid") if name in formats]
        advice = f"It takes a {wanted[0]}." if wanted else "Give the value as the API writes it."
        raise Refusal("INVALID_ARGUMENTS", f"{place(path)} does not take a {type(value).__name__} object. {advice}")

    def _local_time(self, value: datetime, schemas: Sequence[Schema]) -> str:
        """The first spelling that loses nothing and that the schema's pattern allows, best like its example."""
        examples = [text for one in schemas for text in one.get("examples", ()) if isinstance(text, str)]
        gaps = " T" if examples and examples[0][10:11] == " " else "T "
        texts = [
            text
            for gap in gaps
            for unit in ("seconds", "milliseconds", "microseconds", "minutes")
            if datetime.fromisoformat(text := value.isoformat(gap, unit)).time() == value.time()
        ]
        if examples and value.tzinfo is None:
            texts.sort(key=lambda text: len(text) != len(examples[0]))
        return next((text for text in texts if any(self._fits(one, text) for one in schemas)), texts[0])

    def _takes_string(self, schemas: Sequence[Schema], number: Decimal) -> bool:
        """A number that is out of its bounds must not slip through as a string."""
        if not any("string" in types_in(one) and self._fits(one, f"{number:f}") for one in schemas):
            return False
        numeric = _numeric(schemas, number)
        return not numeric or any(self._fits(one, number) for one in numeric)

    def _keep_valid_strings(self, arguments: dict[str, Any], optional: Sequence[tuple[Any, Any, Decimal]]) -> None:
        """A string may be allowed only by an alternative that the other arguments rule out."""
        for holder, key, number in optional:
            holder[key] = number
        if not self._checker.is_valid(arguments):
            return
        for holder, key, number in optional:
            holder[key] = f"{number:f}"
            if not self._checker.is_valid(arguments):
                holder[key] = number

    def _fits(self, schema: Schema, value: Any) -> bool:
        if id(schema) not in self._validators:
            self._validators[id(schema)] = compile_schema(schema | {"$defs": self._schema.get("$defs", {})})
        return self._validators[id(schema)].is_valid(value)


def _numeric(schemas: Sequence[Schema], number: Decimal) -> list[Schema]:
    """The schemas whose type has this number."""
    kinds = {"number", "integer"} if number == number.to_integral_value() else {"number"}
    return [one for one in schemas if kinds.intersection(types_in(one))]


def _places(holder: Any, path: tuple[str | int, ...]) -> Iterator[tuple[Any, tuple[str | int, ...]]]:
    """For each value to convert, the list or object that holds it, and its path."""
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        if isinstance(value, dict | list):
            yield from _places(value, (*path, key))
        elif isinstance(value, Decimal | PurePath | date | UUID):
            yield holder, (*path, key)
