"""The JSON Schema and the places on the wire that an `Input` class states.

They are read from the class's source. Only that has the docstrings, and the order of a union, which `typing` loses.
"""

import ast
import re
import sys
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from typing_extensions import TypeAliasType

from skillgen_runtime.contract.markers import FILE_SCHEMA, As, InBody, PlaceMarker, SharedModel, With
from skillgen_runtime.contract.models import FileContent
from skillgen_runtime.contract.wire import Arg
from skillgen_runtime.schema.core import DEFS, Schema, map_children, type_of

SIMPLE_TYPES: dict[str, Schema] = {
    "Any": {},
    "None": {"type": "null"},
    "bool": {"type": "boolean"},
    "int": {"type": "integer"},
    "Decimal": {"type": "number", "format": "decimal"},
    "JsonNumber": {"type": "number"},
    "float": {"type": "number"},
    "DateLike": {"type": "string", "format": "date"},
    "DateTimeLike": {"type": "string", "format": "date-time"},
    "UuidLike": {"type": "string", "format": "uuid"},
    "str": {"type": "string"},
}
_Uses = dict[str, Any]  # the shared classes and aliases that a schema refers to, by name


class Derived(NamedTuple):
    schema: Schema
    places: dict[str, Arg]


def derive(model: type) -> Derived:
    """What the class states. It builds none of Pydantic's validators, and raises TypeError for what it cannot read."""
    reader = _Reader(model)
    schema = reader.object(model.__name__) | {"additionalProperties": False}
    places = reader.places[model.__name__]
    definitions, pending = {}, list(reader.uses.items())
    while pending:
        name, shared = pending.pop()
        if name not in definitions:
            definitions[name], uses = _definition(shared)
            pending += uses.items()
    return Derived(schema | {"$defs": dict(sorted(definitions.items()))} if definitions else schema, places)


def literal_schema(values: Sequence[Any]) -> Schema:
    kinds = list(dict.fromkeys(map(type_of, values)))
    return {"type": kinds[0] if len(kinds) == 1 else kinds, "enum": list(values)}


def union_keyword(members: Sequence[Any]) -> str:
    """What a union usually becomes: a list of types if its members are just different types, or else `anyOf`."""
    kinds = set()
    for member in members:
        kind = member.get("type") if isinstance(member, dict) else None
        if not isinstance(kind, str) or kind in kinds:
            return "anyOf"
        if kind not in ("object", "array") and member.keys() - {"type", "format"}:
            return "anyOf"
        kinds.add(kind)
    return "type"


class _ParsedModule:
    """A module's top-level statements by name, each with the text under it, and the definitions read so far."""

    def __init__(self, module: ModuleType) -> None:
        self._file = Path(str(module.__file__))
        self.definitions: dict[str, tuple[Any, _Uses]] = {}

    @cached_property
    def statements(self) -> dict[str, tuple[Any, Schema]]:
        found: dict[str, tuple[Any, Schema]] = {}
        for node, about in _described(ast.parse(self._file.read_bytes()).body):
            if isinstance(node, ast.ClassDef):
                found[node.name] = node, _description(node.body[0])
            elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
                found[node.targets[0].id] = node.value, about
        return found


_sources: WeakKeyDictionary[ModuleType, _ParsedModule] = WeakKeyDictionary()


def _definition(shared: Any) -> tuple[Any, _Uses]:
    if shared is FileContent:
        return FILE_SCHEMA, {}
    reader, name = _Reader(shared), shared.__name__
    if name not in reader.source.definitions:
        node, about = reader.source.statements[name]
        schema = reader.object(name) if isinstance(node, ast.ClassDef) else reader.schema(node.args[1])
        reader.source.definitions[name] = _with_description(schema, about), reader.uses
    return reader.source.definitions[name]


