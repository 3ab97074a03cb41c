"""Recorded requests, run through a package as it is now. Replies come from the trace, and nothing is sent."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from skillgen.traces.records import Call, Feedback, Route, Search, TraceFiles
from skillgen.traces.replayed_calls import CallPlayer
from skillgen.traces.replayed_routes import RoutePlayer
from skillgen.traces.verdicts import Difference, Unreplayable
from skillgen_runtime import _json
from skillgen_runtime._package import Package

_MOST_IDS = 5


@dataclass
class Finding:
    """The same difference, however many records show it. `traces` names the first few."""

    severity: Literal["regression", "change", "improvement"]
    what: Literal["routing", "request", "result", "description"]
    skill: str
    message: str
    example: str
    count: int = 0
    traces: list[str] = field(default_factory=list)


@dataclass
class Replay:
    replayed: int = 0
    unchanged: int = 0
    unreplayable: Counter[str] = field(default_factory=Counter)
    found: dict[tuple[str, ...], Finding] = field(default_factory=dict)

    @property
    def findings(self) -> list[Finding]:
        order = ("regression", "change", "improvement")
        return sorted(self.found.values(), key=lambda one: (order.index(one.severity), -one.count, one.skill))

    def add(self, trace: str, differences: list[Difference]) -> None:
        self.replayed += 1
        self.unchanged += not differences
        for one in differences:
            finding = self.found.setdefault(one[:4], Finding(*one))
            finding.count += 1
            finding.traces = list(dict.fromkeys((*finding.traces, trace)))[:_MOST_IDS]


def feedback_in(trace: TraceFiles) -> dict[str, Feedback]:
    """The last word on each request."""
    apart = TraceFiles(trace.given)
    found = (apart.read(line) for line in apart.lines() if b'"feedback"' in line)
    return {one[0].trace: one[0] for one in found if one and isinstance(one[0], Feedback)}


def replay(trace: TraceFiles, folder: Path, embedder: str | None) -> Replay:
    package, outcome, feedback = Package(folder), Replay(), feedback_in(trace)
    calls, routes = CallPlayer(package), RoutePlayer(package, embedder)
    for record, line in trace.records():
        if record.kind == "judgment":
            outcome.unreplayable["a language model's judgment"] += 1
        if not isinstance(record, Call | Route | Search):
            continue
        try:
            facts: Any = _json.loads(line)
            found = calls.play(facts) if isinstance(record, Call) else routes.play(facts, feedback.get(record.trace))
            outcome.add(record.trace, found)
        except Unreplayable as reason:
            outcome.unreplayable[str(reason)] += 1
        except (ValidationError, ValueError, RecursionError):
            trace.damaged += 1
    return outcome
