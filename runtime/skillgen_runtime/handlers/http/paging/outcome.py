"""What paging makes of a reply."""

from typing import Any, NamedTuple

from skillgen_runtime.contract.continuation import Sequel


class NextPage(NamedTuple):
    """The next call's arguments, if any. `sequel` is what else it needs; `truncated` tells of rows out of reach."""

    arguments: dict[str, Any] | None = None
    sequel: Sequel | None = None
    truncated: bool = False


END = NextPage()
UNREACHABLE = NextPage(truncated=True)
