"""An operation's parameters and body as one flat set of arguments."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

from openapi_pydantic import Parameter, RequestBody

from skillgen.plan.identity.naming import SkillIdentity
from skillgen.plan.model import RequestPlan
from skillgen.plan.money import mark_money
from skillgen.plan.override_errors import bad_override
from skillgen.plan.replies import example_values
from skillgen.plan.request.bodies import (
    can_write,
    is_stray_body,
    is_structured,
    plan_body,
    plan_body_xml,
    plan_part,
    requires_fields,
    typed_parts,
)
from skillgen.plan.request.fields import BodyFields, is_required
from skillgen.plan.request.paths import spans_segments
from skillgen.plan.request.pins import without_arguments
from skillgen.plan.request.plumbing import overridden_names, without_plumbing
from skillgen.plan.request.repeats import is_repeated_in_body, is_repeated_in_query
from skillgen.plan.request.rules import body_rules, names_only, rules_of
from skillgen.plan.schemas import SchemaView
from skillgen.project.history import place_of
from skillgen.project.overrides import Overrides
from skillgen.spec.normalise import Document, OperationEntry
from skillgen.support.diagnostics import Diagnostics
from skillgen.support.prose import brief, join, one_line
from skillgen_runtime.common.digests import short_digest
from skillgen_runtime.common.media import kind_of
from skillgen_runtime.contract import Arg, Body
from skillgen_runtime.contract.idempotency import KEY_NAMES, shorten_key
from skillgen_runtime.contract.wire import Location
from skillgen_runtime.language.fields import says_plain_date
from skillgen_runtime.language.plumbing import cancellation_parameters, is_cancellation_token
from skillgen_runtime.language.words import split
from skillgen_runtime.schema import DEFS, Schema, compile_schema, types_in
from skillgen_runtime.schema.flatten import NOTES

_KEY_DESCRIPTION = "Leave this out: the host sends a key that makes a repeat safe."
_PORTABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")
_SYMBOLS = {"<=": "_lte", ">=": "_gte", "!=": "_ne", "<": "_lt", ">": "_gt", "+": "plus_", "ß": "ss"}
MAX_OPENING, MAX_CHOICE_OPENING = 300, 900  # of an argument's text
_LISTS_VALUES = re.compile(r"(?i)\b(allowed|available|valid|possible|supported|accepted) (values|options)\b|\bone of\b")
_SAMPLE_KEY, _MIN_KEY_LENGTH = "0123abcd-4567-4def-89ab-0123456789ab", 20
_NOT_FLAT = {"maxProperties", "discriminator", "patternProperties", "propertyNames", "enum", "const"}


@dataclass(frozen=True)
class _Argument:
    """A parameter or a body field that has no name as an argument yet."""

    arg: Arg
    schema: Any
    required: bool
    description: str | None = None
    examples: Sequence[Any] = ()
    deprecated: bool = False
    required_in_prose: bool = False


def plan_request(
    entry: OperationEntry,
    document: Document,
    view: SchemaView,
    *,
    signed: set[tuple[str, str]],
    writes: bool,
    skill: SkillIdentity,
    overrides: Overrides,
    report: Diagnostics,
) -> RequestPlan:
    """The operation's arguments, less those in `signed`: the locations and names that a credential fills."""
    parameters = cast(list[Parameter], entry.operation.parameters)
    slots = [
        _parameter(found, entry.path, document, view)
        for found in parameters
        if (found.param_in.value, found.name.lower()) not in signed
    ]
    slots = _without_cancellation_token(slots, view)
    unwritable = list(_unwritable_parameters(slots, view))
    declared, body, flat, examples = cast(RequestBody | None, entry.operation.requestBody), None, None, []
    is_implied, server_set, record_fields = False, [], []
    if declared and not is_stray_body(declared, entry, document, view):
        body, schema, media = plan_body(declared, document, view)
        body = replace(body, xml=plan_body_xml(body, schema, view))
        unwritable += _unwritable_body(body, document.schema(media.media_type_schema), view)
        flat, examples = (
            view.visible(view.flat(schema)),
            [*example_values(media), *view.flat(schema).get("examples", ())],
        )
        is_whole = body.file or kind_of(body.content_type) == "text" or not _is_plain_object(flat, view)
        if filled := {name for name in flat.get("properties", ()) if ("body", name.lower()) in signed}:
            schema = flat = _without(flat, filled)
            examples = [
                {key: one[key] for key in one if key not in filled} for one in examples if isinstance(one, dict)
            ]
        # Authors often leave `required` off a body whose fields they do require.
        is_implied = "required" not in declared.model_fields_set and not body.file and requires_fields(flat, view)
        is_implied |= "required" not in declared.model_fields_set and _only_uploads(body, flat, skill)
        body = replace(body, required=body.required or is_implied)
        if is_whole:
            slots.append(_Argument(Arg("body", None), schema, body.required, declared.description, examples))
            flat = None
        else:
            described = BodyFields(schema, entry, skill.id.partition("_")[0], document, view)
            server_set = described.set_by_server()
            in_prose = described.required() if body.required or "required" not in declared.model_fields_set else []
            in_prose = list(flat["properties"]) if body.required and _only_uploads(body, flat, skill) else in_prose
            body = replace(body, required=body.required or bool(in_prose))
            needed = dict.fromkeys(flat.get("required", ()))
            fields = dict(flat.get("properties", {}))
            fields |= {name: {} for name in needed if name not in fields}
            slots += [
                _Argument(Arg("body", key), inner, body.required and key in needed, required_in_prose=key in in_prose)
                for key, inner in fields.items()
            ]
            body = body if fields or body.required else None
            may_add = body and (body.required or not (needed or "required" in declared.model_fields_set))
            record_fields = [key for key in described.of_the_record() if may_add and key not in server_set]
    for problem in unwritable:
        remedy = "If the API takes another media type, name it in an overlay (--overlay)."
        report.warn("unwritable-media-type", entry.place, f"In {entry.key}, {problem}.", remedy)

    kept = overridden_names(skill, overrides)
    slots = _without_repeats(slots, record_fields, entry, view, _places_that_stay(slots, skill, kept))
    if flat and (copied := {slot.arg.also_in_body for slot in slots if slot.arg.also_in_body}):
        flat = _without(flat, copied)
    keyed = next((slot.arg for slot in slots if writes and _is_idempotency_key(slot, view)), None)
    slots = [
        replace(slot, required=False, required_in_prose=False, description=_KEY_DESCRIPTION)
        if slot.arg == keyed
        else slot
        for slot in slots
    ]
    if flat and keyed and keyed.location == "body":
        flat = flat | {"required": [name for name in flat.get("required", ()) if name != keyed.name]}
    firsts = _argument_names(slots, skill.arguments)
    first_names = _overridden(firsts, skill, overrides)
    named = dict(sorted(zip(first_names, slots, strict=True), key=lambda pair: _reading_order(pair[1], body)))
    by_place = {(slot.arg.location, slot.arg.name): name for name, slot in named.items()}
    in_body = {wire: name for (location, wire), name in by_place.items() if location == "body" and wire is not None}
    unsent = [in_body.pop(key) for key in server_set if kept.isdisjoint({key, in_body[key], first_names[in_body[key]]})]
    properties = {name: _property(slot, view) for name, slot in named.items()}
    descriptions, undescribed = {}, []
    for name, first in first_names.items():
        text = descriptions[first] = _summary(named[name], view)
        own = overrides.argument(skill.name, first, None if name in firsts else name).description
        if text.rstrip(".") in ("", first):
            text = descriptions[first] = ""
        text = _with_meanings(text, named[name], view)
        undescribed += [] if own or text else [name]
        properties[name]["description"] = one_line(own) if own else text
    required = [name for name, slot in named.items() if slot.required or slot.required_in_prose]
    root: Schema = {"type": "object", "properties": properties} | ({"required": required} if required else {})
    if flat and body:
        root |= body_rules(flat, in_body, view, optional=not body.required)
    wanted = [in_body[key] for key in flat.get("required", ())] if flat and body and not body.required else []
    documented = [
        {in_body[key]: value for key, value in example.items() if key in in_body}
        for example in examples
        if flat and isinstance(example, dict)
    ]
    placeholders = re.findall(r"\{([^{}]+)\}", entry.path.partition("#")[0])
    placeholders = [name for name in placeholders if ("path", name) in by_place]
    asked = {*required, *wanted, *(name for name, slot in named.items() if slot.arg.location == "path")}
    request = RequestPlan(
        schema=root | {"additionalProperties": False},
        arguments={name: slot.arg for name, slot in named.items()},
        body=body,
        wanted=[name for name in named if name in asked or named[name].arg == Arg("body", None)],
        documented=documented,
        undescribed=undescribed,
        first_names=first_names,
        descriptions=descriptions,
        idempotency_key=next((name for name, slot in named.items() if slot.arg == keyed), None),
        identifier=by_place.get(("path", placeholders[-1])) if placeholders else None,
        required_before_pins=[
            name for name, slot in named.items() if slot.required and not (is_implied and slot.arg.location == "body")
        ],
    )
    request = without_arguments(request, {}, unsent)
    return without_plumbing(request, entry, document, view, skill, overrides)


