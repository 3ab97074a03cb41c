"""A request body in its media type."""

import csv
import io
import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx2

from skillgen_runtime.common import jsonio
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.media import as_text, base_type, kind_of, table_delimiter
from skillgen_runtime.contract import Body, Part, Xml
from skillgen_runtime.handlers.http import styles
from skillgen_runtime.handlers.http.files import read_upload

_MultipartField = tuple[str, tuple[str | None, bytes, str | None]]
_OTHER_CHARSET = re.compile(r'(?i)charset=(?!"?utf-?8)[^;]*')
_BEYOND_ASCII = re.compile(rb"[\x80-\xff]|%[C-F][0-9A-F]%[89AB]")  # a form has it escaped


def encode_body(body: Body, value: Any, allowed: Sequence[Path]) -> tuple[str, bytes]:
    """The content type and the bytes to send."""
    kind = kind_of(body.content_type)
    if body.file and kind == "multipart":
        return _multipart(Body(body.content_type, parts={"file": Part(file=True)}), {"file": value}, allowed)
    if body.file:
        upload = read_upload("body", value, body.content_type, allowed)
        return upload.content_type, upload.content
    if body.parts and isinstance(value, dict) and _has_file_for_url(body, value):
        if cleared := [name for name, item in value.items() if item is None or item == []]:
            hint = f"A request with a file cannot clear {', '.join(cleared)}. Leave that out, or to another call."
            raise Refusal("INVALID_ARGUMENTS", hint)
        return _multipart(Body("multipart/form-data", parts=body.parts), value, allowed)
    if kind == "multipart" and isinstance(value, dict | list):
        return _multipart(body, value, allowed)
    content_type, content = _written(body, value)
    if "charset=" in content_type.lower() and _BEYOND_ASCII.search(content):
        content_type = _OTHER_CHARSET.sub("charset=utf-8", content_type)  # under the old label it would be misread
    return content_type, content


def _written(body: Body, value: Any) -> tuple[str, bytes]:
    """The content type, and the value as UTF-8 text of that type."""
    kind = kind_of(body.content_type)
    if kind == "form" and isinstance(value, dict):
        return body.content_type, form_text(value, body.parts).encode()
    if kind == "xml" and isinstance(value, dict | list):
        return body.content_type, _as_xml(value, body.xml or Xml())
    if kind == "lines" and isinstance(value, dict | list):
        records = value if isinstance(value, list) else [value]
        start = "\x1e" if base_type(body.content_type).endswith("json-seq") else ""
        return body.content_type, "".join(f"{start}{jsonio.dumps(item)}\n" for item in records).encode()
    content_type = body.content_type
    if "*" in content_type and isinstance(value, str):
        content_type, text = _type_of_raw(value, content_type), value
    else:
        text = _as_media(value, content_type, Xml())
    unlabelled = kind_of(content_type) == "text" and not text.isascii() and "charset" not in content_type.lower()
    return content_type + ("; charset=utf-8" if unlabelled else ""), text.encode()


def _has_file_for_url(body: Body, fields: dict[str, Any]) -> bool:
    values = (fields.get(name) for name, part in body.parts.items() if part.or_url)
    return any(isinstance(one, dict) for value in values for one in (value if isinstance(value, list) else [value]))


def _type_of_raw(text: str, media_range: str) -> str:
    """A range such as */* is no Content-Type, so the text is labelled as what it is."""
    with suppress(ValueError, RecursionError):
        if isinstance(jsonio.loads(text), dict | list):
            return "application/json"
    return "text/plain" if media_range.startswith("*") else "application/octet-stream"


def _as_media(value: Any, content_type: str, xml: Xml) -> str:
    if isinstance(value, dict | list) and (delimiter := table_delimiter(content_type)):
        return _as_table(value if isinstance(value, list) else [value], delimiter)
    if isinstance(value, dict | list) and kind_of(content_type) == "xml":
        return _as_xml(value, xml).decode()
    return styles.as_media(value, content_type)  # JSON is also valid YAML


def _as_table(rows: list[Any], delimiter: str) -> str:
    """Objects go under a header of their keys. A list is a row as it stands, and any other value a row of one cell."""
    columns = list(dict.fromkeys(key for row in rows if isinstance(row, dict) for key in row))
    table = io.StringIO()
    writer = csv.writer(table, delimiter=delimiter)
    for row in [columns, *rows] if columns else rows:
        cells = list(map(row.get, columns)) if isinstance(row, dict) else row if isinstance(row, list) else [row]
        if any(isinstance(cell, dict | list) for cell in cells):
            raise Refusal("INVALID_ARGUMENTS", "The rows are sent as a table, whose cells hold no object or list.")
        writer.writerow(map(as_text, cells))
    return table.getvalue()


def form_text(fields: Mapping[str, Any], parts: Mapping[str, Part]) -> str:
    found: list[tuple[str, str]] = []
    for name, value in fields.items():
        part = parts.get(name, Part())
        if part.style:
            found += styles.pairs(name, part, value, styles.escape_for(part), styles.escape)
        else:
            found += [(styles.escape(name), styles.escape(text)) for text, _ in _by_content_type(value, part, Xml())]
    return "&".join(f"{name}={text}" for name, text in found)


def _by_content_type(value: Any, part: Part, xml: Xml) -> Iterator[tuple[str, str | None]]:
    """Without a style, each item of an array is a field of its own, and an object is JSON."""
    declared = (part.content_type or "").partition(",")[0].strip()
    whole = not isinstance(value, list) or kind_of(declared) == "json"
    if not whole and table_delimiter(declared):
        whole = any(isinstance(row, dict | list) for row in value)
    for item in [value] if whole else value:
        if item is not None:
            content_type = declared or ("application/json" if isinstance(item, dict | list) else None)
            yield _as_media(item, content_type or "text/plain", xml), content_type


def _multipart(body: Body, value: dict[str, Any] | list[Any], allowed: Sequence[Path]) -> tuple[str, bytes]:
    members = value.items() if isinstance(value, dict) else ((str(index), item) for index, item in enumerate(value))
    fields = [field for name, item in members for field in _fields(name, item, body, allowed)]
    boundary = secrets.token_hex(16)
    content_type = f"{base_type(body.content_type)}; boundary={boundary}"
    if not fields:
        return content_type, f"--{boundary}--\r\n".encode()
    headers = {"Content-Type": f"multipart/form-data; boundary={boundary}"}
    return content_type, httpx2.Request("POST", "/", files=fields, headers=headers).read()


def _fields(name: str, value: Any, body: Body, allowed: Sequence[Path]) -> list[_MultipartField]:
    part = body.parts.get(name, Part())
    files = value if isinstance(value, list) else [value]
    is_url = part.or_url and not any(isinstance(file, dict) for file in files)
    if (
        part.file
        and not is_url
        and all(not isinstance(file, dict) or file.keys() & {"text", "base64", "path"} for file in files)
    ):
        return [(name, read_upload(name, file, part.content_type, allowed)) for file in files if file is not None]
    if part.style:
        return [(key, (None, text.encode(), None)) for key, text in styles.pairs(name, part, value, str, str)]
    texts = _by_content_type(value, part, (body.xml or Xml()).children.get(name, Xml()))
    return [(name, (None, text.encode(), content_type)) for text, content_type in texts]


def _as_xml(value: Any, xml: Xml) -> bytes:
    from skillgen_runtime.handlers.http.xml import to_xml

    return to_xml(value, xml)
