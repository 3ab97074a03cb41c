"""Idempotency keys, by which an API knows a repeated write."""

import re

KEY_NAMES = re.compile(
    r"\w*idempoten(cy|t|ce)(key|token|id)?|repeatabilityrequestid"
    r"|(?P<doubtful>\w*(request(id|token|key)|clienttoken|unique(id|key|token)))"
)
"""In lower case and without punctuation. A `doubtful` name is a key only if its description says so."""


def shorten_key(key: str, length: int) -> str:
    return key if length >= len(key) else key.replace("-", "")[:length]
