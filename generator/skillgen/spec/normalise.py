"""A bundled document as openapi-pydantic's 3.1 objects, whatever version it was and however loosely written.

Schemas stay outside those objects, which would round their 64-bit bounds: each is a reference into `Document.inline`.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from typing import Any, cast
from urllib.parse import unquote, urljoin

from openapi_pydantic import Operation, Parameter, Reference, RequestBody, SecurityScheme
from pydantic import ValidationError

from skillgen.spec import postgrest, swagger
from skillgen.spec.dialect import Dialect
from skillgen.spec.load import public_url
from skillgen.spec.patches import Patches
from skillgen.spec.quirks import Quirks, is_wildcard
from skillgen.spec.select import METHODS
from skillgen.spec.shape import OperationShape, ShapeReader
from skillgen.spec.values import Json, as_list, as_mapping, one_or_many
from skillgen.support.diagnostics import Diagnostics, InputError
from skillgen.support.prose import says_deprecated
from skillgen_runtime.common.media import base_type
from skillgen_runtime.common.pointers import follow_pointer, pointer
from skillgen_runtime.common.routes import SPANS_SEGMENTS, optional_placeholder, read_route

_STYLES = {
    "path": ("simple", "label", "matrix", "spaceDelimited", "pipeDelimited", "tabDelimited"),
    "header": ("simple", "spaceDelimited", "pipeDelimited", "tabDelimited"),
    "query": ("form", "spaceDelimited", "pipeDelimited", "tabDelimited", "deepObject"),
    "cookie": ("form", "cookie"),
}
# OpenAPI says to ignore the first three as parameters; the HTTP client owns the rest.
_RESERVED_HEADERS = ("accept", "content-type", "authorization", "content-length", "transfer-encoding", "host")
_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")


@dataclass(frozen=True)
class OperationEntry:
    """An operation with all that it inherits: parameters, servers and security.

    `path` is an OpenAPI template, and `key` has the path as the document wrote it.
    `row_filters` are the query parameters of a write that would change every row if it had none of them.
    `shape` is empty for a GET and a DELETE, whose effects do not depend on it.
    """

    key: str
    method: str
    path: str
    place: str
    operation: Operation
    row_filters: tuple[str, ...] = ()
    shape: OperationShape = field(default_factory=OperationShape)


@dataclass(frozen=True)
class Document:
    title: str
    topics: dict[str, str]
    entries: list[OperationEntry]
    schemas: dict[str, Any]
    inline: dict[str, Any]
    security_schemes: dict[str, SecurityScheme]
    version: str = "3.1"
    api_version: str = ""

    def schema(self, reference: object) -> Any:
        return self.inline[reference.ref] if isinstance(reference, Reference) else {}

    def entries_under(self, path: str) -> Iterator[OperationEntry]:
        """The operations whose paths start with this text."""
        ordered = self._by_path
        start = bisect_left(ordered, path, key=lambda entry: entry.path)
        following = (ordered[index] for index in range(start, len(ordered)))
        return takewhile(lambda entry: entry.path.startswith(path), following)

    @cached_property
    def _by_path(self) -> list[OperationEntry]:
        return sorted(self.entries, key=lambda entry: entry.path)


def normalise(source: Json, name: str, fetched_from: str | None, report: Diagnostics) -> Document:
    return _Normaliser(source, name, fetched_from, report).run()


def _text(value: Any) -> str | None:
    return str(value) if isinstance(value, str | int | float) else None


def _flag(value: Any) -> bool:
    return str(value).lower() == "true"


def _requirement(option: Any) -> dict[str, list[str]]:
    return {name: list(map(str, as_list(scopes))) for name, scopes in as_mapping(option).items()}


def _members(value: Any) -> dict[str, Json]:
    """A map whose values should be mappings."""
    return {name: as_mapping(member) for name, member in as_mapping(value).items()}


class _Normaliser:
    def __init__(self, source: Json, name: str, fetched_from: str | None, report: Diagnostics) -> None:
        self._source, self._root, self._fetched_from, self._report = source, f"{name}#", fetched_from, report
        self._swagger = "swagger" in source
        older = self._swagger or str(source["openapi"]).startswith("3.0")
        self._quirks, self._postgrest = Quirks(source), postgrest.wrote(source)
        self._dialect = Dialect(siblings_apply=not older, quirks=self._quirks, report=report)
        self._inline: dict[str, Any] = {}
        self._patches: list[str] = []  # keys of `_inline`

    def run(self) -> Document:
        entries = []
        for path, item in self._source["paths"].items():
            found = {name.upper(): (name,) for name in METHODS if name in item}
            found |= {name: ("additionalOperations", name) for name in item.get("additionalOperations", {})}
            for method, steps in found.items():
                place = pointer(self._root, "paths", path, *steps)
                raw = item[steps[0]] if len(steps) == 1 else item[steps[0]][method]
                try:
                    entries.append(self._entry(method, path, item, raw, place))
                except InputError as problem:
                    self._report.skip(f"{method} {path}", problem)
        components = self._source.get("components", {})
        schemas = self._shared_schemas(self._source.get("definitions") or components.get("schemas", {}))
        patches = Patches(schemas)
        self._inline |= {key: patches.of(self._inline[key]) for key in self._patches}
        shapes = ShapeReader(schemas, self._inline)
        entries = [
            one if one.method in ("GET", "DELETE") else replace(one, shape=shapes.of(one.operation)) for one in entries
        ]
        schemes = self._source.get("securityDefinitions") or components.get("securitySchemes", {})
        tags = map(as_mapping, as_list(self._source.get("tags")))
        return Document(
            title=_text(as_mapping(self._source.get("info")).get("title")) or "",
            topics={str(tag.get("name")): _text(tag.get("description")) or "" for tag in tags},
            entries=entries,
            schemas=schemas,
            inline=self._inline,
            version="2.0" if self._swagger else str(self._source["openapi"])[:3],
            api_version=_text(as_mapping(self._source.get("info")).get("version")) or "",
            security_schemes={name: self._scheme(as_mapping(scheme)) for name, scheme in schemes.items()},
        )

    def _shared_schemas(self, shared: Json) -> Json:
        home = pointer(self._root, *(["definitions"] if self._swagger else ["components", "schemas"]))
        if self._postgrest:
            shared = {name: postgrest.table(schema) for name, schema in shared.items()}
        for schema in shared.values():
            self._quirks.survey(schema)
        return {name: self._dialect.convert(schema, pointer(home, name)) for name, schema in shared.items()}

    def _resolve(self, node: Any, place: str) -> Json:
        own = {key: node[key] for key in ("description",) if isinstance(node, dict) and key in node}
        while isinstance(node, dict) and isinstance(node.get("$ref"), str):
            node = follow_pointer(self._source, node["$ref"])
        if node is not None and not isinstance(node, dict):
            raise InputError("bad-operation", place, "This must be a mapping.", "Check its indentation.")
        return (node or {}) | own

    def _entry(self, method: str, path: str, item: Json, raw: Json, place: str) -> OperationEntry:
        template, parameters = read_route(path, self._inherit(item, raw, place))
        for word in re.findall(r"(?<=/):\w+", template):
            message = f"No path parameter is declared for {word[:80]}, so it is sent as it is written."
            self._report.warn("literal-path", place, message, "If it stands for a value, declare the parameter.")
        is_table = self._postgrest and postgrest.is_table(path)
        if is_table:
            parameters = list(map(postgrest.parameter, parameters))
        operation = self._operation(template, item, raw | {"parameters": parameters}, place)
        for one in cast(list[Parameter], operation.parameters):
            if one.param_in.value == "path" and one.name == optional_placeholder(method, path):
                one.required = False
        changes_rows = is_table and method in ("PATCH", "DELETE")
        filters = tuple(str(one.get("name")) for one in parameters if changes_rows and postgrest.is_filter(one))
        content = operation.requestBody.content if isinstance(operation.requestBody, RequestBody) else {}
        for content_type, media in content.items():
            is_patch = base_type(content_type).endswith("merge-patch+json") or (is_table and method == "PATCH")
            if is_patch and isinstance(media.media_type_schema, Reference):
                self._patches.append(media.media_type_schema.ref)
        return OperationEntry(f"{method} {path}", method, template, place, operation, filters)

    def _operation(self, path: str, item: Json, raw: Json, place: str) -> Operation:
        responses = {
            str(status).upper().replace("DEFAULT", "default"): found
            for status, found in as_mapping(raw.get("responses")).items()
        }
        raw = raw | {
            "responses": {
                status: self._resolve(found, pointer(place, "responses", status)) if isinstance(found, dict) else {}
                for status, found in responses.items()
                if re.fullmatch(r"[1-5]([0-9]{2}|XX)|default", status)
            },
        }
        if self._swagger:
            for lost in swagger.unsent_parameters(raw["parameters"]):
                message = f"A request has one body, so the {lost['in']} parameter {lost.get('name')} is left out."
                self._report.warn("unused-parameter", pointer(place, "parameters"), message, "Merge them into one.")
            raw = swagger.operation(raw, self._source)
            raw["servers"] = swagger.servers(self._source, raw.get("schemes"), self._fetched_from)
        security = raw.get("security", self._source.get("security"))
        summary = _text(raw.get("summary", item.get("summary")))
        description = _text(raw.get("description", item.get("description")))
        fields = {
            "operationId": _text(raw.get("operationId")),
            "summary": summary,
            "description": description,
            "tags": list(filter(None, map(_text, one_or_many(raw.get("tags"))))),
            "deprecated": _flag(raw.get("deprecated")) or says_deprecated(summary) or says_deprecated(description),
            "parameters": list(self._parameters(path, raw["parameters"], place)),
            "requestBody": self._body(raw.get("requestBody"), pointer(place, "requestBody")),
            "responses": {s: self._response(r, pointer(place, "responses", s)) for s, r in raw["responses"].items()},
            "servers": self._servers(raw.get("servers") or item.get("servers") or self._source.get("servers")),
            "security": list(map(_requirement, security)) if isinstance(security, list) else None,
        }
        try:
            return Operation.model_validate(fields)
        except ValidationError as error:
            first = error.errors()[0]
            place = pointer(place, *first["loc"][:2])
            raise InputError("bad-operation", place, f"{first['msg']}.", "Mend it.") from None

    def _inherit(self, item: Json, raw: Json, place: str) -> list[Json]:
        found = {}
        for listed in (item.get("parameters") or [], raw.get("parameters") or []):
            if not isinstance(listed, list):
                raise InputError("bad-operation", pointer(place, "parameters"), "This must be a list.", "Mend it.")
            for parameter in (self._resolve(one, pointer(place, "parameters")) for one in listed):
                name, location = str(parameter.get("name")), str(parameter.get("in"))
                found[location, name.lower() if location == "header" else name] = parameter
        return list(found.values())

    def _parameters(self, path: str, parameters: list[Json], operation_place: str) -> Iterator[Json]:
        undeclared = dict.fromkeys(re.findall(r"\{([^{}]+)\}", path.partition("#")[0]))
        for name in (name for name in undeclared if "?" in name):
            message = f"OpenAPI has no query placeholder, such as {{{name[:80]}}}."
            raise InputError("bad-operation", operation_place, message, "Write {name}, or declare a query parameter.")
        if ".." in map(unquote, re.split("[?#]", path)[0].split("/")):
            message = "The path has a `..`, which may lead out of the base URL."
            raise InputError("bad-operation", operation_place, message, "Give the operation `servers` of its own.")
        for parameter in parameters:
            name, location = _text(parameter.get("name")), str(parameter.get("in"))
            place = pointer(operation_place, "parameters", f"{location}:{name}")  # the author's index is gone
            if not name or location not in (*_STYLES, "querystring"):
                message = f"A parameter needs a name and a known location, and has {name} in {location}."
                raise InputError("bad-parameter", place, message, "Mend its `name` and `in`.")
            if location == "header" and not _HEADER_NAME.fullmatch(name):
                raise InputError("bad-parameter", place, f"{name} cannot be a header's name.", "Rename it.")
            if location == "path" and name not in undeclared:
                message = f"The path has no {{{name}}}; it is left out."
                self._report.warn("unused-parameter", place, message, "Remove it.")
            elif location != "header" or name.lower() not in _RESERVED_HEADERS:
                if location == "path":
                    del undeclared[name]
                yield self._parameter(parameter, name, location, place)
        for name in undeclared:
            place = pointer(operation_place, "parameters", f"path:{name}")
            yield self._parameter({"schema": {"type": "string"}}, name, "path", place)

    def _parameter(self, raw: Json, name: str, location: str, place: str) -> Json:
        loose = {key: raw[key] for key in ("type", "format", "enum", "items") if key in raw}  # written as in 2.0
        if "enum" in as_mapping(raw.get("schema")):  # what the values mean may stand beside the schema
            told = {key: raw[key] for key in raw if key == "x-ms-enum"}
            told |= {"description": raw["description"]} if "|" in str(raw.get("description")) else {}
            raw = raw | {"schema": told | raw["schema"]} if told else raw
        if raw.get("style") not in (None, *_STYLES.get(location, ())):
            message = f"A {location} parameter has no style {str(raw['style'])[:80]}, so the default one is used."
            self._report.warn("bad-style", place, message, "Mend its `style`.")
        return {
            "name": name,
            "in": "query" if location == "querystring" else location,
            "x-querystring": location == "querystring",
            SPANS_SEGMENTS: location == "path"
            and (_flag(raw.get(SPANS_SEGMENTS)) or _flag(raw.get("x-multi-segment")) or is_wildcard(raw)),
            "description": _text(raw.get("description")),
            "required": location == "path" or _flag(raw.get("required")),
            "deprecated": _flag(raw.get("deprecated")),
            "content": self._content(raw, place) or None,
            **self._style(raw, location),
            **self._schema_and_examples({"schema": loose} | raw, place),
        }

    def _style(self, raw: Json, location: str) -> Json:
        return {
            "style": raw.get("style") if raw.get("style") in _STYLES.get(location, ()) else None,
            "explode": _flag(raw["explode"]) if "explode" in raw else None,
            "allowReserved": _flag(raw.get("allowReserved")),
            "x-inner-delimiter": raw.get("x-inner-delimiter") if self._swagger else None,
        }

    def _schema_and_examples(self, raw: Json, place: str) -> Json:
        """Converts what a parameter and a media type have in common."""
        schema = {"type": "array", "items": raw["itemSchema"]} if "itemSchema" in raw else None
        key = place.removeprefix(self._root)
        named = _members(raw.get("examples")).values()
        values = [raw.get("example"), *(example.get("dataValue", example.get("value")) for example in named)]
        examples = {str(number): {"value": value} for number, value in enumerate(values) if value is not None}
        self._quirks.learn(raw.get("schema", schema), [value for value in values if value is not None])
        self._inline[key] = self._dialect.convert(raw.get("schema", schema), pointer(place, "schema"))
        return {"schema": Reference.model_validate({"$ref": key}), "examples": examples}

    def _content(self, raw: Json, owner: str) -> Json:
        content = {}
        for content_type, found in as_mapping(raw.get("content")).items():
            place = pointer(owner, "content", content_type)
            if not (content_type.isascii() and content_type.isprintable()):
                raise InputError("bad-operation", place, "This is not a media type.", "Rename it.")
            media = self._resolve(found, place)
            encoding = {
                name: self._style(part, "query") | {"contentType": self._part_type(part)}
                for name, part in _members(media.get("encoding")).items()
            }
            content[content_type.strip()] = self._schema_and_examples(media, place) | {"encoding": encoding}
        return content

    def _part_type(self, part: Json) -> str | None:
        declared = _text(part.get("contentType"))
        return declared if declared and declared.isascii() and declared.isprintable() else None

    def _body(self, raw: Any, place: str) -> Json | None:
        body = self._resolve(raw, place)
        content = self._content(body, place)
        if not content and (_flag(body.get("required")) or "schema" in body):
            message = "The body names no media type, so none is sent."
            self._report.warn("not-served", place, message, "Describe it under `content`.")
        fields: Json = {"description": _text(body.get("description"))}
        if body.get("required") is not None:  # unstated is not the same as false
            fields["required"] = _flag(body["required"])
        return fields | {"content": content} if content else None

    def _response(self, raw: Json, place: str) -> Json:
        links = {
            name: {key: _text(link.get(key)) for key in ("operationId", "operationRef")}
            | {"parameters": as_mapping(link.get("parameters"))}
            for name, link in _members(raw.get("links")).items()
        }
        return {
            "description": _text(raw.get("description")) or "",
            "headers": {
                name.lower(): self._reply_header(found, pointer(place, "headers", name))
                for name, found in as_mapping(raw.get("headers")).items()
                if _HEADER_NAME.fullmatch(name)
            },
            "content": self._content(raw, place),
            "links": links,
        }

    def _reply_header(self, raw: Any, place: str) -> Json:
        """Its value stays text, so all that matters of its schema is whether it is a password."""
        header = self._resolve(as_mapping(raw), place)
        schema = self._resolve(as_mapping(header.get("schema", header)), place)
        return {"description": _text(header.get("description")), "x-password": schema.get("format") == "password"}

    def _servers(self, listed: Any) -> list[Json]:
        server = as_mapping(listed[0]) if isinstance(listed, list) and listed else {}
        url = (_text(server.get("url")) or "/").strip()
        if self._fetched_from and "://" not in url and not url.startswith("{"):
            url = urljoin(public_url(self._fetched_from), url.replace("[", "%5B"))
        variables = {
            name: {
                "default": _text(variable.get("default")) or "",
                "enum": list(map(str, variable["enum"])) if isinstance(variable.get("enum"), list) else None,
            }
            for name, variable in _members(server.get("variables")).items()
        }
        return [{"url": url, "variables": variables}]

    def _scheme(self, raw: Json) -> SecurityScheme:
        raw = swagger.security_scheme(raw)
        token_url = _text(as_mapping(as_mapping(raw.get("flows")).get("clientCredentials")).get("tokenUrl"))
        fields = {key: _text(raw.get(key)) for key in ("description", "name", "in", "scheme")}
        flows = {"clientCredentials": {"tokenUrl": token_url}} if token_url else None
        urls = (flow.get(key) for key in ("refreshUrl", "tokenUrl") for flow in _members(raw.get("flows")).values())
        fields["refresh_url"] = next(filter(None, map(_text, urls)), None)
        fields["aws_auth_type"] = _text(raw.get("x-amazon-apigateway-authtype"))
        fields["aws_service"] = _text(as_mapping(self._source.get("info")).get("x-aws-signingName"))
        return SecurityScheme.model_validate(fields | {"type": str(raw.get("type")), "flows": flows})
