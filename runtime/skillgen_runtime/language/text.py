"""Sentences of plain text, and text cut to a length."""

import re

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")


def split_sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text) if sentence]


def headline(description: str) -> str:
    """The first sentence, without its full stop."""
    return description.partition(". ")[0].partition("。")[0].removesuffix(".")


def clip(text: str, length: int) -> str:
    """The first `length` characters, and an ellipsis if there were more."""
    return text if len(text) <= length else f"{text[:length]}…"
