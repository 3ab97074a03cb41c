"""A value brought within a size, at whole items where it has any."""

from typing import Any

from pydantic_core import to_json

from skillgen_runtime._fields import place

_LEAST_SHARE = 60  # with less room than this for each field, whole fields are dropped instead
Path = tuple[str | int, ...]


def size(value: Any) -> int:
    """The characters of its compact JSON."""
    return len(to_json(value, fallback=str, bytes_mode="base64").decode())


class Cutter:
    """`notes` says what was left out."""

    def __init__(self) -> None:
        self.notes: list[str] = []

    def fit(self, value: Any, room: int, path: Path = ("data",)) -> Any:
        if not value or not isinstance(value, str | list | dict) or size(value) <= room:
            return value
        if isinstance(value, str):
            return self._text(value, room, path)
        return self._items(value, room, path) if isinstance(value, list) else self._fields(value, room, path)

    def _text(self, text: str, room: int, path: Path) -> str:
        kept = text[: max(0, room - 3)]
        while kept and (over := size(kept) + 1 - room) > 0:  # an escape takes up to six characters
            kept = kept[: -max(1, over // 6)]
        if (end := kept.rfind("\n")) > len(kept) // 2:
            kept = kept[: end + 1]
        self.notes.append(f"{place(path)} shows {len(kept):,} of {len(text):,} characters")
        return f"{kept}…"

    def _items(self, items: list[Any], room: int, path: Path) -> list[Any]:
        count = _leading(items, room - 1)
        if max(count, 1) < len(items):
            self.notes.append(f"{place(path)} shows the first {max(count, 1):,} of {len(items):,} items")
        return items[:count] or [self.fit(items[0], room - 2, (*path, 0))]

    def _fields(self, fields: dict[str, Any], room: int, path: Path) -> dict[str, Any]:
        """Small fields stay whole, and the large ones share what room is left."""
        sizes = {key: size(value) for key, value in fields.items()}
        left = room - sum(size(key) + 2 for key in fields) - 1
        large = sorted(fields, key=sizes.__getitem__, reverse=True)
        while large and sizes[large[-1]] <= left // len(large):
            left -= sizes[large.pop()]
        alike = len(large) > 20  # a map of records, which is cut as a list is
        if large and (alike or left // len(large) < _LEAST_SHARE):
            return self._entries(fields, room, path)
        cut = {}
        for count, key in reversed(list(enumerate(large, 1))):
            cut[key] = self.fit(fields[key], left // count, (*path, key))
            left -= size(cut[key])
        return fields | cut

    def _entries(self, fields: dict[str, Any], room: int, path: Path) -> dict[str, Any]:
        pairs = list(fields.items())
        kept = dict(pairs[: _leading(pairs, room - 1)])
        key, value = pairs[0]
        if not kept and (left := room - size(key) - 3) >= _LEAST_SHARE:
            kept = {key: self.fit(value, left, (*path, key))}
        self.notes.append(f"{place(path)} shows the first {len(kept):,} of {len(fields):,} fields")
        return kept


def _leading(items: list[Any], room: int) -> int:
    for count, item in enumerate(items):
        if (room := room - size(item) - 1) < 0:
            return count
    return len(items)
