"""The commands that put skills before agents: `serve`, `export` and `canary`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import skillgen_runtime
from skillgen.cli import options
from skillgen.cli.errors import refuse, refusing, writing
from skillgen.cli.inputs import load_with_state, read_context
from skillgen.cli.output import note, print_result
from skillgen.tools.text import counted


def _http(text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="HTTP")


def _destructive_skills(text: str) -> Any:
    return typer.Option(help=f"{text} Repeatable.", autocompletion=options.completing("name", "destructive"))


def serve(
    packages: Annotated[list[Path], typer.Argument(metavar="PKG...", help="Generated packages' folders.")],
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
    base_url: Annotated[list[str] | None, typer.Option(help="URL, or NAME=URL for each of several packages.")] = None,
    user: options.User = None,
    permissions: Annotated[Path | None, typer.Option(help="A YAML file of each user's grants.")] = None,
    context: options.Context = None,
    timeout: options.Timeout = 30,
    state: options.State = None,
    allow_files: options.Files = None,
    embedder: options.Embedder = None,
    trace: options.Trace = None,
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
    from skillgen.tools import serving
    from skillgen_runtime.agents.mcp.http import application
    from skillgen_runtime.agents.mcp.server import server

    settings: dict[str, Any] = {"read_only": read_only, "context": read_context(context)}
    settings |= {"timeout": timeout, "embedder": embedder, "trace": trace, "canary": canary or ()}
    settings |= {"base_url": _base_urls(base_url or []), "allow_files": allow_files or ()}
    grants = permissions and serving.read_grants(permissions)
    with redirect_stdout(sys.stderr):  # a hand-written skill may print as it loads
        skills = load_with_state(*packages, state=state, permissions=grants, **settings)
        with refusing(ValueError):
            served = server(
                skills,
                mode=mode,
                namespaces=namespaces or None,
                allow=allow or (),
                skip_confirmation=skip_confirmation or (),
                user=user,
            )
            if http := http or host is not None or port is not None:
                host, auth = host or "127.0.0.1", serving.authentication(issuer, jwks_url, resource)
                app = application(served, host, auth, allow_origin or (), stateless=stateless)
            elif issuer or jwks_url or resource or allow_origin or stateless:
                refuse("The HTTP options need --http.")
    with skills:
        if http:
            serving.serve_http(app, str(host), 8000 if port is None else port, note)
        else:
            serving.serve_stdio(served, note)


def _base_urls(given: list[str]) -> str | dict[str, str] | None:
    if len(given) == 1 and "=" not in given[0].partition("://")[0]:
        return given[0]
    return {name: url for name, _, url in (one.partition("=") for one in given)} or None


def export(
    package: options.PackageFolder,
    target: Annotated[
        Literal["openai", "openai-responses", "anthropic", "gemini", "gemini-interactions", "agent-skills"],
        typer.Option("--format"),
    ],
    strict: Annotated[bool, typer.Option("--strict", help="For OpenAI's or Anthropic's strict mode.")] = False,
    out: Annotated[
        Path | None, typer.Option(help="A file; for agent-skills a folder, agent-skills by default.")
    ] = None,
    namespaces: options.Namespaces = None,
    read_only: options.ReadOnly = False,
    as_json: options.AlwaysJson = True,
) -> None:
    """Print the skills as a provider's tools, or write them as Agent Skills."""
    from skillgen_runtime.client.tools.formats import past_limits
    from skillgen_runtime.client.tools.toolbox import Toolbox
    from skillgen_runtime.common import jsonio

    with refusing(ValueError):
        toolbox = Toolbox.for_user(
            skillgen_runtime.load(package, read_only=read_only).dispatcher, None, namespaces or None
        )
    if not toolbox.tools:
        refuse("No skill is left to export.")
    if target == "agent-skills":
        from skillgen.tools.agent_skills import export_folders

        out = out or Path("agent-skills")
        typer.echo(f"Wrote {counted(export_folders(toolbox, package, out, whole=not namespaces), 'folder')} to {out}.")
        return
    tools = [tool.as_format(target, strict=strict) for tool in toolbox.tools.values()]
    for warning in past_limits(tools, target, strict=strict):
        note(f"warning: {warning}")
    text = "[\n" + ",\n".join(map(jsonio.dumps, tools)) + "\n]\n"
    if out is None:
        typer.echo(text, nl=False)
        return
    with writing(out):
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(text, encoding="utf-8")
    note(f"Wrote {counted(len(tools), 'tool')} to {out}.")


def canary(
    package: options.PackageFolder,
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The folder of its new version.")],
    share: Annotated[str | None, typer.Option(help="Of the users, like 5% or 0.05.")] = None,
    skill: options.Skill = None,
    all_skills: Annotated[bool, typer.Option("--all-skills", help="Undo --skill.")] = False,
    rollback: Annotated[bool, typer.Option("--rollback", help="Send everyone to the stable version.")] = False,
    guard: Annotated[bool | None, typer.Option("--guard/--no-guard", help="Roll back when clearly worse.")] = None,
    state: options.State = None,
    trace: options.Trace = None,
    as_json: options.Json = False,
) -> None:
    """Show or set a new version's share, for all that share the state. Exits 1 if the guard has rolled it back."""
    from skillgen.cli.views import skills as view

    if (rollback and share) or (skill and all_skills):
        refuse("Give --share or --rollback, and --skill or --all-skills, but not both.")
    fraction = 0.0 if rollback else None if share is None else _fraction(share.strip())
    with load_with_state(package, state=state, canary=new, trace=trace) as skills, refusing(ValueError):
        found = skills.canary(fraction, skills=[] if all_skills else skill or None, guard=guard)
    print_result(as_json, found.model_dump(), view.canary_lines(found))
    if found.share == 1 and found.guard:
        note("warning: At 100% the guard has nothing to compare the canary with.")
    if missed := rollback and not found.started:
        note(
            f"warning: Nothing was rolled back: {found.id} has never had a share in this state store. "
            "Check --state, and that NEW is what the servers loaded: a canary goes by its content."
        )
    raise typer.Exit(missed if rollback else bool(found.rolled_back))


def _fraction(share: str) -> float:
    if share == "1":
        refuse("--share 1 may mean 1% or 100%. Write one of those.")
    try:
        return float(share.removesuffix("%")) / (100 if share.endswith("%") else 1)
    except ValueError:
        refuse("--share must be like 5% or 0.05.")
