"""Checks arguments against the schema that the model was shown, and says how to mend what is wrong."""

import base64
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from jsonschema_rs import ValidationError
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from skillgen_runtime.common import jsonio
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.language import nearest
from skillgen_runtime.schema.checker import SchemaChecker, is_unexplained
from skillgen_runtime.schema.converting import Converter
from skillgen_runtime.schema.core import Schema, types_in
from skillgen_runtime.schema.paths import place
from skillgen_runtime.schema.phrases import BOUND_PHRASES, FORMAT_EXAMPLES

MAX_DEPTH = 100
_MAX_PROBLEMS = 8


def plain(value: Any, depth: int = 0) -> Any:
    """Python values as JSON ones: a model is the fields that were set, and bytes are a file's content."""
    if depth > MAX_DEPTH:
        raise ValueError(f"values may nest {MAX_DEPTH} levels deep at most")
    if isinstance(value, BaseModel):
        fields, given = type(value).model_fields, value.model_fields_set
        pairs = {wire_name(name, field): getattr(value, name) for name, field in fields.items() if name in given}
        return plain(pairs | (value.model_extra or {}), depth)
    if isinstance(value, Mapping):
        return {key: plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, depth + 1) for item in value]
    if isinstance(value, bytes):
        return {"base64": base64.b64encode(value).decode()}
    return value


def from_text(value: Any, schema: Schema) -> Any:
    """A value from a URL, a header or the command line, as the type that the schema wants."""
    types = types_in(schema) or [kind for branch in schema.get("anyOf", ()) for kind in types_in(branch)]
    if isinstance(value, str) and types and "string" not in types:
        with suppress(ValueError, RecursionError):
            return jsonio.loads(value)
    return str(value) if type(value) is int and "string" in types and not {"integer", "number"} & {*types} else value


def describe_error(error: ValidationError) -> str:
    """What a value must be. It never repeats the value, which may be a secret."""
    kind, detail = error.kind.name, error.kind.value
    if kind == "type":
        return f"must be of type {' or '.join(error.kind.as_dict()['types'])}"
    if kind == "enum":
        close = nearest(error.instance, map(str, detail)) if isinstance(error.instance, str) else ""
        options = ", ".join(map(jsonio.dumps, detail[:40])) + (", ..." if len(detail) > 40 else "")
        return f"must be one of {options}" + (f".{close}" if close else "")
    if kind == "const":
        return f"must be {jsonio.dumps(detail)}"
    if kind == "format":
        example = f", like {FORMAT_EXAMPLES[detail]}" if detail in FORMAT_EXAMPLES else ""
        return f"must be a valid {detail}{example}"
    if kind == "pattern":
        return f"must match the pattern {detail}"
    if phrase := BOUND_PHRASES.get(kind):
        return f"must {'be' if phrase.endswith('{}') else 'have'} {phrase.format(detail)}"
    if kind == "required":
        return f"must have {detail}"
    if kind in ("additionalProperties", "unevaluatedProperties"):
        return f"must not have {', '.join(name[:80] for name in detail[:5])}"
    if kind == "uniqueItems":
        return "must not repeat an item"
    if kind in ("anyOf", "oneOf"):
        return _alternatives(error)
    if kind == "falseSchema":
        return "must be left out"
    if is_unexplained(error):
        return "must fit its schema; the fault lies somewhere within it"
    return f"must meet the schema's {kind} rule"


def branch_errors(error: ValidationError) -> list[list[ValidationError]]:
    """The errors of each alternative of a failed `anyOf` or `oneOf`."""
    return list(error.kind.as_dict().get("context") or [])


def _alternatives(error: ValidationError) -> str:
    branches = branch_errors(error)
    if not all(branches) or not branches:
        return "must fit exactly one of the alternatives, and fits several: leave out what belongs to the others"
    depth = len(error.instance_path)
    # An alternative of another type says little when one of the right type exists.
    near = [b for b in branches if not any(e.kind.name == "type" and len(e.instance_path) == depth for e in b)]
    options = [
        " and ".join(f"{place(e.instance_path[depth:])} {describe_error(e)}".strip() for e in branch[:3])
        for branch in sorted(near or branches, key=len)[:4]
    ]
    return ", or ".join(dict.fromkeys(options))


