"""The command that runs a script."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import skillgen_runtime
from skillgen.cli import options
from skillgen.cli.errors import refuse
from skillgen.cli.inputs import without_fence
from skillgen.cli.output import note
from skillgen_runtime.cli.inputs import load_with_state, read_context

_MAX_BYTES = 1_000_000  # more than the longest script takes in any encoding


def run(
    package: options.PackageFolder,
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="The script, in Python; - reads it from standard input.")
    ],
    base_url: options.BaseUrl = None,
    yes: Annotated[bool, typer.Option("--yes", help="Confirm every destructive call.")] = False,
    read_only: Annotated[bool, typer.Option("--read-only", help="Refuse every write.")] = False,
    for_model: options.ForModel = False,
    request_id: Annotated[
        str | None, typer.Option(metavar="ID", help="A run with the same id repeats no write.")
    ] = None,
    user: options.User = None,
    context: options.Context = None,
    timeout: options.Timeout = 30,
    state: options.State = None,
    allow_files: options.Files = None,
    trace: options.Trace = None,
    as_json: options.AlwaysJson = True,
) -> None:
    """Run a script whose functions are the skills, and print its envelope. Exits 1 unless it is a success."""
    from skillgen_runtime.contract.result import as_text, model_text

    def show(result: "skillgen_runtime.Result") -> None:
        typer.echo(model_text(result.for_model()) if for_model else as_text(result, indent=2))

    code = _read_script(file)
    settings = {"base_url": base_url, "allow_files": allow_files or (), "timeout": timeout, "trace": trace}
    with load_with_state(package, state=state, context=read_context(context), **settings) as skills:
        result = skills.run(
            code, confirmed=yes, read_only=read_only, request_id=request_id, user=user, on_interrupt=show
        )
    show(result)
    if result.error_code == "CONFIRMATION_REQUIRED":
        note("The script stopped at a destructive call. Pass --yes to confirm; meta.writes lists what was sent.")
    if result.meta.write_id:
        note(f"Once a person has checked: skillgen resolve {package} {result.meta.write_id} --happened/--not-happened")
    raise typer.Exit(0 if result.status == "success" else 1)


def _read_script(file: Path) -> str:
    from skillgen_runtime.common.decoding import decode

    try:
        with sys.stdin.buffer if str(file) == "-" else file.open("rb") as stream:
            data = stream.read(_MAX_BYTES + 1)
    except OSError as error:
        refuse(f"{file} cannot be read: {error.strerror}. Give a script's file, or - for standard input.")
    if len(data) > _MAX_BYTES:
        refuse(f"The script is over the limit of {_MAX_BYTES:,} bytes.")
    try:
        return without_fence(decode(data))
    except ValueError as error:
        refuse(f"The script is not readable text: {error}")
