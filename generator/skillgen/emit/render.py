"""A plan as the text of its files."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from skillgen.emit.classes import render_classes
from skillgen.emit.literals import Code, call, code_span, docstring, literal, markdown
from skillgen.emit.modules import finishing_order, module_of_each
from skillgen.emit.shapes import Shape, Shapes
from skillgen.plan.model import Plan, Skill
from skillgen.plan.overrides import SCHEMA_FILE, Overrides
from skillgen.plan.text import clip, sentences
from skillgen_runtime import v1
from skillgen_runtime._evaluation.cases import CASES_FORMAT, DRAFTED_FILE
from skillgen_runtime._package import CATALOG_FORMAT
from skillgen_runtime._schema import references
from skillgen_runtime._settings import env_name

_LONGEST_INLINE_REPLY = 600
_KINDS = {
    "header": "The whole value of the {} header.",
    "query": "The {} query parameter.",
    "cookie": "The {} cookie.",
    "basic": "`user:password`.",
    "token": "A ready token.",
}


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("skillgen_templates", "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"literal": literal, "docstring": docstring, "markdown": markdown, "code": code_span}
    return environment


def fill(template: str, **values: Any) -> str:
    """Python templates import every name that they might need, and ruff drops those unused."""
    return _templates().get_template(f"{template}.jinja").render(declarations=v1.__all__, **values)


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2) + "\n"


def render_package(plan: Plan, source: Mapping[str, Any], advance: Callable[[float], None]) -> dict[str, str]:
    inputs, outputs = Shapes(plan.inputs), Shapes(plan.outputs)
    local = {skill.name: Shapes(plan.inputs, inputs) for skill in plan.skills}
    for skill in plan.skills:
        local[skill.name].add_input(skill.request.schema)
    replies = sorted({skill.reply.output for skill in plan.skills} & plan.outputs.keys())
    reply_classes = {name: outputs.add_output(name) for name in replies}
    inputs.finish()
    outputs.finish()

    shapes = [shape for group in (inputs, outputs, *local.values()) for shape in group.classes.values()]
    sources = {id(shape): text for shape, text in zip(shapes, render_classes(shapes, advance), strict=True)}

    def module(classes: Mapping[str, Shape], homes: Mapping[str, str], prefix: str) -> dict[str, Any]:
        order = finishing_order(sorted(classes), {name: shape.uses for name, shape in classes.items()}, set())
        return {
            "imports": [(prefix + homes[name], name) for name in order if name not in classes and name in homes],
            "classes": [sources[id(classes[name])] for name in order if name in classes],
        }

    files = dict(_package_files(plan, source))
    homes = {"inputs": module_of_each(inputs.classes), "outputs": module_of_each(outputs.classes)}
    for direction, group in (("inputs", inputs), ("outputs", outputs)):
        members: defaultdict[str, dict[str, Shape]] = defaultdict(dict)
        for name, shape in group.classes.items():
            members[homes[direction][name]][name] = shape
            files[f"models/{direction}/__init__.py"] = ""
        for home, classes in members.items():
            files[f"models/{direction}/{home}.py"] = fill("models.py", **module(classes, homes[direction], "."))
    for skill in plan.skills:
        output = reply_classes.get(skill.reply.output)
        lazy = (f"..models.outputs.{homes['outputs'][output]}", output) if output else None
        files |= _skill_files(skill, lazy, module(local[skill.name].classes, homes["inputs"], "..models.inputs."))
    return files


def _skill_files(skill: Skill, lazy: tuple[str, str] | None, models: dict[str, Any]) -> dict[str, str]:
    stem, examples = f"{skill.namespace}/{skill.name}", list(skill.examples)
    files = {f"{skill.namespace}/__init__.py": ""}
    if len(json.dumps(data := examples[0].result.data)) > _LONGEST_INLINE_REPLY:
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
        errors=skill.errors,
    )
    schema = skill.request.schema
    files[f"{stem}.py"] = fill(
        "skill.py",
        skill=skill,
        headline=clip("".join(sentences(skill.wording.summary)[:1]) or skill.name, 80),
        input_schema=call("API.schema", schema) if references(schema) else schema,
        lazy=lazy,
        endpoint=endpoint,
        policy=None if (text := literal(skill.policy)) == "CallPolicy()" else text,
        examples=examples,
        **models,
    )
    return files


def _package_files(plan: Plan, source: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    namespaces = defaultdict(list)
    for skill in plan.skills:
        namespaces[skill.namespace].append(skill)
    yield "__init__.py", fill("__init__.py", plan=plan)
    yield "_api.py", fill("_api.py", plan=plan, variables=list(_server_variables(plan)))
    yield (
        "README.md",
        fill(
            "README.md",
            plan=plan,
            namespaces=namespaces,
            settings=list(_settings(plan)),
            live=env_name(plan.env_prefix, "LIVE_URL"),
        ),
    )
    drafted = [case for skill in plan.skills for case in skill.drafted_cases]
    tests = fill(
        "tests.py",
        plan=plan,
        drafted=any(case["skill"] for case in drafted),
        live=env_name(plan.env_prefix, "LIVE_URL"),
    )
    yield f"tests/test_{plan.name}_skills.py", tests
    yield "catalog.json", as_json(catalog_of(plan))
    yield "routing.json", as_json(routing_of(plan))
    yield "evals/starter.jsonl", _cases([*(case for skill in plan.skills for case in skill.cases), *plan.unservable])
    if drafted:
        yield DRAFTED_FILE, _cases(drafted)
    yield (
        SCHEMA_FILE,
        as_json({"$schema": "https://json-schema.org/draft/2020-12/schema"} | Overrides.model_json_schema()),
    )
    yield "source.json", as_json(source)
    yield "models/__init__.py", ""
    yield "models/inputs.json", as_json(plan.inputs)
    yield "models/outputs.json", as_json(plan.outputs)


def _cases(cases: Iterable[Mapping[str, object]]) -> str:
    return "".join(json.dumps(case, ensure_ascii=False) + "\n" for case in ({"format": CASES_FORMAT}, *cases))


def catalog_of(plan: Plan) -> dict[str, Any]:
    return {"format": CATALOG_FORMAT, "name": plan.name, "skills": list(map(_entry, plan.skills))}


def routing_of(plan: Plan) -> dict[str, Any]:
    skills = {skill.name: _routing(skill) for skill in plan.skills}
    return {"format": CATALOG_FORMAT, "topics": plan.topics, "skills": skills}


def _entry(skill: Skill) -> dict[str, Any]:
    return {
        "name": skill.name,
        "namespace": skill.namespace,
        "operation": skill.operation,
        "effect": skill.effect,
        "description": skill.wording.description,
        "input_schema": skill.request.schema,
        "arguments": {name: {"in": arg.location, "name": arg.name} for name, arg in skill.request.arguments.items()},
    }


def _server_variables(plan: Plan) -> dict[str, str]:
    """Each placeholder in a server's URL, with its default. A document may leave one undeclared."""
    servers = filter(None, (plan.server, *(skill.server for skill in plan.skills)))
    return {name: found.variables.get(name, "") for found in servers for name in re.findall(r"\{([^{}]+)\}", found.url)}


