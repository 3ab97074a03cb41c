"""The verb that an operation says it has, and the words that names treat alike."""

import re

from skillgen.plan.identity.names import READ_METHODS
from skillgen.spec.normalise import OperationEntry
from skillgen_runtime.language.words import (
    NOUN_VERBS,
    PHRASAL_VERBS,
    PREPOSITIONS,
    READ_VERBS,
    VERBS,
    as_verb,
    fuse,
    is_command,
    plural,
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
    "transform categorize determine propose refuse resubscribe reschedule enrich geocode anonymize tokenize optimize "
    "normalize annotate combine compose deliver distribute embed enqueue dequeue ingest introduce reassess reconcile "
    "recommend restrict retract unhide unmark unset unfreeze unfavorite unlike unpair unmount unload unblacklist "
    "acquire adopt assess examine explain locate reinstall relaunch reconnect recreate reissue speak decide begin "
    "provoke overwrite"
)
# Verbs where they open a phrase, and often nouns elsewhere.
ACTION_VERBS = wordset(
    "act answer bookmark boost broadcast call cast compact control crawl dial dislike drain emit end enter "
    "favorite favourite fill finish fix flatten format freeze hide hold ignore increase decrease kill launch like "
    "load mount pair populate rank rebase record reduce repair reply revise roll round scrape seal select shuffle "
    "snooze solve sort spell switch trim try tune turn unseal vacuum wake warn watermark wrap zip unzip"
)
# What a GET may do besides getting: it works an answer out.
COMPUTING = READ_VERBS | wordset(
    "validate verify convert translate generate calculate compute parse decode encode export geocode infer detect "
    "analyze predict estimate suggest resolve render scrape evaluate extract classify identify recommend test ping"
)
VERB_ENDING = re.compile(r"ify$|...[^s]ize$")
PARTICIPLE = re.compile(r"..[^e]ed$|(?<!supp)(?<!fami)(?<!assemb)(?<=...)ly$|^(mak|us|be|show|start)ing$")
CATCH_ALL_GROUPS = wordset("tools util utils utilities helpers misc common general")
# Verbs that a method or a framework supplies, whatever the operation does.
GENERIC_VERBS = wordset("get list read create update delete submit post")
_ADJECTIVES = wordset("all active latest recent current popular upcoming pending available random featured public")
GETTING = wordset("get list retrieve fetch return")
ONE_THING = wordset("settings stats statistics details info status")  # read whole, though some are plural


CREATING = wordset("create creation add new register make insert save store")
_ALL_VERBS = VERBS | NOUN_VERBS | PHRASAL_VERBS | OTHER_VERBS | ACTION_VERBS | COMPUTING
# These open many a noun phrase: a download link, search results.
OFTEN_NOUNS = wordset(
    "download export query search check count ping lookup test preview estimate track quote view watch"
)
_GIVING = wordset("return provide give obtain")
_NOT_VERBS = PREPOSITIONS | wordset(
    "if is are was has whether when only all given what about after before not and or bulk allow let below"
)
_PARTICLES = frozenset(verb.partition("_")[2] for verb in PHRASAL_VERBS)
_DETERMINERS = wordset("a an the all your one this")
_CLAUSE_BREAK = re.compile(r" [-–|] |[,:] ")
_PREFLIGHT = re.compile(r"(?i)\b(cors|pre-?flight|cross.origin)\b")
_SAYS_LIST = re.compile(r"(?i)lists? |\w+ (an? |the )?(\w+ )?(list|array|collection) of ")


def is_verb(word: str) -> bool:
    return word in _ALL_VERBS or bool(VERB_ENDING.search(word))


def is_adjective(word: str) -> bool:
    return word in _ADJECTIVES or bool(re.search(r"..[^e]ed$", word))


def plural_noun(word: str) -> str:
    """The plural, unless the word is an adjective that stands for a noun, such as "latest" or "deleted"."""
    return word if is_adjective(word) else plural(word)


