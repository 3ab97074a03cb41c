"""Ranks sets of ids for a call, from the records that earlier replies held."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from skillgen_runtime.testing.verifying.records import (
    FoundRecord,
    RecordKind,
    Slot,
    matching_fields,
    noun_of,
    records_in,
)

Ids = dict[Slot, Any]

_MAX_OF_A_KIND = 100
_MAX_JOINED = 2
_MIN_SCORE_BESIDE = 4  # for a field to fill a second slot from the same record
_JOIN_PENALTY, _COUNT_BONUS, _PROVEN_BONUS, _MAX_BONUS = 4, 3, 0.5, 3


class IdFinder:
    """Remembers records, and which ids gave content."""

    def __init__(self) -> None:
        self._records: defaultdict[RecordKind, list[FoundRecord]] = defaultdict(list)
        self._fruitful: Counter[tuple[Any, ...]] = Counter()
        self._fields = cache(matching_fields)

    def learn(self, path: str, ids: Ids, data: Any) -> None:
        self._fruitful[tuple(ids.values())] += 1
        for record in records_in(data, path, ids):
            known = self._records[record.kind]
            if len(known) < _MAX_OF_A_KIND and record not in known:
                known.append(record)

    def candidates(self, slots: Sequence[Slot], path: str = "") -> list[Ids]:
        """Sets of ids, the likeliest first. One may lack a slot that no record fills."""
        if not slots:
            return [{}]
        *earlier, last = slots
        joinable = cache(lambda missing: self.candidates(missing)[:_MAX_JOINED])
        best: dict[tuple[Any, ...], tuple[float, Ids]] = {}
        noun = "" if path.endswith("}") else noun_of(path)
        for score, record, value in self._values(last):
            known = self._beside(record, earlier) | {last: value}
            missing = tuple(slot for slot in earlier if slot not in known)
            for other in joinable(missing) or [{}]:
                joined = other | known
                ids = {slot: joined[slot] for slot in slots if slot in joined}
                key = tuple(ids.values())
                rank = score - _JOIN_PENALTY * bool(missing) + _COUNT_BONUS * (noun in record.counted)
                rank += min(_MAX_BONUS, _PROVEN_BONUS * self._fruitful[key])
                if key not in best or rank > best[key][0]:
                    best[key] = rank, ids
        ranked = [ids for _, ids in sorted(best.values(), key=lambda found: -found[0])]
        return ranked or self.candidates(earlier)[:_MAX_JOINED]

    def _values(self, slot: Slot) -> Iterator[tuple[float, FoundRecord, Any]]:
        for kind, records in self._records.items():
            for score, name in self._fields(slot, kind):
                for record in records:
                    if (value := _converted(record.values[name], slot)) is not None:
                        yield score, record, value

    def _beside(self, record: FoundRecord, slots: Sequence[Slot]) -> Ids:
        """The ids that belong with a record: those of the call that gave it, its own fields, and its parents'."""
        ids = {}
        for slot in slots:
            found = (_converted(value, slot) for value in self._values_beside(record, slot))
            if (value := next((value for value in found if value is not None), None)) is not None:
                ids[slot] = value
        return ids

    def _values_beside(self, record: FoundRecord, slot: Slot) -> Iterator[Any]:
        for other, value in record.scope.items():
            same_place = slot.prefix is not None and other.prefix == slot.prefix
            if same_place or (other.name == slot.name and not slot.is_generic):
                yield value
        holder: FoundRecord | None = record
        while holder:
            for score, name in self._fields(slot, holder.kind):
                if score >= _MIN_SCORE_BESIDE:
                    yield holder.values[name]
            holder = holder.parent


def _converted(value: int | str, slot: Slot) -> int | str | None:
    if not slot.is_number:
        return str(value)
    return int(value) if isinstance(value, int) or value.isdecimal() else None
