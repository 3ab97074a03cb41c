"""Runs cases through the router."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import BaseModel, Field
from tqdm import tqdm

from skillgen_runtime.client.package import Package
from skillgen_runtime.routing.embedder import Embedder
from skillgen_runtime.routing.entries import SearchEntry, read_entries
from skillgen_runtime.routing.router import Router
from skillgen_runtime.testing.evaluation.cases import EvalCase, Source, read_cases
from skillgen_runtime.testing.evaluation.variants import variants

_VARIANTS: dict[Source, int] = {"generated": 1, "drafted": 0, "user": 3}


class Trial(BaseModel):
    """A request, its right answers (none for a refusal), and what the router made of it."""

    source: Source
    variant: bool
    request: str
    right: list[str]
    picked: str | None = None
    rank: int | None = None
    near: list[str | None] = []
    # For a language model's pick, and no part of a baseline:
    case: EvalCase | None = Field(default=None, exclude=True)
    recalled: list[str] = Field(default=[], exclude=True)
    triggered: bool = Field(default=False, exclude=True)

    @property
    def group(self) -> str:
        return self.source + (" variants" if self.variant else "")

    @property
    def correct(self) -> bool:
        return self.picked in self.right if self.right else self.picked is None


class HeldOutTrials(NamedTuple):
    """`held_out` counts the trials that were routed without a text that gave them away."""

    trials: list[Trial]
    held_out: int


def plan_trials(package: Package) -> list[Trial]:
    return [
        Trial(source=source, variant=one is not case, request=one.request, right=one.right, case=one)
        for source, cases in read_cases(package).items()
        for case in cases
        for one in (case, *variants(case, _VARIANTS[source]))
    ]


def run_trials(package: Package, trials: Sequence[Trial], embedder: Embedder | None) -> list[Trial]:
    """What routing makes of each request today."""
    return _route(package, read_entries([package]), trials, embedder)


def hold_out(package: Package, done: Sequence[Trial], embedder: Embedder | None) -> HeldOutTrials:
    """Route again, without those texts, each request that its own skill's texts give away.

    Other skills keep theirs: they cannot flatter the result.
    """
    entries = {entry.name: entry for entry in read_entries([package])}
    held: defaultdict[str, set[str]] = defaultdict(set)
    tainted = {}
    for number, trial in enumerate(done):
        for name in trial.right:
            if texts := entries[name].repeats(trial.request):
                held[name] |= texts
                tainted[number] = trial
    reduced = [entry.without(held[name]) for name, entry in entries.items()]
    again = dict(zip(tainted, _route(package, reduced, [*tainted.values()], embedder), strict=True)) if tainted else {}
    return HeldOutTrials([again.get(number, trial) for number, trial in enumerate(done)], len(again))


def _route(
    package: Package, entries: list[SearchEntry], trials: Sequence[Trial], embedder: Embedder | None
) -> list[Trial]:
    router, done = Router(entries, embedder, [], package.api.language), []
    for trial in tqdm(trials, "Routing", leave=False, disable=len(trials) < 500 or None):
        picked, recalled, near = router.verdict(trial.request)
        rank = next((place for place, name in enumerate(recalled, 1) if name in trial.right), None)
        triggered = picked is not None and router.triggers(trial.request, picked)
        found = {"picked": picked, "rank": rank, "near": near, "recalled": recalled, "triggered": triggered}
        done.append(trial.model_copy(update=found))
    return done
