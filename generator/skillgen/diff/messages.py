"""Values and texts as they stand in a message: short, on one line, and with nothing that a terminal would act on."""

import json
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from os.path import commonprefix
from typing import Any

from skillgen.diff.model import Change, Severity
from skillgen.plan.wording.phrases import series
from skillgen.support.diagnostics import printable
from skillgen.support.prose import clip
from skillgen_runtime.language.text import split_sentences

_MAX_LISTED = 8
_CONTEXT_WORDS = 3


def shown(value: Any, limit: int = 80) -> str:
    return clip(printable(json.dumps(value, ensure_ascii=False)), limit)


def listed(words: Iterable[str], last: str = "and") -> str:
    found = list(words)
    if len(found) > _MAX_LISTED:
        found[_MAX_LISTED - 1 :] = [f"{len(found) - _MAX_LISTED + 1} more"]
    return series(found, last, "en")


def reworded(before: str, after: str) -> str:
    """The sentences that changed, and of those only the words around the change."""
    old, new = split_sentences(before), split_sentences(after)
    edits = [edit for edit in SequenceMatcher(None, old, new).get_opcodes() if edit[0] != "equal"]
    phrases = [_edit(" ".join(old[a:b]).split(), " ".join(new[c:d]).split()) for _, a, b, c, d in edits]
    return "; ".join(phrases[:3]) + ("; and more" if phrases[3:] else "")


def text_change(kind: str, what: str, before: str, after: str, severity: Severity = "review") -> Iterator[Change]:
    """The change from one text to another, if they differ."""
    if before != after:
        yield Change("", "", severity, kind, f"The {what} changed: {reworded(before, after)}.", before, after)


def _edit(old: list[str], new: list[str]) -> str:
    if not old or not new:
        return f"{'adds' if new else 'drops'} {_quoted(' '.join(old + new))}"
    start = len(commonprefix([old, new]))
    end = len(commonprefix([old[start:][::-1], new[start:][::-1]]))
    start, end = max(0, start - _CONTEXT_WORDS), max(0, end - _CONTEXT_WORDS)
    was, now = ("…" * bool(start) + " ".join(one[start : len(one) - end]) + "…" * bool(end) for one in (old, new))
    return f"{_quoted(was)} is now {_quoted(now)}"


def _quoted(text: str) -> str:
    return f'"{printable(clip(text, 160))}"'
