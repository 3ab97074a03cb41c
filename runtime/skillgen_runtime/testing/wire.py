"""What the document says that a request must look like, compared with the decoded request."""

import base64
import csv
import email.policy
import io
import json
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from fnmatch import fnmatchcase
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote
from xml.etree import ElementTree

import httpx2

from skillgen_runtime.common import jsonio
from skillgen_runtime.common.media import table_delimiter
from skillgen_runtime.common.values import leaves
from skillgen_runtime.testing.source import Json, MediaType, Operation, SourceParameter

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


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _typed(value: Any, content_type: str | None) -> str:
    return jsonio.dumps(value) if "json" in (content_type or "") else text(value)


def _members(value: Any, *, explode: bool) -> list[str]:
    if isinstance(value, dict):
        pairs = [(key, text(item)) for key, item in value.items() if item is not None]
        return ["=".join(pair) for pair in pairs] if explode else [part for pair in pairs for part in pair]
    return [text(item) for item in _as_list(value) if item is not None]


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
        return [(key, text(one)) for key, item in spread for one in _as_list(item) if one is not None]
    members = _members(value, explode=False)
    return [(name, parameter.delimiter.join(members))] if members else []


def _field_pairs(content: MediaType, name: str, value: Any) -> Pairs:
    rule = content.fields.get(name, SourceParameter("query", name))
    if rule.style is not None:
        return _pairs(rule, value)
    declared = (rule.content_type or "").partition(",")[0]
    items = value if isinstance(value, list) and "json" not in declared else [value]
    return [(name, _typed(item, declared)) for item in items if item is not None]


def _form_pairs(content: MediaType, form: Json) -> Pairs:
    return [pair for name, value in form.items() for pair in _field_pairs(content, name, value)]


def _whole_query(parameter: SourceParameter, value: Any) -> Pairs:
    if "form" in (parameter.content_type or "") and isinstance(value, dict):
        return _form_pairs(MediaType(None, parameter.fields), value)
    return [(_typed(value, parameter.content_type), "")]


def _by_name(pairs: Pairs) -> Pairs:
    return sorted(pairs, key=lambda pair: pair[0])


def check_request(
    request: httpx2.Request, operation: Operation, base_url: str, values: Mapping[int, Any], body: Any
) -> None:
    """`values` has the value of each parameter that was given, by its position in the operation."""
    assert request.method == operation.method, "wrong method"
    given = [(operation.parameters[index], value) for index, value in values.items() if value is not None]
    in_path = {one.name: _expanded(one, value) for one, value in given if one.location == "path"}

    def filled(template: str) -> str:
        return re.sub(r"\{([^{}]+)\}", lambda found: in_path[found[1]], unquote(template))

    template, _, fixed = operation.path.partition("#")[0].partition("?")
    base = httpx2.URL(base_url)
    path, _, query = request.url.raw_path.decode().partition("?")
    steps = _SEGMENT_BREAK.join(map(filled, template.removeprefix("/").split("/"))).removeprefix(_SEGMENT_BREAK)
    segments = [*base.path.rstrip("/").split("/"), *steps.split(_SEGMENT_BREAK)]
    assert request.url.origin == base.origin, "wrong server"
    assert list(map(unquote, path.split("/"))) == segments, "wrong path"

    expected: dict[str, Pairs] = {"query": [], "cookie": []}
    for parameter, value in given:
        if parameter.location == "header":
            key = parameter.name.lower().encode()
            sent = next((raw for name, raw in request.headers.raw if name.lower() == key), None)
            wanted = _expanded(parameter, value).encode()
            shared = key == b"cookie" and (sent or b"").startswith(wanted)  # other cookies follow
            assert sent == wanted or shared, f"wrong header {parameter.name}"
        elif parameter.location == "querystring":
            expected["query"] += _whole_query(parameter, value)
        elif parameter.location != "path":
            expected[parameter.location] += _pairs(parameter, value)
    constant = [
        (name, filled(value).replace(_SEGMENT_BREAK, "/")) for name, value in parse_qsl(fixed, keep_blank_values=True)
    ]
    expected["query"] += [pair for pair in constant if pair[0] not in dict(expected["query"])]
    assert _by_name(parse_qsl(query, keep_blank_values=True)) == _by_name(expected["query"]), "wrong query"
    if not any(parameter.name.lower() == "cookie" for parameter, _ in given):
        assert _by_name(cookies(request)) == _by_name(expected["cookie"]), "wrong cookies"
    _check_body(request, operation, body)


def cookies(request: httpx2.Request) -> Pairs:
    pairs = (pair.partition("=") for pair in request.headers.get("Cookie", "").split("; ") if pair)
    return [(unquote(name), unquote(value)) for name, _, value in pairs]


def declared_type(operation: Operation, content_type: str) -> str | None:
    """The document's media type, or else its range, that covers this one."""
    sent = content_type.partition(";")[0].strip().lower()
    ranges = {name: name.partition(";")[0].lower().replace(" ", "").split(",") for name in operation.bodies}
    found = [name for name in ranges if any(fnmatchcase(sent, one) for one in ranges[name])]
    return content_type if content_type in ranges else min(found, key=lambda name: "*" in name, default=None)


