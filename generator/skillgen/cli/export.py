"""`skillgen export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from skillgen.cli.output import AlwaysJson, counted, note, refuse
from skillgen.cli.skills import Namespaces, PackageFolder, loading

ReadOnly = Annotated[bool, typer.Option("--read-only", help="Only the skills that change nothing.")]


def export(
    package: PackageFolder,
    target: Annotated[
        Literal["openai", "openai-responses", "anthropic", "gemini", "agent-skills"], typer.Option("--format")
    ],
    strict: Annotated[bool, typer.Option("--strict", help="For OpenAI's or Anthropic's strict mode.")] = False,
    out: Annotated[
        Path | None, typer.Option(help="A file; for agent-skills a folder, agent-skills by default.")
    ] = None,
    namespaces: Namespaces = None,
    read_only: ReadOnly = False,
    as_json: AlwaysJson = True,
) -> None:
    """Print the skills as a provider's tools, or write them as Agent Skills."""
    from skillgen_runtime import load
    from skillgen_runtime.client.tools.formats import past_limits
    from skillgen_runtime.client.tools.toolbox import Toolbox
    from skillgen_runtime.common import jsonio

    with loading():
        try:
            toolbox = Toolbox(load(package, read_only=read_only), namespaces or None)
        except ValueError as error:
            refuse(f"error: {error}")
        if not toolbox.tools:
            refuse("error: No skill is left to export.")
        if target == "agent-skills":
            from skillgen.tools import agent_skills

            files, out = agent_skills.folders(toolbox, package), out or Path("agent-skills")
            agent_skills.write(files, out, next(iter(toolbox.tools.values())).card.package, whole=not namespaces)
            typer.echo(f"Wrote {counted(sum(name.endswith('/SKILL.md') for name in files), 'folder')} to {out}.")
            return
        tools = [tool.as_format(target, strict=strict) for tool in toolbox.tools.values()]
    for warning in past_limits(tools, target, strict=strict):
        note(f"warning: {warning}")
    text = "[\n" + ",\n".join(map(jsonio.dumps, tools)) + "\n]\n"
    if out is None:
        typer.echo(text, nl=False)
        return
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(text, encoding="utf-8")
    except OSError as error:
        refuse(f"error: {out} cannot be written: {error.strerror}.")
    note(f"Wrote {counted(len(tools), 'tool')} to {out}.")
