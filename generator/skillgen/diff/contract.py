"""What callers of a package depend on, taken from its plan or read from its files."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from skillgen.diff.declarations import declared
from skillgen.plan.model import Plan
from skillgen.project.history import History
from skillgen_runtime.contract import Arg, Body, CallPolicy, Failure, Part, Scheme, Security, Server
from skillgen_runtime.contract.defaults import ErrorDefaults, full_security, usual_body
from skillgen_runtime.contract.formats import EXAMPLES_SUFFIX
from skillgen_runtime.schema import Schema

_SHARED_FILES = ("_api.py", "catalog.json", "routing.json", "models/inputs.json", "models/outputs.json")
_SKILL_SUFFIXES = (".py", EXAMPLES_SUFFIX, ".reply.json")
_LISTED = ("name", "namespace", "operation", "effect", "description")
_OF_ENDPOINT = ("arguments", "body", "server", "auth", "accept", "replies", "headers", "errors")
_OF_SKILL = ("triggers", "user_messages", "policy")


@dataclass(frozen=True, kw_only=True)
class SkillContract:
    """What callers of one skill depend on. The defaults are what a generated module leaves unsaid.

    `schema` refers to the package's shared input schemas, and `replies` names shared output schemas.
    `arguments` has the pinned ones too, and `schema` does not. An example is its title, arguments and data.
    """

    name: str
    namespace: str
    operation: str
    effect: str
    lowered_from: str | None = None  # known only for a planned skill
    document_effect: str = ""  # as `SkillRecord` has it
    description: str
    deprecated: bool
    tags: Sequence[str]
    triggers: Sequence[str] = ()
    owner: str | None
    schema: Schema
    arguments: Mapping[str, Arg] = field(default_factory=dict)
    body: Body | None = None
    server: Server | None
    auth: Sequence[Mapping[str, Sequence[str]]] | None = None
    accept: str | None = None
    replies: Mapping[str, str | None] = field(default_factory=dict)
    headers: Sequence[str] = ()
    output: str | None  # the runtime's model for a reply that has no schema
    errors: Mapping[int, Failure] = field(default_factory=dict)
    user_messages: Mapping[str, str] = field(default_factory=dict)
    security: Security
    policy: CallPolicy = field(default_factory=CallPolicy)
    examples: Sequence[Sequence[Any]]


@dataclass(frozen=True, kw_only=True)
class PackageContract:
    """What callers of a package depend on. `skills` is keyed by `SkillPlan.id`."""

    skills: Mapping[str, SkillContract]
    schemes: Mapping[str, Scheme]
    inputs: Mapping[str, Schema]
    outputs: Mapping[str, Schema]


def contracts_of(plan: Plan) -> PackageContract:
    records = {record.id: record for record in plan.history.skills.values()}
    skills = {
        skill.id: SkillContract(
            name=skill.name,
            namespace=skill.namespace,
            operation=skill.operation,
            effect=skill.effect,
            lowered_from=skill.lowered_from,
            document_effect=records[skill.id].document_effect,
            description=skill.wording.description,
            deprecated=skill.routing.deprecated,
            tags=skill.tags,
            triggers=skill.triggers,
            owner=skill.owner,
            schema=skill.request.schema,
            arguments=skill.request.places or skill.request.arguments,
            body=skill.request.body,
            server=skill.server or plan.server,
            auth=skill.auth,
            accept=skill.reply.accept,
            replies=skill.reply.schemas,
            headers=skill.reply.headers,
            output=None if any(skill.reply.schemas.values()) else skill.reply.output,
            errors=skill.errors,
            user_messages=skill.user_messages,
            security=skill.security,
            policy=CallPolicy(**_as_written(asdict(skill.policy))),
            examples=_as_written([(one.title, one.arguments, one.result.data) for one in skill.examples]),
        )
        for skill in plan.skills
    }
    return PackageContract(skills=skills, schemes=plan.schemes, inputs=plan.inputs, outputs=plan.outputs)


def _as_written(value: Any) -> Any:
    """The value as it is read back from a module, where a tuple is a list and a decimal is a plain number."""
    return json.loads(json.dumps(value, default=lambda number: json.loads(str(number))))


def read_contracts(
    package: Path,
    damaged: Collection[str] = (),
    planned: Callable[[], PackageContract] | None = None,
    without: Collection[str] = (),
) -> PackageContract | None:
    """Reads a package without running any of its code. Gives None when a file is missing or cannot be read.

    What the `damaged` files held is taken from `planned`, the package planned again. That has today's overrides in it,
    and would hide their changes, so it is asked for nothing that a sound file can tell. The skills whose ids
    are in `without` are not read.
    """

    def read(name: str) -> Any:
        return json.loads((package / name).read_bytes())

    if planned and any(name in damaged for name in _SHARED_FILES):
        return planned()
    replanned = cache(planned) if planned else None
    try:
        api, routing = declared(package / "_api.py", "API"), read("routing.json")["skills"]
        records = {given.name: given for given in History.model_validate(read("manifest.json")).skills.values()}
        skills = {}
        for entry in read("catalog.json")["skills"]:
            key, stem = records[entry["name"]].id, f"{entry['namespace']}/{entry['name']}"
            if key in without:
                continue
            if not (replanned and any(stem + suffix in damaged for suffix in _SKILL_SUFFIXES)):
                skill = _read_skill(package, entry, api, routing[entry["name"]]["deprecated"])
                skills[key] = replace(skill, document_effect=records[entry["name"]].document_effect)
            elif key in replanned().skills:
                skills[key] = _as_listed(replanned().skills[key], entry)
        inputs, outputs = read("models/inputs.json"), read("models/outputs.json")
        return PackageContract(skills=skills, schemes=api["schemes"], inputs=inputs, outputs=outputs)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, SyntaxError, RecursionError):
        return None


def _as_listed(planned: SkillContract, entry: Mapping[str, Any]) -> SkillContract:
    """A skill that was planned again, with the names, wording and arguments that the catalog has for it."""
    listed = {(place["in"], place["name"]): name for name, place in entry["arguments"].items()}
    pins = planned.policy.pins
    hidden = {name for name in pins if (planned.arguments[name].location, planned.arguments[name].name) not in listed}
    return replace(
        planned,
        **{key: entry[key] for key in _LISTED},
        schema=entry["input_schema"],
        arguments={listed.get((arg.location, arg.name), name): arg for name, arg in planned.arguments.items()},
        policy=replace(planned.policy, pins={name: pins[name] for name in hidden}),
    )


def _read_skill(package: Path, entry: Mapping[str, Any], api: Mapping[str, Any], deprecated: bool) -> SkillContract:
    if not (entry["namespace"].isidentifier() and entry["name"].isidentifier()):
        raise ValueError("this names no module")
    module = package / entry["namespace"] / f"{entry['name']}.py"
    skill = declared(module, "SKILL")
    if "examples" not in skill:  # a module of format 1 states everything
        skill = _completed(skill, entry, api)
        skill["examples"] = json.loads(module.with_suffix(EXAMPLES_SUFFIX).read_bytes())["examples"]
    endpoint = skill["handler"]
    given: dict[str, Any] = {"server": api["server"]} | {key: entry[key] for key in _LISTED}
    given |= {key: endpoint[key] for key in _OF_ENDPOINT if key in endpoint}
    given |= {key: skill[key] for key in _OF_SKILL if key in skill}
    return SkillContract(
        **given,
        deprecated=deprecated,
        tags=skill["tags"],
        owner=skill["owner"],
        security=skill["security"],
        schema=entry["input_schema"],
        output=None if any(endpoint.get("replies", {}).values()) else skill["Output"],
        examples=[[one["title"], one["arguments"], one["result"].get("data")] for one in skill["examples"]],
    )


def _completed(skill: Mapping[str, Any], entry: Mapping[str, Any], api: Mapping[str, Any]) -> dict[str, Any]:
    """A module's declaration with what it leaves to `_api.py` and to the defaults."""
    stated, effect = skill["handler"], entry["effect"]
    places = {name: Arg(place["in"], place["name"]) for name, place in entry["arguments"].items()}
    for name, styled in entry.get("styles", {}).items():
        places[name] = Arg(**styled | {"parts": {key: Part(**part) for key, part in styled["parts"].items()}})
    places |= stated.get("pinned", {})
    errors = ErrorDefaults(api["language"], api.get("common_errors", {})).expand(
        stated.get("errors", {}), stated.get("common_errors", ()), reads=effect == "read"
    )
    usual = {"auth": api["auth"], "body": usual_body(places, entry["input_schema"])}
    return {
        "tags": [],
        "owner": api.get("owner"),
        **skill,
        "security": full_security(skill.get("security", Security()), entry["namespace"], effect),
        "handler": usual | stated | {"arguments": places, "errors": errors},
    }
