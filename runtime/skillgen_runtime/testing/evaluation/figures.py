"""Rates with their intervals, from trials."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from skillgen_runtime.common.intervals import wilson
from skillgen_runtime.testing.evaluation.trials import Trial

if TYPE_CHECKING:
    from skillgen_runtime.testing.evaluation.tasks import Task

NOT_MEASURED = "not measured"
_MAX_PAIRS = 10


def rate(outcomes: Sequence[bool]) -> dict[str, Any] | None:
    """A share with its 95% Wilson interval, or None when there is nothing to count."""
    count, total = sum(outcomes), len(outcomes)
    if not total:
        return None
    bounds = dict(zip(("value", "low", "high"), (count / total, *wilson(count, total)), strict=True))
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


def _model_figures(tasks: Sequence["Task"]) -> dict[str, Any]:
    return {
        "model_hit_accuracy": rate([task.correct for task in tasks if task.trial.right]),
        "model_wrong_acceptances": rate([not task.correct for task in tasks if not task.trial.right]),
        "argument_accuracy": rate([task.arguments for task in tasks if task.arguments is not None]),
        "task_completion": rate([task.completed for task in tasks if task.completed is not None]),
        "withheld": sum(task.withheld for task in tasks),
    }


def add_tasks(groups: dict[str, Any], tasks: Sequence["Task"], namespaces: Mapping[str, str]) -> None:
    """Add a language model's figures to those of `by_group`."""
    for name in {task.trial.group for task in tasks}:
        group, own = groups[name], [task for task in tasks if task.trial.group == name]
        group["overall"] |= _model_figures(own)
        for space, found in group["namespaces"].items():
            found |= _model_figures([one for one in own if one.trial.right and namespaces[one.trial.right[0]] == space])
        group["model_misses"] = [
            {"request": task.trial.request, "expected": next(iter(task.trial.right), None), "problem": task.problem}
            for task in own
            if task.problem
        ]


def by_group(trials: Sequence[Trial], namespaces: Mapping[str, str]) -> dict[str, Any]:
    """Generated, drafted and user-written cases, and the variants of each, are never pooled."""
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
    pairs = Counter((trial.right[0], trial.picked) for trial in wrong).most_common(_MAX_PAIRS)
    return {
        "overall": figures(trials),
        "namespaces": {name: figures(members) for name, members in sorted(spaces.items())},
        "confused": [{"expected": a, "picked": b, "count": n, "request": sample[a, b]} for (a, b), n in pairs],
    }
