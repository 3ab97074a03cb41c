"""Signing a request, and keeping the credentials out of everything else."""

import base64
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any
from urllib.parse import urljoin

import httpx2

from skillgen_runtime.common import jsonio
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.flow import Flow, blocking
from skillgen_runtime.common.media import fits_header
from skillgen_runtime.common.redaction import MASK, MIN_SECRET_LENGTH, redact, replace_texts
from skillgen_runtime.common.urls import is_web_address
from skillgen_runtime.contract import Arg, Scheme
from skillgen_runtime.contract.view.masking import is_secret_name
from skillgen_runtime.engine.call import Call
from skillgen_runtime.engine.transport.clients import tls_advice
from skillgen_runtime.engine.transport.request import UnsignedRequest
from skillgen_runtime.handlers.http.logs import secret_parameters, secret_segments
from skillgen_runtime.handlers.http.operation import Requirement
from skillgen_runtime.handlers.http.signed_bodies import add_field
from skillgen_runtime.handlers.http.styles import escape
from skillgen_runtime.handlers.http.tokens import TokenSource
from skillgen_runtime.language import env_name

_FILLERS = ("", "x", "x-oauth-basic", "api_token")  # the password, where an API takes its key as the user's name


def _with_pair(pairs: list[str], name: str, value: str) -> list[str]:
    """Adds a pair in place of any of that name, which an object argument may have made."""
    return [*(pair for pair in pairs if pair.partition("=")[0] != name), f"{name}={value}"]


def _variables(scheme: Scheme) -> str:
    if not scheme.aws:
        return scheme.env
    return f"{env_name(scheme.env, 'access_key_id')} and {env_name(scheme.env, 'secret_access_key')}"


def _bare(token: str, prefix: str) -> str:
    return token[len(prefix) + 1 :] if token.lower().startswith(f"{prefix} ".lower()) else token


@lru_cache(maxsize=256)
def _forms(secret: str) -> frozenset[str]:
    user, _, password = secret.partition(":")
    forms = {secret, escape(secret), secret.rpartition(" ")[2], password, user * (password.lower() in _FILLERS)}
    return frozenset(form for form in forms if len(form) >= MIN_SECRET_LENGTH)


@lru_cache(maxsize=256)
def _in_json(secret: str) -> frozenset[str]:
    return frozenset((secret, jsonio.dumps(secret, ensure_ascii=True)[1:-1].replace("/", "\\/")))


