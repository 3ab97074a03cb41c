"""What a conversation holds. It is all JSON, so that it can be saved."""

import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

FORMAT = 1


class Fact(NamedTuple):
    """One value. `holder` is the key of the object that it lies in, and `beside` is that object."""

    key: str
    value: Any
    holder: str
    beside: dict[str, Any]


def plain_key(name: str) -> str:
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name)).strip("_").lower()


def facts_in(value: Any, key: str = "", holder: str = "", beside: dict[str, Any] | None = None) -> Iterator[Fact]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from facts_in(item, plain_key(str(name)), key, value)
    elif isinstance(value, list):
        for item in value:
            yield from facts_in(item, key, holder, beside)
    elif value is not None:
        yield Fact(key, value, holder, beside or {})


class Made(BaseModel):
    """A call, with its result as a model saw it. `digest` tells it from others, since `arguments` are masked."""

    turn: int
    skill: str
    effect: str
    arguments: Any
    digest: str
    error_code: str | None
    data: Any = None
    next_page: Any = None
    headers: dict[str, Any] = {}
    accepted: bool = False  # the API has only taken the work on
    write_id: str | None = None
    user_message: str = ""
    done: list[str] = []  # the writes that a failed workflow made

    @property
    def succeeded(self) -> bool:
        return self.error_code is None

    def facts(self) -> list[Fact]:
        """What it showed to be so."""
        return list(facts_in([self.data, self.arguments, self.next_page, self.headers])) if self.succeeded else []


class Pending(BaseModel):
    """What the last question was about. A proposal has the calls that a yes would make."""

    kind: Literal["value", "vague", "proposal"]
    request: str
    rounds: int = 1
    skill: str = ""
    calls: list[dict[str, Any]] = []


class Saved(BaseModel):
    format: int = FORMAT
    turn: int = 0
    tries: int = 0  # in this turn
    trace_id: str | None = None  # this turn's
    said: list[str] = []
    made: list[Made] = []
    pending: Pending | None = None
