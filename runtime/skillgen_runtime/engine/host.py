"""What the host chose for a whole set of skills."""

import logging
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from skillgen_runtime.common import jsonio
from skillgen_runtime.common.errors import LoadError, Refusal
from skillgen_runtime.common.flow import Flow, Invoke
from skillgen_runtime.common.lines import append_line, open_for_lines
from skillgen_runtime.contract import Result
from skillgen_runtime.engine.strict_offers import Offers
from skillgen_runtime.state.backend import StateError
from skillgen_runtime.state.breaker import Breaker
from skillgen_runtime.state.store import State
from skillgen_runtime.state.usage import Usage
from skillgen_runtime.tracing.tracer import Tracer

AUDIT_FORMAT = 1
_log, _audit_log = logging.getLogger("skillgen"), logging.getLogger("skillgen.audit")

Permissions = Mapping[str, Iterable[str]] | Callable[[str | None], Any]
Context = Mapping[str, Any] | Callable[[str | None], Any]
Audit = str | os.PathLike[str] | Callable[[dict[str, Any]], Any]


@dataclass(frozen=True, kw_only=True)
class Handoff:
    """Something that needs a person. `no_skill` comes with the `request`, and the other reasons with the call."""

    reason: Literal["conflict", "outcome_unknown", "no_skill"]
    request: str | None = None
    skill: str | None = None
    arguments: Any = None
    user: str | None = None
    request_id: str | None = None
    result: Result | None = None


class WriteStore(NamedTuple):
    """What keeping a record of writes needs. The `host_settings` may hold a hand-written skill's credentials."""

    state: State
    host_settings: Mapping[str, str]
    hand_off: Callable[[Handoff], Flow[None]]


@dataclass(frozen=True, kw_only=True)
class Host:
    """The options of `load`, and what the calls of one set share. Each step is given only its own part."""

    state: State = field(default_factory=State)
    permissions: Permissions | None = None
    read_only: bool = False
    timeout: float = 30
    context: Context | None = None
    audit: Audit | None = None
    on_handoff: Callable[[Handoff], Any] | None = None
    settings: Mapping[str, str] = field(default_factory=dict, repr=False)
    tracer: Tracer = field(default_factory=Tracer)
    breakers: dict[str, Breaker] = field(default_factory=dict, init=False, repr=False)
    offers: Offers = field(default_factory=Offers, init=False, repr=False)

    def __post_init__(self) -> None:
        for name in ("permissions", "context"):
            if not (isinstance(given := getattr(self, name), Mapping | None) or callable(given)):
                raise LoadError(f"{name} must be a mapping, or a function of the user.")
        if not (isinstance(self.timeout, int | float) and 0 < self.timeout <= 1e6):
            raise LoadError("timeout must be a number of seconds, from above 0 to a million.")
        if not (self.on_handoff is None or callable(self.on_handoff)):
            raise LoadError("on_handoff must be a function.")
        if self.audit is not None and not callable(self.audit):
            try:
                object.__setattr__(self, "audit", Path(self.audit).absolute())
                os.close(open_for_lines(self._audit_file()))
            except (OSError, TypeError) as error:
                cause = getattr(error, "strerror", "it is neither a path nor a function")
                raise LoadError(f"The audit file {self.audit} cannot be written: {cause}.") from None

    @cached_property
    def usage(self) -> Usage:
        return Usage(self.state)

    @property
    def writes(self) -> WriteStore:
        return WriteStore(self.state, self.settings, self.hand_off)

    def close(self) -> None:
        for key, breaker in list(self.breakers.items()):
            if breaker.has_unsaved:
                with suppress(StateError):
                    self.state.change(key, breaker.saving(), essential=False)
        self.usage.save()
        self.state.close()
        self.tracer.close()

    @property
    def audits(self) -> bool:
        return self.audit is not None or _audit_log.isEnabledFor(logging.INFO)

    def record(self, event: str, **facts: Any) -> Flow[bool]:
        """Writes an audit record. Returns False if the host's audit file or function did not take the record."""
        record = {"format": AUDIT_FORMAT, "time": datetime.now(UTC).isoformat(), "event": event, **facts}
        line = jsonio.dumps(record, ensure_ascii=True)
        _audit_log.info("%s", line)
        if callable(self.audit):
            return (yield from _quietly("audit function", Invoke(self.audit, record)))
        if self.audit is not None:
            return (yield from _quietly("audit file", Invoke(self._append, f"{line}\n".encode())))
        return True

    def require_record(self, event: str, **facts: Any) -> Flow[None]:
        """Writes an audit record, or raises a Refusal."""
        if not (yield from self.record(event, **facts)):
            raise Refusal("AUDIT_UNAVAILABLE", "The audit record cannot be written, so nothing was sent.")

    def hand_off(self, handoff: Handoff) -> Flow[None]:
        if self.on_handoff:
            yield from _quietly("handoff hook", Invoke(self.on_handoff, handoff))

    def _append(self, line: bytes) -> None:
        append_line(self._audit_file(), line)

    def _audit_file(self) -> Path:
        assert isinstance(self.audit, Path)
        self.audit.parent.mkdir(parents=True, exist_ok=True)
        return self.audit


def _quietly(what: str, work: Invoke) -> Flow[bool]:
    """Runs the work and says whether it succeeded. A failure is logged."""
    yield work
    if work.error:
        _log.error("The %s failed with %s.", what, type(work.error).__name__)
    return work.error is None
