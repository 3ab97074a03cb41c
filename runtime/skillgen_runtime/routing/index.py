"""Scores every skill for a request, as a sum of signals that can each be shown to a person."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import bm25s
import numpy as np
from numpy.typing import NDArray

from skillgen_runtime.language.terms import CJK, fold, id_prefixes, is_latin, stem, without_values, words
from skillgen_runtime.routing import intent
from skillgen_runtime.routing.embedder import Embedder, Vectors, unit
from skillgen_runtime.routing.entries import SearchEntry

Scores = NDArray[np.float64]

# Fitted by softmax regression on requests to public APIs, and rounded; docs/measurements.md has the method.
WEIGHTS = {
    "hybrid": {"meaning": 12, "covered": 4, "unasked": -1.15, "wording": 0.7, "details": 1.2, "topic": 1.4},
    "lexical": {"covered": 4.5, "unasked": -1.2, "wording": 3, "details": 1.6, "topic": 2},
    "characters": {"covered": 11, "unasked": -0.3, "wording": 3, "details": 3, "topic": 0.5},
}
# Where skills have paraphrases, their meaning deserves more trust, and their arguments' words add only noise.
_WITH_PARAPHRASES = {"meaning": 10, "details": -1.2}
_TITLE_WEIGHT, _IDENTIFIER_WEIGHT, _OPTIONS_WEIGHT, _DEPRECATED_WEIGHT = 5, 1.5, 0.35, -0.9
_MAX_EMBEDDED_WORDS = 16
_UNRELATED = 0.35  # the cosine of two words that have nothing to do with each other
_ENDING = 0.9  # a compound is a kind of its last part, as a webhook is a hook
_LONE_CHARACTER = 0.5  # one Chinese character in common says less than a pair


@dataclass(frozen=True)
class Ranking:
    """`parts` holds each signal's share of `scores`, and `signals` its plain value."""

    scores: Scores
    parts: dict[str, Scores]
    signals: dict[str, Scores]
    mode: str
    words: list[str]
    likeness: Vectors
    intents: set[str]


class _WordLists:
    """Each skill's words, as positions in the vocabulary, laid end to end."""

    def __init__(self, bags: Sequence[Sequence[str]], positions: dict[str, int]) -> None:
        self.members = np.array([positions[word] for bag in bags for word in bag])
        self.starts = np.cumsum([0, *map(len, bags)])

    def reduce(self, how: np.ufunc, values: Vectors) -> Scores:
        return np.asarray(how.reduceat(values[..., self.members], self.starts[:-1], axis=-1), dtype=np.float64)


