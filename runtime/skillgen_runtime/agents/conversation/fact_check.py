"""Holds an agent's reply against the results that it was given. It goes by rules, and asks no model."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import combinations
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from skillgen_runtime.agents.conversation import claims
from skillgen_runtime.agents.conversation.claims import Claim, Clause
from skillgen_runtime.agents.conversation.record import Fact, Made, facts_in, plain_key
from skillgen_runtime.agents.conversation.statuses import STATUS_KEY, Labels
from skillgen_runtime.agents.conversation.values import IDENTIFIES, TOKEN
from skillgen_runtime.language.terms import stem

_MONEY = re.compile(r"(^|_)(cents|amount|price|total|subtotal|cost|fee|fine|balance|discount|tax|spent|refund\w*)(_|$)")
_MINOR = re.compile(r"cents|minor|fen$|pence")
_LABELS = {
    "shipping": "shipping|运费",
    "subtotal": "subtotal|小计",
    "discount": "discount|优惠|折扣",
    "total": r"(?<!sub)total|总|合计",
}
_VERDICTS = {
    "valid": "(valid|approv|accept|allow|pass|ok)(e|e?d)?",
    "invalid": "(invalid|reject|block|den[yi]|fail|refus)(e|e?d)?",
    "need_review": "(needs?_|manual_)?review",
}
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
_ONLY_BEGUN = re.compile(r"(?i)\b(accept|submit|queu|request|start|schedul|receiv)|受理|接受|提交|申请|开始")
_WISHED = re.compile(r"(?i)\b(ask|request|want|tried|exceed|more than|less than|instead)|要求|申请|超过|想")
_MAX_COMBINED = 40


class Contradiction(BaseModel):
    """`claim` is a piece of the reply, and `fact` is what the results say instead."""

    kind: Literal["verdict", "amount", "id", "status", "success"]
    claim: str
    fact: str


class _State(NamedTuple):
    """A thing's status in one field, and all that the field can hold. `labels` is None for a verdict."""

    fact: Fact
    value: str
    labels: Labels | None
    ids: set[str]

    def claims_in(self, clause: Clause) -> list[Claim]:
        return list(claims.verdicts(clause) if self.labels is None else claims.statuses(clause, self.labels))


