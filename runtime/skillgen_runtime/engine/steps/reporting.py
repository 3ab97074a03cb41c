"""What is told of a call: to its caller, to the audit record, and to a person."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from skillgen_runtime.common.flow import Flow
from skillgen_runtime.contract import Result
from skillgen_runtime.contract.outcomes import message_key
from skillgen_runtime.engine.call import Call, Next
from skillgen_runtime.engine.host import Handoff


def envelope(call: Call, proceed: Next) -> Flow[Result]:
    result = yield from proceed(call)
    level = result.meta.answered_by
    spec = (level == "fallback" and call.fallback) or call.spec
    fixed = call.policy.fallback_message if level == "message" else None
    if message := fixed or spec.user_messages.get(message_key(result)):
        result.user_message = message
    result.meta.trace_id = call.caller.trace_id
    if call.progress.write_id or result.meta.write_id:
        result.meta.write_id = call.progress.write_id if result.error_code == "OUTCOME_UNKNOWN" else None
    view = replace(spec.view, echoed=tuple(call.progress.echoed)) if call.progress.echoed else spec.view
    details = result.details
    details.output, details.view, details.wrote = spec.output, view, not call.reads
    details.written = None if call.reads else call.arguments
    return result


def announce(require_record: Callable[..., Flow[None]], call: Call, proceed: Next) -> Flow[Result]:
    """Puts a write on the audit record before it is sent, in case the process does not live to tell its end."""
    yield from require_record("begun", **_facts(call))
    return (yield from proceed(call))


def audit(record: Callable[..., Flow[bool]], call: Call, proceed: Next) -> Flow[Result]:
    result = yield from proceed(call)
    meta, refused = result.meta, result.status != "success" and not call.progress.sent
    if refused or not call.reads or call.spec.security.audit:
        event = "repeated" if meta.repeated else "refused" if refused else "finished"
        outcome = {"status": result.status, "error_code": result.error_code, "http_status": meta.http_status}
        yield from record(event, **_facts(call.progress.latest or call), **outcome)
    return result


def hand_off(notify: Callable[[Handoff], Flow[None]], call: Call, proceed: Next) -> Flow[Result]:
    """Tells a person of a conflict, or of a write whose outcome is unknown."""
    result = yield from proceed(call)
    unknown = result.error_code == "OUTCOME_UNKNOWN"
    if (unknown or result.meta.error_kind == "conflict") and not (result.meta.repeated or call.parent.is_fallback):
        handoff = Handoff(
            reason="outcome_unknown" if unknown else "conflict",
            skill=call.spec.name,
            arguments=(call.progress.latest or call).recordable_arguments,
            user=call.caller.user,
            request_id=call.caller.request_id,
            result=result.for_model(),
        )
        yield from notify(handoff)
    return result


def _facts(call: Call) -> dict[str, Any]:
    return {
        "package": call.skill.package,
        "skill": call.spec.name,
        "effect": call.spec.effect,
        "user": call.caller.user,
        "request_id": call.caller.request_id,
        "trace_id": call.caller.trace_id,
        "write_id": call.progress.write_id,
        "confirmed": call.caller.confirmed is True,
        "arguments": call.recordable_arguments,
    }
