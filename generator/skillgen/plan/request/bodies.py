"""Which media type a request body is sent as, and how its fields are written."""

import re
from collections.abc import Iterator
from typing import Any

from openapi_pydantic import MediaType, RequestBody

from skillgen.plan.replies import example_values
from skillgen.plan.request.file_urls import with_file_urls
from skillgen.plan.request.xml import plan_xml
from skillgen.plan.schemas import SchemaView
from skillgen.spec.normalise import Document, OperationEntry
from skillgen_runtime.common.media import base_type, kind_of, table_delimiter
from skillgen_runtime.contract import Body, Part, Xml
from skillgen_runtime.language.plumbing import is_cancellation_token
from skillgen_runtime.language.words import split
from skillgen_runtime.schema import Schema, types_in
from skillgen_runtime.schema.flatten import NOTES

_PREFERENCE = ("json", "form", "multipart", "lines", "yaml", "xml", "text", "binary")
# Only a merge patch says that its fields may be left out.
_BEST_JSON = {"application/merge-patch+json": 0, "application/json": 1}
_SAYS_FILE = re.compile(r"(?i)^(\S+ ){0,3}(binary (file|data)|file to (be )?upload)|\bfile on (the|your) local\b")
_SAYS_TEXT = re.compile(
    r"(?i)\b(base ?64|ur[il]|link|id|identifier|(file)?name|text|string|type|size|path(?!.* local))\b"
)
_DIGEST = re.compile(r"(?i)hmac|hash|checksum")
_ANY_TYPE = ("*/*", "application/*")


def plan_body(declared: RequestBody, document: Document, view: SchemaView) -> tuple[Body, Any, MediaType]:
    """The body's declaration, its schema with files marked, and the media type object that was chosen."""
    schemas = {name: document.schema(media.media_type_schema) for name, media in declared.content.items()}
    untyped_is_file = document.version >= "3.1"
    chosen = _choose(declared, schemas, view, untyped_is_file=untyped_is_file)
    media, schema = declared.content[chosen], schemas[chosen]
    flat = view.flat(schema)
    content_type = _concrete(chosen, flat)
    kind = kind_of(content_type)
    parts = {name: plan_part(rule) for name, rule in (media.encoding or {}).items() if kind in ("form", "multipart")}

    is_raw_text = base_type(content_type) in _ANY_TYPE and _is_string(flat) and not _is_binary(flat)
    is_unwritable = base_type(content_type) != "text/plain" and not can_write(schema, content_type, view)
    if (
        (kind == "binary" and not is_raw_text)
        or (kind != "json" and _is_binary(flat))
        or (kind == "multipart" and types_in(flat) == ["string"])
        or is_unwritable
    ):
        return Body(content_type, required=declared.required, file=True), _as_file(flat, view), media
    if kind == "multipart":
        files: set[str] = set()
        schema = _mark_files(schema, media, files, view, untyped_is_file=untyped_is_file)
        parts |= {name: Part(content_type=parts.get(name, Part()).content_type, file=True) for name in sorted(files)}
    schema, file_urls = with_file_urls(schema, schemas, view)
    parts |= file_urls
    if kind in ("text", "xml", "form", "multipart") and not flat.keys() - {*NOTES}:
        schema = flat | {"type": "string" if kind in ("text", "xml") else "object"}
    parts = {name: part for name, part in parts.items() if part != Part()}
    return Body(content_type, required=declared.required, parts=parts), schema, media


def is_stray_body(declared: RequestBody, entry: OperationEntry, document: Document, view: SchemaView) -> bool:
    """Whether the body is a cancellation token, or a GET's optional one of which nothing is said."""
    schemas = (view.flat(document.schema(media.media_type_schema)) for media in declared.content.values())
    if any(is_cancellation_token(flat.get("properties", ())) for flat in schemas):
        return True
    if entry.method not in ("GET", "HEAD") or declared.required or declared.description:
        return False
    for media in declared.content.values():
        flat = view.flat(document.schema(media.media_type_schema))
        if any(flat[key] for key in flat.keys() - {"type"}) or any(example_values(media)):
            return False
    return True


def requires_fields(flat: Schema, view: SchemaView, depth: int = 3) -> bool:
    """Whether the object, each of its alternatives, or each item of the list has required fields."""
    inner = (
        [flat["items"]] if types_in(flat) == ["array"] and "items" in flat else flat.get("oneOf") or flat.get("anyOf")
    )
    if flat.get("required") or not (inner and depth):
        return bool(flat.get("required"))
    return all(requires_fields(view.visible(view.flat(one)), view, depth - 1) for one in inner)


