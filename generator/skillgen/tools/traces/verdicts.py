"""What replaying one record comes to."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from skillgen_runtime.client.package import Package
from skillgen_runtime.client.registry import Registry
from skillgen_runtime.common.errors import LoadError
from skillgen_runtime.engine.settings import Settings
from skillgen_runtime.testing.evaluation.renames import Renames


class ReplayDifference(NamedTuple):
    severity: Literal["regression", "change", "improvement"]
    what: Literal["routing", "request", "result", "description"]
    skill: str
    message: str
    example: str = ""


class Unreplayable(Exception):
    """Its text is the reason, the same for all records of a kind."""


class RecordedNames:
    """A recorded skill in the packages as they are now. `recorded` names the packages that the trace has."""

    def __init__(self, folders: Sequence[Path], recorded: Collection[str]) -> None:
        packages = [Package(folder) for folder in folders]
        if len({package.name for package in packages}) < len(packages):
            raise LoadError("Give no two packages with the same name.")
        self.packages = {
            one: Settings(api=one.api, base_url="http://replay.invalid", environ={}, is_mocked=True) for one in packages
        }
        self.directory, self.renames = Registry(self.packages), {one: Renames.of(one) for one in packages}
        self._renamed = [one for one in packages if one.name not in recorded]
        self.absent = [] if self._renamed else sorted({*recorded} - {one.name for one in packages})

    def owner(self, skill: str, package: str = "") -> Package | None:
        """The package that has it, or once had. One whose name the trace lacks may be another's under a new name."""
        if named := next((one for one in self.packages if one.name == package), None):
            return named
        return next((one for one in (self._renamed if package else self.packages) if self._knows(one, skill)), None)

    def find(self, recorded: str) -> tuple[Package | None, str]:
        """Of a name that its package may qualify: the package, and the bare name as it is now."""
        qualifier, _, skill = recorded.rpartition(".")
        package = self.owner(skill, qualifier)
        return package, self.renames[package].skill(skill) if package else recorded

    def now(self, recorded: str | None) -> str | None:
        if not recorded:
            return None
        package, skill = self.find(recorded)
        return self.directory.qualified(package, skill) if package else skill

    def is_own(self, recorded: str) -> bool:
        return self.find(recorded)[0] is not None

    def _knows(self, package: Package, skill: str) -> bool:
        name = self.renames[package].skill(skill)
        return name in package.entries or name in package.broken or self.renames[package].is_gone(name)
