"""Blocking sockets that keep to a deadline. An httpx2 timeout bounds each read, and not their sum."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from typing import Any, TypeVar

import httpx2

T = TypeVar("T")
_PIECE, _AN_INSTANT = 16_384, 1e-6


class Until(float):
    """A timeout that these sockets read as a moment on the monotonic clock. To any other, it is the seconds left."""

    __slots__ = ("deadline",)
    deadline: float


def _left(timeout: float | None) -> float | None:
    return max(timeout.deadline - time.monotonic(), _AN_INSTANT) if isinstance(timeout, Until) else timeout


class _Stream:
    def __init__(self, inner: Any) -> None:
        self._inner, self.close, self.get_extra_info = inner, inner.close, inner.get_extra_info

    def read(self, max_bytes: int, timeout: float | None = None) -> Any:
        if (left := _left(timeout)) == _AN_INSTANT:  # what never stops coming would never time out
            raise httpx2.ReadTimeout("the deadline passed")
        return self._inner.read(max_bytes, left)

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        for start in range(0, len(buffer), _PIECE):
            self._inner.write(buffer[start : start + _PIECE], _left(timeout))

    def start_tls(self, *given: Any, **named: Any) -> "_Stream":
        return _Stream(self._inner.start_tls(*given, **named))


class _Backend:
    def __init__(self, inner: Any) -> None:
        self._inner, self.sleep = inner, inner.sleep

    def connect_tcp(self, host: str, port: int, timeout: float | None = None, **named: Any) -> _Stream:
        """No timeout bounds the lookup of a name, so that gets a thread."""
        try:
            return _Stream(in_thread(lambda: self._inner.connect_tcp(host, port, timeout, **named)).result(timeout))
        except TimeoutError:
            raise httpx2.ConnectTimeout("no connection in time") from None


def keep_to_deadlines(client: httpx2.Client) -> bool:
    """httpx2 has no option for a network backend. Should its insides change, this says no, and calls use threads."""
    try:
        pools: list[Any] = [vars(one)["_pool"] for one in (client._transport, *client._mounts.values()) if one]
        for pool in pools:
            pool._network_backend = _Backend(pool._network_backend)
    except (AttributeError, KeyError):
        return False
    return True


def in_thread(function: Callable[[], T]) -> Future[T]:
    """A thread that its caller can leave behind at the deadline, and that does not keep the process alive."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(function())
        except Exception as error:  # noqa: BLE001
            future.set_exception(error)

    threading.Thread(target=copy_context().run, args=(run,), daemon=True).start()
    return future
