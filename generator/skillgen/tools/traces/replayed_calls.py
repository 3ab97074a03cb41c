"""One recorded call, made again against its recorded reply."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import httpx2

from skillgen.tools.traces.recorded_calls import RecordedCall, RecordedReply
from skillgen.tools.traces.verdicts import RecordedNames, ReplayDifference, Unreplayable
from skillgen_runtime.common import jsonio
from skillgen_runtime.common.digests import short_digest
from skillgen_runtime.common.flow import Flow, Send
from skillgen_runtime.common.redaction import MASK
from skillgen_runtime.contract import Result, SkillSpec
from skillgen_runtime.engine.call import Call, Caller, CallStep, Next
from skillgen_runtime.engine.engine import Engine
from skillgen_runtime.engine.host import Host
from skillgen_runtime.engine.pipeline import Steps
from skillgen_runtime.engine.steps.admission import confirm, pin, validate
from skillgen_runtime.engine.steps.reply_checks import verify
from skillgen_runtime.engine.steps.reporting import envelope
from skillgen_runtime.engine.steps.tracing import attempt, trace
from skillgen_runtime.engine.transport.blocking import Transport
from skillgen_runtime.engine.transport.exchange import CUT
from skillgen_runtime.handlers.http.endpoint import Endpoint
from skillgen_runtime.handlers.http.traced import without_paths
from skillgen_runtime.schema import place
from skillgen_runtime.tracing.file import Trace
from skillgen_runtime.tracing.spans import new_trace_id
from skillgen_runtime.tracing.tracer import Tracer

_REFUSED = ("INVALID_ARGUMENTS", "MISSING_ARGUMENT")
_MAX_PARTS = 4


class _Recording(Transport):
    """Answers every request with one reply, and has no client that could send one."""

    reply: dict[str, Any] | None = None
    line = b""

    def perform(self, action: Any) -> Any:
        if not isinstance(action, Send):
            return super().perform(action)
        reply = RecordedReply.model_validate(self.reply or {"error": "ReadError"})
        if reply.error:
            unsent = reply.error.startswith(("Connect", "Pool", "Proxy"))
            return httpx2.ConnectError("") if unsent else httpx2.ReadError("")
        text = jsonio.dumps(self.reply["json"]) if self.reply and "json" in self.reply else reply.text or ""
        media = reply.type.partition(";")[0]
        if media and not text.isascii():  # the trace holds it decoded, whatever the text declares of itself
            media += "; charset=utf-8"
        headers = {
            name.encode(): value.encode() for name, value in (reply.headers | {"Content-Type": media}).items() if value
        }
        cut = "size" if len(content := text.encode(errors="replace")) > action.max_bytes else ""
        return httpx2.Response(
            reply.status, headers=headers, content=content, request=action.request, extensions={CUT: cut}
        )

    def write(self, line: bytes) -> None:
        self.line = line


def _take_as_valid(call: Call, proceed: Next) -> Flow[Result]:
    return proceed(call._replace(arguments=dict(call.arguments), unchecked=call.arguments))


def _steps(check: CallStep, host: Host, spec: SkillSpec) -> Steps:
    confirming = confirm if spec.effect == "destructive" else None
    return [partial(trace, host.tracer), envelope, check, partial(pin, None), confirming, attempt, verify]


class CallPlayer:
    """The new call is traced as the old one was, so that like is compared with like."""

    def __init__(self, names: RecordedNames) -> None:
        self._names, self._wire = names, _Recording()
        host = Host(tracer=Tracer(Trace("", reply_bytes=10**9, personal=True), self._wire))
        self._checking = Engine(host, self._wire, partial(_steps, validate))
        self._unchecked = Engine(host, self._wire, partial(_steps, _take_as_valid))

    def play(self, facts: dict[str, Any]) -> list[ReplayDifference]:
        old = RecordedCall.model_validate(facts)
        if old.validation is None or (not old.attempts and old.error_code not in (*_REFUSED, "CONFIRMATION_REQUIRED")):
            raise Unreplayable("the host's own rules or state answered, and nothing was sent")
        if not old.package:
            raise Unreplayable("its skill was added in code, and is in no package")
        if not (package := self._names.owner(old.skill, old.package)):
            raise Unreplayable("it belongs to another package")
        renames = self._names.renames[package]
        if (name := renames.skill(old.skill)) not in package.entries:
            return [ReplayDifference("regression", "result", old.skill, "The package no longer has this skill.")]
        spec = package.spec(name)
        if not isinstance(spec.handler, Endpoint):
            raise Unreplayable(
                "a hand-written skill or workflow may do anything, so only the calls it made are replayed"
            )
        if old.arguments is None:
            raise Unreplayable(f"its arguments were {'too large to keep' if old.left_out else 'not a JSON object'}")
        if old.continued:
            raise Unreplayable("it followed a list's continuation, which a trace does not keep")
        old.arguments = {renames.argument(name, key) or key: one for key, one in old.arguments.items()}
        old.masked = [renames.argument(name, key) or key for key in old.masked]
        found = self._compare(old, f"{package.name}.{name}", spec, spec.handler, old.arguments)
        if old.description and old.description != short_digest(spec.description):
            found.append(
                ReplayDifference("change", "description", name, "A model now reads another description of it.")
            )
        return [one._replace(skill=self._names.directory.qualified(package, name)) for one in found]

    def _compare(
        self, old: RecordedCall, name: str, spec: SkillSpec, endpoint: Endpoint, given: dict[str, Any]
    ) -> list[ReplayDifference]:
        arguments = without_paths(endpoint, given) if old.reply else given
        registry = self._names.directory

        def again(engine: Engine) -> RecordedCall:
            self._wire.reply, self._wire.line = old.reply, b""
            caller = Caller(new_trace_id(), confirmed=old.confirmed, context=old.context)
            self._wire.drive(engine.call(registry.find(name), arguments, caller, registry))
            new = RecordedCall.model_validate(jsonio.loads(self._wire.line))
            if old.request and old.request.fields and new.request:
                sent = [(name, endpoint.arguments.get(name)) for name in (*arguments, *spec.policy.pins)]
                new.request.fields = [arg.name or name for name, arg in sent if arg and arg.location == "body"]
                new.request.body = None
            return new

        new, unfit = again(self._checking), "masking changed whether an argument fits"
        if new.outcome != old.outcome and old.masked:
            if old.outcome in _REFUSED and any(key in (old.hint or "") for key in old.masked):
                raise Unreplayable(unfit)
            if new.outcome == "NOT_CONFIGURED" and spec.policy.pins.keys() & old.masked:
                raise Unreplayable(unfit)
            if new.outcome in _REFUSED and _only_masks_misfit(spec, arguments, old.masked):
                # The request that the masked values make can still be compared.
                if old.request and (found := list(_request_changes(old, again(self._unchecked)))):
                    return found
                raise Unreplayable(unfit)
        found = list(_request_changes(old, new))
        try:
            found += _result_changes(old, new, spec)
        except Unreplayable:
            if not found:  # a changed request is a finding even where the result cannot be compared
                raise
        if not found and old.reply and (not old.request or old.request.fields):
            raise Unreplayable("the trace does not have the whole of its request")
        return found


def _only_masks_misfit(spec: SkillSpec, arguments: dict[str, Any], masked: list[str]) -> bool:
    errors = spec.validator.checker.errors(arguments)
    return all(error.instance_path and error.instance_path[0] in masked for error in errors)


def _judges_masked_values(spec: SkillSpec) -> bool:
    """Whether one of the user's rules reads the value of a field that a trace masks."""
    policy, scrubber = spec.policy, Tracer().scrubber(spec)
    rules = (*policy.checks.items(), *(policy.fails_when or {}).items(), *policy.may_fail_when.items())
    paths = [path.split(".") for path, asked in rules if asked not in ("required", "not_empty")]
    probes: list[Any] = [dict.fromkeys(path, "a") for path in paths]
    probes += [{holder: {key: "a"}} for path in paths for holder, key in pairwise(path)]
    return bool(scrubber.scrub(probes) != probes)