def _routing(skill: Skill) -> dict[str, Any]:
    """What search indexes and, for `lint` alone, the last two."""
    return asdict(skill.routing) | {
        "tags": skill.tags,
        "triggers": skill.triggers,
        "not_for": skill.wording.not_for,
        "undescribed": skill.request.undescribed,
    }


def _settings(plan: Plan) -> Iterable[tuple[str, str, str]]:
    """Each environment variable, the argument of `load` that outranks it, and its meaning in Markdown."""
    url = plan.server.url if plan.server else ""
    default = f"Default: {code_span(url)}." if "://" in url else "Required: the document names no host."
    base_path = f" End it with {code_span(url)}." if url.startswith("/") else ""
    yield env_name(plan.env_prefix, "BASE_URL"), "base_url", f"The API's address. {default}{base_path}"
    for name, value in _server_variables(plan).items():
        yield (
            env_name(plan.env_prefix, "SERVER", name),
            f"server_variables[{name!r}]",
            f"Default: {code_span(value)}." if value else "It has no default.",
        )
    for name, scheme in plan.schemes.items():
        option = f"credentials[{name!r}]"
        note = (
            "For where the document's own schemes fall short."
            if name == plan.fallback_scheme
            else markdown(scheme.note)
        )
        yield scheme.env, option, f"{_KINDS[scheme.kind].format(code_span(scheme.name))} {note}".strip()
        if scheme.token_url:
            meanings = {
                "client_id": "Instead of a ready token: the client that fetches one.",
                "client_secret": "That client's secret.",
                "token_url": f"Default: {code_span(scheme.token_url)}.",
                "scope": "Default: the scopes that each operation declares.",
            }
            yield from ((env_name(scheme.env, key), f"{option}[{key!r}]", text) for key, text in meanings.items())
