"""Running an MCP server as a process of its own."""

import asyncio
import os
import re
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from mcp.server import Server

from skillgen_runtime import LoadError
from skillgen_runtime.agents.mcp.digits import stdio_server
from skillgen_runtime.agents.mcp.http import Issuer, SharedToken
from skillgen_runtime.common.urls import is_web_address


def read_grants(file: Path) -> dict[str, list[str]]:
    from skillgen.spec.load import read_file
    from skillgen.spec.parse import parse, text_of

    found = parse(text := text_of(read_file(file, str(file)), str(file)), str(file))
    if not (isinstance(found, dict) and all(isinstance(grants, list | str) for grants in found.values())):
        raise LoadError(f"{file} must give each user a list of grants, like `u-7: ['order:*']`.")
    for user in (user for user in found if re.fullmatch(r"-?[0-9.]+", user)):  # unquoted, 007 is the user 7
        if not re.search(rf"""(?<![\w.+]){re.escape(user)}["']?\s*:""", text):
            raise LoadError(f"{file} has a user's id that YAML reads as the number {user}. Put it in quotes.")
    return found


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


def serve_http(app: Any, host: str, port: int, announce: Callable[[str], None]) -> None:
    import uvicorn

    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise LoadError(f"Cannot listen on {host} port {port}: {getattr(error, 'strerror', error)}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    announce(f"Serving MCP at http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/mcp")
    uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=30)).run([listener])
