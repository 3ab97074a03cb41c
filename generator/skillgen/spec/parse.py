"""JSON or YAML as plain values, with a diagnostic for what cannot be read."""

from typing import Any

from skillgen.support.diagnostics import InputError
from skillgen_runtime.common import parsing
from skillgen_runtime.common.decoding import DecodeError, decode, plain_lines


def text_of(content: bytes, name: str) -> str:
    try:
        return plain_lines(decode(content))
    except DecodeError as error:
        raise InputError("not-utf8", f"{name}:{error.line}", error.cause, error.remedy) from None


def parse(content: bytes | str, name: str) -> Any:
    try:
        return parsing.parse(content if isinstance(content, str) else text_of(content, name), name)
    except parsing.ParseError as error:
        raise InputError(*error.args) from None
