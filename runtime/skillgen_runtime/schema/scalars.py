"""Plausible strings, numbers and booleans for a schema, best first. The caller checks each."""

import math
import re
import string
import warnings
from collections.abc import Iterator
from decimal import Decimal
from random import Random
from typing import Any

from rstr.xeger import Xeger

from skillgen_runtime.schema.core import Schema
from skillgen_runtime.schema.phrases import FORMAT_EXAMPLES

_MAX_LENGTH = 5000
_BY_FORMAT = FORMAT_EXAMPLES | {
    "time": "09:30:00Z",
    "duration": "PT1H",
    "url": "https://example.com/page",
    "uri-reference": "https://example.com/page",
    "hostname": "example.com",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "uuid": "3f2b8c1e-5d47-4a90-8b6e-1c9d7e2a4f05",
    "byte": "aGVsbG8=",
    "base64": "aGVsbG8=",
    "decimal": "19.99",
    "int64": "1",
    "uint64": "1",
    "phone-number": "+12025550123",
}
_BY_LAST_WORD = {
    "email": _BY_FORMAT["email"],
    "url|uri|link|href|website|homepage": _BY_FORMAT["uri"],
    "phone|mobile|tel": _BY_FORMAT["phone-number"],
    "date|day": _BY_FORMAT["date"],
    "at|time|timestamp|since|until": _BY_FORMAT["date-time"],
    "uuid|guid": _BY_FORMAT["uuid"],
    "id|ids|gid|sid|number|no": "1001",
    "sha|hash|digest": "5d41402abc4b2a76b9719d911017c592ae3f6b01",
    "currency": "USD",
    "country": "US",
    "language|lang|locale": "en",
    "timezone|tz": "UTC",
    "color|colour": "#336699",
    "ip": _BY_FORMAT["ipv4"],
    "domain|host|hostname": _BY_FORMAT["hostname"],
    "ref|branch": "main",
    "path|filepath|filename": "notes.txt",
    "version": "1.0.0",
    "amount|price": "19.99",
    "zip|postcode": "20001",
    "title|description|message|text|body|comment|note|notes|summary|subject|content|reason": "Example {words}",
}
_NUMBERS = {"limit|size|count": 10, "amount|cents|price|total": 1000, "year": 2030, "port": 8080, "offset|skip": 0}
_NUMBERS["at|time|timestamp|created|date|expires"] = 1896082200


class _ReadableRandom(Random):
    """Steers the pattern generator to short, readable text."""

    def choice(self, options: Any) -> Any:
        if not all(isinstance(option, str) for option in options):
            return super().choice(options)
        if self.plain and (first := sorted({"a", "1"} & set(options))):  # so that no made-up id passes for a real key
            return first[-1]
        readable = (sorted(set(options) & set(group)) for group in ("abcdef123456789", string.ascii_letters))
        return super().choice(next((group for group in readable if group), sorted(options)[-1:]))

    def randint(self, minimum: int, maximum: int) -> int:
        return min(max(minimum, min(maximum, self.length)), _MAX_LENGTH)

    length, plain = 3, False


def candidates(schema: Schema, kind: str, name: str) -> Iterator[Any]:
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)] or ["value"]
    if kind == "string":
        yield from _strings(schema, words)
    elif kind in ("integer", "number"):
        yield from _numbers(schema, words, whole=kind == "integer")
    else:
        yield from (True, False) if kind == "boolean" else (None,)


def _lookup(table: dict[str, Any], word: str) -> list[Any]:
    return [value for words, value in table.items() if word in words.split("|")]


def _strings(schema: Schema, words: list[str]) -> Iterator[str]:
    minimum, maximum = min(schema.get("minLength", 0), _MAX_LENGTH), schema.get("maxLength", _MAX_LENGTH)
    formatted = _lookup(_BY_FORMAT, schema.get("format") or schema.get("contentEncoding") or "")
    named = [text.format(words=" ".join(words)) for text in _lookup(_BY_LAST_WORD, words[-1])]
    texts = [*formatted, *named, "-".join(["example", *words[-2:]]), "example", "1001"]
    yield from texts
    yield from (text[:maximum].ljust(minimum, "x") for text in texts)
    if "pattern" in schema:
        yield from _matching(schema["pattern"], minimum)
    yield from (f"{texts[0][:-1]}{number}" for number in range(2, 10))
    yield from ("Example1!", "A", "")


def _matching(pattern: str, minimum: int) -> Iterator[str]:
    # ECMA-262's forms that Python's parser lacks, as something narrower that it has.
    pattern = re.sub(
        r"\\p\{(\w+)\}", lambda m: {"N": r"\d", "Z": " ", "Lu": "A"}.get(m[1].replace("Nd", "N"), "a"), pattern
    )
    pattern = re.sub(r"\\k<(\w+)>", r"(?P=\1)", re.sub(r"\(\?<(?=\w)", "(?P<", pattern)).replace(r"\z", "$")
    for attempt, length in enumerate((3, 3, 1, 0, 8, minimum, minimum // 2 + 1, 3, 3, 2, 5, 12)):
        random = _ReadableRandom(attempt)
        random.length, random.plain = length, attempt == 0
        # Nested repeats multiply, so a long run is tried only where the pattern has few of them.
        if max(length, 2) ** min(len(re.findall(r"\)[*+{]", pattern)), 12) > 100_000 and length > 1:
            continue
        try:
            with warnings.catch_warnings(action="ignore"):
                text = Xeger(random, star_plus_limit=_MAX_LENGTH).xeger(pattern).encode().decode()
        except (re.error, LookupError, TypeError, ValueError, OverflowError):
            continue
        yield text
        yield text.ljust(minimum, "a")


def _numbers(schema: Schema, words: list[str], *, whole: bool) -> Iterator[int | float]:
    bounds = [Decimal(str(schema[key])) for key in schema if key.lower().endswith(("minimum", "maximum"))]
    step = Decimal(str(schema.get("multipleOf", 1)))
    values = [Decimal(value) for value in (*_lookup(_NUMBERS, words[-1]), *range(1, 10))]
    values += [bound + shift for bound in bounds for shift in (0, step, -step)]
    values += [sum(bounds, Decimal()) / len(bounds)] if bounds else []
    for value in values:
        for number in (value, math.ceil(value / step) * step):
            if number == int(number):
                yield int(number)
            elif not whole:
                yield float(number)
