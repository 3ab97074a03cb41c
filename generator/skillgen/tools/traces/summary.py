"""A trace's figures, as tables of counts that the page filters and adds up.

Every row begins with a span of time and a series, so that one filter serves every table. In a small trace a span is
one instant. In a large one, rows are summed over longer spans, and the page knows what each span covers.
"""

import math
from array import array
from bisect import bisect_left
from collections import Counter
from typing import Any, NamedTuple

from skillgen.tools.traces.records import (
    AnyRecord,
    CallRecord,
    FeedbackRecord,
    JudgmentRecord,
    RolloutRecord,
    RouteRecord,
)
from skillgen.tools.traces.series import Reference, Series, SeriesIndex
from skillgen_runtime.engine.steps.tracing import reflects_on_skill

_MAX_EXACT, _MAX_ROWS = 40_000, 200_000
_LATENCY_STEP, _MIN_LATENCY = 1.15, 0.01
_HOUR, _DAY = 3600, 86400
# In seconds. No span crosses the start of one of these ranges, so "Last 1 h" is always exact.
_RANGES = (300, _HOUR, 6 * _HOUR, _DAY, 7 * _DAY)
# In seconds. Each divides the next, so that spans nest in a chart's steps.
_WIDTHS = (1, 5, 15, 60, 300, 900, _HOUR, 3 * _HOUR, 6 * _HOUR, _DAY, 7 * _DAY, 28 * _DAY, 364 * _DAY)
_SPANS_PER_RANGE = (2100, 400, 100, 30, 7, 1)
_COLUMNS = {
    "calls": ("outcome", "code", "weighed", "ms"),
    "routes": ("status",),
    "pairs": ("a", "b", "how"),
    "judgments": ("scenario", "verdict", "confidence"),
    "feedback": ("good",),
    "tokens": (),
}

Cells = tuple[Any, ...]
Pair = tuple[str, str, str]


class _Counts(NamedTuple):
    """`spans` has the times of each span's first and last record. A row is a table, a span, a series and cells."""

    spans: list[list[int]]
    rows: Counter[tuple[str, int, int, Cells]]


