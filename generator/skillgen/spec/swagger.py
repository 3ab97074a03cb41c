"""Swagger 2.0's operations, servers and security, in OpenAPI 3's shape. Schemas are left to `dialect`."""

from typing import Any

from skillgen.spec.values import Json, as_mapping, one_or_many
from skillgen_runtime.common.media import kind_of
from skillgen_runtime.common.routes import SPANS_SEGMENTS

_NOT_SCHEMA = ("name", "in", "description", "required", "collectionFormat", "allowEmptyValue", "x-example")
_KEPT = ("name", "in", "description", "required", SPANS_SEGMENTS, "x-multi-segment")
_STYLES = {"ssv": "spaceDelimited", "pipes": "pipeDelimited", "tsv": "tabDelimited"}
_DELIMITERS = {"ssv": " ", "pipes": "|", "tsv": "\t"}
_FLOWS = {"application": "clientCredentials", "accessCode": "authorizationCode"}


def servers(document: Json, schemes: Any, fetched_from: str | None) -> list[Json]:
    base_path = "/" + str(document.get("basePath") or "").lstrip("/")
    if not document.get("host"):
        return [{"url": base_path}]
    own = fetched_from.partition(":")[0] if fetched_from else "https"
    listed = _strings(schemes or document.get("schemes"))
    scheme = next((name for name in ("https", "http") if name in listed), own)
    host = str(document["host"]).rstrip("/")
    return [{"url": (host if "://" in host else f"{scheme}://{host}") + base_path}]


def security_scheme(scheme: Json) -> Json:
    if scheme.get("type") == "basic":
        return scheme | {"type": "http", "scheme": "basic"}
    if scheme.get("type") == "oauth2" and "flows" not in scheme:
        return scheme | {"flows": {_FLOWS.get(str(scheme.get("flow")), "implicit"): scheme}}
    return scheme


def operation(source: Json, document: Json) -> Json:
    """`source` has its parameters and responses in place, not behind references."""
    consumes, produces = (_strings(source.get(key, document.get(key))) for key in ("consumes", "produces"))
    parameters = source["parameters"]
    converted = source | {
        "parameters": [_parameter(found) for found in parameters if found.get("in") not in ("body", "formData")],
        "responses": {status: _response(found, produces) for status, found in source["responses"].items()},
    }
    if body := next((found for found in parameters if found.get("in") == "body"), None):
        media = {"schema": body.get("schema", {})}
        converted["requestBody"] = body | {"content": dict.fromkeys(consumes or ["application/json"], media)}
    elif fields := [found for found in parameters if found.get("in") == "formData"]:
        converted["requestBody"] = _form(fields, consumes)
    return converted


def unsent_parameters(parameters: list[Json]) -> list[Json]:
    """A request has one body, so the first body parameter displaces any other, and any form field."""
    bodies = [found for found in parameters if found.get("in") == "body"]
    return [*bodies[1:], *(found for found in parameters if bodies and found.get("in") == "formData")]


def _strings(value: Any) -> list[str]:
    return [item for item in one_or_many(value) if isinstance(item, str) and item]


def _schema(parameter: Json) -> Any:
    example = {"example": parameter["x-example"]} if "x-example" in parameter else {}
    if "type" not in parameter and isinstance(parameter.get("schema"), dict):
        return parameter["schema"]
    return {key: value for key, value in parameter.items() if key not in _NOT_SCHEMA} | example


def _style(parameter: Json) -> Json:
    if parameter.get("type") != "array":
        return {}
    collection = str(parameter.get("collectionFormat", "csv"))
    plain = "form" if parameter.get("in") in ("query", "formData") else "simple"
    style = {"style": _STYLES.get(collection, plain), "explode": collection == "multi"}
    if isinstance(items := parameter.get("items"), dict) and items.get("type") == "array":
        style["x-inner-delimiter"] = _DELIMITERS.get(str(items.get("collectionFormat")), ",")
    return style


def _parameter(parameter: Json) -> Json:
    kept = {key: parameter[key] for key in _KEPT if key in parameter}
    return kept | {"schema": _schema(parameter)} | _style(parameter)


def _form(fields: list[Json], consumes: list[str]) -> Json:
    kinds = {kind_of(media) for media in consumes}
    files = [one for one in fields if "file" in (one.get("type"), as_mapping(one.get("items")).get("type"))]
    multipart = files or ("multipart" in kinds and "form" not in kinds)
    required = [str(field.get("name")) for field in fields if field.get("required") in (True, "true")]
    properties = {str(f.get("name")): _schema(f) | {"description": f.get("description")} for f in fields}
    media = {
        "schema": {"type": "object", "properties": properties, "required": required},
        "encoding": {str(field.get("name")): _style(field) for field in fields if field not in files},
    }
    content_type = "multipart/form-data" if multipart else "application/x-www-form-urlencoded"
    return {"required": bool(required), "content": {content_type: media}}


def _response(response: Json, produces: list[str]) -> Json:
    if response.get("schema") is None:
        return response
    examples = as_mapping(response.get("examples"))
    is_file = as_mapping(response["schema"]).get("type") == "file"
    content = {
        media: {"schema": response["schema"], "example": examples.get(media)}
        for media in produces or ["application/octet-stream" if is_file else "application/json"]
    }
    return response | {"content": content}
