"""A set of skills, ready to call."""

from __future__ import annotations

import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypedDict, TypeVar, Unpack

from pydantic import BaseModel

from skillgen_runtime.client.core import Arguments, Core
from skillgen_runtime.client.pages import PageWalk
from skillgen_runtime.common import jsonio
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.contract.result import Result
from skillgen_runtime.contract.spec import Effect, Example, SkillSpec
from skillgen_runtime.engine.host import Handoff
from skillgen_runtime.routing.finder import Finder
from skillgen_runtime.state import ledger
from skillgen_runtime.state.ledger import UnsettledWrite
from skillgen_runtime.tracing.tracer import new_trace_id

if TYPE_CHECKING:  # a call imports none of these
    from skillgen_runtime.client.canary.rollout import Canary
    from skillgen_runtime.client.tools.formats import Format
    from skillgen_runtime.client.tools.toolbox import Confirm, Toolbox
    from skillgen_runtime.handlers.workflows.run import Unbound
    from skillgen_runtime.routing.matches import Match, Route

Input = TypeVar("Input", bound=BaseModel)


class CallOptions(TypedDict, total=False):
    """The host's word on a call, which never comes from a model."""

    confirmed: bool
    request_id: str | None
    user: str | None
    trace_id: str | None
    context: Mapping[str, Any] | None
    strict: bool


