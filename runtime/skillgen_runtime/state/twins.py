"""Finds a write by what it does, whatever its request id.

A list of twins holds the keys of the writes that are under way or unsettled, each under its call's token.
"""

from collections.abc import Iterable, Iterator
from functools import partial

from skillgen_runtime.state.store import Record, State

PREFIX = "twins:"


def mark(state: State, lists: Iterable[str], token: str, key: str) -> None:
    """Adds a write to these lists. Its own record must be there first, or `find` would drop it."""
    for name in lists:
        state.change(name, lambda twins: ((twins or {}) | {token: key}, None), essential=True)


def unmark(state: State, lists: Iterable[str], token: str) -> None:
    for name in lists:
        state.change(name, partial(_without, token), essential=False)


def find(state: State, lists: Iterable[str]) -> Iterator[tuple[str, Record]]:
    """Yields the open writes in these lists. Drops those that have ended, or whose request id was reused."""
    for name in lists:
        for token, key in (state.get(name) or {}).items():
            record = state.get(key)
            if record and record["status"] != "done" and name in record.get("twins", [name]):
                yield key, record
            else:
                state.change(name, partial(_without, token), essential=True)


def _without(token: str, twins: Record | None) -> tuple[Record | None, None]:
    return {other: key for other, key in (twins or {}).items() if other != token} or None, None
