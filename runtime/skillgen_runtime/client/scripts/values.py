"""Turns what a script hands over into JSON values."""

import datetime
import math
from decimal import Decimal
from typing import Any

from pydantic_monty import MontyClassProxy

from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.schema import plain

MAX_CHARACTERS = 10_000_000
_MAX_DEPTH, _MAX_INTEGER_BITS = 64, 4096
_CHARACTERS_PER_VALUE = 8


class JsonConverter:
    """Converts one value, or raises a Refusal.

    It measures as it goes, since a small value can hold one list so many times over that its JSON has no end.
    """

    def __init__(self, *, for_skill: bool) -> None:
        self._for_skill, self._room = for_skill, MAX_CHARACTERS

    def convert(self, value: Any, depth: int = 0) -> Any:
        self._room -= _CHARACTERS_PER_VALUE + (len(value) if isinstance(value, str | bytes) else 0)
        if self._room < 0:
            raise self._refusal(f"is over the limit of {MAX_CHARACTERS:,} characters")
        if depth > _MAX_DEPTH:
            raise self._refusal(f"nests more than {_MAX_DEPTH} levels deep")
        if isinstance(value, MontyClassProxy):
            value = dict(value.attributes)
        if isinstance(value, dict):
            return {str(self.convert(key, depth)): self.convert(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list | tuple | set | frozenset):
            items = [self.convert(item, depth + 1) for item in value]
            # A set's order differs from one process to the next, and a repeated write must be the same write.
            return items if isinstance(value, list | tuple) else sorted(items, key=_set_order)
        return self._scalar(value)

    def _scalar(self, value: Any) -> Any:
        if isinstance(value, int) and value.bit_length() > _MAX_INTEGER_BITS:
            raise self._refusal("holds an integer that is too large")
        if isinstance(value, float | Decimal) and not (Decimal(value).is_finite() and math.isfinite(value)):
            raise self._refusal(f"holds the number {value}, which JSON cannot express")
        if value is None or isinstance(value, str | int | float | Decimal):
            return value
        if isinstance(value, bytes):
            return plain(value) if self._for_skill else value.decode(errors="backslashreplace")
        if isinstance(value, datetime.date | datetime.time):
            return value.isoformat()
        return str(value)

    def _refusal(self, fault: str) -> Refusal:
        subject = "A skill's argument" if self._for_skill else "The script's result"
        return Refusal("SCRIPT_FAILED", f"{subject} {fault}.")


def _set_order(item: Any) -> tuple[bool, Any]:
    return (False, item) if isinstance(item, int | float | Decimal) else (True, str(item))
