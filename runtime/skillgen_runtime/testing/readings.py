"""The widest readings of what frameworks write loosely. A skill may take these, and nothing wider."""

import re
from typing import Any

from skillgen_runtime.contract.document.reader import Json, listed, mapping
from skillgen_runtime.schema import DEFS, map_children

_WHOLE_OBJECT_RULES = ("required", "minProperties", "maxProperties", "dependentRequired", "dependentSchemas")
_CONDITIONS = ("not", "if", "then", "else")


def retyped(raw: Json) -> Json:
    """The schema with the type that its format shows to be meant."""
    written = raw.get("type"), raw.get("format")
    if written == ("string", "byte") and raw.keys() & {"minimum", "maximum"}:
        return raw | {"type": "integer", "format": "uint8"}
    return raw | {"type": "string"} if written in (("number", "string"), ("integer", "string")) else raw


def widest(raw: Json) -> Json:
    """One schema of the document, less the rules that its author may not have meant."""
    doubtful = set()
    if re.match(r"([/#~@%!]).+\1[a-zA-Z]*$|[yu]{4}-MM", str(raw.get("pattern"))):
        doubtful.add("pattern")
    if raw.get("format") == "date-time":  # an example anywhere may show that it needs no offset
        doubtful.add("format")
        raw = raw if "pattern" in raw else raw | {"pattern": r"^\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d"}
    if raw.get("format") == "int-or-string" or raw.get("x-kubernetes-int-or-string") is True:
        raw = raw | {"type": ["string", "integer", *(["null"] if "null" in listed(raw.get("type")) else [])]}
    branches = map(mapping, (*listed(raw.get("anyOf")), *listed(raw.get("oneOf"))))
    differ = any(_has_own_type(one, raw.get("type")) for one in branches)
    is_unknown = raw == {"type": "object", "properties": {}}
    is_vague = raw.get("type") == "object" and "enum" in raw
    is_vague = is_vague or ("object" in str(raw.get("type")) and bool(raw.keys() & {"format", "items"}))
    if differ or is_unknown or is_vague:
        doubtful.add("type")
    return {key: raw[key] for key in raw if key not in doubtful}


def _has_own_type(branch: Json, parent_type: Any) -> bool:
    """Whether an alternative states a type other than its parent's, or may imply one."""
    if "type" in branch:
        return branch["type"] != parent_type or "$ref" in branch
    return bool(branch.keys() & {"$ref", "const", "enum", "allOf", "anyOf", "oneOf"})


def is_postgrest(document: Json) -> bool:
    shared = mapping(document.get("parameters") or mapping(document.get("components")).get("parameters"))
    return "PostgREST" in str(document.get("info")) or any(name.startswith("rowFilter.") for name in shared)


def widest_in_postgrest(raw: Json) -> Json:
    """PostgREST describes a column, where a request has a filter on it, a null, or nothing."""
    doubtful = ("required", "format", "type", "enum") if raw.get("in") == "query" else ("required", "format")
    return {key: raw[key] for key in raw if key not in doubtful} | {"nullable": True}


def as_patch(schema: Any) -> Any:
    """What a JSON merge patch may be for a value of this translated schema. Arrays are replaced whole."""
    if not isinstance(schema, dict):
        return schema
    patch = {key: schema[key] for key in schema if key not in (*_WHOLE_OBJECT_RULES, *_CONDITIONS)}
    if "$ref" in patch:
        patch["$ref"] = patch["$ref"].replace(f"{DEFS}w.", f"{DEFS}p.")
    members = {key: patch[key] for key in ("properties", "patternProperties", "additionalProperties") if key in patch}
    parts = {key: patch[key] for key in ("allOf", "anyOf") if key in patch}
    patch |= map_children(members, lambda member: {"anyOf": [as_patch(member), {"type": "null"}]})
    return patch | map_children(parts, as_patch)
