"""Holds an agent's reply against the results that it was given. It goes by rules, and asks no model."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import combinations
from typing import Any, Literal

from pydantic import BaseModel

from skillgen_runtime._conversation import claims
from skillgen_runtime._conversation.claims import STATUSES, Clause
from skillgen_runtime._conversation.record import Fact, Made, facts_in
from skillgen_runtime._conversation.values import IDENTIFIES, TOKEN
from skillgen_runtime._routing.text import stem

_MONEY = re.compile(r"(^|_)(cents|amount|price|total|subtotal|cost|fee|fine|balance|discount|tax|spent|refund\w*)(_|$)")
_MINOR = re.compile(r"cents|minor|fen$|pence")
_LABELS = {
    "shipping": "shipping|运费",
    "subtotal": "subtotal|小计",
    "discount": "discount|优惠|折扣",
    "total": r"(?<!sub)total|总|合计",
}
_IMPLIES = {
    "delivered": {"shipped", "paid"},
    "shipped": {"paid", "in_transit"},
    "in_transit": {"shipped", "paid"},
    "overdue": {"borrowed"},
}
_AS_VERDICT = {"active": "valid", "expired": "invalid", "revoked": "invalid", "used": "invalid"}
_VERDICTS = {
    "valid": "(valid|approv|accept|allow|pass|ok)(e|e?d)?",
    "invalid": "(invalid|reject|block|den[yi]|fail|refus)(e|e?d)?",
    "need_review": "(needs?_|manual_)?review",
}
_JUDGED = {"approved": "valid", "rejected": "invalid"}
_ALL = re.compile(r"(?i)\b(both|all (?!set|done)|everything)|都|全部|均")
_CODE = re.compile(r"(?i:code|number|reference|\bid|[号码])(?: is|[是为])?[\W_]{0,4}((?=[A-Z-]*\d)[A-Z][A-Z\d-]{5,})")
_ANY_DEED = {
    "process",
    "submit",
    "issu",
    "sent",
    "made",
    "set",
    "put",
    "handl",
    "updat",
    "appli",
    "办理",
    "处理",
    "提交",
    "退回",
    "到账",
}
_WISHED = re.compile(r"(?i)\b(ask|request|want|tried|exceed|more than|less than|instead)|要求|申请|超过|想")
_MOST_COMBINED = 40


class Contradiction(BaseModel):
    """`claim` is a piece of the reply, and `fact` is what the results say instead."""

    kind: Literal["verdict", "amount", "id", "status", "success"]
    claim: str
    fact: str


class Checker:
    """`about` gives a skill's description, by which a claim is tied to a call."""

    def __init__(
        self, made: Sequence[Made], said: Sequence[str], profile: Mapping[str, Any], about: Callable[[str], str]
    ) -> None:
        self._made, self._said, self._about = made, "\n".join(said), about
        self._facts = [*facts_in(dict(profile)), *(fact for one in made for fact in one.facts())]
        self._tried = [fact for one in made if not one.succeeded for fact in facts_in([one.arguments, one.data])]
        self._now = [one for one in made if one.turn == made[-1].turn]
        errors = facts_in([one.data for one in self._now if not one.succeeded])
        told = list(claims.clauses("\n".join(fact.value for fact in errors if isinstance(fact.value, str))))
        # An error's own words are newer than any result.
        self._reasons = {(name, denied) for part in told for _, name, denied in claims.statuses(part)}
        self._asked = {one.value for part in (*claims.clauses(self._said), *told) for one in claims.amounts(part)}
        self._asked |= {value for fact in self._tried for value in _as_money(fact)}

    def check(self, reply: str) -> list[Contradiction]:
        found = list(self._ids(reply))
        for clause in claims.clauses(reply):
            found += [*self._amounts(clause), *self._flags(clause)]
            found += list(self._successes(clause)) or self._statuses(clause)
        return list({(one.kind, one.claim): one for one in found}.values())

    def _ids(self, reply: str) -> Iterator[Contradiction]:
        """An id that is shaped like a known one, or like none at all, and is not known."""
        texts = (self._said, *(str(fact.value) for fact in (*self._facts, *self._tried)))
        known = {token.upper() for text in texts for token in TOKEN.findall(text)}
        ids = [str(fact.value) for fact in (*self._facts, *self._tried) if IDENTIFIES.search(fact.key)]
        codes = _CODE.findall(reply)
        for token in TOKEN.findall(reply):
            alike = [one for one in dict.fromkeys(ids) if _shape(one) == _shape(token) and not token.isdecimal()]
            looks_it = token in codes or re.fullmatch(r"[A-Z]{2,5}-\d{4,}|[A-Z]\d{5,}", token)
            if token.upper() not in known and (alike or looks_it):
                yield Contradiction(
                    kind="id", claim=token, fact=f"The results have {', '.join(alike[:3]) or 'no such id'}."
                )

    def _amounts(self, clause: Clause) -> Iterator[Contradiction]:
        stated = list(claims.amounts(clause))
        money = [(fact, value) for fact in self._facts for value in _as_money(fact)]
        labels = [name for name, words in _LABELS.items() if re.search(f"(?i){words}", clause.text)]
        labelled = [pair for pair in money if len(labels) == len(stated) == 1 and labels[0] in pair[0].key.split("_")]
        for text, amount, marked, rough in stated:
            excused = amount in self._asked and (
                not money or self._tried or _WISHED.search(clause.sentence) or not clause.is_told
            )
            quoted = any(
                text in str(fact.value)
                for fact in (*self._facts, *self._tried)
                if isinstance(fact.value, str) or not marked
            )
            own = any(abs(value - amount) <= (value / 10 if rough else 0) for _, value in labelled or money)
            derived = amount not in {value for _, value in money} and amount in _derived(money)
            if not (
                own
                or derived
                or excused
                or quoted
                or (not marked and not money)
                or clause.denies(clause.text.find(text))
            ):
                nearest = sorted(labelled or money, key=lambda pair: abs(pair[1] - amount))[:1]
                fact = "".join(f"{one.key} is {one.value}." for one, _ in nearest) or "No result has an amount."
                yield Contradiction(kind="amount", claim=text, fact=fact)

    def _flags(self, clause: Clause) -> Iterator[Contradiction]:
        """A result's `is_spam: false`, against "it is spam"."""
        flags = [fact for fact in self._facts if isinstance(fact.value, bool) and fact.key.startswith("is_")]
        for key in dict.fromkeys(fact.key for fact in flags if fact.key != "is_valid"):
            said = claims.flag(clause, key.removeprefix("is_").replace("_", " "))
            if said is not None and all(fact.value != said for fact in flags if fact.key == key):
                yield Contradiction(kind="verdict", claim=clause.text, fact=f"{key} is {str(not said).lower()}.")

    def _statuses(self, clause: Clause) -> Iterator[Contradiction]:
        for text, name, denied in claims.statuses(clause):
            if (name, denied) in self._reasons and not any(one.succeeded and one.effect != "read" for one in self._now):
                continue
            if name in _JUDGED and not self._states("status", clause):
                name = _JUDGED[name]
            family = next(family for family, names in STATUSES.items() if name in names)
            states = self._states(family, clause)
            holding = [name == state or (not denied and name in _IMPLIES.get(state, ())) for state in states]
            is_deed = any(
                one.succeeded and one.effect != "read" and self._tells_of(one.skill, text) for one in self._made
            )
            if states and (all(holding) if denied else not (any(holding) or is_deed or _is_aside(name, states))):
                fact = f"The {family} is {' or '.join(dict.fromkeys(states))}."
                yield Contradiction(kind="verdict" if family == "verdict" else "status", claim=clause.text, fact=fact)

    def _states(self, family: str, clause: Clause) -> list[str]:
        """The latest of each thing that the clause names, or else its sentence, or else of everything."""
        latest: dict[str, tuple[str, set[str]]] = {}
        for one in self._made:
            for fact in one.facts():
                if state := _state(fact, family):
                    ids = {str(value).upper() for key, value in fact.beside.items() if IDENTIFIES.search(key.lower())}
                    latest[f"{sorted(ids) or one.digest}"] = state, ids
        failed = [one for one in self._now if one.error_code not in (None, "INVENTED_ID", "INVALID_ARGUMENTS")]
        unseen = {value for one in failed for value in _ids_of(one)}.difference(*(ids for _, ids in latest.values()))
        for text in (clause.text, clause.sentence):
            named = {token.upper() for token in TOKEN.findall(text)}
            if states := [state for state, ids in latest.values() if ids & named]:
                return states
            if unseen:  # it may tell of the thing whose call failed, and whose state no result has
                return []
        return [state for state, _ in latest.values()]

    def _successes(self, clause: Clause) -> Iterator[Contradiction]:
        writes = [one for one in self._made if one.effect != "read"]
        last = {one.skill: one for one in writes}
        failed = [one for one in writes if not one.succeeded and one.turn == self._made[-1].turn]
        failed = [one for one in failed if not (last[one.skill].succeeded and _same_thing(last[one.skill], one))]
        failed = [one for one in failed if not any(self._tells_of(step, clause.text) for step in one.done)]
        named = {token.upper() for token in TOKEN.findall(clause.text)}
        every = not named & {value for one in writes for value in _ids_of(one)} and _ALL.search(clause.text)
        for verb in claims.deeds(clause):
            for one in failed:
                done = [other for other in writes if other.succeeded and other.turn == one.turn]
                vague = not verb or stem(verb) in _ANY_DEED
                rivals = [other for other in done if vague or self._tells_of(other.skill, verb)]
                only_it = named & _ids_of(one) - {value for other in rivals for value in _ids_of(other)}
                mentioned = self._tells_of(one.skill, clause.text) and not any(
                    self._tells_of(other.skill, clause.text) for other in rivals
                )
                if (vague or self._tells_of(one.skill, verb)) and (not rivals or only_it or mentioned or every):
                    yield Contradiction(
                        kind="success", claim=clause.text, fact=f"{one.skill} ended in {one.error_code}."
                    )

    def _tells_of(self, skill: str, text: str) -> bool:
        """Whether a word of the text is one of those that name the skill."""
        headline = re.split(r"\. |。", self._about(skill))[0]
        own = {stem(word) for word in re.findall("[a-z]{3,}", f"{skill} {headline}".lower().replace("_", " "))}
        pairs = (text[start : start + 2] for start in range(len(text) - 1) if not text[start : start + 2].isascii())
        words = {
            stem(word.replace("paid", "pay").replace("canceled", "cancel"))
            for word in re.findall("[a-z]{3,}", text.lower())
        }
        return bool(own & words - {"the", "and"}) or any(
            pair in headline or (len(text) == 2 and pair[0] in headline) for pair in pairs
        )


