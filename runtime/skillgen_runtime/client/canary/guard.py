"""Whether a canary is clearly worse than the version that it is to replace."""

import math
from collections.abc import Mapping, Sequence

from skillgen_runtime.common.intervals import wilson

FEEDBACK = "(feedback)"
Tallies = Mapping[str, Sequence[float]]
"""By skill: the stable version's calls and failures, then the canary's."""

_Z = 2.9  # the test is made after every failure, so 1.96 would stop many a good version
_MARGIN = 0.02
_MIN_FAILURES, _MIN_STABLE = 5, 5


def overall(tallies: Tallies) -> list[float]:
    return [sum(row[column] for name, row in tallies.items() if name != FEEDBACK) for column in range(4)]


def rollback_reason(tallies: Tallies, skill: str) -> str | None:
    """Why the canary is worse, in the skill that has just failed or in all together. None if it is not."""
    among_many = math.sqrt(_Z**2 + 1 + 2.5 * math.log(len(tallies)))  # of many skills, one looks bad by chance
    for name, row, z in ((skill, tallies[skill], among_many), ("", overall(tallies), _Z)):
        if _is_worse(row, z):
            stable, stable_bad, canary, canary_bad = map(round, row)
            what = "answers were marked bad" if name == FEEDBACK else f"calls{f' of {name}' * bool(name)} failed"
            return f"{canary_bad} of the canary's {canary} {what}, against {stable_bad} of {stable}."
    return None


def _is_worse(row: Sequence[float], z: float) -> bool:
    """Compares the failure rates by the low end of Newcombe's interval for their difference."""
    stable, stable_bad, canary, canary_bad = row
    if canary_bad < _MIN_FAILURES or stable < _MIN_STABLE:
        return False
    new, old = canary_bad / canary, stable_bad / stable
    doubt = math.hypot(new - wilson(canary_bad, canary, z)[0], wilson(stable_bad, stable, z)[1] - old)
    return new - old - doubt > _MARGIN
