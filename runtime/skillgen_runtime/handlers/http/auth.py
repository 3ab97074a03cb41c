"""Signing a request, and keeping the credentials out of everything else."""

import base64
import time
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any
from urllib.parse import quote_plus, urlencode, urljoin

import httpx2

from skillgen_runtime.common import jsonio
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.flow import Flow
from skillgen_runtime.common.media import fits_header
from skillgen_runtime.common.redaction import MASK, MIN_SECRET_LENGTH, redact, replace_texts
from skillgen_runtime.common.urls import is_web_address
from skillgen_runtime.contract import Arg
from skillgen_runtime.contract.view.masking import is_secret_name
from skillgen_runtime.engine.call import Call
from skillgen_runtime.engine.transport.clients import tls_advice
from skillgen_runtime.engine.transport.request import UnsignedRequest
from skillgen_runtime.handlers.http.logs import secret_parameters
from skillgen_runtime.handlers.http.operation import Requirement
from skillgen_runtime.handlers.http.signed_bodies import add_field
from skillgen_runtime.handlers.http.styles import escape

_EXPIRY_MARGIN = 30
_FILLERS = ("", "x", "x-oauth-basic", "api_token")  # the password, where an API takes its key as the user's name


def _with_pair(pairs: list[str], name: str, value: str) -> list[str]:
    """Adds a pair in place of any of that name, which an object argument may have made."""
    return [*(pair for pair in pairs if pair.partition("=")[0] != name), f"{name}={value}"]


def _bare(token: str, prefix: str) -> str:
    return token[len(prefix) + 1 :] if token.lower().startswith(f"{prefix} ".lower()) else token


@lru_cache(maxsize=256)
def _forms(secret: str) -> frozenset[str]:
    user, _, password = secret.partition(":")
    forms = {secret, escape(secret), secret.rpartition(" ")[2], password, user * (password.lower() in _FILLERS)}
    return frozenset(form for form in forms if len(form) >= MIN_SECRET_LENGTH)


@lru_cache(maxsize=256)
def _in_json(secret: str) -> frozenset[bytes]:
    return frozenset((secret.encode(), jsonio.dumps(secret, ensure_ascii=True)[1:-1].replace("/", "\\/").encode()))


