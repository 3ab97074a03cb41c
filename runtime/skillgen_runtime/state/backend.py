"""What SQLite or Redis must do to hold the state."""

from collections.abc import Iterable
from typing import Protocol


class StateError(Exception):
    """The state store cannot be used. The message never holds its password."""


class Store(Protocol):
    """Texts under keys. Each method may raise StateError."""

    def get(self, key: str) -> str | None: ...

    def swap(self, key: str, old: str | None, new: str | None, until: float | None, *, durable: bool) -> bool: ...

    def scan(self, prefix: str) -> Iterable[tuple[str, str]]: ...

    def purge(self) -> None:
        """Leaves no trace of what was deleted or replaced."""

    def close(self) -> None: ...
