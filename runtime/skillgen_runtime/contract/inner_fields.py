"""The fields inside an object argument that are hidden or pinned.

A path is an argument's name and then the fields' names. Where it meets a list, it goes on in each item.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.contract.policy import CallPolicy


def refuse_reserved(arguments: Mapping[str, Any], policy: CallPolicy) -> None:
    if reserved := reserved_given(arguments, policy):
        raise Refusal("INVALID_ARGUMENTS", f"Leave out {', '.join(reserved)}, which a caller may not set.")
    if missing := missing_objects(arguments, policy):
        raise Refusal("INVALID_ARGUMENTS", f"Give an object for {', '.join(missing)}.")


def missing_objects(arguments: Mapping[str, Any], policy: CallPolicy) -> list[str]:
    """The objects that these arguments lack, and without which a pinned field that every call needs is not sent."""
    return [
        ".".join(pin["path"][:-1])
        for pin in policy.pins.values()
        if pin.get("always") or pin.get("required")
        if not _has_object(arguments, pin["path"][:-1], is_made=pin.get("always", False))
    ]


def reserved_given(arguments: Mapping[str, Any], policy: CallPolicy) -> list[str]:
    """The hidden and pinned fields that these arguments set, as dotted paths."""
    return [".".join(path) for path in reserved_paths(policy) if any(_found(arguments, path))]


def reserved_paths(policy: CallPolicy) -> list[Sequence[str]]:
    pinned = [pin["path"] for pin in policy.pins.values() if "path" in pin]
    return pinned + [path for path in policy.hidden if len(path) > 1]


def with_inner_pins(arguments: Mapping[str, Any], pins: Mapping[str, Mapping[str, Any]]) -> Mapping[str, Any]:
    """The arguments with the value of each pinned field moved into its object."""
    for name, pin in pins.items():
        if "path" in pin and name in arguments:
            others = {key: value for key, value in arguments.items() if key != name}
            arguments = _with_field(others, pin["path"], arguments[name], always=pin.get("always", False))
    return arguments


def without_field(value: Any, path: Sequence[str]) -> Any:
    if isinstance(value, list):
        return [without_field(item, path) for item in value]
    if not isinstance(value, dict) or path[0] not in value:
        return value
    if len(path) == 1:
        return {key: inner for key, inner in value.items() if key != path[0]}
    return value | {path[0]: without_field(value[path[0]], path[1:])}


def _found(value: Any, path: Sequence[str]) -> Iterator[bool]:
    """Case does not count, since many servers read a field's name in any case."""
    if not path:
        yield True
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _found(item, path)
    elif isinstance(value, Mapping):
        for key, inner in value.items():
            if str(key).casefold() == path[0].casefold():
                yield from _found(inner, path[1:])


def _has_object(value: Any, path: Sequence[str], *, is_made: bool) -> bool:
    if isinstance(value, list | tuple):
        return bool(value) and all(_has_object(item, path, is_made=is_made) for item in value)
    if not isinstance(value, Mapping):
        return value is None and is_made
    return not path or _has_object(value.get(path[0]), path[1:], is_made=is_made)


def _with_field(holder: Any, path: Sequence[str], value: Any, *, always: bool) -> Any:
    """With `always`, an object on the way is made where it is missing."""
    if not path:
        return value
    if isinstance(holder, list | tuple):
        return [_with_field(item, path, value, always=always) for item in holder]
    if holder is None and always:
        holder = {}
    if not isinstance(holder, Mapping) or not (always or len(path) == 1 or path[0] in holder):
        return holder
    return {**holder, path[0]: _with_field(holder.get(path[0]), path[1:], value, always=always)}
