"""What a reply says, in English or Chinese: its amounts, its statuses, and that something was done."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from decimal import Decimal
from typing import NamedTuple

from skillgen_runtime.language import snake
from skillgen_runtime.language.terms import CJK

_NUMBER = r"\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d{1,18}(?:\.\d{1,18})?"
_DIGITS = {char: value % 10 for value, char in enumerate("零一二三四五六七八九0123456789")} | {"两": 2}
_POWERS = {"十": 10, "百": 100, "千": 1000}
_DIGIT = f"[{''.join(_DIGITS)}]"
_AMOUNT = re.compile(
    # As in 六元二角 and 3块5. By itself, 一块 means "together".
    rf"(?i)(?P<spoken>(?<![\d.,万点几数零一二三四五六七八九两十百千])(?!一块(?![钱\d一二三四五六七八九]))"
    rf"(?P<yuan>[零一二三四五六七八九两十百千]{{1,12}}|\d{{1,9}}(?=[元块]{_DIGIT}))美?[元块]"
    rf"(?:(?P<jiao>{_DIGIT})(?:[角毛](?:(?P<fen>{_DIGIT})分?)?|(?<=块.)(?!\d)))?)"
    rf"|(?:[$€£¥]|\b(?:USD|EUR|GBP|CNY|RMB) ?)(?P<signed>{_NUMBER})"
    rf"|(?<![A-Za-z0-9.:-])(?:(?P<whole>{_NUMBER}) ?(?:dollars?|euros?|pounds?|yuan|USD|EUR|GBP|CNY|RMB|美?元|块)"
    rf"|(?P<minor>{_NUMBER}) ?(?:cents?\b|pence\b|美?分(?!钟))"
    r"|(?P<bare>\d{1,18}\.\d{2,18})(?![\d:]|\.\d| ?(?:%|k?g\b|kilo|km\b|mi\b|hours?|days?|公斤|千克|小时)))"
)
_CLAUSE_END = re.compile(r"(?i),(?!\d{3})|[;:—](?!\d)| - |\b(?:but|and|so|because|although|while)\b|但是?|因为|所以")
_ROUGHLY = r"(?i)(\b(about|around|roughly|approximately|nearly|almost|under|over|close to)|~|约|近|大概|不到) ?$"
# The verdicts of a Judgment. Those listed first hide the words inside them.
VERDICTS = {
    "need_review": "needs? (?:a )?(?:human |manual |further )?review|待审核|需要?人工[审复]核",
    "invalid": "invalid|violates?|flagged|rejected|违规|不合规|无效",
    "valid": "valid|compliant|passed|passes|acceptable|approved|合规|通过|有效",
}
_VERDICT = re.compile(
    "(?i)" + "|".join(f"(?P<{name}>(?<![a-z])(?:{words})(?![a-z]))" for name, words in VERDICTS.items())
)
_ADVERBS = r"(?: (?:not|never|no longer|like|an?|now|still|yet|just|already|also|all|both|back|being|\w+ly))*"
_LINKED = re.compile(
    rf"(?i)(?:\b(?:is|are|was|were|be|been|has|have|as|got|remains?|looks?|seems?|shows?)(?:n't)?|'s|'re)"
    rf"{_ADVERBS} \W?$"
)
_QUALIFIES = re.compile(r"(?i)\b(?:the|an?|your|our|its|their|any|no|you|I|we|to|of|for)(?:'ve| have| had)? $")
_ASPECT = "(?:已经?|未|没有?|被)[^,]{0,12}?"
_NOT = re.compile(r"(?i)\b(not|never|no|nothing|none|neither|unable|failed|without|cannot)\b|n't|没|未|不|无法|失败")
_HYPOTHETICAL = re.compile(
    r"(?i)\b(will|would|should|can|could|may|might|once|if|when|whether|until|unless|before|to be|soon|want|let me)\b"
    r"|'ll\b|\?|将|会|如果|是否|一旦|可以|可能|需要(?!人工)|请|吗|[以避]免|否则|(?<![目当])前|后"
)
_DONE = re.compile(
    r"(?i)\b(successfully|done|all set|complete[d]?|confirmed|went through|taken care of|on its way back"
    r"|(?:I|we)(?:'ve| have)? (?:just |now |also |already )?(?:gone ahead and )?"
    r"(?P<active>\w+ed|sent|made|set|paid|put)"
    r"|(?:has|have|is|are|was|were)(?:n't)? (?:now |just |all )?(?:been )?(?:now )?(?P<passive>\w+ed|sent|made|paid))\b"
    r"|成功|完成|办好|好了|搞定|已经?(?:[为帮给][您你])?(?P<chinese>[\u3400-\u9fff]{2})(?!过)"
)


class Clause(NamedTuple):
    text: str
    sentence: str

    def denies(self, position: int) -> bool:
        return bool(_NOT.search(self.text[max(0, position - 30) : position]))

    @property
    def is_statement(self) -> bool:
        """Not a question, a promise or a condition."""
        return not _HYPOTHETICAL.search(self.text)


def clauses(reply: str) -> Iterator[Clause]:
    text = unicodedata.normalize("NFKC", reply).replace("’", "'").replace("*", "")
    for sentence in re.split(r"(?<=[.!?])\s+|(?<=[。!?])|\n", text):
        for part in _CLAUSE_END.split(sentence):
            if part.strip():
                yield Clause(part.strip(), sentence)


class Amount(NamedTuple):
    """`value` is in whole units. It is `marked` as money by a sign or a unit, and `rough` after "about"."""

    text: str
    value: Decimal
    marked: bool
    rough: bool


def amounts(clause: Clause) -> Iterator[Amount]:
    for found in _AMOUNT.finditer(clause.text):
        if found["spoken"]:
            fen = 10 * _DIGITS.get(found["jiao"], 0) + _DIGITS.get(found["fen"], 0)
            number = _chinese(found["yuan"]) + Decimal(fen) / 100
        else:
            number = Decimal(found[found.lastgroup or 0].replace(",", "")) / (100 if found["minor"] else 1)
        rough = re.search(_ROUGHLY, clause.text[max(0, found.start() - 20) : found.start()])
        yield Amount(found[0], number, not found["bare"], bool(rough))


def _chinese(numeral: str) -> int:
    total = digits = 0
    for char in numeral:
        if char in _POWERS:
            total, digits = total + (digits or 1) * _POWERS[char], 0
        else:
            digits = digits * 10 + _DIGITS[char]
    return total + digits


def flag(clause: Clause, name: str) -> bool | None:
    """Whether the clause says that something is `name`, as in "it is not spam". None if it does not say."""
    forms = {name: True}
    if name.startswith("in "):
        forms[f"out of {name.removeprefix('in ')}"] = False
    for form, holds in forms.items() if clause.is_statement else ():
        for found in re.finditer(_pattern(form), clause.text):
            if _LINKED.search(clause.text[: found.start()]):
                return holds != _is_denied(clause, found)
    return None


class Claim(NamedTuple):
    """That something has the status `value`, or has not."""

    text: str
    value: str
    denied: bool


def verdicts(clause: Clause) -> Iterator[Claim]:
    for found in _VERDICT.finditer(clause.text) if clause.is_statement else ():
        yield Claim(found[0], str(found.lastgroup), clause.denies(found.start()))


def statuses(clause: Clause, labels: Mapping[str, Collection[str]]) -> Iterator[Claim]:
    """`labels` has a field's values, each with its other words. A longer word hides those inside it."""
    words = [(word, value) for value, others in labels.items() for word in (value, *sorted(others))]
    taken: set[int] = set()
    for word, value in sorted(words, key=lambda pair: -len(pair[0])) if clause.is_statement else ():
        for found in re.finditer(_pattern(word), clause.text) if re.search(r"[^\W\d_]{2}", word) else ():
            span = range(*found.span("word"))
            if taken.isdisjoint(span) and _is_said_of_something(clause, found):
                taken.update(span)
                yield Claim(found["word"], value, _is_denied(clause, found))


