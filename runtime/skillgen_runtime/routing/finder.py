"""Search and routing over a set of skills. The index is built, and its libraries imported, on first use."""

from __future__ import annotations

import threading
from collections.abc import Collection
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Protocol

from skillgen_runtime.common.extras import needs

if TYPE_CHECKING:
    from skillgen_runtime.contract import SkillSpec
    from skillgen_runtime.language import Language
    from skillgen_runtime.llm.model import LanguageModel
    from skillgen_runtime.routing.embedder import Embedder
    from skillgen_runtime.routing.entries import SearchEntry
    from skillgen_runtime.routing.matches import Match, Route
    from skillgen_runtime.routing.router import Router


class Searchable(Protocol):
    """The skills among which a finder looks."""

    @property
    def language(self) -> Language: ...
    def __len__(self) -> int: ...
    def search_entries(self) -> list[SearchEntry]: ...
    def spec(self, name: str) -> SkillSpec: ...
    def secrets(self) -> list[str]: ...


class Models:
    """The embedder and the language model, which the finders of one set of skills share."""

    def __init__(self, embedder: str | PathLike[str] | None, llm: LanguageModel | None, download: bool = True) -> None:
        self._asked, self.llm, self._download = embedder, llm, download
        self.lock = threading.Lock()

    @cached_property
    def opened(self) -> tuple[str, Embedder | None, list[str]]:
        """The name of the embedder in use, the embedder, and warnings."""
        from skillgen_runtime.routing.embedder import LEXICAL, chosen_model
        from skillgen_runtime.routing.router import open_embedder

        embedder, warnings = open_embedder(name := chosen_model(self._asked), download=self._download)
        return name if embedder else LEXICAL, embedder, warnings


class Finder:
    def __init__(self, skills: Searchable, models: Models) -> None:
        self._skills, self.models = skills, models
        self._router: Router | None = None

    @property
    def router(self) -> Router:
        with self.models.lock:
            if self._router is None:
                with needs("routing"):
                    from skillgen_runtime.routing.router import Router
                self._router = Router(self._skills.search_entries(), *self.models.opened[1:], self._skills.language)
            return self._router

    def search(self, request: str, k: int, namespaces: Collection[str] | None) -> list[Match]:
        return self.router.search(request, k, namespaces) if len(self._skills) else []

    def route(self, request: str, namespaces: Collection[str] | None, namespace_first: bool) -> Route:
        from skillgen_runtime.routing.matches import Route
        from skillgen_runtime.routing.messages import message_for

        skills, llm = self._skills, self.models.llm
        if not len(skills):
            return Route(status="refused", user_message=message_for("unfit", skills.language, request))
        route = self.router.route(request, namespaces, namespace_first)
        if llm is None or not route.candidates:
            return route
        from skillgen_runtime.routing.picking.picker import apply_choice, choose

        specs = {match.name: skills.spec(match.name) for match in route.candidates}
        decided = self.router.triggers(request, route.candidates[0].name)
        choice = choose(llm, request, specs, skills.secrets(), decided=decided)
        return self.router.check_act(apply_choice(route, choice, specs, request, skills.language), request)
