"""The forms in which a host may give a scheme's credential, and the one form that each is read into."""

from collections.abc import Mapping
from typing import Any

from skillgen_runtime.common.errors import LoadError
from skillgen_runtime.contract import Scheme
from skillgen_runtime.language import env_name

Credential = str | Mapping[str, Any]
"""A ready secret, or the details from which a token or a signature is made."""

SECRET_KEYS = ("client_secret", "refresh_token", "access_token", "secret_access_key", "session_token")
_LOGIN_KEYS = ("username", "password")
_OAUTH_KEYS = ("client_id", "client_secret", "refresh_token", "token_url", "scope", "audience", "resource")
_AWS_KEYS = ("access_key_id", "secret_access_key", "session_token", "region", "service")


def from_environment(scheme: Scheme, environ: Mapping[str, str]) -> Credential | None:
    ready = environ.get(scheme.env)
    if not (scheme.oauth or scheme.token_url or scheme.aws):
        return ready

    def variable(key: str) -> str | None:
        return environ.get(env_name(scheme.env, key))

    if scheme.aws:
        return ready or (variable("access_key_id") and {key: variable(key) for key in _AWS_KEYS})
    if variable("refresh_token") or (not ready and scheme.token_url and variable("client_id")):
        return {key: variable(key) for key in _OAUTH_KEYS} | {"access_token": ready}
    return ready


def read_credential(name: str, scheme: Scheme, given: Any) -> Credential:
    if isinstance(given, str):
        given = given.strip("\r\n")
        if not (scheme.aws and ":" in given and " " not in given):
            return str(given)
        given = given.split(":", 2)  # an access key, whose secret must not go out as if it were a signed header
    keys = _keys(scheme)
    if isinstance(given, tuple | list) and len(given) in ((2, 3) if scheme.aws else (2,)):
        given = dict(zip(keys, given, strict=False))
    if not (isinstance(given, Mapping) and keys and set(given) <= set(keys)):
        mapping = f", or a mapping whose keys are among {', '.join(keys)}" if keys else ""
        raise LoadError(f"The credential for {name} must be a string{mapping}.")
    if keys == _LOGIN_KEYS:
        if "username" not in given:
            raise LoadError(f"The credential for {name} needs username.")
        return f"{given['username']}:{given.get('password', '')}"
    details = {key: _detail(value) for key, value in given.items() if value is not None}
    if not (scheme.aws or details.get("refresh_token")):
        if not (scheme.token_url or details.get("token_url")):
            raise LoadError(f"The credential for {name} needs refresh_token, or client_id and token_url.")
        if "client_id" not in details:
            raise LoadError(f"The credential for {name} needs client_id or refresh_token.")
    if not callable(details.get("on_rotation", print)):
        raise LoadError(f"on_rotation in the credential for {name} must be a function.")
    return details


def _keys(scheme: Scheme) -> tuple[str, ...]:
    if scheme.kind in ("basic", "digest"):
        return _LOGIN_KEYS
    if scheme.oauth or scheme.token_url:
        return (*_OAUTH_KEYS, "access_token", "on_rotation")
    return _AWS_KEYS if scheme.aws else ()


def _detail(value: Any) -> Any:
    if isinstance(value, list | tuple):  # several scopes or resources
        return " ".join(map(str, value))
    return value if callable(value) else str(value).strip("\r\n")
