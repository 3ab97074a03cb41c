"""Holds an agent's reply against the results that it was given. It goes by rules, and asks no model."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import combinations
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from skillgen_runtime.agents.conversation import claims
from skillgen_runtime.agents.conversation.claims import Claim, Clause
from skillgen_runtime.agents.conversation.record import Fact, PastCall, facts_in
from skillgen_runtime.agents.conversation.statuses import STATUS_KEY, Fields, Labels, labels_for
from skillgen_runtime.agents.conversation.values import IDENTIFIES, TOKEN
from skillgen_runtime.language import snake
from skillgen_runtime.language.money import STATED_AMOUNTS
from skillgen_runtime.language.terms import stem
from skillgen_runtime.language.text import headline
from skillgen_runtime.language.words import wordset

_MONEY = re.compile(rf"(^|_)({'|'.join(sorted(STATED_AMOUNTS))}|refund\w*)(_|$)")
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
_GENERAL_VERBS = wordset("process submit issu sent made set put handl updat appli 办理 处理 提交 退回 到账")
_ONLY_BEGUN = re.compile(r"(?i)\b(accept|submit|queu|request|start|schedul|receiv)|受理|接受|提交|申请|开始")
_REQUESTED = re.compile(r"(?i)\b(ask|request|want|tried|exceed|more than|less than|instead)|要求|申请|超过|想")
_MAX_COMBINED = 40


class Contradiction(BaseModel):
    """One fault in a reply. `claim` is a piece of the reply, and `fact` is what the results say instead."""

    kind: Literal["verdict", "amount", "id", "status", "success"]
    claim: str
    fact: str


class _Status(NamedTuple):
    """A thing's status in one field, and all that the field can hold. `labels` is None for a verdict."""

    owner: dict[str, Any]
    value: str
    labels: Labels | None
    ids: set[str]

    def claims_in(self, clause: Clause) -> list[Claim]:
        return list(claims.verdicts(clause) if self.labels is None else claims.statuses(clause, self.labels))


