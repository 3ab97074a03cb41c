"""What the document says that a request must look like, compared with the decoded request."""

import base64
import csv
import email.policy
import io
import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import parse_qsl, unquote
from xml.etree import ElementTree

import httpx2

from skillgen_runtime.common import jsonio
from skillgen_runtime.common.media import table_delimiter
from skillgen_runtime.common.values import leaves
from skillgen_runtime.contract.document.encoder import (
    NO_BODY,
    Pairs,
    as_list,
    expected_request,
    field_pairs,
    form_pairs,
    text,
)
from skillgen_runtime.contract.document.reader import Json, MediaType, Operation, SourceParameter


def _by_name(pairs: Pairs) -> Pairs:
    return sorted(pairs, key=lambda pair: pair[0])


def check_request(
    request: httpx2.Request, operation: Operation, base_url: str, values: Mapping[int, Any], body: Any
) -> None:
    """`values` has the value of each parameter that was given, by its position in the operation."""
    expected, base = expected_request(operation, values), httpx2.URL(base_url)
    assert request.method == operation.method, "wrong method"
    assert request.url.origin == base.origin, "wrong server"
    assert segments(request) == [*base.path.rstrip("/").split("/"), *expected.segments], "wrong path"
    check_parameters(request, expected.query, expected.headers, expected.cookies)
    check_body(request, operation, body)


def segments(request: httpx2.Request) -> list[str]:
    return list(map(unquote, request.url.raw_path.decode().partition("?")[0].split("/")))


def check_parameters(request: httpx2.Request, query: Pairs, headers: Mapping[str, str], own_cookies: Pairs) -> None:
    """The query and the cookies are these and no others. There may be more headers."""
    sent_query = parse_qsl(request.url.query.decode(), keep_blank_values=True)
    assert _by_name(sent_query) == _by_name(query), "wrong query"
    for header, value in headers.items():
        key, wanted = header.lower().encode(), value.encode()
        sent = next((raw for name, raw in request.headers.raw if name.lower() == key), None)
        shared = key == b"cookie" and (sent or b"").startswith(wanted)  # other cookies follow
        assert sent == wanted or shared, f"wrong header {header}"
    if "cookie" not in map(str.lower, headers):
        assert _by_name(cookies(request)) == _by_name(own_cookies), "wrong cookies"


def cookies(request: httpx2.Request) -> Pairs:
    pairs = (pair.partition("=") for pair in request.headers.get("Cookie", "").split("; ") if pair)
    return [(unquote(name), unquote(value)) for name, _, value in pairs]


def declared_type(operation: Operation, content_type: str) -> str | None:
    """The document's media type, or else its range, that covers this one."""
    sent = content_type.partition(";")[0].strip().lower()
    ranges = {name: name.partition(";")[0].lower().replace(" ", "").split(",") for name in operation.bodies}
    found = [name for name in ranges if any(fnmatchcase(sent, one) for one in ranges[name])]
    return content_type if content_type in ranges else min(found, key=lambda name: "*" in name, default=None)


def check_body(request: httpx2.Request, operation: Operation, body: Any) -> None:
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
        assert [jsonio.loads(line.strip(b"\x1e")) for line in sent.splitlines()] == as_list(body), "wrong body"
    elif re.search(r"[/+]json$|/x-(amz-)?json", essence):
        assert jsonio.dumps(jsonio.loads(sent), sort_keys=True) == jsonio.dumps(body, sort_keys=True), "wrong body"
    elif essence.endswith("form-urlencoded") and isinstance(body, dict):
        pairs = form_pairs(content, body)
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
    columns = rows.pop(0) if any(isinstance(row, dict) and row for row in as_list(body)) else []
    for found, row in zip(rows, as_list(body), strict=True):
        assert not isinstance(row, dict) or row.keys() <= {*columns}, "a column is missing"
        cells = map(row.get, columns) if isinstance(row, dict) else as_list(row)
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
            assert [payload.decode() for payload in sent] == [text(_file_text(one)) for one in as_list(value)]
        elif re.search(
            "xml|[ct]sv|separated", content.fields.get(name, SourceParameter("query", name)).content_type or ""
        ):
            assert sent or not value, f"no part {name}"
        else:
            assert not _is_upload(value), f"{name} is a file, and was sent as a plain field"
            expected = field_pairs(content, name, value)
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
