"""Short, stable digests."""

import hashlib
from typing import Any

from skillgen_runtime.common import jsonio


def digest(*parts: Any) -> str:
    """A digest of JSON values, whatever the order of their keys."""
    return short_digest(jsonio.dumps(parts, sort_keys=True).encode(errors="backslashreplace"), 32)


def short_digest(data: str | bytes, length: int = 16) -> str:
    """The first hexadecimal digits of the data's SHA-256, which has 64."""
    return hashlib.sha256(data.encode(errors="replace") if isinstance(data, str) else data).hexdigest()[:length]
