"""Schemas as the annotations and classes from which the runtime derives the same schemas again.

Each annotation knows which keywords it says. All the others are written beside it, so none is lost.
"""

import keyword
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from decimal import Decimal
from typing import Any

from skillgen.emit.docstrings import docstring_of
from skillgen.emit.literals import Code, call
from skillgen.emit.model_classes import field_names, variant_name
from skillgen.plan.schemas import FILE, ClassNames
from skillgen_runtime.common.values import map_leaves
from skillgen_runtime.contract import Arg
from skillgen_runtime.contract.derive import SIMPLE_TYPES, literal_schema, union_keyword
from skillgen_runtime.language.words import wordset
from skillgen_runtime.schema import DEFS, Schema, types_in
from skillgen_runtime.schema.core import map_children

# Past these a type is Any, with its schema beside it, since Python reads an annotation by recursion.
_MAX_MEMBERS, _MAX_LEVELS = 200, 20
_OBJECT_RULES = {
    *("additionalProperties", "unevaluatedProperties", "patternProperties", "propertyNames", "required"),
    *("minProperties", "maxProperties", "dependentRequired", "dependentSchemas"),
    *("allOf", "anyOf", "oneOf", "not", "if", "then", "else"),
}
# The names that a class's body may use, and that a field must therefore not hide.
_IMPORTED = wordset(
    "Annotated As With OMITTED Part FileContent FileLike DateLike DateTimeLike UuidLike JsonNumber "
    "InBody InCookie InHeader InPath InQuery InQueryString WholeBody"
)
_PLACES = {"querystring": "InQueryString"}


@dataclass(frozen=True)
class _Type:
    """An annotation. `said` has the keywords that it stands for, and `kind` the `type` that it implies."""

    source: str
    said: frozenset[str] = frozenset()
    kind: Any = None
    names: tuple[str, ...] = ()
    markers: tuple[str, ...] = ()
    union: str | None = None  # the keyword that it becomes, if it is a union

    @property
    def annotation(self) -> str:
        return f"Annotated[{', '.join((self.source, *self.markers))}]" if self.markers else self.source


_ANY = _Type("Any")


