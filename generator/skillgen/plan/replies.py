"""What an operation answers when it succeeds."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, cast

from openapi_pydantic import Example, Header, MediaType, Parameter, Response

from skillgen.plan.model import ReplyPlan
from skillgen.plan.schemas import SchemaView
from skillgen.spec.normalise import Document, OperationEntry
from skillgen_runtime.common.media import base_type, kind_of
from skillgen_runtime.contract.headers import COOKIE_HEADERS, is_always_kept
from skillgen_runtime.contract.view.masking import is_secret_name
from skillgen_runtime.language.words import split, wordset
from skillgen_runtime.schema import Schema, types_in
from skillgen_runtime.schema.flatten import NOTES

_ERROR_FIELDS = wordset("code message error errors status detail details description type title fields reason")
_MAX_ENVELOPES = 3
_ENVELOPE = re.compile(
    r"(.*_)?(meta|metadata|links?|pages?|paging|pagination|cursor|count|total|offset|limit|marker|errors?|warnings?)"
    r"|(next|prev|previous|total|page|has|is|odata)(_.*)?|ok|success|status|code|msg|message|object|kind|etag|url|size"
    r"|request_id|done|iterator|incomplete_results|included|truncated|start|stat|sum|took|(count|num)_.*"
)
_WRAPPERS = wordset("data result body payload response")
_LIST_WRAPPERS = wordset("items results records entries hits rows values value list content elements objects")
_NEXT_PAGE = re.compile(r"(?i)next_?(page|token|link|cursor|marker).*")
_PLAIN_JSON = re.compile(r"(?i)application/json\s*(;\s*charset=[^;]*)?")
_SECRET_HEADER = re.compile(r"(.*-)?(session(-?id)?|sid|auth|authentication|bearer|csrf|xsrf)")
_DESCRIBED_AS_SECRET = re.compile(
    r"(?i)(\w+ ){0,3}((session|access|auth\w*|bearer|refresh|api|secret) (token|key)|session id|secret|password)\b(?!')"
)


class _ReplyMedia(NamedTuple):
    """One media type of a reply. `form` is described `json`, `any` JSON, `text` or a `file`."""

    content_type: str
    form: str
    schema: Any
    examples: Sequence[Any] = ()


def responses_of(entry: OperationEntry) -> dict[str, Response]:
    """The operation's responses, in which normalising has left no reference."""
    return cast(dict[str, Response], entry.operation.responses)


def example_values(holder: Parameter | MediaType) -> list[Any]:
    return [example.value for example in (holder.examples or {}).values() if isinstance(example, Example)]


def plan_reply(entry: OperationEntry, name: str, document: Document, view: SchemaView) -> ReplyPlan:
    responses = responses_of(entry)
    successes = sorted(status for status in responses if status[0] == "2")
    redirects = sorted(status for status in responses if status[0] == "3")
    statuses = successes or (["default"] if "default" in responses and not redirects else [])
    chosen = {
        status: _as_path_asks(min(_contents(responses[status], document, view), key=_preference), entry, document, view)
        for status in statuses
        if responses[status].content and status != "204" and entry.method != "HEAD"
    }
    if "default" in chosen and _is_error(view.flat(chosen["default"].schema)):
        del chosen["default"]  # it describes the failures, and leaves a success undescribed
    described = {status: content.schema for status, content in chosen.items() if content.form == "json"}

    schemas: dict[str, str | None] = dict.fromkeys((*statuses, *redirects))
    distinct: list[Any] = []
    for status, schema in described.items():
        first_alike = next(other for other in described if described[other] == schema)
        if first_alike == status:
            schemas[status] = view.name(schema, name, "reply", status if distinct else "")
            distinct.append(schema)
        schemas[status] = schemas[first_alike]

    status = next(iter((*described, *chosen, *statuses, *redirects)), "200")
    _, form, schema, examples = chosen.get(status, _ReplyMedia("*/*", "any", {}))
    output = {"text": "TextReply", "file": "Download"}.get(form, "AnyReply")
    if distinct:
        output = view.name({"anyOf": distinct}, name, "any reply") if len(distinct) > 1 else str(schemas[status])
    headers = _headers(responses)
    subject_fields, is_list = _subject(view.flat(schema) if form == "json" else {}, view)
    return ReplyPlan(
        schemas=schemas,
        output=output,
        accept=_for_django(_accept(chosen, responses), entry),
        status=int(status.replace("3XX", "303").replace("XX", "00").replace("default", "200")),
        documented=[*examples, *view.flat(schema).get("examples", ())],
        subject_fields=subject_fields,
        is_list=is_list,
        headers=sorted(headers),
        secret_headers=sorted(name for name, header in headers.items() if _is_secret(name, header)),
    )


