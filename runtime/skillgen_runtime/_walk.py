"""A walk over a list's pages, which always ends."""

from typing import Any

from skillgen_runtime._result import Result


class Walk:
    def __init__(self, arguments: Any, most: int) -> None:
        if most < 1:
            raise ValueError("max_pages must be at least 1.")
        self.arguments, self.goes_on = arguments, True
        self._most = most
        self._asked: list[Any] = [arguments]
        self._last: Any = None

    def after(self, result: Result) -> Result:
        following = result.meta.next_page
        causes = {
            "only a read is repeated": result._wrote,
            "the fallback answered": result.meta.answered_by == "fallback",
            "the API gives the same page again": following in self._asked
            or (result.data and result.data == self._last),
            f"max_pages is {self._most}": len(self._asked) >= self._most,
        }
        cause = next((text for text, holds in causes.items() if holds), None)
        if following and cause:
            result.meta.truncated = True
            result.meta.warnings.append(f"The walk stops here, though more pages may follow: {cause}.")
        self._asked.append(following)
        self.arguments, self._last, self.goes_on = following, result.data, bool(following and not cause)
        return result

    def take(self, result: Result) -> list[Result]:
        """The pages to hand on after this call."""
        return [self.after(result)]
