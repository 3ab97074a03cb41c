"""Work shared out over the cores, where forking is safe. Elsewhere it is done in this process."""

import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

WORTH_A_PROCESS = 100  # items
_MAX_PROCESSES = 4


def in_shares(work: Callable[[Sequence[T]], list[R]], items: Sequence[T]) -> list[R]:
    """`work` gives a result for each item of a share. What else it does in another process is lost."""
    count = max(1, min(_cores(), len(items) // WORTH_A_PROCESS))
    own, *others = (items[len(items) * n // count : len(items) * (n + 1) // count] for n in range(count))
    with ExitStack() as stack:
        pending = [stack.enter_context(aside(partial(work, share), len(share))) for share in others]
        return [*work(own), *(found for result in pending for found in result())]


@contextmanager
def aside(work: Callable[[], R], size: int) -> Iterator[Callable[[], R]]:
    """Starts work on `size` items, and gives a function that waits for its result.

    If the other process fails or is killed, the work is done again here, so any error is raised as usual.
    """
    started = _fork(work) if size >= WORTH_A_PROCESS and _cores() > 1 else None
    if not started:
        yield work
        return
    (child, handle), finished = started, False

    def result() -> R:
        nonlocal finished
        content, finished = pipe.read(), True
        try:
            found: R = pickle.loads(content)
        except (EOFError, pickle.UnpicklingError):
            return work()
        return found

    try:
        with open(handle, "rb") as pipe:
            yield result
    finally:
        with suppress(ProcessLookupError, ChildProcessError):  # SIGCHLD may be ignored
            if not finished:
                os.kill(child, signal.SIGTERM)
            os.waitpid(child, 0)


def _fork(work: Callable[[], object]) -> tuple[int, int] | None:
    """The child, and the pipe that its result comes through. It is ended by a signal, or by that pipe's closing."""
    reading, writing = os.pipe()
    try:
        child = os.fork()
    except OSError:
        os.close(reading)
        os.close(writing)
        return None
    if child:
        os.close(writing)
        return child, reading
    try:
        os.close(reading)
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that its temporary files go
        with open(writing, "wb") as pipe:
            pipe.write(pickle.dumps(work()))
    finally:
        os._exit(0)


def _cores() -> int:
    """One, unless this is Linux and there is no other thread, which might hold a lock that the child needs."""
    with suppress(OSError):
        if sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1:
            return min(len(os.sched_getaffinity(0)), _MAX_PROCESSES)
    return 1
