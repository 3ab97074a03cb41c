"""A document's descriptions as the docstrings of an input class."""

import re
from functools import cache
from typing import Any

from skillgen.support.prose import CJK

_LINE = 88


def docstring_of(schema: Any, indent: int) -> tuple[str, Any]:
    """The lines of a docstring with the schema's description, and the schema without it.

    The runtime reads a line break before spaces as one space, so a text that has one stays in the schema.
    """
    text = schema.get("description") if isinstance(schema, dict) else None
    if not text or not isinstance(text, str) or "\n " in text:
        return "", schema
    return _docstring(text, indent), {key: value for key, value in schema.items() if key != "description"}


@cache
def _docstring(text: str, indent: int) -> str:
    escaped = "".join(one if one.isprintable() and one != "\\" else repr(one)[1:-1] for one in text)
    escaped = re.sub(r'^"|"(?="|$)', r'\\"', escaped)
    escaped = re.sub(r"^ | $", r"\\x20", escaped)  # a formatter would strip it
    lines: list[str] = []
    for word in re.split(r"(?<=[^ ])(?<!\\n) (?=[^ ])", f'"""{escaped}"""'):
        if lines and _width(lines[-1]) + 1 + _width(word) <= _LINE:
            lines[-1] += f" {word}"
        else:
            lines.append(" " * indent + word)
    return "\n".join(lines) + "\n"


def _width(text: str) -> int:
    return len(text) if text.isascii() else len(text) + len(CJK.findall(text))
