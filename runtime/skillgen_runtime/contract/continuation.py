"""The extra argument that leads to a list's next page where none of the API's own arguments does."""

from dataclasses import dataclass
from typing import Any

from skillgen_runtime.schema import Schema

_OFFER = {"type": "string", "description": "Only as given in meta.next_page."}


@dataclass(frozen=True)
class NextPageHint:
    """What the next page needs besides its arguments. At most one field is set.

    `link` is the link to follow. `first_rows` is a digest of the first page's rows, where it is not known whether pages
    count from 0 or from 1. `guess` holds the arguments of a page that is unlikely to exist, which only a walk asks for.
    """

    link: str | None = None
    first_rows: str | None = None
    guess: dict[str, Any] | None = None


def argument_name(schema: Schema) -> str:
    """The API may have an argument of the same name."""
    return "next_page_continuation" if "continuation" in schema.get("properties", ()) else "continuation"


def with_continuation(schema: Schema) -> Schema:
    """A skill's input schema as a model is shown it, since a closed schema would bar the argument."""
    return schema | {"properties": schema.get("properties", {}) | {argument_name(schema): _OFFER}}
