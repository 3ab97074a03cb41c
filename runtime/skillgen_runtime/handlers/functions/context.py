"""What a hand-written skill is given, and how it fails."""

import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

import httpx2

from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.contract import OUTCOMES, Meta, Result


class SkillError(Exception):
    """Raise it to fail with a code and a message of your own. It says that the skill's own change was not made."""

    def __init__(self, code: str, user_message: str, hint: str | None = None, *, retryable: bool = False) -> None:
        if not re.fullmatch(r"[A-Z][A-Z0-9_]{0,63}", code):
            raise ValueError(f"The error code {code[:80]!r} must be in capitals, like OUT_OF_STOCK.")
        super().__init__(code)
        self.code, self.user_message, self.retryable = code, str(user_message), retryable
        self.hint = None if hint is None else str(hint)

    def result(self) -> Result:
        known = OUTCOMES.get(self.code)
        return Result(
            status="retryable" if self.retryable else "failed",
            error_code=self.code,
            user_message=self.user_message,
            hint=self.hint,
            meta=Meta(error_kind=known.kind if known else "unavailable" if self.retryable else "argument"),
        )


@dataclass(frozen=True, kw_only=True)
class SkillContext:
    """`call` and `acall` take another skill down the whole call path, for the same user.

    `settings` holds the declared settings, and `values` the caller's context.
    """

    user: str | None
    values: Mapping[str, Any]
    settings: Mapping[str, str] = field(repr=False)
    _hosts: Sequence[str]
    _timeout: float
    _call: Callable[[str, Any], Result]
    _acall: Callable[[str, Any], Awaitable[Result]]

    def call(self, name: str, arguments: Any = None) -> Result:
        return self._call(name, arguments or {})

    async def acall(self, name: str, arguments: Any = None) -> Result:
        return await self._acall(name, arguments or {})

    def client(self) -> httpx2.Client:
        """A new client that reaches the declared hosts alone, also through redirects. Use it in a `with` block."""
        return httpx2.Client(timeout=self._timeout, event_hooks={"request": [self._check]})

    def async_client(self) -> httpx2.AsyncClient:
        async def check(request: httpx2.Request) -> None:
            self._check(request)

        return httpx2.AsyncClient(timeout=self._timeout, event_hooks={"request": [check]})

    def _check(self, request: httpx2.Request) -> None:
        check_host(self._hosts, request.url.host, request.url.port or {"http": 80}.get(request.url.scheme, 443))


def check_host(hosts: Sequence[str], host: str, port: Any) -> None:
    """A declared host may have a port, and may begin with `*.`."""
    if not any(fnmatchcase(form.lower(), one.lower()) for one in hosts for form in (host, f"{host}:{port}")):
        raise Refusal("FORBIDDEN", f"The skill tried to reach {host[:100]}, which is not among its hosts.")
