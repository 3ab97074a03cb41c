"""An operation's request and reply as a trace keeps them: with no credential, cookie or file's content."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import PurePath
from typing import Any
from urllib.parse import unquote

import httpx2

from skillgen_runtime.common.digests import short_digest
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.media import base_type, kind_of
from skillgen_runtime.common.redaction import MASK
from skillgen_runtime.contract import Result
from skillgen_runtime.contract.models import is_download
from skillgen_runtime.engine.call import Call
from skillgen_runtime.engine.call_facts import MAX_TEXT
from skillgen_runtime.engine.transport.exchange import CUT
from skillgen_runtime.handlers.http import replies
from skillgen_runtime.handlers.http.operation import HttpOperation
from skillgen_runtime.handlers.http.request import build_request
from skillgen_runtime.tracing.scrubbing import Scrubber
from skillgen_runtime.tracing.spans import Facts

BOUNDARY = "skillgen-part"  # in place of the random one of a multipart body
_DECIDING_HEADERS = ("Location", "Retry-After", "X-RateLimit-Remaining")
_PROSE = ("text/plain", "text/html", "application/json", "")  # in a table or a file, nothing tells what is personal


def request_facts(endpoint: HttpOperation, call: Call, arguments: Any, *, masked: bool) -> Facts | None:
    """Describes the request. A body that is not JSON or a form is made anew, so that it holds no file's content."""
    if not call.exchange or call.continuation:  # a link's text is not masked
        return None
    draft, remake = call.exchange.draft, masked or bool(call.idempotency_key)
    media = draft.headers.get("Content-Type", "").partition(";")[0]
    if media and endpoint.body and (endpoint.body.file or kind_of(media) not in ("json", "form")):
        arguments, remake = without_paths(endpoint, arguments), True
    if remake:
        try:
            draft = build_request(endpoint, call._replace(arguments=arguments, idempotency_key=None))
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


def reply_facts(call: Call, result: Result, scrubber: Scrubber, max_bytes: int) -> Facts:
    """Describes the last reply. Where the reply is the result, that gets its digest here."""
    response = call.exchange and call.exchange.response
    if not isinstance(response, httpx2.Response):
        return {"reply": {"error": type(response).__name__}} if response else {}
    media = response.headers.get("Content-Type", "")
    reply: Facts = {"status": response.status_code, "type": media[:200], "bytes": len(response.content)}
    facts: Facts = {"reply": reply}
    if not response.is_success:
        found = ((name, response.headers.get(name)) for name in _DECIDING_HEADERS)
        reply["headers"] = {name: scrubber.text(value[:MAX_TEXT]) for name, value in found if value}
    kind, succeeded = kind_of(media), result.status == "success"
    is_result = succeeded and result.meta.answered_by == "skill" and response.is_success
    is_text_or_file = is_result and media and (isinstance(result.data, str) or is_download(result.data))
    if not response.content:
        reply["text"] = ""
    elif len(response.content) > max_bytes:
        if succeeded and result.data is not None:
            facts["result"] = short_digest(response.content)
    elif response.extensions.get(CUT):
        return facts
    elif is_result and kind == "json" and isinstance(result.data, dict | list):
        content = scrubber.scrub(result.data)
        reply["json"], facts["result"] = scrubber.embedded(content), short_digest(scrubber.json(content))
    elif (decoded := replies.read(response, media, expects_json=not is_text_or_file)).form in ("json", "values"):
        reply["json"] = scrubber.embedded(scrubber.scrub(decoded.data))
    elif isinstance(decoded.data, str) and (kind == "xml" or base_type(media) in _PROSE or scrubber.keeps_personal):
        reply["text"] = scrubber.text(decoded.data)
    return facts


@lru_cache(maxsize=4096)
def _cookies(endpoint: HttpOperation) -> list[str]:
    return [name for name, arg in endpoint.arguments.items() if arg.location == "cookie"]


def without_content(endpoint: HttpOperation, arguments: dict[str, Any]) -> dict[str, Any]:
    """Removes the value of each cookie and the content of each file, whatever it is called."""
    if cookies := _cookies(endpoint):
        arguments = arguments | {name: MASK for name in cookies if isinstance(arguments.get(name), str)}
    return _each_file(endpoint, arguments, _emptied)


def without_paths(endpoint: HttpOperation, arguments: dict[str, Any]) -> dict[str, Any]:
    """An empty file of the same name stands in for each that is given by path, so that none is read."""
    return _each_file(endpoint, arguments, _unread)


def _each_file(endpoint: HttpOperation, arguments: dict[str, Any], change: Callable[[Any], Any]) -> dict[str, Any]:
    if not (body := endpoint.body) or not (body.file or body.parts):
        return arguments
    files = {name for name, part in body.parts.items() if part.file}
    found = dict(arguments)
    for name, arg in endpoint.arguments.items():
        if name not in found or arg.location != "body":
            continue
        if body.file or arg.name in files:
            found[name] = change(found[name])
        elif arg.name is None and isinstance(found[name], dict):
            found[name] = {key: change(one) if key in files else one for key, one in found[name].items()}
        elif arg.name is None and isinstance(found[name], list):
            found[name] = [change(one) if str(index) in files else one for index, one in enumerate(found[name])]
    return found


def _emptied(file: Any) -> Any:
    if isinstance(file, list):
        return list(map(_emptied, file))
    if isinstance(file, dict):
        return {key: one if key in ("path", "filename", "content_type") else _emptied(one) for key, one in file.items()}
    return "" if isinstance(file, str) else file


def _unread(file: Any) -> Any:
    if isinstance(file, list):
        return list(map(_unread, file))
    if not isinstance(file, dict) or not isinstance(file.get("path"), str):
        return file
    rest = {key: value for key, value in file.items() if key != "path"}
    return {"text": "", "filename": PurePath(file["path"]).name} | rest
