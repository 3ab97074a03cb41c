"""Recorded requests, run through packages as they are now. Replies come from the trace, and nothing is sent."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from skillgen.tools.traces.records import Call, Feedback, Route, Search, TraceFiles
from skillgen.tools.traces.replayed_calls import CallPlayer
from skillgen.tools.traces.replayed_routes import RoutePlayer
from skillgen.tools.traces.verdicts import Difference, Names, Unreplayable
from skillgen_runtime.common import jsonio

_MAX_IDS = 5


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
            finding.traces = list(dict.fromkeys((*finding.traces, trace)))[:_MAX_IDS]


def survey(trace: TraceFiles, folders: Sequence[Path]) -> tuple[Names, dict[str, Feedback]]:
    """A first pass, for the packages that the trace names, and the last word on each request."""
    packages, feedback = set(), {}
    for record, _ in TraceFiles(trace.given).records():
        if isinstance(record, Feedback):
            feedback[record.trace] = record
        elif isinstance(record, Call) and record.package:
            packages.add(record.package)
        elif isinstance(record, Route) and record.skill and "." in record.skill:
            packages.add(record.skill.rpartition(".")[0])
    return Names(folders, packages), feedback


def replay(trace: TraceFiles, names: Names, feedback: Mapping[str, Feedback], embedder: str | None) -> Replay:
    outcome, calls, routes = Replay(), CallPlayer(names), RoutePlayer(names, embedder)
    for record, line in trace.records():
        if record.kind == "judgment":
            outcome.unreplayable["a language model's judgment"] += 1
        if not isinstance(record, Call | Route | Search):
            continue
        try:
            facts: Any = jsonio.loads(line)
            found = calls.play(facts) if isinstance(record, Call) else routes.play(facts, feedback.get(record.trace))
            by_canary = "canary" in (record.sides or {}).values()
            outcome.add(record.trace, list(map(_from_a_canary, found)) if by_canary else found)
        except Unreplayable as reason:
            outcome.unreplayable[str(reason)] += 1
        except (ValidationError, ValueError, RecursionError):
            trace.damaged += 1
    return outcome


def _from_a_canary(found: Difference) -> Difference:
    """What a canary did is no standard: it may be the very fault that it was rolled back for."""
    severity = "change" if found.severity == "regression" else found.severity
    return found._replace(severity=severity, message=f"{found.message} A canary served these.")
