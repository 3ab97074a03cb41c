"""State in a SQLite file, which the processes of one machine can share."""

import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from skillgen_runtime.state.backend import StateError

_BUSY_SECONDS, _SWEEP_SECONDS, _FOREVER = 5, 60, 1e300
_TABLES = """
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS records (key TEXT PRIMARY KEY, value TEXT NOT NULL, until REAL NOT NULL);
CREATE INDEX IF NOT EXISTS expiry ON records (until);
"""
_INSERT = """INSERT INTO records VALUES (:key, :new, :until)
ON CONFLICT (key) DO UPDATE SET value = :new, until = :until WHERE until <= :now"""
_UPDATE = "UPDATE records SET value = :new, until = :until WHERE key = :key AND value = :old"
_DELETE = "DELETE FROM records WHERE key = :key AND value = :old"


class SqliteStore:
    """A store in one file. With no path it is private, in memory, and spills to a temporary file as it grows."""

    def __init__(self, path: str) -> None:
        self._path = os.path.abspath(os.path.expanduser(path)) if path else ""
        self._lock = threading.Lock()
        self._connections: dict[int, sqlite3.Connection] = {}  # by process, since one must not cross a fork
        self._swept = 0.0
        weakref.finalize(self, _close_own, self._connections)

    def get(self, key: str) -> str | None:
        with self._connected() as database:
            found = database.execute("SELECT value FROM records WHERE key = ? AND until > ?", (key, time.time()))
            return next((str(value) for (value,) in found.fetchall()), None)

    def swap(self, key: str, old: str | None, new: str | None, until: float | None, *, durable: bool) -> bool:
        values = {"key": key, "old": old, "new": new, "until": until or _FOREVER, "now": (now := time.time())}
        with self._connected() as database:
            if self._path:
                database.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            if now > self._swept + _SWEEP_SECONDS:
                self._swept = now
                database.execute("DELETE FROM records WHERE until <= ?", (now,))
            return (
                database.execute(_INSERT if old is None else _DELETE if new is None else _UPDATE, values).rowcount > 0
            )

    def scan(self, prefix: str) -> Iterator[tuple[str, str]]:
        query = "SELECT key, value FROM records WHERE key > ? AND key < ? AND until > ? ORDER BY key LIMIT 200"
        after = prefix
        while True:
            with self._connected() as database:
                rows = database.execute(query, (after, f"{prefix}\U0010ffff", time.time())).fetchall()
            if not rows:
                return
            yield from rows
            after = rows[-1][0]

    def purge(self) -> None:
        with self._connected() as database:
            database.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")

    def close(self) -> None:
        with self._lock:
            _close_own(self._connections)

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        if not self._lock.acquire(timeout=_BUSY_SECONDS):
            raise StateError(f"{self._path}: it is locked.")
        try:
            if os.getpid() not in self._connections:
                self._connections[os.getpid()] = self._connect()
            yield self._connections[os.getpid()]
        except (sqlite3.Error, OSError) as error:
            raise StateError(f"{self._path or 'In memory'}: {getattr(error, 'strerror', error)}.") from None
        finally:
            self._lock.release()

    def _connect(self) -> sqlite3.Connection:
        if self._path and not os.path.exists(self._path):  # it holds replies, so it is its owner's alone
            Path(self._path).parent.mkdir(parents=True, exist_ok=True)
            Path(self._path).touch(0o600)
        database = sqlite3.connect(self._path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        give_up = time.monotonic() + _BUSY_SECONDS
        while True:
            try:
                database.executescript(f"PRAGMA journal_mode = {'WAL' if self._path else 'MEMORY'}; {_TABLES}")
                return database
            except sqlite3.Error as error:  # the change to WAL does not wait for a lock as other statements do
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > give_up:
                    database.close()
                    raise
                time.sleep(0.01)


def _close_own(connections: dict[int, sqlite3.Connection]) -> None:
    if database := connections.pop(os.getpid(), None):
        database.close()
