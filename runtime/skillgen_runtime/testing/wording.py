"""Whether each skill's wording is about its own operation, going by what the document says of every operation."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from skillgen_runtime.contract.document.reader import Source, mapping
from skillgen_runtime.language.terms import CJK, stem, words
from skillgen_runtime.language.text import split_sentences
from skillgen_runtime.routing.entries import SearchEntry

_OPENING = 60  # so many characters of a headline are never cut from the description
_MAX_TEXT = 2000
_MAX_RIVALS = 3
_MIN_LIKENESS = 0.15
_MARGIN = 2.5


@dataclass(frozen=True)
class _OperationText:
    """What the document says of an operation. `names` are its own and the skill's, and `inputs` its parameters."""

    summary: str
    description: str
    names: str
    inputs: str

    @cached_property
    def prose(self) -> str:
        return _spaced(f"{self.summary} {self.description} {self.names}")

    def holds(self, sentence: str) -> bool:
        """The words come in this order, with any markup or aside between them."""
        remaining = iter(self.prose.split())
        return all(word in remaining for word in _spaced(sentence).split())


class WordingChecker:
    """Finds misplaced wording. Users and models word skills freely, so their text is a fault only where two skills
    have each other's."""

    def __init__(self, source: Source, entries: Sequence[SearchEntry]) -> None:
        self._entries = {entry.name: entry for entry in entries}
        self._documented = {entry.name: _documented(source, entry) for entry in entries}

    def faults(self) -> Iterator[str]:
        for name, entry in self._entries.items():
            if not _opens_as_indexed(entry):
                yield f"The description of {name} does not open with what search knows it by: {entry.headline!r}"
            elif others := self._described_by(name, [entry.headline]):
                yield f"{name} is described as {entry.headline!r}, which the document says of {min(others)}."
        pairs = {*_mutual(self._by_summary()), *_mutual(self._by_sentence()), *_mutual(self._by_likeness())}
        for first, second in sorted(pairs):
            yield (
                f"{first} and {second} seem to have each other's wording. Swap it back or, if it is right, "
                "have each use_when say what the document says that its own operation does."
            )

    def _by_summary(self) -> dict[str, set[str]]:
        """For each skill, those whose summary stands in its wording, even if its own description quotes that."""
        owners = defaultdict(set)
        for name, documented in self._documented.items():
            owners[_spaced(documented.summary)].add(name)
        found = {}
        for name, entry in self._entries.items():
            texts = {_spaced(text) for text in (entry.headline, *entry.paraphrases)}
            texts -= {_spaced(self._documented[name].summary), _spaced("")}
            found[name] = {other for text in texts for other in owners[text]}
        return found

    def _by_sentence(self) -> dict[str, set[str]]:
        return {
            name: self._described_by(name, {*split_sentences(entry.description), *entry.about, *entry.paraphrases})
            for name, entry in self._entries.items()
        }

    def _described_by(self, name: str, sentences: Iterable[str]) -> set[str]:
        """The other skills whose operations the document describes in one of these very sentences."""
        found: set[str] = set()
        for sentence in sentences:
            spaced = _spaced(sentence)
            if spaced.strip() and not self._documented[name].holds(sentence):
                candidates = min((self._holders.get(word, []) for word in spaced.split()), key=len)
                found.update(other for other in candidates if spaced in self._documented[other].prose)
        return found

    def _by_likeness(self) -> dict[str, set[str]]:
        """For each skill with wording from overrides or drafts, those that it fits far better."""
        found = {}
        for name, entry in self._entries.items():
            if written := " ".join((*entry.paraphrases, *entry.triggers)):
                scores = self._likeness(written)
                needed = max(_MIN_LIKENESS, _MARGIN * scores.get(name, 0))
                best = sorted(scores, key=scores.__getitem__, reverse=True)[:_MAX_RIVALS]
                found[name] = {other for other in best if scores[other] >= needed}
        return found

    def _likeness(self, text: str) -> dict[str, float]:
        """The cosine between the text and what is said of each operation, with rare words counting most."""
        scores: defaultdict[str, float] = defaultdict(float)
        for term, weight in self._vector(Counter(_terms(text))).items():
            for name, other in self._postings[term]:
                scores[name] += weight * other
        return scores

    def _vector(self, counts: Mapping[str, int]) -> dict[str, float]:
        weights = {term: (1 + math.log(n)) * self._rarity[term] for term, n in counts.items() if term in self._rarity}
        length = math.hypot(*weights.values())
        return {term: weight / length for term, weight in weights.items()}

    @cached_property
    def _holders(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for name, documented in self._documented.items():
            for word in set(documented.prose.split()):
                found[word].append(name)
        return found

    @cached_property
    def _counts(self) -> dict[str, Counter[str]]:
        return {
            name: Counter(_terms(f"{one.summary} {one.names} {one.description} {one.inputs}"))
            for name, one in self._documented.items()
        }

    @cached_property
    def _rarity(self) -> dict[str, float]:
        holders = Counter(term for counts in self._counts.values() for term in counts)
        return {term: math.log(1 + len(self._counts) / count) for term, count in holders.items()}

    @cached_property
    def _postings(self) -> dict[str, list[tuple[str, float]]]:
        found = defaultdict(list)
        for name, counts in self._counts.items():
            for term, weight in self._vector(counts).items():
                found[term].append((name, weight))
        return found


def _documented(source: Source, entry: SearchEntry) -> _OperationText:
    operation = source.operation(entry.operation)
    inputs = [parameter.name for parameter in operation.parameters]
    for body in operation.bodies.values():
        inputs += mapping(source.follow(body.schema).get("properties"))
    return _OperationText(
        summary=operation.text("summary")[:_MAX_TEXT],
        description=operation.text("description")[:_MAX_TEXT],
        names=f"{entry.name} {operation.text('operationId')[:_MAX_TEXT]} {operation.path}",
        inputs=" ".join(dict.fromkeys(inputs)),
    )


def _spaced(text: str) -> str:
    """Words without case or punctuation, each between spaces. A Chinese or Japanese character is a word."""
    text = CJK.sub(lambda run: f" {' '.join(run[0])} ", unicodedata.normalize("NFKC", text).casefold())
    found = re.findall(r"[^\W_]+", text)
    return f" {' '.join(found)} "


def _terms(text: str) -> list[str]:
    return [stem(word) for word in words(text)]


def _mutual(links: Mapping[str, set[str]]) -> Iterator[tuple[str, str]]:
    for name, others in links.items():
        yield from ((name, other) for other in others if name < other and name in links.get(other, ()))


def _opens_as_indexed(entry: SearchEntry) -> bool:
    """A description opens with the headline or with the sentence that says it more fully, after any deprecation."""
    start = entry.description if entry.deprecated else entry.description[: 2 * _OPENING]
    return bool(entry.headline) and any(text[:_OPENING] in start for text in (entry.headline, *entry.about[:2]))
