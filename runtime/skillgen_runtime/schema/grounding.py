"""Arguments as a model gives them: read by their schema, and held to what the request says."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

from skillgen_runtime.common import jsonio
from skillgen_runtime.language import nearest
from skillgen_runtime.language.numbers import numbers_in
from skillgen_runtime.language.terms import CJK, fold, stem, words
from skillgen_runtime.schema.core import DEFS, Schema, types_in
from skillgen_runtime.schema.paths import place
from skillgen_runtime.schema.validator import Validator, describe_error

_IDENTIFIER = re.compile(r"(?i:(^|[_-])(u?u?id|[gs]id|sha|key|code|number|no|slug|token|email|phone)s?)$|[a-z]I[dD]s?$")
_CENTS = re.compile(r"(?i)(?<![a-z])(cents?|pence)\b|minor|smallest|单位[为是：]?分(?!钟)")
_MONEY = re.compile(r"(?i)amount|price|fee|金额")
_THOUSANDTHS = re.compile(r"(?i)(?<![a-z])(grams?|ms)\b|milli|毫|(?<!千)克")
_WHOLE_MONEY = re.compile(r"(?i)[$€£] ?([\d,]*\.?\d+)|([\d,]*\.?\d+) ?(?:dollars?|euros?|bucks|元|块)")
_NEGATIVE = re.compile(r"(?<![a-zA-Z\d%)−-])[-−][$€£]?\d[\d,.]*")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_EDGES = ((0, "(?<![a-z0-9])"), (-1, "(?![a-z0-9])"))
_MIN_SHARED_WORDS = 0.8  # the share of a text's words that must be the request's own


class Given(BaseModel):
    """An argument. Providers' strict modes allow no free-form object, so every value comes as text."""

    model_config = ConfigDict(extra="ignore")

    name: str
    value: str = Field(description="Text as it is; anything else as JSON.")

    @field_validator("value", mode="before")
    @classmethod
    def _as_text(cls, value: Any) -> Any:
        return value if isinstance(value, str) else jsonio.dumps(value)


def read_arguments(
    given: Iterable[Given], request: str, validator: Validator, in_path: Collection[str] = ()
) -> tuple[dict[str, Any], dict[str, str]]:
    """The values that fit the schema and that the request gives, and a sentence on each of the others.

    Required arguments may be absent. `in_path` names arguments that identify something, whatever they are called.
    """
    properties = validator.schema.get("properties", {})
    values: dict[str, Any] = {}
    faults, stated = {}, _RequestText(request, validator.schema)
    for one in given:
        name = one.name
        if name not in properties:
            faults[name] = f"There is no argument {name[:80]!r}.{nearest(name, properties)}"
        elif one.value.strip() not in ("", "null", "[]", "{}"):
            readings = [
                (value, describe_argument_error(name, value, validator))
                for value in _readings(one.value, properties[name])
            ]
            value, fault = next((pair for pair in readings if not pair[1]), readings[0])
            if not fault and not stated.gives(name, value, properties[name], name in in_path):
                fault = f"The request does not give that value for {name}. Leave out what it does not say."
            if not fault and values.setdefault(name, value) != value:
                fault = f"{name} is given twice. Make one call for each value."
            if fault:
                faults[name] = fault
    return {name: value for name, value in values.items() if name not in faults}, faults


def is_stated(identifier: Any, text: str, schema: Schema) -> bool:
    return _RequestText(text, schema).gives("id", identifier, schema)


def describe_argument_error(name: str, value: Any, validator: Validator) -> str | None:
    """What is wrong with one argument's value, taken alone."""
    try:
        errors = [error for error in validator.checker.errors({name: value}) if error.instance_path]
    except ValueError:
        return f"{name} is not a JSON value."
    return f"{place(errors[0].instance_path)} {describe_error(errors[0]).removesuffix('.')}." if errors else None


def _readings(text: str, schema: Any) -> list[Any]:
    """What the text may stand for, likeliest first."""
    cased = [text.lower(), text.upper()]
    with suppress(ValueError, RecursionError):
        parsed = jsonio.loads(text.lower() if text in ("True", "False") else text)
        parsed = int(parsed) if isinstance(parsed, float) and parsed.is_integer() else parsed
        textual = isinstance(schema, dict) and "string" in types_in(schema)
        as_text = textual and not isinstance(parsed, str | list | dict)
        return [text, parsed, [text], *cased] if as_text else [parsed, text, [parsed], [text], *cased]
    return [text, [text], *cased]


