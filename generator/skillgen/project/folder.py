"""A package's folder: its name, and the files in it that the user edits."""

import os
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from skillgen.project.drafts import FILE_NAME as DRAFTS_FILE
from skillgen.project.drafts import Drafts, read_drafts
from skillgen.project.overrides import FILE_NAME as OVERRIDES_FILE
from skillgen.project.overrides import Overrides, read_overrides
from skillgen.spec.load import is_url, public_url, read_file
from skillgen.spec.parse import parse, text_of
from skillgen.support.diagnostics import InputError
from skillgen.support.module_names import is_reserved
from skillgen_runtime.language.words import shorten, split, wordset

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,63}")
_GENERIC = wordset("openapi swagger spec specs api docs doc documentation index schema json yaml yml rest the")


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name) or is_reserved(name.lower()):
        remedy = f"Try --name {default_name(name, '')}."
        raise InputError("bad-name", "--name", f"{name[:80]!r} cannot be imported.", remedy)


def check_case(package: Path) -> None:
    """Refuses a name that differs only by case from a neighbour's: on Windows and macOS the two are one folder."""
    with suppress(OSError):
        names = os.listdir(package.parent)
        twin = next((name for name in names if name.lower() == package.name.lower()), None)
        if twin and package.name not in names:
            message = f"{package.name} differs only by case from {package.parent / twin}."
            raise InputError("bad-name", "--name", message, f"Use --name {twin} to regenerate that, or another name.")


def default_name(spec: str, title: str) -> str:
    """The file's name, or the API's title when the file is just called openapi.yaml."""
    stem = PurePosixPath(public_url(spec) if is_url(spec) else Path(spec).as_posix()).stem
    options = (
        [word for word in split(text) if word not in _GENERIC and not re.fullmatch(r"v?\d+", word)]
        for text in (stem, title)
    )
    name = shorten(next(filter(None, options), ["api"]), 40)
    name = name if name[0].isalpha() else f"api_{name}"
    return f"{name}_api" if is_reserved(name) or name in sys.stdlib_module_names else name


def load_overrides(package: Path, edits: Mapping[str, bytes] | None = None) -> Overrides:
    """Reads the package's overrides. `edits` is what `read_edits` gave, if the caller has it."""
    return read_overrides(*_stored(package / OVERRIDES_FILE, edits))


def load_drafts(package: Path, edits: Mapping[str, bytes] | None = None) -> Drafts:
    return read_drafts(*_stored(package / DRAFTS_FILE, edits))


def read_edits(package: Path) -> dict[str, bytes]:
    """The user's files that generation reads."""
    files = (package / name for name in (OVERRIDES_FILE, DRAFTS_FILE))
    return {file.name: read_file(file) for file in files if file.exists()}


def _stored(file: Path, edits: Mapping[str, bytes] | None) -> tuple[Any, str]:
    content = (read_edits(file.parent) if edits is None else edits).get(file.name, b"")
    text = text_of(content, str(file))
    return parse(text, str(file)) if text.strip() else None, str(file)
