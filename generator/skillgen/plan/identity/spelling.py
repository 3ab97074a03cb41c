"""The words of each skill's name: the best of those that its id, summary, path and description offer."""

from collections import Counter
from collections.abc import Callable
from itertools import pairwise

from skillgen.plan.identity.from_id import name_from_id, name_from_id_nouns
from skillgen.plan.identity.from_path import name_from_path, path_words
from skillgen.plan.identity.from_summary import name_from_sentence
from skillgen.plan.identity.names import READ_METHODS
from skillgen.plan.identity.reply_counts import returns_many
from skillgen.plan.identity.respelling import respell
from skillgen.plan.identity.tidying import only_gets, tidy
from skillgen.plan.identity.verbs import (
    CLAUSE_WORDS,
    GENERIC_VERBS,
    GETTING,
    OTHER_VERBS,
    creates,
    is_preflight,
    stated,
    summary_verb,
    told_verb,
    verbs_as_nouns,
)
from skillgen.spec.normalise import Document, OperationEntry
from skillgen_runtime.language.words import PREPOSITIONS, READ_VERBS, VERBS, singular, split, wordset

# What a candidate costs for its source, and for each fault. The cheapest is taken.
_FROM_ID, _FROM_SUMMARY, _FROM_ID_NOUNS, _FROM_PATH, _FROM_DESCRIPTION = 0, 3, 7, 8, 10
_SERIOUS, _DOUBTFUL, _REPETITION, _SLIGHT = 12, 6, 4, 3
_EASY_LENGTH = 6
_NEED_NO_NOUN = wordset("ping login logout")
_REMOVING = wordset("delete remove revoke destroy erase purge terminate")
_HARMLESS = READ_VERBS | GETTING | {"create", "add", "submit"}
_STRAY = (VERBS | OTHER_VERBS) - wordset("list set search flag scan split print forward estimate pay")
_NOT_IN_NAMES = (CLAUSE_WORDS - {"and", "or", "is", "associated", "matching", "based"}) | wordset("than you we be nbsp")
_NO_THING = PREPOSITIONS | wordset(
    "all item one new it json result response data info resource object request api root batch bulk"
)


def spell_all(document: Document) -> dict[str, list[str]]:
    """A verb and a noun for each operation, whatever the others are called."""
    entries = respell(document.entries)
    echoes = [one.method for one in entries if split(one.operation.operationId or "")[:1] == [one.method.lower()]]
    use_id = len(echoes) <= 0.9 * len(entries) or "POST" not in echoes  # or else the ids only repeat method and path
    summaries = Counter(entry.operation.summary for entry in entries)
    return {
        entry.key: _best(
            entry,
            many=returns_many(document, entry),
            id_cost=_FROM_ID if use_id else _FROM_PATH + 1,
            summary_cost=_FROM_SUMMARY + _SLIGHT * (summaries[entry.operation.summary] > 2),
        )
        for entry in entries
    }


def _best(entry: OperationEntry, *, many: bool | None, id_cost: int, summary_cost: int) -> list[str]:
    if is_preflight(entry):
        return ["get", "allowed", "methods", "for", *(path_words(entry) or ["root"])]
    from_id = name_from_id(entry)
    best: tuple[float, list[str]] = (float("inf"), [])
    sources: list[tuple[int, Callable[[], list[str]]]] = [
        (id_cost + _DOUBTFUL * only_gets(entry, "".join(from_id[:1])), lambda: from_id),
        (summary_cost, lambda: name_from_sentence(entry, entry.operation.summary)),
        (_FROM_ID_NOUNS + id_cost, lambda: [] if from_id else name_from_id_nouns(entry)),
        (_FROM_PATH, lambda: name_from_path(entry)),
        (_FROM_DESCRIPTION, lambda: name_from_sentence(entry, entry.operation.description)),
    ]
    for cost, source in sources:
        if cost < best[0] and (found := source()):
            words = tidy(entry, found, many=many)
            if (total := cost + _faults(entry, words)) < best[0]:
                best = total, words
    return best[1]


def _faults(entry: OperationEntry, words: list[str]) -> int:
    """How badly a name is formed, and how little the operation bears it out."""
    verb, *rest = words
    operation = entry.operation
    prose = {*map(singular, split(f"{operation.summary} {operation.description}"))}
    code = {*map(singular, split(f"{operation.operationId} {entry.path}"))}
    nouns = {*map(singular, rest)} - _NO_THING
    cost = _SLIGHT * max(0, len(words) - _EASY_LENGTH)
    cost += _SERIOUS * (not verb[0].isalpha() or not _NOT_IN_NAMES.isdisjoint(rest))
    cost += _REPETITION * (sum(singular(word) in nouns for word in rest) > len(nouns))
    cost += _SERIOUS * ("is" in rest and verb != "check")
    cost += _SERIOUS * _has_stray_verb(entry, words)
    cost += _DOUBTFUL * any(len(word) == 1 and word.isalpha() for word in rest)
    if not nouns and "_" not in verb and verb not in _NEED_NO_NOUN:
        cost += _SLIGHT if {*map(singular, rest)} & code - PREPOSITIONS else _SERIOUS
    elif rest and rest[0] in PREPOSITIONS and verb in READ_VERBS | {"create", "update", "delete"}:
        cost += _DOUBTFUL
    elif len(nouns) == 1 and len(split(stated(entry))) > _EASY_LENGTH and not _share_a_word(nouns, code):
        cost += _DOUBTFUL  # one word of a long sentence, and not the one that matters
    elif nouns and not (_share_a_word(nouns, code) and (len(prose) < 3 or _share_a_word(nouns, prose))):
        cost += _SLIGHT
    return cost + _verb_fault(entry, verb, prose | code)


def _share_a_word(first: set[str], second: set[str]) -> bool:
    """Whether two sets have a word in common, going by how words begin, so that "config" is "configuration"."""
    return not {word[:5] for word in first}.isdisjoint(word[:5] for word in second)


def _has_stray_verb(entry: OperationEntry, words: list[str]) -> bool:
    """Whether the name has a second verb. One that the operation uses as a noun is none."""
    as_nouns = verbs_as_nouns(entry)
    stray = _STRAY if words[0] in GENERIC_VERBS else GENERIC_VERBS - {"list", "post"}
    return any(
        word in stray
        and word not in as_nouns
        and before not in ("to", "or", "and", "as", "can", "for", "batch", "bulk")
        for before, word in pairwise(words)
    )


def _verb_fault(entry: OperationEntry, verb: str, own_words: set[str]) -> int:
    """What a verb costs that comes from the method alone, and more if the operation states another."""
    said = told_verb(entry)
    if said in _REMOVING and verb in _HARMLESS and entry.operation.summary and said == summary_verb(entry):
        return _SERIOUS
    if entry.method in READ_METHODS:
        is_contradicted = (
            (said in VERBS or said == summary_verb(entry))
            and said not in (None, *READ_VERBS, *GETTING)
            and verb in ("get", "list")
        )
        return _DOUBTFUL * (is_contradicted and verb not in own_words)
    if verb in own_words or verb == said or entry.method != "POST":
        return 0
    if verb == "submit":
        return _DOUBTFUL
    return _DOUBTFUL * (verb == "create" and not creates(entry) and bool(said))
