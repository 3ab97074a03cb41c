"""What a call does to the world. A guess may raise the risk, never lower it."""

import re
from itertools import pairwise

from skillgen.plan.names import READ_METHODS, segments
from skillgen.plan.words import NOUN_VERBS, READ_VERBS, VERBS, as_verb, head_noun, singular, split, wordset
from skillgen.spec.normalise import Entry
from skillgen_runtime._spec import Effect

_DESTRUCTIVE_VERBS = wordset(
    "delete remove destroy cancel revoke purge erase wipe terminate drop truncate prune evict kill clear flush reset "
    "uninstall deactivate suspend expire void reverse rotate regenerate "
    "pay buy purchase charge capture refund transfer withdraw deduct payout redeem checkout "
    "grant authorize deauthorize invite share ban unban kick block unblock promote demote impersonate"
)
# Writing one of these moves money, or changes who owns or may reach something.
_GUARDED_NOUNS = wordset(
    "payment charge refund payout transfer withdrawal deposit topup capture reversal purchase donation cancellation "
    "cancel deletion removal revocation permission role grant access acl collaborator collaboration member membership "
    "invitation invite owner ownership admin token password credential ban rolebinding clusterrole clusterrolebinding"
)
_GUARDED_PHRASES = re.compile(r"\b(payment intent|balance transaction|(api|ssh|deploy|access|public|signing) key)s?$")
_GRAVE = re.compile(r"\b((is|are|be) (charged|debited|refunded)|can(not|'t) be (undone|reversed)|irreversibl[ey])\b")
_CJK_DESTRUCTIVE = re.compile(
    "删除|刪除|移除|清空|清除|销毁|取消|撤销|注销|作废|重置|退款|支付|付款|缴纳|缴费|扣款|转账|提现|充值|转让|授权|权限|"
    "削除|取り消|キャンセル|解除|解約|返金|支払|決済|送金|振替|譲渡|権限"
)
_CJK_DELETES = re.compile("^(删除|刪除|移除|清空|清除|撤销)|の?削除$")


def effect_of(entry: Entry, name: str) -> Effect:
    summary = entry.operation.summary or ""
    named, said = name.split("_"), split(summary)
    ending = split(last) if (last := "".join(segments(entry)[-1:])) and "{" not in last else []
    if entry.method in READ_METHODS:
        return _of_read(named, said, ending, summary)
    if entry.method == "DELETE" or _CJK_DESTRUCTIVE.search(summary) or _GRAVE.search(entry.operation.description or ""):
        return "destructive"
    opening = said or split((entry.operation.description or "").partition(".")[0].removeprefix("<p>")[:200])
    joined = [word for before, word in pairwise(opening) if before in ("or", "and", "bulk")]
    verbs = {named[0], *(as_verb(word) or word for word in (*opening[:1], *joined)), *ending[:1], *ending[-1:]}
    verbs |= {word for word in (*named, *split(entry.operation.operationId or "")) if word in VERBS}
    if verbs & _DESTRUCTIVE_VERBS or any(word.startswith(("delete", "remove")) for word in ending):
        return "destructive"
    literal = split(next((part for part in reversed(segments(entry)) if "{" not in part), ""))
    nouns = {head_noun(named[1:]), head_noun(said[1:]), *map(singular, literal[-1:])}
    guarded = nouns & _GUARDED_NOUNS or _GUARDED_PHRASES.search(" ".join(named))
    return "destructive" if guarded and named[0] not in READ_VERBS else "write"


def _of_read(named: list[str], said: list[str], ending: list[str], summary: str) -> Effect:
    """Some APIs delete or sign out on a GET."""
    opening = said[:1] if said[:1] and said[0] not in NOUN_VERBS else []
    verbs = {named[0], *filter(None, map(as_verb, (word for word in opening if not word.endswith("ed"))))}
    verbs |= set(ending) if len(ending) == 1 else set()
    if verbs & VERBS & _DESTRUCTIVE_VERBS or _CJK_DELETES.search(summary):
        return "destructive"
    changes = wordset("create add update edit modify set send submit approve enable disable logout restart unsubscribe")
    return "write" if verbs & changes or "logout" in named else "read"