class FactChecker:
    """Checks replies against past calls. For a skill, `about` gives its description, and `statuses` its fields."""

    def __init__(
        self,
        made: Sequence[PastCall],
        said: Sequence[str],
        profile: Mapping[str, Any],
        about: Callable[[str], str],
        statuses: Callable[[str], Fields],
    ) -> None:
        self._calls, self._messages, self._about = made, "\n".join(said), about
        self._facts = [*facts_in(dict(profile)), *(fact for one in made for fact in one.facts())]
        self._failed_facts = [fact for one in made if not one.succeeded for fact in facts_in([one.arguments, one.data])]
        self._all_facts = [*self._facts, *self._failed_facts]
        self._this_turn = [one for one in made if one.turn == made[-1].turn]
        errors = facts_in([one.data for one in self._this_turn if not one.succeeded])
        told = list(claims.clauses("\n".join(fact.value for fact in errors if isinstance(fact.value, str))))
        self._error_clauses, self._latest = told, _latest_statuses(made, statuses)
        self._requested_amounts = {
            one.value for part in (*claims.clauses(self._messages), *told) for one in claims.amounts(part)
        }
        self._requested_amounts |= {value for fact in self._failed_facts for value in _as_money(fact)}

    def check(self, reply: str) -> list[Contradiction]:
        found = list(self._ids(reply))
        clauses = list(claims.clauses(reply))
        for clause in clauses:
            found += [*self._amounts(clause), *self._flags(clause)]
            found += [*self._successes(clause), *self._unfinished(clause)] or self._statuses(clause, clauses)
        return list({(one.kind, one.claim): one for one in found}.values())

    def _ids(self, reply: str) -> Iterator[Contradiction]:
        """An id that is shaped like a known one, or like none at all, and is not known."""
        texts = (self._messages, *(str(fact.value) for fact in self._all_facts))
        known = {token.upper() for text in texts for token in TOKEN.findall(text)}
        ids = [str(fact.value) for fact in self._all_facts if IDENTIFIES.search(fact.key)]
        codes = _CODE.findall(reply)
        for token in TOKEN.findall(reply):
            alike = [one for one in dict.fromkeys(ids) if _shape(one) == _shape(token) and not token.isdecimal()]
            looks_it = token in codes or re.fullmatch(r"[A-Z]{2,5}-\d{4,}|[A-Z]\d{5,}", token)
            if token.upper() not in known and (alike or looks_it):
                fact = f"The results have {', '.join(alike[:3]) or 'no such id'}."
                yield Contradiction(kind="id", claim=token, fact=fact)

    def _amounts(self, clause: Clause) -> Iterator[Contradiction]:
        stated = list(claims.amounts(clause))
        money = [(fact, value) for fact in self._facts for value in _as_money(fact)]
        labels = [name for name, words in _LABELS.items() if re.search(f"(?i){words}", clause.text)]
        labelled = [pair for pair in money if len(labels) == len(stated) == 1 and labels[0] in pair[0].key.split("_")]
        for text, amount, marked, rough in stated:
            excused = amount in self._requested_amounts and (
                not money or self._failed_facts or _REQUESTED.search(clause.sentence) or not clause.is_statement
            )
            quoted = any(
                text in str(fact.value) for fact in self._all_facts if isinstance(fact.value, str) or not marked
            )
            own = any(abs(value - amount) <= (value / 10 if rough else 0) for _, value in labelled or money)
            derived = amount not in {value for _, value in money} and amount in _derived(money)
            is_claim = (marked or money) and not clause.denies(clause.text.find(text))
            if is_claim and not (own or derived or excused or quoted):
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
        about: dict[Claim, list[_Status]] = {}
        states = self._statuses_about(clause)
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

    def _holds(self, claim: Claim, state: _Status, reply: Sequence[Clause]) -> bool:
        if (claim.value == state.value) != claim.denied:
            return True
        writes = [one for one in self._calls if one.succeeded and one.effect != "read" and not one.accepted]
        told = {(one.value, one.denied) for part in self._error_clauses for one in state.claims_in(part)}
        if (claim.value, claim.denied) in told and not any(one in self._this_turn for one in writes):
            return True  # an error's own words are newer than any result
        if claim.denied or state.labels is None:
            return False
        return any(self._mentions(one.skill, claim.text) for one in writes) or _is_history(claim, state, reply)

    def _statuses_about(self, clause: Clause) -> list[_Status]:
        """The statuses of each thing that the clause names, or else its sentence, or else of everything."""
        failed = [one for one in self._this_turn if one.error_code not in (None, "INVENTED_ID", "INVALID_ARGUMENTS")]
        unseen = {value for one in failed for value in _ids_of(one)}.difference(*(one.ids for one in self._latest))
        for text in (clause.text, clause.sentence):
            named = {token.upper() for token in TOKEN.findall(text)}
            if states := [state for state in self._latest if state.ids & named]:
                return states
            if unseen:  # it may tell of the thing whose call failed, and whose state no result has
                return []
        return self._latest

    def _successes(self, clause: Clause) -> Iterator[Contradiction]:
        """Claims that a write is done, which failed in this turn."""
        writes = [one for one in self._calls if one.effect != "read"]
        last = {one.skill: one for one in writes}
        failed = [one for one in writes if not one.succeeded and one.turn == self._calls[-1].turn]
        failed = [one for one in failed if not (last[one.skill].succeeded and _ids_of(last[one.skill]) == _ids_of(one))]
        failed = [one for one in failed if not any(self._mentions(step, clause.text) for step in one.done)]
        named = {token.upper() for token in TOKEN.findall(clause.text)}
        every = not named & {value for one in writes for value in _ids_of(one)} and _ALL.search(clause.text)
        for verb in claims.completed_actions(clause):
            for one in failed:
                done = [other for other in writes if other.succeeded and other.turn == one.turn]
                vague = not verb or stem(verb) in _GENERAL_VERBS
                rivals = [other for other in done if vague or self._mentions(other.skill, verb)]
                only_it = named & _ids_of(one) - {value for other in rivals for value in _ids_of(other)}
                mentioned = self._mentions(one.skill, clause.text) and not any(
                    self._mentions(other.skill, clause.text) for other in rivals
                )
                if (vague or self._mentions(one.skill, verb)) and (not rivals or only_it or mentioned or every):
                    fact = f"{one.skill} ended in {one.error_code}."
                    yield Contradiction(kind="success", claim=clause.text, fact=fact)

    def _unfinished(self, clause: Clause) -> Iterator[Contradiction]:
        """A write that was only accepted is not done, unless a later call may have shown its outcome."""
        last = self._calls[-1] if self._calls else None
        if not last or not last.accepted or last.effect == "read" or _ONLY_BEGUN.search(clause.text):
            return
        done = [one for one in self._this_turn if one.succeeded and not one.accepted and one.effect != "read"]
        for verb in claims.completed_actions(clause):
            vague = not verb or stem(verb) in _GENERAL_VERBS
            if (vague and not done) or self._mentions(last.skill, verb):
                fact = f"{last.skill} was only accepted, and its outcome is not known yet."
                yield Contradiction(kind="success", claim=clause.text, fact=fact)

    def _mentions(self, skill: str, text: str) -> bool:
        """Whether a word of the text is one of those that name the skill."""
        purpose = headline(self._about(skill))
        own = _stems(f"{skill} {purpose}")
        pairs = (text[start : start + 2] for start in range(len(text) - 1) if not text[start : start + 2].isascii())
        words = _stems(text.lower().replace("paid", "pay").replace("canceled", "cancel"))
        return bool(own & words - {"the", "and"}) or any(
            pair in purpose or (len(text) == 2 and pair[0] in purpose) for pair in pairs
        )


