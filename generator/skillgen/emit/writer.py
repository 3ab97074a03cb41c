"""The one writer. A package is built beside the old one and then takes its place whole."""

import ctypes
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from skillgen.emit.manifest import FILE_NAME, Manifest, file_hash
from skillgen.spec.diagnostics import Problem

_CACHES = ("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis")
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


def check_ours(package: Path, previous: Manifest | None) -> None:
    """Refuse to overwrite anything that skillgen did not write."""
    if previous is None:
        if package.is_dir() and any(package.iterdir()):
            message = f"The folder is not empty, and {FILE_NAME} is missing, damaged or not skillgen's."
            raise Problem("not-ours", package, message, "Restore it, choose another --out or --name, or pass --force.")
        return
    files = ((package / name, known) for name, known in previous.files.items())
    edited = [file for file, known in files if file.is_file() and file_hash(file.read_bytes()) != known]
    if edited:
        more = f", as were {len(edited) - 1} more" if len(edited) > 1 else ""
        remedy = "Move the change to overrides.yaml or the document, then pass --force to overwrite it."
        raise Problem("edited", edited[0], f"This generated file was edited by hand{more}.", remedy)


def write_package(
    package: Path,
    files: Mapping[str, str],
    starters: Mapping[str, str],
    manifest_for: Callable[[dict[str, str]], Manifest],
    previous: Manifest | None,
    *,
    force: bool,
    replacing: Mapping[str, str],
) -> None:
    """Write `files`, and those `starters` that do not exist yet. The user's files stay, unless in `replacing`."""
    shown, package = package, package.resolve()
    staging = package.with_name(f".{package.name}.new")
    try:
        package.parent.mkdir(parents=True, exist_ok=True)
        with _locked(package.parent):
            shutil.rmtree(staging, ignore_errors=True)
            try:
                _write(staging, files)
                _format(staging)
                hashes = {name: file_hash((staging / name).read_bytes()) for name in files}
                _write(staging, {FILE_NAME: manifest_for(hashes).model_dump_json(indent=2) + "\n"})
                if package.exists():
                    _carry_over(package, staging, {FILE_NAME, *(previous.files if previous else ())}, force=force)
                _write(staging, replacing)
                _write(staging, {name: text for name, text in starters.items() if not os.path.lexists(staging / name)})
                _swap(staging, package)
            finally:
                shutil.rmtree(staging, ignore_errors=True)
    except OSError as error:
        raise Problem(
            "unwritable", shown, f"The package cannot be written: {error.strerror}.", "Check --out."
        ) from None


def recover(package: Path) -> None:
    """Put back a package that a kill left aside, on a system that cannot exchange two folders in one step."""
    aside = _aside(package.resolve())
    if aside.is_dir() and not package.exists():
        aside.rename(package.resolve())


def _aside(package: Path) -> Path:
    return package.with_name(f".{package.name}.old")


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    if sys.platform == "win32":
        yield
        return
    import fcntl

    handle = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems have no locks
            fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)


def _write(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def _format(folder: Path) -> None:
    """With ruff's own defaults, so that the output does not depend on the project around it."""
    common = ["--isolated", "--no-cache", "--no-respect-gitignore", "--quiet", "--target-version=py311"]
    common += ["--config", "exclude=['*.md']", "--config", "src=[]"]
    fix = ["check", "--select=F401,I001", "--fix", "--config", "lint.isort.split-on-trailing-comma=false"]
    for command in (fix, ["format"]):
        run = subprocess.run(
            [sys.executable, "-P", "-m", "ruff", *command, *common, "."], cwd=folder, capture_output=True, check=False
        )
        if run.returncode:
            said = (run.stdout + run.stderr).decode(errors="replace")[:500]
            raise Problem("internal", "ruff", f"The generated code was refused: {said}", "Please report this.")


def _carry_over(package: Path, staging: Path, ours: set[str], *, force: bool) -> None:
    shutil.copymode(package, staging)
    for parent, folders, names in os.walk(package):
        here = Path(parent).relative_to(package)
        if not folders and not names and not (staging / here).exists():
            (staging / here).mkdir(parents=True)
        links = [name for name in folders if Path(parent, name).is_symlink()]
        folders[:] = [name for name in folders if name not in _CACHES]
        for path in (here / name for name in (*names, *links)):
            if path.as_posix() in ours or (len(ours) == 1 and _is_generated(package, path)):
                continue
            if not os.path.lexists(staging / path):
                (staging / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(package / path, staging / path, follow_symlinks=False)
            elif not force:
                message = "A generated file would take the place of this one, which skillgen did not write."
                raise Problem("not-ours", package / path, message, "Move it into custom/, or pass --force.")


def _is_generated(package: Path, path: Path) -> bool:
    """Tells skillgen's modules from the user's files when there is no manifest to ask."""
    module = package / path.with_name(path.name.replace(".reply.json", ".py"))
    if path.parts[0] == "custom" or module.suffix != ".py" or not module.is_file():
        return False
    return module.read_bytes().startswith(b"# Generated by skillgen.") or (
        module.name == "__init__.py" and not module.stat().st_size and (package / "_api.py").exists()
    )


def _swap(staging: Path, package: Path) -> None:
    if not package.exists():
        staging.rename(package)
        return
    exchange = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    if exchange and exchange(_AT_FDCWD, bytes(staging), _AT_FDCWD, bytes(package), _RENAME_EXCHANGE) == 0:
        return
    shutil.rmtree(_aside(package), ignore_errors=True)
    try:
        package.rename(_aside(package))
        staging.rename(package)
    finally:
        recover(package)
    shutil.rmtree(_aside(package), ignore_errors=True)
