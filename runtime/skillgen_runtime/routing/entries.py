"""What search knows of each skill: `routing.json`, joined with the catalog."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from skillgen_runtime.client.package import Package
from skillgen_runtime.common.errors import LoadError
from skillgen_runtime.language.terms import gist


@dataclass(frozen=True, kw_only=True)
class SearchEntry:
    """It has no "not for" text: indexed, that would draw the very requests that it is meant to turn away."""

    name: str
    qualified: str
    package: str
    namespace: str
    operation: str
    effect: str
    description: str
    headline: str
    about: list[str]
    use_when: list[str]
    topic: str
    terms: str
    details: str
    paraphrases: list[str]
    triggers: list[str]
    identifiers: dict[str, str]
    suppliers: dict[str, list[str]]
    arguments: int
    finds_by_name: bool
    deprecated: bool

    @property
    def texts(self) -> list[str]:
        return [
            text for text in (self.headline, *self.about, *self.use_when, *self.paraphrases, *self.triggers) if text
        ]

    def repeats(self, request: str) -> set[str]:
        """The texts that give a request away: it is inside one, or one makes up most of it."""
        asked = gist(request)

        def inside(part: str, whole: str) -> bool:
            return f" {part} " in f" {whole} " if part.isascii() else part in whole

        return {
            text
            for text in self.texts
            for said in [gist(text)]
            if said and asked
            if (inside(asked, said) and (" " in asked or not asked.isascii()))
            or (inside(said, asked) and (2 * len(said) >= len(asked) or not said.isascii()))
        }

    def without(self, held: Container[str]) -> "SearchEntry":
        lists: dict[str, Any] = {key: [text for text in getattr(self, key) if text not in held] for key in _TEXT_LISTS}
        return replace(self, headline="" if self.headline in held else self.headline, **lists)


_TEXT_LISTS = ("about", "use_when", "paraphrases", "triggers")
_STORED = (*_TEXT_LISTS, "headline", "terms", "details", "identifiers", "finds_by_name", "deprecated")


def read_entries(packages: Iterable[Package], qualify: Callable[[Package, str], str]) -> list[SearchEntry]:
    from skillgen_runtime.routing.registered import entry_for

    entries: list[SearchEntry] = []
    try:
        for package in packages:
            named = partial(qualify, package)
            entries += make_entries(package.name, package.generated.values(), package.read("routing.json"), named)
            entries += (
                replace(entry_for(one), qualified=named(one.name), package=package.name)
                for one in package.custom.values()
            )
        # Beside a canary, a package may hold only some of its skills.
        names = {entry.qualified for entry in entries}
        for entry in entries:
            for argument, suppliers in list(entry.suppliers.items()):
                suppliers[:] = filter(names.__contains__, suppliers)
                if not suppliers:
                    del entry.suppliers[argument]
        return entries
    except (KeyError, TypeError, AttributeError):
        raise LoadError("A package's routing.json does not fit its catalog. Generate the package again.") from None


def make_entries(
    package: str, catalog: Iterable[Mapping[str, Any]], routing: Mapping[str, Any], qualify: Callable[[str], str] = str
) -> Iterator[SearchEntry]:
    for listed in catalog:
        stored = routing["skills"][listed["name"]]
        topics = (f"{tag}. {routing['topics'].get(tag, '')}" for tag in stored["tags"][:3])
        yield SearchEntry(
            qualified=qualify(listed["name"]),
            package=package,
            topic=" ".join((listed["namespace"], *topics)),
            arguments=len(listed["arguments"]),
            suppliers={key: list(map(qualify, names)) for key, names in stored["suppliers"].items()},
            **{key: listed[key] for key in ("name", "namespace", "operation", "effect", "description")},
            **{key: stored[key] for key in _STORED},
        )
