"""Rates with their intervals, from trials."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from skillgen_runtime._evaluation.trials import Trial

NOT_MEASURED = "not measured"
_Z = 1.96
_MOST_PAIRS = 10


def rate(outcomes: Sequence[bool]) -> dict[str, Any] | None:
    """A share with its 95% Wilson interval, or None when there is nothing to count."""
    if not outcomes:
        return None
    count, total = sum(outcomes), len(outcomes)
    centre = (count + _Z**2 / 2) / (total + _Z**2)
    spread = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4) / (total + _Z**2)
    bounds = {"value": count / total, "low": max(0.0, centre - spread), "high": min(1.0, centre + spread)}
    return {key: round(value, 3) for key, value in bounds.items()} | {"count": count, "of": total}


def figures(trials: Sequence[Trial]) -> dict[str, Any]:
    servable = [trial for trial in trials if trial.right]
    return {
        "cases": len(trials),
        "hit_accuracy": rate([trial.correct for trial in servable]),
        "recall_at_5": rate([trial.rank is not None and trial.rank <= 5 for trial in servable]),
        "recall_at_8": rate([trial.rank is not None for trial in servable]),
        "refusal_rate": rate([trial.picked is None for trial in servable]),
        "wrong_acceptances": rate([not trial.correct for trial in trials if not trial.right]),
        "argument_accuracy": NOT_MEASURED,
        "task_completion": NOT_MEASURED,
    }


def by_group(trials: Sequence[Trial], namespaces: Mapping[str, str]) -> dict[str, Any]:
    """Generated and user-written cases, and the variants of each, are never pooled."""
    groups = defaultdict(list)
    for trial in trials:
        groups[trial.group].append(trial)
    return {group: _group(members, namespaces) for group, members in sorted(groups.items())}


def _group(trials: Sequence[Trial], namespaces: Mapping[str, str]) -> dict[str, Any]:
    spaces = defaultdict(list)
    for trial in (found for found in trials if found.right):
        spaces[namespaces[trial.right[0]]].append(trial)
    wrong = [trial for trial in trials if trial.right and trial.picked and not trial.correct]
    sample = {(trial.right[0], trial.picked): trial.request for trial in reversed(wrong)}
    pairs = Counter((trial.right[0], trial.picked) for trial in wrong).most_common(_MOST_PAIRS)
    return {
        "overall": figures(trials),
        "namespaces": {name: figures(members) for name, members in sorted(spaces.items())},
        "confused": [{"expected": a, "picked": b, "count": n, "request": sample[a, b]} for (a, b), n in pairs],
    }