class Skills(Core):
    """Made by `load`. Iterating gives the skills' names, and `skills[name]` gives a `SkillSpec`."""

    def add(self, declared: SkillSpec | Unbound) -> SkillSpec:
        """Add a function that `skill` decorated, or a `workflow` of these skills. Raises ValueError."""
        if not (isinstance(declared, SkillSpec) or hasattr(declared, "bind")):
            raise ValueError(
                "add takes a function that `skill` decorated, or a workflow. Use register for a plain one."
            )
        spec = (
            declared if isinstance(declared, SkillSpec) else declared.bind(lambda name: self._registry.find(name).spec)
        )
        with self._finder.models.lock:
            self._registry.add(spec)
            self._finder, self._views = Finder(self._registry, self._finder.models), {}
            vars(self).pop("_toolbox", None)
        return spec

    def register(
        self,
        handler: Callable[[Input], BaseModel | Awaitable[BaseModel]],
        *,
        name: str,
        description: str,
        input_model: type[Input],
        output_model: type[BaseModel],
        effect: Effect = "write",
        namespace: str = "custom",
        examples: Sequence[Example] = (),
    ) -> SkillSpec:
        """Add a function, sync or async, as a skill, or raise ValueError.

        It takes an `input_model`, and returns an `output_model`, or a `Result` to fail with a code of its own.
        Only a function that changes nothing may be a `read`, which is retried and runs in read-only mode.
        """
        from skillgen_runtime.handlers.functions.decorator import Declaration, declare
        from skillgen_runtime.handlers.functions.function import Function

        if not callable(handler):
            raise ValueError(f"The handler of {name} must be a function.")  # noqa: TRY004 - as for any other fault
        said = Declaration(name=name, description=description, input_model=input_model, output_model=output_model)
        return self.add(declare(Function(handler), effect, said | {"namespace": namespace, "examples": examples}))

    def call(self, name: str, arguments: Arguments = None, **options: Unpack[CallOptions]) -> Result:
        """Call a skill. A bad name, a bad argument or a failing API gives an envelope, never an exception."""
        return self._transport.drive(self._flow(name, arguments, **options))

    async def acall(self, name: str, arguments: Arguments = None, **options: Unpack[CallOptions]) -> Result:
        """`call`, for asyncio."""
        return await self._transport.adrive(self._flow(name, arguments, **options))

    def pages(
        self, name: str, arguments: Arguments = None, *, max_pages: int = 20, **options: Unpack[CallOptions]
    ) -> Iterator[Result]:
        """Call a read skill for one page after another. If the walk stops early, its last result is `truncated`."""
        walk = PageWalk(arguments, max_pages)
        while walk.goes_on:
            yield from walk.take(self.call(name, walk.arguments, **options))

    async def apages(
        self, name: str, arguments: Arguments = None, *, max_pages: int = 20, **options: Unpack[CallOptions]
    ) -> AsyncIterator[Result]:
        """`pages`, for asyncio."""
        walk = PageWalk(arguments, max_pages)
        while walk.goes_on:
            for page in walk.take(await self.acall(name, walk.arguments, **options)):
                yield page

    def tools(
        self,
        format: Format,
        request: str | None = None,
        *,
        strict: bool = False,
        namespaces: Collection[str] | None = None,
        user: str | None = None,
        trace_id: str | None = None,
    ) -> list[dict[str, Any]]:
        """All the skills as a provider's tools, or about ten for a `request`: the forced, the found and the hot."""
        from skillgen_runtime.client.tools.formats import as_floats, past_limits
        from skillgen_runtime.client.tools.toolbox import Toolbox

        toolbox = Toolbox(self._for(user), namespaces)
        tools = toolbox.as_format(toolbox.offer(request, user, trace_id), format, strict=strict)
        for warning in past_limits(tools, format, strict=strict):
            logging.getLogger("skillgen").warning(warning)
        return list(as_floats(jsonio.dumps(tools)))

    def answer(
        self, tool_call: Any, *, confirm: Confirm | None = None, **options: Unpack[CallOptions]
    ) -> dict[str, Any]:
        """Run a tool call from a provider's reply, and return the answer in that provider's form.

        `confirm` gets a destructive skill's name and arguments, and returns True if the person agrees.
        """
        from skillgen_runtime.client.tools.formats import read_call

        asked = read_call(tool_call)
        toolbox = self._for(options.get("user"))._toolbox
        return asked.answer(toolbox.call(asked.name, asked.arguments, confirm=confirm, format=asked.format, **options))

    async def aanswer(
        self, tool_call: Any, *, confirm: Confirm | None = None, **options: Unpack[CallOptions]
    ) -> dict[str, Any]:
        """`answer`, for asyncio."""
        from skillgen_runtime.client.tools.formats import read_call

        asked = read_call(tool_call)
        toolbox = (await self._transport.adrive(self._view(options.get("user"))))._toolbox
        return asked.answer(
            await toolbox.acall(asked.name, asked.arguments, confirm=confirm, format=asked.format, **options)
        )

    def unsettled(self) -> list[UnsettledWrite]:
        """The writes of these skills whose outcome is unknown, oldest first. Raises StateError."""
        own = {"", *(package.name for package in self._registry.packages)}
        return [write for write in ledger.unsettled(self._host.state) if write.package in own]

    def resolve(self, write_id: str, *, happened: bool, user: str | None = None) -> UnsettledWrite:
        """Record what a person found. Raises KeyError if no such write is unsettled, or StateError.

        A repeat of a write that `happened` is then a success, and a repeat of one that did not is sent.
        """
        write = ledger.resolve(self._host.state, write_id, self._registry.language, happened=happened)
        if write is None:
            raise KeyError(f"No write with the id {write_id[:80]!r} is unsettled.")
        facts = write.model_dump(include={"package", "skill", "request_id", "arguments"})
        self._transport.drive(self._host.record("resolved", **facts, user=user, write_id=write_id, happened=happened))
        return write

    def search(
        self,
        request: str,
        k: int = 8,
        *,
        namespaces: Collection[str] | None = None,
        user: str | None = None,
        trace_id: str | None = None,
    ) -> list[Match]:
        """The `k` skills most likely to serve a request, best first, whether or not any does."""
        view, span = self._for(user), self._host.tracer.begin("search", trace_id or new_trace_id())
        found = view._finder.search(request, k, namespaces)
        view._searched(span, request, found, namespaces, user)
        return found

    def route(
        self,
        request: str,
        *,
        namespaces: Collection[str] | None = None,
        namespace_first: bool = False,
        user: str | None = None,
        trace_id: str | None = None,
    ) -> Route:
        """Pick the skill for a request, or refuse. With `namespace_first`, the likeliest namespace is settled first.

        With a language model, that picks among the candidates and fills in the arguments, or ModelError is raised.
        """
        from skillgen_runtime.client.trace_records import route_facts
        from skillgen_runtime.llm.providers import ModelError

        view, tracer = self._for(user), self._host.tracer
        span = tracer.begin("route", trace_id or new_trace_id())
        asked = {"namespace_first": namespace_first or None, "model": self._llm and self._llm.name}
        try:
            route = view._finder.route(request, namespaces, namespace_first)
        except ModelError:
            view._searched(span, request, [], namespaces, user, **asked, error_code="MODEL_UNAVAILABLE")
            raise
        route.trace_id = span.trace_id if tracer.on else trace_id
        view._record(span, lambda: route_facts(tracer, view._registry, request, route, namespaces) | asked, user)
        if route.status == "refused":
            self._transport.drive(self._host.hand_off(Handoff(reason="no_skill", request=request, user=user)))
        return route

    def feedback(self, trace_id: str, *, good: bool, user: str | None = None, expected: str | None = None) -> None:
        """Record what became of a request. `expected` is the skill that should have served it, or "" for none.

        With the `user`, it also counts for or against a canary.
        """
        if good not in (True, False):
            raise ValueError("good must be True or False.")
        view = self._for(user)
        facts = {"good": bool(good), "expected": None if expected is None else str(expected)[:200]}
        self._host.tracer.note("feedback", trace_id, lambda: facts | {"sides": self._versions.sides(view._mix)}, user)
        if user is not None:
            self._transport.drive(self._versions.count_feedback(view._mix, good=bool(good)))

    def canary(
        self,
        share: float | None = None,
        *,
        skills: Collection[str] | None = None,
        guard: bool | None = None,
        package: str | None = None,
    ) -> Canary:
        """Give the canary a share of users, from 0 to 1, in every process that shares the state; 0 rolls it back.

        `skills` confines it to those, and an empty list lifts that. What is None stays as it is, so with no argument
        this only reports. Raises ValueError or StateError.
        """
        return self._versions.rollout(package).set(share, skills, guard)

    def __getitem__(self, name: str) -> SkillSpec:
        try:
            return self._registry.find(name).spec
        except Refusal as refusal:
            raise KeyError(refusal.hint) from None

    def __iter__(self) -> Iterator[str]:
        return iter(self._registry)

    def __contains__(self, name: str) -> bool:
        return name in self._registry

    def __len__(self) -> int:
        return len(self._registry)

    def close(self) -> None:
        self._transport.close()
        self._versions.save()
        self._host.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._transport.aclose()
        self._versions.save()
        self._host.close()

    @cached_property
    def _toolbox(self) -> Toolbox:
        from skillgen_runtime.client.tools.toolbox import Toolbox

        return Toolbox(self)
