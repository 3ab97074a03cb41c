"""Results of one generation that the next can use again, each under a digest of all that it follows from."""

import os
import pickle
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from pydantic_core import PydanticSerializationError, to_json

from skillgen_runtime.common.digests import short_digest

T = TypeVar("T")
R = TypeVar("R")


def cache_key(*parts: object) -> str:
    """A digest of JSON values, dataclasses and Pydantic models, by their content."""
    try:
        return short_digest(to_json(parts), 32)
    except PydanticSerializationError:  # it nests too deeply, so it gets a key that matches nothing
        return os.urandom(16).hex()


class BuildCache:
    """A cache of results. `earlier` is what the last generation kept; with None, the cache is off."""

    def __init__(self, earlier: Mapping[str, bytes] | None = None) -> None:
        self.is_on = earlier is not None
        self._earlier = earlier or {}
        self.kept: dict[str, bytes] = {}

    def key(self, *parts: object) -> str:
        return cache_key(*parts) if self.is_on else ""

    def __contains__(self, key: str) -> bool:
        return key in self._earlier

    def find(self, key: str) -> Any:
        """The value that the last generation kept, or None. What is found is kept for the next."""
        if key not in self._earlier:
            return None
        self.kept[key] = self._earlier[key]
        return pickle.loads(self._earlier[key])

    def keep(self, key: str, value: object) -> None:
        if self.is_on:
            self.kept[key] = pickle.dumps(value)

    def each(self, items: Sequence[T], key: Callable[[T], str], work: Callable[[Sequence[T]], list[R]]) -> list[R]:
        """A result for each item, which follows from its key alone. `work` makes those that were not kept."""
        keys = [key(item) if self.is_on else "" for item in items]
        fresh = [index for index, one in enumerate(keys) if one not in self]
        made = dict(zip(fresh, work([items[index] for index in fresh]), strict=True))
        for index, result in made.items():
            self.keep(keys[index], result)
        return [made[index] if index in made else self.find(one) for index, one in enumerate(keys)]
