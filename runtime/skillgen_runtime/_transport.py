"""Drives a call's flow over a real connection, blocking or awaited."""

import asyncio
import threading
from collections.abc import AsyncGenerator
from typing import Any

import httpx2

from skillgen_runtime._call import Flow
from skillgen_runtime._result import Result
from skillgen_runtime._work import Work


class Transport:
    """Owns the HTTP clients. Each is made on first use; an async one belongs to its event loop."""

    def __init__(self, **client_options: Any) -> None:
        self._options = client_options
        self._lock = threading.Lock()
        self._client: httpx2.Client | None = None
        self._by_loop: dict[asyncio.AbstractEventLoop, tuple[httpx2.AsyncClient, AsyncGenerator[None, None]]] = {}

    def drive(self, flow: Flow[Result]) -> Result:
        try:
            request = next(flow)
            while True:
                if isinstance(request, Work):
                    request.run()
                    request = next(flow)
                    continue
                try:
                    response = self._sync_client().send(request)
                except httpx2.RequestError as error:
                    request = flow.throw(error)
                else:
                    request = flow.send(response)
        except StopIteration as done:
            result: Result = done.value
            return result

    async def adrive(self, flow: Flow[Result]) -> Result:
        try:
            request = next(flow)
            while True:
                if isinstance(request, Work):
                    await request.arun()
                    request = next(flow)
                    continue
                try:
                    response = await (await self._async_client()).send(request)
                except httpx2.RequestError as error:
                    request = flow.throw(error)
                else:
                    request = flow.send(response)
        except StopIteration as done:
            result: Result = done.value
            return result

    def close(self) -> None:
        with self._lock:
            client, self._client = self._client, None
        if client:
            client.close()

    async def aclose(self) -> None:
        self.close()
        if entry := self._by_loop.get(asyncio.get_running_loop()):
            await entry[1].aclose()

    def _sync_client(self) -> httpx2.Client:
        with self._lock:
            self._client = self._client or httpx2.Client(**self._options)
            return self._client

    async def _async_client(self) -> httpx2.AsyncClient:
        loop = asyncio.get_running_loop()
        if loop not in self._by_loop:
            client = httpx2.AsyncClient(**self._options)
            self._by_loop[loop] = client, self._close_with(loop, client)
            await anext(self._by_loop[loop][1])
        return self._by_loop[loop][0]

    async def _close_with(
        self, loop: asyncio.AbstractEventLoop, client: httpx2.AsyncClient
    ) -> AsyncGenerator[None, None]:
        """An event loop finishes its open generators as it shuts down, which closes a client left open."""
        try:
            yield
        finally:
            del self._by_loop[loop]
            await client.aclose()