def _check_body(request: httpx2.Request, operation: Operation, body: Any) -> None:
    sent, content_type = request.content, request.headers.get("Content-Type", "")
    if body is NO_BODY:
        assert not sent, "a body was sent, though none was given"
        return
    declared = declared_type(operation, content_type)
    assert declared, f"the document does not offer the content type {content_type!r}"
    essence, content = content_type.partition(";")[0].lower(), operation.bodies[declared]
    if "*" in declared and isinstance(body, str) and sent == body.encode():
        return
    if _is_upload(body) and sent == text(body["text"]).encode() and "json" not in essence:
        return
    if re.search("ndjson|jsonl|json-seq", essence) and isinstance(body, dict | list) and not _is_upload(body):
        assert [jsonio.loads(line.strip(b"\x1e")) for line in sent.splitlines()] == _as_list(body), "wrong body"
    elif re.search(r"[/+]json$|/x-(amz-)?json", essence):
        assert jsonio.dumps(jsonio.loads(sent), sort_keys=True) == jsonio.dumps(body, sort_keys=True), "wrong body"
    elif essence.endswith("form-urlencoded") and isinstance(body, dict):
        pairs = _form_pairs(content, body)
        assert _by_name(parse_qsl(sent.decode(), keep_blank_values=True)) == _by_name(pairs), "wrong form"
    elif essence.startswith("multipart/") and (isinstance(body, str) or _is_upload(body)):
        _check_parts(request, content, {"file": body})
    elif essence.startswith("multipart/") and isinstance(body, dict | list):
        parts = body if isinstance(body, dict) else {str(number): item for number, item in enumerate(body)}
        _check_parts(request, content, parts)
    elif essence.endswith("xml") and isinstance(body, dict | list) and not _is_upload(body):
        nodes = ElementTree.fromstring(sent).iter()
        found = [value for node in nodes for value in (node.text, *node.attrib.values()) if value]
        assert sorted(found) == sorted(text(leaf) for leaf in leaves(body) if leaf not in (None, "")), "wrong XML"
    elif table_delimiter(essence) and isinstance(body, dict | list) and not _is_upload(body):
        _check_table(sent, essence, body)
    else:
        assert sent.decode() == text(_file_text(body)), "wrong body"


def _check_table(sent: bytes, content_type: str, body: Any) -> None:
    rows = list(csv.reader(io.StringIO(sent.decode(), newline=""), delimiter=table_delimiter(content_type) or ","))
    columns = rows.pop(0) if any(isinstance(row, dict) and row for row in _as_list(body)) else []
    for found, row in zip(rows, _as_list(body), strict=True):
        assert not isinstance(row, dict) or row.keys() <= {*columns}, "a column is missing"
        cells = map(row.get, columns) if isinstance(row, dict) else _as_list(row)
        assert found == ["" if cell is None else text(cell) for cell in cells], "wrong row"


def _check_parts(request: httpx2.Request, content: MediaType, body: Json) -> None:
    head = f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode()
    message: Any = email.message_from_bytes(head + request.content, policy=email.policy.HTTP)
    parts = [(part.get_param("name", header="content-disposition"), part) for part in message.iter_parts()]
    found = [(name, part.get_payload(decode=True)) for name, part in parts]
    files = {name for name, part in parts if part.get_filename()}
    for name, value in body.items():
        sent = [payload for key, payload in found if key == name]
        if name in files:
            assert [payload.decode() for payload in sent] == [text(_file_text(one)) for one in _as_list(value)]
        elif re.search(
            "xml|[ct]sv|separated", content.fields.get(name, SourceParameter("query", name)).content_type or ""
        ):
            assert sent or not value, f"no part {name}"
        else:
            assert not _is_upload(value), f"{name} is a file, and was sent as a plain field"
            expected = _field_pairs(content, name, value)
            assert all((key, item.encode()) in found for key, item in expected), f"wrong part {name}"
            assert name in dict(expected) or not sent, f"wrong part {name}"


def _is_upload(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() == {"filename", "text"}


def _file_text(value: Any) -> Any:
    return value["text"] if isinstance(value, dict) and "text" in value else value


def check_credential(request: httpx2.Request, scheme: Json, secret: str) -> None:
    word = "basic" if scheme.get("type") == "basic" else str(scheme.get("scheme") or "bearer").lower()
    if scheme.get("type") != "apiKey":
        token = base64.b64encode(secret.encode()).decode() if word == "basic" else secret
        assert request.headers.get("Authorization") == f"{word.capitalize()} {token}", "wrong Authorization header"
        return
    places: dict[str, Any] = {"query": request.url.params, "cookie": dict(cookies(request))}
    holder = places.get(scheme.get("in", ""), request.headers)
    assert holder.get(str(scheme["name"])) == secret, "the API key is not in its place"


def check_body_credential(request: httpx2.Request, name: str, secret: str) -> None:
    content_type = request.headers.get("Content-Type", "")
    if content_type.startswith("multipart/"):
        _check_parts(request, MediaType(None), {name: secret})
    elif "form-urlencoded" in content_type:
        assert (name, secret) in parse_qsl(request.content.decode()), "the credential is not in the form"
    else:
        assert jsonio.loads(request.content or b"{}").get(name) == secret, "the credential is not in the body"
