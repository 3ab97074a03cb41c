"""A skill in the few bytes that a model needs to call it and to use its reply."""

from collections.abc import Mapping
from typing import Any

from pydantic import PydanticUserError

from skillgen_runtime.client.registry import Registry
from skillgen_runtime.client.scripts.names import ScriptNames
from skillgen_runtime.client.tools.argument_notes import note_on, one_line
from skillgen_runtime.client.tools.shapes import MORE, Shapes, Sizes, spelled
from skillgen_runtime.contract import SkillSpec
from skillgen_runtime.contract.models import Download, TextReply
from skillgen_runtime.contract.paging_fields import fields_of
from skillgen_runtime.language import paging
from skillgen_runtime.language.encodings import says_base64
from skillgen_runtime.language.identifiers import keywords_of
from skillgen_runtime.language.text import clip, headline
from skillgen_runtime.language.words import ARTICLES, PREPOSITIONS, singular, split, wordset
from skillgen_runtime.schema import Schema, types_in

_READ_REPLY, _WRITE_REPLY, _FULL_REPLY = (24, 3), (4, 1), (100, 12, 4)
_ARGUMENT, _FULL_ARGUMENT = (8, 3), (40, 12, 4)
_MAX_VALUES, _MAX_REPLY_VALUES, _MAX_FULL_VALUES = 16, 4, 100
_MAX_HEADLINE, _MAX_DEFAULT = 100, 20
# Past the first length an optional argument is only named, and past the second it is left out.
_MAX_TYPED, _MAX_NAMED = 550, 800
_MAX_LINE_ARGUMENTS = 80  # characters, past which a line leaves optional arguments out
_MIN_ABBREVIATION = 3
# Words that add nothing to a skill's name and effect.
_PLAIN_WORDS = wordset("all get list read retrieve return fetch show create add update edit delete remove one")


class Signatures:
    """Writes the skills of one answer, in which a shape is written out once and named from then on.

    With `names` the skills are a script's functions. Without, they keep their own names and their paging arguments.
    """

    def __init__(self, registry: Registry, names: ScriptNames | None = None) -> None:
        self._registry, self._names = registry, names
        self._shown: dict[str, tuple[Any, int]] = {}

    def line(self, skill: str) -> str:
        """The name, the arguments without their types, and what the skill does."""
        spec = self._registry.spec(skill)
        required, hidden = spec.input_schema.get("required", ()), self._hidden(spec)
        parts: list[str] = []
        for name, label in self._labels(spec).items():
            if name in required or name not in hidden:
                if name not in required and len(", ".join(parts)) > _MAX_LINE_ARGUMENTS:
                    parts.append(MORE)
                    break
                parts.append(label)
        return f"{self.name(skill)}({', '.join(parts)}) # {self._comment(spec)}".removesuffix(" # ")

    def signature(self, skill: str) -> str:
        """One line with the arguments and the reply's shape. `?` marks what is optional, and text has no type."""
        spec = self._registry.spec(skill)
        call = self.call(skill)
        reply = self._reply(spec, _READ_REPLY if spec.effect == "read" else _WRITE_REPLY, _MAX_REPLY_VALUES)
        return f"{call}{reply} # {self._comment(spec)}".removesuffix(" # ")

    def call(self, skill: str) -> str:
        """The name and the arguments."""
        spec = self._registry.spec(skill)
        schema, hidden = spec.input_schema, self._hidden(spec)
        shapes, required = self._argument_shapes(spec, _MAX_VALUES), schema.get("required", ())
        parts: list[str] = []
        for name, label in self._labels(spec).items():
            own = schema["properties"][name]
            flat, length = shapes.flat(own), sum(map(len, parts))
            if name not in required and (name in hidden or _is_deprecated(flat)):
                continue
            if name in required or length < _MAX_TYPED:
                note = note_on(name, flat, required=name in required)
                parts.append(_argument(label, own, shapes, _ARGUMENT) + (f" ({note})" if note else ""))
            elif length < _MAX_NAMED:
                parts.append(f"{label}:{MORE}")
            else:
                parts.append(MORE)
                break
        return f"{self.name(skill)}({', '.join(parts)})"

    def full(self, skill: str) -> str:
        """The whole description, a line for each argument, and the reply's shape in depth."""
        spec = self._registry.spec(skill)
        shapes = self._argument_shapes(spec, _MAX_FULL_VALUES)
        lines = [f"# {self._comment(spec, one_line(spec.description))}", f"{self.name(skill)}("]
        for name, label in self._labels(spec).items():
            own = spec.input_schema["properties"][name]
            about = one_line(shapes.flat(own).get("description", ""))
            lines.append(f" {_argument(label, own, shapes, _FULL_ARGUMENT)}" + (f" # {about}" if about else ""))
            lines += _field_descriptions(own, shapes)
        return "\n".join([*lines, f"){self._reply(spec, _FULL_REPLY, _MAX_FULL_VALUES)}"])

    def name(self, skill: str) -> str:
        return self._names.function(skill) if self._names else skill

    def _labels(self, spec: SkillSpec) -> dict[str, str]:
        """How each argument is written, with the required ones first."""
        names, required = spec.input_schema["properties"], spec.input_schema.get("required", ())
        keywords = {name: keyword for keyword, name in keywords_of(names).items()} if self._names else {}
        return {
            name: keywords.get(name, spelled(name)) + ("" if name in required else "?")
            for name in sorted(names, key=lambda name: name not in required)
        }

    def _hidden(self, spec: SkillSpec) -> set[str]:
        return _paging_arguments(spec) if self._names and _pages(spec) else set()

    def _comment(self, spec: SkillSpec, description: str = "") -> str:
        facts = [] if spec.effect == "read" else [str(spec.effect)]
        if self._names and _pages(spec):
            facts.append("paged")
        alternatives = spec.input_schema.get("anyOf") or spec.input_schema.get("oneOf") or ()
        needs = [one.get("required") if isinstance(one, dict) else None for one in alternatives]
        if needs and all(needs):
            labels = self._labels(spec)
            choices = ["+".join(labels.get(name, spelled(name)).rstrip("?") for name in one or ()) for one in needs]
            facts.append(clip(f"needs {' or '.join(dict.fromkeys(choices))}", _MAX_HEADLINE))
        if not description:
            description = one_line(spec.description).replace("Deprecated. ", "(deprecated) ", 1)
            description = clip(headline(description), _MAX_HEADLINE)
            description = "" if _repeats_name(description, spec) else description
        return ": ".join(filter(None, (", ".join(facts), description)))

    def _argument_shapes(self, spec: SkillSpec, max_values: int) -> Shapes:
        return Shapes(spec.input_schema.get("$defs", {}), self._shown, is_reply=False, max_values=max_values)

    def _reply(self, spec: SkillSpec, sizes: Sizes, max_values: int) -> str:
        if spec.output is TextReply:
            return " -> str"
        if spec.output is Download:
            return " -> str if it is text, else {content_type,filename,size:int,base64}"
        schemas = spec.handler.reply_schemas() if spec.handler.resource_path is not None else _own_reply(spec)
        if not schemas:
            return ""
        shapes = Shapes(schemas[0][1], self._shown, is_reply=True, max_values=max_values)
        distinct = {str(schema): schema for schema, _ in schemas}
        return f" -> {shapes.of({'anyOf': [*distinct.values()]} if len(distinct) > 1 else schemas[0][0], sizes)}"


