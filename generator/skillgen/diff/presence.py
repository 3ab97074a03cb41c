"""Rules that only say which fields go together, such as "one of these is required". They are decided exactly."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from skillgen_runtime.schema.core import children
from skillgen_runtime.schema.flatten import NOTES

_KEYWORDS = {"required", "dependentRequired", "anyOf", "oneOf", "allOf", "not", "if", "then", "else", *NOTES}
_MAX_STEPS = 5000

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
        before, after = _every([_holds(one, case) for one in known]), _holds(rule, case)
        if before is True and after is False:
            return case
        if before is not False and after is not True:
            name = names[len(case) - len(given)]
            pending += [{**case, name: True}, {**case, name: False}]
    return {}


def _holds(rule: Any, case: Given) -> bool | None:
    """None while it depends on a field that is not settled."""

    def needs(names: Sequence[str]) -> bool | None:
        return _every([case.get(name) for name in names])

    found = [needs(rule.get("required", ())), *(_holds(inner, case) for inner in rule.get("allOf", ()))]
    found += [_some([_no(case.get(name)), needs(others)]) for name, others in rule.get("dependentRequired", {}).items()]
    if "anyOf" in rule:
        found.append(_some([_holds(inner, case) for inner in rule["anyOf"]]))
    if "oneOf" in rule:
        each = [_holds(inner, case) for inner in rule["oneOf"]]
        found.append(False if each.count(True) > 1 else None if None in each else True in each)
    if "not" in rule:
        found.append(_no(_holds(rule["not"], case)))
    if "if" in rule:
        test, then, otherwise = (_holds(rule.get(key, {}), case) for key in ("if", "then", "else"))
        found += [_some([_no(test), then]), _some([test, otherwise])]
    return _every(found)


def _no(value: bool | None) -> bool | None:
    return None if value is None else not value


def _every(values: Sequence[bool | None]) -> bool | None:
    return False if False in values else None if None in values else True


def _some(values: Sequence[bool | None]) -> bool | None:
    return True if True in values else None if None in values else False
