"""The one writer. A package is built beside the old one and then takes its place whole."""

import ctypes
import filecmp
import os
import re
import shutil
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from skillgen.emit.contents import Contents, damaged_files, make_folders, write_files
from skillgen.emit.snapshot import ChangedMeanwhile, Snapshot
from skillgen.project.manifest import FILE_NAME, Manifest
from skillgen.support.diagnostics import InputError

_CACHES = ("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis")
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2

_Copier = Callable[[str | Path, str | Path], None]


def is_in_cache(name: str) -> bool:
    """Whether a file, by its path with slashes, lies in the cache of Python or of a tool."""
    return any(folder in _CACHES for folder in name.split("/")[:-1])


def write_package(package: Path, contents: Contents, snapshot: Snapshot) -> None:
    """Replaces the package, keeping the user's files. Raises ChangedMeanwhile if it has changed since `snapshot`.

    If it had no manifest, the caller has made sure that the folder may be overwritten.
    """
    shown, package, previous = package, package.resolve(), snapshot.manifest
    staging = staging_of(package)
    with _writing(shown):
        package.parent.mkdir(parents=True, exist_ok=True)
        with locked(package):
            shutil.rmtree(staging, ignore_errors=True)
            before = _file_stats(package)
            outdated = damaged_files(package, contents.manifest)
            gone = previous.files.keys() - contents.files.keys() if previous else set()
            snapshot.check(shown, outdated | gone)
            moved = previous and previous.options != contents.manifest.options
            if not (contents.differences(package, previous, outdated) or moved):
                return
            try:
                _assemble(staging, package, contents, previous, outdated, _link)
                _swap(staging, package)
                late = _keep_late_edits(staging, package, before)
            finally:
                shutil.rmtree(staging, ignore_errors=True)
    if lost := contents.replacing.keys() & late:
        raise ChangedMeanwhile(shown / min(lost))


def _walk(root: Path) -> Iterator[tuple[str, list[str], bool]]:
    """Yields each folder but tools' caches: its path as a prefix, its files and links, and whether it is empty."""

    def fail(error: OSError) -> None:
        raise error  # a folder that cannot be listed would be lost

    for parent, folders, names in os.walk(root, onerror=fail) if root.exists() else ():
        here, is_empty = Path(parent).relative_to(root), not (folders or names)
        links = [name for name in folders if os.path.islink(os.path.join(parent, name))]
        folders[:] = [name for name in folders if name not in _CACHES]
        yield f"{here.as_posix()}/" if here.parts else "", [*names, *links], is_empty


def _file_stats(folder: Path) -> dict[str, tuple[int, int]]:
    """The size and time of each file, which tell that it was saved."""
    found = {}
    for prefix, names, _ in _walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                status = os.lstat(os.path.join(folder, prefix + name))
                found[prefix + name] = (status.st_size, status.st_mtime_ns)
    return found


def _keep_late_edits(old: Path, package: Path, before: Mapping[str, tuple[int, int]]) -> list[str]:
    """Editors take no lock, so whatever they did in the old folder while the new one was built is done there too."""
    after = _file_stats(old)
    removed = before.keys() - after.keys() if after else set()
    saved = [name for name, stamp in after.items() if before.get(name) != stamp]
    for name in removed:
        (package / name).unlink(missing_ok=True)
    for name in saved:
        (package / name).parent.mkdir(parents=True, exist_ok=True)
        os.replace(old / name, package / name)
    return [*removed, *saved]


def write_copy(target: Path, package: Path, contents: Contents, previous: Manifest | None) -> None:
    """Make `target` what `package` would become."""
    with _writing(target):
        _assemble(target, package, contents, previous, damaged_files(package, contents.manifest), _copy)