def plan_body_xml(body: Body, schema: Any, view: SchemaView) -> Xml | None:
    """The layout of an XML body, or those of a multipart body's XML parts."""
    kind, flat = kind_of(body.content_type), view.flat(schema)
    if kind == "xml" and not body.file and types_in(flat) != ["string"]:
        return plan_xml(schema, view)
    layouts = {
        name: plan_xml(view.flat(inner).get("items", inner), view, name)
        for name, inner, content_type in typed_parts(body, flat)
        if kind == "multipart" and kind_of(content_type) == "xml" and is_structured(inner, view)
    }
    return Xml(children=layouts) if layouts else None


def typed_parts(body: Body, flat: Schema) -> Iterator[tuple[str, Any, str]]:
    """The name, schema and media type of each field that has a media type and is no file."""
    for name, part in body.parts.items():
        if part.content_type and not part.file:
            yield name, flat.get("properties", {}).get(name, {}), part.content_type.partition(",")[0]


def can_write(schema: Any, content_type: str, view: SchemaView) -> bool:
    """Whether the runtime can write this schema's values as this media type."""
    kind, shapes = kind_of(content_type), list(_shapes(schema, view))
    if kind == "form":
        return not any(map(_is_array, shapes))
    if kind == "text" and table_delimiter(content_type):
        rows = [row for shape in shapes for row in _shapes(shape.get("items", shape), view)]
        cells = [cell for row in rows for cell in (*row.get("properties", {}).values(), row.get("items", {}))]
        needs_header = any(is_structured(row, view) and not _is_array(row) for row in rows)
        lacks_header = needs_header and "header=absent" in content_type.lower()
        return not lacks_header and not any(is_structured(cell, view) for cell in cells)
    return kind not in ("text", "binary") or not is_structured(schema, view)


def is_structured(schema: Any, view: SchemaView) -> bool:
    return any(_is_array(one) or "object" in types_in(one) or "properties" in one for one in _shapes(schema, view))


def _is_array(flat: Schema) -> bool:
    return "array" in types_in(flat) or "items" in flat


def _is_string(flat: Schema) -> bool:
    return set(types_in(flat)) - {"null"} == {"string"}


def _shapes(schema: Any, view: SchemaView, depth: int = 3) -> Iterator[Schema]:
    """The schema's top level, and that of each of its alternatives."""
    yield (flat := view.flat(schema))
    for branch in (*flat.get("oneOf", ()), *flat.get("anyOf", ())) if depth else ():
        yield from _shapes(branch, view, depth - 1)


def _choose(declared: RequestBody, schemas: dict[str, Any], view: SchemaView, *, untyped_is_file: bool) -> str:
    def files_in(name: str) -> set[str]:
        """A field with no type counts only if JSON lacks it: one that both have is as likely to be free-form."""
        files: set[str] = set()
        untyped: set[str] = set()
        _mark_files(schemas[name], declared.content[name], files, view, untyped_is_file=False)
        if untyped_is_file and kind_of(name) == "multipart":
            _mark_files(schemas[name], declared.content[name], untyped, view, untyped_is_file=True)
        in_json = (view.flat(schemas[other]).get("properties", ()) for other in schemas if kind_of(other) == "json")
        return files | untyped.difference(*in_json)

    def rank(name: str) -> tuple[int, int]:
        flat = view.flat(schemas[name])
        is_patch_list = base_type(name) == "application/json-patch+json" and "array" not in types_in(flat)
        fit = _BEST_JSON.get(base_type(name), 3 if is_patch_list or "*" in name else 2)
        return _PREFERENCE.index(kind_of(_concrete(name, flat))), fit

    names = list(declared.content)
    best = min(names, key=rank)
    upload = next((name for name in names if kind_of(name) == "multipart" and files_in(name)), None)
    if upload is None:
        # JSON of which nothing is said, beside raw bytes, comes from a list of types that the whole API shares.
        is_unknown = kind_of(best) == "json" and not view.flat(schemas[best]).keys() - {*NOTES}
        is_unknown = is_unknown and not (declared.content[best].examples or view.flat(schemas[best]).get("examples"))
        raw = (name for name in names if base_type(name) == "application/octet-stream")
        return next(raw, best) if is_unknown else best
    # JSON cannot carry a file, so multipart wins unless its files are only optional extras.
    fields = {*view.flat(schemas[upload]).get("required", ()), *view.flat(schemas[best]).get("properties", ())}
    return upload if files_in(best) or files_in(upload) & fields or fields <= files_in(upload) else best


