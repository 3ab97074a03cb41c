"""The arguments and options that `serve` shares with other commands."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer


def installed_folder(package: Path) -> Path:
    """An argument's callback, which lets an import name stand for its package's folder."""
    from skillgen_runtime.client.installed import package_folder

    return package_folder(package)


def completing(key: str, effect: str = "") -> Callable[[typer.Context, str], list[str]]:
    """Shell completion from the catalogs of the packages typed so far. It runs none of their code."""

    def complete(context: typer.Context, incomplete: str) -> list[str]:
        from skillgen_runtime.client.package import Package
        from skillgen_runtime.common.errors import LoadError

        given, found = context.params, set[str]()
        # A line that ends in an option does not parse, and its arguments are then left in `args`.
        for folder in filter(None, (given.get("package"), given.get("new"), *(given.get("packages") or context.args))):
            with suppress(LoadError):
                entries = Package(installed_folder(Path(os.path.expanduser(folder)))).generated.values()
                found |= {entry[key] for entry in entries if effect in ("", entry["effect"])}
        return sorted(name for name in found if name.startswith(incomplete))

    return complete


Namespaces = Annotated[
    list[str] | None,
    typer.Option(
        "--namespace", metavar="NAME", help="Only this namespace. Repeatable.", autocompletion=completing("namespace")
    ),
]
ReadOnly = Annotated[bool, typer.Option("--read-only", help="Only the skills that change nothing.")]
State = Annotated[
    str | None,
    typer.Option(
        metavar="FILE|URL", help="A SQLite file or a Redis URL. Default: SKILLGEN_STATE, or the user's own file."
    ),
]
User = Annotated[str | None, typer.Option(metavar="ID", help="The user on whose behalf calls are made.")]
Context = Annotated[
    list[str] | None, typer.Option(metavar="KEY=VALUE", help="A value for a pinned argument. Repeatable.")
]
Timeout = Annotated[float, typer.Option(metavar="SECONDS", help="Each call's deadline.")]
Trace = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Append a trace to this file. Default: SKILLGEN_TRACE.")
]
Files = Annotated[
    list[Path] | None,
    typer.Option(metavar="PATH", help="A file or folder that arguments may upload by path. Repeatable."),
]
Embedder = Annotated[
    str | None,
    typer.Option(metavar="MODEL", help="The embedding model: a name on Hugging Face, a folder, or `lexical` for none."),
]
