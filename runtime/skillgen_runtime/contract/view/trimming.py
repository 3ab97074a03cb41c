"""Leaves out the fields that a model is least likely to need, of a list's rows and of the record that a write gives."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from skillgen_runtime.contract.view.records import (
    TRIM_KEY,
    Field,
    Unwanted,
    ids_of,
    is_link,
    is_record,
    label_of,
    plain_key,
    prune,
)
from skillgen_runtime.contract.view.truncation import CUT_MARK, size

_SHORT_TEXT = 80
_SMALL_RECORD = 400  # characters
_SMALL_OBJECT = 4  # fields
_USUAL_COLUMNS, _MIN_COLUMNS = 6, 3
_MIN_ROWS_ALIKE = 5
_MAX_NAMES_TEXT = 300
# Objects that hold a record's own fields, and not those of another thing.
_WRAPPERS = ("attributes", "fields", "properties", "node", "source", "data", "metadata", "spec", "snippet")
_OUTCOME = re.compile(r"(.*_)?(state|status|errors?|message|reason|result|version|etag)")
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d\S*")
_BOOKKEEPING = re.compile(r"(.*_)?(created?|updated?|modified)(_.*)?")
_SETTING = re.compile(r"(has|allow|can|enable|ignore|default)_.*|.*_(count|counter|enabled)")
# Links that only name other parts of the API, or pictures of the record.
_SIDE_LINK = re.compile(r"self|(.*_)?(avatar|icon|git|ssh|svn|diff|patch|\w*[^su]s)_(url|link|href)")


def _is_empty(field: Field, holder: dict[str, Any]) -> bool:
    return holder[field[-1]] in (None, "", [], {})


def _is_spare_link(field: Field, holder: dict[str, Any]) -> bool:
    """An object with no id may be known by its address alone."""
    is_address = plain_key(field[-1]) in ("url", "href", "uri", "link") and not ids_of(holder)
    return is_link(holder[field[-1]]) and not is_address


def _cells(record: dict[str, Any], place: Field = ()) -> Iterator[tuple[Field, Any]]:
    """A record's own fields. Where it has no id or name, those of the objects in it count as its own."""
    is_holder = not place and not is_record(record)
    for key, value in record.items():
        if value and isinstance(value, dict) and (is_holder or plain_key(key) in _WRAPPERS):
            yield from _cells(value, (*place, key))
        elif key != TRIM_KEY:
            yield (*place, key), value


def _is_nested(field: Field, columns: set[Field]) -> bool:
    return any(field[:end] in columns for end in range(1, len(field)))


def shortened(value: Any) -> Any:
    """The value with only the start of each long text."""
    if isinstance(value, list):
        return list(map(shortened, value))
    if isinstance(value, dict):
        return {key: shortened(item) for key, item in value.items()}
    if isinstance(value, str) and len(value) > 2 * _SHORT_TEXT and not is_link(value):
        return f"{value[:_SHORT_TEXT]}…{CUT_MARK}"
    return value


def _names(fields: list[Field]) -> str:
    return ", ".join(".".join(map(str, field)) for field in fields)[:_MAX_NAMES_TEXT]


