"""The records in a reply: where its rows are, what identifies a record, and leaving fields out of one."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from skillgen_runtime.contract.view.truncation import CUT_MARK, size
from skillgen_runtime.language import snake

TRIM_KEY, TRIM_VALUE = "…", "cut"  # short, since every row may carry it
SHORT_TEXT = 80  # characters
SMALL_OBJECT = 4  # fields

Field = tuple[str, ...]
"""The keys that lead to a value, through any lists."""
Unwanted = Callable[[Field, dict[str, Any]], bool]
"""Whether to leave out a field, given the object that holds it."""

_IDS = ("id", "uuid", "guid", "uid", "sid", "gid", "arn", "iid", "number", "key", "sha")
_LABELS = ("login", "username", "name", "title", "subject", "summary", "display_name", "slug", "label", "email", "code")
_MAX_ROWS_DEPTH = 4
# Objects that hold a record's own fields, and not those of another thing.
_WRAPPERS = ("attributes", "fields", "properties", "node", "source", "data", "metadata", "spec", "snippet")
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d\S*")
_BOOKKEEPING = re.compile(r"(.*_)?(created?|updated?|modified)(_.*)?")


@lru_cache(maxsize=4096)
def plain_key(key: Any) -> str:
    return snake(str(key)).strip("_")


def ids_of(record: dict[str, Any]) -> list[str]:
    return [key for key in record if plain_key(key) in _IDS]


def label_of(record: dict[str, Any]) -> str | None:
    """The key of the name that a person knows the record by."""
    named = {plain_key(key): key for key, value in record.items() if value and isinstance(value, str)}
    return next((named[name] for name in _LABELS if name in named), None)


def is_record(value: Any) -> bool:
    """Whether it is one thing with an id or a name. An envelope's `code` is neither."""
    if not isinstance(value, dict) or "jsonrpc" in value:
        return False
    names = [plain_key(key) for key in (*ids_of(value), label_of(value) or "")]
    return any(name not in ("", "code", "number") for name in names)


def is_link(value: Any) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"(https?|git|ssh)://\S+|git@\S+", value))


def is_empty(field: Field, holder: dict[str, Any]) -> bool:
    return holder[field[-1]] in (None, "", [], {})


def is_bookkeeping(key: str, value: Any) -> bool:
    """Whether it tells when the record was made or changed."""
    return isinstance(value, str) and bool(_TIMESTAMP.fullmatch(value) and _BOOKKEEPING.fullmatch(plain_key(key)))


def cells(record: dict[str, Any], place: Field = ()) -> Iterator[tuple[Field, Any]]:
    """A record's own fields. Where it has no id or name, those of the objects in it count as its own."""
    is_holder = not place and not is_record(record)
    for key, value in record.items():
        if value and isinstance(value, dict) and (is_holder or plain_key(key) in _WRAPPERS):
            yield from cells(value, (*place, key))
        elif key != TRIM_KEY:
            yield (*place, key), value


def is_nested(field: Field, columns: set[Field]) -> bool:
    return any(field[:end] in columns for end in range(1, len(field)))


def shortened(value: Any) -> Any:
    """The value with only the start of each long text."""
    if isinstance(value, list):
        return list(map(shortened, value))
    if isinstance(value, dict):
        return {key: shortened(item) for key, item in value.items()}
    if isinstance(value, str) and len(value) > 2 * SHORT_TEXT and not is_link(value):
        return f"{value[:SHORT_TEXT]}…{CUT_MARK}"
    return value


def find_rows(data: Any) -> Field | None:
    """The place of the largest list of objects, if there is one."""
    found = dict(_lists(data, ()))
    return max(found, key=lambda place: size(found[place])) if len(found) > 1 else next(iter(found), None)


def _lists(value: Any, place: Field) -> Iterator[tuple[Field, list[Any]]]:
    if isinstance(value, list) and value and all(isinstance(row, dict) for row in value):
        yield place, value
    elif isinstance(value, dict) and len(place) < _MAX_ROWS_DEPTH:
        for key, item in value.items():
            yield from _lists(item, (*place, key))


def along(data: Any, place: Field) -> list[Any]:
    """The data, and each value on the way to a place in it."""
    values = [data]
    for key in place:
        values.append(values[-1][key])
    return values


def replaced(data: Any, place: Field, value: Any) -> Any:
    return data | {place[0]: replaced(data[place[0]], place[1:], value)} if place else value


def prune(value: Any, unwanted: Unwanted, place: Field = ()) -> Any:
    """The value without the unwanted fields. Each object that lost one gets the mark, and so cannot be written back."""
    if isinstance(value, list):
        return [prune(item, unwanted, place) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {
        key: prune(item, unwanted, (*place, key)) for key, item in value.items() if not unwanted((*place, key), value)
    }
    kept = {key: item for key, item in kept.items() if item != {TRIM_KEY: TRIM_VALUE}}
    return kept if len(kept) == len(value) else kept | {TRIM_KEY: TRIM_VALUE}