class _Reader:
    """Reads annotations in the module of one class or alias. `places` has those of each class that it has read."""

    def __init__(self, subject: Any) -> None:
        self._module = sys.modules[subject.__module__]
        self.source = _sources.setdefault(self._module, _ParsedModule(self._module))
        self.uses: _Uses = {}
        self.places: dict[str, dict[str, Arg]] = {}

    def object(self, class_name: str) -> Schema:
        properties, required, rules = {}, [], {}
        places = self.places[class_name] = {}
        for node, about in _described(self.source.statements[class_name][0].body):
            match node:
                case ast.Assign(targets=[ast.Name("__rules__")]):
                    rules = self._keywords(self._evaluate(node.value))
                case ast.AnnAssign(target=ast.Name(name)):
                    name, place, schema = self._field(name, node.annotation)
                    properties[name], places[name] = _with_description(schema, about), place.arg(name)
                    if node.value is None:
                        required.append(name)
                    elif ast.unparse(node.value) not in ("OMITTED", "None"):
                        raise self._unreadable(node.value, "An optional field's default is OMITTED.")
        found = _merged({"type": "object", "properties": properties}, rules)
        others = rules.get("required", [])
        required = [name for name in required if name not in others] + others
        return found | {"required": required} if required else found

    def schema(self, node: ast.expr) -> Any:
        return self._annotated(*_split(node))

    def _field(self, name: str, annotation: ast.expr) -> tuple[str, PlaceMarker, Any]:
        node, markers = _split(annotation)
        place: PlaceMarker = InBody()
        others = []
        for marker in markers:
            match marker:
                case ast.Call(ast.Name("Field"), [], [ast.keyword("alias", alias)]):
                    name = ast.literal_eval(alias)
                case ast.Call(ast.Name(kind)) if _is_subclass(vars(self._module).get(kind), PlaceMarker):
                    place = self._evaluate(marker)
                case _:
                    others.append(marker)
        return name, place, self._annotated(node, others)

    def _annotated(self, node: ast.expr, markers: Sequence[ast.expr]) -> Any:
        keyword, rules = None, []
        for source in markers:
            marker = self._evaluate(source)
            if isinstance(marker, As):
                keyword = marker.keyword
            elif isinstance(marker, With):
                rules.append(self._keywords(marker))
            else:
                raise self._unreadable(source, "State a rule as With(KEYWORD=VALUE), in JSON Schema's words.")
        schema = self._union(list(_members(node)), keyword)
        for keywords in rules:
            schema = keywords if isinstance(keywords, bool) else _merged(schema, keywords)
        return schema

    def _union(self, nodes: Sequence[ast.expr], keyword: str | None) -> Any:
        members = [self._member(node) for node in nodes]
        if keyword == "const":
            return {"type": members[0]["type"], "const": members[0]["enum"][0]}
        if keyword == "enum":
            return literal_schema([value for member in members for value in member.get("enum", [None])])
        if keyword == "$ref" or (len(members) == 1 and keyword in (None, "type")):
            return members[0]
        if (keyword := keyword or union_keyword(members)) != "type":
            return {keyword: members}
        merged = {key: value for member in members for key, value in member.items()}
        return merged | {"type": [member["type"] for member in members]}

    def _member(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(None):
                return {"type": "null"}
            case ast.Name(name) if name in SIMPLE_TYPES:
                return dict(SIMPLE_TYPES[name])
            case ast.Name("FileLike"):
                return self._reference(FileContent)
            case ast.Name(name):
                target = vars(self._module).get(name)
                if isinstance(target, TypeAliasType) or _is_subclass(target, SharedModel):
                    return self._reference(target)
                if isinstance(target, type) and name in self.source.statements:
                    return _with_description(self.object(name), self.source.statements[name][1])
            case ast.Subscript(ast.Name("Annotated")):
                return self.schema(node)
            case ast.Subscript(ast.Name("Literal"), values):
                return literal_schema([ast.literal_eval(value) for value in _items(values)])
            case ast.Subscript(ast.Name("list"), item):
                return {"type": "array"} | self._inner("items", item)
            case ast.Subscript(ast.Name("dict"), ast.Tuple([ast.Name("str"), value])):
                return {"type": "object"} | self._inner("additionalProperties", value)
        raise self._unreadable(node, "It is no type that JSON Schema has.")

    def _inner(self, keyword: str, node: ast.expr) -> Schema:
        return {} if isinstance(node, ast.Name) and node.id == "Any" else {keyword: self.schema(node)}

    def _keywords(self, marker: With) -> Any:
        return self._resolved(marker.keywords)

    def _resolved(self, schema: Any) -> Any:
        if not isinstance(schema, dict):
            return schema
        copy = map_children(schema, self._resolved)
        return copy | self._reference(copy["$ref"]()) if "$ref" in copy else copy

    def _reference(self, shared: Any) -> Schema:
        name = shared.__name__
        self.uses[name] = shared
        return {"$ref": DEFS + name}

    def _evaluate(self, node: ast.expr) -> Any:
        """A marker's value. This is the imported module's own code, which Python and Pydantic evaluate as well."""
        return eval(compile(ast.Expression(node), str(self._module.__file__), "eval"), vars(self._module))

    def _unreadable(self, node: ast.expr, advice: str) -> TypeError:
        return TypeError(f"{self._module.__file__}:{node.lineno}: {ast.unparse(node)} cannot be used here. {advice}")


def _is_subclass(value: Any, base: type) -> bool:
    return isinstance(value, type) and base in value.__mro__  # issubclass is slow for models


def _merged(schema: Schema, keywords: Schema) -> Schema:
    return {key: value for key, value in (schema | keywords).items() if (key, value) != ("type", None)}


def _with_description(schema: Any, about: Schema) -> Any:
    """The description follows the type, where a reader looks first."""
    if not about or isinstance(schema, bool):
        return schema
    return {key: schema[key] for key in ("$ref", "type") if key in schema} | about | schema | about


def _described(statements: Sequence[ast.stmt]) -> Iterator[tuple[ast.stmt, Schema]]:
    for node, following in pairwise([*statements, ast.Pass()]):
        yield node, _description(following)


def _description(node: ast.stmt) -> Schema:
    """A docstring's text, in which a line break and the indentation after it stand for one space."""
    match node:
        case ast.Expr(ast.Constant(str(text))):
            return {"description": re.sub(r"\n +", " ", text)}
    return {}


def _split(node: ast.expr) -> tuple[ast.expr, list[ast.expr]]:
    """An annotation's type and its markers."""
    match node:
        case ast.Subscript(ast.Name("Annotated"), ast.Tuple([inner, *markers])):
            return inner, markers
    return node, []


def _members(node: ast.expr) -> Iterator[ast.expr]:
    if isinstance(node, ast.BinOp):
        yield from _members(node.left)
        yield from _members(node.right)
    else:
        yield node


def _items(node: ast.expr) -> list[ast.expr]:
    return node.elts if isinstance(node, ast.Tuple) else [node]
