"""The state that is used when none is named: one file for each user of the machine."""

import os
from functools import partial
from pathlib import Path

from skillgen_runtime.state.store import State

_NAME = "state.sqlite"
_REMEDY = "Set SKILLGEN_STATE, or `state`, to a file that can be written."


def default_file() -> Path:
    """It does not depend on where a package lies, so that request ids outlive a move or a new release."""
    from platformdirs import user_state_path

    try:
        folder = user_state_path("skillgen", appauthor=False)
    except RuntimeError:
        folder = Path()
    # A user with no home gets a path that cannot be made, and not one that changes with the working folder.
    return (folder if folder.is_absolute() else Path(os.devnull)) / _NAME


def open_state(given: str | os.PathLike[str] | None) -> State:
    """With none given, breakers, limits and counts stay in this process, so that reads leave the disk alone."""
    location = (os.environ.get("SKILLGEN_STATE") or None) if given is None else given
    if location is not None and not (isinstance(location, Path) and location == default_file()):
        return State(location)
    file = default_file()
    earlier = partial(file.parent.glob, f"*/{_NAME}")  # in format 1, commands had a file for each package folder
    return State(file, local=State() if location is None else None, earlier=earlier, remedy=_REMEDY)
