"""Making an HTTP client, and saying which proxy or certificate setting keeps it from working."""

import os
import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar
from urllib.request import getproxies

import httpx2

from skillgen_runtime.common.errors import Refusal

Client = TypeVar("Client", httpx2.Client, httpx2.AsyncClient)
_PROXY_VARIABLES = ("all_proxy", "https_proxy", "http_proxy")
_TLS_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "SSLKEYLOGFILE")
# OpenSSL's codes for the faults that trusting an authority does not mend.
_OUT_OF_DATE, _WRONG_NAME = (9, 10), (62, 64)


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


def tls_advice(error: BaseException, url: httpx2.URL, *, own_client: bool) -> str | None:
    """What to mend, if the error is a TLS failure that another try would meet again."""
    import ssl

    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLError):
        cause = cause.__cause__ or cause.__context__
    host, reason = url.netloc.decode(), getattr(cause, "reason", None) or ""
    if reason in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE") and isinstance(error, httpx2.ConnectError):
        return f"{host} does not speak TLS, so nothing was sent. Check the URL's scheme and port."
    if re.search("ALERT_.*(CERTIFICATE|UNKNOWN_CA)", reason):
        return f"{host} wants a client certificate that it trusts. Give load an http_client that has one."
    if not isinstance(cause, ssl.SSLCertVerificationError):
        return None
    code = getattr(cause, "verify_code", None)
    if code in _OUT_OF_DATE:
        remedy = "Its owner must renew it, unless this machine's clock is wrong."
    elif code in _WRONG_NAME:
        remedy = "Use a host name that the certificate lists."
    elif own_client:
        remedy = "To trust a private authority, make http_client with verify=ssl.create_default_context(cafile=...)."
    else:
        remedy = "To trust a private authority, set SSL_CERT_FILE to its PEM file and start the program again."
    fault = getattr(cause, "verify_message", "not trusted").rstrip(".")
    return f"The TLS certificate of {host} was refused ({fault}), so nothing was sent. {remedy}"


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
