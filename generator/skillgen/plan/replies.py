"""What an operation answers: its success replies and its errors."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, cast

from openapi_pydantic import Example, Header, MediaType, Response

from skillgen.plan.model import ReplyPlan
from skillgen.plan.phrases import about
from skillgen.plan.schemas import SchemaView
from skillgen.spec.normalise import Document, OperationEntry
from skillgen.support.prose import brief
from skillgen_runtime.common.media import essence, kind_of
from skillgen_runtime.contract.headers import COOKIE_HEADERS, is_always_kept
from skillgen_runtime.contract.outcomes import code_for
from skillgen_runtime.contract.view.masking import is_secret_name
from skillgen_runtime.contract.wire import Failure
from skillgen_runtime.language.languages import Language
from skillgen_runtime.language.words import split, wordset
from skillgen_runtime.schema.core import types_in
from skillgen_runtime.schema.flatten import NOTES

# A description made only of these says no more than the status does.
_STOCK_WORDS = wordset(
    "bad request unauthorized forbidden not found resource conflict gone error errors internal server service "
    "unavailable too many requests unprocessable entity validation failed response invalid input the was is a an "
    "api apierror apinotfound apiforbiddenerror apivalidationerror format empty requires authentication unexpected "
    "rate limit exceeded http status code related to"
)
_PLAIN = (401, 429, 500, 502, 503, 504)  # the runtime's own hint says all there is to say
_SECRET_HEADER = re.compile(r"(.*-)?(session(-?id)?|sid|auth|authentication|bearer|csrf|xsrf)")
_SAID_TO_BE_SECRET = re.compile(
    r"(?i)(\w+ ){0,3}((session|access|auth\w*|bearer|refresh|api|secret) (token|key)|session id|secret|password)\b(?!')"
)


def plan_reply(entry: OperationEntry, name: str, document: Document, view: SchemaView) -> ReplyPlan:
    responses = cast(dict[str, Response], entry.operation.responses)
    successes = sorted(status for status in responses if status[0] == "2")
    redirects = sorted(status for status in responses if status[0] == "3")
    statuses = successes or (["default"] if "default" in responses and not redirects else [])
    chosen = {status: _best(responses[status].content or {}, document, view) for status in statuses}
    chosen = {s: found for s, found in chosen.items() if s != "204" and entry.method != "HEAD"}
    described = {status: found for status, found in chosen.items() if found and found[2] == "json"}

    schemas: dict[str, str | None] = dict.fromkeys((*statuses, *redirects))
    distinct: list[Any] = []
    for status, (_, media, _) in described.items():
        schema = document.schema(media.media_type_schema)
        twin = next(
            (other for other in described if schemas[other] and _same(described[other][1], schema, document)), None
        )
        schemas[status] = schemas[twin] if twin else view.name(schema, name, "reply", status if distinct else "")
        distinct += [] if twin else [schema]

    first = next(iter(described), None) or next((s for s, found in chosen.items() if found), None)
    content_type, media, shape = (chosen[first] if first else None) or ("*/*", MediaType(), "any")
    output = {"text": "TextReply", "file": "Download"}.get(shape, "AnyReply")
    if distinct:
        output = view.name({"anyOf": distinct}, name, "any reply") if len(distinct) > 1 else str(schemas[first or ""])
    usual = "application/json" if distinct else "*/*"
    status = first or next(iter((*statuses, *redirects)), "200")
    headers = _headers(responses)
    return ReplyPlan(
        schemas=schemas,
        output=output,
        accept=None
        if "*" in content_type or essence(content_type) == usual
        else _accept(responses[status], content_type),
        status=int(status.replace("3XX", "303").replace("XX", "00").replace("default", "200")),
        documented=[
            *(found.value for found in (media.examples or {}).values() if isinstance(found, Example)),
            *view.flat(document.schema(media.media_type_schema)).get("examples", ()),
        ],
        headers=sorted(headers),
        secret_headers=sorted(name for name, header in headers.items() if _is_secret(name, header)),
    )


def _headers(responses: Mapping[str, Response]) -> dict[str, Header]:
    """OpenAPI has a declared Content-Type ignored."""
    return {
        name: cast(Header, header)
        for status in sorted(responses, reverse=True)
        for name, header in (responses[status].headers or {}).items()
        if name not in (*COOKIE_HEADERS, "content-type")
    }


def _is_secret(name: str, header: Header) -> bool:
    if is_secret_name(name) or is_always_kept(name):
        return False
    is_password = (header.model_extra or {}).get("x-password")
    return bool(is_password or _SECRET_HEADER.fullmatch(name) or _SAID_TO_BE_SECRET.match(header.description or ""))


def _same(media: MediaType, schema: Any, document: Document) -> bool:
    return bool(document.schema(media.media_type_schema) == schema)


def _accept(response: Response, chosen: str) -> str:
    return chosen if kind_of(chosen) == "json" else ", ".join(response.content or ())


def _best(content: Mapping[str, MediaType], document: Document, view: SchemaView) -> tuple[str, MediaType, str] | None:
    """The media type to ask for, and what comes: described `json`, `any` JSON, `text` or a `file`."""

    def shape(content_type: str) -> str:
        flat, kind = view.flat(document.schema(content[content_type].media_type_schema)), kind_of(content_type)
        described, is_string = flat.keys() - {*NOTES}, types_in(flat) == ["string"]
        if flat.get("format") == "binary" and kind != "text":
            return "file"
        if kind == "json" or (essence(content_type) == "*/*" and not is_string):
            return "json" if described else "any"
        if kind in ("binary", "multipart"):
            return "text" if essence(content_type) == "*/*" else "file"
        return "any" if kind == "lines" else "text"

    order = ("json", "any", "text", "file")
    best = min(content, key=lambda one: (order.index(shape(one)), essence(one) != "application/json"), default=None)
    return None if best is None else (best, content[best], shape(best))


def plan_errors(
    entry: OperationEntry, resource: Sequence[str], label: str, *, reads: bool, language: Language
) -> dict[int, Failure]:
    """Each declared error, and "not found" for whatever a path names, whether declared or not."""
    responses = cast(dict[str, Response], entry.operation.responses)
    statuses = {int(status) for status in responses if status.isdigit() and status >= "400"}
    errors = {}
    creates = entry.method == "POST" and "201" in responses  # then the conflict may lie with the new thing
    for status in sorted(statuses | ({404} if "{" in entry.path else set())):
        said = brief(responses[str(status)].description, 200) if status in statuses and status not in _PLAIN else ""
        meaning = "" if said.isascii() and set(split(said)) <= _STOCK_WORDS | {str(status), *resource} else said
        code = code_for(status, reads=reads)
        if code == "NOT_FOUND" and (reads or "{" in entry.path):
            errors[status] = Failure(
                "_".join([*resource, code]).upper(), about("not found", label, language), meaning=meaning
            )
        else:
            named = code == "CONFLICT" and "{" in entry.path and not creates
            errors[status] = Failure(code, about("conflict", label, language) if named else None, meaning=meaning)
    return errors
