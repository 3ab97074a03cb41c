"""Runs a script in a worker process of pydantic-monty, which hands each call of a skill back to us."""

import threading
from collections.abc import Callable, Container, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from typing import Any, NamedTuple

import pydantic_monty as monty

from skillgen_runtime.client.scripts.syntax import IMPORTED
from skillgen_runtime.client.scripts.values import JsonConverter
from skillgen_runtime.common.errors import Refusal

MAX_COMPUTE_SECONDS = 10
MAX_MEMORY_MB = 256
MAX_PRINTED = 4000
SLEEP_FUNCTIONS = ("time.sleep", "asyncio.sleep")
_MAX_WORKERS, _MAX_WAIT_SECONDS, _MAX_SUSPENSIONS, _MAX_ERROR = 64, 30, 20_000, 600
_ADVICE = {
    "feed time limit exceeded": f"A script may compute for {MAX_COMPUTE_SECONDS} seconds. Look for an endless loop.",
    "memory limit exceeded": f"A script may use {MAX_MEMORY_MB} MB.",
    "cannot suspend": "A skill cannot be called inside map, filter or a sort key. Use a loop or a comprehension.",
}


class FunctionCall(NamedTuple):
    """A call that the script waits on. Its arguments are JSON values, with a function as its name."""

    name: str
    positional: list[Any]
    keywords: dict[str, Any]


class Finished(NamedTuple):
    value: Any


class Raised(NamedTuple):
    """An exception that the script did not catch. `message` is its own text, and `hint` tells the model of it."""

    message: str
    line: int | None
    hint: str


Event = FunctionCall | Finished | Raised


class WorkerPool:
    """The workers of one set of skills. Each starts when it is first needed, and serves one script at a time."""

    def __init__(self) -> None:
        self._lock, self._stack = threading.Lock(), ExitStack()
        self._pool: monty.Monty | None = None

    @contextmanager
    def checkout(self, **options: Any) -> Iterator[monty.MontySession]:
        """Waits for a free worker, or raises a Refusal."""
        limits = monty.ResourceLimits(
            max_feed_duration_secs=MAX_COMPUTE_SECONDS,
            max_memory=MAX_MEMORY_MB * 2**20,
            max_suspensions=_MAX_SUSPENSIONS,
        )
        with ExitStack() as stack:
            try:
                session = stack.enter_context(self._opened().checkout(limits=limits, **options))
            except TimeoutError:
                raise Refusal("RATE_LIMITED", f"{_MAX_WORKERS} scripts are running. Try again shortly.") from None
            except (OSError, RuntimeError, monty.MontyError) as error:
                raise Refusal("NOT_CONFIGURED", f"The sandbox for scripts did not start: {error}") from None
            try:
                yield session
            except monty.MontyCrashedError as error:
                raise _stopped(error) from None

    def close(self) -> None:
        with self._lock:
            self._pool = None
            self._stack.close()

    def _opened(self) -> monty.Monty:
        with self._lock:
            if self._pool is None:
                pool = monty.Monty(min_processes=0, max_processes=_MAX_WORKERS, checkout_timeout=_MAX_WAIT_SECONDS)
                self._pool = self._stack.enter_context(pool)
            return self._pool


class PrintedText:
    """The start of what a script prints. It must not refer to its Sandbox: a cycle through a session is never freed."""

    def __init__(self) -> None:
        self._kept, self._length = "", 0

    def add(self, _stream: str, text: str) -> None:
        self._kept += text[: MAX_PRINTED - len(self._kept)]
        self._length += len(text)

    @property
    def text(self) -> str | None:
        if left_out := self._length - len(self._kept):
            return f"{self._kept}\n[{left_out:,} more characters were printed]"
        return self._kept or None


