"""Where records go: to a file as JSON Lines, and to OpenTelemetry once the application has imported its SDK."""

import hashlib
import logging
import os
import sys
from collections.abc import Callable, Collection
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

from skillgen_runtime.common import jsonio
from skillgen_runtime.common.keys import KEY_BYTES
from skillgen_runtime.common.redaction import redact
from skillgen_runtime.contract import SkillSpec
from skillgen_runtime.tracing.file import Trace, TraceFile
from skillgen_runtime.tracing.spans import Facts, Span

if TYPE_CHECKING:  # a call that is not traced imports neither
    from skillgen_runtime.tracing.otel import Telemetry
    from skillgen_runtime.tracing.scrubbing import Scrubber


FORMAT = 1
TraceOption = str | os.PathLike[str] | Trace | None


class Sink(Protocol):
    def write(self, line: bytes) -> None: ...

    def close(self) -> None: ...


class Tracer:
    def __init__(self, trace: TraceOption = None, sink: Sink | None = None) -> None:
        self.options = trace if isinstance(trace, Trace) else Trace("" if trace is None else trace)
        self.sink = sink or (None if trace is None else TraceFile(self.options))

    @classmethod
    def chosen(cls, trace: TraceOption) -> "Tracer":
        return cls(os.environ.get("SKILLGEN_TRACE") or None if trace is None else trace)

    @property
    def on(self) -> bool:
        return self.sink is not None or "opentelemetry.sdk" in sys.modules

    def begin(self, kind: str, trace_id: str, name: str = "", parent: Span | None = None) -> Span:
        span = Span(kind, str(trace_id)[:200], parent)
        if "opentelemetry.sdk" in sys.modules:
            self._telemetry.begin(span, name)
        return span

    def end(self, span: Span, facts: Callable[[], Facts], secrets: Collection[str] = (), user: Any = None) -> None:
        """Records a span, with its user as a pseudonym. Nothing that goes wrong here reaches the caller."""
        if not self.sink and span.live is None:
            return
        try:
            head = {
                "format": FORMAT,
                "kind": span.kind,
                "trace": span.trace_id,
                "time": span.began,
                "ms": span.ms,
                "id": span.id,
                "parent": span.parent and span.parent.id,
                "user": None if user is None or not self.sink else self._pseudonym(user),
            }
            record = {key: value for part in (head, facts()) for key, value in part.items() if value is not None}
            if span.live is not None:
                self._telemetry.end(span, record)
            if self.sink:
                self.sink.write(_redacted_line(record, secrets) + b"\n")
        except Exception as error:  # noqa: BLE001
            logging.getLogger("skillgen").error("A %s was not traced: %s.", span.kind, type(error).__name__)

    def note(self, kind: str, trace_id: str, facts: Callable[[], Facts], user: Any = None) -> None:
        self.end(self.begin(kind, trace_id), facts, user=user)

    def scrubber(self, spec: SkillSpec | None = None) -> "Scrubber":
        from skillgen_runtime.tracing.people import person_keys
        from skillgen_runtime.tracing.scrubbing import Scrubber

        if spec is None:
            return Scrubber(personal=self.options.personal)
        return Scrubber(spec.policy.mask, spec.policy.unmask, person_keys(spec), personal=self.options.personal)

    def close(self) -> None:
        if self.sink:
            self.sink.close()

    def _pseudonym(self, user: Any) -> str:
        return hashlib.blake2b(str(user).encode(errors="replace"), key=self._user_key, digest_size=8).hexdigest()

    @cached_property
    def _user_key(self) -> bytes:
        return self.sink.user_key() if isinstance(self.sink, TraceFile) else os.urandom(KEY_BYTES)

    @cached_property
    def _telemetry(self) -> "Telemetry":
        from skillgen_runtime.tracing.otel import Telemetry

        return Telemetry()


def _redacted_line(record: Facts, secrets: Collection[str]) -> bytes:
    """Encodes a record, with credentials masked anywhere in it."""
    from skillgen_runtime.tracing.scrubbing import encode

    line = encode(record)
    if not any(secret.encode(errors="replace") in line or '"' in secret or "\\" in secret for secret in secrets):
        return line
    own = ("format", "kind", "time", "package", "skill", "status", "version")  # a weak password may be one of these
    fields = jsonio.loads(line).items()
    return encode({key: value if key in own else redact(value, secrets) for key, value in fields}, exact=True)
