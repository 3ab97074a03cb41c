"""What replay reads of a call's record."""

from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl

from pydantic import BaseModel

from skillgen.traces.records import Attempt
from skillgen_runtime import _json

_MOST_SHOWN = 300


class Reply(BaseModel):
    """`error` names the failure of an exchange that got no reply."""

    status: int = 0
    type: str = ""
    headers: dict[str, str] = {}
    text: str | None = None
    error: str | None = None


class Request(BaseModel):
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
        form = "x-www-form" in found.get("header content-type", "")
        for label, text in (("query", query), ("body field", self.body or "" if form else "")):
            for name, value in parse_qsl(text, keep_blank_values=True):
                found.setdefault(f"{label} {name}", []).append(value)
        body: Any = None if form else self.body
        with suppress(ValueError):  # an uploaded file need not be the JSON that its name says
            body = body and _json.loads(body)
        return found | ({f"body field {k}": v for k, v in body.items()} if isinstance(body, dict) else {"body": body})

    def __str__(self) -> str:
        return f"{self.method} {self.target} {self.body or ''}".strip()[:_MOST_SHOWN]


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
    repeated: bool = False
    answered_by: str | None = None
    attempts: list[Attempt] = []
    request: Request | None = None
    reply: dict[str, Any] | None = None
    result: str | None = None
    error_code: str | None = None
    hint: str | None = None

    @property
    def outcome(self) -> str:
        """Of its own last try, whatever a fallback then made of it."""
        return (self.attempts[-1].error_code if self.attempts else self.error_code) or "success"
