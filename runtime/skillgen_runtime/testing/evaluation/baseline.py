"""`evals/baseline.json`, and the check that compares routing with it.

The baseline holds its requests, and the check asks those again. Starter cases change with the document, so comparing
only today's cases would let a worse description excuse itself. The check is about change, not merit, so it routes
with the whole index, as users' requests are.
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from pydantic import BaseModel

from skillgen_runtime.client.package import Package
from skillgen_runtime.common import jsonio
from skillgen_runtime.common.errors import LoadError
from skillgen_runtime.language.terms import fold
from skillgen_runtime.routing.embedder import LEXICAL, Embedder
from skillgen_runtime.testing.evaluation.renames import Renames
from skillgen_runtime.testing.evaluation.trials import Trial, plan_trials, run_trials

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


class RoutingChange(BaseModel):
    request: str
    expected: str | None
    before: str | None
    after: str | None
    worse: bool
    embedder: str

    def __str__(self) -> str:
        names = [name or "a refusal" for name in (self.before, self.after, self.expected)]
        return "{}: was {}, now {} (expected {}; {})".format(jsonio.dumps(self.request), *names, self.embedder)


class BaselineComparison(BaseModel):
    """`unsaved` counts the user's requests that the baseline does not have yet."""

    embedders: list[str]
    compared: int
    unsaved: int
    regressions: list[str]
    changes: list[RoutingChange]


def _file(package: Package) -> Path:
    return package.folder / "evals" / "baseline.json"


def save_baseline(package: Package, runs: Mapping[str, Sequence[Trial]]) -> Path:
    """`runs` has the same trials under each embedder. One line a request keeps the file's diffs readable."""
    models = [_stored_name(package, model) for model in runs]
    lines = []
    for trials in zip(*runs.values(), strict=True):
        picks = {model: trial.picked for model, trial in zip(models, trials, strict=True)}
        lines.append(jsonio.dumps({"trial": trials[0].model_dump(exclude={"picked", "rank", "near"}), "picks": picks}))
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
        content = jsonio.loads_strict(file.read_bytes())
        if content["format"] > FORMAT:
            raise LoadError(f"{file} has format {content['format']}, from a newer skillgen. Upgrade to read it.")
        if not content["requests"]:
            raise LoadError(f"{file} has no request. Restore it, or store a new one with `eval --save-baseline`.")
        renames = Renames.of(package)
        return [_renamed(Row.model_validate(row), renames) for row in content["requests"]]
    except jsonio.DuplicateKeyError as error:
        raise LoadError(f"{file}: {error} Remove one, or store a new baseline with `eval --save-baseline`.") from None
    except (OSError, ValueError, KeyError, TypeError) as error:
        place = f"{file}:{error.lineno}" if hasattr(error, "lineno") else file
        raise LoadError(f"{place} is damaged. Restore it, or store a new one with `eval --save-baseline`.") from None


def _renamed(row: Row, renames: Renames) -> Row:
    trial = row.trial.model_copy(update={"right": list(map(renames.skill, row.trial.right))})
    return Row(trial=trial, picks={model: name and renames.skill(name) for model, name in row.picks.items()})


def _stored_name(package: Package, model: str) -> str:
    """A model in a folder is stored by its path from the package, so that the file holds no absolute path."""
    return f"./{Path(os.path.relpath(model, package.folder)).as_posix()}" if Path(model).is_dir() else model


def stored_model(package: Package, rows: Sequence[Row]) -> str:
    name = next((model for row in rows[:1] for model in row.picks if model != LEXICAL), LEXICAL)
    return os.path.normpath(package.folder / name) if name.startswith("./") else name


def compare(package: Package, rows: Sequence[Row], model: str, embedder: Embedder | None) -> BaselineComparison:
    """Lexical search is always compared, so that a run with the model never passes where one without it fails."""
    labels = {fold(trial.request): trial.right for trial in plan_trials(package) if trial.source == "user"}
    kept = []
    for row in rows:  # the user may relabel a case; only saving again, or the end of its skill, drops one
        right = labels.get(fold(row.trial.request), row.trial.right) if row.trial.source == "user" else row.trial.right
        if all(name in package.entries for name in right):
            kept.append((row.trial.model_copy(update={"right": right}), row.picks))
    model = _stored_name(package, model)
    models = ({model: embedder} if embedder and model in rows[0].picks else {}) | {LEXICAL: None}
    regressions: list[str] = []
    changes: list[RoutingChange] = []
    for name, used in models.items():
        before = [trial.model_copy(update={"picked": picks.get(name)}) for trial, picks in kept]
        after = run_trials(package, before, used)
        pairs = [(was, was if was.picked in now.near else now) for was, now in zip(before, after, strict=True)]
        regressions += (f"{found} ({name})" for found in _regressions(pairs))
        changes += (_change(a, b, name) for a, b in pairs if a.picked != b.picked)
    changes.sort(key=lambda change: not change.worse)
    new = len(labels.keys() - {fold(row.trial.request) for row in rows})
    return BaselineComparison(
        embedders=[*models], compared=len(kept), unsaved=new, regressions=regressions, changes=changes
    )


def _regressions(pairs: Sequence[tuple[Trial, Trial]]) -> Iterator[str]:
    """A gain elsewhere makes up for a lost variant or generated case, and never for one that the user wrote."""
    if lost := sum(a.group == "user" and a.correct and not b.correct for a, b in pairs):
        yield f"{lost} of your cases went from right to wrong"
    for group in sorted({was.group for was, _ in pairs}):
        for fault, holds in _FAULTS.items():
            was, now = (sum(holds(pair[side]) for pair in pairs if pair[side].group == group) for side in (0, 1))
            if now > was:
                yield f"{group}: {fault} rose from {was} to {now}"


def _change(was: Trial, now: Trial, model: str) -> RoutingChange:
    worse = not now.correct and (was.correct or now.picked is None)
    expected = next(iter(was.right), None)
    return RoutingChange(
        request=was.request, expected=expected, before=was.picked, after=now.picked, worse=worse, embedder=model
    )
