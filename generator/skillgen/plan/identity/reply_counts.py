"""Whether an operation answers with one record or with many."""

from typing import Any

from skillgen.spec.normalise import Document, OperationEntry
from skillgen_runtime.language.words import wordset
from skillgen_runtime.schema import types_in
from skillgen_runtime.schema.flatten import flatten

_LIST_FIELDS = wordset("data items results records")


def returns_many(document: Document, entry: OperationEntry) -> bool | None:
    """True for a list of records, False for an object that holds no list or has an id, and None in doubt."""
    reply = (entry.operation.responses or {}).get("200")
    media = next(iter((getattr(reply, "content", None) or {}).values()), None)
    if media is None:
        return None
    schema = flatten(document.schema(media.media_type_schema), document.schemas)
    if _is_list(schema):
        return True
    fields = schema.get("properties", {})
    if not fields or "id" in fields:
        return False if fields else None
    flat = {name.lower(): flatten(field, document.schemas) for name, field in fields.items()}
    if any(_is_list(flat[name]) for name in _LIST_FIELDS & flat.keys()):
        return True
    return None if any(_is_list(field) or "properties" in field for field in flat.values()) else False


def _is_list(schema: Any) -> bool:
    return "array" in types_in(schema)
