"""Values as Python source, Markdown and JSON. This is the only way by which a document's text enters a file."""

import dataclasses
import re
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any

from skillgen.support.prose import CJK, one_line
from skillgen_runtime.common import jsonio

_LINE = 68
_PIECE = re.compile(rf"{CJK.pattern}[，。；：、）]?|[^ {CJK.pattern[1:-1]}]+ *| +")
_PRAGMA = re.compile(r"(?i)noqa|nosec|\w+ ?:")


class Code(str):
    """Source that skillgen wrote itself, and that stands in a literal as it is."""


def literal(value: Any) -> str:
    """An expression for the value. A declaration leaves out its defaults, and ruff lays the text out later."""
    if isinstance(value, Code):
        return str(value)
    if isinstance(value, str):
        return str(wrapped(value, _LINE))
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(literal, value)) + "]"
    if dataclasses.is_dataclass(value):
        return _declaration(value)
    if value is None or isinstance(value, int | float | Decimal):
        return str(value)
    raise TypeError(f"{type(value).__name__} has no literal")


def call(function: str, /, *positional: Any, **named: Any) -> Code:
    arguments = [*map(literal, positional), *(f"{name}={literal(value)}" for name, value in named.items())]
    return Code(f"{function}({', '.join(arguments)})")


def _declaration(value: Any) -> str:
    positional: list[Any] = []
    named = {}
    kind: type = type(value)
    for index, (field, default) in enumerate(_dataclass_defaults(kind)):
        item = getattr(value, field.name)
        if item == default or (item == [] and default == ()):
            continue
        if not field.kw_only and index == len(positional):
            positional.append(item)
        else:
            named[field.name] = item
    return call(type(value).__name__, *positional, **named)


@cache
def _dataclass_defaults(kind: type) -> list[tuple[dataclasses.Field[Any], Any]]:
    return [
        (field, field.default if field.default_factory is dataclasses.MISSING else field.default_factory())
        for field in dataclasses.fields(kind)
        if field.init
    ]


@lru_cache(maxsize=4096)
def wrapped(text: str, limit: int) -> Code:
    """A string's source, in pieces that are each at most `limit` columns wide."""
    if len(text) + len(CJK.findall(text)) <= _LINE:
        return Code(repr(text))
    lines, width = [""], 0
    for piece in _PIECE.findall(text):
        size = len(piece) + len(CJK.findall(piece))
        if lines[-1] and width + size > limit:
            lines, width = [*lines, ""], 0
        lines[-1] += piece
        width += size
    return Code(repr(text) if len(lines) == 1 else "(" + " ".join(map(repr, lines)) + ")")


def docstring(text: str) -> str:
    return '"""' + one_line(text).replace("\\", "\\\\").replace('"', '\\"') + '"""'


def comment(text: str) -> str:
    """A comment to end a line with, or nothing. The text cannot leave the line, or instruct a linter or formatter."""
    plain = one_line("".join(letter if letter.isprintable() and letter != "#" else " " for letter in text))
    if _PRAGMA.match(plain):
        plain = f"({plain})"
    return f"  # {plain}" if plain else ""


def markdown(text: str) -> str:
    """Text in which no markup, link or mention takes effect."""
    escaped = re.sub(r"[\\`*_\[\]<>|#~&!$]", r"\\\g<0>", one_line(text))
    return re.sub(r"(?<=:)(?=//)|(?<=@)(?=\w)|(?<=www)(?=\.)", "&#8203;", escaped)


def code_span(text: str) -> str:
    return "`" + one_line(text).replace("`", "'").replace("|", "\\|") + "`"


def as_json(value: Any) -> str:
    return jsonio.dumps(value, indent=2) + "\n"
