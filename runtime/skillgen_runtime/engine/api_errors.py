"""What an API says of an error: its own code, its words, and how long to wait."""

import re
from typing import Any

import httpx2

from skillgen_runtime.contract import OUTCOMES, Result, code_for
from skillgen_runtime.engine import rate_limits
from skillgen_runtime.engine.call import Call
from skillgen_runtime.engine.field_errors import field_named, field_problems
from skillgen_runtime.engine.handler import handler_of

_MESSAGE_KEYS = (
    *("message", "Message", "errorMessage", "errorMessages", "error_message", "errmsg", "msg", "title", "detail"),
    *("error_description", "error", "errors", "invalid-params", "invalid_params", "reason"),
    *("errMsg", "err_msg", "error_msg", "errorMsg", "retmsg", "description"),
)
_CODE_KEYS = (
    *("error_code", "errorCode", "errcode", "errCode", "err_code", "errno", "ret", "retcode", "code", "Code"),
    *("__type", "error", "errors", "reason", "type"),
)
_PAGE = re.compile(r"<(!doctype|html|head|body|h1|p|div|title|pre|center)\b", re.IGNORECASE)
_TRACE = re.compile(
    r"Traceback \(most|File \"[^\"\n]{1,300}\", line \d|(^|\n)[ \t]{1,40}at \S"
    r"|\bat [\w.$<>]{1,300} ?\([^()\n]{1,300}:\d+(:\d+)?\)"
    r"|goroutine \d+ \[|Stack trace:|#\d+ /\S{1,300}\(\d+\)|\.rb:\d+:in [`']"
)
_TRACE_KEY = re.compile(r"(?i)(stack|back)[_-]?(trace)?|trace(back)?|(stack_?)?frames")
_MAX_MESSAGE = 300
# The first whose words occur in the API's own code gives the outcome.
_MEANINGS = {
    429: r"rate.?limit|too.?many.?requests|throttl|slow.?down",
    404: r"not.?found|no.?such|not.?exist",
    401: r"not.?authed|invalid.?(auth|token|credential|api.?key)|unauthenti|unauthori[sz]ed|token.?(expired|revoked)",
    403: r"forbidden|denied|not.?allowed|missing.?scope|no.?permission|restricted",
    409: r"conflict|already|exists|duplicate|taken",
    500: r"internal|fatal|unavailable|timeout|timed.?out|server.?error",
    400: r"invalid|missing|required|malformed|too.?(long|short)",
}


def is_noise(text: str) -> bool:
    return bool(_PAGE.search(text) or _TRACE.search(text))


def readable(data: Any) -> Any:
    """An error's JSON without the pages and stack traces in it."""
    if isinstance(data, dict):
        return {key: readable(item) for key, item in data.items() if not _TRACE_KEY.fullmatch(key)}
    if isinstance(data, list):
        return [readable(item) for item in data]
    return None if isinstance(data, str) and is_noise(data) else data


def explanation(data: Any, depth: int = 0) -> str:
    """What the API says about an error, in a line. A web page or a stack trace says nothing."""
    if isinstance(data, dict) and depth < 4 and (problems := field_problems(readable(data))):
        data = "; ".join(problems)
    elif isinstance(data, dict) and depth < 4:
        field = field_named(data) if depth else ""
        found = [explanation(data[key], depth + 1) for key in _MESSAGE_KEYS if key in data]
        data = "; ".join(dict.fromkeys(filter(None, found))) or (data.get("code") if field else "")
        data = f"{field}: {data}" if field and data and field not in str(data) else data
    elif isinstance(data, list) and depth < 4:
        data = "; ".join(filter(None, (explanation(item, depth + 1) for item in data[:10])))
    if not isinstance(data, str) or is_noise(data):
        return ""
    return " ".join(data[: 4 * _MAX_MESSAGE].split())[:_MAX_MESSAGE]


def api_code(data: Any, status: int | None, depth: int = 0) -> str | None:
    """The API's own code for an error. For problem+json that is its `type`."""
    if isinstance(data, list) and data and depth < 3:
        return api_code(data[0], status, depth + 1)
    if isinstance(data, dict) and depth < 3:
        return next(filter(None, (api_code(data.get(key), status, depth + 1) for key in _CODE_KEYS)), None)
    text = str(data) if depth and type(data) in (str, int) else ""
    return text if re.fullmatch(r"[\w.:/#-]{1,200}", text) and text not in (str(status), "about:blank") else None


def _meant(code: str | None) -> int | None:
    if code and re.fullmatch(r"[45][0-9][0-9]", code):
        return int(code)
    name = re.split("[/#]", code or "")[-1].lower()
    return next((status for status, words in _MEANINGS.items() if re.search(words, name)), None)


def meant_status(response: httpx2.Response, code: str | None) -> int:
    """Some APIs answer 400 or 403 where they mean a rate limit."""
    status = response.status_code
    spent = status == 403 and rate_limits.is_refused_for_rate(response)
    return 429 if spent or (status in (400, 403) and _meant(code) == 429) else status


def outcome(call: Call, code: str, hint: str, **meta: Any) -> Result:
    """The failure, unless an override gives the API's own code another meaning."""
    code = call.policy.api_errors.get(meta["api_code"], code)
    known = code if code in OUTCOMES else "NOT_FOUND" if code.endswith("NOT_FOUND") else "REQUEST_REJECTED"
    if known == "OUTCOME_UNKNOWN" and not call.reads:
        return call.in_doubt(hint, **meta)
    if known == "RATE_LIMITED" and meta.get("retry_after") is None:
        hint = f"{hint} No wait was stated, so leave it a minute or more."
    result = call.failure("UPSTREAM_UNAVAILABLE" if known == "OUTCOME_UNKNOWN" else known, hint, **meta)
    result.error_code = result.error_code if code == known else code
    return result


def reported(call: Call, data: Any, status: int | None) -> Result:
    """A failure that came with a good status."""
    code, message = api_code(data, status), explanation(data)
    hint = sentence("The API reported a failure" + (f": {message}" if message else ""))
    ours = code_for(_meant(code) or 418, reads=call.reads)
    ours = handler_of(call.spec).not_found_code() if ours == "NOT_FOUND" else ours
    result = outcome(call, ours, hint, http_status=status, api_code=code)
    result.data = readable(data) if isinstance(data, dict | list) else None
    return result


def sentence(text: str) -> str:
    return text if text.endswith((".", "。", "!", "?")) else f"{text}."


def retry_after(response: httpx2.Response) -> float | None:
    return rate_limits.stated_wait(response.headers, is_limited=meant_status(response, None) == 429)
