"""The records of a search, a route and a refused call."""

from collections.abc import Collection, Sequence
from typing import Any

from skillgen_runtime.client.registry import Registry
from skillgen_runtime.common.digests import short_digest
from skillgen_runtime.common.redaction import replace_texts
from skillgen_runtime.contract import Result
from skillgen_runtime.engine.call import LoadedSkill
from skillgen_runtime.routing.matches import Match, Route
from skillgen_runtime.tracing.scrubbing import Scrubber
from skillgen_runtime.tracing.spans import Facts
from skillgen_runtime.tracing.tracer import Tracer

_MAX_REQUEST, _MAX_CANDIDATES = 2001, 10  # a request cut at that length is still too long to route
_MAX_TEXT = 1000


def wording(candidates: Sequence[Match]) -> str:
    """Tells whether a language model would be shown the same candidates."""
    return short_digest("\n".join(sorted(f"{one.name} {one.description}" for one in candidates)))


def search_facts(scrubber: Scrubber, request: Any, found: Sequence[Match], within: Collection[str] | None) -> Facts:
    asked = str(request)[:_MAX_REQUEST]
    shown = scrubber.text(asked)
    return {
        "request": shown,
        "masked": ["request"] if shown != asked else None,
        "namespaces": [within] if isinstance(within, str) else list(within or ()) or None,
        "candidates": [{"skill": one.name, "score": one.score} for one in found[:_MAX_CANDIDATES]],
    }


def route_facts(tracer: Tracer, registry: Registry, request: Any, route: Route, within: Any) -> Facts:
    """The arguments that a model filled in show which words of the request are secret or personal."""
    scrubber = tracer.scrubber(registry.spec(route.match.name) if route.match and route.calls else None)
    calls = [scrubber.scrub(one) for one in route.calls]
    hidden = {
        str(value): str(masked[name])
        for given, masked in zip(route.calls, calls, strict=True)
        for name, value in given.items()
        if name in masked and masked[name] != value
    }
    facts = search_facts(scrubber, replace_texts(request, hidden), route.candidates, within)
    return facts | {
        "masked": ["request"] if facts["request"] != str(request)[:_MAX_REQUEST] else None,
        "status": route.status,
        "skill": route.match and route.match.name,
        "alternative": route.alternative and route.alternative.name,
        "reasons": [scrubber.text(one) for one in route.match.reasons] if route.match and not facts["masked"] else None,
        "wording": wording(route.candidates),
        "confidence": route.confidence,
        "tokens": route.tokens or None,
        "calls": calls or None,
        "missing": route.missing or None,
    }


def refusal_facts(tracer: Tracer, name: str, found: LoadedSkill | None, result: Result) -> Facts:
    """The record of a call that never reached the engine."""
    scrubber = tracer.scrubber()
    texts = {"skill": name[:80], "hint": result.hint or "", "user_message": result.user_message}
    facts: Facts = {key: scrubber.text(text[:_MAX_TEXT]) for key, text in texts.items()}
    facts |= {"status": result.status, "error_code": result.error_code, "error_kind": result.meta.error_kind}
    if found:
        spec = found.spec
        facts |= {"package": found.package, "skill": spec.name, "version": spec.version, "owner": spec.owner}
    return facts