def without_participle(words: list[str]) -> list[str]:
    """A noun phrase less the words that lead on from it: "orders" for "orders recently placed"."""
    while len(words) > 1 and PARTICIPLE.search(words[-1]):
        words = words[:-1]
    return words


def stated(entry: OperationEntry) -> str:
    return entry.operation.summary or entry.operation.description or ""


def is_preflight(entry: OperationEntry) -> bool:
    """Whether this is an OPTIONS request that the document gives no job of its own."""
    return entry.method == "OPTIONS" and (not summary_verb(entry) or bool(_PREFLIGHT.search(stated(entry))))


def says_list(entry: OperationEntry) -> bool:
    return bool(_SAYS_LIST.match(stated(entry)))


def creates(entry: OperationEntry) -> bool:
    """Whether the operation answers 201 or speaks of creating."""
    said = map(singular, split(f"{entry.operation.summary or ''} {entry.operation.description or ''}"))
    return "201" in (entry.operation.responses or ()) or not CREATING.isdisjoint(said)


def words_of(entry: OperationEntry, text: str) -> list[str]:
    """The words of a text. A read keeps a phrasal verb only if its summary has it: checkInStock checks nobody in."""
    words = split(text)
    if _PARTICLES.isdisjoint(words):
        return words
    fused = fuse(words)
    if entry.method not in READ_METHODS or "look_up" in fused:
        return fused
    summary = fuse(split(entry.operation.summary or ""))
    return fused if is_command(summary) and summary[0] in fused else words


def summary_verb(entry: OperationEntry) -> str | None:
    return command_in(entry, stated(entry))[0] or None


def told_verb(entry: OperationEntry) -> str | None:
    """The verb that the summary opens with, or else the description."""
    return summary_verb(entry) or command_in(entry, entry.operation.description)[0] or None


def verbs_as_nouns(entry: OperationEntry) -> set[str]:
    """Words that name things here, though they may be verbs: "search" in "Get a saved search" and at /searches."""
    nouns = {singular(word) for word in split(entry.path) if singular(word) != word}
    if summary_verb(entry) and " " in stated(entry):
        nouns.update(map(singular, split(stated(entry))[1:]))
    return nouns - {"get"}


def commanded(entry: OperationEntry) -> str:
    """The verb, known or not, in a summary such as "Snoozes an alarm"."""
    words = words_of(entry, stated(entry))
    return _verb_of(words) if is_command(words) else ""


def command_in(entry: OperationEntry, text: str | None) -> tuple[str, str]:
    """A text's verb, and the clause that it opens. That may follow a label, as in "Text - Trim a string"."""
    reads = entry.method in READ_METHODS
    for clause in _CLAUSE_BREAK.split(text or "")[:2]:
        words = words_of(entry, clause)
        verb, following = _verb_of(words), "".join(words[1:2])
        if not verb or (" " not in clause and clause != text):
            continue
        if verb in _GIVING:
            is_answer = reads or verb not in entry.path and (verb in ("return", "obtain") or words[0] != verb)
            return "get" if is_answer else verb, clause
        if not is_verb(verb):
            is_verbal = not reads and (text == entry.operation.summary or verb in entry.path.lower())
        elif reads:  # in a title such as "Order history", the first word is a noun
            is_verbal = verb in VERBS or verb in COMPUTING or following in _DETERMINERS
        else:
            is_verbal = verb in VERBS or following != "of"
        if is_verbal:
            return verb, clause
    return "", ""


def _verb_of(words: list[str]) -> str:
    first, following = [*words, "", ""][:2]
    if first in _NOT_VERBS:
        return ""
    if first.endswith("ing") and not is_verb(first):  # "changing your password", but not "tracking number"
        stem = first.removesuffix("ing")
        verbs = _ALL_VERBS if following in _DETERMINERS else VERBS - {"set", "list"}
        return next((form for form in (stem, f"{stem}e", stem[:-1]) if form in verbs), "")
    is_known = is_verb(singular(first)) or singular(first) in _GIVING
    return as_verb(first) or (singular(first) if is_known or is_command(words) else "")
