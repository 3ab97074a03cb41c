"""Which thing a command acts on. To purge the messages in a channel is not to purge the channel."""

from collections.abc import Container, Sequence
from itertools import dropwhile, takewhile

from skillgen_runtime.language.terms import fold, stem, without_values, words
from skillgen_runtime.language.words import wordset
from skillgen_runtime.routing.entries import SearchEntry

_BEFORE_OBJECT = wordset("rid of off out down up that")
_PRONOUNS = wordset("it them him her me")
_AFTER_OBJECT = wordset(
    "about after as at because before by called for from if in inside into named of off on out since that to under "
    "using when where which with within"
)


def things_of(skill: SearchEntry) -> set[str]:
    """The noun that its name acts on, and its summary's: member and user, for "Remove a user from a team"."""
    titles = (fold(title).split()[1:] for title in (skill.name, skill.headline))
    return {noun for title in titles for noun in words(" ".join(_split(title)[0]))[-1:]}


def names_another_thing(after_verb: Sequence[str], skill: SearchEntry, nouns: Container[str]) -> bool:
    """Whether a command acts on another of the API's `nouns`, on a part of the skill's thing, or on something unknown.

    `nouns` holds stems.
    """
    things = things_of(skill)

    def is_own(text: str) -> bool:
        kinds = words(without_values(text, skill.identifiers))
        return any(_is_same(kind, thing) for kind in kinds for thing in things)

    acted_on, rest = _split(after_verb)
    for word in reversed(acted_on):  # the last noun is the thing, as in "the channel's messages"
        if is_own(word):
            return False
        if stem(word) in nouns:
            return True
    if any(map(is_own, rest)):
        return True
    named = _stems(without_values(" ".join(acted_on), {}))
    if not named or acted_on[0] in _PRONOUNS:
        return False
    is_in_title = _stems(" ".join(after_verb)) & _stems(f"{skill.name} {skill.headline}")  # "bob from the team"
    return not (is_in_title or named & _stems(" ".join(skill.paraphrases)))


def _stems(text: str) -> set[str]:
    return set(map(stem, words(text)))


def _is_same(word: str, thing: str) -> bool:
    """Whether the word is the thing, or a longer word for it, as webhook is for hook and repository for repo."""
    return stem(word) == stem(thing) or (len(thing) > 3 and stem(thing) in stem(word))


def _split(after_verb: Sequence[str]) -> tuple[list[str], list[str]]:
    """A verb's object, and the words that follow it."""
    found = list(dropwhile(_BEFORE_OBJECT.__contains__, after_verb))
    acted_on = list(takewhile(lambda word: word not in _AFTER_OBJECT, found))
    return acted_on, found[len(acted_on) :]
