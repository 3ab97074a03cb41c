"""Checks a call's arguments against the skill's schema, as far as the script's text shows them."""

import ast
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from jsonschema_rs import ValidationError

from skillgen_runtime.client.scripts.names import ScriptNames
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.contract.continuation import argument_name
from skillgen_runtime.language import nearest
from skillgen_runtime.language.identifiers import keywords_of
from skillgen_runtime.schema import place
from skillgen_runtime.schema.validator import describe_error

Path = tuple[str | int, ...]
_UNKNOWN = object()  # a value that only running the script would tell
_OUTER_RULES = ("type", "required", "additionalProperties")  # which no value within can sway
_CONDITIONAL = {"then", "else"}


def argument_problems(names: ScriptNames, skill: str, keywords: Sequence[ast.keyword]) -> Iterator[str]:
    """What is sure to be refused when the call is made."""
    spec, given, has_more = names.registry.spec(skill), {}, False
    for keyword in keywords:
        value = _value(keyword.value)
        if keyword.arg:
            given[keyword.arg] = value
        elif isinstance(value, dict):
            given |= value
        else:
            has_more = True
    try:
        arguments = names.arguments(skill, given)
    except Refusal as refusal:
        yield refusal.hint
        return
    known = spec.input_schema["properties"]
    spellings = {name: keyword for keyword, name in keywords_of(known).items()}
    tolerated = {*spec.policy.pins, argument_name(spec.input_schema)}  # the call itself decides on these
    for name in arguments:
        if name not in known and name not in tolerated:
            yield f"there is no argument {name[:80]!r}.{nearest(name, spellings.values())}"
    gaps: list[Path] = [()] if has_more else []
    values = {name: _filled(value, (name,), gaps) for name, value in arguments.items() if name in known}
    with suppress(ValueError):  # text that is not Unicode, for one, which the call refuses in its own words
        for error in spec.validator.checker.errors(values):
            if _is_sure(error, gaps):
                yield _sentence(error, spellings)


def _value(node: ast.expr) -> Any:
    match node:
        case ast.Constant(value=str() | int() | float() | None as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
        case ast.List(elts=items) | ast.Tuple(elts=items) if not any(isinstance(one, ast.Starred) for one in items):
            return [_value(item) for item in items]
        case ast.Dict():
            keys = [key and _value(key) for key in node.keys]
            if all(isinstance(key, str) for key in keys):
                return dict(zip(keys, map(_value, node.values), strict=True))
    return _UNKNOWN


def _filled(value: Any, path: Path, gaps: list[Path]) -> Any:
    """The value with None for each unknown part, whose path goes into `gaps`."""
    if isinstance(value, dict):
        return {key: _filled(item, (*path, key), gaps) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, (*path, index), gaps) for index, item in enumerate(value)]
    if value is _UNKNOWN or value is None:  # a model's null may stand for a field that it leaves out
        gaps.append(path)
        return None
    return value


def _is_sure(error: ValidationError, gaps: Sequence[Path]) -> bool:
    """Whether the error stands whatever fills the gaps."""
    path = tuple(error.instance_path)
    if path in gaps or (gaps and _CONDITIONAL.intersection(error.evaluation_path)):
        return False
    return error.kind.name in _OUTER_RULES or not any(gap[: len(path)] == path for gap in gaps)


def _sentence(error: ValidationError, spellings: dict[str, str]) -> str:
    is_missing = error.kind.name == "required"
    path = [*error.instance_path, error.kind.value] if is_missing else [*error.instance_path]
    where = place([spellings.get(str(path[0]), path[0]), *path[1:]]) if path else "the arguments"
    sentence = f"{where} is required" if is_missing else f"{where} {describe_error(error)}"
    return sentence if sentence.endswith("?") else f"{sentence}."
