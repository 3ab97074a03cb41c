"""`skillgen call`, `unsettled` and `resolve`: the commands that share a package's state."""

import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from skillgen.cli.output import AlwaysJson, JsonOption, note, print_json, refuse
from skillgen.cli.skills import PackageFolder, SkillName, find, loading
from skillgen.support.diagnostics import printable

if TYPE_CHECKING:
    from skillgen_runtime import Skills

_MAX_PIPED = 100_000_000

StateOption = Annotated[
    str | None, typer.Option(help="A SQLite file or a Redis URL. Default: SKILLGEN_STATE, or the user's own file.")
]
UserOption = Annotated[str | None, typer.Option(help="On whose behalf.")]
ContextOption = Annotated[list[str] | None, typer.Option(help="KEY=VALUE, for a pinned argument. Repeatable.")]
TimeoutOption = Annotated[float, typer.Option(help="A call's deadline, in seconds.")]
TraceOption = Annotated[Path | None, typer.Option(help="Append a trace to this file. Default: SKILLGEN_TRACE.")]
FilesOption = Annotated[
    list[Path] | None, typer.Option(help="A file or folder that arguments may upload by path. Repeatable.")
]


def own_files(*packages: Path) -> dict[str, Any]:
    """The `state` and `audit` of a command, which lie outside the package. The audit file goes by its folder."""
    from skillgen_runtime.state.default import default_file

    folders = sorted(package.resolve() for package in packages)
    name = f"{folders[0].name}-{hashlib.sha256(os.fsencode(repr(folders))).hexdigest()[:12]}"
    home = default_file().parent / name
    nearest = next(folder for folder in (home, *home.parents) if os.path.exists(folder))
    writable = nearest.is_dir() and os.access(nearest, os.W_OK)
    defaults = {"state": default_file(), "audit": home / "audit.jsonl" if writable else None}
    return {key: os.environ.get(f"SKILLGEN_{key.upper()}") or default for key, default in defaults.items()}


@contextmanager
def opened(package: Path, state: str | None, **options: Any) -> Iterator["Skills"]:
    from skillgen_runtime import StateError, load

    options |= own_files(package) | ({"state": state} if state else {})
    try:
        with loading(), load(package, **options) as skills:
            yield skills
    except StateError as error:
        refuse(f"error: The state store cannot be used. {error}")


def call(
    package: PackageFolder,
    skill: SkillName,
    args: Annotated[str, typer.Option(help="The arguments, as a JSON object; - reads it from standard input.")] = "{}",
    base_url: Annotated[str | None, typer.Option(help="The API's address, instead of the document's.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Confirm a destructive call.")] = False,
    for_model: Annotated[bool, typer.Option("--for-model", help="Mask secrets and cut the envelope to size.")] = False,
    request_id: Annotated[str | None, typer.Option(help="Calls with the same id run a write once.")] = None,
    user: UserOption = None,
    context: ContextOption = None,
    timeout: TimeoutOption = 30,
    state: StateOption = None,
    allow_files: FilesOption = None,
    strict: Annotated[bool, typer.Option("--strict", help="The arguments were made under strict mode.")] = False,
    trace: TraceOption = None,
    as_json: AlwaysJson = True,
) -> None:
    """Call a skill and print its envelope. Credentials come from the variables that the package's README lists."""
    from skillgen_runtime.common import jsonio
    from skillgen_runtime.common.decoding import decode
    from skillgen_runtime.contract.result import as_text

    piped = sys.stdin.buffer.read(_MAX_PIPED + 1) if args == "-" else b""
    if len(piped) > _MAX_PIPED:
        refuse(f"error: --args is over the limit of {_MAX_PIPED:,} bytes.")
    try:
        arguments = jsonio.loads_strict(decode(piped) if args == "-" else args)
    except RecursionError:
        refuse("error: --args is nested too deeply.")
    except jsonio.DuplicateKeyError as error:
        refuse(f"error: --args is ambiguous: {error}")
    except ValueError as error:
        refuse(f"error: --args is not valid JSON: {error}")
    if not isinstance(arguments, dict):
        refuse('error: --args must be a JSON object, like \'{"name": "value"}\'.')
    options = {"base_url": base_url, "allow_files": allow_files or (), "timeout": timeout, "context": pairs(context)}
    with opened(package, state, trace=trace, **options) as skills:
        find(skills, skill)
        result = skills.call(skill, arguments, confirmed=yes, request_id=request_id, user=user, strict=strict)
    typer.echo(as_text(result.for_model()) if for_model else as_text(result, indent=2))
    if result.error_code == "CONFIRMATION_REQUIRED":
        note("Nothing was sent. Pass --yes to confirm.")
    if result.meta.write_id:
        note(f"Once a person has checked: skillgen resolve {package} {result.meta.write_id} --happened/--not-happened")
    raise typer.Exit(0 if result.status == "success" else 1)


def pairs(context: list[str] | None) -> dict[str, str]:
    if any("=" not in pair for pair in context or ()):
        refuse("error: --context must be KEY=VALUE.")
    found: dict[str, str] = {}
    for key, _, value in (pair.partition("=") for pair in context or ()):
        if key in found:
            refuse(f"error: --context gives {key[:80]!r} twice.")
        found[key] = value
    return found


def unsettled(
    package: PackageFolder,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON array.")] = False,
    state: StateOption = None,
) -> None:
    """List the writes whose outcome is unknown. Exits 1 if there are any."""
    from skillgen_runtime.common import jsonio

    with opened(package, state) as skills:
        writes = skills.unsettled()
    if as_json:
        print_json([write.model_dump(mode="json") for write in writes])
    for write in () if as_json else writes:
        whose = "".join(f", {key} {value}" for key in ("host", "user", "request_id") if (value := getattr(write, key)))
        lines = (
            f"{write.id}  {write.skill}  {write.since:%Y-%m-%d %H:%M:%S} UTC{whose}",
            jsonio.dumps(write.arguments),
        )
        typer.echo("\n    ".join(map(printable, (*lines, write.hint))))
    if not as_json:
        note(
            f"Check each, then: skillgen resolve {package} ID --happened/--not-happened"
            if writes
            else "No write is unsettled."
        )
    raise typer.Exit(bool(writes))


def resolve(
    package: PackageFolder,
    write_id: Annotated[str, typer.Argument(metavar="ID", help="From `skillgen unsettled`.")],
    happened: Annotated[
        bool | None, typer.Option("--happened/--not-happened", help="What you found. One is required.")
    ] = None,
    user: UserOption = None,
    state: StateOption = None,
    as_json: JsonOption = False,
) -> None:
    """Record whether a write of unknown outcome happened."""
    if happened is None:
        refuse("error: Say what you found, with --happened or --not-happened.")
    with opened(package, state) as skills:
        try:
            write = skills.resolve(write_id, happened=happened, user=user)
        except KeyError as error:
            refuse(f"error: {error.args[0]} `skillgen unsettled {package}` lists them.")
    if as_json:
        print_json(write.model_dump(mode="json") | {"happened": happened})
        return
    repeat = "A repeat with its request id is a success." if write.request_id else "The same call would be a new write."
    typer.echo(
        printable(f"{write.skill} " + (f"happened. {repeat}" if happened else "did not happen, and can be sent again."))
    )
