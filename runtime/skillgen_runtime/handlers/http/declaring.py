"""The short form in which a generated module declares its operation: `API.get(path, ...)`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypedDict, Unpack

from skillgen_runtime.contract import Api, Arg, Body, Failure, Server, SkillSpec
from skillgen_runtime.contract.defaults import ErrorDefaults, full_security, hosts_of, usual_body
from skillgen_runtime.contract.derive import derive
from skillgen_runtime.contract.examples import ExamplesFile
from skillgen_runtime.contract.formats import EXAMPLES_SUFFIX
from skillgen_runtime.contract.models import LazyModel
from skillgen_runtime.contract.spec import ShortHandler
from skillgen_runtime.handlers.http.endpoint import Endpoint
from skillgen_runtime.handlers.http.operation import Requirement


class EndpointOptions(TypedDict, total=False):
    """The options of an `Endpoint`. An error may be just its code, and one of `common_errors` just its status.

    `pinned` has the places of the policy's pins. The other arguments' places are in the skill's `Input`.
    """

    pinned: Mapping[str, Arg]
    body: Body | None
    auth: Sequence[Requirement] | None
    server: Server
    accept: str
    replies: Mapping[str, str | None]
    headers: Sequence[str]
    errors: Mapping[int, Failure | str]
    common_errors: Sequence[int]


@dataclass(frozen=True, kw_only=True, eq=False)
class HttpApi(Api):
    """An API with what its skills have in common. A skill's module states its own where it differs."""

    package: str | None
    owner: str | None = None
    auth: Sequence[Requirement] | None = None
    common_errors: Mapping[int, Failure] = field(default_factory=dict)

    def request(self, method: str, path: str, **options: Unpack[EndpointOptions]) -> "ShortEndpoint":
        return ShortEndpoint(self, method, path, options)

    def get(self, path: str, **options: Unpack[EndpointOptions]) -> "ShortEndpoint":
        return self.request("GET", path, **options)

    def post(self, path: str, **options: Unpack[EndpointOptions]) -> "ShortEndpoint":
        return self.request("POST", path, **options)

    def put(self, path: str, **options: Unpack[EndpointOptions]) -> "ShortEndpoint":
        return self.request("PUT", path, **options)

    def patch(self, path: str, **options: Unpack[EndpointOptions]) -> "ShortEndpoint":
        return self.request("PATCH", path, **options)

    def delete(self, path: str, **options: Unpack[EndpointOptions]) -> "ShortEndpoint":
        return self.request("DELETE", path, **options)

    def output(self, module: str, name: str) -> LazyModel:
        """A reply's model in `models/outputs`."""
        return LazyModel(self.package, f".models.outputs.{module}", name)


@dataclass(frozen=True, eq=False)
class ShortEndpoint(ShortHandler):
    """An operation as its module states it."""

    api: HttpApi
    method: str
    path: str
    options: EndpointOptions

    def complete(self, spec: SkillSpec) -> dict[str, Any]:
        api, options = self.api, dict[str, Any](self.options)
        schema, places = derive(spec.input_model)
        options["arguments"] = places | options.pop("pinned", {})
        options.setdefault("body", usual_body(options["arguments"], schema))
        options.setdefault("auth", api.auth)
        options["errors"] = ErrorDefaults(api.language, api.common_errors).expand(
            options.get("errors", {}), options.pop("common_errors", ()), reads=spec.effect == "read"
        )
        examples = Path(api.file).parent / spec.namespace / f"{spec.name}{EXAMPLES_SUFFIX}"
        return {
            "handler": Endpoint(api, self.method, self.path, **options),
            "input_schema": schema,
            "owner": spec.owner or api.owner,
            "security": full_security(spec.security, spec.namespace, spec.effect),
            "hosts": spec.hosts or hosts_of(options.get("server") or api.server),
            "tags": list(spec.tags),
            "examples": spec.examples or ExamplesFile(examples),
        }
