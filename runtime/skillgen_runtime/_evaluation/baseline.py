"""`evals/baseline.json`, and the gate that compares routing with it.

The baseline holds its requests, and the gate asks those again. Starter cases change with the document, so comparing
only today's cases would let a worse description excuse itself.
"""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from pydantic import BaseModel, ValidationError

from skillgen_runtime import _json
from skillgen_runtime._evaluation.trials import Trial, plan_trials, run_trials
from skillgen_runtime._package import Package
from skillgen_runtime._routing.embedder import LEXICAL, Embedder
from skillgen_runtime._settings import LoadError

FORMAT = 1
_FAULTS: dict[str, Callable[[Trial], bool]] = {
    "misses": lambda trial: bool(trial.right) and not trial.correct,
    "refusals": lambda trial: bool(trial.right) and trial.picked is None,
    "wrong acceptances": lambda trial: not trial.right and not trial.correct,
}


class Row(BaseModel):
    """A trial as stored. `picks` has the answer under each embedder."""

    trial: Trial
    picks: dict[str, str | None]


class Change(BaseModel):
    request: str
    expected: str | None
    before: str | None
    after: str | None
    worse: bool

    def __str__(self) -> str:
        names = [name or "a refusal" for name in (self.before, self.after, self.expected)]
        return "{}: was {}, now {} (expected {})".format(_json.dumps(self.request), *names)


class Comparison(BaseModel):
    embedder: str
    compared: int
    regressions: list[str]
    changes: list[Change]


def _file(package: Package) -> Path:
    return package.folder / "evals" / "baseline.json"


def save_baseline(package: Package, runs: dict[str, Sequence[Trial]]) -> Path:
    """`runs` has the same trials under each embedder. One line a request keeps the file's diffs readable."""
    models = [_stored_name(package, model) for model in runs]
    lines = [
        _json.dumps(
            {
                "trial": trials[0].model_dump(exclude={"picked", "rank", "near"}),
                "picks": {model: trial.picked for model, trial in zip(models, trials, strict=True)},
            }
        )
        for trials in zip(*runs.values(), strict=True)
    ]
    file = _file(package)
    file.parent.mkdir(exist_ok=True)
    draft = file.with_suffix(".new")
    draft.write_bytes((f'{{"format": {FORMAT}, "requests": [\n' + ",\n".join(lines) + "\n]}\n").encode())
    return draft.replace(file)


def read_baseline(package: Package) -> list[Row] | None:
    file = _file(package)
    if not file.exists():
        return None
    try:
        content = _json.loads(file.read_bytes())
        if content["format"] > FORMAT:
            raise LoadError(f"{file} has format {content['format']}, from a newer skillgen. Upgrade to read it.")
        return [Row.model_validate(row) for row in content["requests"]]
    except (OSError, ValueError, KeyError, TypeError, ValidationError) as error:
        place = f"{file}:{error.lineno}" if hasattr(error, "lineno") else file
        raise LoadError(f"{place} is damaged. Restore it, or store a new one with `eval --save-baseline`.") from None


def _stored_name(package: Package, model: str) -> str:
    """A model in a folder is stored by its path from the package, so that the file holds no absolute path."""
    return f"./{Path(os.path.relpath(model, package.folder)).as_posix()}" if Path(model).is_dir() else model


def stored_model(package: Package, rows: Sequence[Row]) -> str:
    name = next((model for row in rows[:1] for model in row.picks if model != LEXICAL), LEXICAL)
    return os.path.normpath(package.folder / name) if name.startswith("./") else name


def compare(package: Package, rows: Sequence[Row], model: str, embedder: Embedder | None) -> Comparison:
    """Without the baseline's own model, the comparison is of lexical search, which every baseline also holds."""
    model = _stored_name(package, model)
    if embedder is None or model not in rows[0].picks:
        model, embedder = LEXICAL, None
    current = plan_trials(package)
    labels = {trial.request: trial.right for trial in current if trial.source == "user"}
    before = []
    for row in rows:
        # The user's cases are theirs to relabel or drop. A generated one goes only with its skill.
        right = labels.get(row.trial.request) if row.trial.source == "user" else row.trial.right
        if right is not None and all(name in package.entries for name in right):
            before.append(row.trial.model_copy(update={"right": right, "picked": row.picks.get(model)}))
    after = run_trials(package, before, embedder).trials
    after = [was if was.picked in now.near else now for was, now in zip(before, after, strict=True)]
    regressions = []
    for source in ("generated", "user"):
        for fault, holds in _FAULTS.items():
            was, now = (sum(holds(trial) for trial in run if trial.source == source) for run in (before, after))
            regressions += [f"{fault} on {source} cases rose from {was} to {now}"] if now > was else []
    changes = [
        Change(
            request=a.request,
            expected=next(iter(a.right), None),
            before=a.picked,
            after=b.picked,
            worse=not b.correct and (a.correct or b.picked is None),
        )
        for a, b in zip(before, after, strict=True)
        if a.picked != b.picked
    ]
    changes.sort(key=lambda change: not change.worse)
    return Comparison(embedder=model, compared=len(before), regressions=regressions, changes=changes)
