"""One skill beside its operation: which arguments the document accepts, and what it would have them send."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import httpx2
from jsonschema_rs import Validator

from skillgen_runtime.common.media import kind_of
from skillgen_runtime.common.segments import has_stray_segment
from skillgen_runtime.contract import SkillSpec
from skillgen_runtime.contract.document.encoder import NO_BODY, Segments
from skillgen_runtime.contract.document.reader import Json, Operation
from skillgen_runtime.contract.idempotency import KEY_NAMES
from skillgen_runtime.contract.inner_fields import (
    missing_objects,
    reserved_given,
    reserved_paths,
    with_inner_pins,
    without_field,
)
from skillgen_runtime.handlers.http.endpoint import Endpoint
from skillgen_runtime.language.fields import may_be_set_by_server, says_plain_date, says_required
from skillgen_runtime.language.plumbing import cancellation_parameters, plumbing_kind
from skillgen_runtime.language.words import split
from skillgen_runtime.schema import compile_schema
from skillgen_runtime.schema.file_paths import looks_like_path, paths_for_base64
from skillgen_runtime.testing.probes import Probes
from skillgen_runtime.testing.readings import is_postgrest
from skillgen_runtime.testing.translation import SchemaTranslator
from skillgen_runtime.testing.wire import check_body_credential, check_credential, declared_type, segments

_AWKWARD = "a b&c=d/é+1%"


class OperationRules:
    """The document's rules for one operation. The skill tells only what it calls each parameter."""

    def __init__(
        self, operation: Operation, spec: SkillSpec, pinned: Json, translator: SchemaTranslator, probes: Probes
    ) -> None:
        endpoint = spec.handler
        assert isinstance(endpoint, Endpoint)
        self._pinned, self._schemes, self._input_schema = pinned, endpoint.api.schemes, spec.input_schema
        self._operation, self._translator, self._probes = operation, translator, probes
        self._policy = spec.policy
        inner = {name for name, pin in spec.policy.pins.items() if "path" in pin}
        hidden = {path[0] for path in spec.policy.hidden if len(path) == 1}
        names = {(arg.location, arg.name): name for name, arg in endpoint.arguments.items() if name not in inner}
        self._copies: dict[str, str] = {}  # a made-up argument for each second place, with the one that fills it
        for name, arg in endpoint.arguments.items():
            for copy in arg.copies:
                assert split(copy.name or "") == split(arg.name or ""), f"{copy.name} does not repeat {arg.name}"
                names[copy.location, copy.name] = f"{name} in {copy.location}"
                self._copies[f"{name} in {copy.location}"] = name
        self._hidden_parameters: set[int] = set()
        self._positions: dict[str, int] = {}
        self._schemas: dict[str, Any] = {}
        self._signed_parameters: set[int] = set()
        leaked = cancellation_parameters(one.name for one in operation.parameters)
        for index, parameter in enumerate(operation.parameters):
            name = names.pop((parameter.location, parameter.name), None)  # type: ignore[arg-type]
            if not name and parameter.name in self._schemes:
                self._signed_parameters.add(index)
                continue
            if not name and parameter.name in hidden:
                self._hidden_parameters.add(index)
                continue
            if not name and not parameter.required and plumbing_kind(parameter.location, parameter.name):
                continue
            if not name and (parameter.name in leaked or translator.is_cancellation_token(parameter.schema)):
                continue
            assert name, f"no argument is sent as the {parameter.location} parameter {parameter.name!r}"
            self._positions[name], self._schemas[name] = index, parameter.schema
        for second, name in self._copies.items():
            if second in self._positions and self._schemas[name] == {"type": "string"}:  # any value is text in a path
                self._schemas[name] = self._schemas[second]
        self._spanning = {name for name, arg in endpoint.arguments.items() if arg.multi_segment}
        for name in self._spanning:
            assert operation.parameters[self._positions[name]].may_span, f"{name} is one segment in the document"
        self._fields = {name: wire for (location, wire), name in names.items() if location == "body"}
        unknown = set(names.values()) - self._fields.keys()
        assert not unknown, f"the document has no parameter for {unknown}"

        body = endpoint.body
        offered = [name for name, one in operation.bodies.items() if not translator.is_cancellation_token(one.schema)]
        declared = declared_type(operation, body.content_type) if body else next(iter(offered), None)
        assert declared or not (body or self._fields), "the document offers no body of that content type"
        self._body = operation.bodies[declared].schema if declared else None
        self._content_type = declared or ""
        self._needs_body = bool(operation.body_required and offered)
        if operation.body_required is None and body and body.required:  # a fair reading, if an empty body will not do
            self._needs_body = not probes.sampler.fits(translator.read(self._body, wide=False), {})
        self._is_file = bool(body and body.file)
        self._uploads = self._is_file or bool(body and any(part.file for part in body.parts.values()))
        parts = body.parts if body else {}
        self._file_urls = [name for name, part in parts.items() if part.or_url or (part.file and name == "file")]
        self._is_json = kind_of(body.content_type if body else "") == "json"
        properties = translator.properties(self._body)
        self._signed_fields = sorted(properties.keys() & self._schemes.keys() - {*self._fields.values()})
        if None in self._fields.values():
            self._schemas |= dict.fromkeys(self._fields, {"type": "string"} if self._is_file else self._body)
            return
        missing = properties.keys() - {*self._fields.values(), *self._signed_fields, *hidden}
        missing = {name for name in missing if not self._may_be_left_out(name, properties[name])}
        assert not missing, f"no argument is sent as the body's {sorted(missing)}"
        self._schemas |= {name: properties.get(wire or "") for name, wire in self._fields.items()}

    def _may_be_left_out(self, name: str, raw: Any) -> bool:
        is_optional = name not in self._translator.required(self._body)
        is_servers = any(may_be_set_by_server(name, text) for text in ("", *self._translator.texts(raw)))
        return is_optional and (is_servers or plumbing_kind("body", name) == "protocol")

    @cached_property
    def _required_in_prose(self) -> set[str]:
        """The arguments that the skill requires, and that the document calls required or has as an only upload."""
        texts = {name: self._translator.texts(schema) for name, schema in self._schemas.items()}
        for name, index in self._positions.items():
            texts[name].append(self._operation.parameters[index].description)
        required = self._input_schema.get("required", ())
        only_file = self._fields.keys() if self._uploads and len(self._fields) == 1 else ()
        return {name for name in required if name in only_file or any(map(says_required, texts.get(name, ())))}

    @property
    def credentials(self) -> list[str]:
        """The parameters and body fields that have no argument, since a credential of their name fills them."""
        fields = [] if None in self._fields.values() else self._signed_fields
        return [*(self._operation.parameters[index].name for index in sorted(self._signed_parameters)), *fields]

    def check_credential(self, request: httpx2.Request, name: str, secret: str) -> None:
        for parameter in (self._operation.parameters[index] for index in self._signed_parameters):
            if parameter.name == name and parameter.location == "path":
                assert secret in segments(request), "the credential is not in the path"
            elif parameter.name == name:
                check_credential(request, {"type": "apiKey", "in": parameter.location, "name": name}, secret)
        if name in self._signed_fields:
            check_body_credential(request, name, secret)

    def split(self, arguments: Json) -> tuple[dict[int, Any], Any]:
        """The value of each parameter by its position, and the body."""
        arguments = dict(with_inner_pins(arguments | self._pinned, self._policy.pins))
        arguments |= {copy: arguments[name] for copy, name in self._copies.items() if name in arguments}
        fields = {wire: arguments[name] for name, wire in self._fields.items() if name in arguments}
        has_body = fields or (self._needs_body and None not in self._fields.values())
        values = {index: arguments[name] for name, index in self._positions.items() if name in arguments}
        values |= {self._positions[name]: Segments(arguments[name]) for name in self._spanning & arguments.keys()}
        signed = {index: self._operation.parameters[index] for index in self._signed_parameters}
        values |= {index: f"{{{one.name}}}" for index, one in signed.items() if one.location == "path"}
        return values, fields.get(None, fields) if has_body else NO_BODY

    def verdict(self, arguments: Json) -> bool | None:
        """Whether the document accepts these arguments, or None where it can be read either way."""
        if reserved_given(arguments, self._policy) or self._has_null_for_pin(arguments):
            return None
        if missing_objects(arguments, self._policy):
            return None
        values, body = self.split(arguments)
        if self._signed_fields and isinstance(body, dict):
            if body.keys() & self._signed_fields:
                return None
            body = body | self._credential_samples
        call = {str(at): one.value if isinstance(one, Segments) else one for at, one in values.items()}
        call |= {} if body is NO_BODY else {"body": body}
        if self._has_file_for_url(body):
            return None
        narrow, wide = self._validators
        if narrow.is_valid(call):
            return None if self._is_unfiltered(values) or self._required_in_prose - arguments.keys() else True
        lacking = {name: self._sample(self._narrow.get(name, {})) for name in self._supplied if name not in arguments}
        supplied = lacking and self.verdict(arguments | lacking) is not False
        return None if wide.is_valid(call) or supplied else False

    def _has_null_for_pin(self, arguments: Json) -> bool:
        """Whether a null stands where a pinned field would make an object, so that the document never sees it."""
        for pin in (pin for pin in self._policy.pins.values() if pin.get("always")):
            value: Any = arguments
            for name in pin["path"][:-1]:
                value = value.get(name, {}) if isinstance(value, dict) else value
            if value is None:
                return True
        return False

    def _is_unfiltered(self, values: dict[int, Any]) -> bool:
        """Whether the call would change every row of a PostgREST table."""
        has_filter = any(self._operation.parameters[index].location == "query" for index in values)
        return (
            self._operation.method in ("PATCH", "DELETE") and not has_filter and is_postgrest(self._operation.document)
        )

    def _has_file_for_url(self, body: Any) -> bool:
        values = [body.get(name) for name in self._file_urls] if isinstance(body, dict) else []
        return any(isinstance(one, dict) for value in values for one in (value if isinstance(value, list) else [value]))

    def _sample(self, schema: Any) -> Any:
        return next(iter(self._probes.samples(schema)), "a token")

    @cached_property
    def _supplied(self) -> list[str]:
        """The host may supply a required idempotency key."""
        wires = {name: self._operation.parameters[index].name for name, index in self._positions.items()} | self._fields
        return [name for name in wires if KEY_NAMES.fullmatch(re.sub(r"[^a-z0-9]", "", str(wires[name]).lower()))]

    @cached_property
    def _credential_samples(self) -> Json:
        properties = self._translator.properties(self._body)
        return {name: self._sample(self._translator.read(properties[name], wide=False)) for name in self._signed_fields}

    @cached_property
    def _validators(self) -> list[Validator]:
        left_out = self._signed_parameters | self._hidden_parameters
        parameters = {at: one for at, one in enumerate(self._operation.parameters) if at not in left_out}
        required = [str(index) for index, parameter in parameters.items() if parameter.required]
        required += ["body"] if self._needs_body else []
        schemas = {at: one.schema for at, one in parameters.items()}
        schemas |= {at: self._schemas[name] for name, at in self._positions.items()}
        found = []
        for wide in (False, True):
            properties = {str(at): self._translator.read(schema, wide=wide) for at, schema in schemas.items()}
            for at in (str(at) for at, one in parameters.items() if wide and says_plain_date(one.description)):
                properties[at] = {"anyOf": [properties[at], {"type": "string", "format": "date"}]}
            if self._is_file:
                body = wide or {"type": "string"}
            else:
                body = self._translator.read_body(self._body, self._content_type, wide=wide)
                body = body if wide or self._is_json else self._as_text_allows(body)
            schema = {"properties": properties | {"body": body}, "required": required}
            found.append(compile_schema(self._translator.definitions.attach(schema)))
        return found

    def _as_text_allows(self, body: Any) -> Any:
        """Outside JSON, the media type settles a type that the schema leaves open, so no such value is certain."""
        vague = {name: False for name, found in self._translator.properties(self._body).items() if self._is_open(found)}
        return False if self._is_open(self._body) else {"allOf": [body, {"properties": vague}]}

    def _is_open(self, raw: Any) -> bool:
        narrow = self._translator.read(raw, wide=False)
        wide = self._translator.read(raw, wide=True)
        fits = self._probes.sampler.fits
        if self._uploads and fits(wide, [7]) and fits(narrow, [None]):  # a list of files that have no type
            return True
        return (fits(narrow, 7) and fits(narrow, [])) or (fits(wide, 7) and fits(narrow, None))

    def variations(self, base: Json) -> Iterator[Json]:
        """The base call with one argument left out, or set to a value on either side of one of its rules."""
        yield {}
        yield from ({key: base[key] for key in base if key != name} for name in base)
        without_body = {key: base[key] for key in base if key not in self._fields}
        for name, schema in self._narrow.items():
            yield from (base | {name: self._settable(name, value)} for value in self._probes.around(schema))
            yield from (without_body | {name: self._settable(name, value)} for value in self._probes.samples(schema))

    def _settable(self, name: str, value: Any) -> Any:
        """An argument's value without the fields that are hidden or pinned."""
        for argument, *fields in reserved_paths(self._policy):
            value = without_field(value, fields) if argument == name else value
        return value

    def full_calls(self, base: Json) -> list[Json]:
        """A few accepted calls that give every argument between them, with values that are hard to encode."""
        calls = [dict(base)]
        for name, schema in self._narrow.items():
            location = self._operation.parameters[self._positions[name]].location if name in self._positions else "body"
            values = [value for value in self._probes.samples(schema) if value not in ("", [], None)]
            if values and isinstance(values[0], list):
                values.insert(0, values[0] * 2)
            elif values and isinstance(values[0], dict):
                values = [*self._probes.samples(schema, extras=3), *values]
            elif location not in ("header", "cookie"):
                values.insert(0, _AWKWARD)
            values = [self._settable(name, value) for value in values]
            fitting = (
                (call, value)
                for call in (*calls, dict(base))
                for value in values
                if value != {} and not self._has_path(name, value) and self.verdict(call | {name: value})
            )
            if found := next(fitting, None):
                found[0][name] = found[1]
                calls += [] if any(call is found[0] for call in calls) else [found[0]]
        return calls

    def _has_path(self, name: str, value: Any) -> bool:
        """An example such as report.pdf is refused as a file's content, and one such as a//b as segments."""
        if name in self._spanning and has_stray_segment(str(value)):
            return True
        if self._uploads and any(map(looks_like_path, value if isinstance(value, list) else [value])):
            return True
        return any(paths_for_base64(self._input_schema, {name: value}))

    @cached_property
    def _narrow(self) -> dict[str, Any]:
        free = {name: schema for name, schema in self._schemas.items() if name not in self._pinned | self._copies}
        return {name: self._translator.read(schema, wide=False) for name, schema in free.items()}
