"""What an operation says that it does: the verb and its object in the id, the path, the summary and the description."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from skillgen.plan.identity.names import segments
from skillgen.plan.safety.effect_words import ALL_VERBS, HARMLESS_VERBS, PLAIN_VERBS, SURE_VERBS
from skillgen.plan.safety.glossary import in_english
from skillgen.spec.normalise import OperationEntry
from skillgen.support.prose import sentences
from skillgen_runtime.language.words import (
    ARTICLES,
    PREPOSITIONS,
    fuse,
    head_noun,
    is_command,
    singular,
    split,
    wordset,
)

_SELECTOR = re.compile(r"[#?&](?:action|x-amz-target|method|operation|op|cmd)=(?:[\w.]*\.)?(\w+)", re.IGNORECASE)
# What stands before the verb in "Billing - Close a period" and "Given a name, returns its origin".
_HEADING = re.compile(r"(\w+:|\w+( \w+)? [-–]|Given [^,.]+,) (?=\w)")
# What stands before the verb in "The job feed endpoint returns an array".
_SUBJECT = re.compile(
    r"((this|the|an?) (\S+ ){0,3}?)?(endpoint|method|operation|function|api|service|call) (that |which )?"
    r"(?!allows|enables|provides an? \w+ to)(?=(?P<verb>\w+s) )",
    re.IGNORECASE,
)
# What stands before the verb in "Use this method to send a message".
_LEAD_IN = re.compile(
    r"((you can )?(use|call) (this|the|\S+ to\b)|this|the \S+ (?=endpoint|method|operation)"
    r"|(api |endpoint )+to|used to|allows|lets|enables(?= an? .*user to))"
    r"(.{0,60}?\b(to|will|lets you)\b|\s*(api )?(endpoint|method|operation|call|api|action|request|service)\b)?",
    re.IGNORECASE,
)
_ADVERBS = ("bulk", "batch", "force", "admin", "permanently", "partially", "manually", "asynchronously", "re")
_CONJUNCTIONS = ("or", "and", "then")
_CLAUSE_ENDS = PREPOSITIONS | wordset("that which who when if so you under within between containing")


@dataclass(frozen=True)
class StatedAction:
    """One statement of what is done. `verb` is empty where there is none, and `rest` has the other words.

    `opens` and `closes` say that the verb stood first or last.
    """

    verb: str
    rest: tuple[str, ...]
    opens: bool = True
    closes: bool = False

    @property
    def text(self) -> str:
        return " ".join(filter(None, (self.verb, *self.rest)))

    @property
    def noun(self) -> str:
        return head_noun(self.rest)

    @property
    def core(self) -> "StatedAction":
        """The verb and its object alone, without what a sentence goes on to say."""
        return replace(self, rest=tuple(takewhile(lambda word: word not in _CLAUSE_ENDS, self.rest)))

    def opens_with(self, verbs: Collection[str]) -> bool:
        return self.opens and self.verb in verbs

    @property
    def verbs(self) -> list[str]:
        """The verb, and those that are joined to it: "Get or create a tag" has two."""
        found = [self.verb]
        for index, word in enumerate(self.rest[:-1]):
            verb, following = _base_form(self.rest[index + 1]), self.rest[index + 2 : index + 3]
            has_object = bool(following) and following[0] in (*ARTICLES, "it", "them", "all")
            if word in _CONJUNCTIONS and (verb in SURE_VERBS or index == 0 or has_object):
                found.append(verb)
        return [verb for verb in found if verb]


@dataclass(frozen=True)
class Actions:
    """An operation's statements. `selector` is an RPC's action, as in `#Action=ListQueues`."""

    selector: StatedAction
    identifier: StatedAction
    path: StatedAction
    summary: StatedAction
    description: StatedAction

    @property
    def titles(self) -> tuple[StatedAction, ...]:
        """Those that name the operation. The description does so only where the summary has no verb."""
        names = self.selector, self.identifier, self.path, self.summary
        return names if self.summary.verb else (*names, self.description)

    @property
    def names(self) -> tuple[StatedAction, ...]:
        """The id, the path and the summary. Where the summary has no verb, the core of the description is added."""
        names = self.identifier, self.path, self.summary
        return (*names, self.description.core) if self.description.verb and not self.summary.verb else names

    @property
    def all(self) -> tuple[StatedAction, ...]:
        return self.selector, self.identifier, self.path, self.summary, self.description


def actions_of(entry: OperationEntry) -> Actions:
    operation = entry.operation
    summary = _from_prose(operation.summary or "")
    description = _from_prose("".join(sentences(operation.description)[:1]))
    stated = [action.verb for action in (summary, description) if action.verb]
    selected = _SELECTOR.search(entry.key)
    selector = _from_words(split(selected[1]), is_verb=True) if selected else StatedAction("", ())
    words, ending = _identifier_words(entry), "".join(segments(entry)[-1:])
    stated += [word for word in words[:1] if word in SURE_VERBS]
    path = _from_name([] if "{" in ending or selected else _own_part(ending, r"[.:]"), stated)
    identifier = selector if selected else _from_name(words, [*stated, path.verb])
    return Actions(selector, identifier, path, summary, description)


def _identifier_words(entry: OperationEntry) -> list[str]:
    """The operationId, less its group and what a framework adds to it."""
    text, method = entry.operation.operationId or "", entry.method
    text = text.removesuffix(re.sub(r"\W", "_", entry.path) + f"_{method.lower()}")
    text = re.sub(rf"Using{method}(_\d+)?$|^{method}_|^.*Controller_", "", text)
    words = _own_part(text, r"[./]|(?<=[a-z])_(?=[A-Z][a-z]+(?:[A-Z][A-Za-z]*)?$)")
    if words == split(f"{method} {entry.path}"):
        return []
    if method == "POST" and words[:1] == ["post"]:
        return words[1:]
    return words[:-1] if method == "POST" and words[-1:] == ["post"] and words[0] not in ALL_VERBS else words


def _own_part(name: str, separator: str) -> list[str]:
    """The words after a name's group, as in `users.messages.trash`, unless the verb is in the group."""
    words, own = split(name), split(re.split(separator, name)[-1])
    return words if ALL_VERBS.isdisjoint(own) and not SURE_VERBS.isdisjoint(words) else own


