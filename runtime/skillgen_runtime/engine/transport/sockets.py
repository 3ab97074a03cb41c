"""A blocking HTTP client whose sockets keep to a deadline. An httpx2 timeout bounds each read, and not their sum."""

import logging
import time
from collections.abc import Iterator
from typing import Any

import httpcore2
import httpx2

from skillgen_runtime.engine.transport.exchange import Deadline, in_thread

_WRITE_BYTES, _AN_INSTANT = 16_384, 1e-6
# httpcore2's errors, each of which has a namesake in httpx2.
_ERRORS = (
    httpcore2.TimeoutException,
    httpcore2.NetworkError,
    httpcore2.ProtocolError,
    httpcore2.UnsupportedProtocol,
)
_HTTPX_LOG = logging.getLogger("httpx2")


class DirectClient(httpx2.Client):
    """Connects through no proxy, to URLs of one scheme. Only for `https` does it read the certificates."""

    def __init__(self, scheme: str, limits: httpx2.Limits) -> None:
        self._direct = _DeadlineTransport(scheme, limits)
        super().__init__(transport=self._direct)

    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        """Streams the reply. With no hooks, auth or mounts to apply, most requests can go straight to the transport."""
        if request.url.userinfo or _HTTPX_LOG.isEnabledFor(logging.INFO):
            return super().send(request, **options)
        response = self._direct.handle_request(request)
        if not 300 <= response.status_code < 400:
            return response
        # Only a client works out where a redirect leads.
        return httpx2.Client(transport=httpx2.MockTransport(lambda _: response)).send(request, **options)


class _DeadlineTransport(httpx2.BaseTransport):
    """httpx2's own transport takes no network backend."""

    def __init__(self, scheme: str, limits: httpx2.Limits) -> None:
        self._pool = httpcore2.ConnectionPool(
            ssl_context=httpx2.create_ssl_context() if scheme == "https" else None,
            max_connections=limits.max_connections,
            max_keepalive_connections=limits.max_keepalive_connections,
            keepalive_expiry=limits.keepalive_expiry,
            network_backend=_Backend(),
        )

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        url = request.url
        outgoing = httpcore2.Request(
            request.method,
            httpcore2.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path),
            headers=request.headers.raw,
            content=request.content,
            extensions=request.extensions,
        )
        try:
            reply = self._pool.handle_request(outgoing)
        except _ERRORS as error:
            raise _translated(error) from error
        return httpx2.Response(
            reply.status,
            headers=reply.headers,
            stream=_ReplyStream(reply),
            request=request,
            extensions=reply.extensions,
        )

    def close(self) -> None:
        self._pool.close()


def _translated(error: Exception) -> Exception:
    kind: type[Exception] = getattr(httpx2, type(error).__name__, httpx2.TransportError)
    return kind(str(error))


class _ReplyStream(httpx2.SyncByteStream):
    def __init__(self, reply: httpcore2.Response) -> None:
        self._reply = reply

    def __iter__(self) -> Iterator[bytes]:
        try:
            yield from self._reply.iter_stream()
        except _ERRORS as error:
            raise _translated(error) from error

    def close(self) -> None:
        self._reply.close()


def _left(timeout: float | None) -> float | None:
    return max(timeout.moment - time.monotonic(), _AN_INSTANT) if isinstance(timeout, Deadline) else timeout


class _Stream(httpcore2.NetworkStream):
    def __init__(self, inner: httpcore2.NetworkStream) -> None:
        self._inner = inner

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        if (left := _left(timeout)) == _AN_INSTANT:  # what never stops coming would never time out
            raise httpcore2.ReadTimeout("the deadline passed")
        return self._inner.read(max_bytes, left)

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        for start in range(0, len(buffer), _WRITE_BYTES):
            self._inner.write(buffer[start : start + _WRITE_BYTES], _left(timeout))

    def start_tls(self, *given: Any, **named: Any) -> "_Stream":
        return _Stream(self._inner.start_tls(*given, **named))

    def get_extra_info(self, info: str) -> Any:
        return self._inner.get_extra_info(info)

    def close(self) -> None:
        self._inner.close()


class _Backend(httpcore2.SyncBackend):
    def connect_tcp(self, host: str, port: int, timeout: float | None = None, *given: Any, **named: Any) -> _Stream:
        """Connects in a thread, since no timeout bounds the lookup of a name."""
        connect = super().connect_tcp
        try:
            return _Stream(in_thread(lambda: connect(host, port, timeout, *given, **named)).result(timeout))
        except TimeoutError:
            raise httpcore2.ConnectTimeout("no connection in time") from None
