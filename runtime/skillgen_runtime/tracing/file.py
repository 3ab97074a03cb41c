"""A trace file, which any number of threads and processes append to."""

import glob
import logging
import os
import threading
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from datetime import UTC, datetime
from pathlib import Path

from skillgen_runtime.common.errors import LoadError
from skillgen_runtime.common.keys import KEY_BYTES, stored_key
from skillgen_runtime.common.lines import open_for_lines, write_line


@dataclass(frozen=True)
class Trace:
    """Where a trace goes, and what it keeps.

    A file is rotated at `file_bytes`, and the oldest go once the rotated ones hold over `kept_bytes`. Arguments and
    replies are kept up to `reply_bytes` each. `personal` keeps personal values; secrets are masked regardless.
    """

    path: str | os.PathLike[str]
    _: KW_ONLY
    file_bytes: int = 100_000_000
    kept_bytes: int = 1_000_000_000
    reply_bytes: int = 16_000
    personal: bool = False


def rotated(path: Path) -> list[Path]:
    """The rotated files of a trace, oldest first."""
    return sorted(path.parent.glob(f"{glob.escape(path.name)}.{'[0-9]' * 8}T*Z-[0-9]*"))


class TraceFile:
    """Appends each line in one write, so lines never mix, and rotates by renaming, which needs no lock."""

    def __init__(self, trace: Trace) -> None:
        self._trace, self._lock, self._failing = trace, threading.Lock(), False
        self._descriptor: int | None = None
        self._own_end = -1
        if not isinstance(trace.path, str | os.PathLike):
            raise LoadError("trace must be a file's path or a Trace.")
        if not all(isinstance(n, int) and n >= 0 for n in (trace.file_bytes, trace.kept_bytes, trace.reply_bytes)):
            raise LoadError("A trace's sizes must be whole numbers of bytes.")
        self._path = os.path.abspath(os.path.expanduser(trace.path))
        try:
            self._open()
        except OSError as error:
            if isinstance(error, IsADirectoryError | NotADirectoryError | FileExistsError | PermissionError):
                raise LoadError(f"The trace file {trace.path} cannot be written: {error.strerror}.") from None

    def write(self, line: bytes) -> None:
        """Appends a line. One that cannot be written is lost, and the first of a run of them is logged."""
        with self._lock:
            try:
                descriptor, size = self._current()
                write_line(descriptor, line, after_whole_line=size == self._own_end)
                self._own_end = size + len(line)
                self._failing = False
            except OSError as error:
                if not self._failing:
                    logging.getLogger("skillgen").warning("The trace is losing records: %s.", error.strerror)
                self._failing, self._own_end = True, -1

    def user_key(self) -> bytes:
        """The key for users' pseudonyms. It lies beside the file, or is this process's own where it cannot."""
        file = Path(self._path).resolve()
        with suppress(OSError):
            if file.is_file() or not os.path.exists(self._path):  # and not a pipe or a device
                return stored_key(file.with_name(f".{file.name}.key"))
        return os.urandom(KEY_BYTES)

    def close(self) -> None:
        with self._lock:
            self._close()

    def __del__(self) -> None:
        self._close()

    def _current(self) -> tuple[int, int]:
        """The file and its size. Another process, or logrotate, may have moved it."""
        with suppress(FileNotFoundError):
            found = os.stat(self._path)
            if self._descriptor is not None and found.st_ino == self._inode:
                if found.st_size <= self._trace.file_bytes:
                    return self._descriptor, found.st_size
                self._rotate()
        self._own_end = -1
        return self._open(), 0

    def _open(self) -> int:
        self._close()
        os.makedirs(os.path.dirname(self._path), exist_ok=True)
        self._descriptor = open_for_lines(self._path)
        self._inode: int = os.fstat(self._descriptor).st_ino
        return self._descriptor

    def _close(self) -> None:
        descriptor, self._descriptor = self._descriptor, None
        if descriptor is not None:
            with suppress(OSError):
                os.close(descriptor)

    def _rotate(self) -> None:
        """Renames the file and deletes the oldest. If two processes both do it, there is one more small file."""
        self._close()
        with suppress(OSError):
            os.rename(self._path, f"{self._path}.{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}-{os.getpid()}")
            kept = 0
            for file in reversed(rotated(Path(self._path))):
                if (kept := kept + file.stat().st_size) > self._trace.kept_bytes:
                    file.unlink()
