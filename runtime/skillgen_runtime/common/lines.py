"""Appending lines to a file that processes share, and in which a full disk may have left half a line."""

import errno
import os
import sys
from contextlib import suppress

if sys.platform != "win32":
    import fcntl

_FLAGS = os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)


def open_for_lines(path: str | os.PathLike[str]) -> int:
    """Opens a file for `write_line`. A new file is its owner's alone. Raises OSError."""
    readable = not os.path.exists(path) or (os.path.isfile(path) and os.access(path, os.R_OK))
    return os.open(path, _FLAGS | (os.O_RDWR if readable else os.O_WRONLY), 0o600)


def write_line(descriptor: int, line: bytes, *, after_whole_line: bool = False) -> None:
    """Add `line`, which ends in a newline, on a line of its own. Raises OSError unless all of it was written.

    Threads that share one descriptor must take turns. `after_whole_line` spares the look at the file's end.
    """
    _set_lock(descriptor, held=True)
    try:
        data = b"\n" + line if not after_whole_line and _ends_in_mid_line(descriptor) else line
        if os.write(descriptor, data) < len(data):
            raise OSError(errno.ENOSPC, "only a part of a line was written")
    finally:
        _set_lock(descriptor, held=False)


def append_line(path: str | os.PathLike[str], line: bytes) -> None:
    """Opens the file anew for each line, so that a rotated file is followed."""
    descriptor = open_for_lines(path)
    try:
        write_line(descriptor, line)
    finally:
        os.close(descriptor)


def _set_lock(descriptor: int, *, held: bool) -> None:
    """Keeps other processes from writing between our look at the file's end and our own write."""
    if sys.platform != "win32":
        with suppress(OSError):  # some file systems have no locks
            fcntl.flock(descriptor, fcntl.LOCK_EX if held else fcntl.LOCK_UN)


def _ends_in_mid_line(descriptor: int) -> bool:
    try:
        os.lseek(descriptor, -1, os.SEEK_END)
        return os.read(descriptor, 1) != b"\n"
    except OSError:  # it is empty, or cannot be read back
        return False
