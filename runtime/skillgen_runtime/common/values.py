"""Walking a JSON value."""

from collections.abc import Callable, Iterator
from typing import Any


def leaves(value: Any) -> Iterator[Any]:
    """Yields everything in the value that is not an object or an array."""
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


def unless_equal(copy: Any, original: Any) -> Any:
    """Returns the original in place of an equal copy, so that a large value takes memory only where it changes."""
    return original if copy == original else copy


def map_leaves(value: Any, change: Callable[[Any], Any]) -> Any:
    """Returns a copy in which everything but dicts and lists has gone through `change`."""
    if isinstance(value, dict):
        return {key: map_leaves(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_leaves(item, change) for item in value]
    return change(value)
