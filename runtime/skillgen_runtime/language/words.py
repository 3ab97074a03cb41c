"""English words as identifiers use them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache


def wordset(text: str) -> frozenset[str]:
    return frozenset(text.split())


READ_VERBS = wordset(
    "get list find search fetch read retrieve query lookup show describe inspect check view browse count download "
    "compare track quote preview watch"
)
# Words that are verbs wherever they stand in an identifier.
VERBS = (READ_VERBS - wordset("query check view count download track quote preview watch")) | wordset(
    "create add insert register update edit modify replace set rename delete remove destroy cancel revoke purge erase "
    "wipe terminate send submit approve reject accept decline verify validate enable disable activate deactivate "
    "suspend unsuspend resume restart restore reset attach detach assign unassign associate disassociate subscribe "
    "unsubscribe follow unfollow unblock unban unlock unpin unstar unarchive uninstall unlink unpublish publish "
    "generate regenerate convert render execute apply confirm finalize withdraw deduct pay buy borrow renew adjust "
    "save join leave kick prune evict expire dismiss resend redeliver rerun migrate rotate upsert authorize "
    "deauthorize authenticate connect disconnect initiate calculate move duplicate instantiate redeem reopen unpause "
    "deny invalidate reprioritize undismiss unshare discard abort untag consume decrypt encrypt redact initialize "
    "unmute promote demote resolve evaluate notify transcribe translate recover reactivate resize reorder refresh "
    "settle disburse reimburse repay donate"
)
# Words that are verbs at the start of a summary or as a write's last path segment, and nouns elsewhere.
NOUN_VERBS = READ_VERBS | wordset(
    "post put patch upload import export copy clone fork merge sync start stop pause run trigger test ping login "
    "logout sign place ship request return refund charge capture transfer purchase void reverse grant invite block ban "
    "lock pin star mark archive install link close open complete change issue book reserve schedule deploy build push "
    "pull commit tag watch kill drop clear flush truncate make take give share review reply report retry preview "
    "toggle skip seek play mute increment decrement rollback revert upgrade write append dispatch provision scale exec "
    "wait use log order vote rate swap parse match filter claim release process exchange extend force perform bulk"
)
# Verbs of two words, as `fuse` spells them. Most are nouns too: a check-in, a top-up.
PHRASAL_VERBS = frozenset(
    f"{verb}_{particle}"
    for particle, verbs in {
        "in": "check sign log clock punch opt cash trade hand dial zoom",
        "out": "check sign log clock punch opt cash pay roll scale lock close fill swap zoom",
        "up": "sign top set back look follow pick clean scale spin wake warm hang start power bring settle",
        "down": "shut scale tear spin power take bring write",
        "on": "sign log power turn switch",
        "off": "sign log power turn switch shut write pay charge drop hand kick",
        "back": "roll call pay charge send buy claw",
        "over": "hand take fail roll switch",
    }.items()
    for verb in verbs.split()
)
PREPOSITIONS = wordset("for by of in on to from with at into as using via")
ARTICLES = wordset("a an the this that s specified given single specific existing new its their your")
_SAME_IN_PLURAL = wordset(
    "status series news alias canvas dns tls sms cors kubernetes analytics gas os https aws ios nfs sys redis "
    "data metadata info information media"
)
_PLURALS = {"people": "person", "children": "child", "indices": "index", "caches": "cache", "analyses": "analysis"}
_PLURALS |= {word + "s": word for word in ("movie", "cookie")} | {word + "es": word for word in _SAME_IN_PLURAL}


def split(text: str) -> list[str]:
    """The lower-case ASCII words of an identifier or a phrase."""
    return list(_split(text))


@cache
def _split(text: str) -> tuple[str, ...]:
    if not text.isascii():
        text = "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))
    text = re.sub(r"OAuth|GitHub|PayPal|IPv|[A-Z]{2,}s(?![a-z])", lambda found: found[0].capitalize(), text)
    return tuple(map(str.lower, re.findall(r"[A-Z]{2,}[0-9]*(?![a-z])|[A-Za-z][a-z0-9]*|[0-9]+[a-z0-9]*", text)))


def fuse(words: Iterable[str]) -> list[str]:
    """The words, with each phrasal verb as one: "Tops up a wallet" gives top_up, a, wallet."""
    found: list[str] = []
    for word in words:
        if found and (verb := f"{singular(found[-1])}_{word}") in PHRASAL_VERBS:
            found[-1] = verb
        else:
            found.append(word)
    return found


def is_command(words: Sequence[str]) -> bool:
    """Whether an article follows the first word, which is then a verb, known or not: "Snooze an alarm"."""
    return len(words) > 1 and words[1] in ("a", "an", "the")


@cache
def singular(word: str) -> str:
    if word in _PLURALS or word in _SAME_IN_PLURAL or word.endswith(("ss", "us", "sis", "series")) or len(word) < 3:
        return _PLURALS.get(word, word)
    return re.sub(r"(?<=..)ies$", "y", word) if word.endswith("ies") else re.sub(r"(?<=ss|sh|ch|.x)es$|s$", "", word)


def plural(word: str) -> str:
    if singular(word) != word or word in _SAME_IN_PLURAL or word.endswith("series"):
        return word
    return re.sub(r"(?<=[^aeiou])y$", "ie", word) + ("es" if word.endswith(("s", "sh", "ch", "x")) else "s")


@cache
def as_verb(word: str) -> str | None:
    """The verb that opens a summary: "Lists", "Updated" and "Add" give list, update and add."""
    forms = (word, singular(word), word.removesuffix("d"), word.removesuffix("ed"))
    return next((form for form in forms if form in VERBS or form in NOUN_VERBS or form in PHRASAL_VERBS), None)


def head_noun(words: Sequence[str]) -> str:
    """What a phrase is about: its last word before any preposition."""
    end = next((index for index, word in enumerate(words) if index and word in PREPOSITIONS), len(words))
    return singular(words[end - 1]) if words else ""


def shorten(words: Iterable[str], length: int) -> str:
    """Words joined by underscores, cut at a word when too long."""
    text = "_".join(words)
    if len(text) <= length:
        return text
    return re.sub(f"(_({'|'.join(PREPOSITIONS)}))+$", "", text[: length + 1].rpartition("_")[0]) or text[:length]
