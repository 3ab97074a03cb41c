"""A reply's content, by its media type."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from email.message import Message
from functools import lru_cache
from typing import Any

import httpx2

from skillgen_runtime import _json
from skillgen_runtime._http.exchange import CUT
from skillgen_runtime._http.media import is_event_stream, kind_of

_MOST_DEPTH = 200  # an envelope that is much deeper cannot be serialised


def decode(response: httpx2.Response, content_type: str, *, expects_json: bool, expects_file: bool) -> tuple[Any, bool]:
    """The content by its media type, and whether it was read as JSON."""
    kind = kind_of(content_type)
    if is_event_stream(content_type):
        return list(_events(response)), False
    if not response.content:
        return None, False
    with suppress(ValueError, RecursionError, LookupError):
        if kind == "json" or (not content_type and expects_json):
            text = response.content.decode(_encoding(content_type))
            data = _json.loads(text)
            return data if text.count("[") + text.count("{") < _MOST_DEPTH else _shallow(data), True
        if kind == "lines":
            lines = re.split(rb"[\x1e\n]", response.content)
            whole = lines[:-1] if response.extensions.get(CUT) else lines
            return _shallow([_json.loads(line) for line in whole if line.strip()]), False
    if kind not in ("binary", "multipart") or not content_type:
        with suppress(UnicodeError, LookupError):
            text = response.content.decode(_encoding(content_type))
            return text.encode(errors="replace").decode(), False  # half of a surrogate pair cannot be printed
        if content_type and not expects_file:
            return response.content.decode(errors="replace"), False
    return as_download(response), False


@lru_cache(maxsize=256)
def _encoding(content_type: str) -> str:
    return httpx2.Response(200, headers={b"Content-Type": content_type.encode()}).encoding or "utf-8"


def _events(response: httpx2.Response) -> Iterator[dict[str, Any]]:
    """Whole events only, as the standard has it. Data that is JSON is decoded."""
    for event in httpx2.EventSource(response, max_event_size=None):
        data: Any = event.data
        with suppress(ValueError, RecursionError):
            data = _shallow(_json.loads(data))
        yield {"event": event.event, "id": event.id or None, "data": data}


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
