"""JSON records under keys, each changed atomically. A record with an `until` time is forgotten then."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from skillgen_runtime.common import jsonio
from skillgen_runtime.common.flow import Flow, blocking
from skillgen_runtime.state.backend import StateError, Store
from skillgen_runtime.state.sqlite import SqliteStore

Record = dict[str, Any]
T = TypeVar("T")
Edit = Callable[[Record | None], tuple[Record | None, T]]
"""Is given the record as it stands, and returns what it is to become and an answer. It may be run several times."""

_MAX_TRIES = 500
_RETRY_SECONDS = 2
_LOCAL_PREFIXES = ("breaker:", "continuation:", "limit:", "usage:")


class State:
    """Records in a store. Nothing is opened until it is needed, so a store that is down does not stop `load`.

    `prepare` checks the store's format before its first use, and says whether it was ever upgraded. A state without
    one is private to this process. `local` keeps the records that reads change, in this state's place.
    """

    def __init__(
        self, store: Store | None = None, prepare: Callable[[], bool] | None = None, local: "State | None" = None
    ) -> None:
        self._store, self._prepare, self._local = store or SqliteStore(""), prepare, local
        self._private, self._down_until = prepare is None, 0.0
        self._upgraded, self._opening = False, threading.Lock()
        self._key_locks = [threading.Lock() for _ in range(32)]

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
        """Edits a record. An `essential` change is on disk on return; others are not tried while the store is down."""
        if self._local and key.startswith(_LOCAL_PREFIXES):
            return self._local.change(key, edit, essential=essential)
        if essential:
            return self._change(key, edit, durable=True)
        with self._key_locks[hash(key) % len(self._key_locks)]:  # so that only processes race for a key
            if time.monotonic() < self._down_until:
                raise StateError("It failed a moment ago.")
            return self._change(key, edit, durable=False)

    def changing(self, key: str, edit: Edit[T], *, essential: bool) -> Flow[T]:
        """Does what `change` does, without blocking an event loop."""
        if self._private or (self._local and key.startswith(_LOCAL_PREFIXES)):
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
            self._down_until = time.monotonic() + _RETRY_SECONDS
            raise

    def _check_format(self) -> None:
        if self._prepare is not None:
            with self._opening:
                if self._prepare is not None:  # unless another thread did it meanwhile
                    self._upgraded, self._prepare = self._prepare(), None


def _record(text: str) -> Record:
    try:
        return dict(jsonio.loads(text))
    except (ValueError, TypeError):
        raise StateError("One of its records is damaged.") from None