def _as_path_asks(media: _ReplyMedia, entry: OperationEntry, document: Document, view: SchemaView) -> _ReplyMedia:
    """A reply with fields is JSON if the path can only end in `.json`, whatever media type it is listed under."""
    if media.form == "json" or not view.flat(media.schema).keys() & {"properties", "items"}:
        return media
    path = entry.path
    for parameter in cast(list[Parameter], entry.operation.parameters):
        if len(values := view.flat(document.schema(parameter.param_schema)).get("enum", ())) == 1:
            path = path.replace(f"{{{parameter.name}}}", str(values[0]))
    return media._replace(content_type="application/json", form="json") if path.endswith(".json") else media


def _is_error(flat: Schema) -> bool:
    """Whether a schema has an error's fields and no others."""
    fields = {"_".join(split(name)).removeprefix("error_") for name in flat.get("properties", ())}
    return fields <= _ERROR_FIELDS and ("error" in fields or {"code", "message"} <= fields)


def _subject(flat: Schema, view: SchemaView, depth: int = 0) -> tuple[list[str], bool]:
    """The fields of what a reply is about, inside any envelope, and whether it holds a list of those."""
    if depth > _MAX_ENVELOPES:
        return [], False
    if "items" in flat:
        return _own_fields(view.flat(flat["items"]), view), True
    fields = view.visible(flat).get("properties", {})
    content = [name for name in fields if not _ENVELOPE.fullmatch("_".join(split(name)))]
    if any(_NEXT_PAGE.fullmatch(name) for name in fields):
        content = [name for name in content if "properties" in view.flat(view.flat(fields[name]).get("items", {}))]
    elif not any(name.lower() in ("id", "name") for name in fields):
        content = [name for name in content if _is_wrapper(name, fields, view)][:1] or content
    if len(content) == 1 and _holds_more(inner := view.flat(fields[content[0]])) and "id" not in fields:
        return _subject(inner, view, depth + 1)
    return _own_fields(flat, view) if content else [], False


def _holds_more(flat: Schema) -> bool:
    """Whether a field is anything but one plain value."""
    options = [*flat.get("oneOf", ()), *flat.get("anyOf", ())]
    is_choice = bool(options) and all(isinstance(one, dict) and one.keys() & {"const", "enum"} for one in options)
    return not (is_choice or {*types_in(flat)} & {"string", "integer", "number", "boolean"})


def _is_wrapper(name: str, fields: Schema, view: SchemaView) -> bool:
    if name.lower() in _WRAPPERS:
        return True
    if name.lower() not in _LIST_WRAPPERS or not _holds_more(view.flat(fields[name])):
        return False
    # Beside an order's number or its customer, `items` is one more field of the order.
    others = [other for other in fields if not _ENVELOPE.fullmatch("_".join(split(other)))]
    return not any(split(other)[-1:] == ["id"] or "string" in types_in(view.flat(fields[other])) for other in others)


