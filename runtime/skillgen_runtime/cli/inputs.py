"""Turns what the user typed into what `load` takes. Each function raises LoadError for a mistake."""

import os
import re
from pathlib import Path
from typing import Any

import skillgen_runtime
from skillgen_runtime.common.errors import LoadError


def load_with_state(*packages: Path, state: str | None, **options: Any) -> "skillgen_runtime.Skills":
    """Load packages with the state that commands share, and with an audit file for their folders."""
    from skillgen_runtime.client.installed import package_folder
    from skillgen_runtime.common.digests import short_digest
    from skillgen_runtime.state.opening import default_file

    folders = sorted(package_folder(package).resolve() for package in packages)
    name = f"{folders[0].name}-{short_digest(os.fsencode(repr(folders)), 12)}"
    home = default_file().parent / name
    nearest = next(folder for folder in (home, *home.parents) if os.path.exists(folder))
    writable = nearest.is_dir() and os.access(nearest, os.W_OK)
    store = state or os.environ.get("SKILLGEN_STATE") or default_file()
    audit = os.environ.get("SKILLGEN_AUDIT") or (home / "audit.jsonl" if writable else None)
    return skillgen_runtime.load(*packages, state=store, audit=audit, **options)


def read_context(pairs: list[str] | None) -> dict[str, str]:
    found: dict[str, str] = {}
    for key, equals, value in (pair.partition("=") for pair in pairs or ()):
        if not equals:
            raise LoadError("--context must be KEY=VALUE.")
        if key in found:
            raise LoadError(f"--context gives {key[:80]!r} twice.")
        found[key] = value
    return found


def read_grants(file: Path) -> dict[str, list[str]]:
    from skillgen_runtime.common.decoding import read_text
    from skillgen_runtime.common.parsing import MAX_BYTES, ParseError, parse

    try:
        text = read_text(file, MAX_BYTES)
        found = parse(text, str(file))
    except (OSError, ValueError) as error:
        raise LoadError(f"{file} cannot be read: {getattr(error, 'strerror', error)}") from None
    except ParseError as error:
        _, place, cause, remedy = error.args
        raise LoadError(f"{place}: {cause} {remedy}") from None
    if not (isinstance(found, dict) and all(isinstance(grants, list | str) for grants in found.values())):
        raise LoadError(f"{file} must give each user a list of grants, like `u-7: ['order:*']`.")
    for user in (user for user in found if re.fullmatch(r"-?[0-9.]+", user)):  # unquoted, 007 is the user 7
        if not re.search(rf"""(?<![\w.+]){re.escape(user)}["']?\s*:""", text):
            raise LoadError(f"{file} has a user's id that YAML reads as the number {user}. Put it in quotes.")
    return found
