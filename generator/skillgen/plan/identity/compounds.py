"""Words that a path runs together, taken apart by what the operation says of itself."""

import re
from functools import cache

from skillgen.spec.normalise import OperationEntry
from skillgen_runtime.language.words import singular, split, wordset

_USUAL_PARTS = wordset("list info data status detail stat count history summary user account type search by id all")
_LEADING_VERB = re.compile(
    r"(get|create|delete|update|remove|verify|validate|send|search|cancel|fetch)(?!d|e[dr]|ing|t[eiy]|l[ael]|r)([a-z]{3,})"
)
WHOLE_WORDS = wordset(
    "metadata database dataset datasource datacenter username password webhook whitelist blacklist allowlist blocklist "
    "denylist playlist checklist wishlist watchlist waitlist workflow workspace namespace timestamp timezone hostname "
    "filename keyword checkout endpoint dashboard download feedback notebook marketplace timeline timesheet "
    "timeseries background blockchain bookmark lifecycle screenshot snapshot realtime geojson "
    "setup setting settlement callback payload upload timeout lookup backup network framework airport passport "
    "overview sandbox inbox mailbox barcode postcode gateway firewall frontend backend runtime template openid"
)
_MIN_LENGTH, _MAX_LENGTH = 7, 40


def prose_words(entry: OperationEntry) -> frozenset[str]:
    """The words of the summary and of the description's start, in the singular."""
    return _singulars(f"{entry.operation.summary or ''} {(entry.operation.description or '')[:300]}")


def split_compounds(entry: OperationEntry, text: str) -> list[str]:
    """The words of a text: "usergroups" is two where the operation speaks of a "user group"."""
    prose = prose_words(entry)
    spelled = _singulars(" ".join([entry.operation.operationId or "", *(entry.operation.tags or ())]))
    words = []
    for word in split(text):
        if not _MIN_LENGTH <= len(word) <= _MAX_LENGTH or singular(word) in prose or singular(word) in WHOLE_WORDS:
            words.append(word)
            continue
        known = prose | spelled
        verb = _LEADING_VERB.fullmatch(word)
        words += parts_of(word, known) or ([verb[1], *(parts_of(verb[2], known) or [verb[2]])] if verb else [word])
    return words


@cache
def _singulars(text: str) -> frozenset[str]:
    return frozenset(map(singular, split(text)))


def parts_of(word: str, known: frozenset[str]) -> list[str]:
    """The fewest known words, two at least, that spell this one. Empty if there are none."""

    def is_known(part: str) -> bool:
        return singular(part) in _USUAL_PARTS or (len(part) > 2 and singular(part) in known)

    spellings: dict[int, list[str]] = {0: []}
    for end in range(2, len(word) + 1):
        starts = [start for start in spellings if end - start < len(word) and is_known(word[start:end])]
        if starts:
            start = min(starts, key=lambda start: len(spellings[start]))
            spellings[end] = [*spellings[start], word[start:end]]
    return spellings.get(len(word), [])
