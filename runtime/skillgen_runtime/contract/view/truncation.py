"""A value brought within a size, at whole items where it has any."""

import re
from typing import Any

from pydantic_core import to_json

from skillgen_runtime.contract.view.list_writers import ListWriters
from skillgen_runtime.schema import place

CUT_MARK = "[cut by skillgen]"

_MIN_SHARE = 60  # with less room than this for each field, whole fields are dropped instead
_SLICE, _MAX_ENVELOPE_DEPTH = 2000, 4
_MARK_ROOM = len(CUT_MARK) + 8  # as an item or a field, with its punctuation
_ROWS_NAME = re.compile(r"(?i)_?(items|data|results?|rows|values?|records|entries|content|list|hits|embedded)")
# What stands beside the rows of a list, and says nothing of any one thing.
_ABOUT_ROWS = re.compile(
    r"(?i)total|count|pag(e|in)|next|prev|cursor|marker|offset|limit|size|more|link|meta|token|start|max|first|last"
    r"|number|empty|sort|incomplete|request|trace|error|warning|^[@$_]|^(ok|success|status|code|message|msg|object"
    r"|kind|url|href|self|etag|expand|skip|took|query)$"
)
Path = tuple[str | int, ...]


def size(value: Any) -> int:
    """The characters of its compact JSON. A long list is measured in slices, to spare the memory of its text."""
    if not _has_long_list(value):
        return len(to_json(value, fallback=str, bytes_mode="base64").decode())
    if isinstance(value, dict):
        return 1 + sum(size(str(key)) + size(item) + 2 for key, item in value.items())
    return 1 + sum(size(value[start : start + _SLICE]) - 1 for start in range(0, len(value), _SLICE))


def _has_long_list(value: Any, depth: int = _MAX_ENVELOPE_DEPTH) -> bool:
    if isinstance(value, dict) and depth:
        return any(_has_long_list(item, depth - 1) for item in value.values())
    return isinstance(value, list) and len(value) > _SLICE


class Truncator:
    """Cuts values to size, and says in `notes` what was left out. Cut text ends with the mark.

    With `reply`, the value that is to be cut, a list or map that loses items ends with the mark too. The rows of a
    list reply get none, so that all of them are real rows, unless one of the `writers` could take them.
    """

    def __init__(self, reply: Any = None, writers: ListWriters | None = None) -> None:
        self.notes: list[str] = []
        self._reply, self._writers = reply, writers

    def fit(self, value: Any, room: int, path: Path = ("data",)) -> Any:
        if not value or not isinstance(value, str | list | dict) or size(value) <= room:
            return value
        if isinstance(value, str):
            return self._text(value, room, path)
        return self._items(value, room, path) if isinstance(value, list) else self._fields(value, room, path)

    def _text(self, text: str, room: int, path: Path) -> str:
        kept = text[: max(0, room - 3 - len(CUT_MARK))]
        while kept and (over := size(kept) + 1 + len(CUT_MARK) - room) > 0:  # an escape takes up to six characters
            kept = kept[: -max(1, over // 6)]
        if (end := kept.rfind("\n")) > len(kept) // 2:
            kept = kept[: end + 1]
        self.notes.append(f"{place(path)} shows {len(kept):,} of {len(text):,} characters")
        return f"{kept}…{CUT_MARK}"

    def _items(self, items: list[Any], room: int, path: Path) -> list[Any]:
        marks = [CUT_MARK] if self._needs_mark(path) else []
        room -= _MARK_ROOM * len(marks)
        kept = items[: _count_fitting(items, room - 1)]
        count = len(kept) or int(room >= _MIN_SHARE)
        if count < len(items):
            self.notes.append(f"{place(path)} shows the first {count:,} of {len(items):,} items")
        if count and not kept:
            kept = [self.fit(items[0], room - 2, (*path, 0))]
        return kept + marks if count < len(items) else kept

    def _fields(self, fields: dict[str, Any], room: int, path: Path) -> dict[str, Any]:
        """Small fields stay whole, and the large ones share what room is left."""
        sizes = {key: size(value) for key, value in fields.items()}
        left = room - sum(size(key) + 2 for key in fields) - 1
        large = sorted(fields, key=sizes.__getitem__, reverse=True)
        while large and sizes[large[-1]] <= left // len(large):
            left -= sizes[large.pop()]
        alike = len(large) > 20  # a map of records, which is cut as a list is
        if large and (alike or left // len(large) < _MIN_SHARE):
            return self._entries(fields, room, path)
        cut = {}
        for count, key in reversed(list(enumerate(large, 1))):
            cut[key] = self.fit(fields[key], left // count, (*path, key))
            left -= size(cut[key])
        return fields | cut

    def _entries(self, fields: dict[str, Any], room: int, path: Path) -> dict[str, Any]:
        marks = {CUT_MARK: None} if self._needs_mark(path) else {}
        room -= _MARK_ROOM * len(marks)
        pairs = list(fields.items())
        kept = dict(pairs[: _count_fitting(pairs, room - 1)])
        key, value = pairs[0]
        if not kept and (left := room - size(key) - 3) >= _MIN_SHARE:
            kept = {key: self.fit(value, left, (*path, key))}
        self.notes.append(f"{place(path)} shows the first {len(kept):,} of {len(fields):,} fields")
        return kept | marks if len(kept) < len(fields) else kept

    def _needs_mark(self, path: Path) -> bool:
        return self._is_in_record(path) or bool(self._writers and self._writers.can_take(str(path[-1])))

    def _is_in_record(self, path: Path) -> bool:
        """False for the rows of a list reply: the reply itself, or what stands in it beside nothing but paging."""
        value, name = self._reply, "data"
        if value is None:
            return False
        for step in path[1:]:
            if isinstance(step, int) or not all(key == step or _ABOUT_ROWS.search(str(key)) for key in value):
                return True
            value, name = value[step], step
        if isinstance(value, list) and _ROWS_NAME.fullmatch(name):
            return False
        return not all(isinstance(row, dict) for row in (value.values() if isinstance(value, dict) else value))


def _count_fitting(items: list[Any], room: int) -> int:
    for count, item in enumerate(items):
        if (room := room - size(item) - 1) < 0:
            return count
    return len(items)