class Signer:
    """Signs one call with the first of an operation's alternatives for which the host has credentials."""

    def __init__(self, alternatives: Sequence[Requirement] | None, call: Call, base_url: str) -> None:
        settings = call.settings
        self._call, self._settings, self._base_url = call, settings, base_url
        self.secrets: set[str] = set()
        self._pairs: dict[str, str] = {}
        self._token_keys: list[Any] = []
        fallback = settings.api.fallback_scheme
        self._options = [option for option in alternatives or () if option]
        if fallback and (alternatives is None or alternatives):
            self._options.append({fallback: ()})
        self._chosen: Requirement = {}
        for option in self._options:
            held = {name: scopes for name, scopes in option.items() if settings.credential(name)}
            if len(held) == len(option) or len(held) > len(self._chosen):
                self._chosen = held
            if len(held) == len(option):
                break

    @property
    def lacks_credential(self) -> bool:
        return bool(self._options or self._call.policy.credentials) and not (self._chosen or self._held_fields())

    def sign(self, draft: UnsignedRequest) -> Flow[httpx2.Request]:
        draft = UnsignedRequest(draft.method, draft.url, draft.query, dict(draft.headers), draft.cookies, draft.content)
        for name, scopes in self._chosen.items():
            scheme, secret = self._settings.api.schemes[name], (yield from self._secret(name, scopes))
            if scheme.kind in ("query", "cookie", "header"):
                self._put(draft, scheme.kind, scheme.name, secret)
            elif scheme.kind == "basic":
                draft.headers["Authorization"] = self._basic(secret if ":" in secret else f"{secret}:")
            else:
                draft.headers["Authorization"] = f"{scheme.name} {_bare(secret, scheme.name)}"
        for field, name in self._held_fields():
            scheme = self._settings.api.schemes[name]
            secret = yield from self._secret(name, self._chosen.get(name, ()))
            secret = _bare(secret, scheme.name) if scheme.kind == "token" else secret
            if field["in"] == "body":
                add_field(draft, field["name"], secret, field["content_type"])
            else:
                self._put(draft, field["in"], field["name"], secret)
        return draft.build()

    def send(self, request: httpx2.Request) -> Flow[httpx2.Response]:
        """Sends a signed request, and says so if a certificate is why it cannot."""
        try:
            return (yield from self._call.send(request))
        except httpx2.RequestError as error:
            if hint := tls_advice(error, request.url, own_client=self._settings.http_client is not None):
                raise Refusal("NOT_CONFIGURED", hint) from None
            raise

    def _held_fields(self) -> list[tuple[Mapping[str, str], str]]:
        """Each parameter or body field that takes a credential which the host has, with that credential's name."""
        found = []
        for field in self._call.policy.credentials:
            names = [field["name"], field.get("same_as")]
            if field.get("instead_of") not in self._chosen:
                names.append(field.get("instead_of"))
            if held := [name for name in names if name and self._settings.credential(name)]:
                found.append((field, held[0]))
        return found

    def _secret(self, name: str, scopes: Sequence[str]) -> Flow[str]:
        given = self._settings.credential(name) or ""
        secret = given if isinstance(given, str) else (yield from self._token(name, given, scopes))
        self._remember(secret)
        if not fits_header(secret):
            raise Refusal("NOT_CONFIGURED", f"The credential for {name} has a stray space or control character.")
        return secret

    def _put(self, draft: UnsignedRequest, location: str, name: str, secret: str) -> None:
        if location == "query":
            secret_parameters.add(name)
            self._pairs[f"{escape(name)}={escape(secret)}"] = f"{escape(name)}={MASK}"
            draft.query = _with_pair(draft.query, escape(name), escape(secret))
        elif location == "header":
            draft.headers[name] = secret
        elif ";" in secret:
            raise Refusal("NOT_CONFIGURED", f"The credential for the cookie {name} has a semicolon.")
        else:
            draft.cookies = _with_pair(draft.cookies, name, secret)

    def note(self, sent: httpx2.Request, draft: UnsignedRequest, places: Mapping[str, Arg]) -> None:
        """Notes, for redaction, the credentials that came from the host's client, base URL and pins."""
        call, settings, pins = self._call, self._settings, self._call.policy.pins
        for secret in settings.secrets():
            self._remember(secret)
        if not (pins or settings.http_client or draft.query or "@" in draft.url):
            return
        models_own = {(places[name].name or "").lower() for name in call.arguments if name not in pins}
        found = [*sent.headers.items()] if pins or settings.http_client or "@" in draft.url else []
        has_secret_query = any(is_secret_name(pair.partition("=")[0]) for pair in draft.query)
        if settings.http_client or pins or draft.base_query or has_secret_query:
            found += sent.url.params.multi_items()
        hosts_own = [(name, value) for name, value in found if name.lower() not in models_own]
        for name, value in hosts_own + [(name, call.arguments[name]) for name in pins]:
            if isinstance(value, str) and is_secret_name(name) and name not in (*call.policy.unmask, "cookie"):
                self._remember(value)
        self._remember(sent.url.password)

    def forget_tokens(self) -> bool:
        """Drop the fetched tokens that this call used, and say whether there were any."""
        for key in self._token_keys:
            self._settings.tokens.pop(key, None)
        return bool(self._token_keys)

    def advice(self) -> str:
        """Which setting to fill in or mend, after the API refused to let us in."""
        sent = [*self._chosen, *(name for _, name in self._held_fields())]
        possible = [name for option in self._options for name in option]
        possible = [*(field["name"] for field in self._call.policy.credentials), *possible]
        names = list(dict.fromkeys(sent or possible))
        schemes = [(name, self._settings.api.schemes[name]) for name in names]
        listed = " or ".join(
            f"{scheme.env} (credentials[{name!r}])" + (f" [{scheme.note}]" if scheme.note and sent else "")
            for name, scheme in schemes
        )
        if not names:
            return "The document says that this operation needs no credential, so none was sent."
        return f"Check the credential in {listed}." if sent else f"No credential was sent. Set {listed}."

    def redact(self, value: Any) -> Any:
        """The value without any credential that the API echoed."""
        return redact(value, self.secrets)

    def redact_links(self, data: Any, content: bytes) -> Any:
        """A success is left whole, but for the API key in a link. The call notes any other credential in it."""
        echoed = [secret for secret in self.secrets if any(form in content for form in _in_json(secret))]
        self._call.progress.echoed[:] = echoed
        return replace_texts(data, self._pairs) if any(pair.encode() in content for pair in self._pairs) else data

    def _remember(self, secret: str) -> None:
        self.secrets |= _forms(secret)

    def _basic(self, pair: str) -> str:
        encoded = base64.b64encode(pair.encode()).decode()
        self._remember(encoded)
        return f"Basic {encoded}"

    def _token(self, name: str, client: Mapping[str, str], scopes: Sequence[str]) -> Flow[str]:
        """OAuth2 client credentials: a cached token, or a new one when it is about to expire."""
        url = urljoin(self._base_url, client.get("token_url") or self._settings.api.schemes[name].token_url)
        scope, secret = client.get("scope", " ".join(scopes)), client.get("client_secret", "")
        self._remember(secret)
        key = (url, client["client_id"], secret, scope)
        self._token_keys.append(key)
        token, expiry = self._settings.tokens.get(key, ("", 0.0))
        if time.monotonic() < expiry:
            return token
        if not is_web_address(url):
            raise Refusal("NOT_CONFIGURED", f"The token URL of {name} is not a web address. Give token_url.")
        form = {"grant_type": "client_credentials"} | ({"scope": scope} if scope else {})
        basic = self._basic(f"{quote_plus(client['client_id'])}:{quote_plus(secret)}")
        response = yield from self._ask(url, form, {"Authorization": basic})
        if response.status_code in (400, 401):  # some servers read the client only from the form
            response = yield from self._ask(url, form | {"client_id": client["client_id"], "client_secret": secret}, {})
        if response.is_server_error or response.status_code == 429:
            raise Refusal(
                "UPSTREAM_UNAVAILABLE", f"The token server answered {response.status_code}; nothing was sent."
            )
        try:
            grant = jsonio.loads(response.raise_for_status().content)
            token, lifetime = grant["access_token"], float(grant.get("expires_in") or "inf")
            if not (token and isinstance(token, str)):
                raise ValueError("no token")
        except (httpx2.HTTPStatusError, ValueError, KeyError, TypeError):
            hint = f"The token server gave no token (status {response.status_code}). {self.advice()}"
            raise Refusal("UNAUTHENTICATED", hint) from None
        self._settings.tokens[key] = token, time.monotonic() + lifetime - min(_EXPIRY_MARGIN, lifetime / 2)
        return token

    def _ask(self, url: str, form: Mapping[str, str], headers: Mapping[str, str]) -> Flow[httpx2.Response]:
        headers = {"Content-Type": "application/x-www-form-urlencoded", "Accept": "application/json", **headers}
        request = UnsignedRequest("POST", url, headers=headers, content=urlencode(form).encode()).build()
        try:
            return (yield from self.send(request))
        except httpx2.RequestError as error:
            hint = f"The token server did not answer ({type(error).__name__}); nothing was sent."
            raise Refusal("UPSTREAM_UNAVAILABLE", hint) from None
