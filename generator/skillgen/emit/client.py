"""The stub that gives a package's `Client` and `AsyncClient` their types.

It imports no skill, so that a type checker need not read them, and an object may be given as a mapping or a model.
"""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from skillgen.emit.literals import docstring
from skillgen.emit.templates import fill
from skillgen.plan.model import Plan, SkillPlan
from skillgen.plan.schemas import FILE
from skillgen_runtime.language.identifiers import keywords_of, methods_of
from skillgen_runtime.schema import DEFS, Schema, types_in

_MAX_LEVELS, _MAX_LITERALS = 6, 200  # past these, a type is a wider one
_BUILTINS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}
_FORMATS = {"date": "Date", "date-time": "DateTime", "date-time-local": "DateTime", "uuid": "UUID"}


class _Method(NamedTuple):
    name: str
    parameters: list[str]
    output: str
    docstring: list[str]


def client_files(plan: Plan, outputs: Mapping[str, tuple[str, str]]) -> dict[str, str]:
    """`outputs` has the module and the class of each reply that has a generated one, by the reply's name."""
    names = {skill: method for method, skill in methods_of([skill.name for skill in plan.skills]).items()}
    hints = _Hints(plan.inputs, set(names.values()))
    methods = [_method(skill, names[skill.name], hints, outputs) for skill in plan.skills]
    return {"__init__.pyi": fill("__init__.pyi", methods=methods, imports=sorted(set(outputs.values())))}


def _method(skill: SkillPlan, name: str, hints: "_Hints", outputs: Mapping[str, tuple[str, str]]) -> _Method:
    properties, required = skill.request.schema["properties"], skill.request.schema.get("required", ())
    keywords = {argument: keyword for keyword, argument in keywords_of(properties).items()}
    receiver = "self"
    while receiver in properties or receiver in keywords.values():
        receiver += "_"
    parameters = [
        f"{keywords[key]}: {' | '.join(hints.of(schema))}{'' if key in required else ' = ...'}"
        for key, schema in properties.items()
    ]
    described = [f"{keywords[key]}: {one['description']}" for key, one in properties.items() if one.get("description")]
    lines = [_escaped(skill.wording.description), "", _escaped(f"{skill.operation} ({skill.effect})")]
    lines += ["", "Args:", *(f"    {_escaped(text)}" for text in described)] if described else []
    # The suffix keeps the document's classes apart from the stub's own names.
    output = f"{outputs[skill.reply.output][1]}Output" if skill.reply.output in outputs else skill.reply.output
    return _Method(name, [receiver, "*", *parameters] if parameters else [receiver], output, lines)


def _escaped(text: str) -> str:
    return docstring(text)[3:-3]


class _Hints:
    """The types of arguments. Each admits all that its schema does."""

    def __init__(self, shared: Mapping[str, Schema], methods: Collection[str]) -> None:
        self._shared, self._methods = shared, methods
        self._named: dict[tuple[str, int], list[str]] = {}

    def of(self, schema: Any, level: int = 0) -> list[str]:
        """The members of a union."""
        if not isinstance(schema, dict) or level > _MAX_LEVELS:
            return ["Any"]
        if "$ref" in schema:
            return self._reference(schema["$ref"].removeprefix(DEFS), level)
        values = [schema["const"]] if "const" in schema else schema.get("enum", ())
        if 0 < len(values) <= _MAX_LITERALS and all(isinstance(value, str | int | None) for value in values):
            return [f"Literal[{', '.join(map(repr, values))}]"]
        members = [one for kind in types_in(schema) for one in self._of_kind(kind, schema, level)]
        branches = schema.get("anyOf") or schema.get("oneOf") or ()
        members = members or [one for branch in branches for one in self.of(branch, level + 1)]
        return list(dict.fromkeys(members)) if members and "Any" not in members else ["Any"]

    def _reference(self, name: str, level: int) -> list[str]:
        if name == FILE:
            return [self._builtin("str"), self._builtin("bytes"), "PurePath", "Object"]
        if (name, level) not in self._named:
            self._named[name, level] = self.of(self._shared[name], level + 1)
        return self._named[name, level]

    def _of_kind(self, kind: str, schema: Schema, level: int) -> list[str]:
        if kind == "array":
            items = self.of(None if "prefixItems" in schema else schema.get("items"), level + 1)
            is_text = items == [self._builtin("str")]  # a Sequence of those would admit a single string too
            return [f"{self._builtin('list') if is_text else 'Sequence'}[{' | '.join(items)}]"]
        if kind not in _BUILTINS:
            return ["None" if kind == "null" else "Object"]
        if kind == "string" and schema.get("format") in _FORMATS:
            return [self._builtin("str"), _FORMATS[schema["format"]]]
        takes_decimal = kind == "number" or schema.get("format") == "decimal"
        return [self._builtin(_BUILTINS[kind]), *(["Decimal"] if takes_decimal else [])]

    def _builtin(self, name: str) -> str:
        """Within the class, a method of the same name would hide it."""
        return f"_builtins.{name}" if name in self._methods else name
