"""Results go to stdout, and everything else to stderr."""

from typing import Annotated, Any, NoReturn

import typer

JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
AlwaysJson = Annotated[bool, typer.Option("--json", hidden=True)]  # taken where the result is JSON anyway


def note(text: object) -> None:
    typer.echo(str(text), err=True)


def refuse(text: object) -> NoReturn:
    note("\n".join(map(printable, str(text).split("\n"))))
    raise typer.Exit(2)


def print_json(value: Any) -> None:
    from skillgen_runtime.common import jsonio

    typer.echo(jsonio.dumps(value, indent=2))


def printable(text: str) -> str:
    """Text from a file, with nothing in it that a terminal would act on."""
    return "".join(char if char.isprintable() else " " for char in text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")
