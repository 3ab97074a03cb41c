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


class _Thresholds(NamedTuple):
    """The least evidence that a text needs."""

    weak: float  # any text
    medium: float  # a sentence, or a group of texts
    strong: float  # a text that stands alone
    added: float  # what a sentence adds to the skill's name


# Between what strong drafts score and what filler, gibberish and other operations' drafts do.
_THRESHOLDS = {
    "hybrid": _Thresholds(1.8, 4.2, 7.5, 3),
    "lexical": _Thresholds(0, 1.3, 4.5, 0),
    "characters": _Thresholds(0.5, 2.5, 6.0, 0),
}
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


class _TextScores(NamedTuple):
    """A text against every skill. `scores` adds to `evidence` whether the skill does what the text's verb asks."""

    evidence: Scores
    scores: Scores
    needs: _Thresholds


class Relevance:
    def __init__(self, entries: Sequence[SearchEntry], embedder: Embedder | None) -> None:
        self._index, self._names = Index(entries, embedder), [entry.name for entry in entries]
        self._numbers = {name: number for number, name in enumerate(self._names)}
        self._slack = 0.6 * math.log(max(1, len(entries) / _SMALL_SET))  # among more skills, one wins by chance
        self._lock = threading.Lock()
        self._scores = lru_cache(maxsize=512)(self._score_text)

    def _score_text(self, text: str) -> _TextScores | None:
        with self._lock:
            ranking = self._index.rank(text)
        if ranking is None:
            return None
        evidence = np.sum([ranking.parts[name] for name in WEIGHTS[ranking.mode] if name != "unasked"], axis=0)
        return _TextScores(evidence, evidence + ranking.parts["intent"], _THRESHOLDS[ranking.mode])

    def nearest(self, name: str, text: str, limit: int) -> list[str]:
        found = self._scores(text)
        best = best_of(found.scores, limit + 1) if found else []
        return [self._names[number] for number in best if self._names[number] != name][:limit]

    def score(self, name: str, text: str) -> float:
        found = self._scores(text)
        return float(found.scores[self._numbers[name]]) if found else -math.inf

    def agree(self, name: str, texts: Sequence[str]) -> bool:
        """Whether the texts, taken together, point to the skill."""
        scored = [found for text in texts if says_something(text) and (found := self._scores(text))]
        if len(scored) < 2:
            return False
        own, scores = self._numbers[name], np.mean([found.evidence for found in scored], axis=0)
        enough = np.mean([found.evidence[own] - found.needs.medium for found in scored]) >= 0
        return bool(enough and scores.max() - scores[own] <= _TOGETHER_GAP + self._slack)

    def objection(self, name: str, text: str, *, backed: bool, sentence: bool = False) -> str | None:
        """Say why the text is not taken to be about the skill. `backed`: the texts around it agree on the skill."""
        found, own = self._scores(text), self._numbers[name]
        if found is None or not says_something(text):
            return "says nothing in particular"
        gap, evidence = found.scores.max() - found.scores[own], found.evidence[own]
        least = found.needs.strong if not backed else found.needs.medium if sentence else found.needs.weak
        max_gap = 0 if not backed else (_SENTENCE_GAP if sentence else _TEXT_GAP) + self._slack
        best = int(found.scores.argmax())
        if gap > max_gap and found.evidence[best] >= found.needs.strong:
            return f"fits {self._names[best]} better than {name}"
        return f"is not clearly about {name}" if evidence < least or gap > max_gap else None

    def padded(self, name: str, sentence: str, texts: Sequence[str]) -> set[str]:
        """Find the texts that rank well only by repeating the skill's name or summary, beside words unrelated to it."""
        own = self._numbers[name]
        entry = self._index.entries[own]
        title = stems(f"{entry.headline} {entry.name}")
        rests: dict[str, _TextScores] = {}
        long_enough = []
        for text in (sentence, *texts):
            parts = text.replace(entry.headline.rstrip(".。") or name, " ").split()
            rest = " ".join(part for part in parts if not words(part) or not stems(part) <= title)
            if len(words(rest)) < len(words(text)) and (found := self._scores(rest)):
                rests[text] = found
                long_enough += [text] if len(words(rest)) >= _PADDING else []
        margins = [rests[text].evidence[own] - rests[text].needs.weak for text in long_enough]
        if len(margins) >= _PADDING and sum(margins) <= 0:
            return {text for text, found in rests.items() if found.evidence[own] < found.needs.medium}
        alone = sentence in long_enough and rests[sentence].evidence[own] < rests[sentence].needs.added
        return {sentence} if alone else set()

    def touches(self, name: str, text: str) -> bool:
        """Whether there is any evidence for the skill. It is for a phrase too short to judge better."""
        found = self._scores(text)
        return found is not None and bool(found.evidence[self._numbers[name]] >= found.needs.weak)


def stems(text: str) -> set[str]:
    return set(map(stem, words(text)))


def says_something(text: str) -> bool:
    return not stems(text) <= FILLER | {"user"}
