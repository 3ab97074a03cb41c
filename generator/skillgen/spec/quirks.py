"""Schemas that frameworks write in a way that refuses the very values which their servers take."""

import json
import re
from typing import Any

from skillgen.spec.values import Json, as_list, as_mapping, one_or_many
from skillgen_runtime.common.pointers import follow_pointer
from skillgen_runtime.schema import compile_schema, type_of
from skillgen_runtime.schema.core import usable_pattern

_LITERAL = re.compile(r"(?P<mark>[/#~@%!])(?P<inside>.+)(?P=mark)(?P<flags>[dgimsuvyD]*)", re.DOTALL)
_DOUBLED_CLASS = re.compile(r"(?<!\\)\\\\[dswDSW](?![A-Za-z:])")
_JAVA_TIME = re.compile(r"[yu]{4}-MM-dd('T'|T| )HH:mm")
_LOCAL_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?([+-]\d{4})?(?![\d:.Zz+-])")
_HOLDS_LOCAL_TIME = re.compile(_LOCAL_TIME.pattern.removeprefix(r"\d{4}"))  # a search for a fixed start is quicker
_LOCAL_SAMPLES = [
    f"2030-01-31{gap}09:30{seconds}"
    for gap in "T "
    for seconds in (":00", "", *(f":00.{'0' * digits}" for digits in (3, 6, 7, 9, 1, 2)))
]
_TEXT_FORMATS = ("date", "date-time", "time", "duration", "uuid", "email", "uri")
_ANY_TIME = (
    r"^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])[Tt ]([01]\d|2[0-3]):[0-5]\d"
    r"(:([0-5]\d|60)(\.\d+)?)?([Zz]|[+-]\d\d:?\d\d)?$"
)


class Quirks:
    """Mends the schemas of one bundled document, each before those inside it."""

    def __init__(self, source: Json) -> None:
        self._source = source
        # NestJS refers to this for a field whose type TypeScript only infers, as in `page = 1`.
        self._unknown_type = as_mapping(as_mapping(source.get("components")).get("schemas")).get("Object")
        # By a schema's id. Each entry holds its schema, so that no other takes the same id.
        self._local_times: dict[int, tuple[Json, str]] = {}

    def mend(self, schema: Json) -> Json:
        self._learn_from(schema)
        if schema is self._unknown_type and schema == {"type": "object", "properties": {}}:
            return {"type": ["number", "string", "boolean", "array", "object"]}
        shown = self._local_times.get(id(schema))
        schema = _with_type_of_format(_with_implied_type(schema))
        if isinstance(schema.get("pattern"), str):
            pattern = _escaped_once(schema["pattern"], examples_of(schema))
            schema = schema | {"pattern": _without_delimiters(pattern, examples_of(schema))}
        if schema.get("format") == "date-time":
            schema = _with_local_time(schema, shown[1] if shown else None)
        if schema.get("format") == "int-or-string" or schema.get("x-kubernetes-int-or-string") is True:
            return schema | {"type": ["string", "integer", *({"null"} & _declared_types(schema))]}
        if "type" in schema and self._type_is_contradicted(schema):
            return {key: schema[key] for key in schema if key != "type" and (key, schema[key]) != ("properties", {})}
        return schema

    def survey(self, schema: Any) -> None:
        """Learns from every schema inside this one, since any may tell of a shared one that is mended before it."""
        if not isinstance(schema, dict):
            return
        self._learn_from(schema)
        members = as_mapping(schema.get("properties")).values()
        for inner in (*members, *_parts(schema), schema.get("items"), schema.get("additionalProperties")):
            self.survey(inner)

    def _learn_from(self, schema: Json) -> None:
        shown = [*examples_of(schema), *as_list(schema.get("enum"))]
        if "$ref" in schema or _parts(schema):  # the pattern and the format may stand in different parts
            patterns = [as_mapping(part).get("pattern") for part in (schema, *as_list(schema.get("allOf")))]
            shown += [_local_sample(pattern) for pattern in patterns if isinstance(pattern, str)]
        self.learn(schema, shown)

    def learn(self, schema: Any, examples: list[Any]) -> None:
        """Notes each `date-time` inside the schema for which these examples have a time without an offset."""
        if not examples or not _HOLDS_LOCAL_TIME.search(json.dumps(examples)):
            return
        pending, seen = [(schema, example) for example in examples], set()
        while pending:
            node, value = pending.pop()
            if not isinstance(node, dict) or (id(node), id(value)) in seen:
                continue
            seen.add((id(node), id(value)))
            if isinstance(value, str) and _LOCAL_TIME.fullmatch(value):
                self._local_times.setdefault(id(node), (node, value))
            pending += [(part, value) for part in (self._target(node), *_parts(node))]
            pending += [(node.get("items"), item) for item in as_list(value)]
            properties, other = as_mapping(node.get("properties")), node.get("additionalProperties")
            pending += [(properties.get(name, other), member) for name, member in as_mapping(value).items()]

    def _target(self, schema: Json) -> Any:
        return follow_pointer(self._source, schema["$ref"]) if isinstance(schema.get("$ref"), str) else None

    def _type_is_contradicted(self, schema: Json) -> bool:
        """Whether the type rules out what the schema lists. `object` is what frameworks write for any value."""
        own = _declared_types(schema) - {"null"}
        is_vague = own == {"object"} and not schema.get("properties")
        if is_vague and (values := as_list(schema.get("enum"))):
            return not any(isinstance(value, dict) or str(value).startswith("{") for value in values)
        branches = as_list(schema.get("anyOf")) or as_list(schema.get("oneOf"))
        if is_vague and not branches and "$ref" in schema:
            branches = [{"$ref": schema["$ref"]}]
        kinds = [kind for kind in map(self._types_of, branches) if kind != {"null"}]
        if not kinds or not all(kinds):
            return False
        own |= {"integer", "number"} if own & {"integer", "number"} else set()
        ruled_out = [not kind & own for kind in kinds]
        return any(ruled_out) if is_vague else all(ruled_out)

    def _types_of(self, branch: Any, depth: int = 3) -> set[str]:
        """The types that an alternative may have. Empty if it does not say."""
        schema = as_mapping(branch)
        while (target := self._target(schema)) is not None:
            schema = as_mapping(target)
        if declared := _declared_types(schema) or ({"object"} if "properties" in schema else set()):
            return declared
        if values := [schema["const"]] if "const" in schema else as_list(schema.get("enum")):
            return set(map(type_of, values))
        inner = [self._types_of(part, depth - 1) for part in _parts(schema)] if depth else []
        return set().union(*inner) if "allOf" in schema or all(inner) else set()


