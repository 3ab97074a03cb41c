"""A call is traced, counted as use, and held for or against its version."""

from functools import partial

from skillgen_runtime.common.flow import Flow
from skillgen_runtime.contract import Result
from skillgen_runtime.engine.call import Call, Next
from skillgen_runtime.state.usage import Usage
from skillgen_runtime.tracing.tracer import Tracer

_HOST_REFUSALS = (
    "CONFIRMATION_REQUIRED",
    "FORBIDDEN",
    "RATE_LIMITED",
    "STATE_UNAVAILABLE",
    "AUDIT_UNAVAILABLE",
    "REQUEST_ID_REUSED",
)


def reflects_on_skill(error_code: str | None, *, sent: bool, repeated: bool) -> bool:
    """Says whether a call tells how good its skill is. One that the host's own rules stopped or answered does not."""
    return not repeated and (sent or error_code not in _HOST_REFUSALS)


def count(usage: Usage, call: Call, proceed: Next) -> Flow[Result]:
    """Counts a call as a use of its skill, and for or against a canary."""
    result = yield from proceed(call)
    if not reflects_on_skill(result.error_code, sent=bool(call.progress.sent), repeated=result.meta.repeated):
        return result
    spec, package, settings = call.skill
    if (call.progress.latest or call).is_validated and not (call.parent.depth or call.parent.is_fallback):
        usage.count(f"{package}.{spec.name}")
    if settings.rollout:
        good = result.status == "success" and result.meta.answered_by == "skill"
        yield from settings.rollout.count(spec.name, canary=settings.is_canary, good=good)
    return result


def trace(tracer: Tracer, call: Call, proceed: Next) -> Flow[Result]:
    from skillgen_runtime.engine.call_facts import call_facts, judgment_facts

    trace_id, result = call.caller.trace_id, None
    span = call.progress.span = tracer.begin("call", trace_id, call.spec.name, call.parent.span)
    try:
        result = yield from proceed(call)
        if result.status == "success" and getattr(call.spec.output, "is_judgment", False):
            tracer.end(tracer.begin("judgment", trace_id, parent=span), partial(judgment_facts, tracer, result.data))
        return result
    finally:
        ended = result or Result(status="failed", error_code="INTERRUPTED", user_message="")
        last = call.progress.latest or call
        secrets = [*(last.exchange.secrets if last.exchange else last.settings.secrets()), *last.progress.echoed]
        tracer.end(span, partial(call_facts, tracer, last, ended), secrets, call.caller.user)


def attempt(call: Call, proceed: Next) -> Flow[Result]:
    """Notes each try for the trace."""
    span = call.progress.span
    assert span
    began = span.ms
    result = yield from proceed(call)
    outcome = {"http_status": result.meta.http_status, "error_code": result.error_code}
    known = {name: value for name, value in outcome.items() if value}
    call.progress.attempts.append({"at": began, "ms": round(span.ms - began, 2), **known})
    return result
