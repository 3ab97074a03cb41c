"""One call of a skill, as a generated test sees it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import httpx2

from skillgen_runtime.contract import Result
from skillgen_runtime.contract.document.encoder import NO_BODY, Pairs, as_list
from skillgen_runtime.contract.document.reader import Json, Operation
from skillgen_runtime.testing import wire

Fields = Mapping[str, str | list[str]]


@dataclass(frozen=True)
class Exchange:
    operation: Operation
    base_url: str
    requests: Sequence[httpx2.Request]
    result: Result

    @property
    def envelope(self) -> Json:
        """The result's status and data and, for a failure, its code and hint."""
        shown = {"status": self.result.status, "data": self.result.data}
        failure = {"error_code": self.result.error_code, "hint": self.result.hint}
        return shown | failure if self.result.error_code else shown

    def assert_sent(
        self,
        method: str,
        path: str,
        *,
        query: Fields | None = None,
        headers: Mapping[str, str] | None = None,
        cookies: Fields | None = None,
        content_type: str | None = None,
        body: Any = NO_BODY,
    ) -> None:
        """One request was sent, and a server reads it as this. A list stands for a name that is repeated."""
        assert len(self.requests) == 1, self.result.hint
        request, base_path = self.requests[0], httpx2.URL(self.base_url).path.rstrip("/")
        assert (request.method, "/".join(wire.segments(request))) == (method, base_path + path)
        wire.check_parameters(request, _pairs(query or {}), headers or {}, _pairs(cookies or {}))
        if body is not NO_BODY:
            sent_type = request.headers.get("Content-Type", "")
            expected_type = content_type or "application/json"
            assert wire.declared_type(self.operation, sent_type) == wire.declared_type(self.operation, expected_type)
        wire.check_body(request, self.operation, body)


def _pairs(fields: Fields) -> Pairs:
    return [(name, value) for name, values in fields.items() for value in as_list(values)]
