"""Arguments as a model gives them: read by their schema, and held to what the request says."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from itertools import pairwise
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

from skillgen_runtime import _json
from skillgen_runtime._gate import Gate, complaint, nearest, place
from skillgen_runtime._routing.text import CJK, fold, stem, words
from skillgen_runtime._schema import DEFS, Schema, types_in

_IDENTIFIER = re.compile(r"(?i:(^|[_-])(u?u?id|[gs]id|sha|key|code|number|no|slug|token|email|phone)s?)$|[a-z]I[dD]s?$")
_SPELLED = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_NUMBERS = {word: number for number, word in enumerate(f"{_SPELLED} seventeen eighteen nineteen".split())}
_NUMBERS |= {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "seventy": 70, "eighty": 80}
_NUMBERS |= {"ninety": 90, "hundred": 100, "thousand": 1000, "dozen": 12, "couple": 2, "pair": 2}
_NUMBERS |= {word: n for n, word in enumerate(("first", "second", "third", "fourth", "fifth"), 1)}
_NUMBERS |= {char: number for number, char in enumerate("零一二三四五六七八九十")} | {"两": 2, "百": 100, "千": 1000}
_SMALL_UNITS = re.compile(r"(?i)cents?|minor|smallest|amount|price|fee|gram|milli|\bms\b|分|克")


class Given(BaseModel):
    """An argument. Providers' strict modes allow no free-form object, so every value comes as text."""

    model_config = ConfigDict(extra="ignore")

    name: str
    value: str = Field(description="Text as it is; anything else as JSON.")

    @field_validator("value", mode="before")
    @classmethod
    def _as_text(cls, value: Any) -> Any:
        return value if isinstance(value, str) else _json.dumps(value)


def read_arguments(
    given: Iterable[Given], request: str, gate: Gate, in_path: Collection[str] = ()
) -> tuple[dict[str, Any], dict[str, str]]:
    """The values that fit the schema and that the request gives, and a sentence on each of the others.

    Required arguments may be absent. `in_path` names arguments that identify something, whatever they are called.
    """
    properties = gate.schema.get("properties", {})
    values, faults = {}, {}
    for one in given:
        if one.name not in properties:
            faults[one.name] = f"There is no argument {one.name[:80]!r}.{nearest(one.name, properties)}"
        elif one.value.strip() not in ("", "null"):
            readings = [(value, misfit(one.name, value, gate)) for value in _readings(one.value, properties[one.name])]
            value, fault = next((pair for pair in readings if not pair[1]), readings[0])
            identifies = one.name in in_path
            if not fault and not _Request(request, gate.schema).gives(
                one.name, value, properties[one.name], identifies
            ):
                fault = f"The request does not give that value for {one.name}. Leave out what it does not say."
            if fault:
                faults[one.name] = fault
            else:
                values[one.name] = value
    return values, faults


def misfit(name: str, value: Any, gate: Gate) -> str | None:
    """What is wrong with one argument's value, taken alone."""
    try:
        errors = [error for error in gate._validator.iter_errors({name: value}) if error.instance_path]
    except ValueError:
        return f"{name} is not a JSON value."
    return f"{place(errors[0].instance_path)} {complaint(errors[0]).removesuffix('.')}." if errors else None


def _readings(text: str, schema: Schema) -> list[Any]:
    with suppress(ValueError, RecursionError):
        parsed = _json.loads(text)
        parsed = int(parsed) if isinstance(parsed, float) and parsed.is_integer() else parsed
        as_text = "string" in types_in(schema) and not isinstance(parsed, str | list | dict)
        return [text, parsed, [text]] if as_text else [parsed, text, [parsed], [text]]
    return [text, [text]]


class _Request:
    def __init__(self, text: str, root: Schema) -> None:
        self._text, self._shared = unicodedata.normalize("NFKC", text), root.get("$defs", {})
        self._folded = fold(text)

    def gives(self, name: str, value: Any, schema: Any, identifies: bool = False) -> bool:
        options = list(self._branches(schema))
        if value is None or isinstance(value, bool) or any("enum" in one or "const" in one for one in options):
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
            about = " ".join((name, *(str(one.get("description", "")) for one in options)))
            return self._has_number(value, scaled=not identifies and bool(_SMALL_UNITS.search(about)))
        if date := re.match(r"(\d{4})-\d\d-(\d\d)(T|$)", value):
            return all(self._has_number(int(part), scaled=False) for part in date.group(1, 2))
        if identifies or re.search(r"[\d@]|://", value) and " " not in value:
            prefixed = re.fullmatch(r"[A-Za-z]+[-_](\d{3,})", value)  # "order 1001" is ORD-1001 if the pattern says so
            return self._has(value) or bool(
                prefixed and any("pattern" in one for one in options) and self._has(prefixed[1], alone=True)
            )
        own, said = set(map(stem, words(value))), set(map(stem, words(self._text)))
        numbers = all(self._has(digits) for digits in re.findall(r"\d+", value))
        return self._has(value) or numbers and bool(own) and len(own & said) >= 0.6 * len(own)

    def _branches(self, schema: Any, depth: int = 0) -> Iterator[Schema]:
        if isinstance(schema, dict) and depth < 5:
            yield schema
            inner = [self._shared.get(schema.get("$ref", "").removeprefix(DEFS))]
            for branch in (*inner, *(one for key in ("anyOf", "oneOf", "allOf") for one in schema.get(key, ()))):
                yield from self._branches(branch, depth + 1)

    def _has(self, value: str, *, alone: bool = False) -> bool:
        """Whole, so that ORD-100 is not found in ORD-1001. `alone`: and not as the end of another identifier."""
        if alone:
            return bool(re.search(rf"(?<![A-Za-z0-9_-]){re.escape(value)}(?![A-Za-z0-9])", self._text))
        pattern = " ?".join(map(re.escape, fold(value).replace(" ", "")))
        if not pattern or len(value) > 2 * len(self._text):
            return bool(value) and value in self._text
        return bool(re.search(pattern if CJK.search(value) else rf"(?<![a-z0-9]){pattern}(?![a-z0-9])", self._folded))

    def _has_number(self, value: Any, *, scaled: bool) -> bool:
        """`scaled`: 20 dollars may be given as 2000 cents, and 2 kg as 2000 grams."""
        plain = re.sub(r"(?<=\d),(?=\d{3}\b)", "", self._text)
        found = {Decimal(digits) for digits in re.findall(r"[0-9]+(?:\.[0-9]+)?", plain)}
        spelled = [_NUMBERS.get(word) for word in re.findall(r"[a-z]+|[^\x00-\x7f]", plain.lower())]
        found |= {Decimal(number) for number in spelled if number is not None}
        found |= {Decimal(n) for a, b in pairwise(spelled) if a and b for n in (a + b, a * b)}
        wanted = abs(Decimal(str(value)))
        return any(wanted == number * factor for number in found for factor in ((1, 100, 1000) if scaled else (1,)))
