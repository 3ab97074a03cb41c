"""Opening the state. When none is named, it is one file for each user of the machine."""

import os
from pathlib import Path

from skillgen_runtime.common.errors import LoadError
from skillgen_runtime.state.backend import StateError, Store
from skillgen_runtime.state.sqlite import SqliteStore
from skillgen_runtime.state.store import State

_NAME = "state.sqlite"
_BAD_LOCATION = "state must be a file's path or a redis:// URL."
_REMEDY = "Set SKILLGEN_STATE, or `state`, to a file that can be written."


def default_file() -> Path:
    """The file is the same wherever a package lies, so that request ids outlive a move or a new release."""
    from platformdirs import user_state_path

    try:
        folder = user_state_path("skillgen", appauthor=False)
    except RuntimeError:
        folder = Path()
    # A user with no home gets a path that cannot be made, and not one that changes with the working folder.
    return (folder if folder.is_absolute() else Path(os.devnull)) / _NAME


def open_state(given: str | os.PathLike[str] | None) -> State:
    """Opens the state. By default, breakers, limits and counts stay in this process, so reads need no disk."""
    location = (os.environ.get("SKILLGEN_STATE") or None) if given is None else given
    if not isinstance(location, str | os.PathLike | None) or location == "":
        raise LoadError(_BAD_LOCATION)
    is_default = location is None or (isinstance(location, Path) and location == default_file())
    path = os.fspath(location or default_file()).removeprefix("sqlite:///")
    if path == ":memory:":
        return State()
    store = _store_at(path)

    def prepare() -> bool:
        from skillgen_runtime.state.upgrade import prepare_store

        try:
            # In format 1, commands had a file for each package folder.
            return prepare_store(store, Path(path).parent.glob(f"*/{_NAME}") if is_default else ())
        except StateError as error:
            raise StateError(f"{error} {_REMEDY}" if is_default else str(error)) from None

    return State(store, prepare, local=State() if location is None else None)


def _store_at(location: str) -> Store:
    if location.startswith(("redis://", "rediss://", "unix://")):
        from skillgen_runtime.state.redis import RedisStore

        return RedisStore(location)
    if "://" in location:
        raise LoadError(_BAD_LOCATION)
    return SqliteStore(location)
