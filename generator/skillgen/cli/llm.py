"""The options that name a language model."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillgen.cli.output import refuse

if TYPE_CHECKING:
    from skillgen_runtime import LanguageModel

_PANEL = "Language model"
LlmOption = Annotated[
    str | None,
    typer.Option(
        metavar="MODEL",
        help="openai/NAME, anthropic/NAME or gemini/NAME; or replay/FILE for the replies in an --llm-log.",
        rich_help_panel=_PANEL,
    ),
]
LlmUrlOption = Annotated[
    str | None,
    typer.Option(
        metavar="URL", help="A server to use instead of the provider's; needs no key.", rich_help_panel=_PANEL
    ),
]
LlmLogOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Add each reply to this file.", rich_help_panel=_PANEL)
]
BudgetOption = Annotated[
    int | None, typer.Option(min=0, metavar="TOKENS", help="Stop before spending more.", rich_help_panel=_PANEL)
]


def language_model(
    name: str | None, url: str | None, log: Path | None = None, budget: int | None = None
) -> "LanguageModel | None":
    """Raises ModelError, which `loading()` turns into exit 2."""
    if name is None:
        if url or log or budget is not None:
            refuse("error: Name the model too, as in --llm openai/NAME.")
        return None
    from skillgen_runtime import LanguageModel

    return LanguageModel(name, url=url, log=log, budget=budget)
