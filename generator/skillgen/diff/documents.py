"""What two documents show beyond their contracts: unreadable operations, and edits that change no skill."""

import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from skillgen.diff.messages import listed, shown
from skillgen.diff.model import Change, cosmetic, review
from skillgen.plan.model import Plan, SkillPlan
from skillgen.spec.select import METHODS
from skillgen.support.diagnostics import Diagnostic, printable
from skillgen_runtime.common.pointers import follow_pointer

_SKIPPED = re.compile(r"Skipped (.+?)\. (.*)", re.DOTALL)
_MAX_PLACES = 3
_NOTICES = {
    "x-sunset": "sunset-changed",
    "x-stability-level": "stability-changed",
    "x-extensible-enum": "known-values-changed",
}


def with_unreadable(changes: Sequence[Change], errors: Sequence[Diagnostic], new: Plan) -> list[Change]:
    """The changes, with those for the operations and paths that `errors` says were skipped in the new document."""
    causes = {match[1]: match[2] for error in errors if (match := _SKIPPED.match(error.message))}
    found, reported = [], {skill.operation for skill in new.skills}
    for change in changes:
        key = change.operation if change.operation in causes else change.operation.partition(" ")[2]
        if change.kind == "operation-removed" and key in causes:
            message = f"The operation can no longer be read, so the skill {change.skill} is gone. {causes[key]}"
            change = replace(change, kind="operation-unreadable", message=printable(message))
            reported.add(key)
        found.append(change)
    for key in sorted(causes.keys() - reported):
        message = f"The operation cannot be read, so it has no skill and was not compared. {causes[key]}"
        found.append(Change(key, "", "review", "operation-unreadable", printable(message)))
    return found


def document_changes(
    old: Plan, new: Plan, old_source: Mapping[str, Any], new_source: Mapping[str, Any], changes: Sequence[Change]
) -> Iterator[Change]:
    """Changed notices, and one change for each operation that has no other and whose text differs all the same."""
    before, changed = {skill.id: skill for skill in old.skills}, {change.operation for change in changes}

    @cache
    def in_component(reference: str) -> tuple[list[_Edit], list[str]]:
        was, now = follow_pointer(old_source, reference), follow_pointer(new_source, reference)
        return _differences(was, now, reference.rpartition("/")[2])

    for skill in (skill for skill in new.skills if skill.id in before):
        edits = _edits(_operation(old_source, before[skill.id]), _operation(new_source, skill), in_component)
        found = [notice for edit in edits if (notice := _notice(edit))]
        if edits and not found and skill.operation not in changed:
            places = listed(edit.place[:120] for edit in edits[:_MAX_PLACES])
            message = f"The document changed at {places}, with no effect on the skill."
            found = [cosmetic("document-changed", message)]
        for one in found:
            yield replace(one, operation=skill.operation, skill=skill.name, message=printable(one.message))


class _Edit(NamedTuple):
    place: str
    was: Any
    now: Any


def _notice(edit: _Edit) -> Change | None:
    """The change for an edit to a common extension, such as `x-sunset`, which no skill holds."""
    *_, holder, key = ("", *edit.place.split("/"))
    if key not in _NOTICES or holder == "properties":
        return None
    was, now = ("not given" if value is None else shown(value) for value in (edit.was, edit.now))
    return review(_NOTICES[key], f"In the document, {edit.place[-120:]} is now {now}; it was {was}.")


def _operation(source: Mapping[str, Any], skill: SkillPlan) -> dict[str, Any]:
    item = source["paths"][skill.operation.partition(" ")[2]]
    own = item.get("additionalOperations", {}).get(skill.method) or item.get(skill.method.lower())
    return {**own, "path item": {key: item[key] for key in item.keys() - {*METHODS, "additionalOperations"}}}


def _edits(old: Any, new: Any, in_component: Callable[[str], tuple[list[_Edit], list[str]]]) -> list[_Edit]:
    """What differs in an operation or in a component that it reaches, the nearest first."""
    edits, references = _differences(old, new, "")
    seen = set(references)
    for reference in references:  # it grows as it is read
        found, further = in_component(reference)
        edits += found
        references += [one for one in further if one not in seen]
        seen.update(further)
    return edits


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
    """The items by name, so that a parameter or a reference is compared with its namesake wherever that stands."""
    found: dict[str, Any] = {}
    for index, item in enumerate(items):
        name = item.get("name", item.get("$ref")) if isinstance(item, dict) else None
        key = name.rpartition("/")[2] if isinstance(name, str) else str(index)
        found[f"{key} ({index})" if key in found else key] = item
    return found
