"""Short, stable digests of values."""

import hashlib
from typing import Any

from skillgen_runtime.common import jsonio


def digest(*parts: Any) -> str:
    return hashlib.sha256(jsonio.dumps(parts, sort_keys=True).encode(errors="backslashreplace")).hexdigest()[:32]


def short_digest(data: str | bytes) -> str:
    return hashlib.sha256(data.encode(errors="replace") if isinstance(data, str) else data).hexdigest()[:16]