def _without_cancellation_token(slots: Sequence[_Argument], view: SchemaView) -> list[_Argument]:
    """The token may be one parameter, or one for each of its fields."""
    leaked = cancellation_parameters(slot.arg.name or "" for slot in slots)
    others = (slot for slot in slots if slot.arg.name not in leaked)
    return [slot for slot in others if not is_cancellation_token(view.flat(slot.schema).get("properties", ()))]


def _reading_order(slot: _Argument, body: Body | None) -> tuple[bool, bool]:
    """What is required comes first. Files stay last, where servers that stream an upload need them."""
    part = body.parts.get(slot.arg.name or "") if body and slot.arg.location == "body" else None
    return bool(part and part.file), not (slot.required or slot.required_in_prose or slot.arg.location == "path")


def _without_repeats(
    slots: Sequence[_Argument], record_fields: Sequence[str], entry: OperationEntry, view: SchemaView, kept: set[str]
) -> list[_Argument]:
    """The arguments, with each that repeats one of the path merged into it. Those in the `kept` places stay."""
    found = list(slots)
    in_path = {tuple(split(slot.arg.name or "")): n for n, slot in enumerate(slots) if slot.arg.location == "path"}
    merged = set()
    for index, slot in enumerate(slots):
        arg, at = slot.arg, in_path.get(tuple(split(slot.arg.name or "")))
        if at is None or found[at].arg.copies or place_of(arg.location, arg.name) in kept:
            continue
        own = found[at]
        schemas = _described(own, view), _described(slot, view)
        if arg == Arg("query", arg.name) and slot.required and is_repeated_in_query(*schemas):
            found[at] = replace(slot, arg=replace(own.arg, also_in_query=arg.name))
            merged.add(index)
        elif arg.location == "body" and arg.name in record_fields and is_repeated_in_body(own.arg, *schemas, entry):
            found[at] = replace(own, arg=replace(own.arg, also_in_body=arg.name))
            merged.add(index)
    return [slot for index, slot in enumerate(found) if index not in merged]


