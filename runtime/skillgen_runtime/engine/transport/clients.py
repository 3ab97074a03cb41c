"""Making an HTTP client, which the environment's proxy and certificate settings can prevent."""

import os
from collections.abc import Callable, Mapping
from typing import Any, TypeVar
from urllib.request import getproxies

import httpx2

from skillgen_runtime.common.errors import Refusal

Client = TypeVar("Client", httpx2.Client, httpx2.AsyncClient)
_PROXY_VARIABLES = ("all_proxy", "https_proxy", "http_proxy")
_TLS_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "SSLKEYLOGFILE")


def make_client(kind: Callable[..., Client], options: Mapping[str, Any]) -> Client:
    """Raises a Refusal that names the setting at fault, and never its value, which may hold a password."""
    try:
        if any(map(_has_impossible_port, _proxies().values())):  # httpx2 would find out only as it connects
            raise httpx2.InvalidURL("port")
        return kind(**options)
    except Exception as error:  # noqa: BLE001 - httpx2 and ssl raise many kinds
        hint = f"No HTTP client could be made ({type(error).__name__}), so nothing was sent. {_cause(error)}"
        raise Refusal("NOT_CONFIGURED", hint) from None


def uses_proxy() -> bool:
    """Says whether the environment or the system names a proxy that httpx2 may use."""
    return any(map(getproxies().get, ("http", "https", "all")))


def _cause(error: Exception) -> str:
    if isinstance(error, OSError):
        names = " and ".join(name for name in _TLS_VARIABLES if os.environ.get(name))
        return f"Check the file in {names}." if names else "Check the system's certificates."
    proxies = _proxies()
    if isinstance(error, ImportError):
        if socks := [name for name, url in proxies.items() if url.lower().startswith("socks")]:
            return f"A SOCKS proxy is set in {' and '.join(socks)}. Unset it, or install httpx2[socks]."
    elif invalid := [name for name, url in proxies.items() if not _is_proxy_url(url)]:
        return f"The proxy URL in {' and '.join(invalid)} is not valid. Write it as http://HOST:PORT."
    return "Check the proxy and certificate settings."


def _proxies() -> dict[str, str]:
    given = {name: url for name, url in os.environ.items() if url and name.lower() in _PROXY_VARIABLES}
    return {name: url if "://" in url else f"http://{url}" for name, url in given.items()}


def _has_impossible_port(url: str) -> bool:
    try:
        return not 0 <= (httpx2.URL(url).port or 0) <= 65535
    except httpx2.InvalidURL:
        return False


def _is_proxy_url(url: str) -> bool:
    try:
        httpx2.Proxy(url)
    except (httpx2.InvalidURL, ValueError):
        return False
    return not _has_impossible_port(url)
