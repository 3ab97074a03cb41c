"""What search knows of each skill: `routing.json`, joined with the catalog."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from skillgen_runtime._package import Package
from skillgen_runtime._routing.text import fold


@dataclass(frozen=True, kw_only=True)
class Entry:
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

    def without(self, requests: Iterable[str]) -> "Entry":
        """The entry less every text that is one of these requests, or has one of some length inside it."""
        folded = {fold(request) for request in requests}
        long = [request for request in folded if request.count(" ") > 1 or (len(request) > 3 and not request.isascii())]

        def held(text: str) -> bool:
            return fold(text) in folded or any(request in fold(text) for request in long)

        lists: dict[str, Any] = {key: [text for text in getattr(self, key) if not held(text)] for key in _TEXT_LISTS}
        return replace(self, headline="" if held(self.headline) else self.headline, **lists)


_TEXT_LISTS = ("about", "use_when", "paraphrases", "triggers")
_STORED = (*_TEXT_LISTS, "headline", "terms", "details", "identifiers", "finds_by_name", "deprecated")


def read_entries(packages: Iterable[Package], qualify: Callable[[Package, str], str]) -> list[Entry]:
    entries = []
    for package in packages:
        routing = package.read("routing.json")
        for name, listed in package.entries.items():
            stored = routing["skills"][name]
            topics = (f"{tag}. {routing['topics'].get(tag, '')}" for tag in stored["tags"][:3])
            entries.append(
                Entry(
                    qualified=qualify(package, name),
                    package=package.name,
                    topic=" ".join((listed["namespace"], *topics)),
                    arguments=len(listed["arguments"]),
                    suppliers={
                        key: [qualify(package, one) for one in names] for key, names in stored["suppliers"].items()
                    },
                    **{key: listed[key] for key in ("name", "namespace", "operation", "effect", "description")},
                    **{key: stored[key] for key in _STORED},
                )
            )
    return entries
