"""A set of skills, ready to call."""

from __future__ import annotations

from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, TypedDict, TypeVar, Unpack

from pydantic import BaseModel

from skillgen_runtime.client.dispatcher import Arguments, Dispatcher, Folder
from skillgen_runtime.client.package import Package
from skillgen_runtime.client.pages import PageWalk
from skillgen_runtime.client.variant import SkillsVariant
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.flow import Flow
from skillgen_runtime.contract import Effect, Example, Result, SkillSpec
from skillgen_runtime.engine.engine import Engine
from skillgen_runtime.engine.host import Handoff
from skillgen_runtime.engine.settings import Settings
from skillgen_runtime.routing.finder import Models
from skillgen_runtime.state import ledger
from skillgen_runtime.state.ledger import UnsettledWrite
from skillgen_runtime.tracing.spans import new_trace_id

if TYPE_CHECKING:  # a call imports none of these
    from skillgen_runtime.client.canary.rollout import Canary
    from skillgen_runtime.client.tools.code_mode import CodeMode
    from skillgen_runtime.client.tools.formats import Format
    from skillgen_runtime.client.tools.modes import ToolMode
    from skillgen_runtime.client.tools.toolbox import Confirm, Toolbox
    from skillgen_runtime.handlers.workflows.run import Unbound
    from skillgen_runtime.llm.model import LanguageModel
    from skillgen_runtime.routing.matches import Match, Route

Input = TypeVar("Input", bound=BaseModel)


class CallOptions(TypedDict, total=False):
    """What the host says about a call. None of it comes from a model."""

    confirmed: bool
    request_id: str | None
    user: str | None
    trace_id: str | None
    context: Mapping[str, Any] | None
    strict: bool


class RunOptions(TypedDict, total=False):
    """What the host says about a script. None of it comes from a model."""

    confirmed: bool
    confirm: Confirm | None
    read_only: bool
    request_id: str | None
    user: str | None
    trace_id: str | None
    context: Mapping[str, Any] | None
    on_interrupt: Callable[[Result], Any] | None


