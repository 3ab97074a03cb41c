"""Leaves out of a list's rows the fields that a model is least likely to need."""

import re
from collections import Counter
from typing import Any

from skillgen_runtime.common.redaction import MASK
from skillgen_runtime.contract.view.records import (
    SHORT_TEXT,
    SMALL_OBJECT,
    Field,
    Unwanted,
    cells,
    ids_of,
    is_bookkeeping,
    is_empty,
    is_link,
    is_nested,
    label_of,
    plain_key,
    prune,
    shortened,
)
from skillgen_runtime.contract.view.truncation import size

_USUAL_COLUMNS, _FEW_COLUMNS, _MIN_COLUMNS = 6, 4, 3
_TIME, _PROSE, _OTHER = range(3)  # the order in which whole fields go
_MIN_ROWS_ALIKE = 5
_MANY_SWITCHES = 12
_MAX_NAMES_TEXT = 300
_SWITCH = re.compile(r"(has|allow|can|enable|ignore|default)_.*|.*_enabled")


def _is_one_of_many_switches(field: Field, holder: dict[str, Any]) -> bool:
    is_switch = isinstance(holder[field[-1]], bool) and _SWITCH.fullmatch(plain_key(field[-1]))
    return bool(is_switch) and sum(isinstance(value, bool) for value in holder.values()) > _MANY_SWITCHES


def _is_spare_link(field: Field, holder: dict[str, Any]) -> bool:
    """An object with no id may be known by its address alone."""
    is_address = plain_key(field[-1]) in ("url", "href", "uri", "link") and not ids_of(holder)
    return is_link(holder[field[-1]]) and not is_address


def _names(fields: list[Field]) -> str:
    names = ", ".join(".".join(map(str, field)) for field in fields)
    return names if len(names) <= _MAX_NAMES_TEXT else f"{names[:_MAX_NAMES_TEXT].rpartition(', ')[0]} and more"


class RowTrimmer:
    """Takes fields from a list's rows, one kind after another, until they are small enough.

    `limit` is the most that a model may be shown. A list is brought well under it, since most are only looked through.
    """

    def __init__(self, rows: list[dict[str, Any]], limit: int) -> None:
        self.rows, self._limit = rows, limit
        self._columns = {field for row in rows for field, _ in cells(row)}
        self._kinds: list[str] = []
        self._dropped: list[Field] = []
        self._alike: list[Field] = []

    def trim(self, room: int) -> None:
        small, usual = min(room, self._limit // 16), min(room, self._limit // 4)
        self._leave_out(is_empty, "empty values", small)
        self._leave_out(_is_spare_link, "URLs", small)
        self._leave_out(self._is_detail, "nested detail", small)
        self._leave_out(_is_one_of_many_switches, "switches", small)
        self._leave_out(self._is_spare_id, "nested detail", usual)
        if size(self.rows) > usual:
            self._show_alike_once()
        if size(self.rows) > usual and (rows := shortened(self.rows)) != self.rows:
            self.rows = rows
            self._kinds.append("the ends of long texts")
        self._drop_columns(usual, _FEW_COLUMNS, worst_rank=_PROSE)
        self._drop_columns(usual, _USUAL_COLUMNS)
        self._drop_columns(room, _MIN_COLUMNS)

    @property
    def note(self) -> str:
        """What was left out, or nothing."""
        lost = ", ".join(filter(None, [*dict.fromkeys(self._kinds), _names(self._dropped)]))
        notes = [f"Left out of rows: {lost}."] if lost else []
        if self._alike:
            notes.append(f"The same in all rows, so only in the first: {_names(self._alike)}.")
        return " ".join(notes)

    def _leave_out(self, unwanted: Unwanted, kind: str, goal: int) -> None:
        if size(self.rows) > goal and (rows := prune(self.rows, unwanted)) != self.rows:
            self.rows = rows
            self._kinds.append(kind)

    def _is_detail(self, field: Field, holder: dict[str, Any]) -> bool:
        """A nested thing keeps its id and its name. A plain value of a few parts, such as a price, stays whole."""
        if not is_nested(field, self._columns):
            return False
        ids, label = ids_of(holder), label_of(holder)
        is_thing = ids or (label and len(holder) > SMALL_OBJECT)
        return bool(is_thing) and field[-1] not in (*ids, label)

    def _is_spare_id(self, field: Field, holder: dict[str, Any]) -> bool:
        return is_nested(field, self._columns) and field[-1] in ids_of(holder) and label_of(holder) is not None

    def _show_alike_once(self) -> None:
        if len(self.rows) < _MIN_ROWS_ALIKE:
            return
        first, *others = (dict(cells(row)) for row in self.rows)
        alike = [field for field, value in first.items() if all(_same(row.get(field, ()), value) for row in others)]
        naming = self._naming_columns()
        alike = [field for field in alike if field not in naming and first[field] != MASK]
        while _names(alike).endswith(" and more"):  # the note has to name every one
            alike.pop()
        self._alike = alike
        self.rows = [self.rows[0], *prune(self.rows[1:], lambda field, _: field in alike)]

    def _naming_columns(self) -> set[Field]:
        """Those that identify a row."""
        holders: dict[Field, dict[str, Any]] = {}
        for row in self.rows:
            for field, value in cells(row):
                holders.setdefault(field[:-1], {}).setdefault(field[-1], value)
        return {(*place, key) for place, one in holders.items() for key in (*ids_of(one), label_of(one)) if key}

    def _drop_columns(self, goal: int, least: int, worst_rank: int = _OTHER) -> None:
        """Drops times first, then prose, then the rest from the last. A row's id, name and state stay."""
        if (excess := size(self.rows) - goal) <= 0:
            return
        costs, ranks = Counter[Field](), dict[Field, int]()
        for row in self.rows:
            for field, value in cells(row):
                if field not in self._alike:
                    costs[field] += size(field[-1]) + size(value) + 2
                    ranks[field] = min(ranks.get(field, _OTHER), _rank(field, value))
        naming = self._naming_columns()
        spare = [one for one in reversed(costs) if one not in naming and plain_key(one[-1]) not in ("state", "status")]
        dropped = []
        for field in sorted(spare, key=ranks.__getitem__)[: max(0, len(costs) - least)]:
            if excess > 0 and ranks[field] <= worst_rank:
                dropped.append(field)
                excess -= costs[field]
        self._dropped += dropped
        self.rows = prune(self.rows, lambda field, _: field in dropped)


def _same(one: Any, other: Any) -> bool:
    return type(one) is type(other) and bool(one == other)


def _rank(field: Field, value: Any) -> int:
    if is_bookkeeping(field[-1], value):
        return _TIME
    return _PROSE if isinstance(value, str) and len(value) > SHORT_TEXT else _OTHER
