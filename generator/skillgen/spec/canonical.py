"""A bundled document in one order and one spelling of numbers, so that neither shows in what is generated."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import Any

from skillgen.spec.select import METHODS
from skillgen.spec.values import Json, as_mapping, one_or_many
from skillgen_runtime.common.media import kind_of
from skillgen_runtime.common.pointers import follow_pointer
from skillgen_runtime.schema.core import LISTS, MAPS, ONE


def _ranks(words: str) -> dict[str, int]:
    return {word: rank for rank, word in enumerate(words.split())}


_KEYWORDS = _ranks(
    "$ref swagger openapi info url name in operationId title version summary type format description host basePath "
    "schemes consumes produces servers security tags deprecated required style explode "
    "enum const default nullable readOnly writeOnly minimum exclusiveMinimum maximum exclusiveMaximum multipleOf "
    "minLength maxLength pattern prefixItems items minItems maxItems uniqueItems properties additionalProperties "
    "minProperties maxProperties allOf oneOf anyOf discriminator not if then else "
    f"paths components definitions securitySchemes schemas parameters {' '.join(METHODS)} requestBody responses "
    "headers schema content encoding example examples"
)
_IDENTIFYING = _ranks("id uuid gid sid name title")
_PROMINENT = _ranks("q query search keyword status state type from to subject description")
_PAIRED = {"end": "start", "until": "since", "max": "min"}
_NEGATIVE = re.compile(
    r"(?i)abandon|abort|archiv|block|cancel|clos|declin|delet|den[yi]|disabl|error|expir|fail|inactive|invalid|none$"
    r"|other$|refund|reject|remov|revok|suspend|unknown|unspecified|void"
)
_TYPES = _ranks("string integer number boolean object array null")
_LOCATIONS = _ranks("path query querystring header cookie formData body")

# What each kind of object holds. "*" marks a map or a list, and a member that is not named is data.
_SCHEMA = (
    dict.fromkeys((*ONE, *LISTS, "additionalItems"), "schema")
    | dict.fromkeys(MAPS, "*schema")
    | {"required": "names", "dependentRequired": "*names", "type": "types", "discriminator": "object", "xml": "object"}
)
_SCHEMA_HOLDER = {"schema": "schema", "itemSchema": "schema", "content": "*media", "examples": "*object"}
_SHARED = {"servers": "server", "security": "*names", "parameters": "parameters"}
_SWAGGER = dict.fromkeys(("schemes", "consumes", "produces"), "names")
_COMPONENTS = {"parameters": "*parameter", "responses": "*response"}
_GRAMMAR: dict[str, dict[str, str]] = {
    "root": _SHARED
    | _SWAGGER
    | _COMPONENTS
    | {"info": "object", "tags": "tags", "paths": "*item", "components": "components"}
    | {"definitions": "*schema", "securityDefinitions": "*object"},
    "components": _COMPONENTS
    | {"schemas": "*schema", "requestBodies": "*media", "mediaTypes": "*media", "securitySchemes": "*object"},
    "item": _SHARED | dict.fromkeys(METHODS, "operation") | {"additionalOperations": "*operation"},
    "operation": _SHARED | _SWAGGER | {"tags": "text", "requestBody": "media", "responses": "*response"},
    "response": {"schema": "schema", "content": "*media", "headers": "*parameter", "links": "*object"},
    "media": _SCHEMA_HOLDER | {"encoding": "*response"},
    "parameter": _SCHEMA | _SCHEMA_HOLDER | {"name": "text"},  # in Swagger 2.0 it is a schema too
    "schema": _SCHEMA,
    "server": {"variables": "*variable"},
    "variable": {"default": "text", "enum": "names"},
    "object": {},
}
_TEXTS = dict.fromkeys(("enum", "default", "example", "examples", "x-example"), "text")
_OF_STRINGS = {kind: _TEXTS | grammar for kind, grammar in _GRAMMAR.items()}
_PLAIN = (str, int)  # most values are these, and stay as they are
_PREFERRED_TO_XML = {"json", "form", "multipart", "lines", "yaml"}


def canonical(source: Json) -> Json:
    """Sorts a document. Lists that are not sets keep their order, and so do the properties of what is sent as XML."""
    ordered: Json = _Orderer(source).visit(source, "root")
    return ordered


@lru_cache(maxsize=65536)
def _alphabetical(name: str) -> tuple[str, str]:
    """Case aside, and with 2 before 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()), name


@lru_cache(maxsize=65536)
def _keyword_order(names: tuple[str, ...]) -> list[str]:
    last = len(_KEYWORDS)
    return sorted(names, key=lambda name: (_KEYWORDS.get(name, last), name.startswith("x-"), _alphabetical(name)))


@lru_cache(maxsize=65536)
def _field_order(names: tuple[str, ...]) -> list[str]:
    return sorted(names, key=_field_key)


@lru_cache(maxsize=65536)
def _field_key(name: str, required: bool = True) -> Any:
    """What identifies a thing, then what is required, then the rest, with `end_date` just after `start_date`."""
    paired = re.sub(r"^(end|until|max)(?![a-z])", lambda word: _PAIRED[word[0]], name)
    refers = required and name.endswith(("_id", "Id", "ID"))
    rank = _IDENTIFYING.get(name, 99), not required, not refers, _PROMINENT.get(name, 99)
    return rank, _alphabetical(paired), paired != name


def _name_key(name: str) -> Any:
    """The first of several media types or examples is the one that is used, so the plainest leads."""
    return name != "application/json", not name.lower().startswith("default"), _alphabetical(name)


