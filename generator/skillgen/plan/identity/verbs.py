"""The verb that an operation says it has, and the words that names treat alike."""

import re

from skillgen.plan.identity.compounds import split_compounds
from skillgen.plan.identity.names import READ_METHODS
from skillgen.spec.normalise import OperationEntry
from skillgen.support.prose import opening, without_me
from skillgen_runtime.language.words import (
    PREPOSITIONS,
    VERBS,
    as_verb,
    fuse,
    is_command,
    singular,
    split,
    wordset,
)

METHODS = "get|post|put|patch|delete|head|options"
FILLERS = wordset("a an the this s specified given specific single")
CLAUSE_WORDS = wordset("that which who whose when if so is are and or within inside associated matching based")
# Verbs that tell nothing of a write's effect, and so matter to names alone.
OTHER_VERBS = wordset(
    "simulate reboot rebuild invoke compute raise lower reindex analyze analyse detect predict estimate reload "
    "recalculate expand flag unflag fire synchronize authorise finalise initialise forward resubmit regrade "
    "shorten extract compress decompress encode decode recognize identify classify summarize scan configure "
    "acknowledge allocate enroll unenroll unregister deregister reassign split crop flip print suggest remind undo "
    "forget prepare inject obtain compile bind unbind burn mint rescan reprocess infer introspect impersonate "
    "transform"
)
VERB_ENDING = re.compile(r"ify$|...[^s]ize$")
CATCH_ALL_GROUPS = wordset("tools util utils utilities helpers misc common general")
GETTING = wordset("get list retrieve fetch return")
ONE_THING = wordset("settings stats statistics details info status")  # read whole, though some are plural


def stated(entry: OperationEntry) -> str:
    return without_me(entry.operation.summary or "") or opening(entry.operation.description)


def says_list(entry: OperationEntry) -> bool:
    return bool(re.match(r"(?i)lists? |(get|return|retrieve|fetch)e?s? (an? |the )?list of ", stated(entry)))


def words_of(entry: OperationEntry, text: str) -> list[str]:
    """The words of a text. A read keeps a phrasal verb only if its summary has it: checkInStock checks nobody in."""
    whole, words = split(text), split_compounds(entry, text)
    if {*whole} & {*VERBS, entry.method.lower()} and ({*words} - {*whole}) & VERBS:
        words = whole  # it has its verb, so "list" in "chorelist" is none
    fused = fuse(words)
    if entry.method not in READ_METHODS or "look_up" in fused:
        return fused
    summary = fuse(split(entry.operation.summary or ""))
    return fused if is_command(summary) and summary[0] in fused else words


def summary_verb(entry: OperationEntry) -> str | None:
    return as_verb(next(iter(words_of(entry, stated(entry))), "")) or commanded(entry) or None


def commanded(entry: OperationEntry) -> str:
    """The verb, known or not, in a summary such as "Snoozes an alarm"."""
    words = words_of(entry, stated(entry))
    if not is_command(words) or words[0] in PREPOSITIONS | {"if", "is", "whether", "when", "only", "all", "given"}:
        return ""
    return as_verb(words[0]) or singular(words[0])
