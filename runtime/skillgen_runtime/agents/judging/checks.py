"""Validates what people write, in Python or in a file, and says in one line what is wrong."""

from collections.abc import Collection
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from skillgen_runtime.language import nearest
from skillgen_runtime.schema import place

MAX_CHARACTERS = 20_000
TOO_LONG = f"The content is over the limit of {MAX_CHARACTERS:,} characters. Judge it in parts."
FORMAT = 1


class StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True)


T = TypeVar("T", bound=StrictModel)


def checked(model: type[T], given: Any) -> T:
    """Raises ValueError. An unknown key is named first, since it explains a missing one."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        first = min(error.errors(include_input=False), key=lambda found: found["type"] != "extra_forbidden")
    known, key = ", ".join(model.model_fields), place(first["loc"])
    if first["type"] == "extra_forbidden":
        raise ValueError(f"There is no key {key!r}.{nearest(key, model.model_fields)} The keys are {known}.")
    if not key:
        raise ValueError(f"This must be a mapping. Its keys are {known}.")
    raise ValueError(f"{key} is missing." if first["type"] == "missing" else f"{key}: {first['msg']}.")


def check_format(given: object) -> None:
    if given not in (FORMAT, str(FORMAT)):
        raise ValueError(f"Format {given!r:.20} is not known to this skillgen, which reads {FORMAT}. Upgrade it.")


def check_content(content: object) -> None:
    if not isinstance(content, str):
        raise TypeError("The content must be text. For an image or a sound, give a description or a transcript.")
    if len(content) > MAX_CHARACTERS:
        raise ValueError(TOO_LONG)
    if not content.strip():
        raise ValueError("The content is empty.")


def not_among(kind: str, name: str, known: Collection[str]) -> str:
    return f"There is no {kind} {name[:80]!r}.{nearest(name, known)} Known: {', '.join(known) or 'none'}."
