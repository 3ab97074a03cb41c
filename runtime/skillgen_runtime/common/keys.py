"""A secret key that processes share through a file."""

import os
from pathlib import Path

KEY_BYTES = 32


def stored_key(file: Path) -> bytes:
    """Reads the key, which is made on first use and readable by its owner alone. Raises OSError.

    Processes that start together may each append a key, and all of them then read the first.
    """
    with open(file, "a+b", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
        if stream.tell() < KEY_BYTES:
            stream.write(os.urandom(KEY_BYTES))
        stream.seek(0)
        return stream.read(KEY_BYTES)
