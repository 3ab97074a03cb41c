"""Keeps calls that run side by side within a budget of tokens, and behind a server's request to wait."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from skillgen_runtime.llm.providers import ModelError


def estimate_tokens(text: str) -> int:
    """About four ASCII characters make a token, and one character of any other script."""
    plain = len(text.encode("ascii", errors="ignore"))
    return plain // 4 + len(text) - plain + 1


class TokenBudget:
    def __init__(self, limit: int | None) -> None:
        self.tokens = 0
        self._limit, self._reserved, self._not_before = limit, 0, 0.0
        self._changed = threading.Condition()

    @contextmanager
    def reserving(self, tokens: int, optional: int = 0) -> Iterator[int]:
        """A call starts only if the most that it can cost fits, beside those under way.

        Of the `tokens`, it can do without `optional` when the budget is nearly spent. Gives how many it must give up.
        """
        with self._changed:
            short = 0
            while self._limit is not None and (over := self.tokens + self._reserved + tokens - self._limit) > 0:
                if self._reserved:
                    self._changed.wait()
                elif over <= optional:
                    short, tokens = over, tokens - over
                else:
                    raise ModelError(
                        f"The budget of {self._limit:,} tokens is spent: {self.tokens:,} are used, "
                        f"and the next call may take {tokens - optional:,}."
                    )
            self._reserved += tokens
        try:
            yield short
        finally:
            with self._changed:
                self._reserved -= tokens
                self._changed.notify_all()

    def count(self, tokens: int) -> None:
        with self._changed:
            self.tokens += tokens

    def pause(self, seconds: float) -> None:
        """Holds back every caller, since they share the limit that one of them met."""
        self._not_before = max(self._not_before, time.monotonic() + seconds)

    def wait(self) -> None:
        while (left := self._not_before - time.monotonic()) > 0:
            time.sleep(left)
