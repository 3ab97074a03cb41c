"""Finds the triggers in a request, at a cost that does not grow with their number."""

import re
from collections import defaultdict
from collections.abc import Sequence

from skillgen_runtime.language.terms import fold
from skillgen_runtime.routing.entries import SearchEntry


class Triggers:
    def __init__(self, entries: Sequence[SearchEntry]) -> None:
        self._all = [(number, trigger) for number, entry in enumerate(entries) for trigger in entry.triggers]
        self._by_letters = defaultdict[str, list[int]](list)
        for position, (_, trigger) in enumerate(self._all):
            self._by_letters[fold(trigger).replace(" ", "")].append(position)
        self._lengths = set(map(len, self._by_letters)) - {0}

    def found_in(self, request: str) -> list[tuple[int, str]]:
        """Each with its skill's number, in the skills' order."""
        folded = fold(request)
        letters = folded.replace(" ", "")
        runs = {letters[at : at + length] for length in self._lengths for at in range(len(letters) - length + 1)}
        positions = sorted(position for run in runs for position in self._by_letters.get(run, ()))
        return [self._all[position] for position in positions if _contains(folded, self._all[position][1])]


def _contains(folded: str, trigger: str) -> bool:
    """As whole words, with or without the spaces between them."""
    spelled = " ?".join(map(re.escape, fold(trigger).split()))
    return bool(re.search(rf"(?<![a-z0-9]){spelled}(?![a-z0-9])", folded))
