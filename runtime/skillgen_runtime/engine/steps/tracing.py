"""A call is traced, counted as use, and held for or against its version."""

from skillgen_runtime.client.canary.guard import says_anything
from skillgen_runtime.common.flow import Flow
from skillgen_runtime.contract.result import Result
from skillgen_runtime.engine.call import Call, Next, only_if
from skillgen_runtime.tracing.calls import call_facts


def observe(call: Call, proceed: Next) -> Flow[Result]:
    result = yield from _traced(call, proceed) if call.host.tracer.on else proceed()
    if not says_anything(result.error_code, sent=bool(call.sent), repeated=result.meta.repeated):
        return result
    if call.admitted and not (call.depth or call.standing_in):
        call.host.usage.count(f"{call.package}.{call.spec.name}")
    if rollout := call.settings.rollout:
        good = result.status == "success" and result.meta.answered_by == "skill"
        yield from rollout.count(call.spec.name, canary=call.settings.is_canary, good=good)
    return result


def _traced(call: Call, proceed: Next) -> Flow[Result]:
    tracer, result = call.host.tracer, None
    span = call.span = tracer.begin("call", call.trace_id, call.spec.name, call.span)
    call.attempts, call.exchange = [], None
    try:
        result = yield from proceed()
        if result.status == "success" and getattr(call.spec.output, "_is_judgment", False):
            _judged(call, result)
        return result
    finally:
        ended = result or Result(status="failed", error_code="INTERRUPTED", user_message="")
        secrets = call.exchange.secrets if call.exchange else call.settings.secrets()
        tracer.end(span, lambda: call_facts(call, ended), [*secrets, *call.echoed], call.user)


def _judged(call: Call, result: Result) -> None:
    from skillgen_runtime.client.trace_records import judgment_facts

    tracer = call.host.tracer
    tracer.end(tracer.begin("judgment", call.trace_id, parent=call.span), lambda: judgment_facts(tracer, result.data))


@only_if(lambda call: call.span)
def attempt(call: Call, proceed: Next) -> Flow[Result]:
    assert call.span
    began = call.span.ms
    result = yield from proceed()
    facts: dict[str, object] = {"at": began, "ms": round(call.span.ms - began, 2)}
    call.attempts.append(facts)
    if result.meta.http_status:
        facts["http_status"] = result.meta.http_status
    if result.error_code:
        facts["error_code"] = result.error_code
    return result
