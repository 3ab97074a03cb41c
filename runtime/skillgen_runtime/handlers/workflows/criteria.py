"""Arazzo's criteria: simple conditions, regular expressions and JSONPath."""

import operator
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any, Literal

from pydantic import BaseModel

from skillgen_runtime.common import jsonio
from skillgen_runtime.handlers.workflows.expressions import (
    EMBEDDED,
    MISSING,
    Path,
    as_string,
    check_length,
    fill,
    look_up,
    parse,
    query,
)
from skillgen_runtime.schema import compile_schema

Scope = Mapping[str, Any]
Term = Callable[[Scope], Any]

_NUMBER = r"-?[0-9]{1,40}(?:\.[0-9]{1,40})?(?:[eE][+-]?[0-9]{1,3})?"
_TOKEN = re.compile(
    rf"""\s*(&&|\|\||[=!<>]=|[<>!()]|'(?:[^']|'')*'|"[^"]*"|{_NUMBER}|true|false|null|\$[^\s=!<>()&|]+)"""
)
_LITERALS = {"true": True, "false": False, "null": None}
_ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_MAX_DEPTH = 30


class Criterion(BaseModel):
    condition: str
    context: str | None = None
    type: Literal["simple", "regex", "jsonpath"] = "simple"

    def paths(self) -> list[Path]:
        """What it reads. Raises ValueError if it could never be evaluated."""
        if self.type == "simple":
            return _Condition(self.condition).paths
        if not self.context:
            raise ValueError(f"A {self.type} criterion needs a context.")
        self._matches("", {})
        return [parse(self.context), *map(parse, EMBEDDED.findall(self.condition))]

    def holds(self, scope: Scope) -> bool:
        with suppress(ValueError):
            if self.type == "simple":
                return _truth(_Condition(self.condition).term(scope))
            found = look_up(parse(self.context or ""), scope)
            return found is not None and found is not MISSING and self._matches(found, scope)
        return False

    def _matches(self, found: Any, scope: Scope) -> bool:
        """A value inside the condition stays a value, and is never a piece of the pattern or the query."""
        if self.type == "jsonpath":
            return bool(query(fill(self.condition, scope, _in_query), found))
        pattern = fill(
            self.condition, scope, lambda value, _: re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", as_string(value))
        )
        try:  # this engine bounds its backtracking, and Python's does not
            return compile_schema({"pattern": pattern}).is_valid(as_string(found))
        except ValueError:
            raise ValueError(f"{self.condition[:120]!r} is not a regular expression.") from None


def _in_query(value: Any, before: str) -> str:
    quote = re.sub(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^'"]""", "", before)[:1]
    if not quote:
        return jsonio.dumps(value) if isinstance(value, str) else as_string(value)
    inner = jsonio.dumps(as_string(value))[1:-1]
    return inner if quote == '"' else inner.replace('\\"', '"').replace("'", "\\'")


class _Condition:
    """`||` binds loosest, then `&&`, then comparisons, then `!`."""

    def __init__(self, text: str) -> None:
        self._text, self._tokens = text, []
        self.paths: list[Path] = []
        check_length(text)
        position, text = 0, EMBEDDED.sub(r"\1", text).strip()
        while position < len(text):
            if not (token := _TOKEN.match(text, position)):
                raise self._fault()
            self._tokens.append(token[1])
            position = token.end()
        self._tokens.reverse()
        self.term = self._joined("||", 0)
        if self._tokens:
            raise self._fault()

    def _fault(self) -> ValueError:
        return ValueError(f"The condition {self._text[:120]!r} cannot be read.")

    def _take(self, *wanted: str) -> str | None:
        return self._tokens.pop() if self._tokens and self._tokens[-1] in wanted else None

    def _joined(self, sign: str, depth: int) -> Term:
        terms: list[Term] = []
        while not terms or self._take(sign):
            terms.append(self._joined("&&", depth) if sign == "||" else self._comparison(depth))
        combine = any if sign == "||" else all
        return terms[0] if len(terms) == 1 else lambda scope: combine(_truth(term(scope)) for term in terms)

    def _comparison(self, depth: int) -> Term:
        left = self._operand(depth)
        if not (sign := self._take("==", "!=", *_ORDER)):
            return left
        right = self._operand(depth)
        return lambda scope: _compare(sign, left(scope), right(scope))

    def _operand(self, depth: int) -> Term:
        if depth > _MAX_DEPTH:
            raise ValueError(f"The condition {self._text[:60]!r} nests past the limit of {_MAX_DEPTH} levels.")
        token = self._tokens.pop() if self._tokens else ""
        if token == "!":
            inner = self._operand(depth + 1)
            return lambda scope: not _truth(inner(scope))
        if token == "(":
            inner = self._joined("||", depth + 1)
            if not self._take(")"):
                raise self._fault()
            return inner
        if token.startswith("$"):
            self.paths.append(path := parse(token))
            return lambda scope: None if (found := look_up(path, scope)) is MISSING else found
        if token.startswith(("'", '"')):
            return lambda _: token[1:-1].replace("''", "'")
        if token in _LITERALS or re.fullmatch(_NUMBER, token):
            return lambda _: _LITERALS[token] if token in _LITERALS else Decimal(token)
        raise self._fault()


def _truth(value: Any) -> bool:
    return value is not None and value is not False


def _compare(sign: str, left: Any, right: Any) -> bool:
    """Texts compare whatever their case, and one that is a number compares as a number with another."""
    numbers = [_number(left), _number(right)]
    texts = isinstance(left, str) and isinstance(right, str)
    if None not in numbers and (sign in _ORDER or not texts):
        left, right = numbers
    elif texts:
        left, right = left.casefold(), right.casefold()
    elif sign in _ORDER:
        return False
    if sign in _ORDER:
        return bool(_ORDER[sign](left, right))
    return (type(left) is type(right) and left == right) == (sign == "==")


def _number(value: Any) -> Decimal | None:
    fits = isinstance(value, int | float | Decimal | str) and re.fullmatch(_NUMBER, str(value))
    return Decimal(str(value)) if fits else None
