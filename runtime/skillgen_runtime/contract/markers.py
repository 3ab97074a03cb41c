"""The words in which an `Input` class states its arguments."""

from collections.abc import Mapping
from datetime import date, datetime
from decimal import Decimal
from pathlib import PurePath
from typing import Any, ClassVar, Literal, TypeAlias
from uuid import UUID

from skillgen_runtime.contract.models import FileContent, Model
from skillgen_runtime.contract.wire import Arg, Location
from skillgen_runtime.schema import Schema

OMITTED: Any = None
"""The default of an optional field, which is not sent. Null is another thing, and needs `| None` in the type."""

JsonNumber: TypeAlias = int | float | Decimal
DateLike: TypeAlias = str | date
DateTimeLike: TypeAlias = str | datetime
UuidLike: TypeAlias = str | UUID
FileLike: TypeAlias = str | bytes | PurePath | FileContent

FILE_SCHEMA: Schema = {
    "type": ["string", "object"],
    "description": "A file: its content as a string, or an object with one of text, base64 and path.",
    "properties": {
        "text": {"type": "string", "description": "The content, when it is text."},
        "base64": {"type": "string", "description": "The content, in base64."},
        "path": {"type": "string", "description": "A local file, in a folder that the host allows."},
        "filename": {"type": "string"},
        "content_type": {"type": "string"},
    },
    "additionalProperties": False,
    "if": {"type": "object"},
    "then": {"oneOf": [{"required": ["text"]}, {"required": ["base64"]}, {"required": ["path"]}]},
}


class SharedModel(Model):
    """An object that the document names. A schema refers to it, whereas a plain `Model` is written out in place."""


class With:
    """JSON Schema keywords that the type does not say. Those that are no Python names go in a dict, first.

    `True` or `False` there is the whole schema, and `type=OMITTED` takes away the type that the annotation implies.
    A reference is written `{"$ref": lambda: Address}`.
    """

    def __init__(self, first: Mapping[str, Any] | bool | None = None, /, **keywords: Any) -> None:
        self.keywords: Any = first if isinstance(first, bool) else {**(first or {}), **keywords}


class As:
    """The keyword that a union or a literal becomes, where it is not the usual one.

    With `$ref`, the schema is that of the union's first member, which itself allows the others.
    """

    def __init__(self, keyword: Literal["type", "anyOf", "oneOf", "enum", "const", "$ref"]) -> None:
        self.keyword = keyword


class PlaceMarker:
    """Where an argument is sent. `name` is its name on the wire, if that differs, and the options are `Arg`'s."""

    location: ClassVar[Location]

    def __init__(self, name: str | None = None, **options: Any) -> None:
        self._name, self._options = name, options

    def arg(self, argument: str) -> Arg:
        return Arg(self.location, argument if self._name is None else self._name, **self._options)


class InPath(PlaceMarker):
    """The argument fills a placeholder of the path."""

    location = "path"


class InQuery(PlaceMarker):
    """The argument is a query parameter."""

    location = "query"


class InQueryString(PlaceMarker):
    """The argument is the whole query string."""

    location = "querystring"


class InHeader(PlaceMarker):
    """The argument is a header."""

    location = "header"


class InCookie(PlaceMarker):
    """The argument is a cookie."""

    location = "cookie"


class InBody(PlaceMarker):
    """The argument is a field of the body, as is one that names no place."""

    location = "body"


class WholeBody(PlaceMarker):
    """The argument is the body itself."""

    def arg(self, argument: str) -> Arg:
        return Arg("body", None, **self._options)
