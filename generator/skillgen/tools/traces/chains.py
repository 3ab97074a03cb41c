"""The requests whose whole chains a page holds: all of a small trace, and the most telling of a large one."""

import heapq
import re
from collections import defaultdict, deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import zip_longest
from typing import Any

from pydantic_core import from_json, to_json

from skillgen.tools.traces.records import AnyRecord, CallRecord, FeedbackRecord, JudgmentRecord, RouteRecord, TraceFiles
from skillgen_runtime.contract.view.truncation import Truncator

_LATEST, _OF_A_KIND, _SLOWEST, _MAX_CHAINS = 3000, 25, 25, 4000
_MAX_RECORDS, _MAX_FIELD = 60, 2500
_TRACE = re.compile(rb'"trace": ?"([\w-]+)"')


class Chains:
    """Keeps the latest few of each kind, such as each error of each skill, so that a rare one is not crowded out."""

    def __init__(self, asked: Collection[str]) -> None:
        self._asked, self._latest = asked, deque[str](maxlen=_LATEST * 3)
        self._kinds = defaultdict[tuple[Any, ...], deque[str]](lambda: deque(maxlen=_OF_A_KIND))
        self._slowest: list[tuple[float, str]] = []

    def add(self, record: AnyRecord) -> None:
        if record.kind == "rollout":
            return
        self._latest.append(record.trace)
        if isinstance(record, CallRecord):
            self._kinds[not record.error_code, record.version and record.skill, record.error_code].append(record.trace)
            push = heapq.heappush if len(self._slowest) < _SLOWEST else heapq.heappushpop
            push(self._slowest, (record.ms, record.trace))
        elif isinstance(record, RouteRecord) and record.status != "matched":
            self._kinds[False, record.status, record.skill].append(record.trace)
        elif isinstance(record, FeedbackRecord) and not record.good:
            self._kinds[False, "feedback", record.expected].append(record.trace)
        elif isinstance(record, JudgmentRecord):
            self._kinds[False, record.scenario, record.verdict].append(record.trace)

    def _wanted(self) -> Iterator[str]:
        yield from self._asked
        queues = [reversed(self._kinds[key]) for key in sorted(self._kinds, key=lambda key: key[0])]
        latest, slowest = reversed(self._latest), (trace for _, trace in sorted(self._slowest, reverse=True))
        for turn, traces in enumerate(zip_longest(*queues, slowest, *[latest] * 8)):
            yield from (trace for trace in traces if trace is not None)
            if turn > _OF_A_KIND:
                yield from latest

    def gather(self, files: TraceFiles, room: int) -> list[list[dict[str, Any]]]:
        """Read the chains in a second pass. `room` is in bytes, and the requests that were asked for go first."""
        wanted = list(dict.fromkeys(self._wanted()))[:_MAX_CHAINS]
        found: dict[str, list[dict[str, Any]]] = {trace: [] for trace in wanted}
        plain, files = {trace.encode(errors="replace") for trace in found}, TraceFiles(files.given)
        for line in files.lines():
            if (traces := _TRACE.findall(line)) and plain.isdisjoint(traces):
                continue
            if (read := files.read(line)) and (chain := found.get(read[0].trace)) is not None:
                with suppress(ValueError):
                    record = _shortened(from_json(read[1], allow_inf_nan=False), read[0])
                    if len(chain) < _MAX_RECORDS:
                        chain.append(record)
                    else:
                        chain[-1] = record | {"more": True}
        chains = []
        for chain in filter(None, found.values()):
            if (size := len(for_page(chain))) <= room:
                chains.append(chain)
                room -= size
        return chains


def _shortened(record: dict[str, Any], checked: AnyRecord) -> dict[str, Any]:
    fields = {key: Truncator().fit(value, _MAX_FIELD) for key, value in list(record.items())[:50] if key != "format"}
    return fields | {"time": checked.time.timestamp(), "ms": checked.ms}


def for_page(value: Any) -> bytes:
    """Write JSON that cannot end the script element that holds it."""
    return to_json(value, inf_nan_mode="null").replace(b"<", b"\\u003c")
