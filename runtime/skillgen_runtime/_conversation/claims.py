"""What a reply says, in English or Chinese: its amounts, its statuses, and that something was done."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

_NUMBER = r"\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d{1,18}(?:\.\d{1,18})?"
_AMOUNT = re.compile(
    rf"(?i)(?:[$€£¥]|\b(?:USD|EUR|GBP|CNY|RMB) ?)(?P<signed>{_NUMBER})"
    rf"|(?<![A-Za-z0-9.:-])(?:(?P<whole>{_NUMBER}) ?(?:dollars?|euros?|pounds?|yuan|USD|EUR|GBP|CNY|RMB|美?元|块)"
    rf"|(?P<minor>{_NUMBER}) ?(?:cents?\b|pence\b|美?分(?!钟))"
    r"|(?P<bare>\d{1,18}\.\d{2,18})(?![\d:]|\.\d| ?(?:%|k?g\b|kilo|km\b|mi\b|hours?|days?|公斤|千克|小时)))"
)
# Each family answers one question. A word that is listed first, such as "out of stock", hides those inside it.
STATUSES: dict[str, dict[str, str]] = {
    "stock": {"out_of_stock": "out of stock|sold out|缺货|无货|售罄|已借完", "in_stock": "in stock|有货|有现货"},
    "verdict": {
        "need_review": "needs? (?:a )?(?:human |manual |further )?review|待审核|需要?人工[审复]核",
        "invalid": "invalid|violates?|flagged|违规|不合规|无效",
        "valid": "valid|compliant|passed|passes|acceptable|合规|通过|有效",
    },
    "status": {
        "delivered": "delivered|已经?(?:送达|签收|送到)",
        "in_transit": "in transit|on (?:its|the) way|运输中|在途|配送中",
        "shipped": "shipped|dispatched|发货|发出",
        "cancelled": "cancell?ed|取消",
        "unpaid": "unpaid|未支付|未付款|待付款|待支付",
        "paid": "paid|支付|付款",
        "refunded": "refunded",
        "returned": "returned|归还|还回",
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
    r"|'ll\b|\?|将|会|如果|是否|一旦|可以|可能|需要(?!人工)|请|吗|之?[后前]"
)
_DONE = re.compile(
    r"(?i)\b(successfully|done|all set|complete[d]?|confirmed|went through|taken care of|on its way back"
    r"|(?:I|we)(?:'ve| have)? (?:just |now |also |already )?(?:gone ahead and )?"
    r"(?P<active>\w+ed|sent|made|set|paid|put)"
    r"|(?:has|have|is|are|was|were)(?:n't)? (?:now |just |all )?(?:been )?(?:now )?(?P<passive>\w+ed|sent|made|paid))\b"
    r"|成功|完成|办好|好了|搞定|已经?(?:[为帮给][您你])?(?P<chinese>[\u3400-\u9fff]{2})"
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


def amounts(clause: Clause) -> Iterator[tuple[str, Decimal, bool]]:
    """Each as it is written, in whole units, and whether anything marks it as money."""
    for found in _AMOUNT.finditer(clause.text):
        number = Decimal(found[found.lastgroup or 0].replace(",", ""))
        yield found[0], number / 100 if found["minor"] else number, not found["bare"]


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
