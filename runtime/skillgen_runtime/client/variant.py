"""The skills in the versions that one user gets: finding them, and tracing what was found."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Any

from skillgen_runtime.client.canary.versions import Assignment, Versions
from skillgen_runtime.client.registry import Registry
from skillgen_runtime.contract import Result
from skillgen_runtime.engine.host import Host
from skillgen_runtime.routing.finder import Finder
from skillgen_runtime.tracing.spans import Facts, Span, new_trace_id

if TYPE_CHECKING:  # a call does not import it
    from skillgen_runtime.routing.matches import Match, Route


class SkillsVariant:
    """The stable skills, or those that a canary's users get. `assignment` says which."""

    def __init__(
        self, registry: Registry, finder: Finder, host: Host, versions: Versions, assignment: Assignment
    ) -> None:
        self.registry, self.finder, self.assignment = registry, finder, assignment
        self._tracer, self._versions = host.tracer, versions

    def route(
        self, request: str, namespaces: Collection[str] | None, namespace_first: bool, user: Any, trace_id: str | None
    ) -> Route:
        """Pick the skill for a request, and trace the pick. Raises ModelError."""
        from skillgen_runtime.client.trace_records import route_facts
        from skillgen_runtime.llm.providers import ModelError

        tracer, llm = self._tracer, self.finder.models.llm
        span = tracer.begin("route", trace_id or new_trace_id())
        asked = {"namespace_first": namespace_first or None, "model": llm and llm.name}
        try:
            route = self.finder.route(request, namespaces, namespace_first)
        except ModelError:
            self.trace_search(span, request, [], namespaces, user, **asked, error_code="MODEL_UNAVAILABLE")
            raise
        route.trace_id = span.trace_id if tracer.on else trace_id
        self._trace(span, lambda: route_facts(tracer, self.registry, request, route, namespaces) | asked, user)
        return route

    def trace_search(
        self, span: Span, request: str, found: Sequence[Match], namespaces: Any, user: Any, **more: Any
    ) -> None:
        from skillgen_runtime.client.trace_records import search_facts

        self._trace(span, lambda: search_facts(self._tracer.scrubber(), request, found, namespaces) | more, user)

    def trace_refusal(self, name: str, result: Result, user: Any) -> None:
        """Trace a call that was refused before it reached the engine."""
        if self._tracer.on:
            from skillgen_runtime.client.trace_records import refusal_facts

            result.meta.trace_id = result.meta.trace_id or new_trace_id()
            span, skill = self._tracer.begin("call", result.meta.trace_id), self.registry.known.get(name)
            self._trace(span, lambda: refusal_facts(self._tracer, name, skill, result), user)

    def _trace(self, span: Span, facts: Callable[[], Facts], user: Any) -> None:
        def all_facts() -> Facts:
            embedder = self.finder.models.opened[0] if len(self.registry) and span.kind != "call" else None
            return facts() | {"embedder": embedder, "sides": self._versions.sides(self.assignment)}

        self._tracer.end(span, all_facts, self.registry.secrets(), optional_text(user))


def optional_text(value: Any) -> str | None:
    """A user or a request id as text. An empty one counts as none."""
    return None if value in (None, "") else str(value)