class Index:
    def __init__(self, entries: Sequence[SearchEntry], embedder: Embedder | None) -> None:
        self.entries, self._embedder = entries, embedder
        titles = [f"{entry.headline} {entry.name}" for entry in entries]
        prose = [(*entry.about, *entry.use_when, *entry.paraphrases) for entry in entries]
        wording = [" ".join((title, *texts)) for title, texts in zip(titles, prose, strict=True)]
        fields = {"wording": wording, "details": [e.details for e in entries], "topic": [e.topic for e in entries]}
        self._bm25 = {name: _bm25(texts) for name, texts in fields.items()}

        paths = [re.sub(r"\{.*?\}", "", entry.operation.partition(" ")[2]) for entry in entries]
        every = [_distinct(f"{text} {path} {e.terms}") for text, path, e in zip(wording, paths, entries, strict=True)]
        naming = [_distinct(entry.headline if CJK.search(entry.headline) else entry.name) for entry in entries]
        names = [_distinct(entry.name) for entry in entries]
        headlines = [_distinct(entry.headline) for entry in entries]
        self.vocabulary = sorted({word for bag in (*every, *names, *headlines) for word in bag})
        self._positions = {word: position for position, word in enumerate(self.vocabulary)}
        self._every, self._naming = _WordLists(every, self._positions), _WordLists(naming, self._positions)
        self._titles = _WordLists(names, self._positions), _WordLists(headlines, self._positions)
        self._skills_by_name = defaultdict[str, list[int]](list)
        for number, entry in enumerate(entries):
            self._skills_by_name[_plain(entry.name)].append(number)
        self._stems = np.array(list(map(stem, self.vocabulary)))
        said = (" ".join((title, *entry.paraphrases)) for title, entry in zip(titles, entries, strict=True))
        self._titled = Counter(found for text in said for found in set(map(stem, words(text))))
        self._typos = {typo: word for word in self.vocabulary if len(word) > 4 for typo in _typos(word)}
        self._known = {*map(stem, words(" ".join(text for texts in fields.values() for text in texts))), *self._stems}
        self._rarity = np.array([self._rarity_of(found) for found in self._stems], dtype=np.float32)

        kinds = (intent.kind_of_skill(entry.name, entry.operation, entry.effect) for entry in entries)
        self._kinds = np.array([intent.KINDS.index(kind) for kind in kinds])
        self._deprecated = np.array([entry.deprecated for entry in entries], dtype=np.float64)
        self._options = np.log1p([entry.arguments for entry in entries])
        # An identifier's prefix is often the initials of what it stands for, as pi_3f9 is a payment intent.
        pairs = Counter(pair for entry in entries for pair in pairwise(words(entry.headline)))
        self._prefixes = {a[0] + b[0]: f"{a} {b}" for (a, b), times in reversed(pairs.most_common()) if times > 2}
        self._prefixes |= {prefix: noun for entry in entries for prefix, noun in entry.identifiers.items()}
        self._skills_by_prefix = defaultdict[str, list[int]](list)
        for number, entry in enumerate(entries):
            for prefix in entry.identifiers:
                self._skills_by_prefix[prefix].append(number)
        if embedder:
            self._embed(embedder)

    def _embed(self, embedder: Embedder) -> None:
        """A skill's meaning is the sum of three views of it and of its paraphrases."""
        views = [
            (
                entry.headline or entry.name.replace("_", " "),
                " ".join((entry.headline, *entry.about[:2])),
                f"{entry.name.replace('_', ' ')}: {' '.join(words(entry.terms)[:30])}",
            )
            for entry in self.entries
        ]
        phrases = [
            (number, text)
            for number, entry in enumerate(self.entries)
            for text in entry.paraphrases
            if embedder.multilingual or is_latin(text)
        ]
        spelled = [word for word in self.vocabulary if not CJK.search(word)]
        texts = [*(text for view in views for text in view), *(text for _, text in phrases), *spelled]
        ends = [3 * len(views), len(texts) - len(spelled)]
        skills, spoken, known = np.split(embedder.embed_stored(texts), ends)
        meanings, owners = skills.reshape(len(views), 3, -1).sum(axis=1), [number for number, _ in phrases]
        np.add.at(meanings, np.array(owners, dtype=int), spoken)
        self._meanings, self._paraphrased_share = unit(meanings), len(set(owners)) / len(views)
        self._word_vectors = np.zeros((len(self.vocabulary), embedder.size), dtype=np.float32)
        self._word_vectors[[self._positions[word] for word in spelled]] = known

    def _rarity_of(self, word_stem: str) -> float:
        return float(np.log1p(len(self.entries) / (1 + self._titled[word_stem])))

    def rank(self, request: str) -> Ranking | None:
        """None for a request that has no word to go by."""
        text = self.mend_typos(without_values(request, self._prefixes, self._known))
        asked = list(dict.fromkeys(words(text) or words(request)))[:200]
        if not asked:
            return None
        by_character = sum(map(len, CJK.findall(text))) > len(text) / 4
        embedder = self._embedder if self._embedder and (self._embedder.multilingual or is_latin(text)) else None
        mode = "hybrid" if embedder else "characters" if by_character else "lexical"

        likeness = np.array([self._likeness(word, n < _MAX_EMBEDDED_WORDS) for n, word in enumerate(asked)])
        weight = np.minimum([self._rarity_of(stem(word)) for word in asked], np.log1p(len(self.entries) / 6))
        weight *= [_LONE_CHARACTER if len(word) == 1 and by_character else 1 for word in asked]
        unmatched = (1 - likeness.max(axis=0)) * self._rarity
        signals = {name: _scores(index, list(dict.fromkeys(map(stem, asked)))) for name, index in self._bm25.items()}
        signals["covered"] = weight @ self._every.reduce(np.maximum, likeness) / weight.sum()
        signals["unasked"] = self._naming.reduce(np.add, unmatched) / 10
        if embedder:
            vector = embedder.embed(text or request)
            signals["meaning"] = np.asarray(self._meanings @ vector, dtype=np.float64)

        bare = not words(without_values(request, dict.fromkeys(id_prefixes(request), "")))
        wanted = {"read"} if bare else intent.intents(request)  # an identifier alone asks what it stands for
        parts = {name: factor * signals[name] for name, factor in WEIGHTS[mode].items()}
        parts["intent"] = np.array([intent.fit(wanted, kind) for kind in intent.KINDS])[self._kinds]
        parts["identifier"] = np.zeros(len(self.entries))
        for prefix in id_prefixes(request):
            parts["identifier"][self._skills_by_prefix.get(prefix, [])] = _IDENTIFIER_WEIGHT
        parts["deprecated"] = _DEPRECATED_WEIGHT * self._deprecated
        if mode == "lexical":  # with no meaning to go by, an operation with many options tends to be the main one
            parts["options"] = _OPTIONS_WEIGHT * self._options
        parts["title"] = _TITLE_WEIGHT * self._title_fit(likeness, weight)
        if intent.asks_about_things(request):  # "which orders have shipped" has all the words of ship_order
            parts["title"] *= self._kinds == intent.KINDS.index("read")
        if embedder:
            shift = np.sum([factor * signals[name] for name, factor in _WITH_PARAPHRASES.items()], axis=0)
            parts["paraphrases"] = self._paraphrased_share * (shift - shift.max())
        scores = np.sum(list(parts.values()), axis=0)
        parts["name"] = np.zeros(len(self.entries))
        if named := self._skills_by_name.get(_plain(request)):
            parts["name"][named] = scores.max() - scores[named].max() + 1
        return Ranking(scores + parts["name"], parts, signals, mode, asked, likeness, wanted)

    def _title_fit(self, likeness: Vectors, weight: Scores) -> Scores:
        """Near 1 where a skill's name or summary says all that the request does and no more, and soon falling to 0.

        This puts the plainest skill ahead of its narrower variants.
        """
        asked_for = likeness.max(axis=0) * self._rarity
        fits = []
        for title in self._titles:
            of_request = weight @ title.reduce(np.maximum, likeness) / weight.sum()
            of_title = title.reduce(np.add, asked_for) / title.reduce(np.add, self._rarity)
            fits.append(of_request * of_title)
        return np.asarray(np.max(fits, axis=0) ** 2)

    def mend_typos(self, text: str) -> str:
        return re.sub(r"\b[a-z]{5,}\b", self._correct_typo, text)

    def _correct_typo(self, found: re.Match[str]) -> str:
        """A word that no skill has, as the known word that is one typing slip away."""
        word = found[0]
        if stem(word) in self._known or not words(word) or (self._embedder and self._embedder.knows(word)):
            return word
        near = (self._typos[typo] for typo in _typos(word) if typo in self._typos)
        return next((known for known in near if len(known) != len(word) or sorted(known) == sorted(word)), word)

    def _likeness(self, word: str, embed: bool) -> Vectors:
        """How much each word of the vocabulary is like this one: 1 for its own stem, less for a near meaning."""
        found = np.zeros(len(self.vocabulary), dtype=np.float32)
        if not CJK.search(word):
            if self._embedder and embed and (self._embedder.multilingual or is_latin(word)):
                position = self._positions.get(word)
                vector = self._embedder.embed(word) if position is None else self._word_vectors[position]
                found = np.clip((self._word_vectors @ vector - _UNRELATED) / (1 - _UNRELATED), 0, 1)
            for ending in (word[at:] for at in range(3, len(word) - 3)):
                if ending in self._positions:
                    same = self._stems == stem(ending)
                    found[same] = np.maximum(found[same], _ENDING)
        found[self._stems == stem(word)] = 1
        return found

    def matched_words(self, ranking: Ranking, number: int) -> list[tuple[str, str]]:
        """The request's words that this skill has, each with the skill's own word for it."""
        own = self._every.members[self._every.starts[number] : self._every.starts[number + 1]]
        best = ((word, own[row[own].argmax()], row) for word, row in zip(ranking.words, ranking.likeness, strict=True))
        return [(word, self.vocabulary[position]) for word, position, row in best if row[position] > 0.4]