class Signer:
    """Signs one call with the first of an operation's alternatives for which the host has credentials."""

    def __init__(self, alternatives: Sequence[Requirement] | None, call: Call, base_url: str) -> None:
        settings = call.settings
        self._call, self._settings, self._base_url = call, settings, base_url
        self.secrets: set[str] = set()
        self._pairs: dict[str, str] = {}
        self._token_sources: list[TokenSource] = []
        self._digest: httpx2.DigestAuth | None = None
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
        if "{" in draft.url and not self._settings.is_mocked and (unset := self._unset_in("path")):
            raise Refusal("NOT_CONFIGURED", f"The path needs a credential, so nothing was sent. Set {unset}.")
        draft = UnsignedRequest(draft.method, draft.url, draft.query, dict(draft.headers), draft.cookies, draft.content)
        aws = None
        for name, scopes in self._chosen.items():
            scheme = self._settings.api.schemes[name]
            if scheme.aws and isinstance(keys := self._settings.credential(name), Mapping):
                aws = scheme, keys
                continue
            secret = yield from self._secret(name, scopes)
            if scheme.kind in ("query", "cookie", "header"):
                self._put(draft, scheme.kind, scheme.name, secret)
            elif scheme.kind == "basic":
                draft.headers["Authorization"] = self._basic(secret if ":" in secret else f"{secret}:")
            elif scheme.kind == "digest":
                user, _, password = secret.partition(":")
                self._digest = httpx2.DigestAuth(user, password)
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
        request = draft.build()
        if aws:  # last, since the signature covers the other credentials
            from skillgen_runtime.handlers.http.aws import sign_for_aws

            yield from blocking(lambda: sign_for_aws(request, *aws, self._settings))
        return request

    def send(self, request: httpx2.Request) -> Flow[httpx2.Response]:
        """Sends a signed request. A Digest challenge says that nothing was done, so its answer is the same try."""
        if not self._digest:
            return (yield from self._send(request))
        exchange = self._digest.auth_flow(request)
        response = yield from self._send(next(exchange))
        try:
            answer = exchange.send(response)
        except StopIteration:
            return response
        except (httpx2.ProtocolError, NotImplementedError, ValueError) as error:
            hint = f"The API's Digest challenge cannot be answered, so nothing was done: {str(error)[:200]}"
            raise Refusal("NOT_CONFIGURED", self.redact(hint)) from None
        return (yield from self._send(answer))

    def _send(self, request: httpx2.Request) -> Flow[httpx2.Response]:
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
        if self._settings.api.schemes[name].aws and not isinstance(given, str):
            return ""  # the signature fills its header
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
        elif location == "path":
            secret_segments.add(hash(secret))
            self._pairs |= {f"/{escape(secret)}": f"/{MASK}"} if len(secret) >= MIN_SECRET_LENGTH else {}
            draft.url = draft.url.replace(f"{{{name}}}", escape(secret))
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
        has_secret_query = any(is_secret_name(pair.partition("=")[0]) for pair in draft.query)
        if not (pins or settings.http_client or draft.base_query or has_secret_query or "@" in draft.url):
            return
        models_own = {(places[name].name or "").lower() for name in call.arguments if name not in pins}
        found = [*sent.headers.items()] if pins or settings.http_client or "@" in draft.url else []
        if settings.http_client or pins or draft.base_query or has_secret_query:
            found += sent.url.params.multi_items()
        hosts_own = [(name, value) for name, value in found if name.lower() not in models_own]
        for name, value in hosts_own + [(name, call.arguments[name]) for name in pins]:
            if isinstance(value, str) and is_secret_name(name) and name not in (*call.policy.unmask, "cookie"):
                self._remember(value)
        self._remember(sent.url.password)

    def forget_tokens(self) -> bool:
        """Drop the fetched tokens that this call used, and say whether there were any."""
        for source in self._token_sources:
            source.forget()
        return bool(self._token_sources)

    def advice(self) -> str:
        """Which setting to fill in or mend, after the API refused to let us in."""
        sent = [*self._chosen, *(name for _, name in self._held_fields())]
        possible = [name for option in self._options for name in option]
        possible = [*(field["name"] for field in self._call.policy.credentials), *possible]
        names = list(dict.fromkeys(sent or possible))
        schemes = [(name, self._settings.api.schemes[name]) for name in names]
        listed = " or ".join(
            f"{_variables(scheme)} (credentials[{name!r}])" + (f" [{scheme.note}]" if scheme.note and sent else "")
            for name, scheme in schemes
        )
        if not names:
            return "The document says that this operation needs no credential, so none was sent."
        return f"Check the credential in {listed}." if sent else f"No credential was sent. Set {listed}."

    def unfilled_advice(self) -> str:
        """Without a header that says who calls, an API may answer 400."""
        unset = self._unset_in("header")
        return f"Not set, and so not sent: {unset}." if unset else ""

    def _unset_in(self, location: str) -> str:
        """The settings for this part of the request that the host has not given."""
        held = [field for field, _ in self._held_fields()]
        fields = (field for field in self._call.policy.credentials if field["in"] == location and field not in held)
        names = [field["name"] for field in fields if "instead_of" not in field]
        return ", ".join(f"{self._settings.api.schemes[name].env} (credentials[{name!r}])" for name in names)

    def redact(self, value: Any) -> Any:
        """The value without any credential that the API echoed."""
        return redact(value, self.secrets)

    def redact_links(self, data: Any, text: str) -> Any:
        """A success is left whole, but for the API key in a link. The call notes any other credential in it."""
        echoed = [secret for secret in self.secrets if any(form in text for form in _in_json(secret))]
        self._call.progress.echoed[:] = echoed
        return replace_texts(data, self._pairs) if any(pair in text for pair in self._pairs) else data

    def _remember(self, secret: str) -> None:
        self.secrets |= _forms(secret)

    def _basic(self, pair: str) -> str:
        encoded = base64.b64encode(pair.encode()).decode()
        self._remember(encoded)
        return f"Basic {encoded}"

    def _token(self, name: str, client: Mapping[str, Any], scopes: Sequence[str]) -> Flow[str]:
        scheme = self._settings.api.schemes[name]
        declared = (client.get("refresh_token") and scheme.refresh_url) or scheme.token_url
        given = client.get("token_url") or declared
        if not (given and is_web_address(url := urljoin(self._base_url, given))):
            raise Refusal("NOT_CONFIGURED", f"The token URL of {name} is not a web address. Give token_url.")
        source = TokenSource(self._call, url, client, scopes, self._send)
        self._token_sources.append(source)
        try:
            return (yield from source.token())
        except Refusal as refusal:
            if refusal.code != "UNAUTHENTICATED":
                raise
            raise Refusal(refusal.code, f"{refusal.hint} {self.advice()}") from None
