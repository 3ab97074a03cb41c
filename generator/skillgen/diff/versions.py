"""The next version of a skill or a distribution, from the changes to its contract."""

import re
from collections.abc import Iterable, Sequence

from skillgen.diff.model import Change

_WORDING = {"description-changed", "input-text-changed", "error-text-changed", "triggers-changed"}
_NO_STEP = {"operation-added", "destructive-added", "document-changed"}


def next_version(version: str, changes: Iterable[Change]) -> str:
    """A skill's version after these changes, of which some count for nothing."""
    counted = [change for change in changes if change.kind not in _NO_STEP]
    return stepped_version(version, counted) if counted else version


def stepped_version(version: str, changes: Sequence[Change]) -> str:
    """Steps the major version for a break, the minor for a compatible change, and otherwise the patch."""
    major, minor, patch = map(int, [*re.findall(r"[0-9]{1,9}", version), "0", "0", "0"][:3])
    if any(change.severity == "breaking" for change in changes):
        return f"{major + 1}.0.0"
    if any(change.severity != "cosmetic" and change.kind not in _WORDING for change in changes):
        return f"{major}.{minor + 1}.0"
    return f"{major}.{minor}.{patch + 1}"
