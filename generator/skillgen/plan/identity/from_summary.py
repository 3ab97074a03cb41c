"""A name from an operation's summary."""

import re

from skillgen.plan.identity.names import READ_METHODS
from skillgen.plan.identity.verbs import CLAUSE_WORDS, METHODS, summary_verb, words_of
from skillgen.spec.normalise import OperationEntry
from skillgen.support.prose import without_me
from skillgen_runtime.language.words import (
    ARTICLES,
    READ_VERBS,
    VERBS,
    plural,
    singular,
    split,
)


def name_from_summary(entry: OperationEntry) -> list[str]:
    summary, verb = without_me(entry.operation.summary or ""), summary_verb(entry)
    clause = re.split(
        r"[.,;:] |\s{2,}|\n| - | that | given (?:its|an?|the) ", re.sub(r" ?\([^()]*\)|\[[^][]*\]", "", summary).strip()
    )[0]
    clause = re.sub(r"\b\d[A-Z]+", lambda found: found[0].lower(), clause)  # 3DS is one word
    clause = re.sub(r"(?i)(all )?(detailed )?(info(rmation)?|details) (about|on|of|for) ", "", clause)
    rest = [word for word in words_of(entry, clause)[1:] if word not in ARTICLES]
    if (
        not verb
        or not summary.replace("’", "").isascii()
        or not 0 < len(rest) <= 5
        or CLAUSE_WORDS & {*rest[1:]} - {"and", "or"}
    ):
        return []
    if rest[0].isdigit() or re.search(f"\\b({METHODS.upper()})\\b", clause):
        return []
    if verb == "return" and (entry.method in READ_METHODS or "return" not in entry.path):
        verb = "get"
    if entry.method in READ_METHODS and verb not in VERBS | READ_VERBS | {"look_up", "perform"}:
        return []
    if verb in READ_VERBS and rest[0] == "all":
        verb = "list"
    # "Get an action for a server" gives get_server_action.
    owned = re.fullmatch(r"(\w+(?: \w+)?) (?:for|of) (\w+(?: \w+)?)", " ".join(rest))
    if owned and rest[0] != "list" and plural(rest[-1]) in map(plural, split(entry.path.rpartition("/{")[0])):
        rest = [*map(singular, owned[2].split()), *owned[1].split()]
    return [verb, *rest]
