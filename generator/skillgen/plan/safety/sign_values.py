"""The fields of a reply that may be signs of failure, and the values that the document calls good or bad."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from skillgen_runtime.contract import failure_signs as envelopes
from skillgen_runtime.language import snake
from skillgen_runtime.schema import Schema, types_in

_NUMBER = r"(?<![\w.-])-?[0-9]{1,9}(?![0-9]|\.[0-9]|xx)"
_OTHER_OUTCOME = re.compile(r"(?i)\b(not|non|unless|other|fail\w*)\b|[非不]|以外|失[败敗]")
_UNDER_WAY = re.compile(r"(?i)pending|queued|running|progress|processing|started|waiting|cancel")
_USUAL_CODES = (0, 200, 201, 202, 204)
TYPE_NAMES = {bool: "boolean", int: "integer", str: "string", list: "array", dict: "object"}


@dataclass(frozen=True)
class Sign:
    """`good` has values that mean success, `stated` is whether the document gave them, and `certain` is whether the
    condition alone proves a failure."""

    condition: Any
    good: Sequence[Any]
    stated: bool = True
    certain: bool = True


@dataclass(frozen=True)
class Shape:
    """The top level of an operation's 2xx replies. `of_errors` names the fields that its error replies have."""

    fields: Mapping[str, Schema]
    examples: Sequence[Mapping[str, Any]]
    of_errors: frozenset[str]
    described: bool

    @cached_property
    def signs(self) -> dict[str, Sign]:
        """Each field that has the name and the type of a sign."""
        return dict(_candidates(self))

    def wraps(self, sign: str) -> bool:
        """Whether another field than the sign holds the answer."""
        return envelopes.has(envelopes.PAYLOAD, self.fields.keys() - {sign})


def values_of(field: Schema) -> list[Any]:
    return [field["const"]] if "const" in field else [one for one in field.get("enum", ()) if one is not None]


@cache
def may_be_sign(name: str) -> bool:
    kinds = (envelopes.FLAG, envelopes.ERROR_FLAG, envelopes.STATUS, envelopes.ERROR_CODE, envelopes.CODE)
    return "." not in name and any(kind.fullmatch(snake(name)) for kind in kinds)


def _candidates(shape: Shape) -> Iterator[tuple[str, Sign]]:
    for name, field in shape.fields.items():
        if not may_be_sign(name):
            continue
        word, values = snake(name), values_of(field)
        types = {*types_in(field), *(TYPE_NAMES.get(type(value)) for value in values)}
        if "boolean" in types:
            if envelopes.FLAG.fullmatch(word) or envelopes.STATUS.fullmatch(word):
                yield name, Sign(False, [True])
            elif envelopes.ERROR_FLAG.fullmatch(word):
                yield name, Sign(True, [False])
        elif "string" in types and envelopes.STATUS.fullmatch(word) and (sign := _status_sign(name, shape)):
            yield name, sign
        elif envelopes.ERROR_CODE.fullmatch(word) or envelopes.CODE.fullmatch(word):
            sign = _code_sign(name, shape)
            is_word = word == "status" and not (sign.stated and str(sign.good[0]).isdecimal())
            if types & {"integer", "number"} or ("string" in types and not is_word):
                yield name, sign


def _samples(name: str, shape: Shape) -> list[Any]:
    field = shape.fields[name]
    own = [*field.get("examples", ()), *([field["default"]] if "default" in field else [])]
    return [*own, *(example[name] for example in shape.examples if name in example)]


def _status_sign(name: str, shape: Shape) -> Sign | None:
    """A word for how the call went. One that may also say "running" is some job's."""
    field = shape.fields[name]
    listed = [word for word in values_of(field) if isinstance(word, str)]
    words = listed or re.findall(r"\w+", " ".join(map(str, (*_samples(name, shape), field.get("description", "")))))
    good = [word for word in words if envelopes.GOOD_WORD.fullmatch(word)]
    bad = [word for word in listed if envelopes.complains(word) and "partial" not in word.lower()]
    if any(map(_UNDER_WAY.search, words)) or (listed and not good):
        return None
    if bad:
        return Sign(list(dict.fromkeys(bad)), good)
    wraps = envelopes.has(envelopes.MESSAGE, shape.fields) and shape.wraps(name)
    if good or (wraps and not _code_sign(name, shape).stated):
        usual = list(dict.fromkeys(good)) or ["success"]
        return Sign({"type": "string", "not": {"enum": usual}}, usual, stated=bool(good), certain=False)
    return None


def _code_sign(name: str, shape: Shape) -> Sign:
    """Any value but the good ones is a failure. An API may send as text a code that it documents as a number."""
    good = _stated_codes(name, shape)
    codes = good or list(_USUAL_CODES)
    forms: list[Any] = [*codes, *map(str, codes)]
    forms += [int(code) for code in codes if isinstance(code, str) and re.fullmatch(r"-?[0-9]{1,9}", code)]
    if not good and "string" in types_in(shape.fields[name]):
        forms += ["00", "000", "0000", "00000", "000000", "ok", "OK", "success", "Success", "SUCCESS"]
    allowed = list(dict.fromkeys(forms))
    certain = bool(good) or snake(name).startswith("err")
    return Sign({"not": {"enum": [*allowed, "", None]}}, allowed, stated=bool(good), certain=certain)


def _stated_codes(name: str, shape: Shape) -> list[Any]:
    field = shape.fields[name]
    values = [value for value in values_of(field) if type(value) in (int, str)]
    if described := _described_codes(field.get("description", "")):
        return described
    if len(values) == 1 and not envelopes.BAD_WORD.fullmatch(str(values[0])):
        return values
    # An example may be of a failure, so its code must be a usual one or come with a word of success.
    confirmed = [
        example[name]
        for example in (*shape.examples, {key: next(iter(_samples(key, shape)), None) for key in shape.fields})
        if type(example.get(name)) in (int, str) and envelopes.reports_success(envelopes.message_of(example))
    ]
    usual = list(filter(_is_usual, (*values, *_samples(name, shape))))
    found = [*confirmed, *usual]
    if found and not confirmed and any(value == 0 for value in found):
        return []  # tools fill in 0 for any integer, so it does not rule out 200
    return list(dict.fromkeys([*found, *(_USUAL_CODES[1:] if 200 in found else ())]))


def _is_usual(code: Any) -> bool:
    return type(code) in (int, str) and bool(
        re.fullmatch("0+|20[0-4]", str(code)) or envelopes.GOOD_WORD.fullmatch(str(code))
    )


def _described_codes(description: str) -> list[Any]:
    """From "0 means success", "200: 成功, 500: 失败", "success: 1" or "non-zero on failure"."""
    found: list[Any] = []
    for clause in re.split(r"[,;，；。、\n]|\.\s", description):
        numbers = list(re.finditer(_NUMBER, clause, re.ASCII))
        success = envelopes.SUCCESS.search(clause)
        if not (numbers and success):
            continue
        leads = numbers[0].start() < success.start()
        nearest = [one for one in numbers if one.start() < success.start()][-1] if leads else numbers[0]
        start, end = sorted((nearest.start(), success.start()))
        if not _OTHER_OUTCOME.search(clause[max(start - 5, 0) : end]):
            found.append(int(nearest[0]) if str(int(nearest[0])) == nearest[0] else nearest[0])
    if not found and re.search(r"(?i)non-?\s?(zero|0)|非\s?[0零]|0\s?以外", description):
        return [0]
    return list(dict.fromkeys(found))
