"""Reads values of a document whose author may have written another type than the format asks for."""

from typing import Any

Json = dict[str, Any]


def as_mapping(value: Any) -> Json:
    """The value if it is a mapping, and an empty one otherwise."""
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    """The value if it is a list, and an empty one otherwise."""
    return value if isinstance(value, list) else []


def one_or_many(value: Any) -> list[Any]:
    """A list as it is, and any other value as a list of one."""
    return value if isinstance(value, list) else [value]
