"""The operations of `source.json`, read without the generator."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from skillgen_runtime.common.routes import SPANS_SEGMENTS, optional_placeholder, read_route

Json = dict[str, Any]

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
_NOT_PARAMETERS = ("accept", "content-type", "authorization", "content-length", "transfer-encoding", "host")
_DELIMITERS = {"spaceDelimited": " ", "ssv": " ", "pipeDelimited": "|", "pipes": "|", "tsv": "\t"}
_STYLES = {"path": ("label", "matrix"), "query": ("deepObject",), "cookie": ("cookie",)}


def mapping(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def is_set(value: Any) -> bool:
    return str(value).lower() == "true"


def _stated(value: Any) -> bool | None:
    return None if value is None else is_set(value)


@dataclass(frozen=True)
class SourceParameter:
    """A parameter, or a form's field. A field's `style` is None when the document gives none."""

    location: str
    name: str
    schema: Any = None
    required: bool = False
    style: str | None = None
    explode: bool = True
    delimiter: str = ","
    content_type: str | None = None
    reserved: bool = False
    inner_delimiter: str | None = None
    fields: dict[str, "SourceParameter"] = field(default_factory=dict)
    may_span: bool = False  # whether the document gives a reason to send its slashes as slashes
    description: str = ""


@dataclass(frozen=True)
class MediaType:
    schema: Any
    fields: dict[str, SourceParameter] = field(default_factory=dict)


def _parameter(raw: Json, location: str, name: str) -> SourceParameter:
    required = location == "path" or is_set(raw.get("required"))
    if content := mapping(raw.get("content")):
        content_type, media = next(iter(content.items()))
        media = mapping(media)
        schema, fields = media.get("schema"), _fields(media)
        return SourceParameter(location, name, schema, required, content_type=content_type, fields=fields)
    usual = "simple" if location in ("path", "header") else "form"
    style = raw["style"] if raw.get("style") in _STYLES.get(location, ()) else usual
    format_name = str(raw.get("style", raw.get("collectionFormat")))
    delimiter = "," if location == "cookie" else _DELIMITERS.get(format_name, ",")
    explode = is_set(raw.get("explode", style in ("form", "cookie") and delimiter == ","))
    schema = raw.get("schema", {key: raw[key] for key in ("type", "format", "enum", "items") if key in raw})
    reserved = is_set(raw.get("allowReserved")) and location != "header" and style != "cookie"
    return SourceParameter(location, name, schema, required, style, explode, delimiter, reserved=reserved)


def _fields(media: Json) -> dict[str, SourceParameter]:
    return {
        name: _parameter(rule, "query", name)
        if rule.get("style") or "explode" in rule or is_set(rule.get("allowReserved"))
        else SourceParameter("query", name, content_type=rule.get("contentType"))
        for name, found in mapping(media.get("encoding")).items()
        for rule in [mapping(found)]
    }


def _swagger_parameter(raw: Json, location: str, name: str) -> SourceParameter:
    schema = raw["schema"] if "schema" in raw and "type" not in raw else raw | {"required": None}
    explode = raw.get("collectionFormat") == "multi" if raw.get("type") == "array" else location == "query"
    items = mapping(raw.get("items"))
    inner = _DELIMITERS.get(str(items.get("collectionFormat")), ",") if items.get("type") == "array" else None
    return replace(_parameter(raw | {"schema": schema, "explode": explode}, location, name), inner_delimiter=inner)


class Source:
    def __init__(self, document: Json) -> None:
        self.document = document
        self.swagger = "swagger" in document
        components = mapping(document.get("components"))
        self.schemas = mapping(document.get("definitions") or components.get("schemas"))
        self.schemes = mapping(document.get("securityDefinitions") or components.get("securitySchemes"))
        self._operations = {
            f"{method.upper()} {path}": (item, operation)
            for path, item in document["paths"].items()
            for method, operation in (*item.items(), *mapping(item.get("additionalOperations")).items())
            if method in _METHODS or method in mapping(item.get("additionalOperations"))
        }

    @property
    def keys(self) -> set[str]:
        return set(self._operations)

    def follow(self, node: Any) -> Json:
        while isinstance(mapping(node).get("$ref"), str):
            steps, node = node["$ref"].split("/")[1:], self.document
            for step in steps:
                node = node[step]
        return mapping(node)

    def operation(self, key: str) -> "Operation":
        return Operation(self, key, *self._operations[key])


class Operation:
    """One operation. `body_required` is None where the document does not say."""

    def __init__(self, source: Source, key: str, item: Json, raw: Json) -> None:
        self._source, self._item, self._raw = source, item, raw
        self.document = source.document
        self.method, _, self.path = key.partition(" ")
        responses = mapping(raw.get("responses"))
        self.responses = {str(status).upper(): source.follow(found) for status, found in responses.items()}
        self.security = [mapping(option) for option in listed(raw.get("security", source.document.get("security")))]
        declared = {}
        for found in map(source.follow, (*listed(item.get("parameters")), *listed(raw.get("parameters")))):
            name = str(found["name"]) if "name" in found else ""
            declared[found.get("in"), name.lower() if found.get("in") == "header" else name] = found | {"name": name}
        self._optional = optional_placeholder(self.method, self.path)
        self.path, parameters = read_route(self.path, list(declared.values()))
        self.parameters = self._parameters(parameters)
        self.body_required, self.bodies = self._swagger_body(parameters) if source.swagger else self._body()

    def text(self, key: str) -> str:
        """The operation's text under this key, or else its path's."""
        return str(self._raw.get(key) or self._item.get(key) or "")

    def _parameters(self, declared: list[Json]) -> list[SourceParameter]:
        read = _swagger_parameter if self._source.swagger else _parameter
        schemes = [mapping(self._source.schemes.get(name)) for option in self.security for name in option]
        filled = {(one.get("in"), str(one.get("name")).lower()) for one in schemes if one.get("type") == "apiKey"}
        filled |= {("header", name) for name in _NOT_PARAMETERS}
        placeholders = dict.fromkeys(re.findall(r"\{([^{}]+)\}", self.path.partition("#")[0]))
        in_path = {raw["name"]: raw for raw in declared if raw["in"] == "path"}
        found = [read(in_path.get(name, {"type": "string"}), "path", name) for name in placeholders]
        found = [
            replace(one, required=one.name != self._optional, may_span=self._may_span(in_path.get(one.name, {})))
            for one in found
        ]
        return found + [
            replace(
                read(raw | ({"content": self._content(raw)} if "content" in raw else {}), raw["in"], raw["name"]),
                description=str(raw.get("description", "")),
            )
            for raw in declared
            if raw["in"] not in ("path", "body", "formData") and (raw["in"], raw["name"].lower()) not in filled
        ]

    def _may_span(self, raw: Json) -> bool:
        schema = self._source.follow(raw.get("schema", raw))
        marked = any(is_set(raw.get(key)) for key in (SPANS_SEGMENTS, "x-multi-segment", "allowReserved"))
        shown = f"{schema.get('pattern')} {raw.get('description')}"
        is_list = schema.get("type") == "array"  # as NestJS describes a wildcard
        return marked or is_list or "/" in shown or bool(schema.keys() & {"allOf", "anyOf", "oneOf"})

    def _content(self, holder: Json) -> dict[str, Json]:
        return {name.strip(): self._source.follow(media) for name, media in mapping(holder.get("content")).items()}

    def _body(self) -> tuple[bool | None, dict[str, MediaType]]:
        body, bodies = self._source.follow(self._raw.get("requestBody")), {}
        for content_type, media in self._content(body).items():
            stream = {"type": "array", "items": media["itemSchema"]} if "itemSchema" in media else None
            bodies[content_type] = MediaType(media.get("schema", stream), _fields(media))
        return _stated(body.get("required")), bodies

    def _swagger_body(self, declared: list[Json]) -> tuple[bool | None, dict[str, MediaType]]:
        for raw in declared:
            if raw["in"] == "body":
                return _stated(raw.get("required")), dict.fromkeys(
                    self._types("consumes"), MediaType(raw.get("schema"))
                )
        fields = [_swagger_parameter(raw, "query", raw["name"]) for raw in declared if raw["in"] == "formData"]
        required = [found.name for found in fields if found.required]
        schema = {"type": "object", "required": required, "properties": {found.name: found.schema for found in fields}}
        content = MediaType(schema, {found.name: found for found in fields if found.schema.get("type") == "array"})
        forms = ("multipart/form-data", "application/x-www-form-urlencoded")
        if any(found.schema.get("type") == "file" for found in fields):
            forms = (forms[0], forms[0])
        return bool(required), dict.fromkeys(forms if fields else (), content)

    def _types(self, key: str) -> list[str]:
        found = self._raw.get(key, self._source.document.get(key))
        return ([found] if isinstance(found, str) else listed(found)) or ["application/json"]

    def reply_schemas(self, status: int) -> dict[str, Any]:
        """The schema of each media type that may come with this status."""
        keys = (str(status), f"{status // 100}XX", "DEFAULT")
        response = next((self.responses[key] for key in keys if key in self.responses), {})
        if self._source.swagger:
            return dict.fromkeys(self._types("produces"), response["schema"]) if response.get("schema") else {}
        return {name: media.get("schema") for name, media in self._content(response).items()}

    def base_url(self) -> str | None:
        """None when the document names no host."""
        document = self._source.document
        if self._source.swagger:
            schemes = self._raw.get("schemes") or document.get("schemes") or ()
            scheme = "https" if "https" in schemes else "http" if "http" in schemes else None
            url = f"{scheme}://{document.get('host', '')}/{str(document.get('basePath') or '').lstrip('/')}"
        else:
            servers = listed(self._raw.get("servers") or self._item.get("servers") or document.get("servers"))
            server = mapping(servers[0] if servers else {})
            url = str(server.get("url", "")).strip()
            for name, variable in mapping(server.get("variables")).items():
                url = url.replace(f"{{{name}}}", str(mapping(variable).get("default") or ""))
                url = re.sub(r"(?<=[^:/])/{2,}", "/", url)
        return url.rstrip("/") if re.fullmatch(r"https?://\w[\w.-]*(:\d{1,4})?(/[\w./~-]*)?", url, re.ASCII) else None