def _argument(label: str, schema: Any, shapes: Shapes, sizes: Sizes) -> str:
    flat, kind = shapes.flat(schema), shapes.of(schema, sizes)
    if kind == "str" and says_base64(flat.get("description", "")):
        kind = "base64"
    default = repr(flat["default"]) if flat.get("default") else ""
    return label + ("" if kind == "str" else f":{kind}") + (f"={default}" if 0 < len(default) <= _MAX_DEFAULT else "")


def _field_descriptions(schema: Any, shapes: Shapes) -> list[str]:
    """What the document says of the fields of an argument that is an object, or a list of them."""
    flat = shapes.flat(schema)
    fields = list(shapes.flat(flat.get("items", flat)).get("properties", {}).items())[: _FULL_ARGUMENT[0]]
    described = {key: one_line(shapes.flat(one).get("description", "")) for key, one in fields}
    return [f"  # {spelled(key)}: {clip(about, _MAX_HEADLINE)}" for key, about in described.items() if about]


def _repeats_name(text: str, spec: SkillSpec) -> bool:
    """Whether a headline says no more than the skill's name and required arguments, which may abbreviate it."""
    known = {singular(word) for name in (spec.name, *spec.input_schema.get("required", ())) for word in split(name)}
    stems = tuple(word for word in known if len(word) >= _MIN_ABBREVIATION)
    words = {singular(word) for word in split(text) if word not in ARTICLES | PREPOSITIONS}
    return text.isascii() and all(word in known | _PLAIN_WORDS or word.startswith(stems) for word in words)


def _is_deprecated(schema: Schema) -> bool:
    return bool(schema.get("deprecated")) or schema.get("description", "").lower().startswith("deprecated")


def _own_reply(spec: SkillSpec) -> list[tuple[Schema, Mapping[str, Any]]]:
    """The reply of a hand-written skill or a workflow. A stored workflow shows its fields in its examples alone."""
    try:
        schema = spec.output_model.model_json_schema(mode="serialization")
    except PydanticUserError:
        return []
    if schema.get("properties") == {}:
        replies = [one.result.data for one in spec.examples if isinstance(one.result.data, dict)]
        schema["properties"] = {key: True for reply in replies for key in reply}
    return [(schema, schema.get("$defs", {}))]


def _pages(spec: SkillSpec) -> bool:
    if spec.effect != "read" or spec.policy.paging is False:
        return False
    return isinstance(spec.policy.paging, Mapping) or bool(fields_of(spec).named(f"{paging.PAGE}|{paging.CURSOR}"))


def _paging_arguments(spec: SkillSpec) -> set[str]:
    """The arguments that `all_items` sees to. A `before` or an `after` may be a filter, unless the rule names it."""
    fields = fields_of(spec)
    rule = spec.policy.paging if isinstance(spec.policy.paging, Mapping) else {}
    found = [fields.argument(rule.get(key)) for key in ("page", "offset", "cursor")]
    if any(field and paging.fits(paging.AFTER, field.name) for field in found):
        found.append(fields.named(paging.BEFORE))
    found += [fields.named(pattern) for pattern in (paging.PAGE, paging.OFFSET, paging.CURSOR)]
    size = fields.named(paging.SIZE)
    found += [size] if size and "integer" in types_in(size.schema) else []
    return {field.place for field in found if field}
