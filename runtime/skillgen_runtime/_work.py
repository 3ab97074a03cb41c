"""A call of the host's own function, which a step yields so that it need not know whether it is awaited."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any


@dataclass
class Work:
    """Once it has run, `value` is what the function returned, or `error` what it raised."""

    function: Callable[[Any], Any]
    argument: Any
    value: Any = None
    error: Exception | None = None

    def run(self) -> None:
        self._begin()
        if inspect.isawaitable(self.value):
            with ThreadPoolExecutor(1) as pool:  # this thread may be inside an event loop, as a notebook's is
                pool.submit(copy_context().run, asyncio.run, self._finish(self.value)).result()

    async def arun(self) -> None:
        if inspect.iscoroutinefunction(self.function):
            self._begin()
        else:
            await asyncio.to_thread(self._begin)
        if inspect.isawaitable(self.value):
            await self._finish(self.value)

    def _begin(self) -> None:
        try:
            self.value = self.function(self.argument)
        except Exception as error:  # noqa: BLE001 - the host's code may raise anything
            self.error = error

    async def _finish(self, pending: Awaitable[Any]) -> None:
        try:
            self.value = await pending
        except Exception as error:  # noqa: BLE001
            self.error = error
