"""One operation of an API, as a skill's handler."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from itertools import islice
from typing import Any

import httpx2
from jsonschema_rs import Validator

from skillgen_runtime._api import Api, Server
from skillgen_runtime._call import Call, Flow
from skillgen_runtime._gate import complaint, place
from skillgen_runtime._http import replies
from skillgen_runtime._http.auth import Requirement, Signer
from skillgen_runtime._http.media import kind_of
from skillgen_runtime._http.parts import Arg, Body, Failure
from skillgen_runtime._http.request import Draft, draft_request
from skillgen_runtime._models import Download
from skillgen_runtime._outcomes import code_for, failure, success
from skillgen_runtime._result import Result
from skillgen_runtime._schema import DEFS, compile_schema

_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout, httpx2.ProxyError)
_MOST_REDIRECTS = 5
_MOST_WARNINGS = 10
_CHECK_FIRST = "The change may have happened. Do not repeat it; check with a read skill first."


@dataclass(frozen=True, eq=False)
class Endpoint:
    """`path` is the document's path key. `replies` names the shared schema of each declared success.

    `auth` lists alternatives, each a mapping of scheme to scopes; None means that the document does not say.
    """

    api: Api
    method: str
    path: str
    _: KW_ONLY
    arguments: Mapping[str, Arg] = field(default_factory=dict)
    body: Body | None = None
    auth: Sequence[Requirement] | None = None
    server: Server | None = None
    accept: str | None = None
    replies: Mapping[str, str | None] = field(default_factory=dict)
    errors: Mapping[int, Failure] = field(default_factory=dict)
    _validators: dict[str, Validator] = field(default_factory=dict, init=False, repr=False)

    @property
    def accepted(self) -> str:
        return self.accept or ("application/json" if any(self.replies.values()) else "*/*")

    def run(self, call: Call) -> Flow[Result]:
        draft = draft_request(self, call.arguments, call.settings)
        signer = Signer(self.auth, call.settings, call.settings.address(self.server or self.api.server))
        try:
            response = yield from self._send(call, draft, signer)
            if response.status_code == 401 and signer.forget_tokens():  # refused unread, so safe to send again
                response = yield from self._send(call, draft, signer)
        except httpx2.RequestError as error:
            cause = f"{type(error).__name__} at {httpx2.URL(draft.url).netloc.decode()}"
            if isinstance(error, _NEVER_SENT):
                return failure("UPSTREAM_UNAVAILABLE", self.api.language, f"No connection ({cause}); nothing was sent.")
            if call.reads:
                return failure("UPSTREAM_UNAVAILABLE", self.api.language, f"No whole answer came ({cause}).")
            return failure("OUTCOME_UNKNOWN", self.api.language, f"No whole answer came ({cause}). {_CHECK_FIRST}")
        if response.is_success:
            result = self._success(call, response)
            result.data = signer.redact_links(result.data, response.content)
            return result
        if 300 <= response.status_code < 400:
            return self._redirected(call, response, signer)
        return self._failure(call, response, signer)

    def _send(self, call: Call, draft: Draft, signer: Signer) -> Flow[httpx2.Response]:
        """Redirects are followed within the API's origin only, and for a write only if they say it was not done."""
        request = yield from signer.sign(draft)
        response = yield request
        for _ in range(_MOST_REDIRECTS):
            following = response.next_request
            if following is None or following.url.origin != request.url.origin:
                break
            if response.status_code not in (307, 308) and not (call.reads and self.method in ("GET", "HEAD")):
                break
            url, _, query = str(following.url.copy_with(fragment=None)).partition("?")
            kept = [pair for pair in query.split("&") if pair and signer.redact(pair) == pair]
            response = yield (yield from signer.sign(replace(draft, url=url, query=kept)))
        return response

    def _success(self, call: Call, response: httpx2.Response) -> Result:
        status = response.status_code
        key = next((key for key in (str(status), "2XX", "default") if key in self.replies), None)
        name = self.replies[key] if key else next(filter(None, self.replies.values()), None)
        data, is_json = replies.decode(
            response, expects_json=name is not None, expects_file=call.spec.output is Download
        )
        warnings = [f"The document does not declare status {status}."] if self.replies and not key else []
        if name and is_json:
            warnings += self._departures(name, data)
        elif data is not None and not is_json and (name or kind_of(response.headers.get("Content-Type", "")) == "json"):
            warnings.append("The reply should be JSON and is not.")
        elif name and key and status != 204 and self.method != "HEAD":
            warnings.append("The reply is empty, though the document describes content.")
        result = success(data, self.api.language, reads=call.reads, http_status=status, warnings=warnings)
        if call.spec.output is Download and response.content:  # `data` may be the file's text or JSON
            result._parse_from = replies.as_download(response)
        return result

    def _departures(self, name: str, data: Any) -> list[str]:
        if name not in self._validators:
            self._validators[name] = compile_schema(self.api._outputs.attach({"$ref": DEFS + name}), formats=False)
        try:
            errors = list(islice(self._validators[name].iter_errors(data), 200))
        except ValueError:
            return ["The reply is nested too deeply to check."]
        errors.sort(key=lambda error: error.kind.name == "required")  # many missing fields must not hide the rest
        # The same fault in every item of a list is one warning.
        found = {
            (tuple(step for step in error.instance_path if isinstance(step, str)), text): error.instance_path
            for error in reversed(errors)
            for text in [complaint(error)[:200]]
        }
        return [
            f"The reply departs from the document: {place(['data', *path])} {text.removesuffix('.')}."
            for (_, text), path in islice(reversed(found.items()), _MOST_WARNINGS)
        ]

    def _redirected(self, call: Call, response: httpx2.Response, signer: Signer) -> Result:
        status, location = response.status_code, signer.redact(response.headers.get("Location"))
        expected = (call.reads and status in (303, 304)) or str(status) in self.replies or "3XX" in self.replies
        if expected and (call.reads or status not in (301, 307, 308)):
            data = {"location": location} if location else None
            return success(data, self.api.language, reads=call.reads, http_status=status)
        hint = f"The API redirected to {(location or 'nowhere').partition('?')[0][:200]}, which was not followed."
        if call.reads or status in (301, 307, 308):
            return failure("NOT_CONFIGURED", self.api.language, f"{hint} Check the base URL.", http_status=status)
        return failure("OUTCOME_UNKNOWN", self.api.language, f"{hint} {_CHECK_FIRST}", http_status=status)

    def _body_advice(self, call: Call) -> str:
        """Documents often call a body optional that the API insists on."""
        fields = [name for name, arg in self.arguments.items() if arg.location == "body"]
        if not fields or not self.body or self.body.required or call.arguments.keys() & fields:
            return ""
        needs = call.spec.input_schema.get("dependentRequired", {})
        wanted = [name for name in fields if any(name in names for names in needs.values())] or fields[:8]
        return f"No body was sent. The API may need one: give {', '.join(wanted)}."

    def _failure(self, call: Call, response: httpx2.Response, signer: Signer) -> Result:
        status = response.status_code
        meant = 429 if status == 403 and "Retry-After" in response.headers else status  # a limit, not a prohibition
        code = code_for(meant, reads=call.reads)
        declared = self.errors.get(meant) or (self.errors.get(404) if code == "NOT_FOUND" else None)
        try:
            content, is_json = replies.decode(response, expects_json=True, expects_file=False)
            content = signer.redact(content)
        except RecursionError:
            content, is_json = None, False
        said = replies.explanation(content)
        sentences = [
            f"The API answered {status}" + (f": {said}" if said else "."),
            declared.meaning if declared and not said else "",
            signer.advice() if status == 401 else "",
            self._body_advice(call) if status in (400, 415, 422) else "",
            _CHECK_FIRST if code == "OUTCOME_UNKNOWN" else "",
        ]
        hint = " ".join(s if s.endswith((".", "。", "!", "?")) else f"{s}." for s in sentences if s)
        result = failure(code, self.api.language, hint, http_status=status, retry_after=replies.retry_after(response))
        result.data = content if is_json else None
        if declared:
            result.error_code, result.user_message = declared.code, declared.user_message or result.user_message
        return result