def _own_fields(flat: Schema, view: SchemaView) -> list[str]:
    """An object's fields. JSON:API keeps all but the id under `attributes`."""
    fields = view.visible(flat).get("properties", {})
    if "attributes" in fields and fields.keys() <= {"id", "type", "attributes", "relationships", "links", "meta"}:
        inner = view.visible(view.flat(fields["attributes"])).get("properties", ())
        return [*(fields.keys() & {"id"}), *inner]
    return list(fields)


def _accept(chosen: Mapping[str, _ReplyMedia], responses: Mapping[str, Response]) -> str | None:
    """What each success may come as. None where the runtime's own header says as much."""
    names: list[str] = []
    for status, (content_type, form, *_) in chosen.items():
        if form == "json" and ("*" in content_type or _PLAIN_JSON.fullmatch(content_type)):
            names.append("application/json")
        elif form != "file" and kind_of(content_type) == "json":
            names.append(content_type)
        else:  # Swagger 2.0 lists a file's types and its errors' together
            names += sorted(responses[status].content or (), key=lambda name: kind_of(name) == "json")
    accept = ", ".join(dict.fromkeys(names))
    if any(content.form == "json" for content in chosen.values()):
        return None if accept == "application/json" else accept
    return None if all("*" in content.content_type for content in chosen.values()) else accept


def _for_django(accept: str | None, entry: OperationEntry) -> str | None:
    """Django REST framework answers 406 unless one of its renderers is accepted, though a download uses none."""
    is_django = (entry.operation.operationId or "").endswith(("_retrieve", "_list", "_create"))
    return f"{accept}, */*;q=0.1" if is_django and accept and "json" not in accept and "*/*" not in accept else accept


def reply_fields(
    entry: OperationEntry, reply: ReplyPlan, document: Document, view: SchemaView
) -> tuple[dict[str, str | None], bool]:
    """The reply's fields with their descriptions, and whether it is a list of things."""
    status = next((status for status, name in reply.schemas.items() if name), None)
    contents = _contents(responses_of(entry)[status], document, view) if status else ()
    schemas = (view.flat(content.schema) for content in contents)
    flat = next((found for found in schemas if found.keys() & {"properties", "items"}), {})
    inner = {name: view.flat(found) for name, found in flat.get("properties", {}).items()}
    wrapped = [found for found in inner.values() if "properties" in found]
    if len(wrapped) == 1 and (len(inner) < 3 or "data" in inner):
        inner = {name: view.flat(found) for name, found in wrapped[0]["properties"].items()}
    lists = [found for found in inner.values() if "array" in types_in(found)]
    paged = len(inner) < 5 or inner.keys() & {"next", "next_page", "has_more", "offset", "limit"}
    many = "items" in flat or bool(len(lists) == 1 and paged and not entry.path.endswith("}"))
    return {name: found.get("description") for name, found in inner.items()}, many


def _headers(responses: Mapping[str, Response]) -> dict[str, Header]:
    """The declared headers, less cookies and Content-Type, which OpenAPI says to ignore."""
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
    return bool(is_password or _SECRET_HEADER.fullmatch(name) or _DESCRIBED_AS_SECRET.match(header.description or ""))


def _contents(response: Response, document: Document, view: SchemaView) -> Iterator[_ReplyMedia]:
    for content_type, media in (response.content or {}).items():
        schema = document.schema(media.media_type_schema)
        yield _ReplyMedia(content_type, _form(content_type, view.flat(schema)), schema, example_values(media))


def _form(content_type: str, flat: Schema) -> str:
    kind, is_any = kind_of(content_type), base_type(content_type) == "*/*"
    if flat.get("format") == "binary" and kind != "text":
        return "file"
    if kind == "json" or (is_any and types_in(flat) != ["string"]):
        return "json" if flat.keys() - {*NOTES} else "any"
    if kind in ("binary", "multipart"):
        return "text" if is_any else "file"
    return "any" if kind == "lines" else "text"


def _preference(content: _ReplyMedia) -> tuple[int, bool]:
    return ("json", "any", "text", "file").index(content.form), base_type(content.content_type) != "application/json"