def only_lacks_arguments(error: ValidationError) -> bool:
    """Whether adding arguments would be enough to mend the error."""
    if error.kind.name in ("anyOf", "oneOf"):
        branches = branch_errors(error)
        return all(branches) and any(all(map(only_lacks_arguments, branch)) for branch in branches)
    return error.kind.name == "required"


def _is_simple(value: Any) -> bool:
    """Whether a value needs no converting. A long integer does not count, since Python may refuse to print it."""
    return value.isascii() if type(value) is str else type(value) in (int, bool) and value.bit_length() <= 64


class Validator:
    """Checks the arguments of one skill."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema

    @cached_property
    def checker(self) -> SchemaChecker:
        return SchemaChecker(self.schema)

    @cached_property
    def _converter(self) -> Converter:
        return Converter(self.schema, self.checker)

    def passes(self, arguments: Any) -> bool:
        """Whether the arguments fit the schema as they are. Values that are not JSON are for `admit` to judge."""
        try:
            return self.checker.is_valid(arguments)
        except (TypeError, ValueError):
            return True

    def admit(self, arguments: Any) -> dict[str, Any]:
        """Returns the arguments as JSON values, or raises a Refusal that says how to mend them."""
        if type(arguments) is dict and self._is_simple_and_valid(arguments):
            return dict(arguments)
        try:
            values = plain(arguments)
            if isinstance(values, dict):
                self._converter.convert(values)
            jsonio.dumps(values).encode()
            errors = list(self.checker.errors(values))
        except Refusal:
            raise
        except (TypeError, ValueError) as error:
            cause = "text must be valid Unicode" if isinstance(error, UnicodeError) else error
            raise Refusal("INVALID_ARGUMENTS", f"Arguments must be JSON values: {cause}.") from None
        if not isinstance(values, dict):
            raise Refusal("INVALID_ARGUMENTS", "Give the arguments as an object of names and values.")
        known = self.schema.get("properties", {})
        problems = [self._unknown(name) for name in values if name not in known][:_MAX_PROBLEMS]
        if not problems and not errors:
            # Some models write 5 as 5.0, which JSON Schema takes for an integer and a typed server does not.
            whole = {
                name
                for name, value in values.items()
                if isinstance(value, float) and "integer" in types_in(known[name]) and value.is_integer()
            }
            return values | {name: int(values[name]) for name in whole}
        code = "MISSING_ARGUMENT" if not problems and all(map(only_lacks_arguments, errors)) else "INVALID_ARGUMENTS"
        problems += filter(None, map(self._problem, errors[:_MAX_PROBLEMS]))
        raise Refusal(code, " ".join(dict.fromkeys(problems)))

    def _is_simple_and_valid(self, arguments: dict[str, Any]) -> bool:
        """The quick check, for the many calls whose arguments need no converting and no explaining."""
        known = self.schema.get("properties", ())
        for name, value in arguments.items():
            if name not in known or not _is_simple(value):
                return False
        try:
            return self.checker.is_valid(arguments)
        except ValueError:
            return False

    def _unknown(self, name: str) -> str:
        known = list(self.schema.get("properties", {}))
        offer = f" The arguments are: {', '.join(known[:30])}." if known else " This skill takes none."
        return f"There is no argument {name[:80]!r}.{nearest(name, known) or offer}"

    def _problem(self, error: ValidationError) -> str:
        path, kind = error.instance_path, error.kind.name
        if kind == "required":
            name = error.kind.value
            about = "" if path else self.schema.get("properties", {}).get(name, {}).get("description", "")
            return f"{place([*path, name])} is required." + (f" {about[:160]}" if about else "")
        if not path and kind in ("additionalProperties", "falseSchema"):
            return ""
        sentence = f"{place(path) or 'The arguments'} {describe_error(error)}"
        if error.instance is None and len(path) == 1 and path[0] not in self.schema.get("required", ()):
            sentence += "; leave it out instead of giving null"
        return sentence if sentence.endswith("?") else f"{sentence}."


def wire_name(name: str, field: FieldInfo) -> str:
    return name if field.alias is None else field.alias
