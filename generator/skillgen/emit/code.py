"""The modules of the models and the skills. One that the memo has is not written again."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from skillgen.emit.literals import Code, as_json, call, literal
from skillgen.emit.modules import finishing_order, module_of_each
from skillgen.emit.shapes import Shape, Shapes
from skillgen.emit.templates import fill
from skillgen.plan.model import Plan, SkillPlan
from skillgen.support.memo import Memo
from skillgen.support.prose import clip, sentences
from skillgen_runtime import v1
from skillgen_runtime.schema.core import references

_MAX_INLINE_REPLY = 600
_STANDARD = {"decimal": ["Decimal"], "typing": ["TYPE_CHECKING", "Any", "Literal"]}
_LIBRARIES = {"pydantic": ["Field"], "skillgen_runtime.v1": v1.__all__}
_IMPORTED = "|".join(name for names in (_STANDARD | _LIBRARIES).values() for name in names)
_STRING_OR_NAME = re.compile(rf"""'[^'\\\n]*(?:\\.[^'\\\n]*)*'|"[^"\\\n]*(?:\\.[^"\\\n]*)*"|\b({_IMPORTED})\b""")

Imports = dict[str, list[str]]


@dataclass(frozen=True)
class Unit:
    """A module and any file that goes with it. `write` is given the source of `shapes`."""

    key: str
    shapes: Sequence[Shape]
    write: Callable[[list[str]], dict[str, str]]


def units_of(plan: Plan, memo: Memo, skill_keys: Mapping[str, str]) -> Iterator[Unit]:
    """`skill_keys` goes by id."""
    inputs, outputs = Shapes(plan.inputs), Shapes(plan.outputs, replies=True)
    local = {skill.name: Shapes(plan.inputs, inputs) for skill in plan.skills}
    for skill in plan.skills:
        local[skill.name].add_input(skill.request.schema)
    replies = sorted({skill.reply.output for skill in plan.skills} & plan.outputs.keys())
    reply_classes = {name: outputs.add_output(name) for name in replies}
    inputs.finish()
    outputs.finish()

    homes = {"inputs": module_of_each(inputs.classes), "outputs": module_of_each(outputs.classes)}
    for direction, group in (("inputs", inputs), ("outputs", outputs)):
        members: defaultdict[str, dict[str, Shape]] = defaultdict(dict)
        for name, shape in group.classes.items():
            members[homes[direction][name]][name] = shape
        for home, classes in members.items():
            shapes, imports = _in_order(classes, homes[direction], ".")
            key = memo.key("models", direction, home, shapes, imports)
            yield Unit(key, shapes, partial(_model_files, f"models/{direction}", home, imports))
    for skill in plan.skills:
        output = reply_classes.get(skill.reply.output)
        lazy = (f"..models.outputs.{homes['outputs'][output]}", output) if output else None
        shapes, imports = _in_order(local[skill.name].classes, homes["inputs"], "..models.inputs.")
        key = memo.key("module", skill_keys[skill.id], skill.version, lazy, shapes, imports)
        yield Unit(key, shapes, partial(_skill_files, skill, lazy, imports))


def _in_order(classes: Mapping[str, Shape], homes: Mapping[str, str], prefix: str) -> tuple[list[Shape], Imports]:
    """Each class after those that it uses, and those that come from other modules."""
    order = finishing_order(sorted(classes), {name: shape.uses for name, shape in classes.items()}, set())
    imports: Imports = {}
    for home, name in sorted((homes[name], name) for name in order if name not in classes and name in homes):
        imports.setdefault(prefix + home, []).append(name)
    return [classes[name] for name in order if name in classes], imports


def _module(body: str, own: Imports, headline: str | None = None) -> str:
    """With the imports that the body seems to need. ruff has the last word on them, but each fix costs it time."""
    used = set(_STRING_OR_NAME.findall(body))
    standard, libraries = (
        {module: needed for module, names in group.items() if (needed := [name for name in names if name in used])}
        for group in (_STANDARD, _LIBRARIES)
    )
    return fill("module.py", headline=headline, standard=standard, libraries=libraries, own=own, body=body)


def _model_files(folder: str, name: str, imports: Imports, classes: list[str]) -> dict[str, str]:
    return {f"{folder}/__init__.py": "", f"{folder}/{name}.py": _module(fill("models.py", classes=classes), imports)}


def _skill_files(
    skill: SkillPlan, lazy: tuple[str, str] | None, imports: Imports, classes: list[str]
) -> dict[str, str]:
    stem, examples = f"{skill.namespace}/{skill.name}", list(skill.examples)
    files = {f"{skill.namespace}/__init__.py": ""}
    if len(json.dumps(data := examples[0].result.data)) > _MAX_INLINE_REPLY:
        files[f"{stem}.reply.json"] = as_json(data)
        beside = call("read_beside", Code("__file__"), f"{skill.name}.reply.json")
        examples[0] = replace(examples[0], result=examples[0].result.model_copy(update={"data": beside}))
    endpoint = v1.Endpoint(
        Code("API"),  # type: ignore[arg-type]
        skill.method,
        skill.path,
        arguments=skill.request.places or skill.request.arguments,
        body=skill.request.body,
        auth=skill.auth,
        server=skill.server,
        accept=skill.reply.accept,
        replies=skill.reply.schemas,
        headers=skill.reply.headers,
        errors=skill.errors,
    )
    schema = skill.request.schema
    body = fill(
        "skill.py",
        skill=skill,
        input_schema=call("API.schema", schema) if references(schema) else schema,
        first_arguments={name: first for name, first in skill.request.first_names.items() if name != first},
        lazy=lazy,
        endpoint=endpoint,
        policy=None if (text := literal(skill.policy)) == "CallPolicy()" else text,
        examples=examples,
        classes=classes,
    )
    headline = clip("".join(sentences(skill.wording.summary)[:1]) or skill.name, 80)
    return files | {f"{stem}.py": _module(body, {".._api": ["API"], **imports}, headline)}
