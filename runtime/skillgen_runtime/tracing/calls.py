"""The record of a call. Its request is the one that the masked arguments make, before any credential is added."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

import httpx2

from skillgen_runtime.common.digests import short_digest
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.media import essence, kind_of
from skillgen_runtime.contract.result import Result
from skillgen_runtime.contract.view.masking import MASK
from skillgen_runtime.engine.call import Call, LoadedSkill
from skillgen_runtime.engine.transport.exchange import CUT
from skillgen_runtime.handlers.http import replies
from skillgen_runtime.handlers.http.endpoint import Endpoint
from skillgen_runtime.handlers.http.request import UnsignedRequest, build_request
from skillgen_runtime.schema.validator import plain
from skillgen_runtime.tracing.scrubbing import Scrubber, encode
from skillgen_runtime.tracing.tracer import Facts, Tracer
from skillgen_runtime.tracing.uploads import without_content, without_paths

BOUNDARY = "skillgen-part"  # in place of the random one of a multipart body
_REFUSED = ("INVALID_ARGUMENTS", "MISSING_ARGUMENT")
_DECIDING_HEADERS = ("Location", "Retry-After", "X-RateLimit-Remaining")
_PROSE = ("text/plain", "text/html", "application/json", "")  # in a table or a file, nothing tells what is personal
_MAX_TEXT = 1000
_described = lru_cache(maxsize=4096)(short_digest)


def outline(call: Call, result: Result) -> Facts:
    """What holds none of a user's or an API's text."""
    spec, meta, rollout = call.spec, result.meta, call.settings.rollout
    return {
        "package": call.package,
        "skill": spec.name,
        "version": spec.version,
        "owner": spec.owner,
        "effect": spec.effect,
        "sides": rollout and rollout.sides(spec.name, canary=call.settings.is_canary),
        "step": "fallback" if call.standing_in else call.step,
        "validation": "passed" if call.admitted else "failed" if result.error_code in _REFUSED else "not reached",
        "attempts": call.attempts,
        "status": result.status,
        "error_code": result.error_code,
        "error_kind": meta.error_kind,
        "http_status": meta.http_status,
        "answered_by": None if meta.answered_by == "skill" else meta.answered_by,
        "repeated": meta.repeated or None,
    }


def call_facts(call: Call, result: Result) -> Facts:
    tracer, facts = call.host.tracer, outline(call, result)
    if not tracer.sink:
        return facts
    scrubber, most = tracer.scrubber(call.spec), tracer.options.reply_bytes
    facts["description"] = _described(call.spec.description)
    facts["request_id"] = call.request_id and scrubber.text(call.request_id[:200])
    facts["continued"] = bool(call.continuation) or None
    facts["confirmed"] = call.confirmed is True or None
    _add_request(facts, call, scrubber, most)
    _add_reply(facts, call, result, scrubber, most)
    if result.status != "success":
        facts["user_message"] = scrubber.text(result.user_message[:_MAX_TEXT])
        facts["hint"] = result.hint and scrubber.text(result.hint[:_MAX_TEXT])
    if result.meta.warnings:
        facts["warnings"] = [scrubber.text(text[:_MAX_TEXT]) for text in result.meta.warnings[:10]]
    return facts


def refusal_facts(tracer: Tracer, name: str, found: LoadedSkill | None, result: Result) -> Facts:
    """Of a call that never took the call path."""
    scrubber = tracer.scrubber()
    said = {"skill": name[:80], "hint": result.hint or "", "user_message": result.user_message}
    known = {}
    if found:
        known = {
            "package": found.package,
            "skill": found.spec.name,
            "version": found.spec.version,
            "owner": found.spec.owner,
        }
    outcome = {"status": result.status, "error_code": result.error_code, "error_kind": result.meta.error_kind}
    return {key: scrubber.text(text[:_MAX_TEXT]) for key, text in said.items()} | outcome | known


def _given(call: Call) -> Any:
    """A name that the skill does not know may be a secret's, misspelt."""
    if call.admitted:
        return call.arguments if type(call.arguments) is dict else call.arguments_as_json
    known = call.spec.input_schema["properties"]
    with suppress(ValueError):
        if isinstance(given := plain(call.arguments), Mapping):
            return {str(name)[:80]: value if name in known else MASK for name, value in given.items()}
    return None


@lru_cache(maxsize=4096)
def _cookies(endpoint: Endpoint) -> list[str]:
    return [name for name, arg in endpoint.arguments.items() if arg.location == "cookie"]