class FactChecker:
    """`about` gives a skill's description, by which a claim is tied to a call, and `statuses` those of its reply."""

    def __init__(
        self,
        made: Sequence[Made],
        said: Sequence[str],
        profile: Mapping[str, Any],
        about: Callable[[str], str],
        statuses: Callable[[str], Mapping[str, Labels]],
    ) -> None:
        self._made, self._said, self._about = made, "\n".join(said), about
        self._facts = [*facts_in(dict(profile)), *(fact for one in made for fact in one.facts())]
        self._tried = [fact for one in made if not one.succeeded for fact in facts_in([one.arguments, one.data])]
        self._now = [one for one in made if one.turn == made[-1].turn]
        errors = facts_in([one.data for one in self._now if not one.succeeded])
        told = list(claims.clauses("\n".join(fact.value for fact in errors if isinstance(fact.value, str))))
        self._told, self._states = told, _latest_states(made, statuses)
        self._asked = {one.value for part in (*claims.clauses(self._said), *told) for one in claims.amounts(part)}
        self._asked |= {value for fact in self._tried for value in _as_money(fact)}

    def check(self, reply: str) -> list[Contradiction]:
        found = list(self._ids(reply))
        clauses = list(claims.clauses(reply))
        for clause in clauses:
            found += [*self._amounts(clause), *self._flags(clause)]
            found += [*self._successes(clause), *self._unfinished(clause)] or self._statuses(clause, clauses)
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
        flags = [fact for fact in self._facts if isinstance(fact.value, bool) and re.match("is_|in_", fact.key)]
        for key in dict.fromkeys(fact.key for fact in flags if fact.key != "is_valid"):
            said = claims.flag(clause, key.removeprefix("is_").replace("_", " "))
            if said is not None and all(fact.value != said for fact in flags if fact.key == key):
                yield Contradiction(kind="verdict", claim=clause.text, fact=f"{key} is {str(not said).lower()}.")

    def _statuses(self, clause: Clause, reply: Sequence[Clause]) -> Iterator[Contradiction]:
        """A claim stands if it is true of any one thing that it may be about."""
        about: dict[Claim, list[_State]] = {}
        states = self._states_meant(clause)
        for state in states:
            for claim in state.claims_in(clause):
                about.setdefault(claim, []).append(state)
        true_words = {
            claim.text for claim, meant in about.items() for state in meant if self._holds(claim, state, reply)
        }
        for claim, meant in about.items():
            if claim.text not in true_words:
                kind: Literal["verdict", "status"] = "verdict" if meant[0].labels is None else "status"
                fact = f"The {kind} is {' or '.join(dict.fromkeys(state.value for state in meant))}."
                yield Contradiction(kind=kind, claim=clause.text, fact=fact)

    def _holds(self, claim: Claim, state: _State, reply: Sequence[Clause]) -> bool:
        if (claim.value == state.value) != claim.denied:
            return True
        writes = [one for one in self._made if one.succeeded and one.effect != "read" and not one.accepted]
        told = {(one.value, one.denied) for part in self._told for one in state.claims_in(part)}
        if (claim.value, claim.denied) in told and not any(one in self._now for one in writes):
            return True  # an error's own words are newer than any result
        if claim.denied or state.labels is None:
            return False
        return any(self._tells_of(one.skill, claim.text) for one in writes) or _is_history(claim, state, reply)

    def _states_meant(self, clause: Clause) -> list[_State]:
        """Those of each thing that the clause names, or else its sentence, or else of everything."""
        failed = [one for one in self._now if one.error_code not in (None, "INVENTED_ID", "INVALID_ARGUMENTS")]
        unseen = {value for one in failed for value in _ids_of(one)}.difference(*(one.ids for one in self._states))
        for text in (clause.text, clause.sentence):
            named = {token.upper() for token in TOKEN.findall(text)}
            if states := [state for state in self._states if state.ids & named]:
                return states
            if unseen:  # it may tell of the thing whose call failed, and whose state no result has
                return []
        return self._states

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

    def _unfinished(self, clause: Clause) -> Iterator[Contradiction]:
        """A write that was only accepted is not done, unless a later call may have shown its outcome."""
        last = self._made[-1] if self._made else None
        if not last or not last.accepted or last.effect == "read" or _ONLY_BEGUN.search(clause.text):
            return
        done = [one for one in self._now if one.succeeded and not one.accepted and one.effect != "read"]
        for verb in claims.deeds(clause):
            vague = not verb or stem(verb) in _ANY_DEED
            if (vague and not done) or self._tells_of(last.skill, verb):
                fact = f"{last.skill} was only accepted, and its outcome is not known yet."
                yield Contradiction(kind="success", claim=clause.text, fact=fact)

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


def _latest_states(made: Sequence[Made], statuses: Callable[[str], Mapping[str, Labels]]) -> list[_State]:
    latest = {}
    for one in made:
        for position, fact in enumerate(facts_in(one.data) if one.succeeded else ()):
            ids = {str(value).upper() for key, value in fact.beside.items() if IDENTIFIES.search(plain_key(key))}
            thing = (fact.key, str(sorted(ids) or (one.digest, position)))
            if verdict := _verdict(fact):
                latest[thing] = _State(fact, verdict, None, ids)
            elif STATUS_KEY.search(fact.key) and type(fact.value) in (str, int):
                labels = {str(fact.value): set[str]()} | statuses(one.skill).get(fact.key, {})
                latest[thing] = _State(fact, str(fact.value), labels, ids)
    return list(latest.values())


def _verdict(fact: Fact) -> str | None:
    if isinstance(fact.value, bool) and fact.key.removeprefix("is_") == "valid":
        return "valid" if fact.value else "invalid"
    if isinstance(fact.value, str) and fact.key.endswith(("verdict", "decision")):
        return next((name for name, words in _VERDICTS.items() if re.fullmatch(words, fact.value.lower())), None)
    return None


def _is_history(claim: Claim, state: _State, reply: Sequence[Clause]) -> bool:
    """A schema does not say which status leads to which, so an earlier one is known by its time or by the wording."""
    times = {f"{plain_key(claim.value)}_{ending}" for ending in ("at", "on", "time", "date")}
    if any(value and plain_key(key) in times for key, value in state.fact.beside.items()):
        return True
    said = [one for clause in reply for one in state.claims_in(clause)]
    is_told_rightly = any(one.value == state.value and not one.denied for one in said)
    past = rf"(?i)\b(was|were|had|has|have)( \w+)? {re.escape(claim.text)}"
    return is_told_rightly and any(re.search(past, clause.text) for clause in reply)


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
    recent = money[-_MAX_COMBINED:]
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
