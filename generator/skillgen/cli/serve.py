"""`skillgen serve`."""

import os
import re
import socket
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from skillgen.cli.calling import (
    ContextOption,
    FilesOption,
    StateOption,
    TimeoutOption,
    TraceOption,
    UserOption,
    own_files,
    pairs,
)
from skillgen.cli.export import ReadOnly
from skillgen.cli.output import note, refuse
from skillgen.cli.route import EmbedderOption
from skillgen.cli.skills import Namespaces, completing, loading

if TYPE_CHECKING:
    from mcp.server import Server

    from skillgen_runtime.agents.mcp.http import Issuer, SharedToken


def _http(text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="HTTP")


def serve(
    packages: Annotated[list[Path], typer.Argument(metavar="PKG...", help="Generated packages' folders.")],
    mode: Annotated[
        Literal["auto", "list", "search"], typer.Option(help="List each skill, or offer tools that search and call.")
    ] = "auto",
    read_only: ReadOnly = False,
    namespaces: Namespaces = None,
    allow: Annotated[
        list[str] | None,
        typer.Option(
            help="A destructive skill that a client which cannot ask may call. Repeatable.",
            autocompletion=completing("name", "destructive"),
        ),
    ] = None,
    skip_confirmation: Annotated[
        list[str] | None,
        typer.Option(
            help="A destructive skill that any client may call with nobody asked. Repeatable.",
            autocompletion=completing("name", "destructive"),
        ),
    ] = None,
    base_url: Annotated[list[str] | None, typer.Option(help="URL, or NAME=URL for each of several packages.")] = None,
    user: UserOption = None,
    permissions: Annotated[Path | None, typer.Option(help="A YAML file of each user's grants.")] = None,
    context: ContextOption = None,
    timeout: TimeoutOption = 30,
    state: StateOption = None,
    allow_files: FilesOption = None,
    embedder: EmbedderOption = None,
    trace: TraceOption = None,
    canary: Annotated[
        list[Path] | None, typer.Option(help="A new version of a package; see `skillgen canary`. Repeatable.")
    ] = None,
    http: Annotated[bool, _http("Serve Streamable HTTP at /mcp, instead of stdio.", "--http")] = False,
    host: Annotated[str | None, _http("Default: 127.0.0.1. Any but loopback needs authentication.")] = None,
    port: Annotated[int | None, _http("Default: 8000. 0 picks a free one.")] = None,
    allow_origin: Annotated[list[str] | None, _http("A web origin whose requests are served. Repeatable.")] = None,
    issuer: Annotated[str | None, _http("Take JWTs from this OAuth server.")] = None,
    jwks_url: Annotated[str | None, _http("Where the issuer's keys are.")] = None,
    resource: Annotated[str | None, _http("This server's public URL, which must be the tokens' audience.")] = None,
    stateless: Annotated[bool, _http("Keep no sessions; a 2025 client then cannot confirm.", "--stateless")] = False,
) -> None:
    """Serve skills over MCP. With SKILLGEN_MCP_TOKEN set, HTTP clients must send it as their bearer token."""
    from skillgen_runtime import load
    from skillgen_runtime.agents.mcp.http import application
    from skillgen_runtime.agents.mcp.server import server

    options: dict[str, Any] = own_files(*packages) | ({"state": state} if state else {})
    options |= {"read_only": read_only, "context": pairs(context), "timeout": timeout, "allow_files": allow_files or ()}
    options |= {"embedder": embedder, "trace": trace, "canary": canary or ()}
    with loading(), redirect_stdout(sys.stderr):  # a hand-written skill may print as it loads
        skills = load(*packages, base_url=_addresses(base_url), permissions=_grants(permissions), **options)
        try:
            served = server(
                skills,
                mode=mode,
                namespaces=namespaces or None,
                allow=allow or (),
                skip_confirmation=skip_confirmation or (),
                user=user,
            )
            if http := http or host is not None or port is not None:
                host, auth = host or "127.0.0.1", _authentication(issuer, jwks_url, resource)
                app = application(served, host, auth, allow_origin or (), stateless=stateless)
            elif issuer or jwks_url or resource or allow_origin or stateless:
                refuse("error: The HTTP options need --http.")
        except ValueError as error:
            refuse(f"error: {error}")
    with skills:
        _listen(app, str(host), 8000 if port is None else port) if http else _on_stdio(served)


def _addresses(given: list[str] | None) -> str | dict[str, str] | None:
    if not given or (len(given) == 1 and "=" not in given[0].partition("://")[0]):
        return given[0] if given else None
    return {name: url for name, _, url in (one.partition("=") for one in given)}


def _grants(file: Path | None) -> dict[str, list[str]] | None:
    if file is None:
        return None
    from skillgen.spec.load import read_file
    from skillgen.spec.parse import parse, text_of

    found = parse(text := text_of(read_file(file, str(file)), str(file)), str(file))
    if not (isinstance(found, dict) and all(isinstance(grants, list | str) for grants in found.values())):
        refuse(f"error: {file} must give each user a list of grants, like `u-7: ['order:*']`.")
    for user in (user for user in found if re.fullmatch(r"-?[0-9.]+", user)):  # unquoted, 007 is the user 7
        if not re.search(rf"""(?<![\w.+]){re.escape(user)}["']?\s*:""", text):
            refuse(f"error: {file} has a user's id that YAML reads as the number {user}. Put it in quotes.")
    return found


def _authentication(issuer: str | None, jwks_url: str | None, resource: str | None) -> "SharedToken | Issuer | None":
    from skillgen_runtime.agents.mcp.http import Issuer, SharedToken
    from skillgen_runtime.common.urls import is_web_address

    if not (issuer or jwks_url or resource):
        return SharedToken(token) if (token := os.environ.get("SKILLGEN_MCP_TOKEN")) else None
    if not (issuer and jwks_url and resource and all(map(is_web_address, (issuer, jwks_url, resource)))):
        refuse("error: --issuer, --jwks-url and --resource go together, and each is a URL.")
    return Issuer(issuer, jwks_url, resource)


def _on_stdio(served: "Server[Any]") -> None:
    import asyncio
    import signal

    from skillgen_runtime.agents.mcp.digits import stdio_server

    async def run() -> None:
        async with stdio_server() as (reading, writing):
            with redirect_stdout(sys.stderr):
                await served.run(reading, writing, served.create_initialization_options())

    for number in (signal.SIGINT, signal.SIGTERM):  # a clean exit would wait for the thread that reads stdin
        signal.signal(number, signal.SIG_DFL)
    note("Serving MCP on stdio.")
    asyncio.run(run())


def _listen(app: Any, host: str, port: int) -> None:
    import uvicorn

    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        refuse(f"error: Cannot listen on {host} port {port}: {getattr(error, 'strerror', error)}.")
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    note(f"Serving MCP at http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/mcp")
    uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=30)).run([listener])
