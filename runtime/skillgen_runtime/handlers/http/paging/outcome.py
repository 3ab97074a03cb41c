"""What paging makes of a reply."""

from typing import Any, NamedTuple

from skillgen_runtime.contract.continuation import NextPageHint


class NextPage(NamedTuple):
    """The next call's arguments, if any. `next_page_hint` is what else it needs; `truncated` tells of rows out of
    reach; `total` is how many rows the whole list has."""

    arguments: dict[str, Any] | None = None
    next_page_hint: NextPageHint | None = None
    truncated: bool = False
    total: int | None = None


END = NextPage()
UNREACHABLE = NextPage(truncated=True)