@contextmanager
def _writing(package: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"The package cannot be written: {error.strerror}."
        raise InputError("unwritable", package, message, "Check the folder and the one above it.") from None


def recover(package: Path) -> None:
    """Put back a package that a kill left aside, on a system that cannot exchange two folders in one step."""
    aside = _backup_of(package.resolve())
    if aside.is_dir() and not package.exists():
        aside.rename(package.resolve())


def staging_of(package: Path) -> Path:
    """Where the new package is built. A kill may leave it behind, and the next write removes it."""
    package = package.resolve()
    return package.with_name(f".{package.name}.new")


def _backup_of(package: Path) -> Path:
    return package.with_name(f".{package.name}.old")


@contextmanager
def locked(package: Path) -> Iterator[None]:
    """Keeps skillgen's other commands from writing the package."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    handle = os.open(package.resolve().parent, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems have no locks
            fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)


def _assemble(
    target: Path, package: Path, contents: Contents, previous: Manifest | None, outdated: Collection[str], copy: _Copier
) -> None:
    """Builds the new package. An unchanged file is copied too, so that it keeps its time and line endings."""
    target.mkdir(parents=True)
    make_folders(target, contents.files)
    for name, content in contents.files.items():
        if name in outdated:
            (target / name).write_bytes(content)
        else:
            copy(os.path.join(package, name), os.path.join(target, name))
    texts = {FILE_NAME: contents.manifest.model_dump_json(indent=2) + "\n", **contents.replacing}
    write_files(target, {name: text.encode() for name, text in texts.items()})
    _copy_user_files(package, target, {*texts, *(previous.files if previous else ())}, copy, known=bool(previous))
    starters = {name: text.encode() for name, text in contents.starters.items() if not os.path.lexists(target / name)}
    write_files(target, starters)


def _copy(source: str | Path, target: str | Path) -> None:
    shutil.copy2(source, target, follow_symlinks=False)


def _link(source: str | Path, target: str | Path) -> None:
    """The same file in both folders, so that not even an edit made meanwhile is lost."""
    try:
        os.link(source, target, follow_symlinks=False)
    except (OSError, NotImplementedError):  # not every file system has hard links
        _copy(source, target)


def _copy_user_files(package: Path, target: Path, ours: set[str], copy: _Copier, *, known: bool) -> None:
    """Copies what skillgen did not write. Unless a manifest has made that `known`, new files replace old ones."""
    for prefix, names, is_empty in _walk(package):
        if is_empty:
            (target / prefix).mkdir(parents=True, exist_ok=True)
        for path in (Path(prefix + name) for name in names if prefix + name not in ours):
            if not known and _is_generated(package, path):
                continue
            if not os.path.lexists(target / path):
                (target / path).parent.mkdir(parents=True, exist_ok=True)
                copy(package / path, target / path)
            elif known and not ((target / path).is_file() and filecmp.cmp(package / path, target / path, False)):
                message = "A generated file would take the place of this one, which skillgen did not write."
                raise InputError("not-ours", package / path, message, "Move it into custom/, or rename the skill.")
        if (target / prefix).is_dir():
            shutil.copymode(package / prefix, target / prefix)


def _is_generated(package: Path, path: Path) -> bool:
    """Tells skillgen's modules from the user's files when there is no manifest to ask."""
    module = package / path.with_name(re.sub(r"\.(examples|reply)\.json$", ".py", path.name))
    if path.parts[0] == "custom" or module.suffix not in (".py", ".pyi") or not module.is_file():
        return False
    return module.read_bytes().startswith(b"# Generated by skillgen.") or (
        module.name == "__init__.py" and not module.stat().st_size and (package / "_api.py").exists()
    )


def _swap(staging: Path, package: Path) -> None:
    """Exchanges the two folders, in one step where the system can."""
    if not package.exists():
        staging.rename(package)
        return
    exchange = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    if exchange and exchange(_AT_FDCWD, bytes(staging), _AT_FDCWD, bytes(package), _RENAME_EXCHANGE) == 0:
        return
    shutil.rmtree(_backup_of(package), ignore_errors=True)
    try:
        package.rename(_backup_of(package))
        staging.rename(package)
    finally:
        recover(package)
    _backup_of(package).rename(staging)
