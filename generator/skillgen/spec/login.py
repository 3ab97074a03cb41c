"""The headers that open a protected document. Their values come from the environment and go to one origin."""

import base64
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import httpx2

from skillgen.support.diagnostics import InputError

HOW_TO_LOG_IN = (
    "Put the secret in an environment variable, and name that: --spec-header Authorization=VARIABLE "
    "for a header's whole value, or --spec-login VARIABLE for user:password."
)
_MIN_TOKEN_LENGTH = 16  # a shorter one may be an ordinary word of the document


def same_origin(first: str, second: str) -> bool:
    """Whether two URLs have one scheme, host and port, as the HTTP client reads them."""
    try:
        one, other = httpx2.URL(first), httpx2.URL(second)
    except httpx2.InvalidURL:
        return False
    return bool(one.host) and (one.scheme, one.host, one.port) == (other.scheme, other.host, other.port)


@dataclass(frozen=True)
class Login:
    """The headers for the origin of `url`."""

    url: str = field(default="", repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def from_environment(cls, url: str, header_variables: Mapping[str, str], login_variable: str) -> "Login":
        headers = {}
        if login_variable:
            headers["Authorization"] = "Basic " + base64.b64encode(os.fsencode(_secret(login_variable))).decode()
        for name, variable in header_variables.items():
            headers[name] = _secret(variable)
            if not re.fullmatch(r"[ -~]+", headers[name]):
                message = "Its value has a line break or another character that no header can hold."
                raise InputError("login-needed", variable, message, "Set it to the header's value alone.")
        return cls(url, headers)

    def headers_for(self, url: str) -> Mapping[str, str]:
        return self.headers if self.headers and same_origin(url, self.url) else {}

    def redacted(self, content: bytes) -> bytes:
        """A fetched file without the tokens, since some servers write the reader's own into their examples."""
        for value in self.headers.values():
            token = value.rpartition(" ")[2]
            if len(token) >= _MIN_TOKEN_LENGTH:
                content = content.replace(token.encode(), b"REDACTED")
        return content

    def remedy_for(self, url: str) -> str:
        """What to do when `url` refuses the request."""
        if self.headers_for(url):
            sent = " and ".join(self.headers)
            return f"It refused the {sent} that was sent. Check the variable's value; a token may need `Bearer ` first."
        if self.headers:
            return "That is another origin than the document's, so it got no secret. Give the document's final address."
        return HOW_TO_LOG_IN


NO_LOGIN = Login()


def _secret(variable: str) -> str:
    if not (value := os.environ.get(variable, "").strip()):
        message = "This environment variable holds the document's secret, and it is not set."
        raise InputError(
            "login-needed", variable, message, "Set it, or name another with --spec-header or --spec-login."
        )
    return value
