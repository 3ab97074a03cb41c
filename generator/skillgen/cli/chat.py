"""`skillgen chat`."""

import sys
from typing import Annotated, Any

import typer

from skillgen.cli.calling import ContextOption, StateOption, TimeoutOption, TraceOption, UserOption, own_files, pairs
from skillgen.cli.llm import BudgetOption, LlmLogOption, LlmOption, LlmUrlOption, language_model
from skillgen.cli.output import note, printable, refuse
from skillgen.cli.route import EmbedderOption
from skillgen.cli.skills import PackageFolder, loading

_SETUP = ("UNAUTHENTICATED", "FORBIDDEN", "NOT_CONFIGURED", "UPSTREAM_UNAVAILABLE", "OUTCOME_UNKNOWN", "HANDLER_FAILED")


def chat(
    package: PackageFolder,
    llm: LlmOption = None,
    llm_url: LlmUrlOption = None,
    llm_log: LlmLogOption = None,
    budget: BudgetOption = None,
    base_url: Annotated[str | None, typer.Option(help="The API's address, instead of the document's.")] = None,
    user: UserOption = None,
    context: ContextOption = None,
    state: StateOption = None,
    trace: TraceOption = None,
    timeout: TimeoutOption = 30,
    embedder: EmbedderOption = None,
) -> None:
    """Try a package's skills in a conversation. The calls are real, and a destructive one is asked about first."""
    from skillgen_runtime import Conversation, ModelError, load
    from skillgen_runtime.common import jsonio

    def confirm(skill: str, arguments: Any) -> bool:
        return _ask(printable(f"Run {skill} with {jsonio.dumps(arguments)}? [y/N] ")).strip().lower() in ("y", "yes")

    with loading():
        model = language_model(llm, llm_url, llm_log, budget) or refuse("error: Name a model, as in --llm openai/NAME.")
        options: dict[str, Any] = own_files(package) | ({"state": state} if state else {})
        with load(
            package,
            base_url=base_url,
            llm=model,
            context=pairs(context),
            trace=trace,
            timeout=timeout,
            embedder=embedder,
            **options,
        ) as skills:
            talk = Conversation(skills, user=user)
            note(f"{len(skills):,} skills. End with Ctrl-D.")
            failed = False
            while line := _ask("> "):
                if not line.strip():
                    continue
                try:
                    turn = talk.turn(line.strip(), confirm=confirm)
                except ModelError as error:  # the conversation outlives one bad answer
                    note(printable(f"error: {error}"))
                    failed = True
                    continue
                for result in turn.results:
                    # Only the hint says what to set, and the reply never holds it.
                    advice = result.hint if result.error_code in _SETUP else ""
                    note(printable(f"[{turn.skill}: {result.error_code or 'success'}] {advice or ''}".strip()))
                for one in turn.contradictions:
                    note(printable(f"[The model's reply was not used. It said {one.claim!r}. {one.fact}]"))
                typer.echo("\n".join(map(printable, turn.reply.splitlines())))
    if failed:
        raise typer.Exit(2)


def _ask(prompt: str) -> str:
    typer.echo(prompt, nl=False, err=True)
    return sys.stdin.buffer.readline().decode(errors="replace")
