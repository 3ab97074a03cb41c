"""The outcome of following a way of paging."""

from typing import Any, NamedTuple

from skillgen_runtime.contract.continuation import Sequel


class Onward(NamedTuple):
    """The next call's arguments, or None at the list's end, and whatever else that call needs."""

    arguments: dict[str, Any] | None = None
    sequel: Sequel | None = None


END = Onward()