def _shape(token: str) -> str:
    return re.sub(r"\d+", "0", token.upper())


def _ids_of(one: Made) -> set[str]:
    return {str(fact.value).upper() for fact in facts_in(one.arguments) if IDENTIFIES.search(fact.key)}


def _same_thing(one: Made, other: Made) -> bool:
    return _ids_of(one) == _ids_of(other)


def _is_aside(name: str, states: Sequence[str]) -> bool:
    """Words such as "paid" and "returned" also tell of money and goods, whatever the status."""
    if name == "delivered":
        return not any(map(claims.status_named, states))
    if name == "received":
        return "requested" not in states
    return name in ("paid", "refunded", "returned") and not {*states} & {
        "unpaid",
        "pending",
        "borrowed",
        "overdue",
        "rejected",
    }


def _state(fact: Fact, family: str) -> str | None:
    if family == "stock":
        counted = fact.key in ("in_stock", "available", "available_copies") and isinstance(fact.value, int)
        return ("in_stock" if fact.value else "out_of_stock") if counted else None
    if isinstance(fact.value, bool) and fact.key.removeprefix("is_") == "valid":
        return ("valid" if fact.value else "invalid") if family == "verdict" else None
    if not (isinstance(fact.value, str) and re.search("(^|_)(status|state|verdict|decision)$", fact.key)):
        return None
    judged = (name for name, words in _VERDICTS.items() if re.fullmatch(words, fact.value.lower()))
    if fact.key.endswith(("verdict", "decision")) and (verdict := next(judged, None)):
        return verdict if family == "verdict" else None
    name = claims.status_named(fact.value) or fact.value
    name = _AS_VERDICT.get(name, name) if family == "verdict" else name
    return name if (name in STATUSES["verdict"]) == (family == "verdict") else None


def _as_money(fact: Fact) -> list[Decimal]:
    """In whole units. An integer whose name does not give its unit may be in either."""
    if (
        isinstance(fact.value, bool)
        or not _MONEY.search(fact.key)
        or not re.fullmatch(r"-?\d{1,18}(\.\d{1,18})?", str(fact.value))
    ):
        return []
    value = abs(Decimal(str(fact.value)))
    return [value / 100] if _MINOR.search(fact.key) else [value, value / 100] if type(fact.value) is int else [value]


def _derived(money: Sequence[tuple[Fact, Decimal]]) -> set[Decimal]:
    """What an agent may work out: a line's total, and the sums and differences of like amounts."""
    recent = money[-_MOST_COMBINED:]
    lines = {
        value * count
        for fact, value in recent
        for key, count in fact.beside.items()
        if key in ("quantity", "qty") and type(count) is int
    }
    pairs = [
        (one, other)
        for (first, one), (second, other) in combinations(recent, 2)
        if first.key == second.key or first.beside is not second.beside
    ]
    totals = {
        sum((value for fact, value in money if fact.key == key), Decimal()) for key in {fact.key for fact, _ in money}
    }
    return lines | totals | {result for one, other in pairs for result in (one + other, abs(one - other))}