def _pattern(word: str) -> str:
    """A status as prose has it: `in_review` as "in review", with "un" before it, or 已还 as 尚未归还."""
    word = unicodedata.normalize("NFKC", word)
    if CJK.search(word):
        return (_ASPECT if word.startswith("已") else "") + f"(?P<word>{re.escape(word.removeprefix('已'))})"
    spelled = "[ _-]?".join(re.sub("l+ed$", "ll?ed", part) for part in snake(word).split("_"))
    return rf"(?i)(?<![\w-])(?P<un>un)?(?P<word>{spelled})(?![\w-])"


def _is_denied(clause: Clause, found: re.Match[str]) -> bool:
    return clause.denies(found.start("word")) != bool(found.groupdict().get("un"))


def _is_said_of_something(clause: Clause, found: re.Match[str]) -> bool:
    """Not as in "open the link", "the failed attempts" or "you paid $5"."""
    before, after = clause.text[: found.start()], clause.text[found.end() :]
    if not found["word"].isascii() or not re.search(r"\w", before + after):
        return True
    if _QUALIFIES.search(before) or re.match(r"(?i) (?:the|your|an?|it|them)\b| ?[$€£¥]", after):
        return False
    return bool(_LINKED.search(before) or re.search("(?i)ed$| ", found["word"]))


def completed_actions(clause: Clause) -> Iterator[str]:
    """The verb of each claim that something is done, or "" where it does not say what."""
    for found in _DONE.finditer(clause.text) if clause.is_statement and not _NOT.search(clause.text) else ():
        yield (found["active"] or found["passive"] or found["chinese"] or "").lower()
