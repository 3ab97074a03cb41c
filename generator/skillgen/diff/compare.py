"""Compares two versions of a package, skill by skill."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from skillgen.diff.contract import PackageContract, SkillContract
from skillgen.diff.endpoints import address_changes, error_changes, security_changes, wire_changes
from skillgen.diff.messages import listed, shown, text_change
from skillgen.diff.model import Change, additive, breaking, cosmetic, ordered, review
from skillgen.diff.policies import pin_changes, policy_changes
from skillgen.diff.replies import reply_changes, without_reply_fields
from skillgen.diff.schemas import SchemaDiff
from skillgen.plan.request.rules import with_names
from skillgen.support.diagnostics import printable
from skillgen_runtime.contract import EFFECTS
from skillgen_runtime.schema import Schema


def compare(old: PackageContract, new: PackageContract, excluded: Collection[str] = ()) -> list[Change]:
    """The changes, most severe first. `excluded` has the operations that the overrides leave out."""
    changes = []
    inputs, outputs = (
        SchemaDiff(old.inputs, new.inputs, request=True),
        SchemaDiff(old.outputs, new.outputs, request=False),
    )
    for key in old.skills.keys() - new.skills.keys():
        gone = old.skills[key]
        message = f"The {'deprecated ' * gone.deprecated}operation is gone, and with it the skill {gone.name}."
        kind = "operation-removed"
        if gone.operation in excluded:
            kind, message = "skill-excluded", f"The skill {gone.name} is gone, since overrides.yaml excludes it."
        changes.append(Change(gone.operation, gone.name, "breaking", kind, message))
    for key, skill in new.skills.items():
        if key not in old.skills:
            changes.append(replace(_added(skill), operation=skill.operation, skill=skill.name))
            continue
        before = old.skills[key]
        names = _argument_names(before, skill)
        replied = list(reply_changes(before, skill, outputs))
        if replied and without_reply_fields(before.description) == without_reply_fields(skill.description):
            before = replace(before, description=skill.description)  # it only follows the reply's change
        findings = [
            *_own_changes(before, skill, names),
            *inputs.changes(_renamed(before.schema, names, skill.policy.pins), skill.schema),
            *replied,
            *address_changes(before, skill, names),
            *security_changes(before, skill, old.schemes, new.schemes),
            *wire_changes(before, skill, names),
            *error_changes(before, skill),
            *pin_changes(before, skill, names),
        ]
        findings += policy_changes(before, skill, names, secrecy_told=any("secrecy" in one.kind for one in findings))
        if not findings and before.examples != skill.examples:  # they follow nearly any other change
            findings = [cosmetic("examples-changed", "Its examples changed.")]
        changes += [replace(found, operation=skill.operation, skill=skill.name) for found in findings]
    return ordered(replace(one, message=printable(one.message), shared=printable(one.shared)) for one in changes)


def _added(skill: SkillContract) -> Change:
    message = f"New {skill.effect} skill {skill.name}."
    if skill.lowered_from:
        lowered = f"{message} A rule in overrides.yaml lowers its effect from {skill.lowered_from}."
        return review("effect-lowered", lowered, after=skill.description)
    if skill.effect == "destructive":
        return review("destructive-added", message, after=skill.description)
    return additive("operation-added", message, after=skill.description)


def _renamed(schema: Schema, names: dict[str, str], pinned: Collection[str]) -> Schema:
    """The old arguments under their new names and without the pinned, so that neither edit is also a removal."""
    schema = {**schema, **with_names(schema, names)}
    schema["properties"] = {name: inner for name, inner in schema["properties"].items() if name not in pinned}
    if "required" in schema:
        schema["required"] = [name for name in schema["required"] if name not in pinned]
    return schema


def _argument_names(old: SkillContract, new: SkillContract) -> dict[str, str]:
    """The new name of each old argument that is still there: under its own name, or at its place on the wire."""
    fresh = {(arg.location, arg.name): name for name, arg in new.arguments.items() if name not in old.arguments}
    names = {
        name: name if name in new.arguments else fresh.get((arg.location, arg.name))
        for name, arg in old.arguments.items()
    }
    return {was: name for was, name in names.items() if name}


def _is_newly_held_down(old: SkillContract, new: SkillContract) -> bool:
    """Whether the document raised the effect past an override, which was written for a lesser risk."""
    if not (old.document_effect and new.document_effect):
        return False
    return EFFECTS.index(new.document_effect) > max(map(EFFECTS.index, (old.document_effect, new.effect)))


def _own_changes(old: SkillContract, new: SkillContract, names: dict[str, str]) -> Iterator[Change]:
    if old.name != new.name:
        yield breaking("skill-renamed", f"The skill {old.name} is now called {new.name}.")
    if old.namespace != new.namespace:
        message = f"The skill moves from the namespace {old.namespace} to {new.namespace}, and so does its module."
        yield breaking("namespace-changed", message)
    for was, name in sorted(names.items()):
        if was != name and was not in old.policy.pins:
            yield breaking("argument-renamed", f"Argument {was} is now called {name}.")
    if old.effect != new.effect:
        lowered = EFFECTS.index(new.effect) < EFFECTS.index(old.effect)
        kind = "effect-lowered" if lowered else "effect-changed"
        yield review(kind, f"The effect is now {new.effect}; it was {old.effect}.")
    if _is_newly_held_down(old, new):
        message = f"The document now makes it {new.document_effect}, but overrides.yaml holds it at {new.effect}."
        yield review("effect-lowered", message)
    if new.deprecated and not old.deprecated:
        yield review("operation-deprecated", "The operation is deprecated.")
    if old.deprecated and not new.deprecated:
        yield additive("operation-undeprecated", "The operation is no longer deprecated.")
    yield from text_change("description-changed", "description", old.description, new.description)
    if set(old.triggers) != set(new.triggers):
        now, was = (listed(map(shown, one.triggers)) or "none" for one in (new, old))
        yield review("triggers-changed", f"Its triggers are {now}; they were {was}.")
    if set(old.tags) != set(new.tags):
        now, was = (listed(map(shown, one.tags)) or "none" for one in (new, old))
        yield cosmetic("tags-changed", f"Its tags are {now}; they were {was}.")
    if old.owner != new.owner:
        yield cosmetic("owner-changed", f"Its owner is {new.owner or 'nobody'}; it was {old.owner or 'nobody'}.")