@dataclass
class Statement:
    """Writes one skill's `Input`, or one shared schema, with the classes of the objects that it holds in place.

    `uses` gathers the shared schemas that are mentioned. No annotation names one of `circular`.
    """

    shared: Mapping[str, Schema]
    class_names: ClassNames
    circular: frozenset[str] = frozenset()
    classes: list[str] = field(default_factory=list)
    alias: str = ""
    uses: set[str] = field(default_factory=set)
    _alias_name: str | None = None

    def add_input(self, schema: Schema, places: Mapping[str, Arg]) -> None:
        rules = {key: schema[key] for key in schema if key not in ("type", "properties", "additionalProperties")}
        self._add_class("Input(InputModel)", (), schema, rules, 0, places=places)

    def add_shared(self, name: str) -> None:
        schema = self.shared[name]
        about, rest = docstring_of(schema, 4)
        if is_class(schema):
            rules = {key: rest[key] for key in rest if key != "properties" and (key, rest[key]) != ("type", "object")}
            self._add_class(f"{name}(SharedModel)", (name,), schema, rules, 0, about=about)
        else:
            self._alias_name = name
            annotation = self._type(rest, (name,), 0).annotation
            self.alias = f"{name} = TypeAliasType({name!r}, {annotation})\n{about.lstrip()}"

    def _add_class(
        self,
        header: str,
        place: tuple[str, ...],
        schema: Schema,
        rules: Schema,
        level: int,
        *,
        about: str = "",
        places: Mapping[str, Arg] | None = None,
    ) -> None:
        properties, required = schema["properties"], schema.get("required", [])
        needed = set(required)
        texts = {key: docstring_of(inner, 4) for key, inner in properties.items()}
        types = {key: self._type(texts[key][1], (*place, key), level + 1) for key in properties}
        names = field_names(
            list(properties), {name for one in types.values() for name in one.names} | self.uses | _IMPORTED
        )
        lines = [f"{about}\n"] if about else []
        for key, one in types.items():
            markers = _place_markers(key, places[key]) if places else []
            markers += [call("Field", alias=key)] if names[key] != key else []
            annotation = replace(one, markers=(*markers, *one.markers)).annotation
            lines.append(f"    {names[key]}: {annotation}{'' if key in needed else ' = OMITTED'}\n{texts[key][0]}")
        own = [key for key in properties if key in needed]
        if own and required[: len(own)] == own and len(needed) == len(required):
            rules = {key: value for key, value in rules.items() if key != "required"}
            rules |= {"required": required[len(own) :]} if len(required) > len(own) else {}
        lines += [f"\n    __rules__ = {self._with(rules)}\n"] if rules else []
        body = "".join(lines) or '    """This skill takes no arguments."""\n'
        self.classes.append(f"class {header}:\n{body}")

    def _type(self, schema: Any, place: tuple[str, ...], level: int) -> _Type:
        """The annotation that says all of the schema."""
        if not isinstance(schema, dict):
            return replace(_ANY, markers=(call("With", schema),))
        found = self._bare_type(schema, place, level) if level <= _MAX_LEVELS else _ANY
        rules = {key: value for key, value in schema.items() if key not in found.said and key != "type"}
        if schema.get("type") != found.kind:
            rules = {"type": schema.get("type", Code("OMITTED"))} | rules
        return replace(found, markers=(*found.markers, self._with(rules))) if rules else found

    def _bare_type(self, schema: Schema, place: tuple[str, ...], level: int) -> _Type:
        if "$ref" in schema:
            return self._reference(schema["$ref"].removeprefix(DEFS))
        if found := _literal_type(schema):
            return found
        key = "anyOf" if "anyOf" in schema else "oneOf"
        branches = schema.get(key, ())
        if 0 < len(branches) <= _MAX_MEMBERS and not schema.get("properties") and all(map(_is_typed, branches)):
            return self._alternatives(key, branches, place, level)
        kinds = list(dict.fromkeys(types_in(schema)))
        members = [self._of_kind(kind, schema, place, level) for kind in kinds]
        if len(members) <= 1:
            return members[0] if members else _ANY
        said = frozenset().union(*(one.said for one in members))
        return replace(_joined(members), said=said, kind=kinds, union="type")

    def _reference(self, name: str) -> _Type:
        if name in self.circular:
            return _ANY
        if name == FILE:
            return _Type("FileLike", frozenset({"$ref"}))
        self.uses.add(name)
        if is_class(self.shared[name]) and "null" in types_in(self.shared[name]):
            return _Type(f"{name} | None", frozenset({"$ref"}), None, (name,), (call("As", "$ref"),))
        return _Type(name, frozenset({"$ref"}), None, (name,))

    def _alternatives(self, key: str, branches: Sequence[Schema], place: tuple[str, ...], level: int) -> _Type:
        several = sum(bool(one.keys() & {"properties", "items"}) for one in branches) > 1
        members: list[_Type] = []
        for index, branch in enumerate(branches):
            one = self._type(branch, (*place, variant_name(branch, index)) if several else place, level + 1)
            # Bare, an inner union would run into this one, and a member would be lost in its twin.
            if not one.markers and (one.union or one in members):
                one = replace(one, markers=(call("As", one.union or "type"),))
            elif not one.markers and "enum" in one.said and any("enum" in other.said for other in members):
                one = replace(one, markers=(call("As", "enum"),))  # a linter would merge the two
            members.append(one)
        is_usual = len(branches) > 1 and union_keyword(branches) == key
        markers = () if is_usual else (call("As", key),)
        return replace(_joined(members), said=frozenset({key}), markers=markers, union=key)

    def _of_kind(self, kind: str, schema: Schema, place: tuple[str, ...], level: int) -> _Type:
        if kind == "array":
            inner = None if "prefixItems" in schema else schema.get("items")
            return self._container("list[{}]", kind, "items", inner, (*place, "item"), level)
        if kind == "object" and not schema.get("properties"):
            inner = None if "patternProperties" in schema else schema.get("additionalProperties")
            return self._container("dict[str, {}]", kind, "additionalProperties", inner, (*place, "value"), level)
        if kind == "object":
            name = self.class_names.claim(*place, *(["object"] if place == (self._alias_name,) else []))
            rules = {key: value for key, value in schema.items() if key in _OBJECT_RULES}
            about, _ = docstring_of(schema, 4)
            self._add_class(f"{name}(Model)", (name,), schema, rules, level, about=about)
            said = frozenset({"properties", *rules, *(["description"] if about else [])})
            return _Type(name, said, kind, (name,))
        name, simple = next(
            (name, simple)
            for name, simple in SIMPLE_TYPES.items()
            if simple.get("type") == kind and simple.get("format") in (None, schema.get("format"))
        )
        # A local time's format stands beside it, and replaces this one.
        is_local_time = kind == "string" and schema.get("format") == "date-time-local"
        return _Type("DateTimeLike" if is_local_time else name, frozenset(simple), kind)

    def _container(self, form: str, kind: str, key: str, inner: Any, place: tuple[str, ...], level: int) -> _Type:
        if not inner or inner is True:
            return _Type(form.format("Any"), kind=kind)
        item = self._type(inner, place, level + 1)
        return _Type(form.format(item.annotation), frozenset({key}), kind, item.names)

    def _with(self, rules: Schema) -> str:
        written = map_leaves(self._with_references(rules), _exact)
        named = {key: value for key, value in written.items() if _is_keyword_name(key)}
        others = {key: value for key, value in written.items() if key not in named}
        return call("With", *([others] if others else []), **named)

    def _with_references(self, schema: Any) -> Any:
        if not isinstance(schema, dict):
            return schema
        copy = map_children(schema, self._with_references)
        if "$ref" in copy:
            name = copy["$ref"].removeprefix(DEFS)
            self.uses |= {name} - {FILE}
            copy["$ref"] = Code(f"lambda: {name}")
        return copy


