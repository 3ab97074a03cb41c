"""Drives a call's flow, blocking or awaited."""

import asyncio
import threading
import time
from collections.abc import AsyncGenerator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context
from typing import Any, TypeVar

import httpx2

from skillgen_runtime._http.exchange import Exchange
from skillgen_runtime._outcomes import Refusal
from skillgen_runtime._work import Flow, Pause, Send, Together, Work

T = TypeVar("T")
_Opened = tuple[httpx2.AsyncClient, AsyncGenerator[None, None]]
# A call that waited for a free connection would spend its deadline on it.
_LIMITS = httpx2.Limits(max_connections=None, max_keepalive_connections=20)


class Transport:
    """Owns the HTTP clients. Each is made on first use; an async one belongs to its event loop."""

    def __init__(self, **client_options: Any) -> None:
        self._options = {"limits": _LIMITS, **client_options}
        self._lock = threading.Lock()
        self._client: httpx2.Client | None = None
        self._by_loop: dict[asyncio.AbstractEventLoop, asyncio.Task[_Opened]] = {}

    def drive(self, flow: Flow[T]) -> T:
        answer: Any = None
        with closing(flow):
            try:
                while True:
                    wish = flow.throw(answer) if isinstance(answer, Exception) else flow.send(answer)
                    answer = self._do(wish)
            except StopIteration as done:
                result: T = done.value
                return result

    async def adrive(self, flow: Flow[T]) -> T:
        answer: Any = None
        with closing(flow):
            try:
                while True:
                    wish = flow.throw(answer) if isinstance(answer, Exception) else flow.send(answer)
                    answer = await self._ado(wish)
            except StopIteration as done:
                result: T = done.value
                return result

    def _do(self, wish: Send | Work | Pause | Together) -> Any:
        if isinstance(wish, Together):
            return self._do_together(wish)
        if isinstance(wish, Send):
            if isinstance(wish.client, httpx2.AsyncClient):
                return Refusal("NOT_CONFIGURED", "The host's HTTP client is async, so only acall can use it.")
            return Exchange(wish).run(wish.client or self._sync_client())
        wish.run() if isinstance(wish, Work) else time.sleep(max(0, wish.seconds))
        return None

    def _do_together(self, wish: Together) -> list[Any] | Exception:
        try:
            if min(wish.most, len(wish.flows)) <= 1:
                return list(map(self.drive, wish.flows))
            with ThreadPoolExecutor(wish.most) as pool:
                begun = [pool.submit(copy_context().run, self.drive, flow) for flow in wish.flows]
            return [future.result() for future in begun]
        except Exception as error:  # noqa: BLE001 - it is the asking flow's to handle
            return error

    async def _ado_together(self, wish: Together) -> list[Any] | Exception:
        found: list[Any] = []
        for start in range(0, len(wish.flows), wish.most):
            found += await asyncio.gather(
                *map(self.adrive, wish.flows[start : start + wish.most]), return_exceptions=True
            )
            if error := next((one for one in found if isinstance(one, Exception)), None):
                return error
        return found

    async def _ado(self, wish: Send | Work | Pause | Together) -> Any:
        if isinstance(wish, Together):
            return await self._ado_together(wish)
        if isinstance(wish, Send):
            return await Exchange(wish).arun(wish.client or await self._async_client())
        await (wish.arun() if isinstance(wish, Work) else asyncio.sleep(wish.seconds))
        return None

    def close(self) -> None:
        with self._lock:
            client, self._client = self._client, None
        if client:
            client.close()

    async def aclose(self) -> None:
        self.close()
        if entry := self._by_loop.get(asyncio.get_running_loop()):
            await (await entry)[1].aclose()

    def _sync_client(self) -> httpx2.Client:
        with self._lock:
            self._client = self._client or httpx2.Client(**self._options)
            return self._client

    async def _async_client(self) -> httpx2.AsyncClient:
        loop = asyncio.get_running_loop()
        if loop not in self._by_loop:
            self._by_loop[loop] = loop.create_task(self._open(loop))
        opening = self._by_loop[loop]
        return (opening.result() if opening.done() else await asyncio.shield(opening))[0]

    async def _open(self, loop: asyncio.AbstractEventLoop) -> _Opened:
        """Making a client imports modules and reads certificates, which would block the loop."""
        try:
            client = await asyncio.to_thread(lambda: httpx2.AsyncClient(**self._options))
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
