"""`skillgen route`."""

from typing import TYPE_CHECKING, Annotated

import typer

from skillgen.cli.output import print_json, printable, refuse
from skillgen.cli.skills import PackageFolder, loading

if TYPE_CHECKING:
    from skillgen_runtime import Route

EmbedderOption = Annotated[
    str | None, typer.Option(help="The embedding model: a name on Hugging Face, a folder, or `lexical` for none.")
]


def route(
    package: PackageFolder,
    text: Annotated[str, typer.Argument(help="A request, as a user would say it.")],
    namespace: Annotated[list[str] | None, typer.Option(help="Only skills in this namespace. Repeatable.")] = None,
    namespace_first: Annotated[
        bool, typer.Option("--namespace-first", help="Settle the namespace first, then pick within it.")
    ] = False,
    embedder: EmbedderOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Pick the skill for a request, and say why. Exits 1 when no skill fits."""
    from skillgen_runtime import load

    with loading(), load(package, embedder=embedder) as skills:
        try:
            found = skills.route(text, namespaces=namespace, namespace_first=namespace_first)
        except ValueError as error:
            refuse(f"error: {error}")
    if as_json:
        print_json(found.model_dump())
    else:
        _show(found)
    raise typer.Exit(0 if found.match else 1)


def _show(found: "Route") -> None:
    if found.match:
        either = f", or else {found.alternative.name}" if found.alternative else ""
        typer.secho(f"{found.match.name} ({found.match.effect}, in {found.namespace}){either}", bold=True)
        for argument, names in found.match.suppliers.items():
            typer.echo(f"{argument} can come from {', '.join(names)}.")
    else:
        typer.secho("No skill fits.", bold=True)
    if found.user_message:
        typer.echo(f"For the user: {found.user_message}")
    if found.candidates:
        typer.echo("\nCandidates")
    width = max((len(match.name) for match in found.candidates), default=0)
    for match in found.candidates:
        typer.echo(printable(f"  {match.score:.2f}  {match.name:{width}}  {'; '.join(match.reasons)}"))
