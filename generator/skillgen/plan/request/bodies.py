"""Which media type a request body is sent as, and how its fields are written."""

from typing import Any

from openapi_pydantic import MediaType, RequestBody

from skillgen.plan.schemas import SchemaView
from skillgen.spec.normalise import Document
from skillgen_runtime.common.media import base_type, kind_of
from skillgen_runtime.contract import Body, Part, Xml
from skillgen_runtime.schema import Schema, types_in
from skillgen_runtime.schema.flatten import NOTES

_PREFERENCE = ("json", "form", "multipart", "lines", "yaml", "xml", "text", "binary")
_XML_DEPTH = 8


def plan_body(declared: RequestBody, document: Document, view: SchemaView) -> tuple[Body, Any, MediaType]:
    """The body's declaration, its schema with files marked, and the media type object that was chosen."""
    schemas = {name: document.schema(media.media_type_schema) for name, media in declared.content.items()}
    chosen = _choose(declared, schemas, view)
    media, schema = declared.content[chosen], schemas[chosen]
    flat = view.flat(schema)
    content_type = _concrete(chosen, flat)
    kind = kind_of(content_type)
    parts = {name: plan_part(rule) for name, rule in (media.encoding or {}).items() if kind in ("form", "multipart")}

    if (
        kind == "binary"
        or (kind != "json" and _is_binary(flat))
        or (kind == "multipart" and types_in(flat) == ["string"])
    ):
        return Body(content_type, required=declared.required, file=True), _as_file(flat, view), media
    if kind == "multipart":
        files: set[str] = set()
        schema = _mark_files(schema, parts, files, view)
        parts |= {name: Part(content_type=parts.get(name, Part()).content_type, file=True) for name in sorted(files)}
    if kind in ("text", "xml", "form", "multipart") and not flat.keys() - {*NOTES}:
        schema = flat | {"type": "string" if kind in ("text", "xml") else "object"}
    root = schema.get("$ref", "").rpartition("/")[2] if isinstance(schema, dict) else ""
    xml = _layout(schema, view, _XML_DEPTH, root or None) if kind == "xml" and types_in(flat) != ["string"] else None
    parts = {name: part for name, part in parts.items() if part != Part()}
    return Body(content_type, required=declared.required, parts=parts, xml=xml), schema, media


def _choose(declared: RequestBody, schemas: dict[str, Any], view: SchemaView) -> str:
    def files_in(name: str) -> set[str]:
        files: set[str] = set()
        _mark_files(schemas[name], {}, files, view)
        return files

    def rank(name: str) -> tuple[int, int]:
        flat = view.flat(schemas[name])
        is_patch_list = base_type(name) == "application/json-patch+json" and "array" not in types_in(flat)
        fit = 0 if base_type(name) == "application/json" else 2 if is_patch_list or "*" in name else 1
        return _PREFERENCE.index(kind_of(_concrete(name, flat))), fit

    names = list(declared.content)
    best = min(names, key=rank)
    upload = next((name for name in names if kind_of(name) == "multipart" and files_in(name)), None)
    if upload is None:
        return best
    # JSON cannot carry a file, so multipart wins unless its files are only optional extras.
    fields = {*view.flat(schemas[upload]).get("required", ()), *view.flat(schemas[best]).get("properties", ())}
    return upload if files_in(best) or files_in(upload) & fields or fields <= files_in(upload) else best


def _concrete(content_type: str, flat: Schema) -> str:
    """A range such as */* as the one type to send. A file keeps the range: its own type is sent."""
    if "*" not in content_type or _is_binary(flat):
        return content_type
    if base_type(content_type) == "text/*":
        return "text/plain"
    structured = base_type(content_type) in ("*/*", "application/*") and flat.keys() - {*NOTES}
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


def _as_file(flat: Schema, view: SchemaView) -> Schema:
    return view.file | {key: flat[key] for key in ("description", "readOnly", "deprecated") if key in flat}


def _mark_files(schema: Any, parts: dict[str, Part], found: set[str], view: SchemaView, depth: int = 0) -> Any:
    """The schema with each file property replaced by the file argument's schema."""

    def field(name: str, inner: Any, level: int = 0) -> Any:
        flat = view.flat(inner)
        declared = parts.get(name, Part()).content_type
        untyped_file = not flat.keys() - {*NOTES} and (
            name in ("file", "files") or (declared and kind_of(declared) == "binary")
        )
        if _is_binary(flat) or untyped_file or (flat.get("contentEncoding") == "binary"):
            found.add(name)
            return _as_file(flat, view)
        if level > 2:
            return inner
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
            changed[key] = [_mark_files(branch, parts, found, view, depth + 1) for branch in flat[key]]
    return flat | changed if found else schema


def _layout(
    schema: Any, view: SchemaView, depth: int, default_name: str | None = None, within: tuple[Any, ...] = ()
) -> Xml:
    flat = view.flat(schema)
    xml = flat.get("xml", {})
    text = {key: xml[key] if isinstance(xml.get(key), str) else None for key in ("name", "namespace", "prefix")}
    node = "attribute" if xml.get("attribute") is True else xml.get("nodeType")
    wrapped = "items" in flat and (xml.get("wrapped") is True or node == "element")
    deeper = depth > 0 and within.count(schema) < 2
    inside = {"items": flat["items"]} if "items" in flat else flat.get("properties", {})
    found = {key: _layout(one, view, depth - 1, None, (*within, schema)) for key, one in inside.items() if deeper}
    found = {key: layout for key, layout in found.items() if layout != Xml()}
    return Xml(
        name=text["name"] or default_name,
        namespace=text["namespace"],
        prefix=text["prefix"],
        node="attribute" if node == "attribute" else "text" if node in ("text", "cdata") else "element",
        wrapped=wrapped,
        items=found.get("items") if "items" in flat else None,
        order=list(inside) if len(inside) > 1 else (),
        children={} if "items" in flat else found,
    )
