"""What a call does to the world. A guess may raise the risk, never lower it."""

import re
from itertools import pairwise

from skillgen.plan.identity.names import READ_METHODS, last_segment, segments
from skillgen.spec.normalise import OperationEntry
from skillgen.support.prose import sentences
from skillgen_runtime.contract import Effect
from skillgen_runtime.language.money import MONEY_VERBS, TRANSACTION_NOUNS
from skillgen_runtime.language.words import (
    PHRASAL_VERBS,
    READ_VERBS,
    VERBS,
    as_verb,
    fuse,
    head_noun,
    is_command,
    singular,
    split,
    wordset,
)

_DESTRUCTIVE_VERBS = MONEY_VERBS | wordset(
    "delete remove destroy cancel revoke purge erase wipe terminate drop truncate prune evict kill clear flush reset "
    "uninstall deactivate suspend expire void rotate regenerate abort discard trash invalidate "
    "grant authorize deauthorize invite share unshare ban unban kick block unblock promote demote impersonate"
)
_CHANGING_VERBS = (PHRASAL_VERBS - {"look_up"}) | wordset(
    "create add update edit modify set send submit approve reject enable disable logout restart unsubscribe publish "
    "push open close start stop upload rename move archive assign confirm"
)
# Writing one of these moves money, or changes who owns or may reach something.
_RISKY_NOUNS = TRANSACTION_NOUNS | wordset(
    "cancellation cancel deletion removal revocation authorization seat acl collaborator collaboration member "
    "membership invitation owner admin token password credential ban rolebinding clusterrole clusterrolebinding"
)
# These count wherever they stand in a name or a summary.
_RISKY_PHRASES = re.compile(
    r"\b(permissions?|roles?|access|grants?|invites?|ownership|money|funds|trash|payment intents?$|payment intent "
    r"(authorization|customer balance)|balance transactions?$|credit notes?$|authori[sz]ed amount|public (url|link)"
    r"|(api|ssh|gpg|deploy|public|signing|secret|new) keys?$|(close|reject) (an? |the )?account"
    r"|(add|assign|set) .*\b(users?|members?|teams?|repos?|repository|repositories) (to|as|for) .*"
    r"\b(group|team|workspace|installation)|add (\w+ ){0,3}team( repository)?$)\b"
)
# Words that move money only as a command: "Credit an account", and not "Credit card check".
_MONEY_COMMANDS = re.compile(
    r"(credit|bill|fund|deposit|tip|wire|trade|spend)s? (an?|the|account|wallet|customer|user)\b"
    r"|(top|cash|write)s? (an?|the) (\w+ ){1,2}(up|out|off)$|checks? out (\w+ ){0,2}(cart|basket|order)"
)
_SAYS_DESTRUCTIVE = re.compile(
    r"\b((is|are|be) (charged|debited|refunded|billed)|can(not|'t) be (undone|reversed)|irreversibl[ey]|by deleting)\b"
)
_CJK_DESTRUCTIVE = re.compile(
    "删除|刪除|移除|清空|清除|销毁|取消|撤销|注销|作废|重置|退款|支付|付款|缴纳|缴费|扣款|转账|提现|充值|打款|汇款|还款|转让|授权|权限|"
    "削除|取り消|キャンセル|解除|解約|返金|支払|決済|送金|振替|振込|出金|譲渡|権限"
)
_CJK_READS = re.compile("获取|查询|查看|列表|详情|记录|原因|统计|取得|一覧")
_CJK_COMMANDS = re.compile("^(删除|刪除|移除|清空|清除|撤销|取消|注销|重置)|(削除|キャンセル)$")


def effect_of(entry: OperationEntry, name: str) -> Effect:
    summary, description = entry.operation.summary or "", entry.operation.description or ""
    named, summarised = name.split("_"), split(summary or "".join(sentences(description)[:1]))
    last = last_segment(entry)
    ending = [] if "{" in last else split(last.rpartition(".")[2])
    identifier = split(entry.operation.operationId or "")
    if entry.method in READ_METHODS:
        return _of_read(named, summarised, ending, summary)
    if entry.method == "DELETE" or _CJK_DESTRUCTIVE.search(summary) or _SAYS_DESTRUCTIVE.search(description):
        return "destructive"
    opening = split("".join(sentences(description)[:1]))
    if any(_MONEY_COMMANDS.match(" ".join(words)) for words in (named, summarised, opening, identifier)):
        return "destructive"
    summarised, opening, ending = fuse(summarised), fuse(opening)[:1], fuse(ending)
    joined = [word for before, word in pairwise(summarised) if before in ("or", "and", "bulk")]
    verbs = {fuse(named)[0], *(as_verb(word) or singular(word) for word in (*summarised[:1], *opening, *joined))}
    verbs |= {word for word in (*named, *identifier) if word in VERBS} | ({*fuse(identifier)[:1]} & MONEY_VERBS)
    verbs |= {*ending[:1], *ending[-1:]} if len(ending) < 3 else {ending[0]}
    if verbs & _DESTRUCTIVE_VERBS or named[0] == "reverse" or "".join(ending).startswith(("delete", "remove")):
        return "destructive"
    if named[0] in READ_VERBS:
        return "write"
    literal = split(next((part for part in reversed(segments(entry)) if "{" not in part), ""))
    nouns = {head_noun(fuse(words)[1:]) for words in (named, split(summary))} | {*fuse(map(singular, literal))[-1:]}
    phrases = (" ".join(words) for words in (named, split(summary)))
    risky = nouns & _RISKY_NOUNS or literal == ["keys"] or any(map(_RISKY_PHRASES.search, phrases))
    return "destructive" if risky else "write"


def _of_read(named: list[str], summarised: list[str], ending: list[str], summary: str) -> Effect:
    """The effect of a GET, which some APIs write with. "Refund an order" is a command; "Refund details" is not."""
    if _CJK_COMMANDS.search(summary) and not _CJK_READS.search(summary):
        return "destructive"
    verbs = {named[0]} & VERBS | ({"logout"} & {*named})
    first = (as_verb(summarised[0]) or summarised[0]) if summarised and not summarised[0].endswith("ed") else ""
    if first in VERBS or is_command(summarised) or {"to", "from"} & {*summarised[2:3]}:
        verbs.add(first)
    if is_command(summarised[1:]):  # after a verb of two words
        verbs |= {fuse(summarised)[0]} & PHRASAL_VERBS
    if first not in READ_VERBS | {"return"}:
        verbs |= {*ending[:1]} & VERBS
    return "destructive" if verbs & _DESTRUCTIVE_VERBS else "write" if verbs & _CHANGING_VERBS else "read"
