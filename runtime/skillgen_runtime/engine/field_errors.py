"""Which fields an API's validation error is about."""

from collections.abc import Iterator
from typing import Any

_FIELD_KEYS = ("field", "param", "pointer", "name")
_NO_FIELD = ("message", "messages", "error", "errors", "errorMessages", "detail", "non_field_errors", "__all__")
_MAX_DEPTH = 8


def field_named(problem: dict[str, Any]) -> str:
    """The field that one problem names, as text or as a list of steps such as FastAPI's `loc`."""
    if isinstance(steps := problem.get("loc"), list):
        return ".".join(map(str, steps[1:] if steps[:1] == ["body"] else steps))
    return next((problem[key] for key in _FIELD_KEYS if isinstance(problem.get(key), str)), "")


def field_problems(data: dict[str, Any]) -> list[str]:
    """The lines of a map from fields to lists of messages, as Django and Rails give. Other data has none."""
    found = list(_messages(data, ()))
    return [] if None in found else [line for line in found if line]


def _messages(data: Any, path: tuple[str, ...]) -> Iterator[str | None]:
    """Yields None for a value that such a map would not hold."""
    if len(path) > _MAX_DEPTH or not isinstance(data, dict | list):
        yield None
    elif isinstance(data, dict):
        for key, item in data.items():
            yield from _messages(item, (*path, key))
    elif data and all(isinstance(item, str) for item in data):
        field = ".".join(step for step in path if step not in _NO_FIELD)
        text = "; ".join(item.removesuffix(".") for item in data)
        yield f"{field}: {text}" if field else text
    else:
        for index, item in enumerate(data):
            yield from _messages(item, (*path, str(index)))