class Summary:
    """Holds an entry for each thing to count, in parallel lists, since a million objects would take far more memory."""

    def __init__(self) -> None:
        self.records = 0
        self._first, self._last = math.inf, -math.inf
        self._index = SeriesIndex()
        self._numbers: dict[Series, int] = {}
        self._interned: dict[Cells, Cells] = {}
        self._times, self._amounts = array("q"), array("d")
        self._cells: list[Cells] = []
        self._owners: list[Series | Reference] = []
        self._corrections: list[tuple[int, Series | Reference, str]] = []
        self._events: list[dict[str, Any]] = []

    def add(self, record: AnyRecord) -> None:
        when, owner = record.instant, self._index.add(record)
        self.records += 1
        self._first, self._last = min(self._first, when), max(self._last, when)
        if record.tokens:
            self._enter(when, owner, ("tokens",), record.tokens)
        if isinstance(record, CallRecord):
            self._enter(when, owner, _call_cells(record), record.ms if record.attempts else -1)
        elif isinstance(record, RouteRecord):
            self._enter(when, owner, ("routes", record.status or "failed"))
            if pair := _close_pair(record):
                self._enter(when, owner, ("pairs", *pair))
        elif isinstance(record, JudgmentRecord):
            twentieth = None if record.confidence is None else min(19, int(record.confidence * 20 + 1e-9))
            self._enter(when, owner, ("judgments", record.scenario, record.verdict or "no judgment", twentieth))
        elif isinstance(record, FeedbackRecord):
            self._enter(when, owner, ("feedback", int(record.good)))
            if record.expected is not None:
                self._corrections.append((when, owner, record.expected))
        elif isinstance(record, RolloutRecord):
            told = {"rollout", "share", "previous", "reason", "stable", "skills", "versions"}
            self._events.append(record.model_dump(include=told) | {"time": when})

    def _enter(self, when: int, owner: Series | Reference, cells: Cells, amount: float = 0) -> None:
        """`amount` is a call's latency, or -1 if it has none, or else a number of tokens."""
        self._times.append(when)
        self._owners.append(owner)
        self._cells.append(self._interned.setdefault(cells, cells))
        self._amounts.append(amount)

    def number(self, series: Series) -> int:
        return self._numbers.setdefault(series, len(self._numbers))

    def row(self, record: AnyRecord) -> dict[str, Any]:
        """Describe one record as the filter sees it. Call this once every record has been added."""
        owner = self._index.locate(record)
        row: dict[str, Any] = {"time": record.instant, "series": self.number(self._index.resolve(owner))}
        pair = _close_pair(record) if isinstance(record, RouteRecord) else None
        if isinstance(record, FeedbackRecord) and record.expected is not None:
            pair = self._wrong_pair(owner, record.expected)
        if isinstance(record, CallRecord):
            row["code"] = _code(record)
        return row | dict(zip(_COLUMNS["pairs"], pair or (), strict=False))

    def _wrong_pair(self, owner: Series | Reference, expected: str) -> Pair | None:
        picked = self._index.resolve(owner)
        is_same = expected == picked.skill or expected == f"{picked.package}.{picked.skill}"
        if not picked.package:
            is_same = is_same or expected.endswith(f".{picked.skill}") or picked.skill.endswith(f".{expected}")
        return (expected, picked.skill, "wrong") if self._index.has_pick(owner) and not is_same else None

    def finish(self) -> dict[str, Any]:
        """Return the page's data. A table's rows are one flat list, in which a text is an index in `names`."""
        for when, owner, expected in self._corrections:
            if pair := self._wrong_pair(owner, expected):
                self._enter(when, owner, ("pairs", *pair))
        series = [self.number(self._index.resolve(owner)) for owner in self._owners]
        is_exact = len(series) <= _MAX_EXACT
        attempts = (self._count(series, spans) for spans in ([None] if is_exact else _SPANS_PER_RANGE))
        counts = next(filter(None, attempts))
        names: dict[str, int] = {}
        rows: dict[str, list[Any]] = {table: [] for table in _COLUMNS}
        for (table, span, number, cells), count in counts.rows.items():
            coded = (names.setdefault(cell, len(names)) if isinstance(cell, str) else cell for cell in cells)
            rows[table] += (span, number, *coded, count)
        return {
            "records": self.records,
            "first": self._first if self.records else None,
            "last": self._last if self.records else None,
            "ranges": _RANGES,
            "widths": _WIDTHS,
            "latency": None if is_exact else {"min": _MIN_LATENCY, "step": _LATENCY_STEP},
            "spans": [[first - self._first, last - first] for first, last in counts.spans],
            "series": list(self._numbers),
            "names": list(names),
            "tables": {table: {"columns": columns, "rows": rows[table]} for table, columns in _COLUMNS.items()},
            "events": sorted(self._events, key=lambda event: event["time"]),
        }

    def _count(self, series: list[int], spans_per_range: int | None) -> _Counts | None:
        """Sum the entries, or with no `spans_per_range` keep each instant. Returns None if fewer spans are needed."""
        ages = [seconds * 1000 for seconds in _RANGES]
        lengths = [min(age, self._last - self._first) for age in (*ages, math.inf)]
        widths = [_width(length / spans_per_range) if spans_per_range else 1 for length in lengths]
        max_rows = math.inf if spans_per_range in (None, _SPANS_PER_RANGE[-1]) else _MAX_ROWS
        counts, numbers = _Counts([], Counter()), dict[tuple[int, int], int]()
        for when, number, entry, amount in zip(self._times, series, self._cells, self._amounts, strict=True):
            within = bisect_left(ages, self._last - when)
            span = numbers.setdefault((within, when // widths[within]), len(numbers))
            if span == len(counts.spans):
                counts.spans.append([when, when])
            ends = counts.spans[span]
            ends[:] = min(ends[0], when), max(ends[1], when)
            table, cells = entry[0], entry[1:]
            if table == "calls":
                cells += (None if amount < 0 else _latency_bin(amount) if spans_per_range else amount,)
            counts.rows[table, span, number, cells] += int(amount) if table == "tokens" else 1
            if len(counts.rows) > max_rows:
                return None
        return counts


def _width(milliseconds: float) -> int:
    return 1000 * next((width for width in _WIDTHS if width * 1000 >= milliseconds), _WIDTHS[-1])


def _latency_bin(ms: float) -> int:
    """Bin n ends at the minimum times the step to the power n. Bin 0 starts at 0."""
    return math.ceil(math.log(max(ms / _MIN_LATENCY, 1), _LATENCY_STEP))


def _code(call: CallRecord) -> str:
    return "" if call.status == "success" else call.error_code or "FAILED"


def _call_cells(call: CallRecord) -> Cells:
    if call.status == "success":
        outcome = "fallback" if call.answered_by else "succeeded"
    else:
        outcome = "held" if call.error_code == "CONFIRMATION_REQUIRED" else "failed"
    is_weighed = reflects_on_skill(call.error_code, sent=bool(call.attempts), repeated=call.repeated)
    return "calls", outcome, _code(call), int(is_weighed)


def _close_pair(route: RouteRecord) -> Pair | None:
    if not (route.skill and route.alternative):
        return None
    return min(route.skill, route.alternative), max(route.skill, route.alternative), "close"
