"""Whether a text is about a skill, by the index that the document alone gives.

A good paraphrase uses words that the document does not, so one text often ranks its own skill low. Several together
point to it clearly. A text therefore passes when it is plainly about the skill, or when it is not plainly about
something else and the texts around it agree on the skill.
"""

import math
import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from skillgen_runtime.language.terms import stem, words
from skillgen_runtime.language.words import wordset
from skillgen_runtime.routing.embedder import Embedder
from skillgen_runtime.routing.entries import SearchEntry
from skillgen_runtime.routing.index import WEIGHTS, Index, Scores, best_of


class _Bars(NamedTuple):
    """The least evidence: for any text, for a sentence or a group of texts, for a text that stands alone,
    and for what a sentence adds to the skill's name.
    """

    faint: float
    fair: float
    plain: float
    added: float


# Between what strong drafts score and what filler, gibberish and other operations' drafts do.
_BARS = {"hybrid": _Bars(1.8, 4.2, 7.5, 3), "lexical": _Bars(0, 1.3, 4.5, 0), "characters": _Bars(0.5, 2.5, 6.0, 0)}
_TOGETHER_GAP, _SENTENCE_GAP, _TEXT_GAP = 1.4, 4.2, 4.8
_SMALL_SET = 60
_PADDING = 3  # fewer words than this, or fewer texts, show nothing
FILLER = {
    stem(word)
    for word in wordset(
        "skill tool operation endpoint api function call request perform action task data information info detail "
        "thing something anything stuff help handle process run execute relevant appropriate useful needed case "
        "example sample test string text value placeholder get show wants needs asks someone person "
        "paraphrase"
    )
}


class _Reading(NamedTuple):
    """`scores` adds to `evidence` whether the skill does what the text's verb asks."""

    evidence: Scores
    scores: Scores
    bars: _Bars


class Relevance:
    def __init__(self, entries: Sequence[SearchEntry], embedder: Embedder | None) -> None:
        self._index, self._names = Index(entries, embedder), [entry.name for entry in entries]
        self._numbers = {name: number for number, name in enumerate(self._names)}
        self._slack = 0.6 * math.log(max(1, len(entries) / _SMALL_SET))  # among more skills, one wins by chance
        self._lock = threading.Lock()
        self._read = lru_cache(maxsize=512)(self._reading)

    def _reading(self, text: str) -> _Reading | None:
        with self._lock:
            ranking = self._index.rank(text)
        if ranking is None:
            return None
        evidence = np.sum([ranking.parts[name] for name in WEIGHTS[ranking.mode] if name != "unasked"], axis=0)
        return _Reading(evidence, evidence + ranking.parts["intent"], _BARS[ranking.mode])

    def nearest(self, name: str, text: str, most: int) -> list[str]:
        reading = self._read(text)
        best = best_of(reading.scores, most + 1) if reading else []
        return [self._names[number] for number in best if self._names[number] != name][:most]

    def score(self, name: str, text: str) -> float:
        reading = self._read(text)
        return float(reading.scores[self._numbers[name]]) if reading else -math.inf

    def agree(self, name: str, texts: Sequence[str]) -> bool:
        readings = [reading for text in texts if says_something(text) and (reading := self._read(text))]
        if len(readings) < 2:
            return False
        own, scores = self._numbers[name], np.mean([reading.evidence for reading in readings], axis=0)
        enough = np.mean([reading.evidence[own] - reading.bars.fair for reading in readings]) >= 0
        return bool(enough and scores.max() - scores[own] <= _TOGETHER_GAP + self._slack)

    def doubt(self, name: str, text: str, *, backed: bool, sentence: bool = False) -> str | None:
        """Why the text is not taken to be about the skill. `backed`: the texts around it agree on the skill."""
        reading, own = self._read(text), self._numbers[name]
        if reading is None or not says_something(text):
            return "says nothing in particular"
        gap, evidence = reading.scores.max() - reading.scores[own], reading.evidence[own]
        least = reading.bars.plain if not backed else reading.bars.fair if sentence else reading.bars.faint
        most_gap = 0 if not backed else (_SENTENCE_GAP if sentence else _TEXT_GAP) + self._slack
        best = int(reading.scores.argmax())
        if gap > most_gap and reading.evidence[best] >= reading.bars.plain:
            return f"fits {self._names[best]} better than {name}"
        return f"is not clearly about {name}" if evidence < least or gap > most_gap else None

    def padded(self, name: str, sentence: str, texts: Sequence[str]) -> set[str]:
        """Those that rank well only by repeating the skill's name or summary, beside words unrelated to it."""
        own = self._numbers[name]
        entry = self._index.entries[own]
        title = set(map(stem, words(f"{entry.headline} {entry.name}")))
        rests: dict[str, _Reading] = {}
        telling = []
        for text in (sentence, *texts):
            parts = text.replace(entry.headline.rstrip(".。") or name, " ").split()
            rest = " ".join(part for part in parts if not words(part) or not set(map(stem, words(part))) <= title)
            if len(words(rest)) < len(words(text)) and (reading := self._read(rest)):
                rests[text] = reading
                telling += [text] if len(words(rest)) >= _PADDING else []
        margins = [rests[text].evidence[own] - rests[text].bars.faint for text in telling]
        if len(margins) >= _PADDING and sum(margins) <= 0:
            return {text for text, found in rests.items() if found.evidence[own] < found.bars.fair}
        alone = sentence in telling and rests[sentence].evidence[own] < rests[sentence].bars.added
        return {sentence} if alone else set()

    def touches(self, name: str, text: str) -> bool:
        """The low bar, for a phrase too short to judge better."""
        reading = self._read(text)
        return reading is not None and bool(reading.evidence[self._numbers[name]] >= reading.bars.faint)


def says_something(text: str) -> bool:
    return not set(map(stem, words(text))) <= FILLER | {"user"}
