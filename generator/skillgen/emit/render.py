"""A plan as the content of its files."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from functools import lru_cache, partial
from typing import Any

from skillgen.emit.classes import render_classes
from skillgen.emit.code import Module, modules_of
from skillgen.emit.formatting import formatted
from skillgen.emit.literals import as_json
from skillgen.emit.settings import server_variables, settings_of
from skillgen.emit.skill_module import shared_by
from skillgen.emit.templates import fill
from skillgen.emit.tests import render_tests
from skillgen.plan.lists import may_list
from skillgen.plan.model import Plan, SkillPlan
from skillgen.project.overrides import SCHEMA_FILE, Overrides
from skillgen.support.build_cache import BuildCache
from skillgen.support.parallel import MIN_BATCH, in_background, map_batches
from skillgen_runtime.contract import Arg
from skillgen_runtime.contract.formats import CASES_FORMAT, CATALOG_FORMAT, DRAFTED_FILE
from skillgen_runtime.language import env_name

Stage = Callable[[str], Callable[[float], None]]
"""Announces a stage of the work, and returns a function that is told each fraction of it as it is done."""

_FIELD_SOURCES = "field sources"
_DIALECT = "https://json-schema.org/draft/2020-12/schema"


def render_package(
    plan: Plan, source: Mapping[str, Any], cache: BuildCache, skill_keys: Mapping[str, str], stage: Stage
) -> dict[str, bytes]:
    """Renders every generated file but the manifest. A module that the cache has is not rendered again."""
    stage("Generating models")
    modules = list(modules_of(plan, cache, skill_keys))
    fresh = [module for module in modules if module.key not in cache]
    models = [model for module in fresh for model in module.models]
    render = partial(render_classes, models, cache.find(_FIELD_SOURCES) or {})
    is_small = len(modules) < MIN_BATCH and not cache.is_on  # starting ruff is then most of its work, so it starts once
    with in_background([render], len(fresh)) as (rendered,):
        texts = _package_files(plan, source, cache, skill_keys)
        files = {} if is_small else formatted(texts)
        sources, field_sources = rendered()
    cache.keep(_FIELD_SOURCES, field_sources)
    source_of = dict(zip(map(id, models), sources, strict=True))

    def texts_of(module: Module) -> dict[str, str]:
        return module.write([source_of[id(model)] for model in module.models])

    def write(batch: Sequence[Module]) -> list[dict[str, bytes]]:
        written = list(map(texts_of, batch))
        done = formatted({name: text for own in written for name, text in own.items()})
        return [{name: done[name] for name in own} for own in written]

    stage("Writing modules")
    if is_small:
        return formatted(texts | {name: text for module in modules for name, text in texts_of(module).items()})
    # Skills take longer than models, so each batch gets some of both.
    mixed = [module for start in range(12) for module in modules[start::12]]
    for own in cache.each(mixed, lambda module: module.key, partial(map_batches, write)):
        files |= own
    return files


def _package_files(
    plan: Plan, source: Mapping[str, Any], cache: BuildCache, skill_keys: Mapping[str, str]
) -> dict[str, str]:
    """The files that belong to no single skill or model."""
    namespaces = defaultdict(list)
    for skill in plan.skills:
        namespaces[skill.namespace].append(skill)
    live = env_name(plan.env_prefix, "LIVE_URL")
    drafted = [case for skill in plan.skills for case in skill.drafted_cases]
    return {
        "__init__.py": fill("__init__.py", plan=plan),
        "_api.py": fill("_api.py", plan=plan, shared=shared_by(plan), variables=list(server_variables(plan))),
        "README.md": fill("README.md", plan=plan, namespaces=namespaces, settings=settings_of(plan), live=live),
        **render_tests(plan, source, live, cache, skill_keys),
        "catalog.json": as_json(catalog_of(plan)),
        "routing.json": as_json(routing_of(plan)),
        "evals/starter.jsonl": _cases([*(case for skill in plan.skills for case in skill.cases), *plan.unservable]),
        **({DRAFTED_FILE: _cases(drafted)} if drafted else {}),
        SCHEMA_FILE: _overrides_schema(),
        "source.json": as_json(source),
        "models/__init__.py": "",
        "models/inputs.json": as_json(plan.inputs),
        "models/outputs.json": as_json(plan.outputs),
    }


@lru_cache
def _overrides_schema() -> str:
    return as_json({"$schema": _DIALECT} | Overrides.model_json_schema())


def _cases(cases: Iterable[Mapping[str, object]]) -> str:
    return "".join(json.dumps(case, ensure_ascii=False) + "\n" for case in ({"format": CASES_FORMAT}, *cases))


def catalog_of(plan: Plan) -> dict[str, Any]:
    return {"format": CATALOG_FORMAT, "name": plan.name, "skills": [_entry(skill, plan) for skill in plan.skills]}


def routing_of(plan: Plan) -> dict[str, Any]:
    skills = {skill.name: _routing(skill) for skill in plan.skills}
    return {"format": CATALOG_FORMAT, "topics": plan.topics, "skills": skills}


def _entry(skill: SkillPlan, plan: Plan) -> dict[str, Any]:
    return {
        "name": skill.name,
        "namespace": skill.namespace,
        "operation": skill.operation,
        "effect": skill.effect,
        "description": skill.wording.description,
        "input_schema": skill.request.schema,
        "arguments": {name: {"in": arg.location, "name": arg.name} for name, arg in skill.request.arguments.items()},
        "lists": may_list(skill, plan.outputs),
    } | _styles(skill)


def _styles(skill: SkillPlan) -> dict[str, Any]:
    """For `update`: the arguments that are written on the wire in a way of their own."""
    styled = {name: asdict(arg) for name, arg in skill.request.arguments.items() if arg != Arg(arg.location, arg.name)}
    return {"styles": styled} if styled else {}


def _routing(skill: SkillPlan) -> dict[str, Any]:
    """What search indexes and, for `lint` alone, the last two."""
    return asdict(skill.routing) | {
        "tags": skill.tags,
        "triggers": skill.triggers,
        "not_for": skill.wording.not_for,
        "undescribed": skill.request.undescribed,
    }
