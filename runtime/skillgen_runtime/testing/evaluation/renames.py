"""The user's cases outlive names: the manifest says what was renamed, and what the API no longer has."""

from collections.abc import Mapping
from typing import Any

from skillgen_runtime.client.package import Package


class Renames:
    """Gives the present name of a skill or an argument."""

    def __init__(self, manifest: Mapping[str, Any]) -> None:
        self._skills = {given["name"]: given for given in manifest.get("skills", {}).values()}
        self._now = {given["first_name"]: name for name, given in self._skills.items() if given.get("first_name")}
        retired = manifest.get("retired", {}).values()
        self._gone = {given.get(key) for given in retired for key in ("name", "first_name")} - {None, "", *self._skills}

    @classmethod
    def of(cls, package: Package) -> "Renames":
        return cls(package.read("manifest.json") if (package.folder / "manifest.json").exists() else {})

    def skill(self, name: str) -> str:
        return name if name in self._skills else self._now.get(name, name)

    def is_gone(self, name: str | None) -> bool:
        return name in self._gone

    def argument(self, skill: str, name: str) -> str | None:
        """None for an argument that the skill once had."""
        given = self._skills.get(self.skill(skill), {})
        renamed = given.get("renamed_arguments", {})
        if name in given.get("former_arguments", ()):
            return None
        return name if name in renamed.values() else str(renamed.get(name, name))
