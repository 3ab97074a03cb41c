"""One recorded route or search, made again."""

from functools import lru_cache
from typing import Any

from pydantic import BaseModel

from skillgen.traces.records import Feedback
from skillgen.traces.verdicts import Difference, Names, Unreplayable
from skillgen_runtime._directory import Directory
from skillgen_runtime._matches import Match
from skillgen_runtime._observing.picks import wording
from skillgen_runtime._package import Package
from skillgen_runtime._routing.finder import Finder, Models
from skillgen_runtime._settings import Settings

_MOST_EMBEDDERS = 4


class _Candidate(BaseModel):
    skill: str


class _Recorded(BaseModel):
    kind: str
    request: str
    masked: list[str] = []
    namespaces: list[str] | None = None
    namespace_first: bool = False
    embedder: str = "lexical"
    candidates: list[_Candidate] = []
    status: str | None = None
    skill: str | None = None
    model: str | None = None
    wording: str | None = None


class RoutePlayer:
    """Unless an `embedder` is given, each request gets the one that it had, if that is on this machine."""

    def __init__(self, package: Package, embedder: str | None) -> None:
        self._directory, self._names = Directory({package: Settings(api=package.api, environ={})}), Names(package)
        self._embedder = embedder
        self._finder = lru_cache(_MOST_EMBEDDERS)(self._open)
        self._candidates = lru_cache(10_000)(self._find)

    def _open(self, embedder: str) -> Finder:
        return Finder(self._directory, Models(embedder, None, download=False))

    def _find(
        self, embedder: str, request: str, within: tuple[str, ...], first: bool | None
    ) -> tuple[str | None, list[Match]]:
        """The pick and the candidates. With None for `first`, it is a search."""
        finder = self._finder(embedder)
        if finder.models.opened[0] != embedder:
            raise Unreplayable("its embedding model is not on this machine; `skillgen route` fetches it")
        if first is None:
            found = finder.search(request, 8, within)
            return found[0].name if found else None, found
        route = finder.route(request, within, first)
        return route.match.name if route.match else None, route.candidates

    def play(self, facts: dict[str, Any], feedback: Feedback | None) -> list[Difference]:
        old = _Recorded.model_validate(facts)
        searched = old.kind == "search"
        if not searched and old.status is None:
            raise Unreplayable("the language model could not be asked")
        recorded = next((one.skill for one in old.candidates), None) if searched else old.skill
        if recorded and not self._names.is_own(recorded):
            raise Unreplayable("it belongs to another package")
        was, within = self._names.now(recorded), tuple(old.namespaces or ())
        try:
            now, found = self._candidates(
                self._embedder or old.embedder, old.request, within, None if searched else old.namespace_first
            )
        except ValueError as error:  # its namespace has gone
            return [Difference("regression", "routing", was or "", str(error), old.request)]
        recalled = was in {match.name for match in found}
        if old.model and (recalled or not was):
            if old.wording != wording(found):
                raise Unreplayable("a language model picked, and would now be shown other candidates")
            return []
        if now == was:
            return []
        if old.masked and (recalled or not was):  # the mask alone may have tipped it
            raise Unreplayable("masking changed the request")
        if not was and old.candidates and not all(self._names.is_own(one.skill) for one in old.candidates):
            raise Unreplayable("it was routed among other packages' skills too")
        message = f"Requests that went to {was or 'no skill'} now go to {now or 'no skill'}."
        if searched or old.model:
            message = f"Search now finds {now or 'nothing'} first, and {was} {'later' if recalled else 'not at all'}."
        severity = self._severity(was, now, feedback, harmless=not was or (searched and recalled))
        return [Difference(severity, "routing", was or now or "", message, old.request)]

    def _severity(self, was: str | None, now: str | None, feedback: Feedback | None, *, harmless: bool) -> Any:
        """The recorded pick is taken as right, unless feedback says otherwise."""
        if feedback and feedback.expected is not None:
            expected = self._names.now(feedback.expected)
            return "improvement" if now == expected else "regression" if was == expected else "change"
        if feedback:
            harmless = not feedback.good or (harmless and bool(was))
        return "change" if harmless else "regression"
