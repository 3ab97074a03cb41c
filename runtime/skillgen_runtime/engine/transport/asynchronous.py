"""Drives a call's flow in an event loop."""

import asyncio
from collections.abc import AsyncGenerator, Mapping
from contextlib import closing
from typing import Any

import httpx2

from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.flow import Flow, Invoke, Parallel, Send, Sleep, T
from skillgen_runtime.engine.transport.clients import make_client
from skillgen_runtime.engine.transport.exchange import RoundTrip

_Opened = tuple[httpx2.AsyncClient, AsyncGenerator[None, None]]


class AsyncTransport:
    """Each event loop has an HTTP client of its own."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self._options = options
        self._by_loop: dict[asyncio.AbstractEventLoop, asyncio.Task[_Opened]] = {}

    async def adrive(self, flow: Flow[T]) -> T:
        answer: Any = None
        with closing(flow):
            try:
                while True:
                    action = flow.throw(answer) if isinstance(answer, Exception) else flow.send(answer)
                    answer = await self._ado(action)
            except StopIteration as done:
                result: T = done.value
                return result

    async def _ado_together(self, action: Parallel) -> list[Any] | Exception:
        found: list[Any] = []
        for start in range(0, len(action.flows), action.most):
            found += await asyncio.gather(
                *map(self.adrive, action.flows[start : start + action.most]), return_exceptions=True
            )
            if error := next((one for one in found if isinstance(one, Exception)), None):
                return error
        return found

    async def _ado(self, action: Send | Invoke | Sleep | Parallel) -> Any:
        if isinstance(action, Parallel):
            return await self._ado_together(action)
        if isinstance(action, Send):
            try:
                client = action.client or await self._async_client()
            except Refusal as refusal:
                return refusal
            return await RoundTrip(action).arun(client)
        await (action.arun() if isinstance(action, Invoke) else asyncio.sleep(action.seconds))
        return None

    async def aclose(self) -> None:
        if entry := self._by_loop.get(asyncio.get_running_loop()):
            await (await entry)[1].aclose()

    async def _async_client(self) -> httpx2.AsyncClient:
        loop = asyncio.get_running_loop()
        if loop not in self._by_loop:
            self._by_loop[loop] = loop.create_task(self._open(loop))
        opening = self._by_loop[loop]
        return (opening.result() if opening.done() else await asyncio.shield(opening))[0]

    async def _open(self, loop: asyncio.AbstractEventLoop) -> _Opened:
        """Making a client imports modules and reads certificates, which would block the loop."""
        try:
            client = await asyncio.to_thread(lambda: make_client(httpx2.AsyncClient, self._options))
        except BaseException:
            del self._by_loop[loop]
            raise
        closer = self._close_with(loop, client)
        await anext(closer)
        return client, closer

    async def _close_with(
        self, loop: asyncio.AbstractEventLoop, client: httpx2.AsyncClient
    ) -> AsyncGenerator[None, None]:
        """An event loop finishes its open generators as it shuts down, which closes a client left open."""
        try:
            yield
        finally:
            del self._by_loop[loop]
            await client.aclose()
