"""Bad usage or input: one message on stderr, and exit status 2."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

import typer

import skillgen_runtime
from skillgen.cli.output import note, note_lines
from skillgen.support.diagnostics import Diagnostics, InputError


def refuse(message: object) -> NoReturn:
    note_lines(f"error: {message}".split("\n"))
    raise typer.Exit(2)


@contextmanager
def handling_errors() -> Iterator[None]:
    """Turn the errors that any command may raise into their messages."""
    try:
        yield
    except typer.Exit:  # first, because naming the runtime's errors imports them
        raise
    except InputError as problem:
        note(problem)
        raise typer.Exit(2) from None
    except (skillgen_runtime.LoadError, skillgen_runtime.ModelError) as error:
        refuse(error)
    except skillgen_runtime.StateError as error:
        refuse(f"The state store cannot be used. {error}")


@contextmanager
def refusing(kind: type[Exception]) -> Iterator[None]:
    """Take an exception of this kind from the block as the user's mistake."""
    try:
        yield
    except kind as error:
        refuse(error.args[0] if isinstance(error, KeyError) else error)


@contextmanager
def writing(file: Path) -> Iterator[None]:
    """Refuse if the block cannot write the file."""
    try:
        yield
    except OSError as error:
        refuse(f"{file} cannot be written: {error.strerror}.")


@contextmanager
def diagnostics() -> Iterator[Diagnostics]:
    """Collect diagnostics. If the block fails, the errors so far are shown first, since they may be the cause."""
    report = Diagnostics()
    try:
        yield report
    except InputError:
        note_lines(map(str, report.errors))
        raise
