"""The `skillgen` command. Exit status: 0 yes, 1 the call or check said no, 2 bad usage or input."""

import gc
import io
import signal
import sys
from importlib import import_module
from typing import Annotated

import typer

_COMMANDS = {
    "Make": {
        "from-openapi": "from_openapi.from_openapi",
        "from-arazzo": "from_arazzo.from_arazzo",
        "draft": "draft.draft",
        "update": "update.update",
        "diff": "diff.diff",
    },
    "Try": {
        "list": "skills.list_skills",
        "show": "skills.show",
        "call": "calling.call",
        "route": "route.route",
        "chat": "chat.chat",
        "judge": "judge.judge",
        "eval": "evaluate.evaluate",
        "lint": "evaluate.lint",
    },
    "Run": {
        "serve": "serve.serve",
        "export": "export.export",
        "unsettled": "calling.unsettled",
        "resolve": "calling.resolve",
        "report": "traces.report",
        "replay": "traces.replay",
        "canary": "canary.canary",
    },
}
_LONG_LIVED = ("serve", "chat")


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"skillgen {version('openapi-skillgen')}")
        raise typer.Exit


def _options(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Show it and exit.")] = False,
) -> None:
    """What goes before a command."""


def make_app(wanted: str = "") -> typer.Typer:
    """If `wanted` is a command, the others are left out: building them all takes as long as a call."""
    about = "Turn an OpenAPI document into typed, tested skills that an agent can call safely."
    app = typer.Typer(help=about, no_args_is_help=True, pretty_exceptions_enable=False, callback=_options)
    known = [(name, panel, *home.split(".")) for panel, homes in _COMMANDS.items() for name, home in homes.items()]
    for name, panel, module, function in [one for one in known if one[0] == wanted] or known:
        app.command(name, rich_help_panel=panel)(getattr(import_module(f"{__name__}.{module}"), function))
    return app


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that clean-up runs
    command = "".join(sys.argv[1:2])
    if command not in _LONG_LIVED:
        gc.set_threshold(200_000)  # what a short command makes mostly lives until it ends
    try:
        make_app(command)()
    finally:
        gc.freeze()  # nor need it be searched for cycles then
