"""One skill beside its operation: which arguments the document accepts, and what it would have them send."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import httpx2
from jsonschema_rs import Validator

from skillgen_runtime.common.media import kind_of
from skillgen_runtime.contract.idempotency import KEY_NAMES
from skillgen_runtime.handlers.http.endpoint import Endpoint
from skillgen_runtime.handlers.http.files import looks_like_path
from skillgen_runtime.schema.core import compile_schema
from skillgen_runtime.testing.probes import Probes
from skillgen_runtime.testing.readings import Readings
from skillgen_runtime.testing.source import Json, Operation
from skillgen_runtime.testing.wire import NO_BODY, check_body_credential, check_credential, declared_type

_AWKWARD = "a b&c=d/é+1%"


def _has_path(value: Any) -> bool:
    return any(map(looks_like_path, value if isinstance(value, list) else [value]))


class Contract:
    """The skill's own declarations are used only to learn what it calls each of the document's parameters."""

    def __init__(
        self, operation: Operation, endpoint: Endpoint, pinned: Json, readings: Readings, probes: Probes
    ) -> None:
        self._pinned = pinned
        self._schemes = endpoint.api.schemes
        self._operation, self._readings, self._probes = operation, readings, probes
        names = {(arg.location, arg.name): name for name, arg in endpoint.arguments.items()}
        self._positions: dict[str, int] = {}
        self._schemas: dict[str, Any] = {}
        self._signed_parameters: set[int] = set()
        for index, parameter in enumerate(operation.parameters):
            name = names.pop((parameter.location, parameter.name), None)  # type: ignore[arg-type]
            if not name and parameter.location != "path" and parameter.name in self._schemes:
                self._signed_parameters.add(index)
                continue
            assert name, f"no argument is sent as the {parameter.location} parameter {parameter.name!r}"
            self._positions[name], self._schemas[name] = index, parameter.schema
        self._fields = {name: wire for (location, wire), name in names.items() if location == "body"}
        assert len(self._fields) == len(names), (
            f"the document has no parameter for {set(names.values()) - set(self._fields)}"
        )

        declared = (
            declared_type(operation, endpoint.body.content_type)
            if endpoint.body
            else next(iter(operation.bodies), None)
        )
        assert declared or not (endpoint.body or self._fields), "the document offers no body of that content type"
        self._body = operation.bodies[declared].schema if declared else None
        self._is_file = bool(endpoint.body and endpoint.body.file)
        self._uploads = self._is_file or bool(endpoint.body and any(part.file for part in endpoint.body.parts.values()))
        self._is_json = kind_of(endpoint.body.content_type if endpoint.body else "") == "json"
        properties = readings.properties(self._body)
        self._signed_fields = sorted(properties.keys() & self._schemes.keys() - {*self._fields.values()})
        if None in self._fields.values():
            self._schemas |= dict.fromkeys(self._fields, {"type": "string"} if self._is_file else self._body)
            return
        missing = properties.keys() - {*self._fields.values(), *self._signed_fields}
        assert not missing, f"no argument is sent as the body's {sorted(missing)}"
        self._schemas |= {name: properties.get(wire or "") for name, wire in self._fields.items()}

    @property
    def credentials(self) -> list[str]:
        """The parameters and body fields that have no argument, since a credential of their name fills them."""
        fields = [] if None in self._fields.values() else self._signed_fields
        return [*(self._operation.parameters[index].name for index in sorted(self._signed_parameters)), *fields]

    def check_credential(self, request: httpx2.Request, name: str, secret: str) -> None:
        for parameter in (self._operation.parameters[index] for index in self._signed_parameters):
            if parameter.name == name:
                check_credential(request, {"type": "apiKey", "in": parameter.location, "name": name}, secret)
        if name in self._signed_fields:
            check_body_credential(request, name, secret)

    def split(self, arguments: Json) -> tuple[dict[int, Any], Any]:
        """The value of each parameter by its position, and the body."""
        arguments = arguments | self._pinned
        fields = {wire: arguments[name] for name, wire in self._fields.items() if name in arguments}
        has_body = fields or (
            self._operation.body_required and self._operation.bodies and None not in self._fields.values()
        )
        values = {index: arguments[name] for name, index in self._positions.items() if name in arguments}
        return values, fields.get(None, fields) if has_body else NO_BODY

    def verdict(self, arguments: Json) -> bool | None:
        """Whether the document accepts these arguments, or None where it can be read either way."""
        values, body = self.split(arguments)
        if self._signed_fields and isinstance(body, dict):
            if body.keys() & self._signed_fields:
                return None
            body = body | self._credential_samples
        call = {str(index): value for index, value in values.items()} | ({} if body is NO_BODY else {"body": body})
        narrow, wide = self._validators
        if narrow.is_valid(call):
            return True
        lacking = {name: self._a_value(name) for name in self._supplied if name not in arguments}
        supplied = lacking and self.verdict(arguments | lacking) is not False
        return None if wide.is_valid(call) or supplied else False

    def _a_value(self, name: str) -> Any:
        return next(iter(self._probes.samples(self._narrow.get(name, {}))), "a token")

    @cached_property
    def _supplied(self) -> list[str]:
        """The host may supply a required idempotency key."""
        wires = {name: self._operation.parameters[index].name for name, index in self._positions.items()} | self._fields
        return [
            name for name, wire in wires.items() if KEY_NAMES.fullmatch(re.sub(r"[^a-z0-9]", "", str(wire).lower()))
        ]

    @cached_property
    def _credential_samples(self) -> Json:
        properties = self._readings.properties(self._body)
        schemas = {name: self._readings.read(properties[name], wide=False) for name in self._signed_fields}
        return {name: next(iter(self._probes.samples(schema)), "a token") for name, schema in schemas.items()}

    @cached_property
    def _validators(self) -> list[Validator]:
        parameters = {at: one for at, one in enumerate(self._operation.parameters) if at not in self._signed_parameters}
        required = [str(index) for index, parameter in parameters.items() if parameter.required]
        required += ["body"] if self._operation.body_required and self._operation.bodies else []
        found = []
        for wide in (False, True):
            properties = {
                str(index): self._readings.read(parameter.schema, wide=wide) for index, parameter in parameters.items()
            }
            properties["body"] = (
                (wide or {"type": "string"}) if self._is_file else self._readings.read(self._body, wide=wide)
            )
            if not wide and not self._is_json and not self._is_file:
                properties["body"] = self._as_text_allows(properties["body"])
            found.append(
                compile_schema(self._readings.definitions.attach({"properties": properties, "required": required}))
            )
        return found

    def _as_text_allows(self, body: Any) -> Any:
        """Outside JSON, the media type settles a type that the schema leaves open, so no such value is certain."""
        vague = {name: False for name, found in self._readings.properties(self._body).items() if self._is_open(found)}
        return False if self._is_open(self._body) else {"allOf": [body, {"properties": vague}]}

    def _is_open(self, raw: Any) -> bool:
        narrow = self._readings.read(raw, wide=False)
        wide = self._readings.read(raw, wide=True)
        fits = self._probes.sampler.fits
        return (fits(narrow, 7) and fits(narrow, [])) or (fits(wide, 7) and fits(narrow, None))

    def variations(self, base: Json) -> Iterator[Json]:
        """The base call with one argument left out, or set to a value on either side of one of its rules."""
        yield {}
        yield from ({key: base[key] for key in base if key != name} for name in base)
        for name, schema in self._narrow.items():
            yield from (base | {name: value} for value in self._probes.around(schema))
            yield from (
                {key: base[key] for key in base if key not in self._fields} | {name: v}
                for v in self._probes.samples(schema)
            )

    def full_calls(self, base: Json) -> list[Json]:
        """A few accepted calls that give every argument between them, with values that are hard to encode."""
        calls = [dict(base)]
        for name, schema in self._narrow.items():
            location = self._operation.parameters[self._positions[name]].location if name in self._positions else "body"
            values = [value for value in self._probes.samples(schema) if value not in ("", [], None)]
            if self._uploads:  # an example such as report.pdf is refused as a file's content
                values = [value for value in values if not _has_path(value)]
            if values and isinstance(values[0], list):
                values.insert(0, values[0] * 2)
            elif values and isinstance(values[0], dict):
                values = [*self._probes.samples(schema, extras=3), *values]
            elif location not in ("header", "cookie"):
                values.insert(0, _AWKWARD)
            fitting = (
                (call, value)
                for call in (*calls, dict(base))
                for value in values
                if value != {} and self.verdict(call | {name: value})
            )
            if found := next(fitting, None):
                found[0][name] = found[1]
                calls += [] if any(call is found[0] for call in calls) else [found[0]]
        return calls

    @cached_property
    def _narrow(self) -> dict[str, Any]:
        return {
            name: self._readings.read(schema, wide=False)
            for name, schema in self._schemas.items()
            if name not in self._pinned
        }
