"""A span: one traced thing that is under way."""

import os
import time
from datetime import UTC, datetime
from typing import Any

Facts = dict[str, Any]


class Span:
    """One thing under way. `live` is its OpenTelemetry span."""

    __slots__ = ("_clock", "began", "id", "kind", "live", "parent", "trace_id")

    def __init__(self, kind: str, trace_id: str, parent: "Span | None") -> None:
        self.kind, self.trace_id, self.parent, self.id = kind, trace_id, parent, os.urandom(6).hex()
        self.began, self._clock = datetime.now(UTC), time.perf_counter()
        self.live: Any = None

    @property
    def ms(self) -> float:
        return int((time.perf_counter() - self._clock) * 1e5) / 100


def new_trace_id() -> str:
    return os.urandom(16).hex()
