"""What an operation answers: its success replies and its errors."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, cast

from openapi_pydantic import Example, Header, MediaType, Parameter, Response

from skillgen.plan.identity.names import bare_path, creates_resource, names_a_thing
from skillgen.plan.model import ReplyPlan
from skillgen.plan.schemas import SchemaView
from skillgen.plan.wording.phrases import say
from skillgen.spec.normalise import Document, OperationEntry
from skillgen.support.prose import brief
from skillgen_runtime.common.media import base_type, kind_of
from skillgen_runtime.contract import Failure, code_for
from skillgen_runtime.contract.headers import COOKIE_HEADERS, is_always_kept
from skillgen_runtime.contract.view.masking import is_secret_name
from skillgen_runtime.language import Language
from skillgen_runtime.language.words import PREPOSITIONS, singular, split, wordset
from skillgen_runtime.schema import Schema, types_in
from skillgen_runtime.schema.flatten import NOTES

# A description made only of these says no more than the status does.
_STOCK_WORDS = wordset(
    "bad request unauthorized forbidden not found resource conflict gone error errors internal server service "
    "unavailable too many requests unprocessable entity validation failed response invalid input the was is a an "
    "api apierror apinotfound apiforbiddenerror apivalidationerror format empty requires authentication unexpected "
    "rate limit exceeded http status code related to"
)
_PLAIN = (401, 429, 500, 502, 503, 504)  # the runtime's own hint says all there is to say
_MISSING = re.compile(
    r"(?i)(?:the |an? )?(?:specified |given |requested )?([a-z][a-z, ]*?)(?: with [\w ]+?)? "
    r"(?:(?:was |is |were )?not found|does(?: not|n't) exist|(?:could not|cannot) be found)\b"
)
_NO_SUCH = re.compile(
    r"(?i)(?:there is )?(?:no such|no|unknown|(?:could not|cannot|unable to) find(?: the| an?)?) "
    r"([a-z][a-z ]*?)(?: (?:with|by|for|named|matching|matches|exists?|found|is|was|were)\b|\.|$)"
)
_LEAD_IN = re.compile(r"(?i)^(404\W*)?(not found\W+(?=\w))?((returned )?(if|when) )?")
_ANY_THING = _STOCK_WORDS - {"api", "service", "server"} | wordset(
    "object item record data page result url path route endpoint id identifier name key entity element "
    "specified given requested information content match matching value"
)
_NOT_NOUNS = PREPOSITIONS | wordset("if when it this that either one no any such returned")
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
        status: min(_contents(responses[status], document, view), key=_preference)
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


def plan_errors(
    entry: OperationEntry, name: str, resource: Sequence[str], label: str, *, reads: bool, language: Language
) -> dict[int, Failure]:
    """Each declared error, and "not found" for whatever a path names, whether declared or not."""
    responses = responses_of(entry)
    statuses = {int(status) for status in responses if status.isdigit() and status >= "400"}
    errors = {}
    path = bare_path(entry)
    has_placeholder = "{" in path + entry.path.partition("?")[2]
    is_named = ("{" in path or reads) and names_a_thing(entry, resource) and not creates_resource(entry, name, resource)
    creates = entry.method == "POST" and "201" in responses  # then the conflict may lie with the new thing
    for status in sorted(statuses | ({404} if has_placeholder else set())):
        text = brief(responses[str(status)].description, 200) if status in statuses and status not in _PLAIN else ""
        meaning = "" if text.isascii() and set(split(text)) <= _STOCK_WORDS | {str(status), *resource} else text
        code, phrase = code_for(status, reads=reads), None
        thing = label
        missing = _other_missing_things(text, resource, path) if code == "NOT_FOUND" else []
        missing = [one for one in missing if not (reads and _is_listed(one, path))]
        # At /films/{id} only a film can be missing. A description that says otherwise was copied from elsewhere.
        if missing and not (reads and is_named and re.fullmatch(r"/\w+/\{id\}", path)):
            if len(missing) == 1:  # of several, any may be the one
                code, phrase = "_".join([*split(missing[0]), code]).upper(), "not found"
                thing = missing[0] if language == "en" else ""
        elif code == "NOT_FOUND" and is_named:
            code, phrase = "_".join([*resource, code]).upper(), "not found"
        elif code == "CONFLICT" and has_placeholder and is_named and not creates:
            phrase = "conflict"
        message = say(phrase, language, label=thing) if phrase and thing else None  # or the runtime's general one
        errors[status] = Failure(code, message, meaning=meaning)
    return errors


def _is_listed(thing: str, path: str) -> bool:
    """Whether the path lists such things, and so asks for none in particular."""
    last = path.rstrip("/").rpartition("/")[2]
    noun = "".join(split(last)[-1:])
    return "{" not in last and noun != singular(noun) == split(thing)[-1]


def _other_missing_things(text: str, resource: Sequence[str], path: str) -> list[str]:
    """What a 404's description says is missing, unless the resource is among those things."""
    text = _LEAD_IN.sub("", text)
    found = _NO_SUCH.match(text) or _MISSING.match(text)
    if not found or resource[-1] in map(singular, split(found[1])):
        return []
    vague = _ANY_THING | ({"api", "service", "server"} - {*map(singular, split(path))})
    things = []
    for part in re.split(r",? or |,? and |, ", found[1]):
        words = [word for word in part.split() if word.lower() not in ("id", "name", "username")]
        if not 0 < len(words) < 3 or any(singular(word.lower()) in vague | _NOT_NOUNS for word in words):
            return []
        *first, last = [word if word.isupper() else word.lower() for word in words]
        things.append(" ".join([*first, singular(last)]))
    return things
