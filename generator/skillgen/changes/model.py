"""One change to one skill."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

Severity = Literal["breaking", "review", "additive", "cosmetic"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)


@dataclass(frozen=True)
class Change:
    """`before` and `after` hold text that changed. `shared` is the message said of the shared schema that changed."""

    operation: str
    skill: str
    severity: Severity
    kind: str
    message: str
    before: str = ""
    after: str = ""
    shared: str = ""


def ordered(changes: Iterable[Change]) -> list[Change]:
    """Most severe first, and each once."""
    return sorted(dict.fromkeys(changes), key=lambda one: (SEVERITIES.index(one.severity), one.skill, one.operation))


def grouped(changes: Iterable[Change]) -> list[tuple[str, list[Change]]]:
    """Each distinct change as its message and its occurrences, so that one edit to a shared schema is told once."""
    groups: defaultdict[tuple[str, ...], list[Change]] = defaultdict(list)
    for one in changes:
        groups[one.severity, one.kind, one.shared or one.message, one.before, one.after].append(one)
    return [
        (found[0].message if len({one.message for one in found}) == 1 else found[0].shared, found)
        for found in groups.values()
    ]
