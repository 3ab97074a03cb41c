"""One run of `skillgen eval`."""

import os
from pathlib import Path
from typing import Any

from skillgen_runtime._evaluation import baseline
from skillgen_runtime._evaluation.figures import by_group
from skillgen_runtime._evaluation.trials import plan_trials, run_trials
from skillgen_runtime._package import Package
from skillgen_runtime._routing.embedder import LEXICAL, chosen_model
from skillgen_runtime._routing.router import open_embedder
from skillgen_runtime._settings import LoadError


def evaluate_package(folder: Path, model: str | None, *, save: bool) -> dict[str, Any]:
    """Unless another model is asked for, a run against a baseline uses the baseline's."""
    package = Package(folder)
    trials = plan_trials(package)
    rows = None if save else baseline.read_baseline(package)
    model = chosen_model(model, baseline.stored_model(package, rows) if rows else None)
    embedder, warnings = open_embedder(model)
    model = model if embedder else LEXICAL
    outcome = run_trials(package, trials, embedder)
    saved = None
    if save:
        lexical = run_trials(package, trials, None) if embedder else outcome
        try:
            saved = os.path.relpath(baseline.save_baseline(package, {LEXICAL: lexical.trials, model: outcome.trials}))
        except OSError as error:
            raise LoadError(f"The baseline cannot be written: {error.strerror}.") from None
    return {
        "embedder": model,
        "warnings": warnings,
        "held_out": outcome.held_out,
        "groups": by_group(outcome.trials, {name: entry["namespace"] for name, entry in package.entries.items()}),
        "baseline": baseline.compare(package, rows, model, embedder).model_dump() if rows else None,
        "saved": saved,
    }
