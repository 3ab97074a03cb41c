"""Records as OpenTelemetry spans and metrics, in the GenAI conventions. Neither holds a request, argument or reply."""

from typing import Any

from opentelemetry import metrics, trace

from skillgen_runtime.tracing.spans import Facts, Span

_OPERATIONS = {"call": "execute_tool", "search": "retrieval", "route": "route", "judgment": "judge", "answer": "chat"}
_SECONDS = [0.01 * 2**power for power in range(14)]
_TOKENS = [4**power for power in range(14)]
_ON_METRICS = {
    "model": "gen_ai.request.model",
    "error_code": "error.type",
    "package": "skillgen.package",
    "version": "skillgen.version",
    "status": "skillgen.status",
    "scenario": "skillgen.scenario",
    "verdict": "skillgen.verdict",
    "good": "skillgen.good",
}
_PROVIDERS = {"gemini": "gcp.gemini", "vertex": "gcp.vertex_ai", "bedrock": "aws.bedrock"}
_ON_SPANS = ("owner", "effect", "step", "validation", "answered_by", "repeated", "alternative", "confidence", "tokens")


class Telemetry:
    """Reports to OpenTelemetry. Spans are children of the caller's, and never current: a call may change threads."""

    def __init__(self) -> None:
        self._tracer, meter = trace.get_tracer("skillgen"), metrics.get_meter("skillgen")
        self._duration = meter.create_histogram(
            "gen_ai.client.operation.duration", "s", explicit_bucket_boundaries_advisory=_SECONDS
        )
        self._events = meter.create_counter("skillgen.events", "{event}")

    def begin(self, span: Span, name: str) -> None:
        within = trace.set_span_in_context(span.parent.live) if span.parent and span.parent.live else None
        operation = _OPERATIONS.get(span.kind, span.kind)
        known = {"gen_ai.operation.name": operation, "skillgen.trace_id": span.trace_id}
        known |= {"gen_ai.tool.name": name} if name else {}
        span.live = self._tracer.start_span(f"{operation} {name}".strip(), within, attributes=known)

    def end(self, span: Span, record: Facts) -> None:
        shared = {name: record[key] for key, name in _ON_METRICS.items() if key in record}
        shared["gen_ai.operation.name"] = _OPERATIONS.get(span.kind, span.kind)
        if "skill" in record and "validation" in record:  # a name that a model made up would make a new series
            shared["gen_ai.tool.name"] = record["skill"]
        elif "skill" in record and span.kind == "route":
            shared["skillgen.skill"] = record["skill"]
        if record.get("sides"):
            shared["skillgen.side"] = min(record["sides"].values())
        if span.kind in _OPERATIONS:
            self._duration.record(record["ms"] / 1000, shared)
        else:
            self._events.add(1, shared)
        if span.live.is_recording():
            span.live.set_attributes(shared | _details(span, record))
            for number, attempt in enumerate(record.get("attempts") or ()):
                self._attempt(span, number, attempt)
            if "error_code" in record:
                span.live.set_status(trace.StatusCode.ERROR, record["error_code"])
        span.live.end()

    def _attempt(self, span: Span, number: int, attempt: Facts) -> None:
        start = span.live.start_time + int(attempt["at"] * 1e6)
        names = {"http_status": "http.response.status_code", "error_code": "error.type"}
        known = {name: attempt[key] for key, name in names.items() if key in attempt} | {"skillgen.attempt": number + 1}
        live = self._tracer.start_span(
            "attempt", trace.set_span_in_context(span.live), attributes=known, start_time=start
        )
        if "error_code" in attempt:
            live.set_status(trace.StatusCode.ERROR, attempt["error_code"])
        live.end(start + int(attempt["ms"] * 1e6))


def record_tokens(operation: str, provider: str, model: str, sent: int, received: int) -> None:
    """Reports the tokens of one reply from a model, whether or not the reply was of use."""
    usage = metrics.get_meter("skillgen").create_histogram(
        "gen_ai.client.token.usage", "{token}", explicit_bucket_boundaries_advisory=_TOKENS
    )
    labels = {
        "gen_ai.operation.name": operation,
        "gen_ai.provider.name": _PROVIDERS.get(provider, provider),
        "gen_ai.request.model": model,
    }
    usage.record(sent, labels | {"gen_ai.token.type": "input"})
    usage.record(received, labels | {"gen_ai.token.type": "output"})


def _details(span: Span, record: Facts) -> dict[str, Any]:
    found = {f"skillgen.{key}": record[key] for key in _ON_SPANS if key in record}
    if span.kind == "call":
        found |= {"gen_ai.tool.type": "extension", "gen_ai.tool.call.id": span.id}
    if "candidates" in record:
        found["skillgen.candidates"] = [one["skill"] for one in record["candidates"]]
    return found
