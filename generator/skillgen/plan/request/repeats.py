"""Query parameters and body fields that only repeat a value of the path, so that one argument serves for both."""

import re

from skillgen.spec.normalise import OperationEntry
from skillgen_runtime.contract import Arg
from skillgen_runtime.language.words import split
from skillgen_runtime.schema import Schema, types_in
from skillgen_runtime.schema.flatten import NOTES

# What a converter from Swagger 2.0 says of a placeholder that it found no parameter for.
_CONVERTERS_NOTE = "Automatically added"

_SAYS_ANOTHER = re.compile(r"(?i)\b(new|other|another|target|destination|parent|renam\w+|chang\w+|mov\w+|external)\b")


def is_repeated_in_query(in_path: Schema, in_query: Schema) -> bool:
    """For a required parameter that has a placeholder's name. Alone, the name proves nothing."""
    told = in_path.get("description")
    if told == _CONVERTERS_NOTE:
        return _is_scalar(in_query)
    return bool(told) and told == in_query.get("description") and _fits(in_path, in_query)


def is_repeated_in_body(placeholder: Arg, in_path: Schema, in_body: Schema, entry: OperationEntry) -> bool:
    """For a field of a whole record that has a placeholder's name.

    Only the record's own id is sure: a name may be given to rename it, and a parent's id to move it.
    """
    name = placeholder.name or ""
    is_own_id = entry.path.rstrip("/").endswith(f"/{{{name}}}") and split(name)[-1:] in (["id"], ["uuid"], ["guid"])
    return is_own_id and _fits(in_path, in_body) and not _SAYS_ANOTHER.search(in_body.get("description", ""))


def _is_scalar(schema: Schema) -> bool:
    return set(types_in(schema)) - {"null"} in ({"string"}, {"integer"})


def _fits(source: Schema, target: Schema) -> bool:
    """Whether every value of `source` is one of `target`."""
    rules = target.keys() - {"type", "default", *NOTES}
    has_type = _is_scalar(source) and set(types_in(source)) <= set(types_in(target))
    return has_type and all(source.get(key) == target[key] for key in rules)
