"""One recorded route or search, made again."""

import math
from functools import lru_cache
from typing import Any

from pydantic import BaseModel

from skillgen.tools.traces.records import FeedbackRecord
from skillgen.tools.traces.verdicts import RecordedNames, ReplayDifference, Unreplayable
from skillgen_runtime.client.tools.toolbox import SEARCHED
from skillgen_runtime.client.trace_records import wording
from skillgen_runtime.routing.finder import Finder, Models
from skillgen_runtime.routing.matches import Match

_MAX_EMBEDDERS, _MAX_COMPARED = 4, 10
_NUDGE = 0.3  # in log odds: as far as a mask, or a skill that is not here, moves a score
_AMONG_OTHERS = "it was routed among skills that are not in the packages given"


class _Candidate(BaseModel):
    skill: str
    score: float = 0


class _Recorded(BaseModel):
    kind: str
    request: str
    masked: list[str] = []
    namespaces: list[str] | None = None
    namespace_first: bool = False
    read_only: bool = False
    embedder: str = "lexical"
    candidates: list[_Candidate] = []
    status: str | None = None
    skill: str | None = None
    model: str | None = None
    wording: str | None = None


class RoutePlayer:
    """Unless an `embedder` is given, each request gets the one that it had, if that is on this machine."""

    def __init__(self, names: RecordedNames, embedder: str | None) -> None:
        self._names, self._embedder = names, embedder
        self._finder = lru_cache(_MAX_EMBEDDERS)(self._open)
        self._candidates = lru_cache(10_000)(self._find)

    def _open(self, embedder: str) -> Finder:
        return Finder(self._names.directory, Models(embedder, None, download=False))

    def _find(
        self, embedder: str, request: str, within: tuple[str, ...], first: bool | None, read_only: bool
    ) -> tuple[str | None, list[Match]]:
        """The pick and the candidates. With None for `first`, it is a search."""
        finder = self._finder(embedder)
        if finder.models.opened[0] != embedder:
            raise Unreplayable("its embedding model is not on this machine; `skillgen route` fetches it")
        if first is None:
            found = finder.search(request, SEARCHED if read_only else _MAX_COMPARED, within)
            found = [match for match in found if match.effect == "read" or not read_only][:_MAX_COMPARED]
            return found[0].name if found else None, found
        route = finder.route(request, within, first)
        return route.match.name if route.match else None, route.candidates

    def play(self, facts: dict[str, Any], feedback: FeedbackRecord | None) -> list[ReplayDifference]:
        old = _Recorded.model_validate(facts)
        searched = old.kind == "search"
        if not searched and old.status is None:
            raise Unreplayable("the language model could not be asked")
        recorded = next((one.skill for one in old.candidates), None) if searched else old.skill
        if recorded and not self._names.is_own(recorded):
            raise Unreplayable("it belongs to another package")
        was, within = self._names.now(recorded), tuple(old.namespaces or ())
        try:
            first = None if searched else old.namespace_first
            now, found = self._candidates(self._embedder or old.embedder, old.request, within, first, old.read_only)
        except ValueError as error:  # its namespace has gone
            if self._names.absent:
                raise Unreplayable(_AMONG_OTHERS) from None
            return [ReplayDifference("regression", "routing", was or "", str(error), old.request)]
        recalled = was in {match.name for match in found}
        if old.model and (recalled or not was):
            if old.wording != wording(found):
                raise Unreplayable("a language model picked, and would now be shown other candidates")
            return []
        if now == was:
            return []
        if old.masked and self._barely_moved(old, found, was, now):
            raise Unreplayable("masking changed the request, and may have tipped a close pick")
        among_others = self._names.absent or not all(self._names.is_own(one.skill) for one in old.candidates)
        if among_others and (not was or self._barely_moved(old, found, was, now)):
            raise Unreplayable(_AMONG_OTHERS)
        message = f"Requests that went to {was or 'no skill'} now go to {now or 'no skill'}."
        if was and (searched or old.model):
            message = f"Search now finds {now or 'nothing'} first, and {was} {'later' if recalled else 'not at all'}."
        severity = self._severity(was, now, feedback, harmless=not was or (searched and recalled))
        return [ReplayDifference(severity, "routing", was or now or "", message, old.request)]

    def _barely_moved(self, old: _Recorded, found: list[Match], *skills: str | None) -> bool:
        """Whether these skills score about as they did, so that no change to them need be the cause."""
        before = {self._names.now(one.skill): one.score for one in old.candidates}
        after = {match.name: match.score for match in found}
        return all(
            name in before and name in after and abs(_log_odds(before[name]) - _log_odds(after[name])) < _NUDGE
            for name in filter(None, skills)
        )

    def _severity(self, was: str | None, now: str | None, feedback: FeedbackRecord | None, *, harmless: bool) -> Any:
        """The recorded pick is taken as right, unless feedback says otherwise."""
        if feedback and feedback.expected is not None:
            expected = self._names.now(feedback.expected)
            return "improvement" if now == expected else "regression" if was == expected else "change"
        if feedback:
            harmless = not feedback.good or (harmless and bool(was))
        return "change" if harmless else "regression"


def _log_odds(score: float) -> float:
    score = min(max(score, 0.0005), 0.9995)
    return math.log(score / (1 - score))
