"""The `serve` command. It raises LoadError for bad usage, and imports what it needs only when it runs."""

import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from skillgen_runtime.cli import options
from skillgen_runtime.cli.inputs import load_with_state, read_context, read_grants
from skillgen_runtime.common.errors import LoadError


def _http(text: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="HTTP", **settings)


def _destructive_skills(text: str) -> Any:
    return typer.Option(
        metavar="SKILL", help=f"{text} Repeatable.", autocompletion=options.completing("name", "destructive")
    )


def serve(
    packages: Annotated[list[Path], typer.Argument(metavar="PKG...", help="Packages' folders or import names.")],
    mode: Annotated[
        Literal["auto", "list", "search", "code"],
        typer.Option(help="List each skill, or let the model search and then make a call or run a script."),
    ] = "auto",
    read_only: options.ReadOnly = False,
    namespaces: options.Namespaces = None,
    allow: Annotated[
        list[str] | None, _destructive_skills("A destructive skill that a client which cannot ask may call.")
    ] = None,
    skip_confirmation: Annotated[
        list[str] | None, _destructive_skills("A destructive skill that any client may call with nobody asked.")
    ] = None,
    base_url: Annotated[
        list[str] | None,
        typer.Option(metavar="URL", help="The API's address, or NAME=URL for each of several packages."),
    ] = None,
    user: options.User = None,
    permissions: Annotated[Path | None, typer.Option(metavar="FILE", help="A YAML file of each user's grants.")] = None,
    context: options.Context = None,
    timeout: options.Timeout = 30,
    state: options.State = None,
    allow_files: options.Files = None,
    embedder: options.Embedder = None,
    trace: options.Trace = None,
    canary: Annotated[
        list[Path] | None,
        typer.Option(metavar="PKG", help="A new version of a package; see `skillgen canary`. Repeatable."),
    ] = None,
    http: Annotated[bool, _http("Serve Streamable HTTP at /mcp, instead of stdio.", "--http")] = False,
    host: Annotated[str | None, _http("Default: 127.0.0.1. Any but loopback needs authentication.")] = None,
    port: Annotated[int | None, _http("Default: 8000. 0 picks a free one.", min=0, max=65535)] = None,
    allow_origin: Annotated[
        list[str] | None, _http("A web origin whose requests are served. Repeatable.", metavar="URL")
    ] = None,
    issuer: Annotated[str | None, _http("Take JWTs from this OAuth server.", metavar="URL")] = None,
    jwks_url: Annotated[str | None, _http("Where the issuer's keys are.", metavar="URL")] = None,
    resource: Annotated[
        str | None, _http("This server's public URL, which must be the tokens' audience.", metavar="URL")
    ] = None,
    stateless: Annotated[bool, _http("Keep no sessions; a 2025 client then cannot confirm.", "--stateless")] = False,
) -> None:
    """Serve skills over MCP. With SKILLGEN_MCP_TOKEN set, HTTP clients must send it as their bearer token."""
    from skillgen_runtime.agents.mcp import running
    from skillgen_runtime.agents.mcp.http import application
    from skillgen_runtime.agents.mcp.server import server

    settings: dict[str, Any] = {"read_only": read_only, "context": read_context(context)}
    settings |= {"timeout": timeout, "embedder": embedder, "trace": trace, "canary": canary or ()}
    settings |= {"base_url": _base_urls(base_url or []), "allow_files": allow_files or ()}
    grants = permissions and read_grants(permissions)
    with redirect_stdout(sys.stderr):  # a hand-written skill may print as it loads
        skills = load_with_state(*packages, state=state, permissions=grants, **settings)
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
                host, auth = host or "127.0.0.1", running.authentication(issuer, jwks_url, resource)
                app = application(served, host, auth, allow_origin or (), stateless=stateless)
            elif issuer or jwks_url or resource or allow_origin or stateless:
                raise LoadError("The HTTP options need --http.")
        except ValueError as error:
            raise LoadError(str(error)) from None
    note = partial(typer.echo, err=True)
    with skills:
        if http:
            running.serve_http(app, str(host), 8000 if port is None else port, timeout, note)
        else:
            running.serve_stdio(served, note)


def _base_urls(given: list[str]) -> str | dict[str, str] | None:
    if len(given) == 1 and "=" not in given[0].partition("://")[0]:
        return given[0]
    return {name: url for name, _, url in (one.partition("=") for one in given)} or None
