"""An example of success and one of failure for each skill. The document's own are used only once checked."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import Any, NamedTuple

from skillgen.plan.model import Outline, ReplyPlan, RequestPlan
from skillgen.plan.schemas import FILE
from skillgen.plan.wording.phrases import say
from skillgen.support.diagnostics import Diagnostic, Diagnostics
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.jsonio import dumps
from skillgen_runtime.common.media import as_text, fits_header
from skillgen_runtime.common.segments import has_stray_segment
from skillgen_runtime.contract import Arg, Example, Part, failure, success
from skillgen_runtime.contract.outcomes import message_key
from skillgen_runtime.contract.view.marks import find_marks
from skillgen_runtime.language import Language
from skillgen_runtime.schema import DEFS, Definitions, Schema, Validator, children, map_children
from skillgen_runtime.schema.flatten import flatten
from skillgen_runtime.schema.samples import NoSample, Sampler

_MAX_ARGUMENTS, _MAX_REPLY = 1000, 6000
_PLACEHOLDER = re.compile(r"(a )?string( value)?|<string>|\{\{\w+\}\}")
_FILE = {"filename": "notes.txt", "text": "Hello"}
_DOWNLOAD = {"content_type": "application/octet-stream", "filename": None, "size": 5, "base64": "SGVsbG8="}


class CheckedExamples(NamedTuple):
    """A skill's examples, and its request's schema without the bad ones. The warnings have no place yet."""

    schema: Schema
    examples: list[Example]
    warnings: list[Diagnostic]


class Examples:
    """Makes the examples of skills that share these input and output schemas."""

    def __init__(self, inputs: Mapping[str, Schema], outputs: Mapping[str, Schema], language: Language) -> None:
        self._shared, self._outputs = Definitions(inputs), outputs
        self._in, self._out = Sampler(self._shared), Sampler(Definitions(outputs))
        self._language, self._report = language, Diagnostics()
        self._replies: dict[str, Any] = {}

    def keep_valid(self, schema: Any) -> Any:
        """The schema without the examples that break it, since a model would copy them."""
        if not isinstance(schema, dict):
            return schema
        kept = map_children(schema, self.keep_valid)
        short = (value for value in kept.pop("examples", ()) if len(dumps(value)) < _MAX_ARGUMENTS)
        short = (value for value in short if not _is_masked(value) and not _PLACEHOLDER.fullmatch(str(value)))
        items = schema.get("items")
        if isinstance(items, dict) and "enum" in items:  # an example would only list the values again
            return kept
        short = (value[1:-1] if isinstance(value, str) and re.fullmatch('"[^"]+"', value) else value for value in short)
        return kept | next(({"examples": [value]} for value in short if self._in.fits(schema, value)), {})

    def of(self, outline: Outline) -> CheckedExamples | None:
        """The skill's examples, or None if its schemas nest too deeply."""
        self._report, request = Diagnostics(), outline.request
        try:
            schema = self.keep_valid(request.schema)
            for name, found in request.schema["properties"].items():
                lost = () if "examples" in schema["properties"][name] else found["examples"]
                if not all(self._in.fits(found, value) for value in lost):
                    self._broken(f"The example for {name}")
            return CheckedExamples(schema, self._plan(replace(request, schema=schema), outline), self._report.warnings)
        except RecursionError:
            return None

    def _plan(self, request: RequestPlan, outline: Outline) -> list[Example]:
        reply, errors, reads = outline.reply, outline.errors, outline.effect == "read"
        validator = Validator(self._shared.attach(request.schema))
        arguments = next((found for found in self._calls(request) if _refusal(validator, found) is None), None)
        if arguments is None:
            message = "No arguments were found that fit this operation's schema, so it has no standard example."
            self._report.warn("no-example", "", message, "Add an example, or look for rules that contradict.")
            return list(islice(self._refusals(request, validator, {}), 2))
        result = success(self._data(reply, arguments), self._language, reads=reads, http_status=reply.status)
        title = say("standard", self._language)
        standard = Example(title=title, arguments=arguments, result=result, http_status=reply.status)
        if request.identifier is None:
            return [standard, next(self._refusals(request, validator, arguments))]
        missing = failure("NOT_FOUND", self._language)
        missing.error_code, missing.user_message = errors[404].code, errors[404].user_message or missing.user_message
        others = (arguments | {request.identifier: value} for value in _unlike(arguments[request.identifier]))
        absent = next((found for found in others if _refusal(validator, found) is None), arguments)
        title = say("nothing found", self._language)
        return [standard, Example(title=title, arguments=absent, result=missing, http_status=404)]

    def _broken(self, what: str) -> None:
        self._report.warn("bad-example", "", f"{what} breaks its schema, so it is not used.", "Mend one or the other.")

    def _calls(self, request: RequestPlan) -> Iterator[dict[str, Any]]:
        """Candidate arguments, the most lifelike first."""
        properties = request.schema["properties"]

        def values(names: list[str]) -> dict[str, Any]:
            found = {}
            for name in names:
                with suppress(NoSample):
                    found[name] = self._value(name, request.arguments[name], properties[name])
            return found

        def ordered(arguments: Mapping[str, Any]) -> dict[str, Any]:
            return {name: arguments[name] for name in properties if name in arguments}

        usual = values(list(request.wanted))
        has_parts = request.body and (request.body.parts or request.body.file)
        for documented in request.documented:
            if documented and len(dumps(documented)) < _MAX_ARGUMENTS and not has_parts and not _is_masked(documented):
                yield ordered({**usual, **documented})
        place = "body" if any(arg.location == "body" for arg in request.arguments.values()) else "query"
        there = [name for name, arg in request.arguments.items() if arg.location == place]
        optional = [name for name in there if name not in usual and "deprecated" not in properties[name]]
        optional.sort(key=lambda name: ("examples" not in properties[name], "enum" not in properties[name]))
        if place == "query":  # a made-up filter or cursor teaches nothing, and would find nothing on a live API
            optional = [n for n in optional if properties[n].keys() & {"examples", "enum"} and not _is_cursor(n)]
        parts = request.body.parts if request.body else {}
        files = [name for name in there if parts.get(request.arguments[name].name or "", Part()).file]
        extra = files[:1] or ([] if set(there) & usual.keys() else optional[: 2 if place == "body" else 1])
        rules = request.schema.get("then", request.schema)
        for rule in rules.get("anyOf", rules.get("oneOf", ())):
            yield ordered(usual | values(rule.get("required", []) if isinstance(rule, dict) else []))
        yield ordered(usual | values(extra))
        yield usual
        with suppress(NoSample):
            yield self._in.sample(request.schema | {"required": list(request.wanted)})
        yield values(request.schema.get("required", []))

    def _value(self, name: str, arg: Arg, schema: Schema) -> Any:
        if DEFS + FILE in (schema.get("$ref"), _items_ref(schema)):
            return _FILE if "$ref" in schema else [_FILE]
        value = self._in.sample(schema, arg.name or name, extras=2)
        text = as_text(value)
        names_nothing = arg.location == "path" and text in ("", ".", "..", "{}", "[]")
        names_nothing = names_nothing or (arg.multi_segment and has_stray_segment(text))
        breaks_header = arg.location in ("header", "cookie") and not fits_header(text)
        if names_nothing or breaks_header or _is_masked(value):
            bare = {key: found for key, found in schema.items() if key not in ("examples", "default")}
            return {"key": "value"} if value == {} else self._in.sample(bare, arg.name or name, extras=2)
        return value

    def _data(self, reply: ReplyPlan, arguments: Mapping[str, Any]) -> Any:
        documented = [value for value in reply.documented if len(dumps(value)) < _MAX_REPLY]
        if reply.status >= 300:
            return None if reply.status == 304 else {"location": "https://example.com/result"}
        if reply.output in ("Download", "TextReply"):
            texts = (value for value in documented if isinstance(value, str) and 0 < len(value) < 300)
            return _DOWNLOAD if reply.output == "Download" else next(texts, "Hello")
        if reply.output == "AnyReply":
            return next((value for value in documented if isinstance(value, dict | list)), None)
        name = next(filter(None, reply.schemas.values()))
        schema = {"$ref": DEFS + name}
        for value in documented[:3]:
            if self._out.fits(schema, value):
                return value
        if documented:
            self._broken("The reply's example")
        if name not in self._replies:
            try:
                self._replies[name] = self._out.sample(schema, extras=5)
            except NoSample:
                self._replies[name] = None
        return self._echo(self._replies[name], schema, arguments)

    def _echo(self, data: Any, schema: Schema, arguments: Mapping[str, Any]) -> Any:
        """Makes a made-up reply agree with the call wherever it has a field of the same name."""
        properties = flatten(schema, self._outputs).get("properties", {})
        if not isinstance(data, dict):
            return data
        return data | {
            key: value
            for key, value in arguments.items()
            if key in properties and not isinstance(value, dict | list)
            if next(children(properties[key]), None) is None and "$ref" not in properties[key]
            if self._out.fits(properties[key], value)
        }

    def _refusals(self, request: RequestPlan, validator: Validator, arguments: dict[str, Any]) -> Iterator[Example]:
        properties = request.schema["properties"]
        attempts = chain(  # made one at a time, since each is a copy of all the arguments
            ({key: value for key, value in arguments.items() if key != name} for name in arguments),
            (arguments | {name: "other"} for name in properties if "enum" in properties[name]),
            (arguments | {name: "many"} for name in properties if properties[name].get("type") == "integer"),
            (arguments | {f"unknown_{word}": True} for word in ("option", "flag")),
        )
        for attempt in attempts:
            if refusal := _refusal(validator, attempt):
                title = say("missing" if refusal.code == "MISSING_ARGUMENT" else "refused", self._language)
                result = failure(refusal.code, self._language, refusal.hint)
                yield Example(title=title, arguments=attempt, result=result)


