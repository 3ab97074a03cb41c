"""Plumbing is no argument: what the API requires is pinned to the document's value, and the rest is left out."""

import re
from typing import Any, cast

from openapi_pydantic import Response

from skillgen.plan.identity.names import bare_path
from skillgen.plan.identity.naming import SkillIdentity
from skillgen.plan.model import RequestPlan
from skillgen.plan.request.pins import without_arguments
from skillgen.plan.schemas import SchemaView
from skillgen.project.overrides import Overrides
from skillgen.spec.normalise import Document, OperationEntry
from skillgen_runtime.common.jsonio import dumps
from skillgen_runtime.contract import Arg
from skillgen_runtime.language.plumbing import Kind, plumbing_kind
from skillgen_runtime.language.words import split, wordset
from skillgen_runtime.schema import Definitions, Schema, compile_schema, from_text
from skillgen_runtime.schema.flatten import flatten, without_null

_API_VERSION_NAME = re.compile(r"(x |ms |\w+ (?=api))*(api|accept|ms) ?version")
_API_VERSION_TEXT = re.compile(
    r"(?i)\b(api|protocol)[ -]version\b|\bversion (number |date )?of (the|this|our) ([\w.-]+ ){0,3}(api|protocol)\b"
)
_IS_DATA = re.compile(r"(?i)\bfilter|idempoten|duplicate|\bonly (return|show|list)|\b(look ?up|search for|to verify)\b")
_SIGNS_THE_REQUEST = re.compile(
    r"(?i)^(?=.*\b(request|call|parameters)\b).*(hmac|hash|sha-?\d|md5|secret)|\b(request|api) signature"
    r"|\bsignature (of|for) (the |this |each )?(request|call)\b"
)
_DESCRIBED_AS = {
    "callback": re.compile(r"(?i)json-?p|javascript|function name|name of (the|a) (callback )?function"),
    "indent": re.compile(r"(?i)pretty|\b(response|results?)\b"),
    "user ip": re.compile(r"(?i)quota|limits|request originates"),
    "upload type": re.compile(r"(?i)protocol"),
    **dict.fromkeys(("signature", "sig", "api sig", "hmac"), _SIGNS_THE_REQUEST),
}
_ENCODINGS = wordset("json jsonp xml php proto protobuf msgpack media")
_TEXT_FORMATS = wordset("csv tsv tab html txt text yaml rss atom")
_OTHER_FORMATS = _TEXT_FORMATS | wordset("pdf kml geojson png jpg jpeg svg xls xlsx zip ics")
_OF_THE_REPLY = re.compile(r"(?i)\b(response|reply|results?|output)\b")
_GIVES_A_FILE = re.compile(r"(?i)download|export|convert|media(?!type)")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_RELEASE = re.compile(r"v?\d+\.\d+\.\d+.*")  # numbers the document or the server, and is seldom what a request names


def without_plumbing(
    request: RequestPlan,
    entry: OperationEntry,
    document: Document,
    view: SchemaView,
    skill: SkillIdentity,
    overrides: Overrides,
) -> RequestPlan:
    """Takes out the plumbing that no override speaks of. A required value that the document lacks is asked for."""
    pins, unsent, overridden = {}, [], overridden_names(skill, overrides)
    for name, arg in request.arguments.items():
        kind = plumbing_kind(arg.location, arg.name or "")
        if not kind or _is_needed(name, request, entry) or overridden & {name, request.first_names[name], arg.name}:
            continue
        own = request.schema["properties"][name]
        schema = flatten(without_null(flatten(own, view.schemas)), view.schemas)
        required = name in request.schema.get("required", ())
        values = _fixed_values(arg, schema, entry) if required else []
        if kind == "paging":
            unsent += [name] if not required and _is_in_body(arg, request) else []
        elif kind == "selector" and arg.location != "body" and (as_json := _json_choice(arg, schema, entry, document)):
            if required or as_json != schema.get("default", as_json if arg.name == "alt" else None):
                values = [as_json]
            else:
                unsent.append(name)
        elif not values and _may_leave(kind, arg) and _is_plumbing(kind, arg, schema, document):
            if not required:
                unsent.append(name)
            elif kind == "version":
                values = _versions(schema, document)
            elif "default" in schema:  # an example of a token or a request's id is no value to send every time
                values = [schema["default"]]
            elif split(arg.name or "") == ["user", "agent"]:
                values = ["skillgen"]
        for value in (from_text(value, schema) for value in values):
            if value not in (None, "") and compile_schema(Definitions(view.schemas).attach(own)).is_valid(value):
                pins[name] = {"value": value}
                break
    return without_arguments(request, pins, unsent)


def _is_needed(name: str, request: RequestPlan, entry: OperationEntry) -> bool:
    """Whether the argument has another job: as a key, as a filter of rows, or in a rule that ties it to others."""
    rules = dumps([value for key, value in request.schema.items() if key not in ("properties", "required")])
    return name == request.idempotency_key or request.arguments[name].name in entry.row_filters or dumps(name) in rules


