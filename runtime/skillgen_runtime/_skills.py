"""A set of skills, ready to call."""

import logging
import threading
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, Self, TypedDict, TypeVar, Unpack

from pydantic import BaseModel

from skillgen_runtime import _json
from skillgen_runtime._call import Call, Step, run
from skillgen_runtime._directory import Directory
from skillgen_runtime._host import Handoff, Host
from skillgen_runtime._llm.model import LanguageModel
from skillgen_runtime._matches import Match, Route
from skillgen_runtime._outcomes import Refusal, failure
from skillgen_runtime._package import Package
from skillgen_runtime._result import Result
from skillgen_runtime._routing.messages import say
from skillgen_runtime._settings import Settings
from skillgen_runtime._spec import Effect, Example, SkillSpec
from skillgen_runtime._state import ledger
from skillgen_runtime._state.ledger import UnsettledWrite
from skillgen_runtime._steps import STEPS
from skillgen_runtime._tools.formats import Format, as_floats, past_limits, read_call
from skillgen_runtime._tools.toolbox import Confirm, Toolbox
from skillgen_runtime._transport import Transport
from skillgen_runtime._walk import Walk
from skillgen_runtime._work import Flow, blocking

if TYPE_CHECKING:
    from skillgen_runtime._routing.router import Router
    from skillgen_runtime._workflows.run import Unbound

Arguments = Mapping[str, Any] | BaseModel | None
Folder = str | PathLike[str]
Input = TypeVar("Input", bound=BaseModel)


class CallOptions(TypedDict, total=False):
    """The host's word on a call, which never comes from a model."""

    confirmed: bool
    request_id: str | None
    user: str | None
    trace_id: str | None
    context: Mapping[str, Any] | None
    strict: bool


