"""A name from a sentence: an operation's summary, or the first of its description."""

import re
from itertools import dropwhile, pairwise

from skillgen.plan.identity.from_path import path_words
from skillgen.plan.identity.verbs import CLAUSE_WORDS, METHODS, PARTICIPLE, command_in, without_participle, words_of
from skillgen.spec.normalise import OperationEntry
from skillgen_runtime.language.words import ARTICLES, PREPOSITIONS, READ_VERBS, plural, singular, split, wordset

_MAX_WHOLE = 5
_MAX_NOUNS = 4
_CLAUSE_END = re.compile(r"[.;] |\s{2,}| given (?:its|an?|the) ")
_ABOUT = re.compile(r"(?i)\b(all )?(detailed |basic |more )?(info(s|rmation)?|details) (about|on|of|for|regarding) ")
_LIST_OF = re.compile(r"(?i)\b(pag\w+ |full |complete |simple |json )?(list(ing)?|array|collection|set|page) of ")
_AMOUNT = re.compile(r"(?i)\b(one or more|up to \d+|the (contents?|value) of) ")
_DIGIT_WORD = re.compile(r"\b\d[A-Z]+")  # 3DS is one word
_METHOD = re.compile(rf"\b({METHODS.upper()})\b")
_EMPTY = ARTICLES | wordset(
    "particular certain some any supplied provided selected requested desired likely various beta"
)
_PHRASE_ENDS = (
    PREPOSITIONS
    | CLAUSE_WORDS
    | wordset(
        "about after against around before between during over per through under without where whether what how "
        "than has have can will you we it they including containing belonging having "
        "only found sent available identified"
    )
)


def name_from_sentence(entry: OperationEntry, text: str | None) -> list[str]:
    """The sentence's verb and its object, with the rest too if that is short."""
    verb, clause = command_in(entry, text)
    if not verb or not clause.replace("’", "").isascii() or _METHOD.search(clause):
        return []
    clause = _DIGIT_WORD.sub(lambda found: found[0].lower(), _CLAUSE_END.split(clause)[0])
    first, _, clause = re.sub(r"^(\w+) ?/ ?", r"\1 or ", clause).partition(" ")
    clause, lists = _LIST_OF.subn("", _AMOUNT.sub("", _ABOUT.sub("", clause)))
    rest = words_of(entry, f"{first} {clause}")[1:]
    rest = [
        word
        for before, word in pairwise(["", *rest])
        if word not in _EMPTY or word == "that" or (before, word) == ("as", "new")
    ]
    if len(rest) > 2 and rest[0] in ("or", "and"):
        verb, rest = f"{verb}_{rest[0]}_{singular(rest[1])}", rest[2:]
    if verb in READ_VERBS:
        rest = list(dropwhile(lambda word: word in ("for", "through", "of"), rest))
    if verb in ("get", "retrieve", "fetch", "show", "read") and (lists or rest[:1] == ["all"]):
        verb = "list"
    if verb in READ_VERBS and rest[:1] in (["all"], ["one"]):
        rest = rest[1:]
    if len(rest) > _MAX_WHOLE or (_PHRASE_ENDS - PREPOSITIONS - {"and", "or"}) & {*rest[1:]}:
        rest = _object_of(rest)
        if len(rest) == 1 and singular(rest[0]) in map(singular, path_words(entry)[-1:]):
            rest = [*path_words(entry)[:-1], *rest]  # the path says whose it is
    if (
        not rest
        or rest[0].isdigit()
        or rest[0] in _PHRASE_ENDS - PREPOSITIONS - {"available", "associated", "matching"}
    ):
        return []
    # "Get an action for a server" gives get_server_action.
    owned = re.fullmatch(r"(\w+(?: \w+)?) (?:for|of) (\w+(?: \w+)?)", " ".join(rest).removeprefix("all "))
    if owned and plural(rest[-1]) in map(plural, split(entry.path.rpartition("/{")[0])):
        rest = [*map(singular, owned[2].split()), *owned[1].split()]
    return [verb, *rest]


def _object_of(words: list[str]) -> list[str]:
    """The noun phrase that opens the words: "orders" in "orders placed by a customer". Empty if it is long."""
    end = next((index for index, word in enumerate(words) if index and word in _PHRASE_ENDS), len(words))
    nouns = without_participle(words[:end])
    is_cut = words[end : end + 1] in (["or"], ["and"]) or any(PARTICIPLE.search(word) for word in nouns[1:-1])
    return nouns if len(nouns) <= _MAX_NOUNS and not is_cut else []
