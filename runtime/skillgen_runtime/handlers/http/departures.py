"""Warnings on where a reply departs from its schema."""

from itertools import islice
from typing import Any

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
    start = _Start()
    try:
        if checker.is_valid(data):
            return []
        errors = list(islice(checker.errors(start.of(data)), _MAX_ERRORS))
    except (ValueError, RecursionError):
        return ["The reply is nested too deeply to check."]
    errors = [error for error in errors if error.kind.name not in start.cut.get(tuple(error.instance_path), ())]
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


class _Start:
    """Copies the start of a value. `cut` has each place that lost items, with the errors that the loss could cause."""

    def __init__(self) -> None:
        self.cut: dict[tuple[str | int, ...], tuple[str, ...]] = {}
        self._room = _MAX_ITEMS_EXPLAINED

    def of(self, value: Any, path: tuple[str | int, ...] = ()) -> Any:
        if not isinstance(value, dict | list):
            return value
        is_list = isinstance(value, list)
        if not is_list and len(value) <= _MAX_FIELDS:
            return {key: self.of(item, (*path, key)) for key, item in value.items()}
        kept = {}
        for key, item in enumerate(value) if is_list else value.items():
            if self._room <= 0:
                self.cut[path] = _ABOUT_ALL_ITEMS if is_list else (*_ABOUT_ALL_ITEMS, "required")
                break
            self._room -= 1
            kept[key] = self.of(item, (*path, key))
        return list(kept.values()) if is_list else kept
