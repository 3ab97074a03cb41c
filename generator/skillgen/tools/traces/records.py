"""The records of a trace, read one line at a time. A line that is not one is skipped and counted."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, BaseModel, Field, TypeAdapter, ValidationError

from skillgen.support.diagnostics import InputError
from skillgen.tools.text import counted
from skillgen_runtime.tracing.file import rotated
from skillgen_runtime.tracing.tracer import FORMAT

MAX_LINE_BYTES = 10_000_000
_START = re.compile(rb'\{"format":(\d{1,9}),"kind":"')
Name = Annotated[str, Field(max_length=300)]
Milliseconds = Annotated[float, Field(ge=0, le=1e12)]


class TraceRecord(BaseModel):
    format: Annotated[int, Field(ge=1, le=FORMAT)]
    trace: Name
    time: AwareDatetime
    ms: Milliseconds = 0
    error_code: Name | None = None
    tokens: Annotated[int, Field(ge=0, le=10**12)] = 0
    sides: dict[Name, Literal["stable", "canary"]] | None = None
    id: Any = None
    parent: Any = None

    @property
    def instant(self) -> int:
        """The record's time, in whole milliseconds since 1970."""
        return round(self.time.timestamp() * 1e6) // 1000


class Attempt(BaseModel):
    at: Milliseconds
    ms: Milliseconds
    error_code: str | None = None


class CallRecord(TraceRecord):
    kind: Literal["call"]
    skill: Name
    status: Literal["success", "failed", "retryable"]
    package: Name = ""
    version: Name = ""
    owner: Name = ""
    attempts: Sequence[Any] = ()
    answered_by: Name | None = None
    repeated: bool = False


class SearchRecord(TraceRecord):
    kind: Literal["search"]
    request: str


class RouteRecord(TraceRecord):
    """With no `status`, the language model could not be asked."""

    kind: Literal["route"]
    request: str
    status: Literal["matched", "ambiguous", "incomplete", "refused"] | None = None
    skill: Name | None = None
    alternative: Name | None = None


class JudgmentRecord(TraceRecord):
    kind: Literal["judgment"]
    scenario: Name
    verdict: Name | None = None
    confidence: Annotated[float, Field(ge=0, le=1)] | None = None


class FeedbackRecord(TraceRecord):
    kind: Literal["feedback"]
    good: bool
    expected: Name | None = None


class RolloutRecord(TraceRecord):
    kind: Literal["rollout"]
    rollout: Name
    share: Annotated[float, Field(ge=0, le=1)]
    reason: Annotated[str, Field(max_length=1000)] | None = None
    previous: Annotated[float, Field(ge=0, le=1)] | None = None
    stable: Name | None = None
    skills: list[Name] | None = None
    versions: dict[Name, tuple[Name | None, Name | None]] | None = None


class AnswerRecord(TraceRecord):
    kind: Literal["answer"]


AnyRecord = CallRecord | SearchRecord | RouteRecord | JudgmentRecord | FeedbackRecord | RolloutRecord | AnswerRecord
_READ = TypeAdapter[AnyRecord](Annotated[AnyRecord, Field(discriminator="kind")]).validate_json


@dataclass
class TraceFiles:
    """The files given, each after those that were rotated out of it. `damaged` and `newer` count skipped lines."""

    given: Sequence[Path]
    damaged: int = 0
    newer: int = 0
    files: list[Path] = field(init=False)

    def __post_init__(self) -> None:
        files = []
        for path in self.given:
            older = rotated(path) if path.name else []
            files += [*older, path] if path.exists() or not older else older
        self.files = list({file.resolve(): file for file in files}.values())
        for file in (file for file in self.files if not file.is_file()):
            cause = "It is not a file." if file.exists() else "There is no such file."
            raise InputError("unreadable", file, cause, "Give the file that `trace=` or --trace named.")

    def records(self) -> Iterator[tuple[AnyRecord, bytes]]:
        """Yield each record with its line. Raises InputError if there are lines, and none is a record."""
        self.damaged = self.newer = found = 0
        for line in self.lines():
            if read := self.read(line):
                found += 1
                yield read
        if not found and self.newer:
            message = "The trace is from a newer skillgen."
            raise InputError("newer-format", self.given[0], message, "Upgrade to read it.")
        if not found and self.damaged:
            remedy = "Give the JSON Lines that `trace=` wrote, in UTF-8 and not compressed."
            raise InputError("not-a-trace", self.given[0], "No line of it is a trace's record.", remedy)

    def lines(self) -> Iterator[bytes]:
        for file in self.files:
            try:
                with file.open("rb") as stream:
                    while line := stream.readline(MAX_LINE_BYTES):
                        if not line.isspace():
                            yield line
            except FileNotFoundError:  # it has been rotated away since
                continue
            except OSError as error:
                raise InputError("unreadable", file, f"{error.strerror}.", "Give a file that you may read.") from None

    def read(self, line: bytes) -> tuple[AnyRecord, bytes] | None:
        """Read one record. A line that was cut off has the next one joined to it, and that one is read."""
        try:
            return _READ(line := line.removeprefix(b"\xef\xbb\xbf")), line
        except ValidationError:
            starts = list(_START.finditer(line))
        if len(starts) == 1 and not starts[0].start() and int(starts[0][1]) > FORMAT:
            self.newer += 1
            return None
        self.damaged += bool(line.strip())
        return self.read(line[starts[-1].start() :]) if starts and starts[-1].start() else None

    @property
    def notes(self) -> list[str]:
        skipped = {"cut off or damaged": self.damaged, "from a newer skillgen": self.newer}
        return [f"Skipped {counted(n, 'line')}: {cause}." for cause, n in skipped.items() if n]
