"""The request that a document asks for, given the values of an operation's parameters."""

import json
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote

from skillgen_runtime.common import jsonio
from skillgen_runtime.contract.document.reader import Json, MediaType, Operation, SourceParameter

Pairs = list[tuple[str, str]]
NO_BODY = object()
_SEGMENT_BREAK = "\ud800"  # half of a character, which no value holds


class Segments(NamedTuple):
    """A path value whose slashes part segments."""

    value: Any


def text(value: Any) -> str:
    if isinstance(value, float) and (value == 0 or 1e-20 < abs(value) < 1e21):
        return str(int(value)) if value.is_integer() else format(Decimal(repr(value)), "f")
    if isinstance(value, str):
        return value
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False, default=str)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _typed(value: Any, content_type: str | None) -> str:
    return jsonio.dumps(value) if "json" in (content_type or "") else text(value)


def _members(value: Any, *, explode: bool) -> list[str]:
    if isinstance(value, dict):
        pairs = [(key, text(item)) for key, item in value.items() if item is not None]
        return ["=".join(pair) for pair in pairs] if explode else [part for pair in pairs for part in pair]
    return [text(item) for item in as_list(value) if item is not None]


def _decoded(parameter: SourceParameter, value: Any) -> Any:
    """The value as the server reads it: inner arrays are joined, and allowReserved lets percent-encoding through."""
    if parameter.inner_delimiter and isinstance(value, list):
        return [parameter.inner_delimiter.join(map(text, row)) if isinstance(row, list) else row for row in value]
    if parameter.reserved and isinstance(value, list):
        return [_decoded(parameter, item) for item in value]
    if parameter.reserved and isinstance(value, dict):
        return {key: _decoded(parameter, item) for key, item in value.items()}
    return unquote(value) if parameter.reserved and isinstance(value, str) else value


def _expanded(parameter: SourceParameter, value: Any) -> str:
    """RFC 6570, before percent-encoding."""
    if isinstance(value, Segments):
        is_wildcard = isinstance(value.value, list) and not parameter.reserved
        return _expanded(parameter, "/".join(map(text, value.value)) if is_wildcard else value.value).replace(
            "/", _SEGMENT_BREAK
        )
    if parameter.content_type:
        return _typed(value, parameter.content_type)
    members = _members(_decoded(parameter, value), explode=parameter.explode)
    if parameter.style == "label":
        return "." + ("." if parameter.explode else ",").join(members)
    if parameter.style == "matrix":
        prefix = ";" if parameter.explode and isinstance(value, dict) else f";{parameter.name}="
        return prefix + (prefix if parameter.explode else ",").join(members)
    return parameter.delimiter.join(members)


def _bracketed(key: str, value: Any) -> Iterator[tuple[str, str]]:
    if not isinstance(value, dict | list):
        yield from [] if value is None else [(key, text(value))]
        return
    for inner, item in value.items() if isinstance(value, dict) else enumerate(value):
        unnumbered = isinstance(value, list) and not isinstance(item, dict | list)
        yield from _bracketed(f"{key}[{'' if unnumbered else inner}]", item)


def _pairs(parameter: SourceParameter, value: Any) -> Pairs:
    name = parameter.name
    if parameter.style is None:
        return [(name, _typed(value, parameter.content_type))]
    value = _decoded(parameter, value)
    if parameter.style == "deepObject":
        return list(_bracketed(name, value))
    if parameter.explode:
        spread = value.items() if isinstance(value, dict) else [(name, value)]
        return [(key, text(one)) for key, item in spread for one in as_list(item) if one is not None]
    members = _members(value, explode=False)
    return [(name, parameter.delimiter.join(members))] if members else []


def field_pairs(content: MediaType, name: str, value: Any) -> Pairs:
    rule = content.fields.get(name, SourceParameter("query", name))
    if rule.style is not None:
        return _pairs(rule, value)
    declared = (rule.content_type or "").partition(",")[0]
    items = value if isinstance(value, list) and "json" not in declared else [value]
    return [(name, _typed(item, declared)) for item in items if item is not None]


def form_pairs(content: MediaType, form: Json) -> Pairs:
    return [pair for name, value in form.items() for pair in field_pairs(content, name, value)]


def _whole_query(parameter: SourceParameter, value: Any) -> Pairs:
    if "form" in (parameter.content_type or "") and isinstance(value, dict):
        return form_pairs(MediaType(None, parameter.fields), value)
    return [(_typed(value, parameter.content_type), "")]


class ExpectedRequest(NamedTuple):
    """A request as a server reads it, after percent-decoding. `segments` follow the server's own path."""

    segments: list[str]
    query: Pairs
    headers: dict[str, str]
    cookies: Pairs


def expected_request(operation: Operation, values: Mapping[int, Any]) -> ExpectedRequest:
    """`values` has the value of each parameter that was given, by its position in the operation."""
    given = [(operation.parameters[index], value) for index, value in values.items() if value is not None]
    in_path = {one.name: _expanded(one, value) for one, value in given if one.location == "path"}

    def filled(template: str) -> str:
        return re.sub(r"\{([^{}]+)\}", lambda found: in_path[found[1]], unquote(template))

    template, _, fixed = operation.path.partition("#")[0].partition("?")
    for one in operation.parameters:
        if one.location == "path" and one.name not in in_path:
            template = template.removesuffix(f"/{{{one.name}}}")
    steps = _SEGMENT_BREAK.join(map(filled, template.removeprefix("/").split("/"))).removeprefix(_SEGMENT_BREAK)
    request = ExpectedRequest(steps.split(_SEGMENT_BREAK), [], {}, [])
    for parameter, value in given:
        if parameter.location == "header":
            request.headers[parameter.name] = _expanded(parameter, value)
        elif parameter.location == "querystring":
            request.query.extend(_whole_query(parameter, value))
        elif parameter.location == "query":
            request.query.extend(_pairs(parameter, value))
        elif parameter.location == "cookie":
            request.cookies.extend(_pairs(parameter, value))
    taken = dict(request.query)
    for name, value in parse_qsl(fixed, keep_blank_values=True):
        if name not in taken:
            request.query.append((name, filled(value).replace(_SEGMENT_BREAK, "/")))
    return request
