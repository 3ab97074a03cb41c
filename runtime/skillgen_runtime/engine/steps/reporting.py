"""What is told of a call: to its caller, to the audit record, and to a person."""

from typing import Any

from skillgen_runtime.common.flow import Flow
from skillgen_runtime.contract.outcomes import message_key
from skillgen_runtime.contract.result import Result
from skillgen_runtime.contract.view.model_view import ModelView
from skillgen_runtime.engine.call import Call, Next, only_if
from skillgen_runtime.engine.host import Handoff


def envelope(call: Call, proceed: Next) -> Flow[Result]:
    result = yield from proceed()
    level = result.meta.answered_by
    spec = call.sibling(call.policy.fallback) if level == "fallback" and call.policy.fallback else call.spec
    fixed = call.policy.fallback_message if level == "message" else None
    if message := fixed or spec.user_messages.get(message_key(result)):
        result.user_message = message
    result.meta.trace_id = call.trace_id
    if call.write_id or result.meta.write_id:
        result.meta.write_id = call.write_id if result.error_code == "OUTCOME_UNKNOWN" else None
    view = ModelView(spec.policy, spec._narrowing, tuple(call.echoed)) if call.echoed else spec._view
    result._describe(spec.output, view, wrote=not call.reads)
    return result


@only_if(lambda call: not call.reads and call.host.audits)
def announce(call: Call, proceed: Next) -> Flow[Result]:
    """A write is on the audit record before it is sent, in case the process does not live to tell its end."""
    yield from call.host.require_record("begun", **_facts(call))
    return (yield from proceed())


@only_if(lambda call: call.host.on_handoff or call.host.audits)
def report(call: Call, proceed: Next) -> Flow[Result]:
    result = yield from proceed()
    meta, refused = result.meta, result.status != "success" and not call.sent
    if call.host.audits and (refused or not call.reads or call.spec.security.audit):
        event = "repeated" if meta.repeated else "refused" if refused else "finished"
        outcome = {"status": result.status, "error_code": result.error_code, "http_status": meta.http_status}
        yield from call.host.record(event, **_facts(call), **outcome)
    unknown = result.error_code == "OUTCOME_UNKNOWN"
    if (
        call.host.on_handoff
        and (unknown or meta.error_kind == "conflict")
        and not (meta.repeated or call.standing_in or call.resumes)
    ):
        handoff = Handoff(
            reason="outcome_unknown" if unknown else "conflict",
            skill=call.spec.name,
            arguments=call.recordable_arguments,
            user=call.user,
            request_id=call.request_id,
            result=result.for_model(),
        )
        yield from call.host.hand_off(handoff)
    return result


def _facts(call: Call) -> dict[str, Any]:
    return {
        "package": call.package,
        "skill": call.spec.name,
        "effect": call.spec.effect,
        "user": call.user,
        "request_id": call.request_id,
        "trace_id": call.trace_id,
        "write_id": call.write_id,
        "confirmed": call.confirmed is True,
        "arguments": call.recordable_arguments,
    }
