"""All that an agent or a calling program feels of a package, from its plan or from its files."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skillgen.changes.declarations import declared
from skillgen.plan.history import History
from skillgen.plan.model import Plan
from skillgen_runtime._schema import Schema
from skillgen_runtime.v1 import Arg, Body, Failure, Scheme, Server


@dataclass(frozen=True, kw_only=True)
class Contract:
    """`schema` refers to the package's shared input schemas, and `replies` names shared output schemas."""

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
    output: str | None  # the runtime's model for a reply that has no schema
    errors: Mapping[int, Failure]
    user_messages: Mapping[str, str]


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
            arguments=skill.request.arguments,
            body=skill.request.body,
            server=skill.server or plan.server,
            auth=skill.auth,
            accept=skill.reply.accept,
            replies=skill.reply.schemas,
            output=None if any(skill.reply.schemas.values()) else skill.reply.output,
            errors=skill.errors,
            user_messages=skill.user_messages,
        )
        for skill in plan.skills
    }
    return Contracts(skills=skills, schemes=plan.schemes, inputs=plan.inputs, outputs=plan.outputs)


def contract_files(plan: Plan) -> dict[str, str]:
    """None is needed: the catalog, the manifest and the modules declare it all."""
    return {}


def read_contracts(package: Path) -> Contracts | None:
    """None when a file is missing or damaged. No code of the package runs."""

    def read(name: str) -> Any:
        return json.loads((package / name).read_bytes())

    try:
        api, routing = declared(package / "_api.py", "API"), read("routing.json")["skills"]
        ids = {given.name: given.id for given in History.model_validate(read("manifest.json")).skills.values()}
        skills = {
            ids[entry["name"]]: _read_skill(package, entry, api["server"], routing[entry["name"]]["deprecated"])
            for entry in read("catalog.json")["skills"]
        }
        inputs, outputs = read("models/inputs.json"), read("models/outputs.json")
        return Contracts(skills=skills, schemes=api["schemes"], inputs=inputs, outputs=outputs)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, SyntaxError, RecursionError):
        return None


def _read_skill(package: Path, entry: Mapping[str, Any], server: Server | None, deprecated: bool) -> Contract:
    if not (entry["namespace"].isidentifier() and entry["name"].isidentifier()):
        raise ValueError("this names no module")
    skill = declared(package / entry["namespace"] / f"{entry['name']}.py", "SKILL")
    endpoint = skill["handler"]
    return Contract(
        **{key: entry[key] for key in ("name", "namespace", "operation", "effect", "description")},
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
        output=None if any(endpoint.get("replies", {}).values()) else skill["Output"],
        errors=endpoint.get("errors", {}),
        user_messages=skill.get("user_messages", {}),
    )
