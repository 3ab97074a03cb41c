"""Recorded requests, run through packages as they are now. Replies come from the trace, and nothing is sent."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from skillgen.tools.traces.records import CallRecord, FeedbackRecord, RouteRecord, SearchRecord, TraceFiles
from skillgen.tools.traces.replayed_calls import CallPlayer
from skillgen.tools.traces.replayed_routes import RoutePlayer
from skillgen.tools.traces.verdicts import RecordedNames, ReplayDifference, Unreplayable
from skillgen_runtime.common import jsonio

_MAX_IDS = 5
_SEVERITIES = ("regression", "change", "improvement")


class Replay:
    """Replays a trace, and holds what differs. `feedback` has the last word on each request."""

    def __init__(self, trace: Path, folders: Sequence[Path], embedder: str | None) -> None:
        self.trace, self.replayed, self.unchanged = TraceFiles([trace]), 0, 0
        self.unreplayable = Counter[str]()
        self.feedback: dict[str, FeedbackRecord] = {}
        self._found: dict[tuple[str, ...], dict[str, Any]] = {}
        self.names = RecordedNames(folders, self._survey())
        self._play(CallPlayer(self.names), RoutePlayer(self.names, embedder))

    def _survey(self) -> set[str]:
        """Collect the feedback in a first pass, and return the packages that the trace names."""
        packages = set()
        for record, _ in self.trace.records():
            if isinstance(record, FeedbackRecord):
                self.feedback[record.trace] = record
            elif isinstance(record, CallRecord) and record.package:
                packages.add(record.package)
            elif isinstance(record, RouteRecord) and record.skill and "." in record.skill:
                packages.add(record.skill.rpartition(".")[0])
        return packages

    def _play(self, calls: CallPlayer, routes: RoutePlayer) -> None:
        for record, line in self.trace.records():
            try:
                if record.kind == "judgment":
                    raise Unreplayable("a language model's judgment")
                if isinstance(record, CallRecord):
                    self._add(record, calls.play(jsonio.loads(line)))
                elif isinstance(record, RouteRecord | SearchRecord):
                    self._add(record, routes.play(jsonio.loads(line), self.feedback.get(record.trace)))
            except Unreplayable as reason:
                self.unreplayable[str(reason)] += 1
            except (ValueError, RecursionError):
                self.trace.damaged += 1

    def _add(self, record: CallRecord | RouteRecord | SearchRecord, differences: list[ReplayDifference]) -> None:
        self.replayed += 1
        self.unchanged += not differences
        for one in map(_from_a_canary, differences) if "canary" in (record.sides or {}).values() else differences:
            finding = self._found.setdefault(one[:4], one._asdict() | {"count": 0, "traces": []})
            finding["count"] += 1
            finding["traces"] = list(dict.fromkeys((*finding["traces"], record.trace)))[:_MAX_IDS]

    @property
    def findings(self) -> list[dict[str, Any]]:
        """Each difference once, the worst first, with the `count` of its records and a few of their `traces`."""
        found = self._found.values()
        return sorted(found, key=lambda one: (_SEVERITIES.index(one["severity"]), -one["count"], one["skill"]))

    @property
    def regressions(self) -> int:
        return sum(one["count"] for one in self._found.values() if one["severity"] == "regression")

    def warnings(self) -> Iterator[str]:
        if absent := ", ".join(self.names.absent[:10]):
            yield f"The trace also has records of {absent}. Give every package: routing depends on them all."
        yield from self.trace.notes

    def as_json(self) -> dict[str, Any]:
        totals = {"replayed": self.replayed, "unchanged": self.unchanged, "regressions": self.regressions}
        skipped = {"unreplayable": dict(self.unreplayable), "skipped_lines": self.trace.damaged + self.trace.newer}
        return totals | skipped | {"findings": self.findings}


def _from_a_canary(found: ReplayDifference) -> ReplayDifference:
    """What a canary did is no standard: it may be the very fault that it was rolled back for."""
    severity = "change" if found.severity == "regression" else found.severity
    return found._replace(severity=severity, message=f"{found.message} A canary served these.")
