"""What the host chose for one package, from `load` or else from the environment."""

import os
import re
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol

import httpx2

from skillgen_runtime.common.errors import LoadError, Refusal
from skillgen_runtime.common.flow import Flow
from skillgen_runtime.common.urls import is_web_address
from skillgen_runtime.contract import Api, Server
from skillgen_runtime.engine.credentials import SECRET_KEYS, Credential, from_environment, read_credential
from skillgen_runtime.language import env_name, nearest


@lru_cache(maxsize=64)
def _forms(*secrets: str) -> tuple[str, ...]:
    forms = {form for one in secrets for form in (one, one.rpartition(" ")[2], one.partition(":")[2]) if form}
    return tuple(sorted(forms, key=lambda form: (-len(form), form)))


@dataclass(repr=False)
class Grant:
    """One OAuth2 credential's current tokens. `expiry` is on the monotonic clock, and `lock` is held to renew them."""

    access_token: str
    refresh_token: str
    expiry: float = float("inf")
    lock: threading.Lock = field(default_factory=threading.Lock)


class CanaryTally(Protocol):
    """Counts outcomes for a package that has a canary."""

    id: str

    def sides(self, skill: str | None = None, *, canary: bool) -> dict[str, str] | None:
        """Which side of the comparison a call is on, for its trace."""

    def count(self, name: str, *, canary: bool, good: bool) -> Flow[None]:
        """Counts one call of a skill."""


@dataclass(kw_only=True)
class Settings:
    api: Api
    base_url: str | None = field(default=None, repr=False)
    credentials: Any = field(default_factory=dict, repr=False)  # by scheme; it or any of them may be a function
    per_user: bool = False  # the functions have been asked, and the environment has no say
    http_client: httpx2.Client | httpx2.AsyncClient | None = None
    server_variables: Mapping[str, str] = field(default_factory=dict)
    allow_files: Sequence[Path] = ()
    environ: Mapping[str, str] = field(default_factory=lambda: os.environ, repr=False)
    tokens: dict[Any, Grant] = field(default_factory=dict, repr=False)
    rollout: CanaryTally | None = None
    is_canary: bool = False
    is_mocked: bool = False  # no real API answers, so a path may keep the placeholder of a credential
    load_id: str = field(default_factory=lambda: os.urandom(16).hex(), repr=False)  # the same in each copy

    def __post_init__(self) -> None:
        if self.base_url is not None and not (isinstance(self.base_url, str) and is_web_address(self.base_url)):
            raise LoadError("The base URL must start with http:// or https:// and name a host.")
        if not isinstance(self.http_client, httpx2.Client | httpx2.AsyncClient | None):
            raise LoadError("http_client must be an httpx2.Client or an httpx2.AsyncClient.")
        for name in () if callable(self.credentials) else self.credentials:
            if name not in self.api.schemes:
                known = ", ".join(self.api.schemes)
                raise LoadError(
                    f"No security scheme has that name.{nearest(str(name), self.api.schemes)} Known: {known}."
                )
            self.credential(name)
        for name in self.server_variables:
            if name not in self.api.server_variables:
                raise LoadError(f"No server has the variable {name}.{nearest(name, self.api.server_variables)}")

    @property
    def has_credential_functions(self) -> bool:
        return callable(self.credentials) or any(map(callable, self.credentials.values()))

    @property
    def destination(self) -> str | None:
        """Tells one deployment of the API from another."""
        try:
            return self.address(self.api.server)
        except Refusal:
            return None

    def address(self, server: Server | None) -> str:
        """The base URL of a call to this server."""
        if self.base_url:
            return self.base_url
        variable = env_name(self.api.env_prefix, "BASE_URL")
        url = self.environ.get(variable) or (self.expand(server) if server else "")
        if not is_web_address(url):
            path = f", including the base path {url}" if url.startswith("/") and len(url) > 1 else ""
            raise Refusal("NOT_CONFIGURED", f"The API's address is not known. Set {variable} or base_url{path}.")
        return url

    def server_variable(self, name: str) -> str | None:
        return self.server_variables.get(name) or self.environ.get(env_name(self.api.env_prefix, "SERVER", name))

    def expand(self, server: Server) -> str:
        """The server's URL with its variables filled in."""

        def value(match: re.Match[str]) -> str:
            name = match[1]
            variable = env_name(self.api.env_prefix, "SERVER", name)
            chosen = self.server_variable(name) or server.variables.get(name)
            if chosen is None:
                raise Refusal("NOT_CONFIGURED", f"The server variable {name} has no value. Set {variable}.")
            if name in server.choices and chosen not in server.choices[name]:
                raise Refusal("NOT_CONFIGURED", f"{variable} must be one of {', '.join(server.choices[name])}.")
            return str(chosen)

        url = re.sub(r"\{([^{}]+)\}", value, server.url)
        # A value may bring a slash that the template has too, as API Gateway's /{basePath} with /prod does.
        return url if url == server.url else re.sub(r"(?<=[^:/])/{2,}", "/", url)

    def secrets(self) -> Sequence[str]:
        """Every credential, longest first: whole, and without a prefix or user name."""
        found = [token for grant in list(self.tokens.values()) for token in (grant.access_token, grant.refresh_token)]
        for given in filter(None, map(self.credential, self.api.schemes)):
            found += [given] if isinstance(given, str) else [given.get(key, "") for key in SECRET_KEYS]
        return _forms(*found)

    def credential(self, name: str) -> Credential | None:
        scheme = self.api.schemes[name]
        given: Any = self.credentials if callable(self.credentials) else self.credentials.get(name)
        if callable(given) or (self.per_user and not given):
            return None
        given = given or from_environment(scheme, self.environ)
        return read_credential(name, scheme, given) if given else None
