"""All that an agent or a calling program feels of a package, from its plan or from its files."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from skillgen.diff.declarations import declared
from skillgen.plan.model import Plan
from skillgen.project.history import History
from skillgen_runtime.contract.api import Scheme, Server
from skillgen_runtime.contract.policy import CallPolicy
from skillgen_runtime.contract.spec import Security
from skillgen_runtime.contract.wire import Arg, Body, Failure
from skillgen_runtime.schema.core import Schema

_SHARED_FILES = ("_api.py", "catalog.json", "routing.json", "models/inputs.json", "models/outputs.json")
_LISTED = ("name", "namespace", "operation", "effect", "description")


@dataclass(frozen=True, kw_only=True)
class Contract:
    """`schema` refers to the package's shared input schemas, and `replies` names shared output schemas.

    `arguments` has the pinned ones too, and `schema` does not. An example is its title, arguments and data.
    """

    name: str
    namespace: str
    operation: str
    effect: str
    description: str
    deprecated: bool
    tags: Sequence[str]
    triggers: Sequence[str]
    owner: str | None
    schema: Schema
    arguments: Mapping[str, Arg]
    body: Body | None
    server: Server | None
    auth: Sequence[Mapping[str, Sequence[str]]] | None
    accept: str | None
    replies: Mapping[str, str | None]
    headers: Sequence[str]
    output: str | None  # the runtime's model for a reply that has no schema
    errors: Mapping[int, Failure]
    user_messages: Mapping[str, str]
    security: Security
    policy: CallPolicy
    examples: Sequence[Sequence[Any]]


@dataclass(frozen=True, kw_only=True)
class Contracts:
    """`skills` is keyed by `Skill.id`."""

    skills: Mapping[str, Contract]
    schemes: Mapping[str, Scheme]
    inputs: Mapping[str, Schema]
    outputs: Mapping[str, Schema]


def contracts_of(plan: Plan) -> Contracts:
    skills = {
        skill.id: Contract(
            name=skill.name,
            namespace=skill.namespace,
            operation=skill.operation,
            effect=skill.effect,
            description=skill.wording.description,
            deprecated=skill.routing.deprecated,
            tags=list(skill.tags),
            triggers=list(skill.triggers),
            owner=skill.owner,
            schema=skill.request.schema,
            arguments=skill.request.places or skill.request.arguments,
            body=skill.request.body,
            server=skill.server or plan.server,
            auth=skill.auth,
            accept=skill.reply.accept,
            replies=skill.reply.schemas,
            headers=list(skill.reply.headers),
            output=None if any(skill.reply.schemas.values()) else skill.reply.output,
            errors=skill.errors,
            user_messages=skill.user_messages,
            security=skill.security,
            policy=CallPolicy(**_as_written(asdict(skill.policy))),
            examples=_as_written([(one.title, one.arguments, one.result.data) for one in skill.examples]),
        )
        for skill in plan.skills
    }
    return Contracts(skills=skills, schemes=plan.schemes, inputs=plan.inputs, outputs=plan.outputs)


def _as_written(value: Any) -> Any:
    """As it is read back from a module, where a tuple is a list and a decimal is a plain number."""
    return json.loads(json.dumps(value, default=lambda number: json.loads(str(number))))


def read_contracts(
    package: Path,
    damaged: Collection[str] = (),
    planned: Callable[[], Contracts] | None = None,
    without: Collection[str] = (),
) -> Contracts | None:
    """None when a file is missing or cannot be read. No code of the package runs.

    What the `damaged` files held is taken from `planned`, the package planned again. That has today's overrides in it,
    and would hide their changes, so it is asked for nothing that a sound file can tell. The skills whose ids
    are in `without` are not read.
    """

    def read(name: str) -> Any:
        return json.loads((package / name).read_bytes())

    if planned and any(name in damaged for name in _SHARED_FILES):
        return planned()
    again = cache(planned) if planned else None
    try:
        api, routing = declared(package / "_api.py", "API"), read("routing.json")["skills"]
        ids = {given.name: given.id for given in History.model_validate(read("manifest.json")).skills.values()}
        skills = {}
        for entry in read("catalog.json")["skills"]:
            key, stem = ids[entry["name"]], f"{entry['namespace']}/{entry['name']}"
            if key in without:
                continue
            if not (again and (f"{stem}.py" in damaged or f"{stem}.reply.json" in damaged)):
                skills[key] = _read_skill(package, entry, api["server"], routing[entry["name"]]["deprecated"])
            elif key in again().skills:
                skills[key] = _as_listed(again().skills[key], entry)
        inputs, outputs = read("models/inputs.json"), read("models/outputs.json")
        return Contracts(skills=skills, schemes=api["schemes"], inputs=inputs, outputs=outputs)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, SyntaxError, RecursionError):
        return None


def _as_listed(planned: Contract, entry: Mapping[str, Any]) -> Contract:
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


def _read_skill(package: Path, entry: Mapping[str, Any], server: Server | None, deprecated: bool) -> Contract:
    if not (entry["namespace"].isidentifier() and entry["name"].isidentifier()):
        raise ValueError("this names no module")
    skill = declared(package / entry["namespace"] / f"{entry['name']}.py", "SKILL")
    endpoint = skill["handler"]
    return Contract(
        **{key: entry[key] for key in _LISTED},
        deprecated=deprecated,
        tags=skill["tags"],
        triggers=skill.get("triggers", []),
        owner=skill["owner"],
        schema=entry["input_schema"],
        arguments=endpoint.get("arguments", {}),
        body=endpoint.get("body"),
        server=endpoint.get("server", server),
        auth=endpoint.get("auth"),
        accept=endpoint.get("accept"),
        replies=endpoint.get("replies", {}),
        headers=endpoint.get("headers", []),
        output=None if any(endpoint.get("replies", {}).values()) else skill["Output"],
        errors=endpoint.get("errors", {}),
        user_messages=skill.get("user_messages", {}),
        security=skill["security"],
        policy=skill.get("policy", CallPolicy()),
        examples=[[one["title"], one["arguments"], one["result"].get("data")] for one in skill["examples"]],
    )