def is_class(schema: Schema) -> bool:
    """Whether a shared schema becomes a class. Any other becomes an alias."""
    is_object = set(types_in(schema)) - {"null"} == {"object"}
    return is_object and bool(schema.get("properties")) and "$ref" not in schema


def _literal_type(schema: Schema) -> _Type | None:
    """The type of a `const` or an `enum`, if Python has literals for its values."""
    key = "const" if "const" in schema else "enum"
    values = [schema[key]] if key == "const" else schema.get(key, [])
    nullable = values[-1:] == [None]
    named = values[:-1] if nullable else values
    if not named or not all(isinstance(value, str | int) for value in named):
        return None
    source = f"Literal[{', '.join(map(repr, named))}]" + (" | None" if nullable else "")
    markers = (call("As", key),) if key == "const" or nullable else ()
    return _Type(source, frozenset({key}), literal_schema(values)["type"], markers=markers)


def _is_typed(schema: Any) -> bool:
    return isinstance(schema, dict) and bool(schema.keys() & {"type", "$ref", "enum", "const", "anyOf", "oneOf"})


def _is_keyword_name(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII)) and not keyword.iskeyword(name)


def _exact(value: Any) -> Any:
    return call("Decimal", str(value)) if isinstance(value, Decimal) else value


def _joined(members: Sequence[_Type]) -> _Type:
    names = tuple(dict.fromkeys(name for one in members for name in one.names))
    return _Type(" | ".join(one.annotation for one in members), names=names)


def _place_markers(name: str, arg: Arg) -> list[str]:
    if arg == Arg("body", name):
        return []
    usual = Arg(arg.location, arg.name)
    options = {one.name: value for one in fields(arg) if (value := getattr(arg, one.name)) != getattr(usual, one.name)}
    if arg.name is None:
        return [call("WholeBody", **options)]
    marker = _PLACES.get(arg.location, f"In{arg.location.capitalize()}")
    return [call(marker, *([] if arg.name == name else [arg.name]), **options)]