def _blanked(endpoint: Endpoint, arguments: dict[str, Any]) -> dict[str, Any]:
    """Without the value of a cookie or the content of a file, whatever it is called."""
    if cookies := _cookies(endpoint):
        arguments = arguments | {name: MASK for name in cookies if isinstance(arguments.get(name), str)}
    return without_content(endpoint, arguments)


def _add_request(facts: Facts, call: Call, scrubber: Scrubber, most: int) -> None:
    if (given := _given(call)) is None:
        return
    pins, endpoint = call.policy.pins if call.admitted else {}, call.spec.handler
    arguments = _blanked(endpoint, given) if isinstance(endpoint, Endpoint) else given
    if len(encode(arguments)) > most:
        facts["left_out"] = list(given)[:50]
        return
    arguments = scrubber.scrub(arguments)
    facts["masked"] = masked = (
        None if arguments == given else [key for key in given if arguments.get(key) != given[key]]
    )
    facts["arguments"] = scrubber.embedded(
        {key: one for key, one in arguments.items() if key not in pins} if pins else arguments
    )
    if pins:
        facts["context"] = {pin["context"]: arguments.get(key) for key, pin in pins.items() if "context" in pin}
    if isinstance(endpoint, Endpoint) and call.exchange and not call.continuation:  # a link's text is not masked
        facts["request"] = _request(call, endpoint, arguments, call.exchange.draft, remake=bool(masked or call.key))


def _request(call: Call, endpoint: Endpoint, arguments: Any, draft: UnsignedRequest, *, remake: bool) -> Facts | None:
    """A body that is not JSON or a form is always made anew, so that it holds no file's content."""
    media = draft.headers.get("Content-Type", "").partition(";")[0]
    if media and endpoint.body and (endpoint.body.file or kind_of(media) not in ("json", "form")):
        arguments, remake = without_paths(endpoint, arguments), True
    if remake:
        try:
            draft = build_request(endpoint, replace(call, arguments=arguments, key=None))
        except Refusal:
            return None
    query = "&".join(draft.query[bool(draft.base_query) :])
    request: Facts = {"method": draft.method, "target": f"{draft.path}?{query}" if query else draft.path}
    if len(draft.headers) > 1:
        headers = {name: value for name, value in draft.headers.items() if name != "Accept"}
        request["headers"] = headers | ({"Content-Type": media} if media else {})
    if draft.cookies:
        request["cookies"] = [unquote(pair.partition("=")[0]) for pair in draft.cookies]
    if draft.content is not None:
        body, boundary = draft.content.decode(errors="replace"), draft.headers["Content-Type"].partition("boundary=")[2]
        request["body"] = body.replace(boundary, BOUNDARY) if boundary else body
    return request


def _add_reply(facts: Facts, call: Call, result: Result, scrubber: Scrubber, most: int) -> None:
    """`reply` is the API's last answer, and `result` a digest of the data as masked."""
    response = call.exchange and call.exchange.response
    own = result.status == "success" and result.meta.answered_by == "skill"
    if isinstance(response, httpx2.Response):
        media = response.headers.get("Content-Type", "")
        facts["reply"] = reply = {"status": response.status_code, "type": media[:200], "bytes": len(response.content)}
        if not response.is_success:
            found = ((name, response.headers.get(name)) for name in _DECIDING_HEADERS)
            reply["headers"] = {name: scrubber.text(value[:_MAX_TEXT]) for name, value in found if value}
        kind = kind_of(media)
        if not response.content:
            reply["text"] = ""
        elif len(response.content) <= most and not response.extensions.get(CUT):
            if own and kind == "json" and isinstance(result.data, dict | list) and response.is_success:
                content = scrubber.scrub(result.data)
                reply["json"], facts["result"] = scrubber.embedded(content), short_digest(scrubber.json(content))
                return
            decoded = replies.read(response, media, expects_json=True)
            content = decoded.data
            if decoded.form == "json":
                reply["json"] = scrubber.embedded(scrubber.scrub(content))
            elif isinstance(content, str) and (kind == "xml" or essence(media) in _PROSE or scrubber.keeps_personal):
                reply["text"] = scrubber.text(content)
    elif response:
        facts["reply"] = {"error": type(response).__name__}
    if result.status != "success" or result.data is None:
        return
    if isinstance(response, httpx2.Response) and len(response.content) > most:
        facts["result"] = short_digest(response.content)
        return
    if len(text := encode(result.data)) <= most:
        text = scrubber.json(content := scrubber.scrub(result.data))
        facts["data"] = None if call.exchange else scrubber.embedded(content)
    facts["result"] = short_digest(text)
