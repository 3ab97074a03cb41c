"""Rules that only say which fields go together, such as "one of these is required". They are decided exactly."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from skillgen_runtime.schema import children
from skillgen_runtime.schema.flatten import NOTES

_KEYWORDS = {"required", "dependentRequired", "anyOf", "oneOf", "allOf", "not", "if", "then", "else", *NOTES}
_MAX_STEPS = 5000
_UNKNOWN = 0.5  # between false (0) and true (1), so that "and" is `min`, "or" is `max` and "not" is 1 - x

Given = Mapping[str, bool]
"""Which fields are there and which are not. Any other may be either."""


def is_presence(rule: Any) -> bool:
    return isinstance(rule, dict) and rule.keys() <= _KEYWORDS and all(map(is_presence, children(rule)))


def mentioned(rule: Any) -> Iterator[str]:
    yield from rule.get("required", ())
    for name, others in rule.get("dependentRequired", {}).items():
        yield from (name, *others)
    for inner in children(rule):
        yield from mentioned(inner)


def counterexample(known: Sequence[Any], given: Given, rule: Any) -> Given | None:
    """Fields that meet the known rules and break this one. It is empty when the search is too long to finish."""
    names = list(dict.fromkeys(name for one in (rule, *known) for name in mentioned(one) if name not in given))
    pending = [given]
    for _ in range(_MAX_STEPS):
        if not pending:
            return None
        case = pending.pop()
        before, after = min((_truth(one, case) for one in known), default=1), _truth(rule, case)
        if before == 1 and after == 0:
            return case
        if before > 0 and after < 1:
            name = names[len(case) - len(given)]
            pending += [{**case, name: True}, {**case, name: False}]
    return {}


def _truth(rule: Any, case: Given) -> float:
    """Whether the rule holds. It is `_UNKNOWN` while that depends on a field that is not settled."""

    def present(*names: str) -> float:
        return min((case.get(name, _UNKNOWN) for name in names), default=1)

    found = [present(*rule.get("required", ())), *(_truth(inner, case) for inner in rule.get("allOf", ()))]
    found += [max(1 - present(name), present(*others)) for name, others in rule.get("dependentRequired", {}).items()]
    if "anyOf" in rule:
        found.append(max((_truth(inner, case) for inner in rule["anyOf"]), default=0))
    if "oneOf" in rule:
        each = [_truth(inner, case) for inner in rule["oneOf"]]
        found.append(0 if each.count(1) > 1 else _UNKNOWN if _UNKNOWN in each else each.count(1))
    if "not" in rule:
        found.append(1 - _truth(rule["not"], case))
    if "if" in rule:
        test, then, otherwise = (_truth(rule.get(key, {}), case) for key in ("if", "then", "else"))
        found += [max(1 - test, then), max(test, otherwise)]
    return min(found)
