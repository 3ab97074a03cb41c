"""Dotted paths into a reply, and conditions on what they find. A path goes through lists, and "." is the whole."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from jsonschema_rs import Validator

from skillgen_runtime.common import jsonio
from skillgen_runtime.schema.core import compile_schema

_ABSENT = object()
_WORDS: dict[str, Any] = {"required": {"not": {"type": "null"}}, "not_empty": {"not": {"enum": [None, "", [], {}]}}}


def steps_of(path: str) -> list[str]:
    return [step for step in path.split(".") if step]


def place(path: Sequence[str | int]) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step[:80]}" for step in path).removeprefix(".")


def _reach(data: Any, steps: list[str]) -> Iterator[Any]:
    if not steps:
        yield data
    elif isinstance(data, list):
        for item in data:
            yield from _reach(item, steps)
    elif isinstance(data, dict) and steps[0] in data:
        yield from _reach(data[steps[0]], steps[1:])
    else:
        yield _ABSENT


def values_at(data: Any, path: str) -> list[Any]:
    return [value for value in _reach(data, steps_of(path)) if value is not _ABSENT]


def check_each(data: Any, path: str, condition: Any) -> Iterator[bool]:
    """For each place that the path leads to, whether the condition holds. None holds of a missing field."""
    validator = _compiled(jsonio.dumps(condition))
    return (value is not _ABSENT and validator.is_valid(value) for value in _reach(data, steps_of(path)))


def schema_of(condition: Any) -> Any:
    """A condition is one of two words, a value, a list of values, or a JSON Schema."""
    if isinstance(condition, Mapping):
        return condition
    if isinstance(condition, list):
        return {"enum": condition}
    return _WORDS.get(condition, {"const": condition})


@lru_cache(maxsize=1024)
def _compiled(condition: str) -> Validator:
    return compile_schema(schema_of(jsonio.loads(condition)))