def _places_that_stay(slots: Sequence[_Argument], skill: SkillIdentity, overridden: set[str]) -> set[str]:
    """Those that had an argument before, since programs give it, and those of a name that an override speaks of."""
    spoken_of = {re.sub("^(body|query) ", "", " ".join(split(name))) for name in overridden}
    named = (slot.arg for slot in slots if spoken_of and " ".join(split(slot.arg.name or "")) in spoken_of)
    return {*skill.arguments, *(place_of(arg.location, arg.name) for arg in named)}


def _described(slot: _Argument, view: SchemaView) -> Schema:
    return view.flat(slot.schema) | ({"description": slot.description} if slot.description else {})


def _only_uploads(body: Body, flat: Schema, skill: SkillIdentity) -> bool:
    """Whether the skill uploads a file and sends nothing else, so that a call without the file would do nothing."""
    fields = list(flat.get("properties", ()))
    is_one_file = len(fields) == 1 and fields[0] in body.parts and body.parts[fields[0]].file
    return (body.file or is_one_file) and skill.id.startswith(("upload_", "import_", "attach_"))


def _unwritable_parameters(slots: Sequence[_Argument], view: SchemaView) -> Iterator[str]:
    for slot in (slot for slot in slots if slot.arg.content_type and is_structured(slot.schema, view)):
        written = ("json", "yaml", "form") if slot.arg.location == "querystring" else ("json", "yaml")
        if kind_of(slot.arg.content_type or "") not in written:
            yield f"the parameter {slot.arg.name} cannot be written as {slot.arg.content_type}, so its text is JSON"