def with_user_messages(
    examples: Sequence[Example], messages: Mapping[str, str], *, sent_only: bool = False
) -> list[Example]:
    """The examples with these messages, by code. `sent_only` spares those that are refused before a request."""
    return [
        replace(one, result=one.result.model_copy(update={"user_message": messages[code]}))
        if (code := message_key(one.result)) in messages and (one.http_status or not sent_only)
        else one
        for one in examples
    ]


def _items_ref(schema: Schema) -> Any:
    return schema["items"].get("$ref") if isinstance(schema.get("items"), dict) else None


def _is_masked(value: Any) -> bool:
    """Whether it holds a masked text, such as a password shown as asterisks, which a write would refuse."""
    return any(find_marks(value))


def _is_cursor(name: str) -> bool:
    return bool(re.search(r"(?i)cursor|token|marker|offset|after|before", name))


def _refusal(validator: Validator, arguments: dict[str, Any]) -> Refusal | None:
    try:
        validator.admit(arguments)
    except Refusal as refusal:
        return refusal
    return None


def _unlike(value: Any) -> Iterator[Any]:
    """Identifiers of the same form that are unlikely to exist."""
    if isinstance(value, str):
        options = (re.sub(r"[0-9]", "9", value), "does-not-exist", f"{value[:-1]}9")
        yield from (option for option in options if option != value)
    elif isinstance(value, int):
        yield from (999999, 99, value + 1)
