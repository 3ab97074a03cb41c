"""Streamable HTTP: who may connect, and from where."""

import asyncio
import hmac
import ipaddress
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import jwt
from mcp.server import Server
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.transport_security import TransportSecuritySettings
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

_LOCAL = ("127.0.0.1", "localhost", "[::1]")
_SIGNED = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"]
_MIN_TOKEN_LENGTH = 16


@dataclass(frozen=True)
class SharedToken:
    """One secret for every client."""

    token: str = field(repr=False)

    def __post_init__(self) -> None:
        if len(self.token) < _MIN_TOKEN_LENGTH:
            raise ValueError(f"The token must have at least {_MIN_TOKEN_LENGTH} characters.")

    @property
    def settings(self) -> AuthSettings:
        """The SDK wants an issuer, and publishes none while no resource is named."""
        return AuthSettings.model_validate({"issuer_url": "http://localhost", "resource_server_url": None})

    async def verify_token(self, token: str) -> AccessToken | None:
        right = hmac.compare_digest(token.encode(), self.token.encode())
        return AccessToken(token="", client_id="shared", scopes=[]) if right else None


@dataclass(frozen=True)
class Issuer:
    """JWTs that an OAuth server signed for this resource. Their subject is the user."""

    url: str
    jwks_url: str
    resource: str

    @property
    def settings(self) -> AuthSettings:
        named = {"issuer_url": self.url, "resource_server_url": self.resource}
        return AuthSettings.model_validate(named | {"validate_token_resource": False})  # `_claims` checks the audience

    @cached_property
    def _keys(self) -> jwt.PyJWKClient:
        return jwt.PyJWKClient(self.jwks_url, timeout=10)

    def _claims(self, token: str) -> dict[str, Any]:
        key = self._keys.get_signing_key_from_jwt(token)
        return jwt.decode(token, key, _SIGNED, {"require": ["exp", "sub"]}, audience=self.resource, issuer=self.url)

    async def verify_token(self, token: str) -> AccessToken | None:
        try:
            claims = await asyncio.to_thread(self._claims, token)
        except (jwt.PyJWTError, ValueError):
            return None
        client = str(claims.get("client_id") or claims.get("azp") or claims["sub"])
        return AccessToken(token="", client_id=client, scopes=[], subject=claims["sub"])


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


async def _health(_: Request) -> JSONResponse:
    """Open to any probe, so it tells nothing about the skills."""
    return JSONResponse({"status": "ok"})


def application(
    server: Server[Any], host: str, auth: SharedToken | Issuer | None, origins: Sequence[str], *, stateless: bool
) -> Starlette:
    """Without authentication, only a request that names this machine is served, which stops DNS rebinding."""
    if auth is None and not is_loopback(host):
        raise ValueError(f"Serving on {host} needs authentication. Set SKILLGEN_MCP_TOKEN, or give --issuer.")
    local = [*_LOCAL, host] if is_loopback(host) else []
    security = TransportSecuritySettings(
        validate_host=auth is None,
        allowed_hosts=[name + port for name in local for port in ("", ":*")],
        allowed_origins=[*origins, *(f"http://{name}{port}" for name in local for port in ("", ":*"))],
    )
    return server.streamable_http_app(
        stateless_http=stateless,
        transport_security=security,
        auth=auth.settings if auth else None,
        token_verifier=auth,
        custom_starlette_routes=[Route("/health", _health)],
    )
