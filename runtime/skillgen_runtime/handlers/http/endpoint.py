"""One operation of an API, as a skill's handler."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import httpx2

from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.flow import Flow, blocking
from skillgen_runtime.common.media import is_event_stream, kind_of
from skillgen_runtime.common.redaction import redact
from skillgen_runtime.contract import Result, Server, code_for, success
from skillgen_runtime.contract.models import AnyReply, Download, TextReply
from skillgen_runtime.contract.paging_fields import fields_of
from skillgen_runtime.contract.view.list_writers import ListWriters
from skillgen_runtime.engine import api_errors
from skillgen_runtime.engine.call import Call, LastExchange
from skillgen_runtime.engine.handler import BaseHandler, Services
from skillgen_runtime.engine.transport.exchange import CUT
from skillgen_runtime.engine.transport.request import UnsignedRequest
from skillgen_runtime.handlers.http import replies
from skillgen_runtime.handlers.http.auth import Signer
from skillgen_runtime.handlers.http.departures import departures
from skillgen_runtime.handlers.http.headers import kept_headers
from skillgen_runtime.handlers.http.operation import HttpOperation
from skillgen_runtime.handlers.http.paging.next_page import find_next_page
from skillgen_runtime.handlers.http.paging.page import Page
from skillgen_runtime.handlers.http.request import build_request, segment_template
from skillgen_runtime.schema import DEFS, Schema, SchemaChecker, types_in
from skillgen_runtime.tracing.spans import Facts

if TYPE_CHECKING:
    from skillgen_runtime.handlers.http.paging.links import LinkContext
    from skillgen_runtime.tracing.scrubbing import Scrubber

_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout, httpx2.ProxyError)
_MAX_REDIRECTS = 5
_MAX_LINES_NAMED = 20
_MAX_READ_IN_LOOP = 100_000


class Endpoint(HttpOperation, BaseHandler):
    """Sends an operation's request and reads its reply."""

    is_operation = True

    @cached_property
    def _checkers(self) -> dict[str, SchemaChecker]:
        return {}

    @property
    def resource_path(self) -> str:
        return re.sub(r"\{[^{}]*\}|[?#].*", "", self.path)

    @property
    def list_writers(self) -> ListWriters:
        return ListWriters(self.api.file, self.path)

    def reply_schemas(self) -> Sequence[tuple[Schema, Mapping[str, Any]]]:
        return [({"$ref": DEFS + name}, self.api.reply_definitions.schemas) for name in self.replies.values() if name]

    def own_server(self) -> Server | None:
        return self.server

    def is_idempotent(self) -> bool:
        return self.method in ("PUT", "DELETE")

    def not_found_code(self) -> str:
        return self.errors[404].code if 404 in self.errors else "NOT_FOUND"

    def credential_advice(self, call: Call) -> str:
        return Signer(self.auth, call, "").advice()

    def arguments_for_page_one(self, call: Call) -> dict[str, Any] | None:
        field = fields_of(call.spec).page_number(call.policy.paging)
        return field.write(call.arguments, 1) if field else None

    def rows_digest(self, call: Call, data: Any) -> str:
        return Page(data, rule=call.policy.paging).fingerprint

    def traceable_arguments(self, arguments: dict[str, Any]) -> dict[str, Any]:
        from skillgen_runtime.handlers.http import traced

        return traced.without_content(self, arguments)

    def request_facts(self, call: Call, scrubbed: dict[str, Any], *, masked: bool) -> Facts | None:
        from skillgen_runtime.handlers.http import traced

        return traced.request_facts(self, call, scrubbed, masked=masked)

    def reply_facts(self, call: Call, result: Result, scrubber: "Scrubber", max_bytes: int) -> Facts:
        from skillgen_runtime.handlers.http import traced

        return traced.reply_facts(call, result, scrubber, max_bytes)

    def run(self, call: Call, services: Services) -> Flow[Result]:
        uploads = self.body and (self.body.file or any(part.file for part in self.body.parts.values()))
        draft = (yield from blocking(lambda: build_request(self, call))) if uploads else build_request(self, call)
        signer = Signer(self.auth, call, call.settings.address(self.server or self.api.server))
        call.progress.exchange = LastExchange(draft, None, signer.secrets)
        try:
            response = yield from self._send(call, draft, signer)
            if response.status_code == 401 and signer.forget_tokens():  # refused unread, so safe to send again
                response = yield from self._send(call, draft, signer)
        except httpx2.RequestError as error:
            call.progress.exchange = LastExchange(draft, error.with_traceback(None), signer.secrets)
            cause = f"{type(error).__name__} at {httpx2.URL(draft.url).netloc.decode()}"
            if isinstance(error, _NEVER_SENT):
                return call.failure("UPSTREAM_UNAVAILABLE", f"No connection ({cause}); nothing was sent.")
            lost = f"No whole answer came ({cause})."
            return call.failure("UPSTREAM_UNAVAILABLE", lost) if call.reads else call.in_doubt(lost)
        call.progress.exchange = LastExchange(draft, response, signer.secrets)
        read = self._success if response.is_success else self._redirected if response.is_redirect else self._failure
        if len(response.content) > _MAX_READ_IN_LOOP:
            result = yield from blocking(lambda: read(call, response, signer))
        else:
            result = read(call, response, signer)
        if wanted := [name for name in call.parent.wanted_headers if name in response.headers]:
            result.details.headers = signer.redact({name: response.headers[name] for name in wanted})
        return result

    def _send(self, call: Call, draft: UnsignedRequest, signer: Signer) -> Flow[httpx2.Response]:
        """Redirects are followed within the API's origin only, and for a write only if they say it was not done."""
        for _ in range(_MAX_REDIRECTS + 1):
            request = yield from signer.sign(draft)
            call.progress.sent += 1
            try:
                response = yield from signer.send(request)
            except (*_NEVER_SENT, Refusal):
                call.progress.sent -= 1
                raise
            signer.note(request, draft, self.arguments)
            following = response.next_request
            if following is None or following.url.origin != request.url.origin:
                break
            if response.status_code not in (307, 308) and not (call.reads and self.method in ("GET", "HEAD")):
                break
            url, _, query = str(following.url.copy_with(fragment=None)).partition("?")
            kept = [pair for pair in query.split("&") if pair and signer.redact(pair) == pair]
            draft = replace(draft, url=url, query=kept)
        return response

    def _headers(self, received: Mapping[str, str], signer: Signer) -> dict[str, str]:
        return {name: signer.redact(value) for name, value in kept_headers(received, self.headers).items()}

    def _success(self, call: Call, response: httpx2.Response, signer: Signer) -> Result:
        status, cut = response.status_code, response.extensions.get(CUT)
        received = dict(response.headers.items())  # httpx2 searches and decodes them anew at each look
        content_type, headers = received.get("content-type", ""), self._headers(received, signer)
        if cut == "size" and not is_event_stream(content_type):
            return self._too_large(call, status, headers)
        key = next(filter(self.replies.__contains__, (str(status), "2XX", "default")), None)
        name = self.replies[key] if key else next(filter(None, self.replies.values()), None)
        content = replies.read(response, content_type, expects_json=self._expects_json(call, name, content_type))
        if content.form == "text" and name and self._is_scalar(name):  # Go labels a bare 42 or true as text
            content = replies.read(response, "", expects_json=True)
        data, is_json = content.data, content.form == "json"
        warnings = [f"The document does not declare status {status}."] if self.replies and not key else []
        wants_json = name or kind_of(content_type) == "json"
        if cut:
            warnings.append(f"The stream was still open, and was cut off at the limit on its {cut}.")
        elif content.form == "undecodable" and content_type and call.spec.output is not Download:
            warnings.append("The reply is not text in the encoding that it names, or UTF-8, so it is given as a file.")
        elif name and is_json:
            warnings += self._departures(name, data)
        elif content.form == "values":
            warnings.append("The reply is several JSON values in a row, which are given as a list.")
        elif isinstance(data, str) and not is_json and self._is_stray_page(call, data, content_type):
            cause = "A web page or a stack trace came in place of the reply."
            if not call.reads:  # what answered may not have been the API
                return call.in_doubt(cause, http_status=status)
            return call.failure("NOT_CONFIGURED", f"{cause} Check the base URL and the credential.", http_status=status)
        elif data is not None and not is_json and wants_json and not is_event_stream(content_type):
            warnings.append("The reply should be JSON and is not.")
        elif data is None and name and key and status != 204 and self.method != "HEAD":
            warnings.append("The reply is empty, though the document describes content.")
        if content.bad_lines:
            numbers = ", ".join(map(str, content.bad_lines[:_MAX_LINES_NAMED]))
            more_lines = ", ..." if content.bad_lines[_MAX_LINES_NAMED:] else ""
            warnings.append(f"Lines that are not JSON are left out: line {numbers}{more_lines}.")
        data = signer.redact_links(data, content.text)
        context, continued = partial(self._link_context, call), call.continuation is not None
        page = find_next_page(call.spec, call.arguments, received, data, continued=continued, link_context=context)
        call.progress.next_page_hint = page.next_page_hint
        if page.truncated:
            warnings.append("This is likely not the whole list, and the next page's arguments could not be worked out.")
        result = success(
            data,
            self.api.language,
            reads=call.reads,
            http_status=status,
            headers=headers,
            retry_after=api_errors.retry_after(response) if status == 202 else None,
            warnings=warnings and signer.redact(warnings),
            next_page=page.arguments,
            total=page.total,
            truncated=bool(cut or content.bad_lines or page.truncated),
        )
        if call.spec.output is Download and response.content:  # `data` may be the file's text or JSON
            result.details.parse_from = replies.as_download(response)
        elif call.spec.output is TextReply and content.form == "events":
            result.details.parse_from = content.text
        return result

    def _expects_json(self, call: Call, name: str | None, content_type: str) -> bool:
        """Whether the document promises JSON. A string that it describes may come as plain text, and is that text."""
        if name is None:
            return call.spec.output is AnyReply and "," not in self.accepted and kind_of(self.accepted) == "json"
        if not content_type or kind_of(content_type) == "json":
            return True
        return "string" not in types_in(self.api.reply_definitions.schemas[name])

    def _is_scalar(self, name: str) -> bool:
        """Whether the reply's schema is a number or a boolean."""
        types = set(types_in(self.api.reply_definitions.schemas[name])) - {"null"}
        return bool(types) and types <= {"integer", "number", "boolean"}

    def _link_context(self, call: Call) -> "LinkContext":
        from skillgen_runtime.handlers.http.paging.links import LinkContext

        assert call.exchange
        sent = call.exchange.draft
        return LinkContext(
            sent=sent,
            own=build_request(self, call._replace(continuation=None)) if call.continuation else sent,
            template=segment_template(self, call.arguments),
            pinned=[self.arguments[name] for name in call.policy.pins],
            credential_parameters=[one.name for one in call.settings.api.schemes.values() if one.kind == "query"],
            secrets=[*call.settings.secrets(), *call.exchange.secrets],
        )

    def _is_stray_page(self, call: Call, text: str, content_type: str) -> bool:
        """A proxy's login page, say. Where the operation gives text or files, a page may be the very thing."""
        expected = any(self.replies.values()) and "html" not in self.accepted
        expected = expected or (not call.reads and not self.accept and set(self.replies) == {"204"})
        return (expected or kind_of(content_type) == "json") and api_errors.is_noise(text)

    def _too_large(self, call: Call, status: int, headers: dict[str, str]) -> Result:
        cause = f"The reply is over the limit of {call.policy.max_bytes:,} bytes, and was dropped."
        meta: dict[str, Any] = {"http_status": status, "headers": headers, "truncated": True}
        if not call.reads:  # an error would invite a repeat of what has been done
            return success(None, self.api.language, reads=False, warnings=[cause], **meta)
        narrowing = ", ".join(call.spec.narrowing[:6])
        hint = f"{cause} Narrow the call with {narrowing}." if narrowing else cause
        return call.failure("REPLY_TOO_LARGE", hint, **meta)

    def _departures(self, name: str, data: Any) -> list[str]:
        if name not in self._checkers:
            self._checkers[name] = SchemaChecker(
                self.api.reply_definitions.attach({"$ref": DEFS + name}), formats=False
            )
        return departures(self._checkers[name], data)

    def _redirected(self, call: Call, response: httpx2.Response, signer: Signer) -> Result:
        status, location = response.status_code, signer.redact(response.headers.get("Location"))
        expected = (call.reads and status in (303, 304)) or str(status) in self.replies or "3XX" in self.replies
        if expected and (call.reads or status not in (301, 307, 308)):
            data = {"location": location} if location else None
            headers = self._headers(response.headers, signer)
            return success(data, self.api.language, reads=call.reads, http_status=status, headers=headers)
        hint = f"The API redirected to {(location or 'nowhere').partition('?')[0][:200]}, which was not followed."
        if call.reads or status in (301, 307, 308):
            return call.failure("NOT_CONFIGURED", f"{hint} Check the base URL.", http_status=status)
        return call.in_doubt(hint, http_status=status)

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
        try:
            decoded = replies.read(response, response.headers.get("Content-Type", ""), expects_json=True)
            content, is_json = decoded.data, decoded.form == "json"
            content = redact(content, [*signer.secrets, *call.secret_arguments])
        except RecursionError:
            content, is_json = None, False
        message, own_code = api_errors.explanation(content), api_errors.api_code(content, status)
        meant = api_errors.meant_status(response, own_code)
        code = code_for(meant, reads=call.reads)
        declared = self.errors.get(meant) or (self.errors.get(404) if code == "NOT_FOUND" else None)
        label = f" ({own_code})" if own_code and own_code not in message else ""
        sentences = [
            f"The API answered {status}{label}" + (f": {message}" if message else "."),
            declared.meaning if declared and not message else "",
            signer.advice() if status == 401 or (status == 403 and signer.lacks_credential) else "",
            signer.unfilled_advice() if status == 400 or (status in (401, 403) and not signer.lacks_credential) else "",
            self._body_advice(call) if status in (400, 415, 422) else "",
        ]
        hint = " ".join(map(api_errors.sentence, filter(None, sentences)))
        meta = {"http_status": status, "api_code": own_code, "retry_after": api_errors.retry_after(response)}
        result = api_errors.outcome(call, code, hint, **meta)
        result.data = api_errors.readable(content) if is_json else None
        result.meta.headers = self._headers(response.headers, signer)
        if declared and own_code not in call.policy.api_errors:
            result.error_code, result.user_message = declared.code, declared.user_message or result.user_message
        return result
