"""An outline of what an operation takes and gives: the names of its fields, without their schemas."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from openapi_pydantic import MediaType, Operation, Parameter, Reference, RequestBody, Response

from skillgen_runtime.language.words import split
from skillgen_runtime.schema import Schema
from skillgen_runtime.schema.flatten import flatten, without_null

_FILE = re.compile(r"image/|audio/|video/|application/(pdf|zip)|text/csv")
_WRAPPERS = ("data", "attributes", "properties")


@dataclass(frozen=True)
class OperationShape:
    """The fields of the request's body, of its query and of the successful reply, as lower-case words: "page size"."""

    body: tuple[str, ...] = ()
    query: tuple[str, ...] = ()
    reply: tuple[str, ...] = ()
    replies_with_list: bool = False
    replies_with_file: bool = False

    @property
    def sent(self) -> tuple[str, ...]:
        return self.body + self.query


class ShapeReader:
    def __init__(self, shared: Mapping[str, Any], inline: Mapping[str, Any]) -> None:
        self._shared, self._inline = shared, inline

    def of(self, operation: Operation) -> OperationShape:
        body = operation.requestBody.content if isinstance(operation.requestBody, RequestBody) else {}
        successes = (found for status, found in (operation.responses or {}).items() if status.startswith("2"))
        content = next((found.content for found in successes if isinstance(found, Response) and found.content), {})
        parameters = [one for one in operation.parameters or () if isinstance(one, Parameter)]
        try:
            reply = self._first_schema(content.values())
            return OperationShape(
                body=_in_words(self._fields(self._first_schema(body.values()), hidden="readOnly")),
                query=_in_words(one.name for one in parameters if one.param_in.value == "query"),
                reply=_in_words(self._fields(reply, hidden="writeOnly")),
                replies_with_list="items" in reply,
                replies_with_file=any(map(_FILE.match, content)),
            )
        except RecursionError:  # planning reports a schema that nests this deeply
            return OperationShape()

    def _flat(self, schema: Any) -> Schema:
        return flatten(without_null(flatten(schema, self._shared)), self._shared)

    def _first_schema(self, media: Iterable[MediaType]) -> Schema:
        references = (one.media_type_schema for one in media)
        schemas = (self._flat(self._inline[one.ref]) for one in references if isinstance(one, Reference))
        return next((schema for schema in schemas if schema.keys() & {"properties", "items"}), {})

    def _fields(self, schema: Schema, *, hidden: str) -> list[str]:
        """The fields of an object or of a list's items, and those inside a wrapper such as `data`."""
        properties = self._flat(schema.get("items", schema)).get("properties", {})
        names = []
        for name, field in properties.items():
            if isinstance(field, dict) and field.get(hidden):
                continue
            names.append(name)
            if name in _WRAPPERS or len(properties) == 1:
                names += self._flat(field).get("properties", ())
        return names


def _in_words(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(" ".join(split(name)) for name in names)
