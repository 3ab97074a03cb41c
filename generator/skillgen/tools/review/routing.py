"""Routing before and after an update, on the same requests."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from skillgen_runtime.client.package import Package
from skillgen_runtime.routing.embedder import LEXICAL, chosen_model
from skillgen_runtime.routing.router import open_embedder
from skillgen_runtime.testing.evaluation import baseline
from skillgen_runtime.testing.evaluation.trials import Trial, hold_out, plan_trials, run_trials


@dataclass(frozen=True)
class Routing:
    """Each pair is one request, before and after. `dropped` counts those whose skill has gone."""

    embedder: str
    pairs: list[tuple[Trial, Trial]]
    dropped: int


@contextmanager
def _without_bytecode() -> Iterator[None]:
    """Importing the old package would leave `__pycache__` in it, and a review only reads."""
    usual, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield
    finally:
        sys.dont_write_bytecode = usual


@_without_bytecode()
def compare_routing(before: Path, after: Path, names: dict[str, str]) -> Routing:
    """Asks the old package's cases, since the new one's follow its wording and would excuse it. Raises LoadError.

    `names` gives the new name of each old skill that stays. The user's cases are read as they are now.
    """
    old, new = Package(before), Package(after)
    former = {now: was for was, now in names.items()}
    asked = [trial for trial in plan_trials(old) if not trial.variant]
    dropped = sum(bool(trial.right) and trial.right[0] not in names for trial in asked)
    own = [trial for trial in plan_trials(new) if trial.source == "user" and not trial.variant]
    trials = own + [
        _renamed(trial, names) for trial in asked if trial.source != "user" and {*trial.right[:1]} <= names.keys()
    ]
    rows = baseline.read_baseline(old)
    model = chosen_model(None, baseline.stored_model(old, rows) if rows else None)
    embedder, _ = open_embedder(model)

    def routed(package: Package, trials: list[Trial]) -> list[Trial]:
        return hold_out(package, run_trials(package, trials, embedder), embedder).trials

    # A case for a new skill has no earlier answer to compare with.
    trials = [trial for trial in trials if {*trial.right[:1]} <= former.keys()]
    pairs = zip(routed(old, [_renamed(trial, former) for trial in trials]), routed(new, trials), strict=True)
    shown = Path(model).name if Path(model).is_dir() else model
    return Routing(shown if embedder else LEXICAL, list(pairs), dropped)


def _renamed(trial: Trial, names: dict[str, str]) -> Trial:
    return trial.model_copy(update={"right": [names[name] for name in trial.right if name in names]})
