"""A change to a skill, and how much each kind of change matters."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple, get_args

Severity = Literal["breaking", "review", "additive", "cosmetic"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)

# The ways in which a schema can differ, with the severity of each for an input and for an output.
KINDS: dict[str, tuple[Severity, Severity]] = {
    "field-removed": ("breaking", "breaking"),
    "field-added": ("additive", "additive"),
    "required-field-added": ("breaking", "additive"),
    "map-field-added": ("breaking", "additive"),
    "became-required": ("breaking", "additive"),
    "became-optional": ("additive", "breaking"),
    "type-changed": ("breaking", "breaking"),
    "type-narrowed": ("breaking", "additive"),
    "type-widened": ("additive", "breaking"),
    "became-non-nullable": ("breaking", "additive"),
    "became-nullable": ("additive", "breaking"),
    "values-removed": ("breaking", "additive"),
    "values-added": ("additive", "review"),
    "variant-removed": ("breaking", "review"),
    "variant-added": ("additive", "review"),
    "narrowed": ("breaking", "additive"),
    "widened": ("additive", "review"),
    "opened": ("additive", "additive"),
    "rule-changed": ("breaking", "review"),
    "format-added": ("review", "additive"),
    "format-changed": ("review", "review"),
    "default-changed": ("review", "review"),
    "deprecated": ("review", "review"),
    "undeprecated": ("additive", "additive"),
    "secrecy-changed": ("review", "review"),
    "text-changed": ("review", "cosmetic"),
    "note-changed": ("cosmetic", "cosmetic"),
}


@dataclass(frozen=True)
class Change:
    """One change. `before` and `after` hold changed text, and `shared` is the message for the shared schema."""

    operation: str
    skill: str
    severity: Severity
    kind: str
    message: str
    before: str = ""
    after: str = ""
    shared: str = ""


# These leave the operation and the skill for the caller to fill in.
breaking = partial(Change, "", "", "breaking")
review = partial(Change, "", "", "review")
additive = partial(Change, "", "", "additive")
cosmetic = partial(Change, "", "", "cosmetic")


class Difference(NamedTuple):
    """One way in which two schemas differ. `text` follows the name of the value or, with `step`, of a part of it.

    `variant` labels the alternative that it was found in, and `shared` names the shared schema that this is.
    """

    kind: str
    text: str
    step: str = ""
    before: str = ""
    after: str = ""
    variant: str = ""
    shared: str = ""


def ordered(changes: Iterable[Change]) -> list[Change]:
    """The distinct changes, most severe first."""
    return sorted(dict.fromkeys(changes), key=lambda one: (SEVERITIES.index(one.severity), one.skill, one.operation))


def grouped(changes: Iterable[Change]) -> list[tuple[str, list[Change]]]:
    """Each distinct change as its message and its occurrences, so that one edit to a shared schema is told once."""
    found = list(changes)
    messages: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for one in found:
        messages[one.kind, one.shared].add(one.message)
    groups: defaultdict[tuple[str, str, str], list[Change]] = defaultdict(list)
    for one in found:
        varies = one.shared and len(messages[one.kind, one.shared]) > 1
        groups[one.severity, one.kind, one.shared if varies else one.message].append(one)
    return [(message, members) for (_, _, message), members in groups.items()]
