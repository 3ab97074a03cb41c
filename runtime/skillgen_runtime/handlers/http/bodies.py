"""A request body in its media type."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import httpx2

from skillgen_runtime.common import jsonio
from skillgen_runtime.common.media import base_type, kind_of
from skillgen_runtime.contract import Body, Part, Xml
from skillgen_runtime.handlers.http import styles
from skillgen_runtime.handlers.http.files import read_upload

_MultipartField = tuple[str, tuple[str | None, bytes, str | None]]


def encode_body(body: Body, value: Any, allowed: Sequence[Path]) -> tuple[str, bytes]:
    """The content type and the bytes to send."""
    kind = kind_of(body.content_type)
    if body.file and kind == "multipart":
        return _multipart(Body(body.content_type, parts={"file": Part(file=True)}), {"file": value}, allowed)
    if body.file:
        upload = read_upload("body", value, body.content_type, allowed)
        return upload.content_type, upload.content
    if kind == "multipart" and isinstance(value, dict | list):
        return _multipart(body, value, allowed)
    if kind == "form" and isinstance(value, dict):
        return body.content_type, form_text(value, body.parts).encode()
    if kind == "xml" and isinstance(value, dict | list):
        return body.content_type, _as_xml(value, body.xml or Xml())
    if kind == "lines" and isinstance(value, dict | list):
        records = value if isinstance(value, list) else [value]
        start = "\x1e" if base_type(body.content_type).endswith("json-seq") else ""
        return body.content_type, "".join(f"{start}{jsonio.dumps(item)}\n" for item in records).encode()
    text = styles.as_media(value, body.content_type)  # JSON is also valid YAML
    unlabelled = kind == "text" and not text.isascii() and "charset" not in body.content_type.lower()
    return body.content_type + ("; charset=utf-8" if unlabelled else ""), text.encode()


def form_text(fields: Mapping[str, Any], parts: Mapping[str, Part]) -> str:
    found: list[tuple[str, str]] = []
    for name, value in fields.items():
        part = parts.get(name, Part())
        if part.style:
            found += styles.pairs(name, part, value, styles.escape_for(part), styles.escape)
        else:
            found += [(styles.escape(name), styles.escape(text)) for text, _ in _by_content_type(value, part)]
    return "&".join(f"{name}={text}" for name, text in found)


def _by_content_type(value: Any, part: Part) -> Iterator[tuple[str, str | None]]:
    """Without a style, each item of an array is a field of its own, and an object is JSON."""
    declared = part.content_type.partition(",")[0].strip() if part.content_type else None
    whole = not isinstance(value, list) or (declared is not None and kind_of(declared) == "json")
    for item in [value] if whole else value:
        if isinstance(item, dict) and declared and kind_of(declared) == "xml":
            yield _as_xml(item, Xml()).decode(), declared
        elif item is not None:
            content_type = declared or ("application/json" if isinstance(item, dict | list) else None)
            yield styles.as_media(item, content_type or "text/plain"), content_type


def _multipart(body: Body, value: dict[str, Any] | list[Any], allowed: Sequence[Path]) -> tuple[str, bytes]:
    members = value.items() if isinstance(value, dict) else ((str(index), item) for index, item in enumerate(value))
    fields = [field for name, item in members for field in _fields(name, item, body.parts.get(name, Part()), allowed)]
    boundary = secrets.token_hex(16)
    content_type = f"{base_type(body.content_type)}; boundary={boundary}"
    if not fields:
        return content_type, f"--{boundary}--\r\n".encode()
    headers = {"Content-Type": f"multipart/form-data; boundary={boundary}"}
    return content_type, httpx2.Request("POST", "/", files=fields, headers=headers).read()


def _fields(name: str, value: Any, part: Part, allowed: Sequence[Path]) -> list[_MultipartField]:
    files = value if isinstance(value, list) else [value]
    if part.file and all(not isinstance(file, dict) or file.keys() & {"text", "base64", "path"} for file in files):
        return [(name, read_upload(name, file, part.content_type, allowed)) for file in files if file is not None]
    if part.style:
        return [(key, (None, text.encode(), None)) for key, text in styles.pairs(name, part, value, str, str)]
    return [(name, (None, text.encode(), content_type)) for text, content_type in _by_content_type(value, part)]


def _as_xml(value: Any, xml: Xml) -> bytes:
    from skillgen_runtime.handlers.http.xml import to_xml

    return to_xml(value, xml)