class Skills:
    """Made by `load`. Iterating gives the skills' names, and `skills[name]` gives a `SkillSpec`.

    `dispatcher` is for skillgen's own agents and tools, and is no part of the public interface.
    """

    def __init__(
        self,
        packages: Mapping[Package, Settings],
        engine: Engine,
        embedder: Folder | None = None,
        llm: LanguageModel | None = None,
    ) -> None:
        self.dispatcher = Dispatcher(packages, engine, Models(embedder, llm))
        self._host, self._transport, self._registry = engine.host, engine.transport, self.dispatcher.stable.registry
        self._toolboxes: dict[tuple[SkillsVariant, ToolMode], Toolbox | CodeMode] = {}

    def add(self, declared: SkillSpec | Unbound) -> SkillSpec:
        """Add a function that `skill` decorated, or a `workflow` of these skills. Raises ValueError."""
        if not (isinstance(declared, SkillSpec) or hasattr(declared, "bind")):
            raise ValueError(
                "add takes a function that `skill` decorated, or a workflow. Use register for a plain one."
            )
        spec = declared if isinstance(declared, SkillSpec) else declared.bind(self._registry.spec)
        self.dispatcher.add(spec)
        self._toolboxes = {}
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
        given = Declaration(name=name, description=description, input_model=input_model, output_model=output_model)
        return self.add(declare(Function(handler), effect, given | {"namespace": namespace, "examples": examples}))

    def call(self, name: str, arguments: Arguments = None, **options: Unpack[CallOptions]) -> Result:
        """Call a skill. A bad name, a bad argument or a failing API gives an envelope, never an exception."""
        return self._transport.drive(self.dispatcher.call(name, arguments, **options))

    async def acall(self, name: str, arguments: Arguments = None, **options: Unpack[CallOptions]) -> Result:
        """`call`, for asyncio."""
        return await self._transport.adrive(self.dispatcher.call(name, arguments, **options))

    def pages(
        self, name: str, arguments: Arguments = None, *, max_pages: int = 20, **options: Unpack[CallOptions]
    ) -> Iterator[Result]:
        """Call a read skill for one page after another. If the walk stops early, its last result is `truncated`."""
        walk = PageWalk(arguments, max_pages)
        while walk.has_next:
            yield from walk.take(self.call(name, walk.arguments, **options))

    async def apages(
        self, name: str, arguments: Arguments = None, *, max_pages: int = 20, **options: Unpack[CallOptions]
    ) -> AsyncIterator[Result]:
        """`pages`, for asyncio."""
        walk = PageWalk(arguments, max_pages)
        while walk.has_next:
            for page in walk.take(await self.acall(name, walk.arguments, **options)):
                yield page

    def run(self, code: str, **options: Unpack[RunOptions]) -> Result:
        """Run a Python script in a sandbox, with the skills as its functions. Its last expression is the `data`.

        `confirm` gets a destructive skill's name and arguments, and returns True, False or "always".
        """
        return self._transport.drive(self._run(code, options))

    async def arun(self, code: str, **options: Unpack[RunOptions]) -> Result:
        """`run`, for asyncio."""
        return await self._transport.adrive(self._run(code, options))

    def tools(
        self,
        format: Format,
        request: str | None = None,
        *,
        mode: ToolMode = "list",
        strict: bool = False,
        namespaces: Collection[str] | None = None,
        user: str | None = None,
        trace_id: str | None = None,
    ) -> list[dict[str, Any]]:
        """All the skills as a provider's tools, or about ten for a `request`: the best matches and the most used.

        In code mode they are four fixed tools, through which the model searches and runs scripts.
        """
        from skillgen_runtime.client.tools.modes import tools_in_mode
        from skillgen_runtime.client.tools.toolbox import Toolbox

        toolbox = Toolbox.for_user(self.dispatcher, user, namespaces)
        return toolbox.as_format(tools_in_mode(toolbox, mode).offer(request, user, trace_id), format, strict=strict)

    def answer(
        self, tool_call: Any, *, mode: ToolMode = "list", confirm: Confirm | None = None, **options: Unpack[CallOptions]
    ) -> dict[str, Any]:
        """Run a tool call from a provider's reply, and return the answer in that provider's form.

        `confirm` gets a destructive skill's name and arguments, and returns True if the person agrees.
        `mode` is the one that `tools` was given.
        """
        return self._transport.drive(self._answer(tool_call, mode, confirm, options))

    async def aanswer(
        self, tool_call: Any, *, mode: ToolMode = "list", confirm: Confirm | None = None, **options: Unpack[CallOptions]
    ) -> dict[str, Any]:
        """`answer`, for asyncio."""
        return await self._transport.adrive(self._answer(tool_call, mode, confirm, options))

    def unsettled(self) -> list[UnsettledWrite]:
        """The writes of these skills whose outcome is unknown, oldest first. Raises StateError."""
        own = {"", *(package.name for package in self._registry.packages)}
        return [write for write in ledger.unsettled(self._host.state) if write.package in own]

    def resolve(self, write_id: str, *, happened: bool, user: str | None = None) -> UnsettledWrite:
        """Record what a person found. Raises KeyError if no such write is unsettled, or StateError.

        A repeat of a write that `happened` is then a success, and a repeat of one that did not is sent.
        """
        write = self._transport.drive(self.dispatcher.resolve(write_id, user, happened=happened))
        if write is None:
            raise KeyError(f"No write with the id {write_id[:80]!r} is unsettled.")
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
        variant, span = self.dispatcher.variant_for(user), self._host.tracer.begin("search", trace_id or new_trace_id())
        found = variant.finder.search(request, k, namespaces)
        variant.trace_search(span, request, found, namespaces, user)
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
        route = self.dispatcher.variant_for(user).route(request, namespaces, namespace_first, user, trace_id)
        if route.status == "refused":
            self._transport.drive(self._host.hand_off(Handoff(reason="no_skill", request=request, user=user)))
        return route

    def feedback(self, trace_id: str, *, good: bool, user: str | None = None, expected: str | None = None) -> None:
        """Record what became of a request. `expected` is the skill that should have served it, or "" for none.

        With the `user`, it also counts for or against a canary.
        """
        if good not in (True, False):
            raise ValueError("good must be True or False.")
        versions, assignment = self.dispatcher.versions, self.dispatcher.variant_for(user).assignment
        facts = {"good": bool(good), "expected": None if expected is None else str(expected)[:200]}
        self._host.tracer.note("feedback", trace_id, lambda: facts | {"sides": versions.sides(assignment)}, user)
        if user is not None:
            self._transport.drive(versions.count_feedback(assignment, good=bool(good)))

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
        return self.dispatcher.versions.rollout(package).set(share, skills, guard)

    def __getitem__(self, name: str) -> SkillSpec:
        try:
            return self._registry.spec(name)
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
        self.dispatcher.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._transport.aclose()
        self.dispatcher.close()

    def _run(self, code: str, options: RunOptions) -> Flow[Result]:
        from skillgen_runtime.client.scripts.runner import ScriptOptions, run_script

        ending = yield from run_script(self.dispatcher, code, ScriptOptions(**options))
        return ending if isinstance(ending, Result) else ending.result

    def _answer(
        self, tool_call: Any, mode: ToolMode, confirm: Confirm | None, options: CallOptions
    ) -> Flow[dict[str, Any]]:
        from skillgen_runtime.client.tools.formats import read_call
        from skillgen_runtime.client.tools.modes import tools_in_mode
        from skillgen_runtime.client.tools.toolbox import Toolbox

        variant = yield from self.dispatcher.select(options.get("user"))
        toolboxes = self._toolboxes  # which `add` may replace meanwhile
        if (variant, mode) not in toolboxes:
            toolboxes[variant, mode] = tools_in_mode(Toolbox(self.dispatcher, variant), mode)
        call, tools = read_call(tool_call), toolboxes[variant, mode]
        reply = yield from tools.reply(call.name, call.arguments, confirm=confirm, format=call.format, **options)
        return call.answer(reply)