def _request_changes(old: RecordedCall, new: RecordedCall) -> Iterator[ReplayDifference]:
    if not old.request or not new.request or (before := old.request.parts()) == (after := new.request.parts()):
        return
    told = [f"{part} is no longer sent" for part in before if part not in after]
    told += [f"{part} is now sent" for part in after if part not in before]
    told += [f"{part} differs" for part in before if before[part] != after.get(part, before[part])]
    message = f"The request changed: {'; '.join(told[:_MAX_PARTS])}."
    yield ReplayDifference("regression", "request", new.skill, message, f"{old.request} is now {new.request}")


def _result_changes(old: RecordedCall, new: RecordedCall, spec: SkillSpec) -> Iterator[ReplayDifference]:
    if new.attempts and not old.reply and new.outcome != old.outcome:
        if old.attempts:
            raise Unreplayable("the call ended before its request was sent")
        severity: Any = "improvement" if old.outcome in _REFUSED else "regression"
        yield ReplayDifference(severity, "result", new.skill, f"A call that ended in {old.outcome} is now sent.")
    elif new.attempts and old.reply and not {"json", "text", "error"} & old.reply.keys():
        raise Unreplayable("its reply was a file or a stream, or too large to keep")
    elif new.outcome != old.outcome:
        if old.outcome in ("REPLY_TOO_LARGE", "NOT_CONFIGURED"):
            raise Unreplayable("it depends on the host's settings")
        if old.attempts and new.attempts and _judges_masked_values(spec):
            raise Unreplayable("a check reads a value that is masked")
        severity = "improvement" if new.outcome == "success" and spec.effect == "read" else "regression"
        yield ReplayDifference(severity, "result", new.skill, f"{old.outcome} is now {new.outcome}.", new.hint or "")
    elif old.outcome == "success" and old.reply and new.reply and not old.answered_by and old.result != new.result:
        before, after = (reply.get("json", reply.get("text")) for reply in (old.reply, new.reply))
        if before == after and MASK in jsonio.dumps(before):  # an echoed credential is removed after the digest is made
            return
        where = _first_difference(old.reply.get("json"), new.reply.get("json"), ["data"])
        yield ReplayDifference("regression", "result", new.skill, f"The result differs at {where}.")


def _first_difference(old: Any, new: Any, path: list[Any]) -> str:
    if isinstance(old, dict) and isinstance(new, dict):
        pairs = [(key, old.get(key), new.get(key)) for key in old | new]
    else:
        pairs = list(zip(range(len(old)), old, new, strict=False)) if type(old) is type(new) is list else []
    return next((_first_difference(a, b, [*path, key]) for key, a, b in pairs if a != b), place(path))
