"""One request and its reply, within a deadline and a size."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context

import httpx2

from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.flow import Send, T
from skillgen_runtime.common.media import is_event_stream, kind_of

CUT = "skillgen.cut"
"""The extension that says why a reply is not whole: "size" or "time"."""

_MAX_CONNECT = 10
_MAX_EVENT_BYTES = 2_000_000
_MIN_SECONDS = 0.001
_CLOSED = "The HTTP client has been closed, so nothing was sent."


class Deadline(float):
    """A timeout that our own sockets read as a moment on the monotonic clock. To any other, it is the seconds left."""

    __slots__ = ("moment",)
    moment: float


def in_thread(function: Callable[[], T]) -> Future[T]:
    """Runs a function in a thread that can be left behind at the deadline, and does not keep the process alive."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(function())
        except Exception as error:  # noqa: BLE001
            future.set_exception(error)

    threading.Thread(target=copy_context().run, args=(run,), daemon=True).start()
    return future


class _PlainReply(httpx2.Response):
    """A reply whose content came unencoded, and so is read past httpx2's decoders."""

    content = b""

    def __init__(self, unread: httpx2.Response) -> None:
        assert isinstance(unread.stream, httpx2.SyncByteStream)
        self.content = b"".join(unread.stream)
        super().__init__(unread.status_code, stream=httpx2.ByteStream(self.content), request=unread.request)
        self.headers = unread.headers


class RoundTrip:
    """Sends a request once, and gives the reply with its content read, or the error."""

    def __init__(self, send: Send) -> None:
        self._send, self._request = send, send.request
        self._response: httpx2.Response | None = None
        self._whole: httpx2.Response | None = None
        self._chunks: list[bytes] = []
        self._room, self._cut = send.max_bytes, ""

    def run(self, client: httpx2.Client, *, is_direct: bool) -> httpx2.Response | Exception:
        """A direct client's sockets keep to the deadline. Any other client runs in a thread that can be left behind."""
        if client.is_closed:
            return Refusal("NOT_CONFIGURED", _CLOSED)
        if (left := self._prepare(client)) < _MIN_SECONDS:
            return httpx2.PoolTimeout("no time was left")
        try:
            self._read(client) if is_direct else in_thread(lambda: self._read(client)).result(left)
        except Exception as error:  # noqa: BLE001 - the host's client may raise anything
            return self._finish(error)
        return self._whole or self._finish(None)

    async def arun(self, client: httpx2.Client | httpx2.AsyncClient) -> httpx2.Response | Exception:
        import asyncio

        if client.is_closed:
            return Refusal("NOT_CONFIGURED", _CLOSED)
        if (left := self._prepare(client)) < _MIN_SECONDS:
            return httpx2.PoolTimeout("no time was left")
        try:
            async with asyncio.timeout(left):
                if isinstance(client, httpx2.AsyncClient):
                    await self._aread(client)
                else:
                    await asyncio.wrap_future(in_thread(lambda: self._read(client)))
        except Exception as error:  # noqa: BLE001
            return self._finish(error)
        return self._whole or self._finish(None)

    def _prepare(self, client: httpx2.Client | httpx2.AsyncClient) -> float:
        """Connecting gives up well before the deadline, since only then is it known that nothing was sent."""
        left = self._send.deadline - time.monotonic()
        connect, until = min(_MAX_CONNECT, left * 0.45), Deadline(left)
        until.moment = self._send.deadline
        self._request.extensions["timeout"] = {"connect": connect, "pool": connect, "read": until, "write": until}
        if self._send.client:
            for name, value in client.headers.items():
                self._request.headers.setdefault(name, value)
        return left

    def _read(self, client: httpx2.Client) -> None:
        response = client.send(self._request, stream=True, follow_redirects=False)
        try:
            if self._is_plain(response):
                self._whole = response if response.is_stream_consumed else _PlainReply(response)
            elif self._begin(response):
                all(map(self._take, response.iter_bytes()))
        finally:
            response.close()

    async def _aread(self, client: httpx2.AsyncClient) -> None:
        response = await client.send(self._request, stream=True, follow_redirects=False)
        try:
            if self._is_plain(response):
                await response.aread()
                self._whole = response
            elif self._begin(response):
                async for chunk in response.aiter_bytes():
                    if not self._take(chunk):
                        break
        finally:
            await response.aclose()

    def _is_plain(self, response: httpx2.Response) -> bool:
        """A success whose size is known and allowed can be read in one go."""
        if response.status_code >= 300 or self._send.client:
            return False
        length = b""
        for name, value in response.headers.raw:
            name = name.lower()
            if name in (b"content-encoding", b"transfer-encoding") or (
                name == b"content-type" and kind_of(value.decode("latin-1")) != "json"
            ):
                return False
            length = value if name == b"content-length" else length
        return length.isdigit() and int(length[:20]) <= self._room

    def _begin(self, response: httpx2.Response) -> bool:
        self._response, length = response, response.headers.get("Content-Length", "")
        if is_event_stream(response.headers.get("Content-Type", "")):
            self._room = min(self._room, _MAX_EVENT_BYTES)
        elif length.isdecimal() and int(length[:20]) > self._room and self._request.method != "HEAD":
            self._cut = "size"
        return not self._cut

    def _take(self, chunk: bytes) -> bool:
        """httpx2 decompresses a megabyte at a time, so a small reply cannot swell past the limit unseen."""
        self._chunks.append(chunk[: self._room])
        self._room -= len(chunk)
        self._cut = "size" if self._room < 0 else "time" if time.monotonic() > self._send.deadline else ""
        return not self._cut

    def _finish(self, error: Exception | None) -> httpx2.Response | Exception:
        """A stream keeps what came in time, and an error status holds whatever became of its content."""
        response = self._response
        late = isinstance(error, TimeoutError | httpx2.ReadTimeout) or self._cut == "time"
        if late:
            error = httpx2.ReadTimeout("the deadline passed")
        elif error and not isinstance(error, httpx2.RequestError):
            error = httpx2.TransportError(type(error).__name__)
        if response is None:
            assert error
            return error
        content_type = response.headers.get("Content-Type", "")
        streams = is_event_stream(content_type) or (late and kind_of(content_type) == "lines")
        if error and response.is_success and not (late and streams):
            return error
        cut = "time" if error else self._cut
        whole = httpx2.Response(
            response.status_code,
            content=b"" if cut and not streams else b"".join(self._chunks[:]),
            request=self._request,
            extensions={CUT: cut},
        )
        whole.headers, whole.next_request = response.headers, response.next_request
        return whole
