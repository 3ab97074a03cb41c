"""How often each skill was called on each of the last seven days."""

import atexit
import threading
import time
import weakref
from collections import Counter
from contextlib import suppress
from functools import partial

from skillgen_runtime.state.backend import StateError
from skillgen_runtime.state.store import Record, State

_DAY, _DAYS = 86400, 7
_SAVED_AFTER, _FRESH_FOR = 1, 1
_open: "weakref.WeakSet[Usage]" = weakref.WeakSet()


class Usage:
    """Counts calls, and saves the counts a second later, off the call's path. One that cannot be saved is dropped."""

    def __init__(self, state: State) -> None:
        self._state, self._lock = state, threading.Lock()
        self._unsaved = Counter[tuple[int, str]]()
        self._timer: threading.Timer | None = None
        self._ranked: tuple[float, list[str]] = (0, [])
        _open.add(self)

    def count(self, skill: str) -> None:
        with self._lock:
            self._unsaved[int(time.time() // _DAY), skill] += 1
            if self._state.shared and not (self._timer and self._timer.is_alive()):
                self._timer = threading.Timer(_SAVED_AFTER, self.save)
                self._timer.daemon = True
                self._timer.start()

    def save(self) -> None:
        with self._lock:
            unsaved, self._unsaved = self._unsaved, Counter()
            timer, self._timer = self._timer, None
        if timer:
            timer.cancel()
        for day in {day for day, _ in unsaved}:
            counts = Counter({skill: count for (when, skill), count in unsaved.items() if when == day})
            with suppress(StateError):
                self._state.change(f"usage:{day}", partial(_added, day, counts), essential=False)
            self._ranked = (0, [])

    def hot(self) -> list[str]:
        """The most used first, as package.skill."""
        self.save()
        (when, ranked), now = self._ranked, time.time()
        if not 0 <= now - when < _FRESH_FOR:
            total = Counter[str]()
            with suppress(StateError):
                for day in range(int(now // _DAY) - _DAYS + 1, int(now // _DAY) + 1):
                    total.update(self._state.change(f"usage:{day}", _counts, essential=False))
            self._ranked = now, (ranked := sorted(total, key=lambda skill: (-total[skill], skill)))
        return ranked


def _added(day: int, counts: Counter[str], record: Record | None) -> tuple[Record, None]:
    return {"counts": counts + Counter(_counts(record)[1]), "until": (day + _DAYS + 1) * _DAY}, None


def _counts(record: Record | None) -> tuple[Record | None, dict[str, int]]:
    return record, (record or {}).get("counts", {})


@atexit.register
def _save_all() -> None:
    for usage in list(_open):
        if usage._state.shared:
            usage.save()
