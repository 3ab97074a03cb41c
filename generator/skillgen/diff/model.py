"""One change to one skill."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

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


class Finding(NamedTuple):
    """A change, without the skill that it is a change to."""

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
    found = list(changes)
    messages: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for one in found:
        messages[one.kind, one.shared].add(one.message)
    groups: defaultdict[tuple[str, str, str], list[Change]] = defaultdict(list)
    for one in found:
        varies = one.shared and len(messages[one.kind, one.shared]) > 1
        groups[one.severity, one.kind, one.shared if varies else one.message].append(one)
    return [(message, members) for (_, _, message), members in groups.items()]
