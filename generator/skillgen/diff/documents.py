"""What two documents show beyond their contracts: operations that could not be read, and edits that no skill feels."""

import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from skillgen.diff.messages import listed, shown
from skillgen.diff.model import Change, Finding
from skillgen.plan.model import Plan, SkillPlan
from skillgen.spec.select import METHODS
from skillgen.support.diagnostics import Diagnostic, printable

_SKIPPED = re.compile(r"Skipped (.+?)\. (.*)", re.DOTALL)
_MAX_PLACES = 3
_NOTICES = {
    "x-sunset": "sunset-changed",
    "x-stability-level": "stability-changed",
    "x-extensible-enum": "known-values-changed",
}


def with_unreadable(changes: Sequence[Change], errors: Sequence[Diagnostic], new: Plan) -> list[Change]:
    """`errors` are those of the new document. Each names an operation, or a path with all its operations."""
    planned = {skill.operation for skill in new.skills}
    causes = {said[1]: said[2] for error in errors if (said := _SKIPPED.match(error.message))}
    found, told = [], set(planned)
    for change in changes:
        key = change.operation if change.operation in causes else change.operation.partition(" ")[2]
        if change.kind == "operation-removed" and key in causes:
            message = f"The operation can no longer be read, so the skill {change.skill} is gone. {causes[key]}"
            change = replace(change, kind="operation-unreadable", message=printable(message))
            told.add(key)
        found.append(change)
    for key in sorted(causes.keys() - told):
        message = f"The operation cannot be read, so it has no skill and was not compared. {causes[key]}"
        found.append(Change(key, "", "review", "operation-unreadable", printable(message)))
    return found


def unfelt_changes(
    old: Plan, new: Plan, old_source: Mapping[str, Any], new_source: Mapping[str, Any], felt: Sequence[Change]
) -> Iterator[Change]:
    """Changed notices, and one change for each operation that has no other and whose text differs all the same."""
    before, changed = {skill.id: skill for skill in old.skills}, {change.operation for change in felt}
    texts = _Texts(old_source, new_source)
    for skill in (skill for skill in new.skills if skill.id in before):
        edits = texts.edits(_operation(old_source, before[skill.id]), _operation(new_source, skill))
        found = [notice for edit in edits if (notice := _notice(edit))]
        if edits and not found and skill.operation not in changed:
            places = listed(edit.place[:120] for edit in edits[:_MAX_PLACES])
            message = f"The document changed at {places}, with no effect on the skill."
            found = [Finding("cosmetic", "document-changed", message)]
        yield from (
            Change(skill.operation, skill.name, one.severity, one.kind, printable(one.message)) for one in found
        )


class _Edit(NamedTuple):
    place: str
    was: Any
    now: Any


def _notice(edit: _Edit) -> Finding | None:
    """A common extension that tells of the API's future or its habits, though no skill holds it."""
    *_, holder, key = ("", *edit.place.split("/"))
    if key not in _NOTICES or holder == "properties":
        return None
    was, now = ("not given" if value is None else shown(value) for value in (edit.was, edit.now))
    return Finding("review", _NOTICES[key], f"In the document, {edit.place[-120:]} is now {now}; it was {was}.")


def _operation(source: Mapping[str, Any], skill: SkillPlan) -> dict[str, Any]:
    item = source["paths"][skill.path]
    own = item.get("additionalOperations", {}).get(skill.method) or item.get(skill.method.lower())
    return {**own, "path item": {key: item[key] for key in item.keys() - {*METHODS, "additionalOperations"}}}


class _Texts:
    def __init__(self, old: Mapping[str, Any], new: Mapping[str, Any]) -> None:
        self._sources = old, new
        self._components: dict[str, tuple[list[_Edit], list[str]]] = {}

    def edits(self, old: Any, new: Any) -> list[_Edit]:
        """What differs in the operation or in a component that it reaches, the nearest first."""
        edits, references = _differences(old, new, "")
        pending, seen = deque(references), set(references)
        while pending:
            reference = pending.popleft()
            if reference not in self._components:
                was, now = (_at(source, reference) for source in self._sources)
                self._components[reference] = _differences(was, now, reference.rpartition("/")[2])
            found, further = self._components[reference]
            edits += found
            pending += (one for one in further if one not in seen)
            seen.update(further)
        return edits


def _at(source: Any, reference: str) -> Any:
    for step in reference.split("/")[1:]:
        source = source.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(source, dict) else None
    return source


def _differences(old: Any, new: Any, name: str) -> tuple[list[_Edit], list[str]]:
    """What differs, and the references that both have."""
    edits: list[_Edit] = []
    references: dict[str, None] = {}
    pending = deque([(old, new, name)])
    while pending:
        was, now, place = pending.popleft()
        if isinstance(was, list) and isinstance(now, list) and place.rpartition("/")[2] not in _NOTICES:
            was, now = _by_name(was), _by_name(now)
        if isinstance(was, dict) and isinstance(now, dict):
            pending += ((was.get(key), now.get(key), f"{place}/{key}") for key in sorted({*was, *now}))
            if isinstance(was.get("$ref"), str) and was["$ref"] == now.get("$ref"):
                references[was["$ref"]] = None
        elif was != now:
            edits.append(_Edit(place.removeprefix("/"), was, now))
    return edits, list(references)


def _by_name(items: list[Any]) -> dict[str, Any]:
    """A parameter or a reference is held against its namesake, wherever that now stands in the list."""
    found: dict[str, Any] = {}
    for index, item in enumerate(items):
        name = item.get("name", item.get("$ref")) if isinstance(item, dict) else None
        key = name.rpartition("/")[2] if isinstance(name, str) else str(index)
        found[f"{key} ({index})" if key in found else key] = item
    return found