def overridden_names(skill: SkillIdentity, overrides: Overrides) -> set[str]:
    """The arguments that an override speaks of, which therefore stay arguments."""
    own = overrides.of(skill.name)
    named = {*own.arguments, *overrides.arguments, own.idempotency_key, overrides.idempotency_key}
    named.update(key for example in own.examples for key in example.arguments)
    return {name for name in named if name}


def _may_leave(kind: Kind, arg: Arg) -> bool:
    """In a path or a body, a version or a callback is more often data, and only the caller can give a signature."""
    is_signature = _DESCRIBED_AS.get(" ".join(split(arg.name or ""))) is _SIGNS_THE_REQUEST
    return arg.location not in ("body", "path") or (kind == "protocol" and not is_signature)


def _is_in_body(arg: Arg, request: RequestPlan) -> bool:
    fields = (other.name for other in request.arguments.values() if other.location == "body")
    return any(split(name or "") == split(arg.name or "") for name in fields)


def _json_choice(arg: Arg, schema: Schema, entry: OperationEntry, document: Document) -> str | None:
    """The value that asks for JSON, if the parameter only chooses how the same reply is encoded."""
    is_suffix = arg.location == "path" and entry.path.removeprefix(bare_path(entry)).lstrip(".") == f"{{{arg.name}}}"
    offered = schema.get("enum") or _formats_in(schema.get("description", ""))
    if is_suffix and not schema.get("enum"):
        dot = "" if entry.path.endswith(f".{{{arg.name}}}") else "."
        offered = [dot + name.lower() for name in (*offered, *_reply_formats(entry, document))]
    choices = {str(value).lower().lstrip("."): value for value in offered}
    same_reply = _ENCODINGS | _TEXT_FORMATS if is_suffix else _ENCODINGS
    if "json" not in choices or choices.keys() - same_reply or _IS_DATA.search(schema.get("description", "")):
        return None
    if _GIVES_A_FILE.search(f"{entry.path} {entry.operation.operationId} {entry.operation.summary}"):
        return None
    if f"{arg.name}=" in (entry.operation.description or ""):
        return None
    is_of_reply = is_suffix or entry.method == "GET" or _OF_THE_REPLY.search(schema.get("description", ""))
    return str(choices["json"]) if is_of_reply else None


def _formats_in(text: str) -> list[str]:
    return [word for word in re.findall(r"\w+", text) if word.lower() in _ENCODINGS | _OTHER_FORMATS]


def _reply_formats(entry: OperationEntry, document: Document) -> list[str]:
    """The formats of the operation's successes. Where it describes none, those of the others with its suffix."""

    def media_types(one: OperationEntry) -> list[str]:
        replies = cast(dict[str, Response], one.operation.responses or {})
        return [media for status, reply in replies.items() if status[0] in "2d" for media in reply.content or ()]

    suffix = entry.path.removeprefix(bare_path(entry))
    alike = (one for one in document.entries if one.path.endswith(suffix))
    return _formats_in(" ".join(media_types(entry) or [media for one in alike for media in media_types(one)]))


def _fixed_values(arg: Arg, schema: Schema, entry: OperationEntry) -> list[Any]:
    """The only value that there can be: by the schema, or by a path key such as `/#Action=ListQueues`."""
    allowed = [schema["const"]] if "const" in schema else schema.get("enum", [])
    if len(allowed) == 1:
        return list(allowed)
    pairs = (pair.partition("=") for pair in re.split("[?#&]", entry.path)[1:])
    return [value for key, _, value in pairs if key == arg.name and "{" not in value]


def _is_plumbing(kind: Kind, arg: Arg, schema: Schema, document: Document) -> bool:
    """A selector that offers a choice is an argument, as are a resource's own version and a webhook's callback."""
    words, description = " ".join(split(arg.name or "")), schema.get("description", "")
    if kind == "selector" or _IS_DATA.search(description):
        return False
    if arg.location == "header" and words == "signature":
        return True
    if kind != "version":
        return words not in _DESCRIBED_AS or bool(_DESCRIBED_AS[words].search(description))
    if _API_VERSION_NAME.fullmatch(words):
        return True
    if arg.location != "header" and words not in ("version", "v", "ver"):
        return False
    shown = [schema.get("default"), *schema.get("enum", ()), *schema.get("examples", ())]
    # Acme-Version is the API's if it holds a date. It may also count a resource's edits.
    is_brand = words.removeprefix("x ").removesuffix(" version") in split(document.title)[:1]
    return bool(
        _API_VERSION_TEXT.search(description)
        or (document.api_version in shown and _DATE.match(document.api_version))
        or (arg.location == "header" and is_brand and any(_DATE.match(str(value)) for value in shown))
    )


def _versions(schema: Schema, document: Document) -> list[Any]:
    """Best first. Examples are often copied from an older version, so a date in `info.version` outranks theirs."""
    stated, examples = document.api_version, list(schema.get("examples", ()))
    is_sure = stated in examples or stated in schema.get("enum", ())
    is_sure = is_sure or bool(_DATE.match(stated) and all(_DATE.match(str(one)) for one in examples))
    last = [] if _RELEASE.fullmatch(stated) and stated not in schema.get("description", "") else [stated]
    return [schema.get("default"), *([stated] if is_sure else []), *examples, *last]
