"""Finds an installed package by its import name."""

import os
from importlib.util import find_spec
from pathlib import Path


def package_folder(given: str | os.PathLike[str]) -> Path:
    """The folder of the installed skill package that has this import name, or else the path as it was given.

    A package in a folder of that name comes first. Nothing is imported, so a wrong name runs no code.
    """
    path = Path(given)
    top, *inner = os.fspath(given).split(".")
    if not all(part.isidentifier() for part in (top, *inner)) or _is_package(path):
        return path
    try:
        spec = find_spec(top)
    except ValueError:  # a module in use that has no spec, such as __main__
        return path
    roots = spec.submodule_search_locations if spec else None
    return next(filter(_is_package, (Path(root, *inner) for root in roots or ())), path)


def _is_package(folder: Path) -> bool:
    return os.path.isfile(folder / "catalog.json")