def _from_name(words: Sequence[str], stated: Sequence[str]) -> StatedAction:
    """The verb may stand anywhere in a name. It is the surest candidate, and the other words are its object."""
    words = _without_adverbs(fuse(in_english(words)))
    if words[:1] in (["is"], ["has"]) and words[-1] not in SURE_VERBS:  # hasUserSetPassword sets nothing
        return StatedAction("", tuple(words))
    ends = [word for word in (*words[:1], *words[-1:]) if word in ALL_VERBS]
    if len(words) > 1 and not PLAIN_VERBS.isdisjoint(stated):  # "Create a block type" at /block_types blocks nothing
        ends = []
    candidates = [
        *(word for word in words[:1] if word in SURE_VERBS or word in stated),
        *(word for word in words[:1] if word == "list" and stated and stated[0] in HARMLESS_VERBS),
        *(word for word in words[:1] if word == "preview" and words[-1] not in SURE_VERBS),
        *(word for word in words if word in stated and word in SURE_VERBS),
        *(word for word in words if word in SURE_VERBS),
        *(word for word in words if word in stated),
        *ends,
    ]
    if not candidates:
        return StatedAction("", tuple(words))
    at = words.index(candidates[0])
    before, after = words[:at], words[at + 1 :]
    rest = (*after, *before) if after and after[0] in _CONJUNCTIONS else (*before, *after)
    return StatedAction(words[at], rest, opens=not before, closes=not after)


def _from_prose(text: str) -> StatedAction:
    text = re.sub(r"^\W*?(\[[^]]*\](?!\()|\([^)]*\))\W*|^\W+", "", text)  # such as [Beta]
    if (heading := _HEADING.match(text)) and ALL_VERBS.isdisjoint(map(singular, split(heading[1]))):
        text = text[heading.end() :]
    if (subject := _SUBJECT.match(text)) and _base_form(subject["verb"]):
        text = text[subject.end() :]
    elif lead_in := _LEAD_IN.match(text):
        text = text[lead_in.end() :]
    words = in_english(split(re.sub(r"(?<=[a-z]) ?[/&] ?(?=[A-Za-z]+ )", " or ", text)))
    return _from_words(words, is_verb=is_command(words))


def _from_words(words: Sequence[str], *, is_verb: bool) -> StatedAction:
    """A phrase that opens with its verb, if it has one. `is_verb` says that it does, even if the word is unknown."""
    words = _without_adverbs(fuse(words))
    verb = (_base_form(words[0]) or (singular(words[0]) if is_verb else "")) if words else ""
    return StatedAction(verb, tuple(words[1:] if verb else words))


def _without_adverbs(words: list[str]) -> list[str]:
    if len(words) < 2 or words[1] in PREPOSITIONS or is_command(words):
        return words
    is_adverb = words[0].endswith("ly") and words[0] not in ALL_VERBS and _base_form(words[1]) in SURE_VERBS
    return words[1:] if is_adverb or words[0] in _ADVERBS else words


def _base_form(word: str) -> str:
    return next((form for form in (word, singular(word)) if form in ALL_VERBS), "")