def examples_of(schema: Any) -> list[Any]:
    own = as_mapping(schema)
    return [*(own[key] for key in ("example", "x-example", "default") if key in own), *as_list(own.get("examples"))]


def is_wildcard(parameter: Json) -> bool:
    """NestJS describes `/files/*path` as a plain list, so only its name tells that the items are segments."""
    is_list = as_mapping(parameter.get("schema")).get("type") == "array" and "style" not in parameter
    return is_list and bool(re.fullmatch(r"(?i).*(path|splat|wildcard|segments)", str(parameter.get("name"))))


def _parts(schema: Json) -> list[Any]:
    return [part for key in ("allOf", "anyOf", "oneOf") for part in as_list(schema.get(key))]


def _declared_types(schema: Json) -> set[str]:
    return {str(name).lower().replace("none", "null") for name in one_or_many(schema.get("type", []))}


def _with_implied_type(schema: Json) -> Json:
    """An `object` with no fields, which also takes the text or the list that its other keywords describe."""
    if _declared_types(schema) - {"null"} != {"object"} or schema.get("properties"):
        return schema
    implied = "array" if schema.get("items") else "string" if schema.get("format") in _TEXT_FORMATS else None
    return schema | {"type": [implied, *one_or_many(schema["type"])]} if implied else schema


def _with_type_of_format(schema: Json) -> Json:
    """A `byte` with numeric bounds is .NET's small integer, not base64. A number with the format `string` is text."""
    if schema.get("type") == "string" and schema.get("format") == "byte" and schema.keys() & {"minimum", "maximum"}:
        return schema | {"type": "integer", "format": "uint8"}
    is_text = schema.get("format") == "string" and schema.get("type") in ("number", "integer")
    return schema | {"type": "string"} if is_text else schema


def _matches(pattern: str, value: Any) -> bool:
    usable = usable_pattern(pattern)
    return usable is not None and isinstance(value, str) and compile_schema({"pattern": usable}).is_valid(value)


def _escaped_once(pattern: str, examples: list[Any]) -> str:
    """A pattern whose every backslash was doubled on its way into the document, as it was meant."""
    if not _DOUBLED_CLASS.search(pattern) or "\\" in pattern.replace("\\\\", ""):
        return pattern
    return pattern if any(_matches(pattern, one) for one in examples) else pattern.replace("\\\\", "\\")


def _without_delimiters(pattern: str, examples: list[Any]) -> str:
    """The inside of a JavaScript or PHP literal such as `/^a+$/i`. Any other pattern comes back as it is."""
    literal = _LITERAL.fullmatch(pattern)
    if literal is None:
        return pattern
    inside = literal["inside"]
    if not (inside.startswith("^") or re.search(r"(?<!\\)\$$", inside)):
        # With no anchor it can match as written, and `/api/` or `/users/\d+/` may well be part of a path.
        has_slash = "/" in re.sub(r"\\.|\[[^\]]*\]", "", inside)
        is_plain = re.fullmatch(r"[\w.-]+", inside) and literal["flags"] not in ("i", "g", "gi")
        if literal["mark"] != "/" or has_slash or is_plain or any(_matches(pattern, one) for one in examples):
            return pattern
    flags = "".join(flag for flag in "ims" if flag in literal["flags"])
    return f"(?{flags}:{inside})" if flags else inside


def _local_sample(pattern: str) -> str | None:
    """A time without an offset that the pattern describes."""
    whole = f"^(?:{pattern})$"
    fitting = (time for time in _LOCAL_SAMPLES if _matches(whole, time) and not _matches(whole, f"{time} or so"))
    return next(fitting, None)


def _with_local_time(schema: Json, shown: str | None) -> Json:
    """A `date-time` that needs no offset, if an example or its pattern shows that."""
    pattern = schema.get("pattern")
    if not isinstance(pattern, str):
        pattern = _ANY_TIME
    elif _JAVA_TIME.match(pattern):  # a date format where a regular expression belongs
        if re.search("[XZxz]", pattern):
            return {key: schema[key] for key in schema if key != "pattern"}
        seconds = ":00.000" if ".SSS" in pattern else ":00" if ":ss" in pattern else ""
        pattern, shown = _ANY_TIME, shown or f"2030-01-31{'T' if 'T' in pattern else ' '}09:30{seconds}"
    elif shown is None:
        shown = _local_sample(pattern)
    if shown is None:
        return schema
    return {"example": shown} | schema | {"format": "date-time-local", "pattern": pattern}
