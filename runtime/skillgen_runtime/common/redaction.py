"""Taking known secrets out of text and JSON values."""

import re
from collections.abc import Iterable
from typing import Any

from skillgen_runtime.common.values import unless_equal

MASK = "***"
MIN_SECRET_LENGTH = 4  # masking less would only garble the text
MIN_LENGTH_INSIDE_A_WORD = 8


def redact(value: Any, secrets: Iterable[str]) -> Any:
    """Returns the value with each of these texts masked wherever it stands, in keys too."""
    known = sorted((one for one in secrets if len(one) >= MIN_SECRET_LENGTH), key=len, reverse=True)
    return replace_texts(value, dict.fromkeys(known, MASK)) if known else value


def replace_texts(value: Any, texts: dict[str, str]) -> Any:
    """Replaces each text throughout the value. A short one is replaced only as a whole word."""
    if isinstance(value, dict):
        fields = {replace_texts(key, texts): replace_texts(item, texts) for key, item in value.items()}
        return unless_equal(fields, value)
    if isinstance(value, list):
        return unless_equal([replace_texts(item, texts) for item in value], value)
    for old, new in texts.items() if isinstance(value, str) else ():
        if len(old) >= MIN_LENGTH_INSIDE_A_WORD:
            value = value.replace(old, new)
        elif old in value:  # the password "admin" is not in is_admin
            value = re.sub(rf"(?<!\w){re.escape(old)}(?!\w)", new, value, flags=re.ASCII)
    return value
