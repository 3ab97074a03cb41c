"""The numbers that a request states, in digits or in words."""

import re
from collections.abc import Iterator
from decimal import Decimal

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_VALUES = {word: number for number, word in enumerate(f"{_SMALL} seventeen eighteen nineteen".split())}
_VALUES |= {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "seventy": 70, "eighty": 80}
_VALUES |= {"ninety": 90, "couple": 2, "pair": 2, "single": 1}
_VALUES |= {word: number for number, word in enumerate(("first", "second", "third", "fourth", "fifth"), 1)}
_VALUES |= {char: number for number, char in enumerate("零一二三四五六七八九")} | {"两": 2}
_FACTORS = {"dozen": 12, "hundred": 100, "十": 10, "百": 100, "千": 1000}
_GROUPS = {"thousand": 1000, "million": 10**6, "万": 10**4}
_TOKEN = re.compile(r"(?P<digits>[0-9]{1,40}(?:\.[0-9]{1,40})?)|[a-z]+|[^\s-]")
# ORD-1003 and B10001 state no quantity; x3 and USD20 do.
_CODE = re.compile(r"(?<![a-z0-9])(?!(?:x|usd|eur|gbp|cny|rmb|jpy)[0-9])[a-z]+[-_]?[0-9][a-z0-9_-]*")


def numbers_in(text: str, *, codes: bool = False) -> set[Decimal]:
    """The numbers in a text, without their signs. `codes` counts the digits inside identifiers too."""
    text = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", text.lower())
    text = re.sub(r"\b(hundred|thousand) and\b", r"\1", text if codes else _CODE.sub(";", text))
    return {*_numbers(text), *_numbers(re.sub(r"(?<=\d),(?=\d\d?(?!\d))", ".", text))}  # 12,50 is one number or two


def _numbers(text: str) -> Iterator[Decimal]:
    run: list[Decimal | str] = []
    for found in _TOKEN.finditer(f"{text};"):
        word = found[0]
        if word in _FACTORS or word in _GROUPS:
            run.append(word)
            continue
        number = Decimal(word) if found["digits"] else Decimal(_VALUES[word]) if word in _VALUES else None
        if run and (number is None or found["digits"] or not _continues(run[-1], number)):
            yield _total(run)
            run = []
        run += [] if number is None else [number]


def _continues(last: Decimal | str, number: Decimal) -> bool:
    return isinstance(last, str) or (last in (0, *range(20, 100, 10)) and number < 10)


def _total(run: list[Decimal | str]) -> Decimal:
    total = group = pending = Decimal(0)
    for part in run:
        if isinstance(part, Decimal):
            pending += part
        elif part in _FACTORS:
            group, pending = group + (pending or 1) * _FACTORS[part], Decimal(0)
        else:
            total, group, pending = total + (group + pending or 1) * _GROUPS[part], Decimal(0), Decimal(0)
    return total + group + pending
