"""What replaying one record comes to."""

from typing import Any, Literal, NamedTuple

from skillgen_runtime._evaluation.renames import Renames
from skillgen_runtime._package import Package


class Difference(NamedTuple):
    severity: Literal["regression", "change", "improvement"]
    what: Literal["routing", "request", "result", "description"]
    skill: str
    message: str
    example: str = ""


class Unreplayable(Exception):
    """Its text is the reason, the same for all records of a kind."""


class Names:
    """A recorded skill's name in the package as it is now."""

    def __init__(self, package: Package) -> None:
        self._package, self.renames = package, Renames.of(package)

    def now(self, recorded: Any) -> str | None:
        return self.renames.skill(recorded.removeprefix(f"{self._package.name}.")) if recorded else None

    def is_own(self, recorded: str) -> bool:
        """Whether the package has it, or once had."""
        name = self.now(recorded)
        return name in self._package.entries or name in self._package.broken or self.renames.is_gone(name)
