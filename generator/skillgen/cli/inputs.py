"""Turns what the user typed or piped into the values that the runtime takes."""

import os
import sys
from pathlib import Path
from typing import Any

import skillgen_runtime
from skillgen.cli.errors import refuse

NAME_A_MODEL = "Name a model, as in --llm openai/NAME."
_MAX_PIPED = 100_000_000


def language_model(
    name: str | None, url: str | None, log: Path | None = None, budget: int | None = None
) -> "skillgen_runtime.LanguageModel | None":
    if name is None and (url or log or budget is not None):
        refuse("Name the model too, as in --llm openai/NAME.")
    return None if name is None else skillgen_runtime.LanguageModel(name, url=url, log=log, budget=budget)


def load_with_state(*packages: Path, state: str | None, **options: Any) -> "skillgen_runtime.Skills":
    """Load packages with the state that commands share, and with an audit file for their folders."""
    from skillgen_runtime.common.digests import short_digest
    from skillgen_runtime.state.opening import default_file

    folders = sorted(package.resolve() for package in packages)
    name = f"{folders[0].name}-{short_digest(os.fsencode(repr(folders)), 12)}"
    home = default_file().parent / name
    nearest = next(folder for folder in (home, *home.parents) if os.path.exists(folder))
    writable = nearest.is_dir() and os.access(nearest, os.W_OK)
    store = state or os.environ.get("SKILLGEN_STATE") or default_file()
    audit = os.environ.get("SKILLGEN_AUDIT") or (home / "audit.jsonl" if writable else None)
    return skillgen_runtime.load(*packages, state=store, audit=audit, **options)


def read_arguments(args: str) -> dict[str, Any]:
    from skillgen_runtime.common import jsonio
    from skillgen_runtime.common.decoding import decode

    piped = sys.stdin.buffer.read(_MAX_PIPED + 1) if args == "-" else b""
    if len(piped) > _MAX_PIPED:
        refuse(f"--args is over the limit of {_MAX_PIPED:,} bytes.")
    try:
        arguments = jsonio.loads_strict(decode(piped) if args == "-" else args)
    except RecursionError:
        refuse("--args is nested too deeply.")
    except jsonio.DuplicateKeyError as error:
        refuse(f"--args is ambiguous: {error}")
    except ValueError as error:
        refuse(f"--args is not valid JSON: {error}")
    if not isinstance(arguments, dict):
        refuse('--args must be a JSON object, like \'{"name": "value"}\'.')
    return arguments


def read_context(pairs: list[str] | None) -> dict[str, str]:
    found: dict[str, str] = {}
    for key, equals, value in (pair.partition("=") for pair in pairs or ()):
        if not equals:
            refuse("--context must be KEY=VALUE.")
        if key in found:
            refuse(f"--context gives {key[:80]!r} twice.")
        found[key] = value
    return found


def read_content() -> str:
    """Read what is to be judged, no further than its limit can reach at four bytes a character and a BOM."""
    from skillgen_runtime.agents.judging.checks import MAX_CHARACTERS, TOO_LONG
    from skillgen_runtime.common.decoding import decode

    limit = 4 * (MAX_CHARACTERS + 1)
    data = sys.stdin.buffer.read(limit + 1)
    if len(data) > limit:
        refuse(TOO_LONG)
    return decode(data)
