"""`skillgen canary`."""

from pathlib import Path
from typing import Annotated

import typer

from skillgen.cli.calling import StateOption, TraceOption, opened
from skillgen.cli.output import note, print_json, printable, refuse
from skillgen.cli.skills import PackageFolder, SkillOption


def canary(
    package: PackageFolder,
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The folder of its new version.")],
    share: Annotated[str | None, typer.Option(help="Of the users, like 5% or 0.05.")] = None,
    skill: SkillOption = None,
    all_skills: Annotated[bool, typer.Option("--all-skills", help="Undo --skill.")] = False,
    rollback: Annotated[bool, typer.Option("--rollback", help="Send everyone to the stable version.")] = False,
    guard: Annotated[bool | None, typer.Option("--guard/--no-guard", help="Roll back when clearly worse.")] = None,
    state: StateOption = None,
    trace: TraceOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Show or set a new version's share, for all that share the state. Exits 1 if the guard has rolled it back."""
    if (rollback and share) or (skill and all_skills):
        refuse("error: Give --share or --rollback, and --skill or --all-skills, but not both.")
    fraction = 0.0 if rollback else None if share is None else _fraction(share.strip())
    with opened(package, state, canary=new, trace=trace) as skills:
        try:
            found = skills.canary(fraction, skills=[] if all_skills else skill or None, guard=guard)
        except ValueError as error:
            refuse(f"error: {error}")
    if as_json:
        print_json(found.model_dump())
    else:
        scope = f", for {', '.join(found.skills)}" if found.skills else ""
        typer.echo(
            f"{found.id} has {found.share * 100:g}% of users{scope}. The guard is {'on' if found.guard else 'off'}."
        )
        typer.echo(f"  stable  {found.stable_failures:,} of {found.stable_calls:,} calls failed")
        typer.echo(f"  canary  {found.canary_failures:,} of {found.canary_calls:,} calls failed")
        if found.rolled_back:
            typer.echo(printable(f"The guard rolled it back: {found.rolled_back}"))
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
        refuse("error: --share 1 may mean 1% or 100%. Write one of those.")
    try:
        return float(share.removesuffix("%")) / (100 if share.endswith("%") else 1)
    except ValueError:
        refuse("error: --share must be like 5% or 0.05.")
