"""JSON that loses no digit, so that an amount is sent and returned as it was written."""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

import simplejson
from pydantic_core import from_json

_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


def _number(text: str) -> float | Decimal:
    number = float(text)
    if len(text) < 16 and "e" not in text.lower():
        return number
    if not math.isfinite(number):
        raise ValueError("a number is too large")
    exact = Decimal(text) if number else Decimal(0)
    # Many servers print a binary float with 17 digits; that is still a float.
    return number if exact in (Decimal(repr(number)), Decimal(f"{number:.17g}")) else exact


class DuplicateKeyError(ValueError):
    """An object gives one key twice, so that it is not clear which value is meant."""


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise DuplicateKeyError(f"The key {key[:80]!r} is given twice.")
        found[key] = value
    return found


_decode = simplejson.JSONDecoder(parse_float=_number).decode
_decode_strict = simplejson.JSONDecoder(parse_float=_number, object_pairs_hook=_unique).decode


def loads(text: str | bytes) -> Any:
    """Reads JSON. A fraction becomes a float where that is lossless, and a Decimal otherwise."""
    return _read(text, _decode)


def loads_strict(text: str | bytes) -> Any:
    """As `loads`, for what a person or a model wrote: a key given twice, at any depth, raises DuplicateKeyError."""
    return _read(text, _decode_strict)


def _read(text: str | bytes, decode: Callable[[str], Any]) -> Any:
    if isinstance(text, bytes):
        text = text.decode("utf-8-sig")
    value = decode(text)
    if "\\u" in text and _SURROGATE_ESCAPE.search(text):  # half of a pair could be neither checked nor printed
        return decode(dumps(value).encode(errors="replace").decode())
    return value


def skim(data: bytes) -> Any:
    """Reads JSON three times as quickly, for a large generated file in which a long fraction may be rounded."""
    return from_json(data.removeprefix(b"\xef\xbb\xbf"))


def dumps(value: Any, indent: int | None = None, *, sort_keys: bool = False, ensure_ascii: bool = False) -> str:
    return _encoder(indent, sort_keys, ensure_ascii).encode(value)


@cache
def _encoder(indent: int | None, sort_keys: bool, ensure_ascii: bool) -> simplejson.JSONEncoder:
    separators = None if indent else (",", ":")
    return simplejson.JSONEncoder(ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys)


def read_beside(module_file: str, name: str) -> Any:
    """Read a JSON file that lies next to a generated module."""
    return loads(Path(module_file).with_name(name).read_bytes())