class Sandbox:
    """One script in one worker. `start` and `answer` block until the script next needs us, and may raise a Refusal."""

    def __init__(self, pool: WorkerPool, functions: Container[str]) -> None:
        self._pool, self._functions, self._stack = pool, functions, ExitStack()
        self._waiting: monty.FunctionSnapshot
        self.printed = PrintedText()
        self._turn, self._closed = threading.Lock(), False

    def start(self, code: str, now: float, seed: str) -> Event:
        """The clock stands at `now` and random numbers follow from `seed`, so the same answers give the same calls."""
        policy = monty.OSPolicy(
            datetime=datetime.fromtimestamp(now, UTC), random_start={"seed": seed}, sleep="call_host"
        )

        def begin() -> monty.SyncSnapshot:
            session = self._stack.enter_context(self._pool.checkout(os_policy=policy))
            session.feed_run(f"import {', '.join(IMPORTED)}")
            return session.feed_start(code, print_callback=self.printed.add)

        return self._take_turn(begin)

    def answer(self, value: Any = None, error: str | None = None) -> Event:
        """Returns `value` from the call that the script waits on, or raises `error` there."""
        if error is None:
            return self._take_turn(lambda: self._waiting.resume({"return_value": value}))
        return self._take_turn(lambda: self._waiting.resume({"exception": RuntimeError(error)}))

    def close(self) -> None:
        """Gives the worker back. If a cancelled task left a turn running in a thread, that does so when it ends."""
        self._closed = True
        if self._turn.acquire(blocking=False):
            self._stack.close()

    def _take_turn(self, step: Callable[[], monty.SyncSnapshot]) -> Event:
        if not self._turn.acquire(blocking=False):
            raise Refusal("SCRIPT_FAILED", "The script was cancelled.")
        try:
            return self._next_event(step())
        except monty.MontySyntaxError as error:
            raise Refusal("INVALID_SCRIPT", _raised(error).hint) from None
        except monty.MontyRuntimeError as error:
            return _raised(error)
        except (monty.MontyError, RuntimeError, ValueError) as error:
            raise (error if isinstance(error, Refusal) else _stopped(error)) from None
        finally:
            self._turn.release()
            if self._closed:
                self.close()

    def _next_event(self, snapshot: monty.SyncSnapshot) -> Event:
        while not isinstance(snapshot, monty.MontyComplete):
            if isinstance(snapshot, monty.FutureSnapshot):
                raise Refusal("SCRIPT_FAILED", "Skills are plain functions. Call them without await.")
            if isinstance(snapshot, monty.NameLookupSnapshot):
                name = snapshot.variable_name
                snapshot = snapshot.resume(value=_placeholder(name)) if name in self._functions else snapshot.resume()
            elif snapshot.function_name in (SLEEP_FUNCTIONS if snapshot.is_os_function else self._functions):
                self._waiting, converter = snapshot, JsonConverter(for_skill=True)
                return FunctionCall(snapshot.function_name, *map(converter.convert, (snapshot.args, snapshot.kwargs)))
            elif snapshot.is_os_function:  # files, the environment and imports
                snapshot = snapshot.resume_not_handled()
            else:
                snapshot = snapshot.resume({"exception": NameError(f"name {snapshot.function_name!r} is not defined")})
        return Finished(JsonConverter(for_skill=False).convert(snapshot.output))


def _placeholder(name: str) -> Callable[[], None]:
    """Stands for a function that the script names without calling it. The sandbox takes only its name."""

    def function() -> None: ...

    function.__name__ = name
    return function


def _stopped(error: Exception) -> Refusal:
    return Refusal("SCRIPT_FAILED", f"The sandbox stopped: {str(error)[:_MAX_ERROR]}")


def _raised(error: monty.MontyRuntimeError | monty.MontySyntaxError) -> Raised:
    frames, text = error.traceback(), error.display("type-msg")[:_MAX_ERROR]
    line = frames[-1].line if frames else None
    advice = [advice for sign, advice in _ADVICE.items() if sign in text]
    hint = ". ".join([f"Line {line}: {text}" if line else text, *advice])
    return Raised(error.display("msg"), line, hint)
