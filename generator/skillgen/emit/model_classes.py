"""Replies' schemas reduced to what a type annotation can say: which classes exist, and the type of each field.

A type here admits all that its schema does. The rest of the schema is the validator's to enforce.
"""

import keyword
import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from skillgen.plan.schemas import ClassNames
from skillgen.support.prose import brief, clip, join
from skillgen_runtime.contract.models import InputModel
from skillgen_runtime.language.words import wordset
from skillgen_runtime.schema import DEFS, Schema, type_of, types_in

# Past these a type is Any: Python reads an annotation by recursion, and one without a class is written out in full.
_MAX_MEMBERS, _MAX_LEVELS = 200, 20
_MAX_LITERALS = 40
_MAX_TEXT = 300
_RESERVED_FIELDS = {
    *wordset("str int float bool bytes list dict Any Literal Decimal Field Config mro"),
    *dir(InputModel),
}
_NON_WORD = re.compile(r"\W")  # an identifier may hold such marks

Type = list[Schema]  # the members of a union; none means any value


@dataclass
class ModelClass:
    """A class. `fields` maps each name on the wire to its type, in which `{"class": NAME}` stands for a class."""

    name: str
    owner: str
    base: str = "ReplyModel"
    fields: dict[str, Type] = field(default_factory=dict)
    required: list[str] = field(default_factory=list)
    uses: list[str] = field(default_factory=list)
    description: str = ""
    field_descriptions: dict[str, str] = field(default_factory=dict)


def field_names(wires: Collection[str], hidden: Collection[str]) -> dict[str, str]:
    """The API's names, except where Python or Pydantic would trip over one, or it would hide one of `hidden`."""

    def usable(name: str) -> bool:
        plain = name.isidentifier() and not name.startswith("_") and unicodedata.normalize("NFKC", name) == name
        return plain and not keyword.iskeyword(name) and name not in _RESERVED_FIELDS and name not in hidden

    names = {wire: wire for wire in wires if usable(wire) and not _NON_WORD.search(wire)}
    taken = set(names)
    for wire in wires:
        if wire not in names:
            name = _NON_WORD.sub("_", wire) if usable(wire) else re.sub(r"\W+", "_", wire, flags=re.ASCII).strip("_")
            name = name if name[:1].isalpha() else f"field_{name}"
            while not usable(name) or name in taken:
                name += "_"
            names[wire] = name
            taken.add(name)
    return names


