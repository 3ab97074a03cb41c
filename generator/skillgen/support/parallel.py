"""Work spread over the cores by a process pool, where forking is safe. Elsewhere it is done in this process."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

MIN_BATCH = 100  # fewer items are not worth a process
_MAX_PROCESSES = 4
_CLEAN_UP_SECONDS = 1

_worker_tasks: list[Callable[[], Any]] = []  # a worker inherits them, so they need not be picklable


def map_batches(work: Callable[[Sequence[T]], list[R]], items: Sequence[T]) -> list[R]:
    """Maps `work` over batches of the items, one for each core. Its side effects in another process are lost."""
    count = min(_cores(), len(items) // MIN_BATCH) if len(items) >= MIN_BATCH else 1
    own, *others = (items[len(items) * n // count : len(items) * (n + 1) // count] for n in range(count))
    with in_background([partial(work, batch) for batch in others], len(items)) as pending:
        return [*work(own), *(found for wait in pending for found in wait())]


@contextmanager
def in_background(tasks: Sequence[Callable[[], R]], size: int) -> Iterator[Sequence[Callable[[], R]]]:
    """Starts tasks that cover `size` items, and gives for each a function that waits for its result."""
    others = set(multiprocessing.active_children())
    with ExitStack() as stack:
        if tasks and size >= MIN_BATCH and _cores() > 1:
            try:
                pool = ProcessPoolExecutor(len(tasks), multiprocessing.get_context("fork"), _start_worker, (tasks,))
                stack.enter_context(pool)
                stack.callback(_signal_children, signal.SIGINT, others)  # or the pool would wait for unwanted results
                tasks = [partial(_result, pool.submit(_run, number), task) for number, task in enumerate(tasks)]
            except (OSError, RuntimeError):  # the system has no semaphores, or refuses another process
                _signal_children(signal.SIGKILL, others)
        yield tasks


def _signal_children(number: int, spared: set[Any]) -> None:
    for child in multiprocessing.active_children():
        if child not in spared and child.pid:
            with suppress(ProcessLookupError):
                os.kill(child.pid, number)


def _result(future: Future[R], task: Callable[[], R]) -> R:
    """If the worker failed or was killed, the task is done again here, so that any error is raised as usual."""
    return task() if future.exception() else future.result()


def _start_worker(tasks: Sequence[Callable[[], Any]]) -> None:
    _worker_tasks[:] = tasks
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _run(number: int) -> Any:
    """Only a running task can be interrupted, since half a result in the pool's pipe would block the parent."""
    signal.signal(signal.SIGINT, _interrupt_once)
    try:
        return _worker_tasks[number]()
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)


def _interrupt_once(*_: object) -> None:
    """Ctrl-C reaches a worker from the terminal and from its parent, and the second must not stop its cleaning up."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    raise KeyboardInterrupt


def _exit_with_parent() -> None:
    """A pool's worker would wait for ever for a parent that was killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)  # the task removes its temporary files
        time.sleep(_CLEAN_UP_SECONDS)
        os._exit(1)


def _cores() -> int:
    """One, unless this is Linux and there is no other thread, which might hold a lock that a worker needs."""
    if sys.platform == "linux" and threading.active_count() == 1:
        with suppress(OSError):
            for _ in range(20):  # the last pool's threads stay listed for a moment after they are joined
                if len(os.listdir("/proc/self/task")) == 1:
                    return min(len(os.sched_getaffinity(0)), _MAX_PROCESSES)
                time.sleep(0.001)
    return 1
