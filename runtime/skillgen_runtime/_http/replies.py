"""Reading a reply: its content, the API's own words on an error, and how long to wait."""

import base64
import re
from contextlib import suppress
from datetime import UTC, datetime
from email.message import Message
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2

from skillgen_runtime import _json
from skillgen_runtime._http.media import kind_of

_MESSAGE_KEYS = ("message", "detail", "error_description", "error", "errors", "msg", "title", "reason")
_NOT_FOR_READERS = re.compile(r"<(!doctype|html|body|h1|p|div|title)\b|Traceback \(most|\n\s+at \S", re.IGNORECASE)
_MOST_MESSAGE = 300
_MOST_DEPTH = 200  # an envelope that is much deeper cannot be serialised


def decode(response: httpx2.Response, *, expects_json: bool, expects_file: bool) -> tuple[Any, bool]:
    """The content by its media type, and whether it was read as JSON."""
    content_type = response.headers.get("Content-Type", "")
    kind = kind_of(content_type)
    if not response.content:
        return None, False
    with suppress(ValueError, RecursionError, LookupError):
        if kind == "json" or (not content_type and expects_json):
            return _shallow(_json.loads(response.content.decode(response.encoding or "utf-8"))), True
        if kind == "lines":
            lines = re.split(rb"[\x1e\n]", response.content)
            return _shallow([_json.loads(line) for line in lines if line.strip()]), False
    if kind not in ("binary", "multipart") or not content_type:
        with suppress(UnicodeError, LookupError):
            return response.content.decode(response.encoding or "utf-8"), False
        if content_type and not expects_file:
            return response.content.decode(errors="replace"), False
    return as_download(response), False


def as_download(response: httpx2.Response) -> dict[str, Any]:
    disposition = Message()
    disposition["Content-Disposition"] = response.headers.get("Content-Disposition", "")
    return {
        "content_type": response.headers.get("Content-Type") or "application/octet-stream",
        "filename": re.split(r"[/\\]", disposition.get_filename() or "")[-1].lstrip(".") or None,
        "size": len(response.content),
        "base64": base64.b64encode(response.content).decode(),
    }


def _shallow(data: Any) -> Any:
    level = [data]
    for _ in range(_MOST_DEPTH):
        holders = (node.values() if isinstance(node, dict) else node for node in level if isinstance(node, dict | list))
        if not (level := [item for holder in holders for item in holder]):
            return data
    raise ValueError("nested too deeply")


def explanation(data: Any, depth: int = 0) -> str:
    """What the API says about an error, in a line. A web page or a stack trace says nothing."""
    if isinstance(data, dict) and depth < 4:
        found = [explanation(data[key], depth + 1) for key in _MESSAGE_KEYS if key in data]
        data = "; ".join(dict.fromkeys(filter(None, found)))
    elif isinstance(data, list) and depth < 4:
        data = "; ".join(filter(None, (explanation(item, depth + 1) for item in data[:3])))
    if not isinstance(data, str) or _NOT_FOR_READERS.search(data):
        return ""
    return " ".join(data[: 4 * _MOST_MESSAGE].split())[:_MOST_MESSAGE]


def retry_after(response: httpx2.Response) -> float | None:
    value = response.headers.get("Retry-After", "").strip()
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", value):
        return float(value)
    try:
        return max(0.0, (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds())
    except (TypeError, ValueError, OverflowError):
        return None
