"""What replay reads of a call's record."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl
from xml.etree.ElementTree import ParseError, canonicalize

from pydantic import BaseModel

from skillgen.tools.traces.records import Attempt
from skillgen_runtime.common import jsonio
from skillgen_runtime.common.media import kind_of
from skillgen_runtime.handlers.http.traced import BOUNDARY

_MAX_SHOWN = 300


class RecordedReply(BaseModel):
    """`error` names the failure of an exchange that got no reply."""

    status: int = 0
    type: str = ""
    headers: dict[str, str] = {}
    text: str | None = None
    error: str | None = None


class RecordedRequest(BaseModel):
    """A record with `fields` has the names in its body, and no `body`."""

    method: str
    target: str
    headers: dict[str, str] = {}
    cookies: list[str] = []
    fields: list[str] = []
    body: str | None = None

    def parts(self) -> dict[str, Any]:
        """By name, in any order."""
        path, _, query = self.target.partition("?")
        found: dict[str, Any] = {"method": self.method, "path": path}
        found |= {f"header {name.lower()}": value for name, value in self.headers.items()}
        found |= {f"cookie {name}": True for name in self.cookies} | {f"body field {one}": True for one in self.fields}
        found |= _by_name("query", parse_qsl(query, keep_blank_values=True))
        return found | (_body_parts(self.body, kind_of(found.get("header content-type", ""))) if self.body else {})

    def __str__(self) -> str:
        return f"{self.method} {self.target} {self.body or ''}".strip()[:_MAX_SHOWN]


def _body_parts(body: str, kind: str) -> dict[str, Any]:
    if kind == "form":
        return _by_name("body field", parse_qsl(body, keep_blank_values=True))
    if kind == "multipart" and BOUNDARY in body:
        return _by_name("body field", re.findall(rf'(?s) name="([^"]*)"(.*?)--{BOUNDARY}', body))
    content: Any = body
    with suppress(ValueError, ParseError):
        content = canonicalize(body) if kind == "xml" else jsonio.loads(body)
    if isinstance(content, dict):
        return {f"body field {name}": value for name, value in content.items()}
    return {"body": content}


def _by_name(label: str, pairs: list[tuple[str, str]]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name, value in pairs:
        found.setdefault(f"{label} {name}", []).append(value)
    return found


class RecordedCall(BaseModel):
    package: str | None = None
    skill: str
    description: str | None = None
    validation: str | None = None
    arguments: dict[str, Any] | None = None
    context: dict[str, Any] = {}
    masked: list[str] = []
    left_out: list[str] | None = None
    confirmed: bool = False
    continued: bool = False
    repeated: bool = False
    answered_by: str | None = None
    attempts: list[Attempt] = []
    request: RecordedRequest | None = None
    reply: dict[str, Any] | None = None
    result: str | None = None
    error_code: str | None = None
    hint: str | None = None

    @property
    def outcome(self) -> str:
        """Of its own last try, whatever a fallback then made of it."""
        return (self.attempts[-1].error_code if self.attempts else self.error_code) or "success"
