"""Pydantic source for the replies' classes, from datamodel-code-generator.

It is given each kind of field once, with stand-ins for the field's names and for the classes that it uses. So its work
grows with the variety of types and not with the size of the API, and no name comes from a counter.
"""

import ast
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from skillgen.emit.literals import docstring
from skillgen.emit.model_classes import ModelClass, Type, field_names

_BATCH = 500
_ALIAS = "alias"

FieldSources = Mapping[str, list[str]]  # for each kind of field, what `_generate` gave


class _ModelField(NamedTuple):
    """A field of a class. `kind` is all that decides the annotation and the default, as JSON."""

    name: str
    wire: str
    kind: str
    uses: list[str]


def render_classes(models: Sequence[ModelClass], known: FieldSources) -> tuple[list[str], FieldSources]:
    """The source of each model, and what is `known` with the kinds that were new."""
    classes = list(map(_fields, models))
    pieces = dict(known)
    kinds = list(dict.fromkeys(field.kind for fields in classes for field in fields if field.kind not in pieces))
    for start in range(0, len(kinds), _BATCH):
        batch = kinds[start : start + _BATCH]
        pieces |= dict(zip(batch, _generate(batch), strict=True))
    sources = []
    for model, fields in zip(models, classes, strict=True):
        body = _docstring_line(model.description)
        for field in fields:
            body += _line(field, pieces[field.kind]) + _docstring_line(model.field_descriptions.get(field.wire))
        sources.append(f"class {model.name}({model.base}):\n{body}")
    return sources, pieces


def _docstring_line(text: str | None) -> str:
    return f"    {docstring(text)}\n" if text else ""


def _fields(model: ModelClass) -> list[_ModelField]:
    names, required, fields = field_names(model.fields, set(model.uses)), set(model.required), []
    for wire, members in model.fields.items():
        uses: dict[str, int] = {}
        kind = json.dumps([_schema(members, uses), len(uses), wire in required, names[wire] != wire])
        fields.append(_ModelField(names[wire], wire, kind, list(uses)))
    return fields


def _schema(members: Type, uses: dict[str, int]) -> Any:
    """A type as JSON Schema. Each class that is met gets a number in `uses`."""
    found = [
        {"$ref": f"#/$defs/Used{uses.setdefault(member['class'], len(uses))}Class"}
        if "class" in member
        else member | {key: _schema(member[key], uses) for key in ("items", "additionalProperties") if key in member}
        for member in members
    ]
    return {"anyOf": found} if len(found) > 1 else found[0] if found else {}


def _generate(kinds: Sequence[str]) -> list[list[str]]:
    """What follows each field's name, as pieces of source that alternate with the marks of the stand-ins."""
    from datamodel_code_generator import DataModelType, InputFileType, LiteralType, PythonVersion, generate

    schemas, uses, needed, aliased = zip(*map(json.loads, kinds), strict=True)
    wires = [f"wire-{number}" if alias else f"field{number}" for number, alias in enumerate(aliased)]
    stand_in = {"type": "object", "properties": {"value": {"type": "string"}}}
    definitions: dict[str, Any] = {f"Used{number}Class": stand_in for number in range(max(uses))}
    definitions["Fields"] = {
        "type": "object",
        "properties": dict(zip(wires, schemas, strict=True)),
        "required": [wire for wire, required in zip(wires, needed, strict=True) if required],
    }
    source = generate(
        {"$defs": definitions},
        input_file_type=InputFileType.JsonSchema,
        output_model_type=DataModelType.PydanticV2BaseModel,
        target_python_version=PythonVersion.PY_311,
        enum_field_as_literal=LiteralType.All,
        strict_nullable=True,
        use_default_kwarg=True,
        skip_root_model=True,
        untrusted_input=True,
        allow_remote_refs=False,
        disable_timestamp=True,
        formatters=[],
    )
    classes = {node.name: node for node in ast.parse(str(source)).body if isinstance(node, ast.ClassDef)}
    return list(map(_pieces, classes["Fields"].body))


def _pieces(line: ast.stmt) -> list[str]:
    """Splits a field's source at its stand-ins. A string literal never holds a bare NUL, so none can forge one."""
    for node in ast.walk(line):
        if isinstance(node, ast.Name) and (used := re.fullmatch(r"Used(\d+)Class", node.id)):
            node.id = f"\0{used[1]}\0"
        elif isinstance(node, ast.keyword) and node.arg == _ALIAS:
            node.value = ast.Name(f"\0{_ALIAS}\0")
    return ast.unparse(line).partition(":")[2].split("\0")


def _line(field: _ModelField, pieces: Sequence[str]) -> str:
    parts = list(pieces)
    parts[1::2] = (repr(field.wire) if mark == _ALIAS else field.uses[int(mark)] for mark in pieces[1::2])
    return f"    {field.name}:{''.join(parts)}\n"
