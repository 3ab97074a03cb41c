"""A trace's figures, in one pass and in bounded memory: counts by time, which the page filters and adds up."""

import math
from collections import Counter, defaultdict
from typing import Any

from skillgen.tools.traces.records import (
    AnyRecord,
    CallRecord,
    FeedbackRecord,
    JudgmentRecord,
    RolloutRecord,
    RouteRecord,
)
from skillgen_runtime.common.intervals import wilson
from skillgen_runtime.engine.steps.tracing import reflects_on_skill

LATENCY_STEP = 1.15
_WIDTHS = (1, 5, 15, 60, 300, 900, 3600, 3 * 3600, 6 * 3600, 86400, 7 * 86400, 28 * 86400, 364 * 86400)
_MAX_BUCKETS, _MAX_ROWS, _CHECKED_EVERY = 400, 90_000, 20_000
_MAX_EVENTS, _MAX_COMPARED = 50, 6
_PER_LOG = 1 / math.log(LATENCY_STEP)
_NO_SKILL = ("UNKNOWN_SKILL", "AMBIGUOUS_SKILL")
_MEASURES = ("Calls that succeed", "Requests routed to one skill", "Feedback that is good")
_TABLES = ("calls", "routes", "pairs", "judgments", "feedback", "tokens")


class Summary:
    """Each table counts rows that begin with a span of time. Spans widen as needed to keep the tables small."""

    def __init__(self) -> None:
        self.records, self._width = 0, 0
        self._first, self._last = math.inf, -math.inf
        self._tables = {name: Counter[tuple[Any, ...]]() for name in _TABLES}
        self._series: dict[tuple[str, str, str, str], dict[str, Any]] = {}
        self._picks: dict[int, tuple[str, tuple[tuple[str, str], ...]]] = {}  # by trace, for its feedback
        self._values: dict[Any, Any] = {}
        self._feedback: list[tuple[float, int, bool, str | None, Any]] = []
        self._compared = defaultdict[str, Counter[tuple[str, str, bool]]](Counter)
        self._events = defaultdict[str, list[dict[str, Any]]](list)

    def add(self, record: AnyRecord, when: float) -> None:
        self.records += 1
        self._first, self._last = min(self._first, when), max(self._last, when)
        bucket = int(when // _WIDTHS[self._width])
        if record.tokens:
            self._tables["tokens"][bucket, record.kind] += record.tokens
        if isinstance(record, CallRecord):
            self._call(record, bucket, when)
        elif isinstance(record, RouteRecord):
            self._route(record, bucket)
        elif isinstance(record, JudgmentRecord):
            sure = -1 if record.confidence is None else min(19, int(record.confidence * 20 + 1e-9))
            self._tables["judgments"][bucket, record.scenario, record.verdict or "no judgment", sure] += 1
        elif isinstance(record, FeedbackRecord):
            sides = self._interned(tuple((record.sides or {}).items()))
            self._feedback.append((when, hash(record.trace), record.good, self._interned(record.expected), sides))
        elif isinstance(record, RolloutRecord):
            events = self._events[record.rollout]
            events[:] = [*events, {"time": when, "share": record.share, "reason": record.reason}][-_MAX_EVENTS:]
        if not self.records % _CHECKED_EVERY:
            self._fit()

    def _interned(self, value: Any) -> Any:
        return self._values.setdefault(value, value)

    def _call(self, call: CallRecord, bucket: int, when: float) -> None:
        sides = tuple(call.sides.items()) if call.sides else ()
        skill = "(no such skill)" if call.error_code in _NO_SKILL and not call.version else call.skill
        key = (call.package, skill, call.version, _side(sides))
        if (series := self._series.get(key)) is None:
            series = self._series[key] = {"number": len(self._series), "seen": when, "succeeded": 0, "owner": ""}
        if when >= series["seen"]:
            series["seen"], series["owner"] = when, call.owner
        good = call.status == "success"
        if good and when > series["succeeded"]:
            series["succeeded"] = when
        code = "" if good else call.error_code or "FAILED"
        speed = round(math.log(max(call.ms, 0.1) * 10) * _PER_LOG) if call.attempts else -1
        self._tables["calls"][bucket, series["number"], code, speed] += 1
        if not call.parent:  # a workflow's steps are written before it
            self._picks.setdefault(hash(call.trace), self._interned((skill, sides)))
        if sides and reflects_on_skill(call.error_code, sent=bool(call.attempts), repeated=call.repeated):
            for rollout, side in sides:
                for measure in (_MEASURES[0], skill):
                    self._compared[rollout][measure, side, good and not call.answered_by] += 1

    def _route(self, route: RouteRecord, bucket: int) -> None:
        sides = tuple(route.sides.items()) if route.sides else ()
        self._picks[hash(route.trace)] = self._interned((route.skill or "", sides))
        self._tables["routes"][bucket, route.skill or "", route.status or "failed", _side(sides)] += 1
        if route.skill and route.alternative:
            self._tables["pairs"][bucket, *sorted((route.skill, route.alternative)), "close"] += 1
        for rollout, side in sides if route.status else ():
            self._compared[rollout][_MEASURES[1], side, route.status in ("matched", "incomplete")] += 1

    def _join_feedback(self) -> None:
        """Count feedback for the version that served its request, which the user may no longer have."""
        while self._feedback:
            when, trace, good, expected, sides = self._feedback.pop()
            bucket, (picked, sides) = int(when // _WIDTHS[self._width]), self._picks.get(trace, (None, sides))
            self._tables["feedback"][bucket, picked or "", int(good), _side(sides)] += 1
            if picked is not None and expected is not None and not _is_same(picked, expected):
                self._tables["pairs"][bucket, expected, picked, "wrong"] += 1
            for rollout, side in sides:
                self._compared[rollout][_MEASURES[2], side, good] += 1

    def _fit(self) -> None:
        while self._width + 1 < len(_WIDTHS):
            spans = (self._last - self._first) / _WIDTHS[self._width]
            buckets = len({row[0] for table in self._tables.values() for row in table})
            rows = sum(map(len, self._tables.values()))
            if (rows <= _MAX_ROWS or buckets <= 2) and (spans <= _MAX_BUCKETS or buckets <= _MAX_BUCKETS // 10):
                return
            times, self._width = _WIDTHS[self._width + 1] // _WIDTHS[self._width], self._width + 1
            for name, table in self._tables.items():
                self._tables[name] = wider = Counter[tuple[Any, ...]]()
                for (bucket, *rest), count in table.items():
                    wider[bucket // times, *rest] += count

    def finish(self) -> dict[str, Any]:
        """Return the page's data. A table is flat: each row's cells, then its count. A text is an index in `names`."""
        self._join_feedback()
        self._picks.clear()
        self._fit()
        width, names = _WIDTHS[self._width], dict[str, int]()
        origin = int(self._first // width) if self.records else 0
        tables = {
            name: [
                names.setdefault(cell, len(names)) if isinstance(cell, str) else cell
                for (bucket, *rest), count in sorted(table.items())
                for cell in (bucket - origin, *rest, count)
            ]
            for name, table in self._tables.items()
        }
        return {
            "records": self.records,
            "first": self._first if self.records else None,
            "last": self._last if self.records else None,
            "origin": origin * width,
            "width": width,
            "latency_step": LATENCY_STEP,
            "tables": tables,
            "names": list(names),
            "series": [
                [*key, one["owner"], int(one["seen"]), int(one["succeeded"])] for key, one in self._series.items()
            ],
            "rollouts": [self._rollout(name) for name in dict.fromkeys((*self._events, *self._compared))][-10:],
        }

    def _rollout(self, name: str) -> dict[str, Any]:
        counts = self._compared[name]

        def row(measure: str) -> dict[str, Any]:
            sides = {
                side: _share(counts[measure, side, True], counts[measure, side, False]) for side in ("stable", "canary")
            }
            return {"measure": measure, "skill": measure not in _MEASURES, **sides}

        skills = [row(measure) for measure in sorted({key[0] for key in counts} - {*_MEASURES})]
        both = [
            one for one in skills if one["stable"] and one["canary"] and one["canary"]["value"] < one["stable"]["value"]
        ]
        both.sort(key=lambda one: one["canary"]["high"] - one["stable"]["low"])
        return {
            "id": name,
            "events": self._events[name],
            "rows": [row(_MEASURES[0]), *both[:_MAX_COMPARED], *map(row, _MEASURES[1:])],
        }


def _side(sides: tuple[tuple[str, str], ...]) -> str:
    return "canary" if any(side == "canary" for _, side in sides) else "stable"


def _is_same(one: str, other: str) -> bool:
    """Either name may be qualified by its package."""
    return one == other or one.endswith(f".{other}") or other.endswith(f".{one}")


def _share(good: int, bad: int) -> dict[str, float] | None:
    if not good + bad:
        return None
    low, high = wilson(good, good + bad)
    return {"value": good / (good + bad), "low": low, "high": high, "count": good, "of": good + bad}
