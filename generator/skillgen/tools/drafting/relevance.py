"""Whether a draft is about its skill, by the index that the document alone gives.

A good paraphrase uses words that the document does not, so it often ranks its own skill low, and none is judged alone.
The use-when and the paraphrases are weighed together. No other draft plays a part, so neither does their order.
"""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from skillgen_runtime.language.terms import CJK, fold, words
from skillgen_runtime.routing.embedder import Embedder
from skillgen_runtime.routing.entries import SearchEntry
from skillgen_runtime.routing.index import Index, Scores, best_of

# In the units of search scores. benchmarks/drafting.py measures what they accept and refuse.
_MAX_GAP = 0.8  # by which another skill may fit the whole draft better
_MAX_PART_GAP = 5.0  # the same for the use-when or the paraphrases alone
_NAMED_ALLOWANCE = 0.7  # more for a neighbour that the draft sets itself apart from
_SAME_WORDS = 9.0  # for a use-when with just the words of a skill's name and summary
_MIN_SCORE, _MIN_LEXICAL_SCORE = 4.0, 2.0
_WEIGHTS = {"use_when": 0.6, "paraphrases": 0.4}


class Relevance:
    def __init__(self, entries: Sequence[SearchEntry], embedder: Embedder | None) -> None:
        self._index, self._names = Index(entries, embedder), [entry.name for entry in entries]
        self._titles = [_spelled(f"{entry.headline} {entry.name}") for entry in entries]
        self._min_score = _MIN_SCORE if embedder else _MIN_LEXICAL_SCORE

    def _scores(self, text: str) -> Scores:
        """Score the text alone, without search's preference for main skills and against deprecated ones."""
        ranking = self._index.rank(text)
        if ranking is None:
            return np.zeros(len(self._names))
        return ranking.scores - ranking.parts["deprecated"] - ranking.parts.get("options", 0)

    def _shared_words(self, text: str) -> Scores:
        own = _spelled(text)
        stands_for = {short: word for word in sorted(own) for short in _short_forms(word)}
        stands_for |= {word: word for word in own}
        shares = []
        for title in self._titles:
            in_title = title & stands_for.keys()
            in_text = {stands_for[word] for word in in_title}
            shares.append((len(in_title) + len(in_text)) / max(1, len(own) + len(title)))
        return np.array(shares)

    def nearest(self, text: str, limit: int) -> list[str]:
        return [self._names[number] for number in best_of(self._scores(text), limit)]

    def objections(
        self, name: str, use_when: str, paraphrases: Sequence[str], set_apart: Collection[str]
    ) -> dict[str, str]:
        """Say why the `draft` as a whole, or else its `use_when` or its `paraphrases`, is not about the skill."""
        parts = {"use_when": self._scores(use_when)} if use_when else {}
        if paraphrases:
            parts["paraphrases"] = self._scores(". ".join(paraphrases))
        whole = np.average(list(parts.values()), axis=0, weights=[_WEIGHTS[part] for part in parts])
        whole += _SAME_WORDS * self._shared_words(use_when)
        whole -= _NAMED_ALLOWANCE * np.array([other in set_apart for other in self._names])
        if why := self._objection(name, whole, _MAX_GAP, self._min_score):
            return {"draft": why}
        found = {part: self._objection(name, one, _MAX_PART_GAP, self._min_score / 4) for part, one in parts.items()}
        return {part: why for part, why in found.items() if why}

    def _objection(self, name: str, scores: Scores, max_gap: float, min_score: float) -> str | None:
        own, best = scores[self._names.index(name)], int(scores.argmax())
        is_outdone = scores[best] - own > max_gap
        if is_outdone and scores[best] >= self._min_score:
            return f"fits {self._names[best]} better than {name}"
        return f"is not clearly about {name}" if is_outdone or own < min_score else None


def _short_forms(word: str) -> Iterator[str]:
    """How an API may shorten an everyday word: hook for webhook, and repos for repositories."""
    plural = "s" if word.endswith("s") else ""
    for cut in range(3, len(word) - 3):
        yield from (word[cut:], word[:cut] + plural)


def _spelled(text: str) -> set[str]:
    """The words as they are written. Near neighbours differ by a plural or a small word, which search leaves out."""
    return set(words(text) if CJK.search(text) else fold(text).split()) - {"a", "an", "the"}
