"""What two documents show beyond their contracts: operations that could not be read, and edits that no skill feels."""

import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from skillgen.changes.model import Change
from skillgen.changes.words import listed
from skillgen.plan.model import Plan, Skill
from skillgen.spec.diagnostics import Diagnostic, printable
from skillgen.spec.select import METHODS

_SKIPPED = re.compile(r"Skipped (.+?)\. (.*)", re.DOTALL)
_MOST_PLACES = 3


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
    """One change for each operation that has none among `felt`, and whose text differs all the same."""
    before, changed = {skill.id: skill for skill in old.skills}, {change.operation for change in felt}
    texts = _Texts(old_source, new_source)
    for skill in new.skills:
        if skill.id in before and skill.operation not in changed:
            places = texts.differences(_operation(old_source, before[skill.id]), _operation(new_source, skill))
            if places:
                message = f"The document changed at {listed(places)}, with no effect on the skill."
                yield Change(skill.operation, skill.name, "cosmetic", "document-changed", printable(message))


def _operation(source: Mapping[str, Any], skill: Skill) -> dict[str, Any]:
    item = source["paths"][skill.path]
    own = item.get("additionalOperations", {}).get(skill.method) or item.get(skill.method.lower())
    return {**own, "path item": {key: item[key] for key in item.keys() - {*METHODS, "additionalOperations"}}}


class _Texts:
    def __init__(self, old: Mapping[str, Any], new: Mapping[str, Any]) -> None:
        self._sources = old, new
        self._components: dict[str, tuple[list[str], list[str]]] = {}

    def differences(self, old: Any, new: Any) -> list[str]:
        """The nearest few places that differ, in the operation or in a component that it reaches."""
        places, references = _differences(old, new, "")
        pending, seen = deque(references), set(references)
        while pending and len(places) < _MOST_PLACES:
            reference = pending.popleft()
            if reference not in self._components:
                was, now = (_at(source, reference) for source in self._sources)
                self._components[reference] = _differences(was, now, reference.rpartition("/")[2])
            found, further = self._components[reference]
            places += found
            pending += (one for one in further if one not in seen)
            seen.update(further)
        return places[:_MOST_PLACES]


def _at(source: Any, reference: str) -> Any:
    for step in reference.split("/")[1:]:
        source = source.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(source, dict) else None
    return source


def _differences(old: Any, new: Any, name: str) -> tuple[list[str], list[str]]:
    """The places that differ, and the references that both have."""
    places: list[str] = []
    references: dict[str, None] = {}
    pending = deque([(old, new, name)])
    while pending:
        was, now, place = pending.popleft()
        if isinstance(was, dict) and isinstance(now, dict):
            pending += ((was.get(key), now.get(key), f"{place}/{key}") for key in sorted({*was, *now}))
            if isinstance(was.get("$ref"), str) and was["$ref"] == now.get("$ref"):
                references[was["$ref"]] = None
        elif isinstance(was, list) and isinstance(now, list) and len(was) == len(now):
            pending += ((*pair, f"{place}/{index}") for index, pair in enumerate(zip(was, now, strict=True)))
        elif was != now:
            places.append(place.removeprefix("/")[:120])
    return places, list(references)
