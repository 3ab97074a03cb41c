"""Counts and lists in words, for messages and reports."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def tally(counts: Mapping[Any, int], order: Iterable[str]) -> str:
    """Write the counts that are not zero, as in "2 read, 1 write"."""
    return ", ".join(f"{counts[kind]:,} {kind}" for kind in order if counts[kind])


def listed(names: Sequence[str], limit: int) -> str:
    """Name the first few, and count the rest."""
    return ", ".join(names[:limit]) + (f" and {len(names) - limit:,} more" if len(names) > limit else "")
