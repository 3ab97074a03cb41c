"""The segments of a path that a value fills."""

import re
from urllib.parse import unquote

_MAX_DECODINGS = 8


def has_stray_segment(text: str) -> bool:
    """Whether a server or a proxy could read one of its segments as empty, '.' or '..'."""
    for _ in range(_MAX_DECODINGS):
        if (decoded := unquote(text)) == text:
            # Windows servers part segments at a backslash too, and Java's drop what follows a semicolon.
            return any(step.partition(";")[0].strip() in ("", ".", "..") for step in re.split(r"[/\\]", text))
        text = decoded
    return True
