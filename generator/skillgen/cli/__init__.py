"""The `skillgen` command: thin typer commands, which import what they need only when they run.

Exit status: 0 yes, 1 the call or check said no, 2 bad usage or input.
"""

import gc
import io
import signal
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from skillgen.cli import calling, evaluating, generating, running, serving, traces, verifying
from skillgen.cli.errors import handling_errors
from skillgen_runtime.cli.serving import serve

_PANELS: dict[str, dict[str, Callable[..., None]]] = {
    "Make": {
        "from-openapi": generating.from_openapi,
        "from-arazzo": generating.from_arazzo,
        "draft": generating.draft,
        "update": generating.update,
        "diff": generating.diff,
    },
    "Try": {
        "list": calling.list_skills,
        "show": calling.show,
        "call": calling.call,
        "run": running.run,
        "route": calling.route,
        "chat": calling.chat,
        "judge": evaluating.judge,
        "eval": evaluating.evaluate,
        "lint": evaluating.lint,
        "verify": verifying.verify,
    },
    "Run": {
        "serve": serve,
        "export": serving.export,
        "unsettled": calling.unsettled,
        "resolve": calling.resolve,
        "report": traces.report,
        "replay": traces.replay,
        "canary": serving.canary,
    },
}
_LONG_LIVED = ("serve", "chat")
_GENERATING = ("from-openapi", "update", "diff")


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
    """Build the app. If `wanted` is a command, the others are left out: building them all takes as long as a call."""
    about = "Turn an OpenAPI document into typed, tested skills that an agent can call safely."
    app = typer.Typer(help=about, no_args_is_help=True, pretty_exceptions_enable=False, callback=_options)
    known = [(name, panel) for panel, commands in _PANELS.items() for name in commands]
    for name, panel in [one for one in known if one[0] == wanted] or known:
        settings = {"allow_extra_args": name == "call"}  # `call` refuses them itself, and points to --args
        app.command(name, rich_help_panel=panel, context_settings=settings)(handling_errors()(_PANELS[panel][name]))
    return app


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that clean-up runs
    command = "".join(sys.argv[1:2])
    if command not in _LONG_LIVED:
        # What a short command makes mostly lives until it ends, and a generation makes millions of objects.
        gc.set_threshold(5_000_000 if command in _GENERATING else 200_000)
    try:
        make_app(command)()
    finally:
        gc.freeze()  # nor need it be searched for cycles then