class _RequestText:
    def __init__(self, text: str, root: Schema) -> None:
        self._text, self._shared = unicodedata.normalize("NFKC", text), root.get("$defs", {})
        self._folded = fold(text)

    def gives(self, name: str, value: Any, schema: Any, identifies: bool = False) -> bool:
        options = list(self._branches(schema))
        choices = [choice for one in options for choice in one.get("enum", [one.get("const")])]
        if value is None or isinstance(value, bool) or value in choices:
            return True  # a choice among known values may be put in any words
        if isinstance(value, list):
            items = {"anyOf": [one["items"] for one in options if "items" in one]}
            return all(self.gives(name, item, items, identifies) for item in value)
        if isinstance(value, Mapping):
            fields = [one.get("properties", {}) for one in options]
            return all(
                self.gives(key, item, {"anyOf": [one[key] for one in fields if key in one]})
                for key, item in value.items()
            )
        identifies = identifies or bool(_IDENTIFIER.search(name))
        if not isinstance(value, str):
            number = Decimal(str(value)).copy_abs()
            # "Take off 5" may mean -5, but -5 never means 5.
            text = self._text if value < 0 else _NEGATIVE.sub(";", self._text)
            about = " ".join((*words(name), *(str(one.get("description", "")) for one in options)))
            return number in numbers_in(self._text, codes=True) if identifies else _has_quantity(text, number, about)
        if "[secret]" in value:  # what stands for a credential in a prompt
            return False
        if date := re.fullmatch(r"(\d{4})-(\d\d)-(\d\d)(?:T(\d\d):(\d\d)[\d:.Z+-]*)?", value):
            return self._has_date(date)
        if re.fullmatch(r"\S+@\S+", value):
            whole = rf"(?<![\w.+-]){re.escape(value)}(?![\w-]|\.\w)"
            return bool(re.search(whole, self._text, re.ASCII | re.IGNORECASE))
        if identifies or re.search(r"\d|://", value) and " " not in value:
            prefixed = re.fullmatch(r"[A-Za-z]+[-_](\d{3,})", value)  # "order 1001" is ORD-1001 if the pattern says so
            return self._has(value) or bool(
                prefixed and any("pattern" in one for one in options) and self._has(prefixed[1], alone=True)
            )
        own, stated = set(map(stem, words(value))), set(map(stem, words(self._text)))
        numbers = all(self._has(digits) for digits in re.findall(r"\d+", value))
        return self._has(value) or numbers and bool(own) and len(own & stated) >= _MIN_SHARED_WORDS * len(own)

    def _branches(self, schema: Any, depth: int = 0) -> Iterator[Schema]:
        if isinstance(schema, dict) and depth < 5:
            yield schema
            inner = [self._shared.get(schema.get("$ref", "").removeprefix(DEFS))]
            for branch in (*inner, *(one for key in ("anyOf", "oneOf", "allOf") for one in schema.get(key, ()))):
                yield from self._branches(branch, depth + 1)

    def _has(self, value: str, *, alone: bool = False) -> bool:
        """Whether the request has the whole value: ORD-100 is not in ORD-1001. If `alone`, neither is 1001."""
        if alone:
            return bool(re.search(rf"(?<![A-Za-z0-9_-]){re.escape(value)}(?![A-Za-z0-9])", self._text))
        pattern = " ?".join(map(re.escape, fold(value).replace(" ", "")))
        if not pattern or len(value) > 2 * len(self._text):
            return bool(value) and value in self._text
        start, end = ("" if CJK.match(fold(value)[at]) else edge for at, edge in _EDGES)
        return bool(re.search(start + pattern + end, self._folded))

    def _has_date(self, date: re.Match[str]) -> bool:
        """Whether the request states the date, with its year, since the model is not told today's date."""
        year, month, day, hour, minute = (int(part or 0) for part in date.groups())
        found = numbers_in(re.sub(r"(?<=\d)[T.,](?=\d)", ";", self._text))
        named = 1 <= month <= 12 and re.search(rf"\b{_MONTHS[month - 1]}", self._folded)
        whole_day = (hour, minute) in ((0, 0), (23, 59))
        timed = whole_day or ((hour in found or hour - 12 in found) and (not minute or minute in found))
        return year in found and day in found and bool(month in found or named) and timed


def _has_quantity(text: str, value: Decimal, about: str) -> bool:
    """Whether the text states the quantity. 20 dollars is 2000 cents, and not 20; 2 kg is 2000 grams."""
    found = numbers_in(text)
    if _CENTS.search(about):
        whole = numbers_in(";".join(sign or word for sign, word in _WHOLE_MONEY.findall(text)))
        return value in found - whole or value / 100 in found
    factor = 1000 if _THOUSANDTHS.search(about) else 100 if _MONEY.search(about) else 1
    return value in found or value / factor in found
