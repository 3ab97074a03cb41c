"""Running an MCP server as a process of its own."""

import asyncio
import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import Any

import uvicorn
from mcp.server import Server
from sse_starlette.sse import AppStatus
from starlette.types import ASGIApp, Receive, Scope, Send

from skillgen_runtime.agents.mcp.digits import stdio_server
from skillgen_runtime.agents.mcp.http import Issuer, SharedToken
from skillgen_runtime.common.errors import LoadError
from skillgen_runtime.common.urls import is_web_address

_MIN_GRACE_SECONDS, _REPLY_SECONDS = 30, 5
_POLL_SECONDS = 0.05


def authentication(issuer: str | None, jwks_url: str | None, resource: str | None) -> SharedToken | Issuer | None:
    if not (issuer or jwks_url or resource):
        return SharedToken(token) if (token := os.environ.get("SKILLGEN_MCP_TOKEN")) else None
    if not (issuer and jwks_url and resource and all(map(is_web_address, (issuer, jwks_url, resource)))):
        raise LoadError("--issuer, --jwks-url and --resource go together, and each is a URL.")
    return Issuer(issuer, jwks_url, resource)


def serve_stdio(served: Server[Any], announce: Callable[[str], None]) -> None:
    async def run() -> None:
        async with stdio_server() as (reading, writing):
            with redirect_stdout(sys.stderr):
                await served.run(reading, writing, served.create_initialization_options())

    for number in (signal.SIGINT, signal.SIGTERM):  # a clean exit would wait for the thread that reads stdin
        signal.signal(number, signal.SIG_DFL)
    announce("Serving MCP on stdio.")
    asyncio.run(run())


class _CountingApp:
    """Counts the POSTs under way, which is how calls arrive."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self.posts = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_post = scope.get("method") == "POST"
        self.posts += is_post
        try:
            await self._app(scope, receive, send)
        finally:
            self.posts -= is_post


class _DrainingServer(uvicorn.Server):
    """Ends event streams only after the last call, since a 2025 client gets its results through them."""

    def __init__(self, app: ASGIApp, grace: int) -> None:
        self._counter = _CountingApp(app)
        AppStatus.disable_automatic_graceful_drain()  # type: ignore[no-untyped-call]
        super().__init__(uvicorn.Config(self._counter, log_level="warning", timeout_graceful_shutdown=grace))

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        ending = asyncio.create_task(self._end_streams())
        await super().shutdown(sockets)
        ending.cancel()

    async def _end_streams(self) -> None:
        while self._counter.posts:
            await asyncio.sleep(_POLL_SECONDS)
        AppStatus.should_exit = True


def serve_http(app: ASGIApp, host: str, port: int, timeout: float, announce: Callable[[str], None]) -> None:
    """Serves until SIGTERM or SIGINT, and then finishes the calls under way. `timeout` is a call's deadline."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise LoadError(f"Cannot listen on {host} port {port}: {getattr(error, 'strerror', error)}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    server = _DrainingServer(app, int(max(timeout, _MIN_GRACE_SECONDS)) + _REPLY_SECONDS)
    signal.signal(signal.SIGTERM, server.handle_exit)  # uvicorn raises the signal again when it is done
    announce(f"Serving MCP at http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/mcp")
    server.run([listener])
