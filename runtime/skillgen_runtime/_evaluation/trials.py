"""Runs cases against an index from which they were held out."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import BaseModel

from skillgen_runtime._evaluation.cases import Case, Source, read_cases
from skillgen_runtime._evaluation.variants import variants
from skillgen_runtime._package import Package
from skillgen_runtime._routing.embedder import Embedder
from skillgen_runtime._routing.entries import read_entries
from skillgen_runtime._routing.router import Router

_VARIANTS: dict[Source, int] = {"generated": 1, "user": 3}


class Trial(BaseModel):
    """A request, its right answers (none for a refusal), and what the router made of it."""

    source: Source
    variant: bool
    request: str
    right: list[str]
    picked: str | None = None
    rank: int | None = None
    near: list[str | None] = []

    @property
    def group(self) -> str:
        return self.source + (" variants" if self.variant else "")

    @property
    def correct(self) -> bool:
        return self.picked in self.right if self.right else self.picked is None


class Outcome(NamedTuple):
    """`held_out` counts the indexed texts that were removed because a case repeats them."""

    trials: list[Trial]
    held_out: int


def plan_trials(package: Package) -> list[Trial]:
    def trial(source: Source, case: Case, variant: bool) -> Trial:
        return Trial(source=source, variant=variant, request=case.request, right=case.right)

    return [
        trial(source, one, one is not case)
        for source, cases in read_cases(package).items()
        for case in cases
        for one in (case, *variants(case, _VARIANTS[source]))
    ]


def run_trials(package: Package, trials: Sequence[Trial], embedder: Embedder | None) -> Outcome:
    """A skill's texts that are, or contain, a request that it should win take no part.

    Another skill's do: they cannot flatter the result, and they are how a neighbour steals a request.
    """
    from tqdm import tqdm

    requests = defaultdict(list)
    for trial in trials:
        for name in trial.right:
            requests[name].append(trial.request)
    whole = read_entries([package], lambda _, name: name)
    entries = [entry.without(requests[entry.name]) for entry in whole]
    router = Router(entries, embedder, [], package.api.language)
    done = []
    for trial in tqdm(trials, "Routing", leave=False, disable=len(trials) < 500 or None):
        picked, recalled, near = router.verdict(trial.request)
        rank = next((place for place, name in enumerate(recalled, 1) if name in trial.right), None)
        done.append(trial.model_copy(update={"picked": picked, "rank": rank, "near": near}))
    return Outcome(done, sum(len(a.texts) - len(b.texts) for a, b in zip(whole, entries, strict=True)))
