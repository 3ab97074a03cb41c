"""The arguments and options that several commands take."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import typer


def completing(key: str, effect: str = "") -> Callable[[typer.Context, str], list[str]]:
    """Shell completion from the catalogs of the packages typed so far. It runs none of their code."""

    def complete(context: typer.Context, incomplete: str) -> list[str]:
        from skillgen_runtime.client.package import Package
        from skillgen_runtime.common.errors import LoadError

        given, found = context.params, set[str]()
        # A line that ends in an option does not parse, and its arguments are then left in `args`.
        for folder in filter(None, (given.get("package"), given.get("new"), *(given.get("packages") or context.args))):
            with suppress(LoadError):
                entries = Package(os.path.expanduser(folder)).generated.values()
                found |= {entry[key] for entry in entries if effect in ("", entry["effect"])}
        return sorted(name for name in found if name.startswith(incomplete))

    return complete


PackageFolder = Annotated[Path, typer.Argument(metavar="PKG", help="A generated package's folder.")]
SkillName = Annotated[
    str, typer.Argument(metavar="SKILL", help="A name from `skillgen list`.", autocompletion=completing("name"))
]
Skill = Annotated[
    list[str] | None, typer.Option(help="Only this skill. Repeatable.", autocompletion=completing("name"))
]
Namespaces = Annotated[
    list[str] | None,
    typer.Option("--namespace", help="Only this namespace. Repeatable.", autocompletion=completing("namespace")),
]
ReadOnly = Annotated[bool, typer.Option("--read-only", help="Only the skills that change nothing.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
AlwaysJson = Annotated[bool, typer.Option("--json", hidden=True)]  # taken where the result is JSON anyway
Verbose = Annotated[bool, typer.Option("--verbose", help="Show every warning.")]

Include = Annotated[
    list[str] | None,
    typer.Option(help="Only operations with this tag, path, method or operationId. Repeatable; * is a wildcard."),
]
Exclude = Annotated[list[str] | None, typer.Option(help="Leave out what matches, as in --include.")]
FollowRemoteRefs = Annotated[
    bool, typer.Option("--follow-remote-refs", help="Follow references to absolute paths and other hosts.")
]

BaseUrl = Annotated[str | None, typer.Option(help="The API's address, instead of the document's.")]
State = Annotated[
    str | None, typer.Option(help="A SQLite file or a Redis URL. Default: SKILLGEN_STATE, or the user's own file.")
]
User = Annotated[str | None, typer.Option(help="On whose behalf.")]
Context = Annotated[list[str] | None, typer.Option(help="KEY=VALUE, for a pinned argument. Repeatable.")]
Timeout = Annotated[float, typer.Option(help="A call's deadline, in seconds.")]
Trace = Annotated[Path | None, typer.Option(help="Append a trace to this file. Default: SKILLGEN_TRACE.")]
Files = Annotated[
    list[Path] | None, typer.Option(help="A file or folder that arguments may upload by path. Repeatable.")
]
Embedder = Annotated[
    str | None, typer.Option(help="The embedding model: a name on Hugging Face, a folder, or `lexical` for none.")
]

_llm_option = partial(typer.Option, rich_help_panel="Language model")
_MODELS = "openai/NAME, anthropic/NAME or gemini/NAME; or replay/FILE for the replies in an --llm-log."
Llm = Annotated[str | None, _llm_option(metavar="MODEL", help=_MODELS)]
LlmUrl = Annotated[
    str | None, _llm_option(metavar="URL", help="A server to use instead of the provider's; needs no key.")
]
LlmLog = Annotated[Path | None, _llm_option(metavar="FILE", help="Add each reply to this file.")]
Budget = Annotated[int | None, _llm_option(min=0, metavar="TOKENS", help="Stop before spending more.")]
Jobs = Annotated[int, _llm_option(min=1, max=64, help="Calls at a time.")]
