"""Warnings on where a reply departs from its schema."""

from itertools import islice
from typing import Any

from jsonschema_rs import ValidationError

from skillgen_runtime.schema import SchemaChecker, place
from skillgen_runtime.schema.validator import describe_error

_DEPARTS = "The reply departs from the document:"
_MAX_ERRORS, _MAX_WARNINGS = 200, 10
# jsonschema-rs makes every error before it gives the first, and those of one empty row can take 7 kB.
_MAX_ITEMS_EXPLAINED = 5_000
_MAX_FIELDS = 500  # an object with more is a map, and is cut as a list is
_ABOUT_ALL_ITEMS = ("minItems", "contains", "minProperties")


def departures(checker: SchemaChecker, data: Any) -> list[str]:
    """All of a reply is checked, but only the start of a very large one is explained."""
    try:
        if checker.is_valid(data):
            return []
        errors = _first_errors(checker, data)
    except (ValueError, RecursionError):
        return ["The reply is nested too deeply to check."]
    if not errors:
        return [f"{_DEPARTS} data has a fault after its first {_MAX_ITEMS_EXPLAINED:,} items."]
    errors.sort(key=lambda error: error.kind.name == "required")  # many missing fields must not hide the rest
    # The same fault in every item of a list is one warning.
    found = {
        (tuple(step for step in error.instance_path if isinstance(step, str)), text): error.instance_path
        for error in reversed(errors)
        for text in [describe_error(error)[:200]]
    }
    return [
        f"{_DEPARTS} {place(['data', *path])} {text.removesuffix('.')}."
        for (_, text), path in islice(reversed(found.items()), _MAX_WARNINGS)
    ]


def _first_errors(checker: SchemaChecker, data: Any) -> list[ValidationError]:
    """Where every row has a fault, a few rows give errors enough."""
    for items in (_MAX_ERRORS, _MAX_ITEMS_EXPLAINED):
        start = _Start(items)
        found = checker.errors(start.of(data))
        real = (error for error in found if error.kind.name not in start.cut.get(tuple(error.instance_path), ()))
        errors = list(islice(real, _MAX_ERRORS))
        if len(errors) == _MAX_ERRORS or not start.cut:
            break
    return errors


class _Start:
    """Copies a value's first items. `cut` has each place that lost items, with the errors that the loss could cause."""

    def __init__(self, items: int) -> None:
        self.cut: dict[tuple[str | int, ...], tuple[str, ...]] = {}
        self._room = items

    def of(self, value: Any, path: tuple[str | int, ...] = ()) -> Any:
        if not isinstance(value, dict | list):
            return value
        is_list = isinstance(value, list)
        if isinstance(value, dict) and len(value) <= _MAX_FIELDS:
            return {key: self.of(item, (*path, key)) for key, item in value.items()}
        kept = {}
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if self._room <= 0:
                self.cut[path] = _ABOUT_ALL_ITEMS if is_list else (*_ABOUT_ALL_ITEMS, "required")
                break
            self._room -= 1
            kept[key] = self.of(item, (*path, key))
        return list(kept.values()) if is_list else kept