def best_of(scores: Scores, k: int) -> list[int]:
    """The positions of the k highest, the earlier of equals first, without sorting the rest."""
    least = np.partition(scores, -k)[-k] if 0 < k < len(scores) else -np.inf
    leading = np.flatnonzero((scores >= least) & (scores > -np.inf))
    return [int(number) for number in leading[np.argsort(-scores[leading], kind="stable")[: max(k, 0)]]]


def _plain(text: str) -> str:
    return " ".join(word for word in fold(text).split() if word not in ("a", "an", "the"))


def _typos(word: str) -> list[str]:
    return [word, *(word[:at] + word[at + 1 :] for at in range(1, len(word)))]


def _distinct(text: str) -> list[str]:
    return list(dict.fromkeys(words(text))) or ["_"]


def _bm25(texts: Sequence[str]) -> bm25s.BM25:
    index = bm25s.BM25(k1=1.2)
    index.index([list(map(stem, words(text))) or ["_"] for text in texts], show_progress=False)
    return index


def _scores(index: bm25s.BM25, stems: list[str]) -> Scores:
    """Near 1 for the best skill when the evidence is strong, and small for all when it is weak."""
    scores = np.asarray(index.get_scores(stems), dtype=np.float64)
    return np.asarray(scores / (scores.max() + 1))
