"""Which skills a set holds, and by what names."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from skillgen_runtime.client.package import Package, catalog_entry
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.contract import Api, SkillSpec, SkillSummary
from skillgen_runtime.contract.continuation import with_continuation
from skillgen_runtime.engine.call import LoadedSkill
from skillgen_runtime.engine.settings import Settings
from skillgen_runtime.language import Language, no_such_skill
from skillgen_runtime.schema import Schema

if TYPE_CHECKING:  # a call does not import it
    from skillgen_runtime.routing.entries import SearchEntry


class Registry:
    """Finds skills by name. `added` are those that belong to no package, and `known` those found so far."""

    def __init__(self, packages: Mapping[Package, Settings], added: Iterable[SkillSpec] = ()) -> None:
        self.packages = packages
        self._settings = {package.name: settings for package, settings in packages.items()}
        self.added = {spec.name: spec for spec in added}
        self.known = {name: LoadedSkill(spec, "", self._default_settings) for name, spec in self.added.items()}

    def __iter__(self) -> Iterator[str]:
        yield from (self.qualified(package, name) for package in self.packages for name in package.entries)
        yield from self.added

    def __len__(self) -> int:
        return len(self.added) + sum(len(package.entries) for package in self.packages)

    def __contains__(self, name: str) -> bool:
        return name in self.added or len(self._candidates(name)) == 1

    @property
    def language(self) -> Language:
        return next((package.api.language for package in self.packages), "en")

    def secrets(self) -> list[str]:
        return [secret for settings in self.packages.values() for secret in settings.secrets()]

    def settings_by_package(self) -> Mapping[str, Settings]:
        return self._settings

    def add(self, spec: SkillSpec) -> None:
        if spec.name in self.added or self._candidates(spec.name):
            raise ValueError(f"There is already a skill {spec.name}. Choose another name.")
        self.added = self.added | {spec.name: spec}
        self.known[spec.name] = LoadedSkill(spec, "", self._default_settings)

    def qualified(self, package: Package, name: str) -> str:
        return f"{package.name}.{name}" if sum(name in other.entries for other in self.packages) > 1 else name

    def summaries(self) -> Iterator[SkillSummary]:
        for package in self.packages:
            for name, entry in package.entries.items():
                schema = partial(_offered_schema, package, name)
                yield _summary(self.qualified(package, name), package.name, entry, schema)
        for name, spec in self.added.items():
            yield _summary(name, "", catalog_entry(spec), spec.input_schema.copy)

    def search_entries(self) -> list["SearchEntry"]:
        from skillgen_runtime.routing.entries import entry_for, read_entries

        return [*read_entries(self.packages, self.qualified), *map(entry_for, self.added.values())]

    def spec(self, name: str) -> SkillSpec:
        return self.find(name).spec

    def find(self, name: str, within: str = "") -> LoadedSkill:
        """A skill of the package `within` comes before any other of its name. Raises a Refusal."""
        name = f"{within}.{name}" if within and self._candidates(f"{within}.{name}") else name
        if name not in self.known:
            found = self._candidates(name)
            if len(found) > 1:
                choices = " or ".join(f"{package.name}.{bare}" for package, bare in found)
                raise Refusal("AMBIGUOUS_SKILL", f"Several packages have {name}. Use {choices}.")
            if not found:
                if cause := next((one.broken[name] for one in self.packages if name in one.broken), None):
                    raise Refusal("NOT_CONFIGURED", f"The workflow {name} is broken. {cause}")
                raise Refusal("UNKNOWN_SKILL", no_such_skill(name, self))
            package, bare = found[0]
            self.known[name] = LoadedSkill(package.spec(bare), package.name, self.packages[package])
        return self.known[name]

    @cached_property
    def _default_settings(self) -> Settings:
        return Settings(api=Api(file="", env_prefix="", language=self.language))

    def _candidates(self, name: str) -> list[tuple[Package, str]]:
        qualifier, _, bare = name.rpartition(".")
        return [(found, bare) for found in self.packages if bare in found.entries and qualifier in ("", found.name)]


def _summary(name: str, package: str, entry: Mapping[str, Any], schema: Callable[[], Schema]) -> SkillSummary:
    facts = {key: entry[key] for key in ("namespace", "effect", "description", "operation")}
    return SkillSummary(name=name, package=package, schema=schema, **facts)


def _offered_schema(package: Package, name: str) -> Schema:
    """A catalog that does not say which skills give lists offers the continuation on every read."""
    entry, schema = package.generated.get(name), package.schema(name)
    return with_continuation(schema) if entry and entry.get("lists", entry["effect"] == "read") else schema