class RowTrimmer:
    """Takes fields from a list's rows, one kind after another, until they are small enough.

    `limit` is the most that a model may be shown. A list is brought well under it, since most are only looked through.
    """

    def __init__(self, rows: list[dict[str, Any]], limit: int) -> None:
        self.rows, self._limit = rows, limit
        self._columns = {field for row in rows for field, _ in _cells(row)}
        self._kinds: list[str] = []
        self._dropped: list[Field] = []
        self._alike: list[Field] = []

    def trim(self, room: int) -> None:
        small, usual = min(room, self._limit // 10), min(room, self._limit // 4)
        self._leave_out(_is_empty, "empty values", small)
        self._leave_out(_is_spare_link, "URLs", small)
        self._leave_out(self._is_detail, "nested detail", small)
        self._leave_out(self._is_spare_id, "nested detail", usual)
        if size(self.rows) > usual:
            self._show_alike_once()
        if size(self.rows) > usual and (rows := shortened(self.rows)) != self.rows:
            self.rows = rows
            self._kinds.append("the ends of long texts")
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
        if not _is_nested(field, self._columns):
            return False
        ids, label = ids_of(holder), label_of(holder)
        is_thing = ids or (label and len(holder) > _SMALL_OBJECT)
        return bool(is_thing) and field[-1] not in (*ids, label)

    def _is_spare_id(self, field: Field, holder: dict[str, Any]) -> bool:
        return _is_nested(field, self._columns) and field[-1] in ids_of(holder) and label_of(holder) is not None

    def _show_alike_once(self) -> None:
        if len(self.rows) < _MIN_ROWS_ALIKE:
            return
        first, *others = (dict(_cells(row)) for row in self.rows)
        alike = [field for field, value in first.items() if all(_same(row.get(field, ()), value) for row in others)]
        naming = self._naming_columns()
        alike = [field for field in alike if field not in naming]
        while len(_names(alike)) >= _MAX_NAMES_TEXT:  # the note has to name every one
            alike.pop()
        self._alike = alike
        self.rows = [self.rows[0], *prune(self.rows[1:], lambda field, _: field in alike)]

    def _naming_columns(self) -> set[Field]:
        """Those that identify a row."""
        holders: dict[Field, dict[str, Any]] = {}
        for row in self.rows:
            for field, value in _cells(row):
                holders.setdefault(field[:-1], {}).setdefault(field[-1], value)
        return {(*place, key) for place, one in holders.items() for key in (*ids_of(one), label_of(one)) if key}

    def _drop_columns(self, goal: int, least: int) -> None:
        """Drops times first, then prose, then the rest from the last. What identifies a row or gives its state stays."""
        if (excess := size(self.rows) - goal) <= 0:
            return
        costs, ranks = Counter[Field](), dict[Field, int]()
        for row in self.rows:
            for field, value in _cells(row):
                if field not in self._alike:
                    costs[field] += size(field[-1]) + size(value) + 2
                    ranks[field] = min(ranks.get(field, 2), _rank(field, value))
        naming = self._naming_columns()
        spare = [one for one in reversed(costs) if one not in naming and plain_key(one[-1]) not in ("state", "status")]
        dropped = []
        for field in sorted(spare, key=ranks.__getitem__)[: max(0, len(costs) - least)]:
            if excess > 0:
                dropped.append(field)
                excess -= costs[field]
        self._dropped += dropped
        self.rows = prune(self.rows, lambda field, _: field in dropped)


def _same(one: Any, other: Any) -> bool:
    return type(one) is type(other) and bool(one == other)


def _rank(field: Field, value: Any) -> int:
    if isinstance(value, str) and _TIMESTAMP.fullmatch(value) and _BOOKKEEPING.fullmatch(plain_key(field[-1])):
        return 0
    return 1 if isinstance(value, str) and len(value) > _SHORT_TEXT else 2


def trim_written(data: Any, arguments: Any) -> Any:
    """A write's reply without what is sure to be of little use.

    A write cannot be repeated to see more, so whatever may be its outcome stays, such as new text or a link to pay at.
    """
    if size(data) <= _SMALL_RECORD:
        return data
    records = data if isinstance(data, list) else [data]
    columns = {field for one in records if isinstance(one, dict) for field, _ in _cells(one)}
    sent = list(_entries(arguments))
    names = {key for key, _ in sent}
    texts = {value for _, value in sent if isinstance(value, str) and len(value) > _SHORT_TEXT}

    def unwanted(field: Field, holder: dict[str, Any]) -> bool:
        key, value = field[-1], holder[field[-1]]
        name, ids, label = plain_key(key), ids_of(holder), label_of(holder)
        if key in (*ids, label):
            return False
        if ids and label and len(holder) > _SMALL_OBJECT and _is_nested(field, columns):
            return not (value and _OUTCOME.fullmatch(name))
        if isinstance(value, str) and value in texts:
            return True
        if key in names:  # it shows whether the API took what was sent
            return False
        if is_link(value):
            is_twin = name == "url" and ("html_url" in holder or "web_url" in holder)
            return "?" not in value and (is_twin or bool(_SIDE_LINK.fullmatch(name)))
        is_setting = value in (True, False) and _SETTING.fullmatch(name)
        return bool(_is_empty(field, holder) or is_setting or _rank(field, value) == 0)

    return prune(data, unwanted)


def _entries(value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list):
        for item in value:
            yield from _entries(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield key, item
            yield from _entries(item)
