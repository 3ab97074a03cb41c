"""The requests whose whole chains a page holds: all of a small trace, and the most telling of a large one."""

import base64
import gzip
import heapq
import re
import zlib
from collections import defaultdict, deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import pairwise, zip_longest
from typing import Any

from pydantic_core import from_json, to_json

from skillgen.tools.traces.records import AnyRecord, CallRecord, FeedbackRecord, JudgmentRecord, RouteRecord, TraceFiles
from skillgen.tools.traces.summary import Summary
from skillgen_runtime.contract.view.truncation import Truncator

_LATEST, _OF_A_KIND, _SLOWEST, _MAX_CHAINS = 3000, 25, 25, 4000
_MAX_RECORDS, _MAX_ROWS, _MAX_FIELD = 60, 1000, 2500
_MAX_BYTES, _MAX_PACKED_BYTES = 6_000_000, 650_000
_MIN_PREFIX, _CHECKSUM_BITS = 8, 29
_TRACE = re.compile(rb'"trace": ?"([\w-]+)"')
_GENERATED_ID = re.compile(r"[0-9a-f]{32}")

Chain = dict[str, Any]


class Chains:
    """Keeps the latest few of each kind, such as each error of each skill, so that a rare one is not crowded out.

    `unmatched` has the ids that were asked for and that no record has.
    """

    def __init__(self, asked: Collection[str]) -> None:
        self.unmatched = set(asked)
        self._ids, self._prefixes = set(asked), tuple(one for one in asked if len(one) >= _MIN_PREFIX)
        self._asked: dict[str, None] = {}
        self._latest = deque[str](maxlen=_LATEST * 3)
        self._kinds = defaultdict[tuple[Any, ...], deque[str]](lambda: deque(maxlen=_OF_A_KIND))
        self._slowest: list[tuple[float, str]] = []
        self._checksums: set[int] = set()

    def notice(self, record: AnyRecord) -> None:
        """Note that the trace has the record's request, even if the page is not to count it."""
        if record.kind == "rollout":
            return
        trace = record.trace
        self._checksums.add(_checksum(trace))
        if trace in self._ids or trace.startswith(self._prefixes):
            self._asked[trace] = None
            self.unmatched -= {trace, *filter(trace.startswith, self._prefixes)}

    def add(self, record: AnyRecord) -> None:
        if record.kind == "rollout":
            return
        self._latest.append(record.trace)
        if isinstance(record, CallRecord):
            is_plain = not (record.error_code or record.answered_by)
            kind = (record.version and record.skill, record.version, record.error_code)
            self._kinds[is_plain, *kind].append(record.trace)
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

    def gather(self, files: TraceFiles, summary: Summary) -> bytes:
        """Read the chains in a second pass, and pack as many as fit. Those that were asked for always do.

        The other requests leave only a checksum, by which the page tells them from an id that the trace lacks.
        """
        chains, size = [], 0
        for chain in self._read(files, summary):
            length = len(for_page(chain))
            if size + length <= _MAX_BYTES or chain["id"] in self._asked:
                chains.append(chain)
                size += length
        while len(chains) > len(self._asked) and len(_packed(chains)) > _MAX_PACKED_BYTES:
            del chains[max(len(self._asked), len(chains) * 4 // 5) :]
        others = sorted(self._checksums - {_checksum(chain["id"]) for chain in chains})
        gaps = [after - before for before, after in pairwise([0, *others])]
        return _packed({"chains": chains, "others": {"bits": _CHECKSUM_BITS, "gaps": gaps}})

    def _read(self, files: TraceFiles, summary: Summary) -> list[Chain]:
        wanted = list(dict.fromkeys(self._wanted()))[:_MAX_CHAINS]
        found: dict[str, Chain] = {trace: {"id": trace, "records": [], "rows": []} for trace in wanted}
        plain, files = {trace.encode(errors="replace") for trace in found}, TraceFiles(files.given)
        for line in files.lines():
            if (traces := _TRACE.findall(line)) and plain.isdisjoint(traces):
                continue
            if (read := files.read(line)) and (chain := found.get(read[0].trace)):
                with suppress(ValueError):
                    _append(chain, _shortened(from_json(read[1], allow_inf_nan=False), read[0]))
                    if len(chain["rows"]) < _MAX_ROWS:
                        chain["rows"].append(summary.row(read[0]))
        return [chain for chain in found.values() if chain["records"]]


def _append(chain: Chain, record: dict[str, Any]) -> None:
    """A long chain keeps its first records, and its last, which tells how it ended."""
    if len(chain["records"]) == _MAX_RECORDS:
        chain["records"].pop()
        chain["is_cut"] = True
    chain["records"].append(record)


def _shortened(record: dict[str, Any], checked: AnyRecord) -> dict[str, Any]:
    kept = [key for key in record if key not in ("format", "trace")][:50]
    return {key: Truncator().fit(record[key], _MAX_FIELD) for key in kept} | {"time": checked.instant, "ms": checked.ms}


def _checksum(trace: str) -> int:
    """The checksum of an id as the page's table shows it."""
    shown = trace[:12] if _GENERATED_ID.fullmatch(trace) else trace
    return zlib.crc32(shown.encode(errors="replace")) % (1 << _CHECKSUM_BITS)


def _packed(value: Any) -> bytes:
    return base64.b64encode(gzip.compress(for_page(value), compresslevel=6, mtime=0))


def for_page(value: Any) -> bytes:
    """Write JSON that cannot end the script element that holds it."""
    return to_json(value, inf_nan_mode="null").replace(b"<", b"\\u003c")
