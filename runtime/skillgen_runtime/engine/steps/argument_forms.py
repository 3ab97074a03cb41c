"""The other forms that a write's arguments may take and still be the same write."""

import re
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from itertools import product
from typing import Any

from skillgen_runtime.engine.call import Call
from skillgen_runtime.schema import Schema, plain
from skillgen_runtime.schema.flatten import flatten, without_null

# A text with a leading zero, such as 007, is a code and not a number.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-][0-9]{1,4})?")
_EXACT = Context(prec=MAX_PREC, Emin=MIN_EMIN, Emax=MAX_EMAX)


def normalised(arguments: Any, input_schema: Schema) -> Any:
    """Spells each number one way, even in a text, and leaves out each field that is null, empty or its default."""
    definitions = input_schema.get("$defs", {})
    flat: dict[int, Schema] = {}

    def visit(value: Any, schema: Schema) -> Any:
        if isinstance(value, list):
            items = resolved(schema.get("items"))
            return [visit(item, items) for item in value]
        if not isinstance(value, dict):
            return _one_spelling(value)
        kept = {}
        for name, item in value.items():
            field = resolved(schema.get("properties", {}).get(name))
            item, default = visit(item, field), visit(field.get("default"), {})
            if item is not None and item != default and (default or item not in ([], {})):
                kept[name] = item
        return kept

    def resolved(schema: Any) -> Schema:
        if id(schema) not in flat:  # every row of a list has the same one
            flat[id(schema)] = flatten(without_null(flatten(schema, definitions)), definitions)
        return flat[id(schema)]

    return visit(arguments, input_schema)


def _one_spelling(value: Any) -> Any:
    is_number = isinstance(value, int | float | Decimal) and not isinstance(value, bool)
    if is_number or (isinstance(value, str) and _NUMBER.fullmatch(value)):
        return str(Decimal(str(value)).normalize(_EXACT) or 0)
    return value


def format_1_forms(call: Call, arguments: Any) -> list[Any]:
    """Lists what the state's format 1 may have recorded for these arguments.

    There a Decimal was never sent as a text, and a credential that is a parameter was one of the arguments.
    """
    if not isinstance(call.arguments, dict):
        return [arguments]
    forms = [arguments, _with_decimals(arguments, plain(call.unchecked))]
    for field in call.policy.credentials:
        schemes = filter(None, (field["name"], field.get("same_as"), field.get("instead_of")))
        secrets = [secret for secret in map(call.settings.credential, schemes) if isinstance(secret, str)]
        forms += [form | {field["name"]: secret} for form, secret in product(forms, secrets)]
    return forms


def _with_decimals(value: Any, given: Any) -> Any:
    """Puts back each Decimal that was given."""
    if isinstance(value, dict) and isinstance(given, dict):
        return {name: _with_decimals(item, given.get(name)) for name, item in value.items()}
    if isinstance(value, list) and isinstance(given, list) and len(value) == len(given):
        return list(map(_with_decimals, value, given))
    return given if isinstance(given, Decimal) else value
