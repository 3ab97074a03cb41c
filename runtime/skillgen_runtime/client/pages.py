"""A walk over a list's pages, which always ends."""

from typing import Any

from skillgen_runtime.common.digests import digest
from skillgen_runtime.contract import Result
from skillgen_runtime.handlers.http.paging.page import Page

_PAST_THE_END = (400, 404, 416, 422)


class PageWalk:
    """Decides after each page whether to fetch another. `arguments` are those of the next call.

    A short page may only have met the server's cap, so the walk asks for one more, and drops it if nothing is new.
    """

    def __init__(self, arguments: Any, max_pages: int) -> None:
        if max_pages < 1:
            raise ValueError("max_pages must be at least 1.")
        self.arguments, self.has_next = arguments, True
        self._max_pages, self._count, self._longest = max_pages, 0, 0
        self._asked: list[Any] = []
        self._seen: set[str] = set()
        self._guessing = False

    def take(self, result: Result) -> list[Result]:
        """The pages to hand on after this call: its own, or none."""
        self._asked.append(self.arguments)
        page, guessed = Page(result.data), self._guessing
        fingerprint = _fingerprint(result, page)
        repeated = fingerprint in self._seen
        self._seen |= {fingerprint} if fingerprint else set()
        count = len(page.rows or ())
        guess = result.details.next_guess if count >= self._longest else None
        self._longest = max(self._longest, count)
        following = result.meta.next_page or guess
        if repeated and len(self._asked) == 2 and following and following not in self._asked:
            self.arguments = following  # many servers answer pages 0 and 1 alike
            return []
        if guessed and (repeated or _is_past_the_end(result, count)):
            self.has_next = False
            return []
        self._count += 1
        causes = {
            "only a read is repeated": result.details.wrote,
            "the fallback answered": result.meta.answered_by == "fallback",
            "the API gives the same page again": repeated or following in self._asked,
            f"max_pages is {self._max_pages}": self._count >= self._max_pages,
        }
        cause = next((text for text, holds in causes.items() if holds), None)
        if result.status != "success":
            _mark(result, "this page could not be fetched")
        elif cause and (
            result.meta.next_page or repeated or (result.meta.answered_by == "fallback" and self._count > 1)
        ):
            _mark(result, cause)
        self.arguments, self.has_next = following, bool(following and not cause)
        self._guessing = not result.meta.next_page
        return [result]


def _fingerprint(result: Result, page: Page) -> str | None:
    """None for a page with no rows, of which a list may have several."""
    if result.status != "success" or not result.data or page.rows == []:
        return None
    # Rows that are objects tell a page even beside a timestamp. A list of texts may be something else, such as columns.
    by_rows = page.rows and isinstance(page.rows[0], dict) and page.has_named_rows
    return digest(page.rows if by_rows else result.data)


def _is_past_the_end(result: Result, count: int) -> bool:
    return not count if result.status == "success" else result.meta.http_status in _PAST_THE_END


def _mark(result: Result, cause: str) -> None:
    result.meta.truncated = True
    result.meta.warnings.append(f"The walk stops here, though more pages may follow: {cause}.")
