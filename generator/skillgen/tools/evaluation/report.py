"""One run of `skillgen eval`."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from skillgen.tools.evaluation.staleness import stale_warnings
from skillgen_runtime.client.package import Package
from skillgen_runtime.common.errors import LoadError
from skillgen_runtime.routing.embedder import LEXICAL, chosen_model
from skillgen_runtime.routing.router import open_embedder
from skillgen_runtime.testing.evaluation import baseline
from skillgen_runtime.testing.evaluation.figures import add_tasks, by_group
from skillgen_runtime.testing.evaluation.tasks import ModelRun, run_tasks
from skillgen_runtime.testing.evaluation.trials import hold_out, plan_trials, run_trials


def evaluate_package(folder: Path, asked: str | None, *, save: bool, llm: ModelRun | None = None) -> dict[str, Any]:
    """Route the package's cases, and return the report. Unless another embedder is asked for, use the baseline's."""
    package = Package(folder)
    trials, rows = plan_trials(package), None
    with suppress(*[LoadError] * save):  # saving is the way out of a damaged baseline
        rows = baseline.read_baseline(package)
    model = chosen_model(asked, baseline.stored_model(package, rows) if rows else None)
    embedder, warnings = open_embedder(model)
    if warnings and (asked or (save and rows)):
        raise LoadError("The run needs that model. Mend it, or pass --embedder lexical.")
    model = model if embedder else LEXICAL
    done, saved = run_trials(package, trials, embedder), None
    outcome = hold_out(package, done, embedder)
    namespaces = {name: entry["namespace"] for name, entry in package.entries.items()}
    groups = by_group(outcome.trials, namespaces)
    if llm:  # before saving, so that a model that fails leaves nothing written
        add_tasks(groups, run_tasks(package, outcome.trials, llm), namespaces)
    if save:
        runs = {LEXICAL: run_trials(package, trials, None) if embedder else done, model: done}
        try:
            saved = os.path.relpath(baseline.save_baseline(package, runs))
        except OSError as error:
            raise LoadError(f"The baseline cannot be written: {error.strerror}.") from None
    return {
        "embedder": model,
        "warnings": warnings + stale_warnings(folder),
        "held_out": outcome.held_out,
        "groups": groups,
        "llm": llm
        and {"model": llm.model.name, "tokens": llm.model.tokens, "against": "server" if llm.base_url else "examples"},
        "baseline": baseline.compare(package, rows, model, embedder).model_dump() if rows and not save else None,
        "saved": saved,
    }
