"""What lies behind a set of skills: which versions a user gets, and how a call begins."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

from pydantic import BaseModel

from skillgen_runtime.client.canary.versions import Mix, Versions
from skillgen_runtime.client.package import Package
from skillgen_runtime.client.registry import Registry
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.flow import Flow, blocking
from skillgen_runtime.contract.outcomes import failure
from skillgen_runtime.contract.result import Result
from skillgen_runtime.engine.call import Call, CallStep, run
from skillgen_runtime.engine.host import Host
from skillgen_runtime.engine.pipeline import STEPS
from skillgen_runtime.engine.settings import Settings
from skillgen_runtime.engine.transport.blocking import Transport
from skillgen_runtime.routing.finder import Finder, Models
from skillgen_runtime.tracing.calls import refusal_facts
from skillgen_runtime.tracing.tracer import Facts, Span, new_trace_id

if TYPE_CHECKING:  # a call imports none of these
    from skillgen_runtime.llm.model import LanguageModel
    from skillgen_runtime.routing.matches import Match

Arguments = Mapping[str, Any] | BaseModel | None
Folder = str | PathLike[str]


class Core:
    def __init__(
        self,
        packages: Mapping[Package, Settings],
        transport: Transport,
        embedder: Folder | None = None,
        llm: LanguageModel | None = None,
        host: Host | None = None,
        steps: Sequence[CallStep] = STEPS,
    ) -> None:
        self._host, self._steps, self._transport = host or Host(), steps, transport
        self._registry, self._llm = Registry(packages), llm
        self._finder = Finder(self._registry, Models(embedder, llm))
        self._versions = Versions(packages, self._host.state)
        self._stable: Any = self
        self._views: dict[Mix, Any] = {}  # a view is this set as a canary's users have it
        self._mix: Mix = frozenset()

    def _for(self, user: Any) -> Self:
        return self._transport.drive(self._view(user))

    def _view(self, user: Any, request_id: str | None = None) -> Flow[Self]:
        """This set in the versions that a user gets."""
        stable: Self = self._stable
        if not self._versions.rollouts or not (mix := (yield from self._versions.mix(_text(user), request_id))):
            return stable
        if mix not in stable._views:
            view = copy.copy(stable)
            vars(view).pop("_toolbox", None)
            view._mix, view._registry = mix, Registry(self._versions.packages(mix), stable._registry.added.values())
            view._finder = Finder(view._registry, stable._finder.models)
            stable._views[mix] = view
        found: Self = stable._views[mix]
        return found

    def _searched(self, span: Span, request: str, found: Sequence[Match], within: Any, user: Any, **more: Any) -> None:
        from skillgen_runtime.client.trace_records import search_facts

        self._record(span, lambda: search_facts(self._host.tracer.scrubber(), request, found, within) | more, user)

    def _record(self, span: Span, facts: Callable[[], Facts], user: Any) -> None:
        def whole() -> Facts:
            embedder = self._finder.models.opened[0] if len(self._registry) and span.kind != "call" else None
            return facts() | {"embedder": embedder, "sides": self._versions.sides(self._mix)}

        self._host.tracer.end(span, whole, self._registry.secrets(), _text(user))

    def _refused(self, name: str, refusal: Refusal, options: Mapping[str, Any]) -> Flow[Result]:
        """A call that ends before it has a skill to take down the call path."""
        facts = {key: options.get(key) for key in ("user", "request_id", "trace_id")}
        yield from self._host.record("refused", skill=name[:80], **facts, status="failed", error_code=refusal.code)
        result = failure(refusal.code, self._registry.language, refusal.hint, trace_id=facts["trace_id"])
        self._unsent(name, result, facts["user"])
        return result

    def _unsent(self, name: str, result: Result, user: Any) -> None:
        tracer, found = self._host.tracer, self._registry.known.get(name)
        if tracer.on:
            result.meta.trace_id = result.meta.trace_id or new_trace_id()
            self._record(
                tracer.begin("call", result.meta.trace_id),
                lambda: refusal_facts(tracer, name, found, result),
                _text(user),
            )

    def _flow(
        self,
        name: str,
        arguments: Arguments,
        *,
        confirmed: bool = False,
        request_id: str | None = None,
        user: str | None = None,
        trace_id: str | None = None,
        context: Mapping[str, Any] | None = None,
        strict: bool = False,
        by_model: bool = False,
    ) -> Flow[Result]:
        name, trace_id = str(name), trace_id or new_trace_id()
        user, request_id = _text(user), _text(request_id)
        view = (yield from self._view(user, request_id)) if self._versions.rollouts else self
        directory = view._registry
        try:
            found = directory.known.get(name) or (yield from blocking(lambda: directory.find(name)))
        except Refusal as refusal:
            return (
                yield from view._refused(name, refusal, {"user": user, "request_id": request_id, "trace_id": trace_id})
            )
        call = Call(
            spec=found.spec,
            package=found.package,
            settings=found.settings,
            host=self._host,
            steps=self._steps,
            arguments={} if arguments is None else arguments,
            confirmed=confirmed,
            request_id=request_id,
            user=user,
            trace_id=trace_id,
            context=context,
            strict=strict,
            by_model=by_model,
            finder=directory.find,
            packages=directory.packages,
            transport=self._transport,
        )
        call.start_clock()
        return (yield from run(call))


def _text(value: Any) -> str | None:
    return None if value in (None, "") else str(value)