def _shape(token: str) -> str:
    return re.sub(r"\d+", "0", token.upper())


def _ids_of(one: PastCall) -> set[str]:
    return {str(fact.value).upper() for fact in facts_in(one.arguments) if IDENTIFIES.search(fact.key)}


def _stems(text: str) -> set[str]:
    return {stem(word) for word in re.findall("[a-z]{3,}", text.lower())}


def _latest_statuses(made: Sequence[PastCall], statuses: Callable[[str], Fields]) -> list[_Status]:
    latest = {}
    for one in made:
        for position, fact in enumerate(facts_in(one.data) if one.succeeded else ()):
            verdict = _verdict(fact)
            labels = None if verdict else labels_for(fact, statuses(one.skill))
            if not (verdict or labels):
                continue
            field, owner = fact.key, fact.beside
            if labels and not STATUS_KEY.search(fact.key):  # as in status.name
                field, owner = f"{fact.holder}.{fact.key}", fact.outer
            ids = {str(value).upper() for key, value in owner.items() if IDENTIFIES.search(snake(key))}
            thing = str(sorted(ids) or (one.digest, position))
            latest[field, thing] = _Status(owner, verdict or str(fact.value), labels, ids)
    return list(latest.values())


def _verdict(fact: Fact) -> str | None:
    if isinstance(fact.value, bool) and fact.key.removeprefix("is_") == "valid":
        return "valid" if fact.value else "invalid"
    if isinstance(fact.value, str) and fact.key.endswith(("verdict", "decision")):
        return next((name for name, words in _VERDICTS.items() if re.fullmatch(words, fact.value.lower())), None)
    return None


def _is_history(claim: Claim, state: _Status, reply: Sequence[Clause]) -> bool:
    """A schema does not say which status leads to which, so an earlier one is known by its time or by the wording."""
    times = {f"{snake(claim.value)}_{ending}" for ending in ("at", "on", "time", "date")}
    if any(value and snake(key) in times for key, value in state.owner.items()):
        return True
    said = [one for clause in reply for one in state.claims_in(clause)]
    gives_current = any(one.value == state.value and not one.denied for one in said)
    past = rf"(?i)\b(was|were|had|has|have)( \w+)? {re.escape(claim.text)}"
    return gives_current and any(re.search(past, clause.text) for clause in reply)


def _as_money(fact: Fact) -> list[Decimal]:
    """The amounts that a fact may mean, in whole units. An integer may be in cents as well."""
    if not (_MONEY.search(fact.key) and re.fullmatch(r"-?\d{1,18}(\.\d{1,18})?", str(fact.value))):
        return []
    value = abs(Decimal(str(fact.value)))
    if _MINOR.search(fact.key):
        return [value / 100]
    return [value, value / 100] if type(fact.value) is int else [value]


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
