"""The skills and workflows in a package's `custom/` folder."""

from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, Protocol

from skillgen_runtime.common.errors import LoadError
from skillgen_runtime.contract import Api, SkillSpec
from skillgen_runtime.handlers.workflows.run import Unbound
from skillgen_runtime.language import no_such_skill

WORKFLOW_FILES = "*.workflow.json"


class GeneratedPart(Protocol):
    """The generated part of a package, on which its custom skills build."""

    folder: Path
    generated: dict[str, dict[str, Any]]

    @property
    def api(self) -> Api: ...
    def spec(self, name: str) -> SkillSpec: ...
    def module(self, name: str) -> ModuleType: ...


def find_custom(package: GeneratedPart) -> tuple[dict[str, SkillSpec], dict[str, str]]:
    """The skills, and why each broken workflow is broken. Those are left out, so that the rest still serve."""
    declared: dict[str, SkillSpec | Unbound] = {}
    for file, one in _declarations(package):
        if one.name in package.generated or declared.setdefault(one.name, one) is not one:
            raise LoadError(f"{file}: There is already a skill {one.name}. Rename one of them.")
    found: dict[str, SkillSpec] = {}
    broken: dict[str, str] = {}

    def resolve(name: str, trail: tuple[str, ...]) -> SkillSpec:
        if name in package.generated:
            return package.spec(name)
        if name not in declared:
            raise ValueError(no_such_skill(name, [*package.generated, *declared]))
        if name in trail:
            raise ValueError(f"Workflows call one another in a cycle: {', '.join((*trail, name))}.")
        if name not in found:
            one = declared[name]
            found[name] = one if isinstance(one, SkillSpec) else one.bind(lambda inner: resolve(inner, (*trail, name)))
        return found[name]

    for name in declared:
        try:
            resolve(name, ())
        except ValueError as error:
            broken[name] = str(error)
    return dict(sorted(found.items())), broken


def _declarations(package: GeneratedPart) -> Iterator[tuple[object, SkillSpec | Unbound]]:
    folder = package.folder / "custom"
    for file in sorted(folder.rglob("*.py")):
        parts = file.relative_to(package.folder).with_suffix("").parts
        if not any(part.startswith(("_", ".", "test_")) or part in ("conftest", "tests") for part in parts):
            values = vars(package.module(".".join(parts))).values()
            own = (one for one in values if isinstance(one, SkillSpec | Unbound))
            yield from (
                (file, one) for one in own if one.name not in package.generated or one is not package.spec(one.name)
            )
    for file in sorted(folder.rglob(WORKFLOW_FILES)):
        from skillgen_runtime.handlers.workflows.stored import read_workflow

        yield file, read_workflow(file, package)