def _value_key(value: Any) -> Any:
    """An enum's first value serves as its example, so the negative ones go to the end."""
    if isinstance(value, str):
        return 1, bool(_NEGATIVE.match(value)), _alphabetical(value)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return 0, value, repr(value)
    return 2 + (value is None), json.dumps(value)


def _data(value: Any, *, numbers: bool = True) -> Any:
    """`numbers` writes 1.0 as 1, as many converters do. That is wrong where a number stands for its text."""
    if isinstance(value, dict):
        return {
            key: item if isinstance(item := value[key], _PLAIN) else _data(item, numbers=numbers)
            for key in _field_order(tuple(value))
        }
    if isinstance(value, list):
        return [_data(item, numbers=numbers) for item in value]
    if numbers and isinstance(value, float) and value.is_integer() and abs(value) < 1e21:
        return int(Decimal(repr(value)))
    return value


class _Orderer:
    def __init__(self, source: Json) -> None:
        self._source = source
        self._path = ""
        self._sequences = self._reached(list(self._xml_bodies()))

    def visit(self, value: Any, kind: str) -> Any:
        if kind == "text":
            return _data(value, numbers=False)
        if isinstance(value, list):
            return self._list(value, kind)
        if not isinstance(value, dict) or not (kind.startswith("*") or kind in _GRAMMAR):
            return _data(value)
        if kind in _GRAMMAR:
            return self._object(value, kind)
        found = {}
        for name in sorted(value, key=_alphabetical if kind in ("*response", "*item") else _name_key):
            self._path = name if kind == "*item" else self._path
            found[name] = self.visit(value[name], kind[1:])
        return found

    def _list(self, values: list[Any], kind: str) -> list[Any]:
        if kind == "parameters":
            return self._parameters(values)
        if kind == "tags":
            return sorted(self.visit(values, "object"), key=lambda tag: _alphabetical(json.dumps(tag)))
        if kind == "types":
            return sorted(_data(values), key=lambda name: (_TYPES.get(str(name), 9), _value_key(name)))
        if kind == "names":
            return sorted(self.visit(values, "text"), key=lambda name: (_field_key(str(name)), _value_key(name)))
        return [self.visit(value, kind) for value in values]

    def _object(self, value: Json, kind: str) -> Json:
        grammar = _GRAMMAR[kind]
        if "string" in one_or_many(value.get("type")):  # an unquoted 1.0 must be sent as "1.0"
            grammar = _OF_STRINGS[kind]
        found = {
            key: item if isinstance(item := value[key], _PLAIN) else self.visit(item, grammar.get(key, "data"))
            for key in _keyword_order(tuple(value))
        }
        if kind not in ("schema", "parameter"):
            return found
        if isinstance(properties := found.get("properties"), dict):
            required = set(map(str, one_or_many(value.get("required", []))))
            names = sorted(properties, key=lambda name: _field_key(name, name in required))
            names = value["properties"] if id(value) in self._sequences else names
            found["properties"] = {name: properties[name] for name in names}
        if isinstance(choices := found.get("enum"), list):
            order = sorted(range(len(choices)), key=lambda index: _value_key(choices[index]))
            for key, listed in found.items():  # x-enum-varnames and its like run parallel to the values
                if (
                    key.lower().startswith(("enum", "x-enum"))
                    and isinstance(listed, list)
                    and len(listed) == len(order)
                ):
                    found[key] = [listed[index] for index in order]
        return found

    def _parameters(self, values: list[Any]) -> list[Any]:
        """In the path's order, then by location. Of two declarations of one parameter, only the later counts."""
        found = {}
        for value in self.visit(values, "parameter"):
            parameter = self._follow(value)
            name, location = str(parameter.get("name", json.dumps(value))), str(parameter.get("in"))
            position = self._path.find(f"{{{name}}}") if location == "path" else 0
            key = (_LOCATIONS.get(location, 9), location, position, _field_key(name, parameter.get("required") is True))
            found[location, name.lower() if location == "header" else name] = key, value
        return [value for _, value in sorted(found.values(), key=lambda pair: pair[0])]

    def _target(self, value: Json) -> Any:
        """What a bundled reference points at. One in an example or an extension may point at nothing."""
        return follow_pointer(self._source, value["$ref"]) if "/" in value["$ref"] else None

    def _follow(self, value: Any) -> Json:
        while isinstance(value, dict) and isinstance(value.get("$ref"), str):
            value = self._target(value)
        return as_mapping(value)

    def _xml_bodies(self) -> Iterator[Any]:
        for item in self._source["paths"].values():
            operations = [item[name] for name in METHODS if name in item]
            for operation in (*operations, *item.get("additionalOperations", {}).values()):
                if "swagger" in self._source:
                    parameters = [*one_or_many(item.get("parameters")), *one_or_many(operation.get("parameters"))]
                    body = [found for found in map(self._follow, parameters) if found.get("in") == "body"]
                    offered = one_or_many(operation.get("consumes", self._source.get("consumes")))
                    content = dict.fromkeys(map(str, offered), body)
                else:
                    content = self._follow(self._follow(operation.get("requestBody")).get("content"))
                kinds = {name: kind_of(name) for name in content}
                if not _PREFERRED_TO_XML.intersection(kinds.values()):
                    yield from (content[name] for name, kind in kinds.items() if kind == "xml")

    def _reached(self, pending: list[Any]) -> set[int]:
        """The identities of the mappings inside these values, through references."""
        seen: set[int] = set()
        while pending:
            value = pending.pop()
            if isinstance(value, list):
                pending += value
            elif isinstance(value, dict) and id(value) not in seen:
                seen.add(id(value))
                pending += [*value.values(), self._target(value) if isinstance(value.get("$ref"), str) else None]
        return seen
