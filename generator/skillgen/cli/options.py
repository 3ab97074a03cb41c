"""The arguments and options that several commands take."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from skillgen_runtime.cli import options as shared

completing, installed_folder = shared.completing, shared.installed_folder
Namespaces = shared.Namespaces
ReadOnly = shared.ReadOnly
State = shared.State
User = shared.User
Context = shared.Context
Timeout = shared.Timeout
Trace = shared.Trace
Files = shared.Files
Embedder = shared.Embedder

PACKAGE_HELP = "A generated package's folder, or an installed one's import name."
PackageFolder = Annotated[Path, typer.Argument(metavar="PKG", help=PACKAGE_HELP, callback=installed_folder)]
WritablePackage = Annotated[Path, typer.Argument(metavar="PKG", help="A generated package's folder.")]
SkillName = Annotated[
    str, typer.Argument(metavar="SKILL", help="A name from `skillgen list`.", autocompletion=completing("name"))
]
Skill = Annotated[
    list[str] | None,
    typer.Option(metavar="SKILL", help="Only this skill. Repeatable.", autocompletion=completing("name")),
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
AlwaysJson = Annotated[bool, typer.Option("--json", hidden=True)]  # taken where the result is JSON anyway
Verbose = Annotated[bool, typer.Option("--verbose", help="Show every warning.")]

Include = Annotated[
    list[str] | None,
    typer.Option(
        metavar="PATTERN",
        help="Only operations with this tag, path, method or operationId. Repeatable; * is a wildcard.",
    ),
]
Exclude = Annotated[list[str] | None, typer.Option(metavar="PATTERN", help="Leave out what matches, as in --include.")]
FollowRemoteRefs = Annotated[
    bool, typer.Option("--follow-remote-refs", help="Follow references to absolute paths and other hosts.")
]

ForModel = Annotated[bool, typer.Option("--for-model", help="Print what a model would be sent.")]
BaseUrl = Annotated[str | None, typer.Option(metavar="URL", help="The API's address, instead of the document's.")]

_llm_option = partial(typer.Option, rich_help_panel="Language model")
_MODELS = "openai/NAME, anthropic/NAME or gemini/NAME; or replay/FILE for the replies in an --llm-log."
Llm = Annotated[str | None, _llm_option(metavar="MODEL", help=_MODELS)]
LlmUrl = Annotated[
    str | None, _llm_option(metavar="URL", help="A server to use instead of the provider's; needs no key.")
]
LlmLog = Annotated[Path | None, _llm_option(metavar="FILE", help="Add each reply to this file.")]
Budget = Annotated[int | None, _llm_option(min=0, metavar="TOKENS", help="Stop before spending more.")]
Jobs = Annotated[int, _llm_option(min=1, max=64, help="The most calls at a time.")]
