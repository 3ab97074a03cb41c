"""One recorded call, made again against its recorded reply."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl

import httpx2
from pydantic import BaseModel

from skillgen.traces.records import Attempt
from skillgen.traces.verdicts import Difference, Names, Unreplayable
from skillgen_runtime import _json
from skillgen_runtime._fields import place
from skillgen_runtime._host import Host
from skillgen_runtime._http.endpoint import Endpoint
from skillgen_runtime._http.exchange import CUT
from skillgen_runtime._observing.file import Trace
from skillgen_runtime._observing.tracer import Tracer, short_digest
from skillgen_runtime._package import Package
from skillgen_runtime._schema import compile_schema
from skillgen_runtime._settings import Settings
from skillgen_runtime._skills import Skills
from skillgen_runtime._spec import SkillSpec
from skillgen_runtime._steps.admitting import confirm, pin, validate
from skillgen_runtime._steps.observing import attempt, observe
from skillgen_runtime._steps.reporting import envelope
from skillgen_runtime._steps.verifying import verify
from skillgen_runtime._transport import Transport
from skillgen_runtime._work import Send

_REFUSED = ("INVALID_ARGUMENTS", "MISSING_ARGUMENT")
_MOST_PARTS, _MOST_SHOWN = 4, 300


class _Reply(BaseModel):
    """`error` names the failure of an exchange that got no reply."""

    status: int = 0
    type: str = ""
    headers: dict[str, str] = {}
    text: str | None = None
    error: str | None = None


class _Request(BaseModel):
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
        body = _json.loads(self.body) if self.body and not form else None
        return found | ({f"body field {k}": v for k, v in body.items()} if isinstance(body, dict) else {"body": body})

    def __str__(self) -> str:
        return f"{self.method} {self.target} {self.body or ''}".strip()[:_MOST_SHOWN]


class _Recorded(BaseModel):
    package: str | None = None
    skill: str
    description: str | None = None
    validation: str | None = None
    arguments: dict[str, Any] | None = None
    context: dict[str, Any] = {}
    masked: list[str] = []
    confirmed: bool = False
    repeated: bool = False
    answered_by: str | None = None
    attempts: list[Attempt] = []
    request: _Request | None = None
    reply: dict[str, Any] | None = None
    result: str | None = None
    error_code: str | None = None
    hint: str | None = None

    @property
    def outcome(self) -> str:
        """Of its own last try, whatever a fallback then made of it."""
        return (self.attempts[-1].error_code if self.attempts else self.error_code) or "success"


class _Recording(Transport):
    """Answers every request with one reply, and has no client that could send one."""

    reply: dict[str, Any] | None = None
    line = b""

    def _do(self, wish: Any) -> Any:
        if not isinstance(wish, Send):
            return super()._do(wish)
        reply = _Reply.model_validate(self.reply or {"error": "ReadError"})
        if reply.error:
            unsent = reply.error.startswith(("Connect", "Pool", "Proxy"))
            return httpx2.ConnectError("") if unsent else httpx2.ReadError("")
        text = _json.dumps(self.reply["json"]) if self.reply and "json" in self.reply else reply.text or ""
        media = reply.type.partition(";")[0]
        headers = {
            name.encode(): value.encode() for name, value in (reply.headers | {"Content-Type": media}).items() if value
        }
        cut = "size" if len(content := text.encode(errors="replace")) > wish.most_bytes else ""
        return httpx2.Response(
            reply.status, headers=headers, content=content, request=wish.request, extensions={CUT: cut}
        )

    def write(self, line: bytes) -> None:
        self.line = line


class CallPlayer:
    """The new call is traced as the old one was, so that like is compared with like."""

    def __init__(self, package: Package) -> None:
        self._package, self._names, self._wire = package, Names(package), _Recording()
        settings = Settings(api=package.api, base_url="http://replay.invalid", environ={})
        host = Host(tracer=Tracer(Trace("", reply_bytes=10**9, personal=True), self._wire))
        steps = (observe, envelope, validate, pin, confirm, attempt, verify)
        self._skills = Skills({package: settings}, self._wire, host=host, steps=steps)

    def play(self, facts: dict[str, Any]) -> list[Difference]:
        old = _Recorded.model_validate(facts)
        if old.validation is None or (not old.attempts and old.error_code not in (*_REFUSED, "CONFIRMATION_REQUIRED")):
            raise Unreplayable("the host's own rules or state answered, and nothing was sent")
        if old.package != self._package.name and (old.package == "" or not self._names.is_own(old.skill)):
            raise Unreplayable("it belongs to another package")
        name = self._names.now(old.skill) or ""
        if name not in self._package.entries:
            return [Difference("regression", "result", old.skill, "The package no longer has this skill.")]
        spec = self._skills[name]
        if not isinstance(spec.handler, Endpoint):
            raise Unreplayable(
                "a hand-written skill or workflow may do anything, so only the calls it made are replayed"
            )
        if old.arguments is None:
            raise Unreplayable("its arguments were too large to keep")
        arguments = {self._names.renames.argument(name, key) or key: one for key, one in old.arguments.items()}
        self._wire.reply, self._wire.line = old.reply, b""
        self._skills.call(name, arguments, confirmed=old.confirmed, context=old.context)
        new = _Recorded.model_validate(_json.loads(self._wire.line))
        if not new.attempts and new.outcome != old.outcome and self._masking_explains(old, spec, arguments):
            raise Unreplayable("an argument no longer fits once it is masked")
        found = [*_request_changes(old, new), *_result_changes(old, new, spec)]
        if old.description and old.description != short_digest(spec.description):
            found.append(Difference("change", "description", name, "A model now reads another description of it."))
        return found

    def _masking_explains(self, old: _Recorded, spec: SkillSpec, arguments: dict[str, Any]) -> bool:
        masked = {self._names.renames.argument(spec.name, name) for name in old.masked}
        errors = list(compile_schema(spec.input_schema).iter_errors(arguments)) if masked else []
        return bool(masked) and all(error.instance_path and error.instance_path[0] in masked for error in errors)


def _request_changes(old: _Recorded, new: _Recorded) -> Iterator[Difference]:
    if not old.request or not new.request or (before := old.request.parts()) == (after := new.request.parts()):
        return
    told = [f"{part} is no longer sent" for part in before if part not in after]
    told += [f"{part} is now sent" for part in after if part not in before]
    told += [f"{part} differs" for part in before if before[part] != after.get(part, before[part])]
    message = f"The request changed: {'; '.join(told[:_MOST_PARTS])}."
    yield Difference("regression", "request", new.skill, message, f"{old.request} is now {new.request}")


def _result_changes(old: _Recorded, new: _Recorded, spec: SkillSpec) -> Iterator[Difference]:
    """A changed request is a finding even where the reply was not kept."""
    if new.attempts and not old.reply and new.outcome != old.outcome:
        if old.attempts:
            raise Unreplayable("the call ended before its request was sent")
        severity: Any = "improvement" if old.outcome in _REFUSED else "regression"
        yield Difference(severity, "result", new.skill, f"A call that ended in {old.outcome} is now sent.")
    elif new.attempts and old.reply and not {"json", "text", "error"} & old.reply.keys():
        if not any(_request_changes(old, new)):
            raise Unreplayable("its reply was a file or a stream, or too large to keep")
    elif new.outcome != old.outcome:
        if old.outcome in ("REPLY_TOO_LARGE", "NOT_CONFIGURED") or "upload" in (new.hint or ""):
            raise Unreplayable("it depends on the host's files or settings")
        severity = "improvement" if new.outcome == "success" and spec.effect == "read" else "regression"
        yield Difference(severity, "result", new.skill, f"{old.outcome} is now {new.outcome}.", new.hint or "")
    elif old.outcome == "success" and old.reply and new.reply and not old.answered_by and old.result != new.result:
        where = _first_difference(old.reply.get("json"), new.reply.get("json"), ["data"])
        yield Difference("regression", "result", new.skill, f"The result differs at {where}.")


def _first_difference(old: Any, new: Any, path: list[Any]) -> str:
    if isinstance(old, dict) and isinstance(new, dict):
        pairs = [(key, old.get(key), new.get(key)) for key in old | new]
    else:
        pairs = list(zip(range(len(old)), old, new, strict=False)) if type(old) is type(new) is list else []
    return next((_first_difference(a, b, [*path, key]) for key, a, b in pairs if a != b), place(path))
