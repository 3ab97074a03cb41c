"""Two versions of a package, skill by skill."""

from collections.abc import Iterator
from dataclasses import replace

from skillgen.changes.contract import Contract, Contracts
from skillgen.changes.endpoints import Finding, address_changes, error_changes, security_changes, wire_changes
from skillgen.changes.model import Change, ordered
from skillgen.changes.words import listed, reworded, shown
from skillgen.spec.diagnostics import printable


def compare(old: Contracts, new: Contracts) -> list[Change]:
    """Most severe first, and then by skill."""
    changes = []
    for key in old.skills.keys() - new.skills.keys():
        gone = old.skills[key]
        message = f"The {'deprecated ' * gone.deprecated}operation is gone, and with it the skill {gone.name}."
        changes.append(Change(gone.operation, gone.name, "breaking", "operation-removed", message))
    for key, skill in new.skills.items():
        if key not in old.skills:
            changes += [Change(skill.operation, skill.name, *found) for found in _added(skill, old)]
            continue
        before = old.skills[key]
        names = _argument_names(before, skill)
        findings = (
            *_own_changes(before, skill, names),
            *address_changes(before, skill),
            *security_changes(before, skill, old.schemes, new.schemes),
            *wire_changes(before, skill, names),
            *error_changes(before, skill),
        )
        changes += [Change(skill.operation, skill.name, *found) for found in findings]
    return ordered(replace(one, message=printable(one.message), shared=printable(one.shared)) for one in changes)


def _added(skill: Contract, old: Contracts) -> Iterator[Finding]:
    if skill.effect == "destructive":
        yield "review", "destructive-added", f"New destructive skill {skill.name}.", "", skill.description
    else:
        yield "additive", "operation-added", f"New {skill.effect} skill {skill.name}.", "", skill.description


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
        yield "breaking", "skill-renamed", f"The skill {old.name} is now called {new.name}."
    if old.namespace != new.namespace:
        message = f"The skill moves from the namespace {old.namespace} to {new.namespace}, and so does its module."
        yield "breaking", "namespace-changed", message
    for was, name in sorted(names.items()):
        if was != name:
            yield "breaking", "argument-renamed", f"Argument {was} is now called {name}."
    if old.effect != new.effect:
        yield "review", "effect-changed", f"The effect is now {new.effect}; it was {old.effect}."
    if new.deprecated and not old.deprecated:
        yield "review", "operation-deprecated", "The operation is deprecated."
    if old.deprecated and not new.deprecated:
        yield "additive", "operation-undeprecated", "The operation is no longer deprecated."
    if old.description != new.description:
        message = f"The description changed: {reworded(old.description, new.description)}."
        yield "review", "description-changed", message, old.description, new.description
    if set(old.triggers) != set(new.triggers):
        now, was = (listed(map(shown, one.triggers)) or "none" for one in (new, old))
        yield "review", "triggers-changed", f"Its triggers are {now}; they were {was}."
    if set(old.tags) != set(new.tags):
        now, was = (listed(map(shown, one.tags)) or "none" for one in (new, old))
        yield "cosmetic", "tags-changed", f"Its tags are {now}; they were {was}."
    if old.owner != new.owner:
        yield "cosmetic", "owner-changed", f"Its owner is {new.owner or 'nobody'}; it was {old.owner or 'nobody'}."
