"""Where a write goes and who signs it, in forms that tell one deployment or account from another."""

import base64
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

import httpx2

from skillgen_runtime.common import jsonio
from skillgen_runtime.common.digests import digest
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.flow import Flow
from skillgen_runtime.contract import Scheme, Server
from skillgen_runtime.contract.view.masking import is_secret_name
from skillgen_runtime.engine.call import Call
from skillgen_runtime.engine.handler import handler_of
from skillgen_runtime.engine.settings import Settings
from skillgen_runtime.engine.steps.admission import settings_for_user
from skillgen_runtime.language import snake
from skillgen_runtime.state.slow_digests import matches, slow_digest
from skillgen_runtime.state.store import Record

_SIGNS = re.compile(r"(.*_)?(key|auth|sig|account|tenant|organi[sz]ation)(_id)?")
_SUBJECTS = ("sub", "client_id", "azp", "cid", "appid", "oid", "uid")
_ACCOUNT_CLAIM = re.compile(r"iss|aud|tid|(.*_)?(tenant|org|organi[sz]ation|account|project|env|(live)?mode)(_id)?")


def is_credential_name(name: str) -> bool:
    return is_secret_name(name) or bool(_SIGNS.fullmatch(snake(name)))


def _base_url(settings: Settings, server: Server | None) -> httpx2.URL | None:
    try:
        return httpx2.URL(settings.address(server))
    except Refusal:
        return None


def address_of(settings: Settings, server: Server | None) -> str | None:
    """One spelling of a base URL, without the credentials in it. None if it is not known."""
    if (url := _base_url(settings, server)) is None:
        return None
    query = urlencode(sorted(pair for pair in url.params.multi_items() if not is_credential_name(pair[0])))
    origin = httpx2.URL(scheme=url.scheme.lower(), host=url.host.lower().removesuffix("."), port=url.port)
    return f"{origin}{url.path.rstrip('/')}?{query}"


def deployment_of(settings: Settings) -> str:
    """For a skill that may call any operation. The main address does not show the variables of other servers."""
    main = settings.api.server
    others = [name for name in settings.api.server_variables if not (main and f"{{{name}}}" in main.url)]
    chosen = {name: value for name in others if (value := settings.server_variable(name))}
    return digest(address_of(settings, main), chosen)


def reachable_packages(call: Call) -> dict[str, Settings]:
    """The packages that a call may send to. A function, alone or as a workflow's step, may call any."""
    own = {call.skill.package: call.settings} if call.skill.package else {}
    handler = handler_of(call.spec)
    if handler.is_operation:
        return own
    steps = [call.find(name) for name in handler.called_skills()]
    if steps and all(handler_of(step.spec).is_operation for step in steps):
        return {step.package: step.settings for step in steps} | own
    return {**call.scope.finder.settings_by_package(), **own}


class Signers:
    """The credentials of each package that a call may reach. Any one of a package's fingerprints proves them."""

    def __init__(self, fingerprints: Mapping[str, list[str]]) -> None:
        self._fingerprints = fingerprints

    def sealed(self) -> Record:
        """The first fingerprint is of the credentials alone. Any other is keyed by a number that is never stored."""
        return {name: [slow_digest(first), *keyed] for name, (first, *keyed) in self._fingerprints.items()}

    def match(self, stored: Record) -> bool:
        """A package that only one of the two calls had loaded is left out."""
        return all(
            any(map(matches, stored[name], fingerprints))
            for name, fingerprints in self._fingerprints.items()
            if name in stored
        )


def signers_of(call: Call, host_settings: Mapping[str, str], pins: Mapping[str, Any]) -> Flow[Signers]:
    """Collects the credentials that a call may use. `pins` are the pinned arguments that are credentials."""
    handler = handler_of(call.spec)
    own = {name: host_settings.get(name, call.settings.environ.get(name)) for name in handler.setting_names()}
    own |= pins
    fingerprints = {"": [digest({name: _holder(value) for name, value in own.items()})]} if own else {}
    for package, settings in reachable_packages(call).items():
        with suppress(Refusal):  # where the host's function fails, so would a call to that package
            if package != call.skill.package and settings.has_credential_functions:
                settings = yield from settings_for_user(call, settings)
            fingerprints[package] = _fingerprints(settings, handler.own_server())
    return Signers(fingerprints)


def _fingerprints(settings: Settings, server: Server | None) -> list[str]:
    """An opaque OAuth token does not say whose it is, but one function's tokens for one user are taken as refreshed."""
    schemes = settings.api.schemes
    held = {name: _holder(given) for name in schemes if (given := settings.credential(name))}
    around = [_in_client(settings), _in_address(settings, server or settings.api.server)]
    found = [digest(held, around)]
    refreshed = {name: None for name, given in held.items() if _is_temporary(schemes[name], given)}
    if settings.per_user and refreshed:
        found.append(digest(held | refreshed, around, settings.load_id))
    return found


def _is_temporary(scheme: Scheme, holder: Any) -> bool:
    if isinstance(holder, str):
        return scheme.oauth
    return "refresh_token" in holder or "session_token" in holder


def _holder(credential: Any) -> Any:
    """What stays the same when a token is refreshed: an OAuth client, or whom a JWT was issued to."""
    if isinstance(credential, Mapping):
        kept = {key: value for key, value in credential.items() if key not in ("scope", "access_token", "on_rotation")}
        return kept | {key: _holder(kept[key]) for key in kept.keys() & {"refresh_token"}}
    parts = credential.rpartition(" ")[2].split(".") if isinstance(credential, str) else []
    if len(parts) == 3:
        with suppress(ValueError):
            claims = jsonio.loads(base64.urlsafe_b64decode(parts[1] + "=="))
            if isinstance(claims, dict) and any(map(claims.get, _SUBJECTS)):
                return {k: v for k, v in claims.items() if k in _SUBJECTS or _ACCOUNT_CLAIM.fullmatch(snake(k))}
    return credential


def _in_client(settings: Settings) -> dict[str, Any]:
    """Other kinds of `auth` than basic may do anything when asked, so they are not asked."""
    if (client := settings.http_client) is None:
        return {}
    headers = dict(client.headers)
    if isinstance(client.auth, httpx2.BasicAuth):
        headers |= next(client.auth.auth_flow(httpx2.Request("GET", "/"))).headers
    declared = {scheme.name.lower() for scheme in settings.api.schemes.values()}
    return {name: _holder(value) for name, value in headers.items() if name in declared or is_credential_name(name)}


def _in_address(settings: Settings, server: Server | None) -> list[Any]:
    if (url := _base_url(settings, server)) is None:
        return []
    pairs = [[name, _holder(value)] for name, value in sorted(url.params.multi_items()) if is_credential_name(name)]
    return [*pairs, [url.username, url.password]] if url.userinfo else pairs
