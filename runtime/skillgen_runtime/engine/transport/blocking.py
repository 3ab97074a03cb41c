"""Drives a call's flow, blocking or awaited."""

import threading
import time
from contextvars import copy_context
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import httpx2

from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.flow import Flow, Invoke, Parallel, Send, Sleep, T
from skillgen_runtime.engine.transport.clients import make_client, uses_proxy
from skillgen_runtime.engine.transport.exchange import RoundTrip

if TYPE_CHECKING:
    from skillgen_runtime.engine.transport.asynchronous import AsyncTransport

# A call that waited for a free connection would spend its deadline on it.
_LIMITS = httpx2.Limits(max_connections=None, max_keepalive_connections=20)


class _OwnClient(NamedTuple):
    client: httpx2.Client
    is_direct: bool


class Transport:
    """Owns the HTTP clients, each made on first use. A program that awaits nothing never imports asyncio."""

    def __init__(self, **client_options: Any) -> None:
        self._options = {"limits": _LIMITS, **client_options}
        self._lock = threading.Lock()
        self._by_scheme: dict[str, _OwnClient] = {}

    def drive(self, flow: Flow[T]) -> T:
        answer: Any = None
        try:
            while True:
                action = flow.throw(answer) if isinstance(answer, Exception) else flow.send(answer)
                answer = self.perform(action)
        except StopIteration as done:
            result: T = done.value
            return result
        finally:
            flow.close()

    def perform(self, action: Send | Invoke | Sleep | Parallel) -> Any:
        """Does what a flow yielded, and returns the answer or the exception to throw into it."""
        if isinstance(action, Parallel):
            return self._do_together(action)
        if isinstance(action, Send):
            if isinstance(action.client, httpx2.AsyncClient):
                return Refusal("NOT_CONFIGURED", "The host's HTTP client is async, so only acall can use it.")
            if action.client:
                return RoundTrip(action).run(action.client, is_direct=False)
            scheme = action.request.url.scheme
            try:
                client, is_direct = self._by_scheme.get(scheme) or self._own_client(scheme)
            except Refusal as refusal:
                return refusal
            return RoundTrip(action).run(client, is_direct=is_direct)
        action.run() if isinstance(action, Invoke) else time.sleep(max(0, action.seconds))
        return None

    def _do_together(self, action: Parallel) -> list[Any] | Exception:
        try:
            if min(action.most, len(action.flows)) <= 1:
                return list(map(self.drive, action.flows))
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(action.most) as pool:
                begun = [pool.submit(copy_context().run, self.drive, flow) for flow in action.flows]
            return [future.result() for future in begun]
        except Exception as error:  # noqa: BLE001 - it is the asking flow's to handle
            return error

    async def adrive(self, flow: Flow[T]) -> T:
        return await self._awaiting.adrive(flow)

    async def aclose(self) -> None:
        self.close()
        await self._awaiting.aclose()

    @cached_property
    def _awaiting(self) -> "AsyncTransport":
        from skillgen_runtime.engine.transport.asynchronous import AsyncTransport

        return AsyncTransport(self._options)

    def close(self) -> None:
        with self._lock:
            opened, self._by_scheme = self._by_scheme, {}
        for client, _ in opened.values():
            client.close()

    def _own_client(self, scheme: str) -> _OwnClient:
        with self._lock:
            if scheme not in self._by_scheme:
                # Through a proxy or a given transport, a thread keeps to the deadline in place of the sockets.
                is_direct = self._options.keys() == {"limits"} and not uses_proxy()
                client = make_client(partial(_direct_client, scheme) if is_direct else httpx2.Client, self._options)
                self._by_scheme[scheme] = _OwnClient(client, is_direct)
            return self._by_scheme[scheme]


def _direct_client(scheme: str, limits: httpx2.Limits) -> httpx2.Client:
    from skillgen_runtime.engine.transport.sockets import DirectClient  # it imports httpcore2, which is slow

    return DirectClient(scheme, limits)
