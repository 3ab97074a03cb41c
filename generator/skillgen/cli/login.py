"""The options that name a protected document's secret."""

import os
import re
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from skillgen.cli.errors import refuse

SpecHeader = Annotated[
    list[str] | None,
    typer.Option(
        metavar="HEADER=VARIABLE",
        help="Fetch the document with this header, whose value is in this environment variable. Repeatable.",
    ),
]
SpecLogin = Annotated[
    str | None,
    typer.Option(metavar="VARIABLE", help="Fetch the document with the user:password in this environment variable."),
]


def login_options(headers: Sequence[str] | None, login: str | None) -> dict[str, Any]:
    """The two options as `Options` has them, or nothing if neither is given.

    No message repeats what was typed, since that may be the secret itself.
    """
    if headers is None and login is None:
        return {}
    variables = {}
    for given in filter(None, headers or ()):
        name, _, variable = given.partition("=")
        if not (re.fullmatch(r"[\w-]+", name, re.ASCII) and _is_set(variable)):
            refuse("--spec-header takes HEADER=VARIABLE, with the name of an environment variable that is set.")
        variables[name] = variable
    if login and not _is_set(login):
        refuse("--spec-login takes the name of an environment variable that is set to user:password.")
    return {"spec_headers": variables, "spec_login": login or ""}


def _is_set(variable: str) -> bool:
    return variable.isidentifier() and bool(os.environ.get(variable, "").strip())