def _unwritable_body(body: Body, schema: Any, view: SchemaView) -> Iterator[str]:
    if not can_write(schema, body.content_type, view):
        outcome = "the skill takes its finished content, as a file" if body.file else "its text is JSON"
        yield f"the body's schema cannot be written as {body.content_type}, so {outcome}"
    for name, inner, content_type in typed_parts(body, view.flat(schema)):
        item = view.flat(inner).get("items", inner)
        if is_structured(item, view) and (kind_of(content_type) == "form" or not can_write(inner, content_type, view)):
            yield f"the field {name} cannot be written as {content_type}, so its text is JSON"


def _without(flat: Schema, names: set[str]) -> Schema:
    properties = {name: found for name, found in flat["properties"].items() if name not in names}
    required = [name for name in flat.get("required", ()) if name not in names]
    return {key: flat[key] for key in flat if key != "examples"} | {"properties": properties, "required": required}


def _is_idempotency_key(slot: _Argument, view: SchemaView) -> bool:
    """Whether this is a key that the host can make up: a UUID must fit it, whole or as its hexadecimal digits."""
    if slot.arg.location in ("path", "querystring") or not slot.arg.name:
        return False
    if not (named := KEY_NAMES.fullmatch("".join(split(slot.arg.name)))):
        return False
    flat = view.flat(slot.schema)
    if named["doubtful"] and not re.search("(?i)idempoten", slot.description or flat.get("description", "")):
        return False
    rules = {key: flat[key] for key in ("type", "pattern", "format", "minLength", "enum", "const") if key in flat}
    limit = flat.get("maxLength", len(_SAMPLE_KEY))
    return limit >= _MIN_KEY_LENGTH and compile_schema(rules).is_valid(shorten_key(_SAMPLE_KEY, limit))


def _parameter(parameter: Parameter, path: str, document: Document, view: SchemaView) -> _Argument:
    location: Location = "querystring" if (parameter.model_extra or {})["x-querystring"] else parameter.param_in.value
    schema, examples = document.schema(parameter.param_schema), example_values(parameter)
    if parameter.content:
        content_type, media = next(iter(parameter.content.items()))
        parts = {name: plan_part(rule) for name, rule in (media.encoding or {}).items()}
        arg = Arg(location, parameter.name, content_type=content_type, parts=parts)
        schema, examples = document.schema(media.media_type_schema), examples + example_values(media)
    else:
        usual = "simple" if location in ("path", "header") else "form"
        explodes = (parameter.style or usual) in ("form", "cookie")
        arg = Arg(
            location,
            parameter.name,
            style=None if parameter.style == usual else parameter.style,
            explode=None if parameter.explode == explodes else parameter.explode,
            allow_reserved=parameter.allowReserved and location != "header",
            multi_segment=location == "path" and spans_segments(parameter, view.flat(schema), path, document.version),
            inner_delimiter=(parameter.model_extra or {})["x-inner-delimiter"],
        )
    flat = view.flat(schema)
    if flat.get("format") == "date-time" and says_plain_date(parameter.description or ""):
        notes = {key: flat[key] for key in ("description", "default", "deprecated") if key in flat}
        moment = {key: value for key, value in flat.items() if key not in NOTES}
        schema, examples = notes | {"anyOf": [{"type": "string", "format": "date"}, moment]}, []
    in_prose = not parameter.deprecated and is_required(parameter.name, parameter.description, flat)
    return _Argument(arg, schema, parameter.required, parameter.description, examples, parameter.deprecated, in_prose)


