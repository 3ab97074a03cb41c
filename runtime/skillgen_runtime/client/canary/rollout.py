"""One canary's share of the traffic and its tallies, in one record of the state store."""

import logging
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cached_property, partial

from pydantic import BaseModel

from skillgen_runtime.client.canary.events import add_event, event_facts
from skillgen_runtime.client.canary.guard import FEEDBACK, overall, rollback_reason
from skillgen_runtime.client.package import Package
from skillgen_runtime.common.digests import digest
from skillgen_runtime.common.flow import Flow, blocking
from skillgen_runtime.language import nearest
from skillgen_runtime.state.backend import StateError
from skillgen_runtime.state.store import Record, State
from skillgen_runtime.tracing.spans import new_trace_id
from skillgen_runtime.tracing.tracer import Tracer

_FRESH_FOR = 1
_MAX_COUNTED = 1000  # canary calls of one skill. Past it all are halved, so that a good past cannot hide a bad present


class Canary(BaseModel):
    """A canary's present share and counts.

    `skills` is None when the share covers the whole package. `rolled_back` is the guard's reason.
    `started` is whether it has ever had a share in this state store.
    The counts are those that the guard weighs: since the share last rose from 0, with old calls fading.
    """

    package: str
    id: str
    share: float = 0
    started: bool = False
    skills: list[str] | None = None
    guard: bool = True
    rolled_back: str | None = None
    stable_calls: int = 0
    stable_failures: int = 0
    canary_calls: int = 0
    canary_failures: int = 0


class Rollout:
    """One canary's rollout. Its id follows from the canary's content, so the next canary starts with no traffic."""

    def __init__(self, stable: Package, canary: Package, state: State, tracer: Tracer) -> None:
        self.stable, self.canary, self._state, self._tracer = stable, canary, state, tracer
        self.id = f"{canary.name}@{canary.fingerprint()[:8]}"
        self._record: Record = {}
        self._unsaved: dict[str, list[int]] = {}
        self._read_at, self._lock = float("-inf"), threading.Lock()

    @property
    def chosen(self) -> list[str] | None:
        """The skills that the share covers, or None for all."""
        return self._record.get("skills") or None

    @cached_property
    def all_skills(self) -> frozenset[str]:
        return frozenset((*self.stable.entries, *self.canary.entries))

    @property
    def skills(self) -> frozenset[str]:
        return frozenset(self.chosen or self.all_skills)

    def includes(self, user: str | None) -> bool:
        """Whether the user gets the canary. One who does keeps it as the share grows."""
        share: float = self._record.get("share", 0)
        return user is not None and share > 0 and int(digest(self.id, user)[:12], 16) / 16**12 < share

    def sides(self, skill: str | None = None, *, canary: bool) -> dict[str, str] | None:
        """The side to put in a trace. The stable version is the control only while both have traffic."""
        covered = self._record.get("share") and (skill is None or skill in (self.chosen or (skill,)))
        return {self.id: "canary" if canary else "stable"} if canary or covered else None

    def refresh(self) -> Flow[None]:
        if time.monotonic() > self._read_at + _FRESH_FOR:
            self._read_at = time.monotonic() if self._record else self._read_at
            yield from blocking(self.save)

    def count(self, name: str, *, canary: bool, good: bool) -> Flow[None]:
        """Count an outcome. A canary's failure is saved at once, and others with it or at the next refresh."""
        if not self.sides(None if name == FEEDBACK else name, canary=False):
            return
        with self._lock:
            row = self._unsaved.setdefault(name, [0, 0, 0, 0])
            row[2 * canary] += 1
            row[2 * canary + 1] += not good
        if canary and not good:
            yield from blocking(self.save)

    def save(self) -> None:
        """Save the counts and read the share. While the store is down, the last known share holds."""
        with self._lock:
            unsaved, self._unsaved = self._unsaved, {}
        run = self._record.get("run")
        with suppress(StateError):
            if reason := self._change(lambda record: _add_counts(record, unsaved, run), essential=False):
                logging.getLogger("skillgen").warning("The canary %s is rolled back. %s", self.id, reason)
        self._read_at = time.monotonic()

    def set(self, share: float | None, skills: Collection[str] | None, guard: bool | None) -> Canary:
        """Change the rollout, and report it. What is None stays as it is. Raises ValueError or StateError."""
        if share is not None and (isinstance(share, bool) or not (isinstance(share, int | float) and 0 <= share <= 1)):
            raise ValueError("The share must be from 0 to 1: 0.05 is 5%.")
        if not isinstance(guard, bool | None):
            raise ValueError("guard must be True or False.")  # noqa: TRY004 - as for any other fault
        listed = [skills] if isinstance(skills, str) else skills
        names = None if listed is None else {str(name).removeprefix(f"{self.stable.name}.") for name in listed}
        for name in (name for name in names or () if name not in self.all_skills):
            raise ValueError(f"Neither version has a skill {name!r}.{nearest(name, self.all_skills)}")
        given = {"share": share, "skills": None if names is None else sorted(names), "guard": guard}
        changes = {key: value for key, value in given.items() if value is not None}

        def edit(old: Record) -> tuple[Record, None]:
            new = old | changes | ({"started": True} if share else {})
            if (share and not old.get("share")) or new.get("skills", []) != old.get("skills", []):
                new |= {"tallies": {}, "rolled_back": None, "run": old.get("run", 0) + 1}
            if share is not None or (new.get("share") and new.get("skills", []) != old.get("skills", [])):
                add_event(new, previous=old.get("share", 0))
            return new, None

        self.save()
        self._change(edit, essential=True)
        counts = map(round, overall(self._record.get("tallies", {})))
        facts = dict(zip(("stable_calls", "stable_failures", "canary_calls", "canary_failures"), counts, strict=True))
        identity = {"package": self.stable.name, "id": self.id, "skills": self.chosen}
        return Canary.model_validate(self._record | facts | identity)

    def _change(self, edit: Callable[[Record], tuple[Record, str | None]], *, essential: bool) -> str | None:
        """Edit the record, and trace the events that wait in it. Returns the guard's reason, if the edit gives one."""

        def edit_and_take_events(old: Record | None) -> tuple[Record | None, tuple[Record, str | None, list[Record]]]:
            waiting = old.get("untraced", []) if old else []
            record, reason = edit(old or {})
            if self._tracer.sink:
                events = record.pop("untraced", [])
            else:  # OpenTelemetry hears of this process's own events, which still wait for a trace file
                events = [event for event in record.get("untraced", []) if event not in waiting]
            return record or None, (record, reason, events)

        self._record, reason, events = self._state.change(
            f"rollout:{self.id}", edit_and_take_events, essential=essential
        )
        for event in events:
            self._tracer.note("rollout", new_trace_id(), partial(event_facts, event, self.id, self.stable, self.canary))
        return reason


def _add_counts(record: Record, unsaved: dict[str, list[int]], run: int | None) -> tuple[Record, str | None]:
    if not record.get("share") or record.get("run") != run or not unsaved:
        return record, None
    tallies = record["tallies"]
    for name, more in unsaved.items():
        row = [a + b for a, b in zip(tallies.get(name, [0] * 4), more, strict=True)]
        tallies[name] = [round(n / 2, 2) for n in row] if row[2] > _MAX_COUNTED else row
    failed = [name for name, more in unsaved.items() if more[3]] if record.get("guard", True) else []
    if reason := next(filter(None, (rollback_reason(tallies, name) for name in failed)), None):
        previous = record["share"]
        record |= {"share": 0, "rolled_back": reason}
        add_event(record, previous=previous, reason=reason)
    return record, reason
