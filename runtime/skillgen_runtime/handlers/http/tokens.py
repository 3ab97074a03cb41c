"""Getting an OAuth2 access token, from a client's credentials or a refresh token."""

import base64
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any
from urllib.parse import quote_plus, urlencode

import httpx2

from skillgen_runtime.common import jsonio
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.flow import Flow, Invoke, Sleep
from skillgen_runtime.common.redaction import redact
from skillgen_runtime.engine import api_errors
from skillgen_runtime.engine.call import Call
from skillgen_runtime.engine.credentials import SECRET_KEYS
from skillgen_runtime.engine.settings import Grant
from skillgen_runtime.engine.transport.request import UnsignedRequest

_EXPIRY_MARGIN = 30
_POLL_SECONDS = 0.02


class TokenSource:
    """One credential's tokens for one call. What it fetches is kept in the settings for later calls."""

    def __init__(
        self,
        call: Call,
        url: str,
        client: Mapping[str, Any],
        scopes: Sequence[str],
        send: Callable[[httpx2.Request], Flow[httpx2.Response]],
    ) -> None:
        self._call, self._url, self._client, self._send = call, url, client, send
        refresh_token = client.get("refresh_token", "")
        # A refresh token may work only once, so all operations share it, with the scopes that the user granted.
        self._scope = client.get("scope", "" if refresh_token else " ".join(scopes))
        self._key = (url, self._scope, *map(client.get, ("client_id", "client_secret", "audience", "resource")))
        first = Grant(client.get("access_token", ""), refresh_token)
        self._grant = call.settings.tokens.setdefault((*self._key, refresh_token), first)
        self._used = ""

    def token(self) -> Flow[str]:
        """The kept token, or a new one when it is about to expire. Of several calls at once, one fetches it."""
        grant = self._grant
        while not (token := self._fresh_token()):
            if grant.lock.acquire(blocking=False):  # waiting on the lock would stop an event loop
                try:
                    token = self._fresh_token() or (yield from self._fetch())
                    break
                finally:
                    grant.lock.release()
            if self._call.time_left < _POLL_SECONDS:
                raise Refusal("UPSTREAM_UNAVAILABLE", "The token server did not answer in time; nothing was sent.")
            yield Sleep(_POLL_SECONDS)
        self._used = token
        return token

    def forget(self) -> None:
        """Drops the token that the API refused, unless another call has replaced it."""
        if self._grant.access_token == self._used:
            self._grant.expiry = float("-inf")

    def _fresh_token(self) -> str:
        return self._grant.access_token if time.monotonic() < self._grant.expiry else ""

    def _fetch(self) -> Flow[str]:
        grant, response = self._grant, (yield from self._request_grant())
        reply = _fields(response) if response.is_success else {}
        token, rotated = reply.get("access_token"), reply.get("refresh_token")
        if not (token and isinstance(token, str)):
            raise self._refusal(response)
        try:
            lifetime = float(reply.get("expires_in") or "inf")
        except (TypeError, ValueError):
            lifetime = float("inf")  # the API's 401 will tell
        grant.access_token = token
        grant.expiry = time.monotonic() + lifetime - min(_EXPIRY_MARGIN, lifetime / 2)
        if grant.refresh_token and rotated and isinstance(rotated, str) and rotated != grant.refresh_token:
            yield from self._rotate(rotated)
        return token

    def _rotate(self, refresh_token: str) -> Flow[None]:
        self._grant.refresh_token = refresh_token
        if function := self._client.get("on_rotation"):
            self._call.settings.tokens[*self._key, refresh_token] = self._grant  # the host may give it back to us
            saving = Invoke(function, refresh_token)
            yield saving
            if saving.error:  # its message may quote the token
                logging.getLogger("skillgen").error("on_rotation raised %s.", type(saving.error).__name__)

    def _request_grant(self) -> Flow[httpx2.Response]:
        client, refresh_token = self._client, self._grant.refresh_token
        form = {
            "grant_type": "refresh_token" if refresh_token else "client_credentials",
            "refresh_token": refresh_token,
            "scope": self._scope,
            "audience": client.get("audience"),
            "resource": client.get("resource", "").split(),
        }
        login = {key: client.get(key) for key in ("client_id", "client_secret")}
        if refresh_token and not client.get("client_secret"):
            return (yield from self._post(form | login, {}))
        first = yield from self._post(form, {"Authorization": f"Basic {self._basic()}"})
        if first.status_code not in (400, 401) or _fields(first).get("error") == "invalid_grant":
            return first
        second = yield from self._post(form | login, {})  # some servers read the client only from the form
        only_second_blames_client = _blames_client(second) and not _blames_client(first)
        return first if only_second_blames_client and _fields(first).get("error") != "invalid_request" else second

    def _basic(self) -> str:
        pair = ":".join(quote_plus(self._client.get(key, "")) for key in ("client_id", "client_secret"))
        return base64.b64encode(pair.encode()).decode()

    def _post(self, form: Mapping[str, Any], headers: Mapping[str, str]) -> Flow[httpx2.Response]:
        headers = {"Content-Type": "application/x-www-form-urlencoded", "Accept": "application/json", **headers}
        content = urlencode({key: value for key, value in form.items() if value}, doseq=True).encode()
        try:
            return (yield from self._send(UnsignedRequest("POST", self._url, headers=headers, content=content).build()))
        except httpx2.RequestError as error:
            hint = f"The token server did not answer ({type(error).__name__}); nothing was sent."
            raise Refusal("UPSTREAM_UNAVAILABLE", hint) from None

    def _refusal(self, response: httpx2.Response) -> Refusal:
        grant, status = self._grant, response.status_code
        secrets = [grant.access_token, grant.refresh_token, *(self._client.get(key, "") for key in SECRET_KEYS)]
        secrets += [*map(quote_plus, secrets), self._basic()]
        said = _fields(response) or (response.text if response.is_error else "")  # a success may hold a token
        words = api_errors.explanation(redact(said, secrets))
        hint = api_errors.sentence(f"The token server gave no token (status {status})" + (words and f": {words}"))
        if status == 429:
            wait = api_errors.retry_after(response)
            return Refusal("RATE_LIMITED", f"{hint} Nothing was sent. Wait {wait or 60:.0f} seconds.")
        if response.is_server_error:
            return Refusal("UPSTREAM_UNAVAILABLE", f"{hint} Nothing was sent.")
        return Refusal("UNAUTHENTICATED", hint)


def _fields(response: httpx2.Response) -> dict[str, Any]:
    try:
        found = jsonio.loads(response.content)
    except ValueError:
        return {}
    return found if isinstance(found, dict) else {}


def _blames_client(response: httpx2.Response) -> bool:
    return response.status_code == 401 or _fields(response).get("error") == "invalid_client"
