"""What a description says of a value's encoding."""

import re

from skillgen_runtime.language.text import split_sentences

BASE64 = re.compile(r"(?i)\bbase[ -]?64")
_IN_DOUBT = re.compile(r"""(?i)\b(or|either|if|when|unless|not|may|can|supported)\b|["'`]base64["'`]""")


def says_base64(description: str) -> bool:
    """Whether the value is always in base64, and not merely may be."""
    sentences = split_sentences(description) if BASE64.search(description) else ()
    return any(BASE64.search(sentence) and not _IN_DOUBT.search(sentence) for sentence in sentences)
