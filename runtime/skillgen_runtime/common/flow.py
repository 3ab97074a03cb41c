"""What a step yields to have it done, so that it need not know whether it is awaited."""

import inspect
import os
from collections.abc import Awaitable, Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, TypeVar

import httpx2


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One thread pool for each process. asyncio's is so small that a few slow functions would hold up every call."""
    return ThreadPoolExecutor(256, "skillgen")


class Send(NamedTuple):
    """Sends a request: gives the reply, or raises httpx2.RequestError. `deadline` is on the monotonic clock."""

    request: httpx2.Request
    deadline: float
    max_bytes: int
    client: httpx2.Client | httpx2.AsyncClient | None


class Sleep(NamedTuple):
    seconds: float


class Parallel(NamedTuple):
    """Runs flows at once: gives what they return, or raises the first one's error once all that began have ended."""

    flows: "Sequence[Flow[Any]]"
    most: int = 16


@dataclass
class Invoke:
    """A function that may block. Once it has run, `value` is what the function returned, or `error` what it raised."""

    function: Callable[[Any], Any]
    argument: Any
    value: Any = None
    error: Exception | None = None

    def run(self) -> None:
        self._begin()
        if inspect.isawaitable(self.value):
            import asyncio

            with ThreadPoolExecutor(1) as pool:  # this thread may be inside an event loop, as a notebook's is
                pool.submit(copy_context().run, asyncio.run, self._finish(self.value)).result()

    async def arun(self) -> None:
        import asyncio

        if inspect.iscoroutinefunction(self.function):
            self._begin()
        else:
            await asyncio.get_running_loop().run_in_executor(_pool(os.getpid()), copy_context().run, self._begin)
        if inspect.isawaitable(self.value):
            await self._finish(self.value)

    def _begin(self) -> None:
        try:
            self.value = self.function(self.argument)
        except Exception as error:  # noqa: BLE001 - the host's code may raise anything
            self.error = error
        except SystemExit as error:
            self.error = RuntimeError(error)

    async def _finish(self, pending: Awaitable[Any]) -> None:
        import asyncio

        try:
            self.value = await pending
        except Exception as error:  # noqa: BLE001
            self.error = error
        except (SystemExit, asyncio.CancelledError) as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise  # the call itself is cancelled, and not something that the function awaited
            self.error = RuntimeError(error)


T = TypeVar("T")
Flow = Generator[Send | Invoke | Sleep | Parallel, Any, T]


def blocking(function: Callable[[], T]) -> Flow[T]:
    """Runs our own slow work off the event loop. What it raises is raised here."""
    work = Invoke(lambda _: function(), None)
    yield work
    if work.error:
        raise work.error
    value: T = work.value
    return value
