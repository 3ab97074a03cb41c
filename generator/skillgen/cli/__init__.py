"""The `skillgen` command. Exit status: 0 yes, 1 the call or check said no, 2 bad usage or input."""

import io
import signal
import sys

import typer

from skillgen.cli import (
    calling,
    canary,
    chat,
    diff,
    draft,
    evaluate,
    export,
    from_arazzo,
    from_openapi,
    judge,
    route,
    serve,
    skills,
    traces,
    update,
)

app = typer.Typer(
    help="Turn an OpenAPI document into typed, tested skills that an agent can call safely.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
app.command("from-openapi")(from_openapi.from_openapi)
app.command("from-arazzo")(from_arazzo.from_arazzo)
app.command("draft")(draft.draft)
app.command("update")(update.update)
app.command("diff")(diff.diff)
app.command("list")(skills.list_skills)
app.command("show")(skills.show)
app.command("call")(calling.call)
app.command("unsettled")(calling.unsettled)
app.command("resolve")(calling.resolve)
app.command("chat")(chat.chat)
app.command("serve")(serve.serve)
app.command("export")(export.export)
app.command("route")(route.route)
app.command("judge")(judge.judge)
app.command("eval")(evaluate.evaluate)
app.command("lint")(evaluate.lint)
app.command("report")(traces.report)
app.command("replay")(traces.replay)
app.command("canary")(canary.canary)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that clean-up runs
    app()
