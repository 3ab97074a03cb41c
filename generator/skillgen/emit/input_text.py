"""A document's descriptions and property names as the docstrings and field names of an input class."""

import keyword
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from skillgen.support.prose import CJK
from skillgen.support.runtime_names import RUNTIME_NAMES
from skillgen_runtime.contract.models import InputModel
from skillgen_runtime.language.words import wordset

_LINE = 88
_RESERVED_FIELDS = {
    *wordset("str int float bool bytes list dict Annotated Any Literal Decimal Field Config mro"),
    *dir(InputModel),
    *(name for name in RUNTIME_NAMES if name[0].isupper()),
}
_NON_WORD = re.compile(r"\W")  # an identifier may hold such marks


def docstring_of(schema: Any, indent: int) -> tuple[str, Any]:
    """The lines of a docstring with the schema's description, and the schema without it.

    The runtime reads a line break before spaces as one space, so a text that has one stays in the schema.
    """
    text = schema.get("description") if isinstance(schema, dict) else None
    if not text or not isinstance(text, str) or "\n " in text:
        return "", schema
    escaped = "".join(one if one.isprintable() and one != "\\" else repr(one)[1:-1] for one in text)
    escaped = re.sub(r'^"|"(?="|$)', r'\\"', escaped)
    escaped = re.sub(r"^ | $", r"\\x20", escaped)  # a formatter would strip it
    lines: list[str] = []
    for word in re.split(r"(?<=[^ ])(?<!\\n) (?=[^ ])", f'"""{escaped}"""'):
        if lines and _width(lines[-1]) + 1 + _width(word) <= _LINE:
            lines[-1] += f" {word}"
        else:
            lines.append(" " * indent + word)
    return "\n".join(lines) + "\n", {key: value for key, value in schema.items() if key != "description"}


def _width(text: str) -> int:
    return len(text) if text.isascii() else len(text) + len(CJK.findall(text))


def field_names(wires: Sequence[str], classes: set[str]) -> dict[str, str]:
    """The API's names, except where Python or Pydantic would trip over one, or it would hide one of `classes`."""

    def usable(name: str) -> bool:
        plain = name.isidentifier() and not name.startswith("_") and unicodedata.normalize("NFKC", name) == name
        return plain and not keyword.iskeyword(name) and name not in _RESERVED_FIELDS and name not in classes

    names = {wire: wire for wire in wires if usable(wire) and not _NON_WORD.search(wire)}
    taken = set(names)
    for wire in wires:
        if wire not in names:
            name = _NON_WORD.sub("_", wire) if usable(wire) else re.sub(r"\W+", "_", wire, flags=re.ASCII).strip("_")
            name = name if name[:1].isalpha() else f"field_{name}"
            while not usable(name) or name in taken:
                name += "_"
            names[wire] = name
            taken.add(name)
    return names
