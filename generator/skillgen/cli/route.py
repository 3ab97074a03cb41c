"""`skillgen route`."""

from typing import TYPE_CHECKING, Annotated

import typer

from skillgen.cli.calling import TraceOption
from skillgen.cli.llm import LlmLogOption, LlmOption, LlmUrlOption, language_model
from skillgen.cli.output import note, print_json, printable, refuse
from skillgen.cli.skills import Namespaces, PackageFolder, loading

if TYPE_CHECKING:
    from skillgen_runtime import Route

EmbedderOption = Annotated[
    str | None, typer.Option(help="The embedding model: a name on Hugging Face, a folder, or `lexical` for none.")
]


def route(
    package: PackageFolder,
    text: Annotated[str, typer.Argument(help="A request, as a user would say it.")],
    namespace: Namespaces = None,
    namespace_first: Annotated[
        bool, typer.Option("--namespace-first", help="Settle the namespace first, then pick within it.")
    ] = False,
    embedder: EmbedderOption = None,
    llm: LlmOption = None,
    llm_url: LlmUrlOption = None,
    llm_log: LlmLogOption = None,
    trace: TraceOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Pick the skill for a request, and say why. With --llm, fill in its arguments too. Exits 1 when no skill fits."""
    from skillgen_runtime import load

    with loading(), load(package, embedder=embedder, llm=language_model(llm, llm_url, llm_log), trace=trace) as skills:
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
    from skillgen_runtime.common import jsonio

    for warning in found.warnings if found.id else ():
        note(printable(f"warning: {warning}"))
    if found.match:
        either = f", or else {found.alternative.name}" if found.alternative else ""
        typer.secho(f"{found.match.name} ({found.match.effect}, in {found.namespace}){either}", bold=True)
        for arguments in found.calls:
            typer.echo(printable(f"{'So far' if found.missing else 'Call with'}: {jsonio.dumps(arguments)}"))
        for argument, names in found.match.suppliers.items():
            typer.echo(f"{argument} can come from {', '.join(names)}.")
    else:
        typer.secho("No skill fits.", bold=True)
    if found.confidence is not None:
        typer.echo(f"The model's confidence is {found.confidence_level} ({found.confidence:.2f}).")
    if found.user_message:
        typer.echo(printable(f"For the user: {found.user_message}"))
    if found.candidates:
        typer.echo("\nCandidates")
    width = max((len(match.name) for match in found.candidates), default=0)
    for match in found.candidates:
        typer.echo(printable(f"  {match.score:.2f}  {match.name:{width}}  {'; '.join(match.reasons)}"))
