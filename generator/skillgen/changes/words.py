"""Values and places as they stand in a message: short, on one line, and with nothing that a terminal would act on."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from skillgen.plan.text import clip
from skillgen.spec.diagnostics import printable

_MOST_LISTED = 8


def shown(value: Any, most: int = 80) -> str:
    return clip(printable(json.dumps(value, ensure_ascii=False)), most)


def listed(words: Iterable[str], last: str = "and") -> str:
    found = list(words)
    if len(found) > _MOST_LISTED:
        found[_MOST_LISTED - 1 :] = [f"{len(found) - _MOST_LISTED + 1} more"]
    return f"{', '.join(found[:-1])} {last} {found[-1]}" if len(found) > 1 else "".join(found)


def place(steps: Sequence[str]) -> str:
    """Steps are written as they join: `.name`, `[]`, `.*` or `(type=card)`."""
    return "".join(steps).removeprefix(".")


def reworded(before: str, after: str, most: int = 120) -> str:
    """The part of a text that changed."""
    old, new = before.split(), after.split()
    start = next(
        (n for n, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]), min(len(old), len(new))
    )
    end = 0
    while end < min(len(old), len(new)) - start and old[-1 - end] == new[-1 - end]:
        end += 1

    def cut(words: list[str], around: int) -> str:
        return shown(clip(" ".join(words[max(0, start - around) : len(words) - end + around]), most), most + 20)

    if len(old) == start + end:
        return f"adds {cut(new, 0)}"
    return f"drops {cut(old, 0)}" if len(new) == start + end else f"{cut(old, 2)} is now {cut(new, 2)}"