def _is_plain_object(flat: Schema, view: SchemaView) -> bool:
    """Whether the body's properties can stand as arguments with nothing lost."""
    closed = flat.get("additionalProperties", flat.get("unevaluatedProperties")) is False
    if flat.keys() & _NOT_FLAT or flat.get("minProperties", 0) > 1 or set(types_in(flat)) - {"object", "null"}:
        return False
    if not closed and (flat.keys() & {"additionalProperties", "unevaluatedProperties"} or not flat.get("properties")):
        return False
    return names_only(view.of(rules_of(flat)), {*flat.get("properties", ())})


def _property(slot: _Argument, view: SchemaView) -> Schema:
    seen = view.of(slot.schema)
    target = view.schemas.get(seen.get("$ref", "").removeprefix(DEFS), {})
    if "enum" in target and not seen.keys() - {"$ref", *NOTES}:
        seen = target | {key: value for key, value in seen.items() if key != "$ref"}
    found = {key: seen[key] for key in ("$ref", "type") if key in seen} | {"description": ""}
    found |= {key: value for key, value in seen.items() if key not in ("description", "examples")}
    found |= {"deprecated": True} if slot.deprecated else {}
    found["examples"] = [*slot.examples, *seen.get("examples", ())]
    marked: Schema = mark_money(found, slot.arg.name or "")
    return marked


def _summary(slot: _Argument, view: SchemaView, limit: int = MAX_OPENING) -> str:
    return brief(slot.description, limit) or brief(view.flat(slot.schema).get("description"), limit)


def _with_meanings(summary: str, slot: _Argument, view: SchemaView) -> str:
    """The description of a choice is kept at more length, since it tends to go through the values one by one."""
    flat = view.flat(slot.schema)
    lists_values = _LISTS_VALUES.search(slot.description or flat.get("description", ""))
    if summary and (lists_values or "enum" in view.flat(flat.get("items", flat))):
        summary = _summary(slot, view, MAX_CHOICE_OPENING)
    return join([summary, flat.get("$comment", "")])


def _overridden(firsts: Sequence[str], skill: SkillIdentity, overrides: Overrides) -> dict[str, str]:
    """Each argument's name, with the one that it has without overrides."""
    found: dict[str, str] = {}
    for first in firsts:
        name = overrides.argument(skill.name, first).name or first
        if found.setdefault(name, first) != first:
            message = f"The arguments {found[name]} and {first} of {skill.name} would both be called {name}."
            raise bad_override(skill.id, message, "Give one of them another name here.", "arguments")
    return found


def _argument_names(slots: Sequence[_Argument], kept: Mapping[str, str]) -> list[str]:
    """Names each argument as before, or else as the API does, unless a provider would refuse that or it is taken."""
    wires = [slot.arg.name if slot.arg.name is not None else "body" for slot in slots]
    earlier = (kept.get(place_of(slot.arg.location, slot.arg.name), "") for slot in slots)
    holders = {name: index for index, name in enumerate(earlier)}
    names = {index: name for name, index in holders.items() if _PORTABLE.fullmatch(name)}
    rank = {"path": 0, "body": 1, "query": 2}
    order = sorted(
        range(len(slots)), key=lambda n: (not _PORTABLE.fullmatch(wires[n]), rank.get(slots[n].arg.location, 3))
    )
    exact = Counter(wires)
    taken = set(names.values())
    for index in (index for index in order if index not in names):
        wire, location = wires[index], slots[index].arg.location
        base = _portable(wire)
        choices = (base, f"{location}_{base}"[:64], f"{base[:57]}_{short_digest(location + wire, 6)}")
        names[index] = next(name for name in choices if name not in taken and (name == wire or name not in exact))
        taken.add(names[index])
    return [names[index] for index in range(len(slots))]


def _portable(wire: str) -> str:
    if _PORTABLE.fullmatch(wire):
        return wire
    if wire == "*":  # a router's name for the rest of the path
        return "path"
    text = re.sub(r"^-(?=\d)", "minus_", wire)
    for symbol, spelled in _SYMBOLS.items():
        text = text.replace(symbol, spelled)
    text = "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))
    text = re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_") or short_digest(wire, 6)
    return (text if text[0].isalpha() else f"field_{text}")[:64]
