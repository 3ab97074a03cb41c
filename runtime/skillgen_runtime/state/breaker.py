"""A skill's recent health: successes are counted in memory, and failures in the state that processes share.

A closed breaker's record has `succeeded`, when the latest call to succeed began; `row`, when each later call that
failed began; `undecided`, when calls between those began that are still under way; and `slots` of calls and failures.
"""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from skillgen_runtime.state.store import Edit, Record

SYNC_SECONDS = 0.25
_FAILURES_IN_A_ROW, _ROW_SECONDS, _MAX_ROW = 3, 30, 50
_MIN_CALLS, _WINDOW_SECONDS, _SLOT_SECONDS = 10, 300, 15
_FORGOTTEN_SECONDS = 24 * 3600

Outcome = Literal["running", "success", "failure", "neutral"]


@dataclass(slots=True)
class CallEntry:
    """One call's place in the order in which calls began."""

    began: float
    previous: "CallEntry | None"
    outcome: Outcome = "running"

    def last_counted_before(self) -> "CallEntry | None":
        entry = self.previous
        while entry and entry.outcome == "neutral":
            entry = entry.previous
        return entry


class Admission(NamedTuple):
    wait: float = 0
    is_probe: bool = False


class Breaker:
    """This process's side of one breaker. Each edit that it makes of the record also saves the unsaved successes."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._latest: CallEntry | None = None
        self._running = self._unsaved = 0
        self._succeeded = self._synced = 0.0
        self._troubled = False

    @property
    def is_stale(self) -> bool:
        """Whether a call must look at the record before it is sent."""
        return self._troubled or not 0 <= time.time() - self._synced < SYNC_SECONDS

    @property
    def is_troubled(self) -> bool:
        """Whether the record, as last seen, was open or ended in a failure."""
        return self._troubled

    @property
    def has_unsaved(self) -> bool:
        return self._unsaved > 0

    def begin(self) -> CallEntry:
        with self._lock:
            now = time.time()
            if self._latest and 0 <= self._latest.began - now < 1:  # a coarse clock must not tie two calls
                now = self._latest.began + 1e-6
            self._latest = entry = CallEntry(now, self._latest)
            self._running += 1
        return entry

    def end(self, entry: CallEntry, outcome: Outcome) -> float | None:
        """Ends a call, and returns when the call before it began, if that is still under way."""
        with self._lock:
            before = entry.last_counted_before()
            entry.outcome, entry.previous = outcome, before if outcome == "neutral" else None
            self._running -= 1
            if outcome == "success":
                self._unsaved += 1
                self._succeeded = max(self._succeeded, entry.began)
        return before.began if before and before.outcome == "running" else None

    def admitting(self, timeout: float) -> Edit[Admission]:
        def admit(record: Record | None) -> tuple[Record | None, Admission]:
            if not record or "open" not in record:
                return record, Admission()
            if (wait := record["open"] - time.time()) > 0:
                return record, Admission(wait=wait)
            return _opened(timeout), Admission(is_probe=True)  # should its process die, another call then takes over

        return self._edit(admit)

    def failing(self, entry: CallEntry, undecided: float | None, pause: float) -> Edit[Admission]:
        def fail(record: Record | None) -> tuple[Record | None, Admission]:
            if record and "open" in record:
                return record, Admission()
            record = _with_failure(record, entry.began, undecided)
            return _opened(pause) if _is_failing(record, self._running) else record, Admission()

        return self._edit(fail)

    def probed(self, entry: CallEntry, pause: float) -> Edit[Admission]:
        def settle(_: Record | None) -> tuple[Record | None, Admission]:
            if entry.outcome == "success":
                return _with_successes(None, 1, entry.began), Admission()
            return _opened(pause if entry.outcome == "failure" else 0), Admission()

        return self._edit(settle)

    def saving(self) -> Edit[Admission]:
        return self._edit(lambda record: (record, Admission()))

    def _edit(self, change: Callable[[Record | None], tuple[Record | None, Admission]]) -> Edit[Admission]:
        with self._lock:
            count, self._unsaved = self._unsaved, 0

        def edit(record: Record | None) -> tuple[Record | None, Admission]:
            if "open" not in (record or {}) and (count or record):
                record = _with_successes(record, count, self._succeeded)
            record, admission = change(record)
            self._synced, self._troubled = time.time(), bool(record and ("open" in record or record["row"]))
            return record, admission

        return edit


def _opened(seconds: float) -> Record:
    return {"open": time.time() + seconds, "until": time.time() + seconds + _FORGOTTEN_SECONDS}


def _counted(record: Record | None, when: float, calls: int, failures: int) -> Record:
    record = {"row": [], "undecided": [], "succeeded": 0, "slots": [], **(record or {})}
    if not calls:
        return record
    now, slot = time.time(), int(when - when % _SLOT_SECONDS)
    slots = {start: counts for start, *counts in record["slots"]}
    earlier_calls, earlier_failures = slots.get(slot, (0, 0))
    slots[slot] = [earlier_calls + calls, earlier_failures + failures]
    recent = [[start, *counts] for start, counts in sorted(slots.items()) if start > now - _WINDOW_SECONDS]
    return record | {"slots": recent, "until": now + _WINDOW_SECONDS}


def _drop_before_success(record: Record) -> Record:
    """A success ends the row of every call that began before it, whenever those end."""
    row = [began for began in sorted(record["row"])[-_MAX_ROW:] if began > record["succeeded"]]
    undecided = [began for began in record["undecided"] if began > record["succeeded"] and began not in row]
    return record | {"row": row, "undecided": sorted(undecided)[-_MAX_ROW:]}


def _with_successes(record: Record | None, count: int, began: float) -> Record:
    record = _counted(record, began, count, 0)
    return _drop_before_success(record | {"succeeded": max(record["succeeded"], began)})


def _with_failure(record: Record | None, began: float, undecided: float | None) -> Record:
    record = _counted(record, time.time(), 1, 1)
    waiting = [*record["undecided"], undecided] if undecided else record["undecided"]
    return _drop_before_success(record | {"row": [*record["row"], began], "undecided": waiting})


def _is_failing(record: Record, running: int) -> bool:
    """Whether three calls in a row failed, or half of all. Those still `running` count as successes."""
    row = record["row"]
    for first, last in zip(row, row[_FAILURES_IN_A_ROW - 1 :], strict=False):
        if last - first <= _ROW_SECONDS and not any(first < began < last for began in record["undecided"]):
            return True
    calls, failures = (sum(slot[column] for slot in record["slots"]) for column in (1, 2))
    return calls >= _MIN_CALLS and calls + running <= 2 * failures
