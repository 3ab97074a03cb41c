"""Two versions of a package, skill by skill."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from skillgen.diff.contract import Contract, Contracts
from skillgen.diff.endpoints import address_changes, error_changes, security_changes, wire_changes
from skillgen.diff.guards import pin_changes, policy_changes
from skillgen.diff.messages import listed, reworded, shown
from skillgen.diff.model import Change, Finding, ordered
from skillgen.diff.replies import reply_changes
from skillgen.diff.schemas import Schemas
from skillgen.support.diagnostics import printable
from skillgen_runtime.schema.core import Schema, map_children

_RULES = ("anyOf", "oneOf", "allOf", "not", "if", "then", "else", "dependentSchemas")


def compare(old: Contracts, new: Contracts, excluded: Collection[str] = ()) -> list[Change]:
    """Most severe first, and then by skill. `excluded` has the operations that the overrides leave out."""
    changes = []
    inputs, outputs = Schemas(old.inputs, new.inputs, request=True), Schemas(old.outputs, new.outputs, request=False)
    for key in old.skills.keys() - new.skills.keys():
        gone = old.skills[key]
        message = f"The {'deprecated ' * gone.deprecated}operation is gone, and with it the skill {gone.name}."
        kind = "operation-removed"
        if gone.operation in excluded:
            kind, message = "skill-excluded", f"The skill {gone.name} is gone, since overrides.yaml excludes it."
        changes.append(Change(gone.operation, gone.name, "breaking", kind, message))
    for key, skill in new.skills.items():
        if key not in old.skills:
            changes.append(Change(skill.operation, skill.name, *_added(skill)))
            continue
        before = old.skills[key]
        names = _argument_names(before, skill)
        findings = [
            *_own_changes(before, skill, names),
            *inputs.changes(_renamed(before.schema, names, skill.policy.pins), skill.schema),
            *reply_changes(before, skill, outputs),
            *address_changes(before, skill, names),
            *security_changes(before, skill, old.schemes, new.schemes),
            *wire_changes(before, skill, names),
            *error_changes(before, skill),
            *pin_changes(before, skill, names),
        ]
        findings += policy_changes(before, skill, names, secrecy_told=any("secrecy" in found[1] for found in findings))
        if not findings and before.examples != skill.examples:  # they follow nearly any other change
            findings = [Finding("cosmetic", "examples-changed", "Its examples changed.")]
        changes += [Change(skill.operation, skill.name, *found) for found in findings]
    return ordered(replace(one, message=printable(one.message), shared=printable(one.shared)) for one in changes)


def _added(skill: Contract) -> Finding:
    message = f"New {skill.effect} skill {skill.name}."
    if skill.effect == "destructive":
        return Finding("review", "destructive-added", message, after=skill.description)
    return Finding("additive", "operation-added", message, after=skill.description)


def _renamed(schema: Schema, names: dict[str, str], pinned: Collection[str]) -> Schema:
    """The old arguments under their new names and without the pinned, so that neither edit is also a removal."""
    schema = dict(_with_names(schema, names))
    required = [name for name in schema.get("required", ()) if name not in pinned]
    found = {"properties": {name: inner for name, inner in schema["properties"].items() if name not in pinned}}
    return schema | found | ({"required": required} if "required" in schema else {})


def _with_names(rule: Any, names: Mapping[str, str]) -> Any:
    """An object's schema with its fields renamed, in the rules that tie them together too."""
    if not isinstance(rule, dict):
        return rule

    def renamed(fields: Iterable[str]) -> list[str]:
        return [names.get(name, name) for name in fields]

    found = rule | map_children({key: rule[key] for key in _RULES if key in rule}, lambda one: _with_names(one, names))
    if "dependentRequired" in rule:
        found["dependentRequired"] = {key: renamed(needs) for key, needs in rule["dependentRequired"].items()}
    for key in found.keys() & {"properties", "dependentSchemas", "dependentRequired"}:
        found[key] = dict(zip(renamed(found[key]), found[key].values(), strict=True))
    return found | ({"required": renamed(rule["required"])} if "required" in rule else {})


def _argument_names(old: Contract, new: Contract) -> dict[str, str]:
    """The new name of each old argument that is still there: under its own name, or at its place on the wire."""
    fresh = {(arg.location, arg.name): name for name, arg in new.arguments.items() if name not in old.arguments}
    names = {
        name: name if name in new.arguments else fresh.get((arg.location, arg.name))
        for name, arg in old.arguments.items()
    }
    return {was: name for was, name in names.items() if name}


def _own_changes(old: Contract, new: Contract, names: dict[str, str]) -> Iterator[Finding]:
    if old.name != new.name:
        yield Finding("breaking", "skill-renamed", f"The skill {old.name} is now called {new.name}.")
    if old.namespace != new.namespace:
        message = f"The skill moves from the namespace {old.namespace} to {new.namespace}, and so does its module."
        yield Finding("breaking", "namespace-changed", message)
    for was, name in sorted(names.items()):
        if was != name and was not in old.policy.pins:
            yield Finding("breaking", "argument-renamed", f"Argument {was} is now called {name}.")
    if old.effect != new.effect:
        yield Finding("review", "effect-changed", f"The effect is now {new.effect}; it was {old.effect}.")
    if new.deprecated and not old.deprecated:
        yield Finding("review", "operation-deprecated", "The operation is deprecated.")
    if old.deprecated and not new.deprecated:
        yield Finding("additive", "operation-undeprecated", "The operation is no longer deprecated.")
    if old.description != new.description:
        message = f"The description changed: {reworded(old.description, new.description)}."
        yield Finding("review", "description-changed", message, old.description, new.description)
    if set(old.triggers) != set(new.triggers):
        now, was = (listed(map(shown, one.triggers)) or "none" for one in (new, old))
        yield Finding("review", "triggers-changed", f"Its triggers are {now}; they were {was}.")
    if set(old.tags) != set(new.tags):
        now, was = (listed(map(shown, one.tags)) or "none" for one in (new, old))
        yield Finding("cosmetic", "tags-changed", f"Its tags are {now}; they were {was}.")
    if old.owner != new.owner:
        yield Finding(
            "cosmetic", "owner-changed", f"Its owner is {new.owner or 'nobody'}; it was {old.owner or 'nobody'}."
        )
