"""Markdown in which a document's text stays text, cut to fit a forge's limit.

Forges look for mentions, references, links and emoji in rendered text, so escaping does not stop them. Code does.
"""

import difflib
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from skillgen.support.diagnostics import printable

MAX_BYTES = 65_000  # GitHub takes 65,536 characters
_WIDTH = 92  # what a code block shows without scrolling
_MAX_LINES = 40
_FIRST = 3  # items that every section keeps before any gets more
_LETTERS = r"[^\W\d_]+"
_PLAIN = re.compile(rf"(?![a-fA-F]{{7}})(?:{_LETTERS}(?:['’-]{_LETTERS})*|\d{{1,6}}(?:[.,]\d{{1,3}})*)|")
_WORD = re.compile(r"(\(?)(.*?)([,.;:)]{0,3})")
_PIECE = re.compile(r"\(?(?:`[^`]+`|\"[^\"]+\"|'[^']+')[,.;:)]{0,3}(?= |$)|\S+")
# A squash merge may copy the body into a commit message, where code protects nothing.
_TRIGGER = re.compile(r"@(?=\w)|(?:[#!]|\bGH-|/(?:issues|pulls?)/)(?=\d)", re.IGNORECASE)


def _line(text: str, limit: int) -> str:
    line = printable(" ".join(text.split()))
    return _TRIGGER.sub("\\g<0>\u200b", line if len(line) <= limit else line[: limit - 1] + "…")


def _ticks(text: str, minimum: int) -> str:
    return "`" * max([minimum, *(len(run) + 1 for run in re.findall("`+", text))])


def _span(line: str) -> str:
    ticks, pad = _ticks(line, 1), " " * ("`" in line)
    return f"{ticks}{pad}{line or ' '}{pad}{ticks}"


def code(text: str) -> str:
    return _span(_line(text, 200))


def prose(text: str, limit: int = 400) -> str:
    """A sentence with its ordinary words as they are, and everything else as code."""
    words: list[str] = []
    for piece in _PIECE.findall(_line(text, limit)):
        parts = _WORD.fullmatch(piece)
        assert parts
        opening, word, closing = parts.groups()
        named = words in (["Argument"], ["Output"])  # what follows is a name, even if it is a word such as "to"
        if named or not word or not _PLAIN.fullmatch(word) or (not words and word[0].isdigit()):
            quoted = len(word) > 2 and word[0] == word[-1] and word[0] in "`'\""
            piece = opening + _span(word[1:-1] if quoted else word) + closing if word else _span(piece)
        words.append(piece)
    return " ".join(words)


def difference(before: str, after: str) -> str:
    """Two texts, sentence by sentence, with one unchanged sentence around each change."""
    old, new = (re.split(r"(?<=[.!?]) |(?<=[。！？])", " ".join(text.split())) for text in (before, after))
    lines: list[str] = []
    for group in difflib.SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(1):
        lines += ["  …"] if lines else []
        for action, a, b, c, d in group:
            for mark, sentences in [(" ", old[a:b])] if action == "equal" else [("-", old[a:b]), ("+", new[c:d])]:
                text = _line(" ".join(sentences), 1200)
                lines += (f"{mark} {part}" for part in textwrap.wrap(text, _WIDTH, break_on_hyphens=False))
    shown = "\n".join([*lines[:_MAX_LINES], *["  …"] * (len(lines) > _MAX_LINES)])
    return f"{_ticks(shown, 3)}diff\n{shown}\n{_ticks(shown, 3)}"


class Point(NamedTuple):
    """An item of a list. Neighbours with one subject stand together under it."""

    subject: str
    text: str


def _joined(items: Sequence[str | Point]) -> str:
    lines = []
    for subject, run in groupby(items, lambda item: item.subject if isinstance(item, Point) else None):
        texts = [item.text if isinstance(item, Point) else item for item in run]
        if subject is None:
            lines.append("\n\n".join(texts))
        else:
            lines.append("\n  - ".join([f"- {subject}", *texts]) if texts[1:] else f"- {subject} {texts[0]}")
    return "\n".join(lines)


@dataclass(frozen=True)
class Section:
    """`shown` items stand open and the rest are folded. Of two sections, that of the higher `rank` is cut first."""

    title: str
    items: Sequence[str | Point]
    rank: int
    shown: int = 0

    def render(self, kept: int) -> str:
        def folded(summary: str, *parts: str) -> str:
            return "\n\n".join(filter(None, [f"<details><summary>{summary}</summary>", *parts, "</details>"]))

        items, cut = self.items[:kept], len(self.items) - kept
        note = f"*{cut:,} more left out to fit the size limit.*" if cut else ""
        if not self.shown:
            return folded(f"{self.title} ({len(self.items):,})", _joined(items), note)
        shown = len(items) if len(items) <= self.shown + 2 else self.shown
        rest = folded(f"{len(items) - shown:,} more", _joined(items[shown:])) if items[shown:] else ""
        heading = f"### {self.title} ({len(self.items):,})"
        return "\n\n".join(filter(None, [heading, _joined(items[:shown]), rest, note]))


def fit(parts: Sequence[str | Section]) -> str:
    """The parts in order. Plain ones are always kept, and a section without items is dropped."""
    parts = [part for part in parts if (part.items if isinstance(part, Section) else part)]
    sections = sorted((part for part in parts if isinstance(part, Section)), key=lambda section: section.rank)
    kept = dict.fromkeys(map(id, sections), 0)

    def page() -> str:
        return "\n\n".join(part if isinstance(part, str) else part.render(kept[id(part)]) for part in parts) + "\n"

    room = MAX_BYTES - len(page().encode()) - 80 * len(sections)  # a section may yet gain a fold
    for limit in (_FIRST, None):
        for section in sections:
            for item in section.items[kept[id(section)] : limit]:
                if (size := len(_joined([item]).encode()) + 5) > room:
                    if limit is None:
                        return page()
                    break
                room -= size
                kept[id(section)] += 1
    return page()
