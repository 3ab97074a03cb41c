"""The record of a call. Its request is the one that the masked arguments make, before any credential is added."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from skillgen_runtime.common.digests import short_digest
from skillgen_runtime.common.redaction import MASK
from skillgen_runtime.contract import Result
from skillgen_runtime.engine.call import Call
from skillgen_runtime.engine.handler import handler_of
from skillgen_runtime.schema import plain
from skillgen_runtime.tracing.scrubbing import Scrubber, encode
from skillgen_runtime.tracing.spans import Facts
from skillgen_runtime.tracing.tracer import Tracer

_REFUSED = ("INVALID_ARGUMENTS", "MISSING_ARGUMENT")
MAX_TEXT = 1000
_described = lru_cache(maxsize=4096)(short_digest)


def _outline(call: Call, result: Result) -> Facts:
    """Returns the facts that hold none of a user's or an API's text."""
    spec, meta, rollout = call.spec, result.meta, call.settings.rollout
    return {
        "package": call.skill.package,
        "skill": spec.name,
        "version": spec.version,
        "owner": spec.owner,
        "effect": spec.effect,
        "sides": rollout and rollout.sides(spec.name, canary=call.settings.is_canary),
        "step": "fallback" if call.parent.is_fallback else call.parent.step,
        "validation": "passed" if call.is_validated else "failed" if result.error_code in _REFUSED else "not reached",
        "attempts": call.progress.attempts,
        "status": result.status,
        "error_code": result.error_code,
        "error_kind": meta.error_kind,
        "http_status": meta.http_status,
        "answered_by": None if meta.answered_by == "skill" else meta.answered_by,
        "repeated": meta.repeated or None,
    }


def call_facts(tracer: Tracer, call: Call, result: Result) -> Facts:
    facts = _outline(call, result)
    if not tracer.sink:
        return facts
    scrubber, max_bytes = tracer.scrubber(call.spec), tracer.options.reply_bytes
    facts["description"] = _described(call.spec.description)
    facts["request_id"] = call.caller.request_id and scrubber.text(call.caller.request_id[:200])
    facts["continued"] = bool(call.continuation) or None
    facts["confirmed"] = call.caller.confirmed is True or None
    _add_request(facts, call, scrubber, max_bytes)
    _add_reply(facts, call, result, scrubber, max_bytes)
    if result.status != "success":
        facts["user_message"] = scrubber.text(result.user_message[:MAX_TEXT])
        facts["hint"] = result.hint and scrubber.text(result.hint[:MAX_TEXT])
    if result.meta.warnings:
        facts["warnings"] = [scrubber.text(text[:MAX_TEXT]) for text in result.meta.warnings[:10]]
    return facts


def judgment_facts(tracer: Tracer, judgment: dict[str, Any]) -> Facts:
    kept = ("scenario", "verdict", "invalid_type", "intent", "confidence", "tokens")
    texts = {"judgment": judgment["id"], "note": tracer.scrubber().text(judgment["note"][:500])}
    return {key: judgment[key] for key in kept} | texts | {"ms": round(judgment["seconds"] * 1000, 2)}


def _given(call: Call) -> Any:
    """A name that the skill does not know may be a secret's, misspelt."""
    if call.is_validated:
        return call.arguments if type(call.arguments) is dict else call.arguments_as_json
    known = call.spec.input_schema["properties"]
    with suppress(ValueError):
        if isinstance(given := plain(call.arguments), Mapping):
            return {str(name)[:80]: value if name in known else MASK for name, value in given.items()}
    return None


def _add_request(facts: Facts, call: Call, scrubber: Scrubber, max_bytes: int) -> None:
    if (given := _given(call)) is None:
        return
    pins, handler = call.policy.pins if call.is_validated else {}, handler_of(call.spec)
    arguments = handler.traceable_arguments(given)
    if len(encode(arguments)) > max_bytes:
        facts["left_out"] = list(given)[:50]
        return
    arguments = scrubber.scrub(arguments)
    facts["masked"] = None if arguments == given else [key for key in given if arguments.get(key) != given[key]]
    facts["arguments"] = scrubber.embedded({key: one for key, one in arguments.items() if key not in pins})
    if pins:
        facts["context"] = {pin["context"]: arguments.get(key) for key, pin in pins.items() if "context" in pin}
    facts["request"] = handler.request_facts(call, arguments, masked=bool(facts["masked"]))


def _add_reply(facts: Facts, call: Call, result: Result, scrubber: Scrubber, max_bytes: int) -> None:
    """Adds the API's last `reply`, and as `result` a digest of the masked data."""
    facts |= handler_of(call.spec).reply_facts(call, result, scrubber, max_bytes)
    if "result" in facts or result.status != "success" or result.data is None:
        return
    if len(text := encode(result.data)) <= max_bytes:
        text = scrubber.json(content := scrubber.scrub(result.data))
        facts["data"] = None if call.exchange else scrubber.embedded(content)
    facts["result"] = short_digest(text)
