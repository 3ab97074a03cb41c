"""The commands that put skills before agents: `export` and `canary`. `serve` is the runtime's."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import skillgen_runtime
from skillgen.cli import options
from skillgen.cli.errors import refuse, refusing, writing
from skillgen.cli.output import note, print_result
from skillgen.tools.text import counted
from skillgen_runtime.cli.inputs import load_with_state


def export(
    package: Annotated[Path, typer.Argument(metavar="PKG", help=options.PACKAGE_HELP)],  # exports name it as given
    target: Annotated[
        Literal["openai", "openai-responses", "anthropic", "gemini", "gemini-interactions", "agent-skills"],
        typer.Option("--format", help="Whose format to write."),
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
