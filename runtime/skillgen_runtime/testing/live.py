"""Calls a package's read skills on a real server, and reports where the API departs from its document."""

from collections.abc import Mapping
from typing import Any

import pytest

from skillgen_runtime.client.load import load
from skillgen_runtime.client.package import Package
from skillgen_runtime.contract import Result
from skillgen_runtime.contract.document.reader import Json, Operation
from skillgen_runtime.testing.translation import SchemaTranslator

_NO_SUCH_PATH = "/skillgen-live-test/no-such-path"
_ENVELOPE_FIELDS = {"error", "errors", "message", "msg", "detail", "code", "status", "success", "ok"}


class LiveServer:
    """`examples` has the operation and the standard arguments of each read skill that can be called."""

    def __init__(
        self, package: Package, url: str, examples: Mapping[str, tuple[Operation, Json]], replies: SchemaTranslator
    ) -> None:
        self._package, self._url, self._examples, self._replies = package, url, examples, replies
        self._results: dict[tuple[str, str], Result] = {}
        self._reported = False
        self._advice = f"Check that {package.api.env_prefix}_LIVE_URL has the API's base path, and the credentials."

    def check(self, name: str | None) -> None:
        if name is None or name not in self._examples:
            self._require_an_answer()
            pytest.skip("No arguments are known that fit, or one is pinned to the caller's context.")
        (operation, arguments), result = self._examples[name], self._call(name, self._url)
        status = result.meta.http_status
        if (result.error_code or "").endswith("NOT_FOUND"):
            self._require_an_answer()
            if arguments or operation.responses.keys() & {str(status), "4XX"}:
                pytest.skip(f"The example finds nothing on this server: {result.hint}")
        if result.status != "success":
            declared = not status or operation.responses.keys() & {str(status), f"{status // 100}XX", "DEFAULT"}
            remark = "" if declared else " The document does not declare this status."
            pytest.fail(f"{result.error_code}: {result.hint}{remark}", pytrace=False)
        if problems := result.meta.warnings or self._doubts(name):
            pytest.fail("\n".join(problems), pytrace=False)

    def _doubts(self, name: str) -> list[str]:
        """Why a success may not be this operation's. Some servers answer every path with 200, and any object fits a
        schema whose fields are optional."""
        result = self._call(name, self._url)
        schemas = self._examples[name][0].reply_schemas(result.meta.http_status or 0).values()
        documented = {field for schema in schemas for field in self._replies.properties(schema)}
        if isinstance(result.data, dict) and result.data and documented:
            if not documented & result.data.keys():
                return [f"The reply has none of the fields that the document describes. {self._advice}"]
            if (documented & result.data.keys()) - _ENVELOPE_FIELDS:
                return []
        if isinstance(result.data, list) and any(schemas):
            return []
        base, mark, query = self._url.partition("?")
        control = self._call(name, base.rstrip("/") + _NO_SUCH_PATH + mark + query)
        if control.status == "success" and _outline(control.data) == _outline(result.data):
            return [f"The server gives the same kind of reply for a path that does not exist. {self._advice}"]
        return []

    def _require_an_answer(self) -> None:
        """A wrong base path finds nothing either, so a test may be skipped only if some read skill does succeed."""
        if self._reported:
            pytest.skip("No read skill succeeds on this server.")
        names = sorted(self._examples, key=lambda name: len(self._examples[name][1]))
        if any(self._call(name, self._url).status == "success" and not self._doubts(name) for name in names):
            return
        self._reported = True
        cause = "the package has no read skill by GET or HEAD that its example can call."
        if names:
            code = self._call(names[0], self._url).error_code or "a reply that is not its own"
            cause = f"no read skill succeeds on this server ({names[0]} gives {code}). {self._advice}"
        pytest.fail(f"Nothing was checked: {cause}", pytrace=False)

    def _call(self, name: str, base_url: str) -> Result:
        assert self._package.spec(name).effect == "read"
        if (name, base_url) not in self._results:
            with load(self._package.folder, base_url=base_url, state=":memory:") as skills:
                self._results[name, base_url] = skills.call(name, self._examples[name][1])
        return self._results[name, base_url]


def _outline(data: Any) -> object:
    """An object's keys, or else the value's type, since an error may quote the path or the time."""
    return data.keys() if isinstance(data, dict) else type(data)
