"""What a reply says, in English or Chinese: its amounts, its statuses, and that something was done."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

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
_ROUGHLY = r"(?i)(\b(about|around|roughly|approximately|nearly|almost|under|over|close to)|~|约|近|大概|不到) ?$"
# Each family answers one question. A word that is listed first, such as "out of stock", hides those inside it.
STATUSES: dict[str, dict[str, str]] = {
    "stock": {
        "out_of_stock": "out of stock|sold out|缺货|无货|售罄|已借完",
        "in_stock": "in stock|(?:is|are)(?: now| still| currently)? available|有(?:货|现货|库存)",
    },
    "verdict": {
        "need_review": "needs? (?:a )?(?:human |manual |further )?review|待审核|需要?人工[审复]核",
        "invalid": "invalid|violates?|flagged|违规|不合规|无效",
        "valid": "valid|compliant|passed|passes|acceptable|合规|通过|有效",
    },
    "status": {
        "delivered": "delivered|arrived|已经?(?:[于在被][^,]{1,12}?)?(?:送达|签收|送到)",
        "in_transit": "in transit|on (?:its|the) way|运输中|在途|配送中",
        "shipped": "shipped|dispatched|发货|发出",
        "cancelled": "cancell?ed|取消",
        "unpaid": "unpaid|未支付|未付款|待付款|待支付",
        "paid": "paid|支付|付款",
        "refunded": "refunded",
        "returned": "returned|归还|还回",
        "received": "(?:is|was|been|as) received",
        "overdue": "overdue|逾期",
        "borrowed": "on loan|checked out|借阅中|借出中",
        "pending": "pending|待处理",
        "approved": "approved|批准",
        "rejected": "rejected|denied|拒绝|驳回",
        "expired": "expired|过期",
        "revoked": "revoked|撤销|作废",
        "used": "(?:been|already|was) used|redeemed|已经?使用",
        "active": "active|仍可使用",
        "merged": "merged|合并",
        "closed": "closed|关闭",
        "open": "(?:is|still|remains) open",
    },
}
_WORDS = {name: words for family in STATUSES.values() for name, words in family.items()}
_STATUS = re.compile("(?i)" + "|".join(f"(?P<{name}>(?<![a-z])(?:{words})(?![a-z]))" for name, words in _WORDS.items()))
_NOT = re.compile(r"(?i)\b(not|never|no|nothing|none|neither|unable|failed|without|cannot)\b|n't|没|未|不|无法|失败")
_UNSAID = re.compile(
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
    def is_told(self) -> bool:
        """Not a question, a promise or a condition."""
        return not _UNSAID.search(self.text)


def clauses(reply: str) -> Iterator[Clause]:
    text = unicodedata.normalize("NFKC", reply).replace("’", "'").replace("*", "")
    for sentence in re.split(r"(?<=[.!?])\s+|(?<=[。!?])|\n", text):
        for part in re.split(
            r"(?i),(?!\d{3})|[;:—](?!\d)| - |\b(?:but|and|so|because|although|while)\b|但是?|因为|所以", sentence
        ):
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
    verb = r"(?:\b(?:is|are|was|were|as|looks?|seems?)(?:n't)?|'s)(?: (?:not|like|an?|now|still|definitely))*"
    found = clause.is_told and re.search(rf"(?i){verb} ({re.escape(name)})\b", clause.text)
    return not clause.denies(found.start(1)) if found else None


def statuses(clause: Clause) -> Iterator[tuple[str, str, bool]]:
    """Each as it is written, its name, and whether it is denied."""
    for found in _STATUS.finditer(clause.text) if clause.is_told else ():
        denied = clause.denies(found.start())
        # In Chinese the bare word is as often the deed as the state.
        deed = found[0] in ("发货", "发出", "取消", "支付", "付款", "归还", "撤销", "关闭", "合并", "拒绝", "批准")
        if not deed or re.search(
            r"(已经?|未|没有?|被|为|是)(成功|[为帮给][您你])?[“\"「]?$", clause.text[: found.start()]
        ):
            yield found[0], str(found.lastgroup), denied


def status_named(value: str) -> str | None:
    text = value.lower().replace("-", "_").replace(" ", "_")
    found = _STATUS.fullmatch(value.replace("_", " ").removeprefix("已")) or _STATUS.fullmatch(value)
    return text if text in _WORDS else found and found.lastgroup


def deeds(clause: Clause) -> Iterator[str]:
    """The verb of each claim that something is done, or "" where it does not say what."""
    for found in _DONE.finditer(clause.text) if clause.is_told and not _NOT.search(clause.text) else ():
        yield (found["active"] or found["passive"] or found["chinese"] or "").lower()