class ModelClasses:
    """The classes of the replies. An object written in place gets a class named after that place."""

    def __init__(self, shared: Mapping[str, Schema]) -> None:
        self.classes: dict[str, ModelClass] = {}
        self._shared, self._names = shared, ClassNames(shared)
        self._types: dict[str, Type] = {}
        self._unfilled: list[tuple[ModelClass, Schema]] = []
        self._unfolding = 0

    def add_output(self, name: str) -> str:
        """The class for a whole reply."""
        members = [member for member in self._named(name) if member != {"type": "null"}]
        if len(members) == 1 and "class" in members[0]:
            return str(members[0]["class"])
        root = (
            self._names.claim(name, "root") if name in self.classes and self.classes[name].base != "AnyReply" else name
        )
        self.classes[root] = ModelClass(root, name, "AnyReply", {"root": self._named(name)}, ["root"], _uses(members))
        return root

    def finish(self) -> None:
        while self._unfilled:
            model, schema = self._unfilled.pop()
            for key, inner in schema["properties"].items():
                model.fields[key] = self._type(inner, (model.name, key), model.owner)
                if text := _field_description(inner):
                    model.field_descriptions[key] = text
            required = set(schema.get("required", ()))
            model.required = [key for key in model.fields if key in required]
            model.uses = _uses([member for members in model.fields.values() for member in members])

    def _named(self, name: str) -> Type:
        if name not in self._types:
            self._types[name] = []  # an array or union that contains itself is Any on the inside
            self._unfolding += 1
            schema = self._shared[name]
            shallow = self._unfolding <= _MAX_LEVELS or (isinstance(schema, dict) and "properties" in schema)
            self._types[name] = self._type(schema, (name,), name) if shallow else []
            self._unfolding -= 1
        return self._types[name]

    def _type(self, schema: Any, place: tuple[str, ...], owner: str) -> Type:
        if not isinstance(schema, dict):
            return []
        if "$ref" in schema:
            return self._named(schema["$ref"].removeprefix(DEFS))
        values = [schema["const"]] if "const" in schema else schema.get("enum")
        if values and len(values) <= _MAX_LITERALS and all(isinstance(value, str | int | None) for value in values):
            return _union([[{"type": "null"} if value is None else {"enum": [value]}] for value in values])
        branches = schema.get("anyOf") or schema.get("oneOf")
        if branches and not schema.get("properties"):
            structured = [one for one in branches if isinstance(one, dict) and one.keys() & {"properties", "items"}]
            is_several = len(structured) > 1
            places = [(*place, variant_name(one, n)) if is_several else place for n, one in enumerate(branches)]
            found = _union([self._type(one, at, owner) for one, at in zip(branches, places, strict=True)])
            if found or "type" not in schema:
                return found
        kinds = types_in(schema) or list(dict.fromkeys(map(type_of, values or ())))
        return _union([self._of_kind(kind, schema, place, owner) for kind in kinds])

    def _of_kind(self, kind: str, schema: Schema, place: tuple[str, ...], owner: str) -> Type:
        if kind == "number":  # a float alone would round an integer beyond 2^53
            is_money = schema.get("format") == "decimal"
            return [{"type": "number", "format": "decimal"}] if is_money else [{"type": "integer"}, {"type": "number"}]
        if kind == "array":
            items = None if "prefixItems" in schema else schema.get("items")
            return [{"type": "array", "items": self._type(items, (*place, "item"), owner)}]
        if kind != "object":
            return [{"type": kind}]
        if not schema.get("properties"):
            values = None if "patternProperties" in schema else schema.get("additionalProperties")
            return [{"type": "object", "additionalProperties": self._type(values, (*place, "value"), owner)}]
        whole = place == (owner,) and owner not in self.classes
        name = owner if whole else self._names.claim(*place)
        self.classes[name] = ModelClass(name, owner, description=brief(schema.get("$comment"), _MAX_TEXT))
        self._unfilled.append((self.classes[name], schema))
        return [{"class": name}]


def _field_description(schema: Any) -> str:
    """What the document says of a field, and the format of its text. A date stays text, as it is in `data`."""
    if not isinstance(schema, dict):
        return ""
    branches = [one for one in schema.get("anyOf") or schema.get("oneOf") or () if isinstance(one, dict)]
    others = [one for one in branches if types_in(one) != ["null"]]
    merged = others[0] | schema if len(others) == 1 else schema
    text_format = merged.get("format") if "string" in types_in(merged) else None
    return join([brief(merged.get("$comment"), _MAX_TEXT), f"Format: {clip(text_format, 40)}." if text_format else ""])


def variant_name(branch: Any, index: int) -> str:
    """What sets an alternative apart: its tag, or else the first thing that it requires."""
    properties = branch.get("properties", {}) if isinstance(branch, dict) else {}
    tags = (
        [found["const"]] if "const" in found else found.get("enum", ())
        for found in properties.values()
        if isinstance(found, dict)
    )
    tag = next((str(values[0]) for values in tags if len(values) == 1), None)
    return tag or (f"with {branch['required'][0]}" if properties and branch.get("required") else f"option {index + 1}")


def _union(types: list[Type]) -> Type:
    if not all(types):
        return []
    members = [member for one in types for member in one]
    values = {repr(value): value for member in members for value in member.get("enum", ())}
    literals = [value for value in values.values() if {"type": type_of(value)} not in members]
    others = list({repr(member): member for member in members if "enum" not in member}.values())
    if _too_big(others):
        return []
    return ([{"enum": literals}] if literals else []) + sorted(others, key=lambda member: member == {"type": "null"})


def _too_big(members: Type) -> bool:
    for _ in range(_MAX_LEVELS):
        if not members or len(members) > _MAX_MEMBERS:
            break
        members = [one for member in members for one in _contained(member)]
    return bool(members)


def _contained(member: Schema) -> Type:
    """The type of an array's items or a map's values."""
    return member.get("items") or member.get("additionalProperties") or []


def _uses(members: Type) -> list[str]:
    """The classes that a type refers to."""
    found: list[str] = []
    for member in members:
        found += [member["class"]] if "class" in member else _uses(_contained(member))
    return list(dict.fromkeys(found))