def _concrete(content_type: str, flat: Schema) -> str:
    """A range such as */* as the one type to send. A file or raw text keeps the range: its own type is sent."""
    if "*" not in content_type or _is_binary(flat):
        return content_type
    if base_type(content_type) == "text/*":
        return "text/plain"
    structured = base_type(content_type) in _ANY_TYPE and flat.keys() - {*NOTES} and not _is_string(flat)
    return "application/json" if structured or kind_of(content_type) == "json" else content_type


def plan_part(rule: Any) -> Part:
    styled = rule.style or rule.explode is not None or rule.allowReserved
    if not styled:
        return Part(content_type=None if "*" in (rule.contentType or "*") else rule.contentType)
    inner = rule.model_extra["x-inner-delimiter"]
    return Part(
        style=rule.style or "form", explode=rule.explode, allow_reserved=rule.allowReserved, inner_delimiter=inner
    )


def _is_binary(flat: Schema) -> bool:
    raw = "contentEncoding" not in flat and kind_of(flat.get("contentMediaType", "text/plain")) == "binary"
    return (flat.get("format") == "binary" or raw) and not {"array", "object"} & {*types_in(flat)}


def _is_mistyped_file(name: str, flat: Schema) -> bool:
    """Whether a field that is typed as text is the upload itself, and not a file's name, address or encoded content."""
    is_plain_text = _is_string(flat) and not flat.keys() - {"type", *NOTES}
    text = flat.get("description", "")
    is_file = name == "file" or _SAYS_FILE.search(text)
    return is_plain_text and bool(is_file) and not _SAYS_TEXT.search(f"{' '.join(split(name))} {text}")


def _as_file(flat: Schema, view: SchemaView) -> Schema:
    return view.file | {key: flat[key] for key in ("description", "readOnly", "deprecated") if key in flat}


def _mark_files(
    schema: Any, media: MediaType, found: set[str], view: SchemaView, depth: int = 0, *, untyped_is_file: bool
) -> Any:
    """The schema with each file property replaced by the file argument's schema."""

    def names_file(name: str, flat: Schema) -> bool:
        """Whether a property with no type is a file. From OpenAPI 3.1 on, that is how a file is described."""
        rule = (media.encoding or {}).get(name)
        declared = (rule and rule.contentType) or flat.get("contentMediaType", "")
        if name in ("file", "files") or (declared and kind_of(declared) == "binary"):
            return True
        is_value = (
            kind_of(declared) == "json" or base_type(declared) == "text/plain" or (rule and plan_part(rule).style)
        )
        shown = (flat.get("default", ""), *flat.get("examples", ()))
        return untyped_is_file and not is_value and all(isinstance(value, str) for value in shown)

    def field(name: str, inner: Any, level: int = 0) -> Any:
        flat = view.flat(inner)
        if _DIGEST.fullmatch(name) and flat.get("format") == "binary":
            return {key: flat[key] for key in flat if key != "format"}
        untyped_file = not flat.keys() - {*NOTES, "contentMediaType"} and names_file(name, flat)
        if _is_binary(flat) or untyped_file or _is_mistyped_file(name, flat) or flat.get("contentEncoding") == "binary":
            found.add(name)
            return _as_file(flat, view)
        if level > 2:
            return inner
        if untyped_is_file and types_in(flat) == ["array"] and "items" not in flat and names_file(name, flat):
            flat = flat | {"items": {}}
        changed: Schema = {
            key: [field(name, one, level + 1) for one in flat[key]] for key in ("anyOf", "oneOf") if key in flat
        }
        changed |= {"items": field(name, flat["items"], level + 1)} if "items" in flat else {}
        return flat | changed | {"examples": []} if name in found else inner

    flat = view.flat(schema)
    changed: Schema = {}
    if "properties" in flat:
        fields = {name: field(name, inner) for name, inner in flat["properties"].items()}
        # Servers that stream an upload need the other fields before it.
        changed["properties"] = {name: fields[name] for name in sorted(fields, key=found.__contains__)}
    for key in ("anyOf", "oneOf"):
        if key in flat and depth < 2:
            changed[key] = [
                _mark_files(branch, media, found, view, depth + 1, untyped_is_file=untyped_is_file)
                for branch in flat[key]
            ]
    return flat | changed if found or any(map(_DIGEST.fullmatch, flat.get("properties", ()))) else schema
