"""Keeping secrets out of the HTTP library's own log records."""

import logging
import re
from urllib.parse import unquote

import httpx2

from skillgen_runtime.common.redaction import MASK
from skillgen_runtime.contract.view.masking import is_secret_name

secret_parameters: set[str] = set()
"""The query parameters in which a credential has been sent."""

secret_segments: set[int] = set()
"""The hash of each credential that has been sent as a segment of a path."""

_CONNECTION_LOGGERS = ("connection", "http11", "http2", "proxy", "socks")
_BYTES = r"""b(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_HEADER = re.compile(rf"(\({_BYTES}, ){_BYTES}\)")


def _mask_url(record: logging.LogRecord) -> bool:
    """httpx2 logs each URL, and a credential may be in its path, in its query or before its host."""

    def masked(url: httpx2.URL) -> httpx2.URL:
        if secret_segments:
            segments = url.raw_path.decode().partition("?")[0].split("/")
            url = url.copy_with(path="/".join(MASK if hash(unquote(s)) in secret_segments else s for s in segments))
        for name in set(url.params):
            url = url.copy_set_param(name, MASK) if name in secret_parameters or is_secret_name(name) else url
        return url.copy_with(username=MASK, password="") if url.userinfo else url

    if isinstance(record.args, tuple):
        record.args = tuple(masked(arg) if isinstance(arg, httpx2.URL) else arg for arg in record.args)
    return True


def _mask_raw_text(record: logging.LogRecord) -> bool:
    """At DEBUG, httpcore2 logs a reply's headers, a proxy's login, and errors that quote what was received.

    Any header may hold a cookie or a token, so only their names are kept.
    """
    message = record.getMessage()
    step, failed, error = message.partition(".failed exception=")
    if failed:
        message = step + failed + error.partition("(")[0]
    record.msg, record.args = re.sub(r"auth=\(.*", f"auth={MASK}", _HEADER.sub(rf"\1{MASK})", message)), ()
    return True


logging.getLogger("httpx2").addFilter(_mask_url)
for _name in _CONNECTION_LOGGERS:  # a logger's filter does not see its children's records
    logging.getLogger(f"httpcore2.{_name}").addFilter(_mask_raw_text)