class Skills:
    """Made by `load`. Iterating gives the skills' names, and `skills[name]` gives a `SkillSpec`."""

    def __init__(
        self,
        packages: Mapping[Package, Settings],
        transport: Transport,
        embedder: Folder | None = None,
        llm: LanguageModel | None = None,
        host: Host | None = None,
        steps: Sequence[Step] = STEPS,
    ) -> None:
        self._directory, self._host, self._steps = Directory(packages), host or Host(), steps
        self._transport = transport
        self._embedder, self._llm = embedder, llm
        self._router: Router | None = None
        self._indexing = threading.Lock()

    def add(self, declared: "SkillSpec | Unbound") -> SkillSpec:
        """Add a function that `skill` decorated, or a `workflow` of these skills. Raises ValueError."""
        spec = (
            declared if isinstance(declared, SkillSpec) else declared.bind(lambda name: self._directory.find(name).spec)
        )
        with self._indexing:
            self._directory.add(spec)
            self._router = None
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
        effect: Effect = "read",
        namespace: str = "custom",
        examples: Sequence[Example] = (),
    ) -> SkillSpec:
        """Add a function, sync or async, as a skill, or raise ValueError.

        It takes an `input_model`, and returns an `output_model`, or a `Result` to fail with a code of its own.
        """
        from skillgen_runtime._custom.declaring import Declaration, declare
        from skillgen_runtime._custom.function import Function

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
        walk = Walk(arguments, max_pages)
        while walk.goes_on:
            yield walk.after(self.call(name, walk.arguments, **options))

    async def apages(
        self, name: str, arguments: Arguments = None, *, max_pages: int = 20, **options: Unpack[CallOptions]
    ) -> AsyncIterator[Result]:
        """`pages`, for asyncio."""
        walk = Walk(arguments, max_pages)
        while walk.goes_on:
            yield walk.after(await self.acall(name, walk.arguments, **options))

    def tools(
        self,
        format: Format,
        request: str | None = None,
        *,
        strict: bool = False,
        namespaces: Collection[str] | None = None,
    ) -> list[dict[str, Any]]:
        """All the skills, or those for a `request`, as a provider's tools."""
        tools = [tool.as_format(format, strict=strict) for tool in Toolbox(self, namespaces).offer(request)]
        for warning in past_limits(tools, format, strict=strict):
            logging.getLogger("skillgen").warning(warning)
        return list(as_floats(_json.dumps(tools)))

    def answer(
        self, tool_call: Any, *, confirm: Confirm | None = None, **options: Unpack[CallOptions]
    ) -> dict[str, Any]:
        """Run a tool call from a provider's reply, and return the answer in that provider's form.

        `confirm` gets a destructive skill's name and arguments, and returns True if the person agrees.
        """
        asked = read_call(tool_call)
        return asked.answer(self._toolbox.call(asked.name, asked.arguments, confirm=confirm, **options))

    async def aanswer(
        self, tool_call: Any, *, confirm: Confirm | None = None, **options: Unpack[CallOptions]
    ) -> dict[str, Any]:
        """`answer`, for asyncio."""
        asked = read_call(tool_call)
        return asked.answer(await self._toolbox.acall(asked.name, asked.arguments, confirm=confirm, **options))

    def unsettled(self) -> list[UnsettledWrite]:
        """The writes of these skills whose outcome is unknown, oldest first. Raises StateError."""
        own = {"", *(package.name for package in self._directory.packages)}
        return [write for write in ledger.unsettled(self._host.state) if write.package in own]

    def resolve(self, write_id: str, *, happened: bool, user: str | None = None) -> UnsettledWrite:
        """Record what a person found. Raises KeyError if no such write is unsettled, or StateError.

        A repeat of a write that `happened` is then a success, and a repeat of one that did not is sent.
        """
        write = ledger.resolve(self._host.state, write_id, self._directory.language, happened=happened)
        if write is None:
            raise KeyError(f"No write with the id {write_id[:80]!r} is unsettled.")
        facts = write.model_dump(include={"package", "skill", "request_id", "arguments"})
        self._transport.drive(self._host.record("resolved", **facts, user=user, write_id=write_id, happened=happened))
        return write

    def search(self, request: str, k: int = 8, *, namespaces: Collection[str] | None = None) -> list[Match]:
        """The `k` skills most likely to serve a request, best first, whether or not any does."""
        return self._routing().search(request, k, namespaces) if len(self) else []

    def route(self, request: str, *, namespaces: Collection[str] | None = None, namespace_first: bool = False) -> Route:
        """Pick the skill for a request, or refuse. With `namespace_first`, the likeliest namespace is settled first.

        With a language model, that picks among the candidates and fills in the arguments, or ModelError is raised.
        """
        route = self._route(request, namespaces, namespace_first)
        if route.status == "refused":
            self._transport.drive(self._host.hand_off(Handoff(reason="no_skill", request=request)))
        return route

    def _route(self, request: str, namespaces: Collection[str] | None, namespace_first: bool) -> Route:
        if not len(self):
            return Route(status="refused", user_message=say("unfit", self._directory.language, request))
        router = self._routing()
        route = router.route(request, namespaces, namespace_first)
        if self._llm is None or not route.candidates:
            return route
        from skillgen_runtime._picking.picker import choose, settle

        skills = {match.name: self[match.name] for match in route.candidates}
        secrets = self._directory.secrets()
        choice = choose(self._llm, request, skills, secrets, decided=router.triggers(request, route.candidates[0].name))
        return settle(route, choice, skills, request, self._directory.language)

    def __getitem__(self, name: str) -> SkillSpec:
        try:
            return self._directory.find(name).spec
        except Refusal as refusal:
            raise KeyError(refusal.hint) from None

    def __iter__(self) -> Iterator[str]:
        return iter(self._directory)

    def __contains__(self, name: str) -> bool:
        return name in self._directory

    def __len__(self) -> int:
        return len(self._directory)

    def close(self) -> None:
        self._transport.close()
        self._host.state.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._transport.aclose()
        self._host.state.close()

    @cached_property
    def _toolbox(self) -> Toolbox:
        return Toolbox(self)

    def _routing(self) -> "Router":
        from skillgen_runtime._routing.embedder import chosen_model
        from skillgen_runtime._routing.entries import read_entries
        from skillgen_runtime._routing.registered import entry_for
        from skillgen_runtime._routing.router import Router, open_embedder

        with self._indexing:
            if self._router is None:
                entries = read_entries(self._directory.packages, self._directory.qualified)
                entries += map(entry_for, self._directory.added.values())
                self._router = Router(entries, *open_embedder(chosen_model(self._embedder)), self._directory.language)
            return self._router

    def _refused(self, name: str, refusal: Refusal, options: Mapping[str, Any]) -> Flow[Result]:
        """A call that ends before it has a skill to take down the call path."""
        facts = {key: options.get(key) for key in ("user", "request_id", "trace_id")}
        yield from self._host.record("refused", skill=name[:80], **facts, status="failed", error_code=refusal.code)
        return failure(refusal.code, self._directory.language, refusal.hint, trace_id=facts["trace_id"])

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
    ) -> Flow[Result]:
        name, trace_id = str(name), trace_id or uuid.uuid4().hex
        user, request_id = (None if one in (None, "") else str(one) for one in (user, request_id))
        try:
            found = self._directory.known.get(name) or (yield from blocking(lambda: self._directory.find(name)))
        except Refusal as refusal:
            return (
                yield from self._refused(name, refusal, {"user": user, "request_id": request_id, "trace_id": trace_id})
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
            finder=self._directory.find,
            transport=self._transport,
        )
        call.start_clock()
        return (yield from run(call))
