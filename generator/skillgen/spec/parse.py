"""JSON or YAML as plain values, with a diagnostic for what cannot be read."""

from typing import Any

from skillgen.spec.diagnostics import Problem
from skillgen_runtime import _parsing
from skillgen_runtime._text import NotText, decode, plain_lines


def text_of(content: bytes, name: str) -> str:
    try:
        return plain_lines(decode(content))
    except NotText as error:
        raise Problem("not-utf8", f"{name}:{error.line}", error.cause, error.remedy) from None


def parse(content: bytes | str, name: str) -> Any:
    try:
        return _parsing.parse(content if isinstance(content, str) else text_of(content, name), name)
    except _parsing.Unreadable as error:
        raise Problem(*error.args) from None
