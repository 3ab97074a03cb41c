"""Eval cases: the generated and drafted ones in `evals/` and the user's in `custom/`, as JSON Lines."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from skillgen_runtime.client.package import Package
from skillgen_runtime.common import jsonio
from skillgen_runtime.common.decoding import DecodeError, read_text
from skillgen_runtime.common.errors import LoadError
from skillgen_runtime.contract.formats import CASES_FORMAT, DRAFTED_FILE
from skillgen_runtime.language import nearest
from skillgen_runtime.testing.evaluation.renames import Renames

Source = Literal["generated", "drafted", "user"]
MAX_BYTES = 50_000_000


class EvalCase(BaseModel):
    """`skill` is None for a request that should be refused. `also` lists answers that are equally right.

    With `within`, the generated tests hold the skill to that many of the best candidates. With `vary`,
    `skillgen draft` shows the request to its model, and asks for variants.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    request: str
    skill: str | None
    also: list[str] = []
    arguments: dict[str, Any] = {}
    result: dict[str, Any] = {}
    within: Annotated[int, Field(ge=1, le=8)] | None = None
    vary: bool = False

    @property
    def right(self) -> list[str]:
        return [self.skill, *self.also] if self.skill else []


def read_cases(package: Package) -> dict[Source, list[EvalCase]]:
    """Raises LoadError, which names the file and line, at the first case that is wrong."""
    ours, drafted = _files(package.folder / "evals"), package.folder / DRAFTED_FILE
    files: dict[Source, list[Path]] = {
        "generated": [file for file in ours if file != drafted],
        "drafted": [file for file in ours if file == drafted],
        "user": _files(package.folder / "custom"),
    }
    renames = Renames.of(package)
    return {source: list(_checked(found, package, renames)) for source, found in files.items()}


def outdated_cases(folder: Path, manifest: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """The place of each of the user's cases that `read_cases` leaves out or trims under this manifest, and why."""
    renames = Renames(manifest)
    for file in _files(folder / "custom"):
        with suppress(LoadError):  # `eval` and the generated tests report it
            for place, case in _read(file):
                if renames.is_gone(case.skill):
                    yield place, f"The package no longer has {case.skill}, so the case is left out."
                for name in case.arguments:
                    if case.skill and renames.argument(case.skill, name) is None:
                        yield place, f"{case.skill} no longer has the argument {name}, so that is left out."


def _files(folder: Path) -> list[Path]:
    found = (file for file in folder.rglob("*") if file.suffix.lower() == ".jsonl" and not file.name.startswith("."))
    return sorted(found)


def lines_of(file: Path) -> Iterator[tuple[int, str]]:
    """The numbered lines that are not blank. Files that were joined have a byte order mark inside."""
    try:
        text = read_text(file, MAX_BYTES)
    except OSError as error:
        raise LoadError(f"{file} cannot be read: {error.strerror}.") from None
    except ValueError as error:
        place = f"{file}:{error.line}" if isinstance(error, DecodeError) else file
        raise LoadError(f"{place}: {error}") from None
    lines = (line.lstrip("\ufeff").strip() for line in text.split("\n"))
    return ((number, line) for number, line in enumerate(lines, 1) if line)


def _read(file: Path) -> Iterator[tuple[str, EvalCase]]:
    for number, line in lines_of(file):
        try:
            if case := _case(jsonio.loads_strict(line)):
                yield f"{file}:{number}", case
        except (ValueError, RecursionError) as error:
            raise LoadError(f"{file}:{number}: {_cause(error)}") from None


def _case(content: Any) -> EvalCase | None:
    if isinstance(content, dict) and content.keys() == {"format"}:
        if content["format"] != CASES_FORMAT:
            raise ValueError(f"Format {content['format']!r} is not known to this skillgen. Upgrade it.")
        return None
    return EvalCase.model_validate(content)


def _checked(files: list[Path], package: Package, renames: Renames) -> Iterator[EvalCase]:
    for place, written in (found for file in files for found in _read(file)):
        if renames.is_gone(written.skill) or written.skill in package.broken:
            continue
        case = _renamed(written, renames)
        for name in case.right:
            if name not in package.entries:
                raise LoadError(f"{place}: There is no skill {name!r}.{nearest(name, package.entries)}")
        known = package.entries[case.skill]["arguments"] if case.skill else {}
        for name in case.arguments:
            if name not in known:
                raise LoadError(f"{place}: {case.skill or 'A refusal'} has no argument {name!r}.{nearest(name, known)}")
        yield case


def _renamed(case: EvalCase, renames: Renames) -> EvalCase:
    if not case.skill:
        return case
    names = {name: renames.argument(case.skill, name) for name in case.arguments}
    arguments = {new: case.arguments[name] for name, new in names.items() if new is not None}
    also = [renames.skill(name) for name in case.also if not renames.is_gone(name)]
    return case.model_copy(update={"skill": renames.skill(case.skill), "also": also, "arguments": arguments})


def _cause(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        known = EvalCase.model_fields
        key = str(first["loc"][0]) if first["loc"] else ""
        if first["type"] == "extra_forbidden":
            return f"There is no key {key!r}.{nearest(key, known)} The keys are {', '.join(known)}."
        shape = 'A case looks like {"request": "...", "skill": "NAME"}, with null for a request to refuse.'
        return f"{key}: {first['msg']}. {shape}" if key else shape
    if hasattr(error, "colno") or isinstance(error, RecursionError):
        return f"The line is not valid JSON ({getattr(error, 'msg', 'too deep')}). Each case stands on one line."
    return str(error)
