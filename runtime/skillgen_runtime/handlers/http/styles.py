"""OpenAPI's parameter styles: a value as text in a path, query, header or cookie."""

import re
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import quote

from skillgen_runtime.common import jsonio
from skillgen_runtime.common.media import as_text, kind_of
from skillgen_runtime.contract import Arg, Part

Escape = Callable[[str], str]
_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}


def as_media(value: Any, content_type: str) -> str:
    return jsonio.dumps(value) if kind_of(content_type) == "json" else as_text(value)


def escape(text: str) -> str:
    return text if text.isascii() and text.isalnum() else quote(text, safe="")


def keeping(reserved: str) -> Escape:
    """Encodes all but these characters and what is already percent-encoded, as allowReserved asks."""
    return lambda text: re.sub(r"%25(?=[0-9A-Fa-f]{2})", "%", quote(text, safe=reserved))


def escape_for(rule: Arg | Part) -> Escape:
    # Characters that would end the value or change its meaning are encoded even under allowReserved.
    return keeping(":/?@!$'()*,;=") if rule.allow_reserved else escape


def _rows(value: Any, rule: Arg | Part) -> Any:
    """Swagger 2.0's array of arrays, with each inner one as text."""
    if not (rule.inner_delimiter and isinstance(value, list)):
        return value
    return [rule.inner_delimiter.join(map(as_text, row)) if isinstance(row, list) else row for row in value]


def _items(value: Any, explode: bool, encode: Escape) -> list[str]:
    if isinstance(value, dict):
        named = [(encode(key), encode(as_text(item))) for key, item in value.items() if item is not None]
        return [f"{key}={item}" for key, item in named] if explode else [text for pair in named for text in pair]
    return [encode(as_text(item)) for item in (value if isinstance(value, list) else [value]) if item is not None]


def _join(items: list[str], style: str | None, encode: Escape) -> str:
    return (encode(_DELIMITERS[style]) if style in _DELIMITERS else ",").join(items)


def joined(arg: Arg, value: Any, encode: Escape) -> str:
    """The one text of a path or header parameter."""
    if arg.content_type:
        return encode(as_media(value, arg.content_type))
    if type(value) in (str, int) and arg.style not in ("label", "matrix"):
        return encode(str(value))
    items = _items(_rows(value, arg), bool(arg.explode), encode)
    if arg.style == "label":
        return "." + ("." if arg.explode else ",").join(items)
    if arg.style != "matrix":
        return _join(items, arg.style, encode)
    if arg.explode and isinstance(value, dict):
        return "".join(f";{item}" for item in items)
    name = encode(arg.name or "")
    return "".join(f";{name}={item}" if item else f";{name}" for item in (items if arg.explode else [",".join(items)]))


def pairs(name: str, rule: Arg | Part, value: Any, encode: Escape, encode_key: Escape) -> list[tuple[str, str]]:
    """The name and value pairs of a query parameter, cookie or form field."""
    style = rule.style or "form"
    if type(value) in (str, int) and style != "deepObject":
        return [(encode_key(name), encode(str(value)))]
    explode = style in ("form", "cookie") if rule.explode is None else rule.explode
    if style == "deepObject":
        return [(encode_key(key), encode(as_text(item))) for key, item in _deep(name, value)]
    if explode and isinstance(value, dict):
        members = ((key, item if isinstance(item, list) else [item]) for key, item in value.items())
        return [(encode_key(key), text) for key, items in members for text in _items(items, True, encode)]
    items = _items(_rows(value, rule), explode, encode)
    if explode or not items:
        return [(encode_key(name), item) for item in items]
    return [(encode_key(name), _join(items, style, encode))]


def _deep(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """OpenAPI defines one level; deeper ones follow the bracket convention of the APIs that use them."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _deep(f"{name}[{key}]", item)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _deep(f"{name}[{index if isinstance(item, dict | list) else ''}]", item)
    elif value is not None:
        yield name, value
