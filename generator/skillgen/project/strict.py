"""Reading the files that users edit: strict about keys, with a message that names the place and the nearest key."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, GetCoreSchemaHandler, ValidationError
from pydantic_core import CoreSchema, core_schema

from skillgen.support.diagnostics import InputError
from skillgen_runtime.common.pointers import pointer
from skillgen_runtime.contract.policy import RATE
from skillgen_runtime.language import nearest

NAME, ARGUMENT, SOME_TEXT = r"^[a-z][a-z0-9_]{0,63}$", r"^[A-Za-z_][A-Za-z0-9_]{0,63}$", r"\S"
CODE = r"^[A-Z][A-Z0-9_]{0,63}$"
_PATTERNS = {
    CODE: "An error code is in capitals, such as OUT_OF_STOCK",
    RATE: "A rate is written as 10/minute or 5/30s; the units are second, minute, hour and day",
    NAME: "A name is a lower-case letter and up to 63 more letters, digits or underscores",
    ARGUMENT: "A name is a letter or underscore and up to 63 more letters, digits or underscores",
    SOME_TEXT: "This must not be empty",
}


_BRANCH = re.compile(r"(function-\w+|literal)\[.*\]|constrained-str|bool")  # how Pydantic names a union's members


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


T = TypeVar("T", bound=Strict)


class EmptyIfNull:
    """Marks a mapping or list whose key may stand with nothing after it, which YAML reads as null."""

    def __init__(self, empty: Callable[[], object]) -> None:
        self._empty = empty

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        inner = handler(source)
        return core_schema.no_info_before_validator_function(
            lambda value: self._empty() if value is None else value,
            inner,
            json_schema_input_schema=core_schema.nullable_schema(inner),
        )


OrEmpty = EmptyIfNull(dict)
Lines = Annotated[
    list[str],
    BeforeValidator(
        lambda value: [value] if isinstance(value, str) else value or [], json_schema_input_type=str | list[str] | None
    ),
]


def read_stored(model: type[T], content: Any, name: str, code: str) -> T:
    stated = content.get("format") if isinstance(content, dict) else None
    if isinstance(stated, int) and stated > model.model_fields["format"].default:
        raise InputError("newer-format", name, f"Format {stated} is from a newer skillgen.", "Upgrade skillgen.")
    try:
        return model.model_validate({} if content is None else content)
    except ValidationError as error:
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        first["loc"] = tuple(step for step in first["loc"] if not _BRANCH.fullmatch(str(step)))
        place = pointer(f"{name}#", *first["loc"])
        if first["type"] == "extra_forbidden":
            known = _model_at(model, first["loc"][:-1]).model_fields
            message = f"There is no such key.{nearest(str(first['loc'][-1]), known)}"
            raise InputError(code, place, message, f"The keys here are {', '.join(known)}.") from None
        message = "This must be a mapping" if first["type"] in ("model_type", "dict_type") else first["msg"]
        message = _PATTERNS.get(first.get("ctx", {}).get("pattern", ""), message)
        raise InputError(code, place, f"{message.removeprefix('Value error, ')}.", "Mend the value.") from None


def _model_at(model: type[BaseModel], steps: Sequence[object]) -> type[BaseModel]:
    """The model at a place. A field is followed by as many keys or indexes as it has containers."""
    if not steps:
        return model
    inner, depth = next(_models(model.model_fields[str(steps[0])].annotation, 0))
    return _model_at(inner, steps[1 + depth :])


def _models(annotation: Any, depth: int) -> Iterator[tuple[type[BaseModel], int]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation, depth
    for inner in get_args(annotation):
        yield from _models(inner, depth + (get_origin(annotation) in (list, dict)))
