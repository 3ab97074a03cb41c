"""The modules of the models and the skills. One that the cache has is not written again."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from skillgen.emit.client import client_files
from skillgen.emit.inputs import InputSource, input_sources
from skillgen.emit.literals import Code, as_json, call
from skillgen.emit.model_classes import ModelClass, ModelClasses
from skillgen.emit.modules import module_of_each, postorder
from skillgen.emit.skill_module import Shared, declaration_of, shared_by
from skillgen.emit.templates import fill
from skillgen.plan.model import Plan, SkillPlan
from skillgen.support.build_cache import BuildCache
from skillgen.support.runtime_names import RUNTIME_NAMES
from skillgen_runtime.contract.examples import stored_examples
from skillgen_runtime.contract.formats import EXAMPLES_SUFFIX

_MAX_HEADLINE = 80
_STANDARD = {"decimal": ["Decimal"], "typing": ["TYPE_CHECKING", "Annotated", "Any", "Literal"]}
_LIBRARIES = {"pydantic": ["Field"], "skillgen_runtime.v1": sorted(RUNTIME_NAMES)}
_IMPORTED = "|".join(name for names in (_STANDARD | _LIBRARIES).values() for name in names)
_STRING_OR_NAME = re.compile(rf"""'[^'\\\n]*(?:\\.[^'\\\n]*)*'|"[^"\\\n]*(?:\\.[^"\\\n]*)*"|\b({_IMPORTED})\b""")

Imports = dict[str, list[str]]


@dataclass(frozen=True)
class Module:
    """A module and any file that goes with it. `write` is given the source of `models`."""

    key: str
    models: Sequence[ModelClass]
    write: Callable[[list[str]], dict[str, str]]


def modules_of(plan: Plan, cache: BuildCache, skill_keys: Mapping[str, str]) -> Iterator[Module]:
    """Yields the modules of the shared models, the clients' stub and the skills. `skill_keys` goes by id."""
    outputs = ModelClasses(plan.described_outputs)
    replies = sorted({skill.reply.output for skill in plan.skills} & plan.outputs.keys())
    reply_classes = {name: outputs.add_output(name) for name in replies}
    outputs.finish()
    module_of = module_of_each(outputs.classes)
    members: defaultdict[str, dict[str, ModelClass]] = defaultdict(dict)
    for name, model in outputs.classes.items():
        members[module_of[name]][name] = model
    for module, classes in members.items():
        models, imports = _in_order(classes, module_of)
        key = cache.key("models", "outputs", module, models, imports)
        yield Module(key, models, partial(_model_files, "models/outputs", module, imports))
    located = {reply: (module_of[name], name) for reply, name in reply_classes.items()}
    yield Module(cache.key("client", skill_keys, located), (), lambda _: client_files(plan, located))

    inputs = input_sources(plan, cache, skill_keys)
    for module, source in inputs.shared.items():
        yield Module(cache.key("models", "inputs", module, source), (), partial(_input_files, module, source))
    shared = shared_by(plan)
    for skill in plan.skills:
        lazy = located.get(skill.reply.output)
        source = inputs.skills[skill.name]
        key = cache.key("module", skill_keys[skill.id], skill.version, shared, lazy, source)
        yield Module(key, (), partial(_skill_files, skill, shared, lazy, source))


def _in_order(classes: Mapping[str, ModelClass], module_of: Mapping[str, str]) -> tuple[list[ModelClass], Imports]:
    """Each class after those that it uses, and those that come from other modules."""
    order = postorder(sorted(classes), {name: model.uses for name, model in classes.items()}, set())
    imports: Imports = {}
    for module, name in sorted((module_of[name], name) for name in order if name not in classes and name in module_of):
        imports.setdefault(f".{module}", []).append(name)
    return [classes[name] for name in order if name in classes], imports


def _module(body: str, own: Imports, headline: str | None = None) -> str:
    """A module with the imports that its body seems to need. ruff would mend them, but each fix costs it time."""
    used = set(_STRING_OR_NAME.findall(body))
    standard, libraries = (
        {module: needed for module, names in group.items() if (needed := [name for name in names if name in used])}
        for group in (_STANDARD, _LIBRARIES)
    )
    return fill("module.py", headline=headline, standard=standard, libraries=libraries, own=own, body=body)


def _model_files(folder: str, name: str, imports: Imports, classes: list[str]) -> dict[str, str]:
    return {f"{folder}/__init__.py": "", f"{folder}/{name}.py": _module(fill("models.py", classes=classes), imports)}


def _input_files(name: str, source: InputSource, _: list[str]) -> dict[str, str]:
    imports = {f".{module}": names for module, names in source.imports.items()}
    return _model_files("models/inputs", name, imports, [source.source])


def _skill_files(
    skill: SkillPlan, shared: Shared, lazy: tuple[str, str] | None, source: InputSource, _: list[str]
) -> dict[str, str]:
    keywords = declaration_of(skill, shared, call("API.output", *lazy) if lazy else Code("Output"))
    comments = {"effect": skill.effect_reason}
    body = fill("skill.py", skill=skill, lazy=lazy, classes=source.source, keywords=keywords, comments=comments)
    headline = skill.routing.headline
    if not 0 < len(headline) <= _MAX_HEADLINE:
        headline = skill.name.replace("_", " ").capitalize() + "."
    imports = {f"..models.inputs.{module}": names for module, names in source.imports.items()}
    stem = f"{skill.namespace}/{skill.name}"
    return {
        f"{skill.namespace}/__init__.py": "",
        f"{stem}.py": _module(body, {".._api": ["API"], **imports}, headline),
        stem + EXAMPLES_SUFFIX: as_json(stored_examples(skill.examples)),
    }
