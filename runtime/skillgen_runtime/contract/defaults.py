"""What a generated module leaves unsaid. The generator omits these values, and the runtime and `update` supply them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from skillgen_runtime.contract.api import Server
from skillgen_runtime.contract.outcomes import code_for
from skillgen_runtime.contract.spec import Security
from skillgen_runtime.contract.wire import Arg, Body, Failure
from skillgen_runtime.language import Language
from skillgen_runtime.schema import Schema


def hosts_of(server: Server | None) -> list[str]:
    url = re.sub(r"\{([^{}]+)\}", lambda found: server.variables.get(found[1], found[0]), server.url) if server else ""
    return re.findall(r"^\w+://([^/?#]+)", url)


def full_security(stated: Security, namespace: str, effect: str) -> Security:
    """A caller needs the permission `namespace:effect` unless others are stated, and every write is audited."""
    permissions = stated.permissions or [f"{namespace}:{effect}"]
    return replace(stated, permissions=permissions, audit=stated.audit or effect != "read")


def usual_body(places: Mapping[str, Arg], schema: Schema) -> Body | None:
    """JSON if any argument goes in the body, and required if one of those is."""
    fields = {name for name, arg in places.items() if arg.location == "body"}
    return Body("application/json", required=not fields.isdisjoint(schema.get("required", ()))) if fields else None


@dataclass(frozen=True)
class ErrorDefaults:
    """Spells out a skill's errors. `common` has the package's usual failure for a status, where it has one."""

    language: Language
    common: Mapping[int, Failure] = field(default_factory=dict)

    def of_status(self, status: int, *, reads: bool) -> Failure:
        return self.common.get(status) or Failure(code_for(status, reads=reads))

    def of_code(self, code: str) -> Failure:
        """In English, a code such as ORDER_NOT_FOUND says which thing the user's message names."""
        if self.language != "en" or not code.endswith("_NOT_FOUND"):
            return Failure(code)
        thing = code.removesuffix("_NOT_FOUND").replace("_", " ").lower()
        return Failure(code, f"I could not find that {thing}.")

    def expand(self, own: Mapping[int, Failure | str], common: Iterable[int], *, reads: bool) -> dict[int, Failure]:
        errors = {status: self.of_status(status, reads=reads) for status in common}
        errors |= {status: self.of_code(one) if isinstance(one, str) else one for status, one in own.items()}
        return dict(sorted(errors.items()))
