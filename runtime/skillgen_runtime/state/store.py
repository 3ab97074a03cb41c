"""JSON records under keys, each changed atomically. A record with an `until` time is forgotten then."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Protocol, TypeVar

from skillgen_runtime.common import jsonio
from skillgen_runtime.common.errors import LoadError
from skillgen_runtime.common.flow import Flow, blocking

FORMAT = 2
UPGRADED = "upgraded"
Record = dict[str, Any]
T = TypeVar("T")
Edit = Callable[[Record | None], tuple[Record | None, T]]
"""Is given the record as it stands, and returns what it is to become and an answer. It may be run several times."""

_MAX_TRIES = 500
_REST_SECONDS = 2
_IN_MEMORY = (":memory:", "sqlite:///:memory:")
_LOCAL = ("breaker:", "continuation:", "limit:", "usage:")


class StateError(Exception):
    """The state store cannot be used. The message never holds its password."""


class Store(Protocol):
    """Each method raises StateError."""

    def get(self, key: str) -> str | None: ...

    def swap(self, key: str, old: str | None, new: str | None, until: float | None, *, durable: bool) -> bool: ...

    def scan(self, prefix: str) -> Iterable[tuple[str, str]]: ...

    def purge(self) -> None:
        """Leaves no trace of what was deleted or replaced."""

    def close(self) -> None: ...


class State:
    """Nothing is opened until it is needed, so a store that is down does not stop `load`.

    `local` keeps what reads change in its place. `earlier` finds files whose writes it takes over, and
    `remedy` is what to tell a user who cannot open it.
    """

    def __init__(
        self,
        location: str | os.PathLike[str] | None = None,
        *,
        local: "State | None" = None,
        earlier: Callable[[], Iterable[Path]] = tuple,
        remedy: str = "",
    ) -> None:
        self._store, self._private = _store_at(location), str(location or ":memory:") in _IN_MEMORY
        self._local, self._earlier, self._remedy = local, earlier, remedy
        self._checked, self._down_until = self._private, 0.0
        self._upgraded, self._opening = False, threading.Lock()
        self._turns = [threading.Lock() for _ in range(32)]

    @property
    def shared(self) -> bool:
        """Whether other processes can see its breakers, limits and counts."""
        return not (self._private or self._local)

    @property
    def upgraded(self) -> bool:
        """Whether it may hold records of format 1."""
        self._check_format()
        return self._upgraded

    def get(self, key: str) -> Record | None:
        return self.change(key, lambda record: (record, record), essential=True)

    def change(self, key: str, edit: Edit[T], *, essential: bool) -> T:
        """An `essential` change is on disk when this returns. The others are not even tried while the store is down."""
        if self._local and key.startswith(_LOCAL):
            return self._local.change(key, edit, essential=essential)
        if essential:
            return self._change(key, edit, durable=True)
        with self._turns[hash(key) % len(self._turns)]:  # so that only processes race for a key, not threads too
            if time.monotonic() < self._down_until:
                raise StateError("It failed a moment ago.")
            return self._change(key, edit, durable=False)

    def changing(self, key: str, edit: Edit[T], *, essential: bool) -> Flow[T]:
        """`change`, for a step."""
        if self._private or (self._local and key.startswith(_LOCAL)):
            return self.change(key, edit, essential=essential)
        return (yield from blocking(lambda: self.change(key, edit, essential=essential)))

    def scan(self, prefix: str) -> Iterable[tuple[str, Record]]:
        self._check_format()
        return ((key, _record(text)) for key, text in self._store.scan(prefix))

    def close(self) -> None:
        if not self._private:  # closing that would forget it, and a closed set of skills can still be called
            self._store.close()

    def _change(self, key: str, edit: Edit[T], *, durable: bool) -> T:
        try:
            self._check_format()
            for _ in range(_MAX_TRIES):
                old = self._store.get(key)
                record, answer = edit(_record(old) if old else None)
                new = None if record is None else jsonio.dumps(record, ensure_ascii=True)
                if new == old or self._store.swap(key, old, new, (record or {}).get("until"), durable=durable):
                    return answer
            raise StateError("Too many callers are changing one record.")
        except StateError as error:
            if time.monotonic() >= self._down_until:
                logging.getLogger("skillgen").warning("The state store cannot be used. %s", error)
            self._down_until = time.monotonic() + _REST_SECONDS
            raise

    def _check_format(self) -> None:
        if self._checked:
            return
        with self._opening:
            try:
                if not self._checked:
                    self._open()
            except StateError as error:
                raise StateError(f"{error} {self._remedy}".strip()) from None

    def _open(self) -> None:
        from skillgen_runtime.state.upgrade import adopt, upgrade

        unchecked = State()  # the same store, for use while this one is not yet open
        unchecked._store = self._store
        self._store.swap("format", None, str(FORMAT), None, durable=False)
        if (found := self._store.get("format")) == "1":
            upgrade(unchecked)
            self._store.purge()
            self._store.swap("format", found, str(FORMAT), None, durable=True)
        elif found != str(FORMAT):
            raise StateError(f"It has format {str(found)[:20]}, from a newer skillgen. Upgrade to use it.")
        for file in sorted(self._earlier()):
            adopt(unchecked, file)
        self._upgraded, self._checked = bool(unchecked.get(UPGRADED)), True


def _record(text: str) -> Record:
    try:
        return dict(jsonio.loads(text))
    except (ValueError, TypeError):
        raise StateError("One of its records is damaged.") from None


def _store_at(location: str | os.PathLike[str] | None) -> Store:
    if not isinstance(location, str | os.PathLike | None) or location == "":
        raise LoadError("state must be a file's path or a redis:// URL.")
    text = "" if location is None else os.fspath(location)
    if text.startswith(("redis://", "rediss://", "unix://")):
        from skillgen_runtime.state.redis import RedisStore

        return RedisStore(text)
    from skillgen_runtime.state.sqlite import SqliteStore

    if "://" in (path := text.removeprefix("sqlite:///")):
        raise LoadError("state must be a file's path or a redis:// URL.")
    return SqliteStore("" if path == ":memory:" else path)
