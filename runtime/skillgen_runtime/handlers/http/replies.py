"""A reply's content, by its media type."""

import base64
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from email.message import Message
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import httpx2
import webencodings

from skillgen_runtime.common import jsonio
from skillgen_runtime.common.media import is_event_stream, kind_of
from skillgen_runtime.engine.transport.exchange import CUT

_MAX_DEPTH = 200  # an envelope that is much deeper cannot be serialised
# Labels that servers send and the web does not list, with the web's name for each.
_OTHER_LABELS = {"latin-1": "latin1", "cp932": "shift_jis", "cp936": "gbk", "cp949": "euc-kr", "cp950": "big5"}
_XML_DECLARATION = re.compile(rb"""\s*<\?xml\s[^>]{0,200}?encoding\s*=\s*["']([\w.:-]{1,40})["']""")
_UTF16_DECLARATIONS = {b"<\0?\0": "utf-16le", b"\0<\0?": "utf-16be"}
_BEFORE_VALUE = re.compile(r"\s*(?=[{\[])")


class Content(NamedTuple):
    """`text` is what `data` was read from. `bad_lines` numbers the lines of JSON Lines that are not in `data`."""

    data: Any
    form: Literal["json", "lines", "values", "events", "text", "file", "undecodable", "empty"]
    text: str = ""
    bad_lines: Sequence[int] = ()


def read(response: httpx2.Response, content_type: str, *, expects_json: bool) -> Content:
    kind, streams = kind_of(content_type), is_event_stream(content_type)
    if not response.content:
        return Content([], "events") if streams else Content(None, "empty")
    may_be_mislabelled = expects_json and content_type and kind not in ("json", "lines") and not streams
    if may_be_mislabelled and (found := _mislabelled(response.content, content_type)):
        return found
    if content_type and kind in ("binary", "multipart"):
        return Content(as_download(response), "file")
    cut = bool(response.extensions.get(CUT))
    if kind == "lines" and (lines := _lines(response.content, content_type, cut=cut)):
        return lines
    whole = response.content[: response.content.rfind(b"\n") + 1] if cut else response.content
    text = _text(whole, content_type)
    if text is None:
        return Content(as_download(response), "undecodable")
    if streams:
        return Content(list(_events(text, response.request)), "events", text)
    if kind in ("json", "lines") or (not content_type and expects_json):
        return _json(text) or _broken_stream(text) or Content(text, "text", text)
    return Content(text, "text", text)


def _json(text: str) -> Content | None:
    """One JSON value, or several objects or arrays in a row, as streaming gateways send them."""
    with suppress(ValueError, RecursionError):
        return Content(_parse(text), "json", text)
    with suppress(ValueError, RecursionError):
        return Content(_values(text), "values", text)
    return None


def _values(text: str) -> list[Any]:
    values, end, decoder = [], 0, json.JSONDecoder()
    while gap := _BEFORE_VALUE.match(text, end):
        end = decoder.raw_decode(text, gap.end())[1]
        values.append(_parse(text[gap.end() : end]))
    if not values or text[end:].strip():
        raise ValueError("not a row of JSON values")
    return values


def _broken_stream(text: str) -> Content | None:
    """The whole records of a stream of one object a line, some of which are cut short."""
    if not all(line.startswith("{") for line in text.split("\n") if line.strip()):
        return None
    found = _lines(text.encode(), "", cut=False)
    is_stream = found and len(found.data) > 1 and 1 not in found.bad_lines
    return found if is_stream else None


def _mislabelled(content: bytes, content_type: str) -> Content | None:
    """A JSON object or array under another type. A bare number or word is as likely to be text."""
    text = _text(content, content_type) or ""
    return _json(text) if text.lstrip().startswith(("{", "[")) else None


def _text(content: bytes, content_type: str, errors: str = "strict") -> str | None:
    """By its byte order mark, else its label, else as UTF-8. None if it is no text in that encoding."""
    encoding = _labelled(content_type) or _declared(content) or webencodings.UTF8
    try:
        text: str = webencodings.decode(content, encoding, errors)[0]
    except UnicodeError:
        return None
    return None if "\0" in text else text  # as when UTF-16 is read as UTF-8


@lru_cache(maxsize=256)
def _labelled(content_type: str) -> webencodings.Encoding | None:
    label = httpx2.Response(200, headers={b"Content-Type": content_type.encode()}).charset_encoding or ""
    return _encoding(label)


def _encoding(label: str) -> webencodings.Encoding | None:
    return webencodings.lookup(_OTHER_LABELS.get(label, label))


def _declared(content: bytes) -> webencodings.Encoding | None:
    """The encoding that an XML document names. A declaration that reads as ASCII is not in UTF-16, whatever it says."""
    if wide := _UTF16_DECLARATIONS.get(content[:4]):
        return webencodings.lookup(wide)
    found = _XML_DECLARATION.match(content)
    encoding = _encoding(found[1].decode().lower()) if found else None
    return None if encoding and encoding.name.startswith("utf-16") else encoding


def _parse(text: str) -> Any:
    data = jsonio.loads(text)
    return data if text.count("[") + text.count("{") < _MAX_DEPTH else _shallow(data)


def _lines(content: bytes, content_type: str, *, cut: bool) -> Content | None:
    """The lines that are JSON. None for content that is not JSON Lines at all."""
    text = _text(content, content_type, "surrogateescape")  # so that a bad byte spoils only its own line
    if text is None:
        return None
    lines = re.split(r"[\x1e\n]", text)
    if text.startswith("\x1e"):  # a JSON sequence, whose records may span lines and end with a line break
        lines = [*text.split("\x1e")[1:], *([""] if text.endswith("\n") else [])]
    records, bad_lines = [], []
    for number, line in enumerate(lines[:-1] if cut else lines, 1):
        try:
            if line.strip():
                records.append(_parse(line.encode().decode()))
        except (ValueError, RecursionError):
            bad_lines.append(number)
    if bad_lines and (not records or _is_json(text)):
        return None
    return Content(records, "lines", text, bad_lines)


def _is_json(text: str) -> bool:
    try:
        jsonio.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _events(text: str, request: httpx2.Request) -> Iterator[dict[str, Any]]:
    """Whole events only, as the standard has it. Data that is JSON is decoded."""
    stream = httpx2.Response(200, headers={"Content-Type": "text/event-stream"}, text=text, request=request)
    for event in httpx2.EventSource(stream, max_event_size=None):
        data: Any = event.data
        with suppress(ValueError, RecursionError):
            data = _parse(data)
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
    level = [data] if isinstance(data, dict | list) else []
    for _ in range(_MAX_DEPTH - 1):
        holders = (node.values() if isinstance(node, dict) else node for node in level)
        if not (level := [item for holder in holders for item in holder if item and isinstance(item, (dict, list))]):
            return data
    raise ValueError("nested too deeply")
