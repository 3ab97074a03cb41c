"""The pieces from which an endpoint is declared."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any, Literal

Location = Literal["path", "query", "querystring", "header", "cookie", "body"]


@dataclass(frozen=True)
class Arg:
    """Where an argument goes. `name` is its name on the wire, or None for a whole body.

    `style` and `explode` default as in OpenAPI. With `content_type`, the value is written as that media type,
    and `parts` says how the fields of a form are. `inner_delimiter` joins the inner arrays of an array of arrays.
    With `multi_segment`, the slashes of a path value are sent as slashes. `also_in_query` and `also_in_body` name a
    parameter and a field that get the same value.
    """

    location: Location
    name: str | None
    _: KW_ONLY
    style: str | None = None
    explode: bool | None = None
    allow_reserved: bool = False
    multi_segment: bool = False
    content_type: str | None = None
    parts: Mapping[str, "Part"] = field(default_factory=dict)
    inner_delimiter: str | None = None
    also_in_query: str | None = None
    also_in_body: str | None = None

    @cached_property
    def copies(self) -> list["Arg"]:
        """The other places that the value goes to."""
        others = (Arg("query", self.also_in_query), Arg("body", self.also_in_body))
        return [other for other in others if other.name]


@dataclass(frozen=True, kw_only=True)
class Part:
    """How one field of a form or multipart body is written.

    With `or_url`, a string is a plain value, and only an object is a file. A file makes any body multipart.
    """

    style: str | None = None
    explode: bool | None = None
    allow_reserved: bool = False
    content_type: str | None = None
    file: bool = False
    or_url: bool = False
    inner_delimiter: str | None = None


@dataclass(frozen=True, kw_only=True)
class Xml:
    """How a value is written as XML. `children` holds the properties that differ from the default.

    `order` is the document's order of properties, since an XML schema usually insists on it.
    A union has `options`, each with the JSON Schema `when` that tells its values.
    `same_as` stands for the layout of that name in the root's `shared`, so that a layout can hold itself.
    """

    name: str | None = None
    namespace: str | None = None
    prefix: str | None = None
    node: Literal["element", "attribute", "text"] = "element"
    wrapped: bool = False
    items: "Xml | None" = None
    order: Sequence[str] = ()
    children: Mapping[str, "Xml"] = field(default_factory=dict)
    options: Sequence["Xml"] = ()
    when: Mapping[str, Any] = field(default_factory=dict)
    same_as: str | None = None
    shared: Mapping[str, "Xml"] = field(default_factory=dict)


@dataclass(frozen=True)
class Body:
    """The request's body. With `file`, the whole of it is one file, which in multipart is the part `file`.

    In multipart, the `children` of `xml` are the layouts of the parts that are XML.
    """

    content_type: str
    _: KW_ONLY
    required: bool = False
    file: bool = False
    parts: Mapping[str, Part] = field(default_factory=dict)
    xml: Xml | None = None


@dataclass(frozen=True)
class Failure:
    """An error that the API declares. `meaning` is the document's explanation, which goes into the hint."""

    code: str
    user_message: str | None = None
    _: KW_ONLY
    meaning: str = ""
