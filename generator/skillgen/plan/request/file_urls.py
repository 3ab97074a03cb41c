"""Files that a document describes as URLs.

Django REST framework has one schema for a request and its reply, and a reply gives a stored file's URL. Nothing tells
such a field from a real URL, so it takes either.
"""

from collections.abc import Mapping
from typing import Any

from skillgen.plan.schemas import SchemaView
from skillgen_runtime.common.media import base_type
from skillgen_runtime.contract import Part
from skillgen_runtime.schema import Schema

_HOW = "To upload a file, give an object with filename and one of text, base64 and path. A string is sent as a URL."


def with_file_urls(schema: Any, offered: Mapping[str, Any], view: SchemaView) -> tuple[Any, dict[str, Part]]:
    """The schema with each such field opened to files, and their parts. `offered` has each media type's schema."""
    if not any(base_type(name) == "multipart/form-data" and one == schema for name, one in offered.items()):
        return schema, {}
    flat = view.flat(schema)
    fields = {name: view.flat(inner) for name, inner in flat.get("properties", {}).items()}
    if len(offered) == 1 and not any(field.get("readOnly") for field in fields.values()):
        return schema, {}  # it was written for this request alone
    changed = {name: _or_file(field, view) for name, field in fields.items() if _may_be_file(field, view)}
    if not changed:
        return schema, {}
    return flat | {"properties": flat["properties"] | changed}, dict.fromkeys(changed, Part(file=True, or_url=True))


def _may_be_file(field: Schema, view: SchemaView) -> bool:
    """A column of URLs has a greatest length, and a file has none."""
    one = view.flat(field.get("items", field))
    return one.get("format") == "uri" and "maxLength" not in one and not field.get("readOnly")


def _or_file(field: Schema, view: SchemaView) -> Schema:
    about = {"description": f"{field.get('description', '')} {_HOW}".strip()}
    if "items" in field:
        return field | about | {"items": _or_file(view.flat(field["items"]), view)}
    return about | {"anyOf": [field, view.file | {"type": "object"}]}
