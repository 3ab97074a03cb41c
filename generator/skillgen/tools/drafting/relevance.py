"""Whether a draft is about its skill, by the index that the document alone gives.

A good paraphrase uses words that the document does not, so it often ranks its own skill low, and none is judged alone.
The use-when and the paraphrases are weighed together. No other draft plays a part, so neither does their order.
"""

from collections.abc import Sequence

import numpy as np

from skillgen_runtime.language.terms import stem, words
from skillgen_runtime.routing.embedder import Embedder
from skillgen_runtime.routing.entries import SearchEntry
from skillgen_runtime.routing.index import Index, Scores, best_of

# In the units of search scores. docs/measurements.md has what they accept and refuse.
_MAX_GAP = 0.7  # by which another skill may fit the whole draft better
_MAX_PART_GAP = 5.0  # the same for the use-when or the paraphrases alone
_MIN_LEAD = 2.5  # over the middle skill


class Relevance:
    def __init__(self, entries: Sequence[SearchEntry], embedder: Embedder | None) -> None:
        self._index, self._names = Index(entries, embedder), [entry.name for entry in entries]

    def _scores(self, text: str) -> Scores:
        ranking = self._index.rank(text)
        return ranking.scores if ranking else np.zeros(len(self._names))

    def nearest(self, text: str, limit: int) -> list[str]:
        return [self._names[number] for number in best_of(self._scores(text), limit)]

    def objections(self, name: str, use_when: str, paraphrases: Sequence[str]) -> dict[str, str]:
        """Say why the `draft` as a whole, or else its `use_when` or its `paraphrases`, is not about the skill."""
        parts = {"use_when": self._scores(use_when)} if use_when else {}
        if paraphrases:
            parts["paraphrases"] = np.mean([self._scores(text) for text in paraphrases], axis=0)
        if whole := self._objection(name, np.mean(list(parts.values()), axis=0), _MAX_GAP, _MIN_LEAD):
            return {"draft": whole}
        found = {part: self._objection(name, scores, _MAX_PART_GAP, _MIN_LEAD / 4) for part, scores in parts.items()}
        return {part: why for part, why in found.items() if why}

    def _objection(self, name: str, scores: Scores, max_gap: float, min_lead: float) -> str | None:
        own, best = scores[self._names.index(name)], int(scores.argmax())
        # Beside few skills, the middle one is itself a near neighbour.
        middle = np.median(scores) if len(scores) > 10 else 0
        if scores[best] - own > max_gap and scores[best] - middle >= min_lead:
            return f"fits {self._names[best]} better than {name}"
        return f"is not clearly about {name}" if own - middle < min_lead else None


def stems(text: str) -> set[str]:
    return set(map(stem, words(text)))
