"""What search knows of each skill: `routing.json`, joined with the catalog."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol, TypeVar

from skillgen_runtime.common.errors import LoadError
from skillgen_runtime.contract import SkillSpec
from skillgen_runtime.language.terms import gist, id_prefix
from skillgen_runtime.language.text import split_sentences

_USE_WHEN = re.compile(r"(?i)\buse\b|\bwhen\b|时使用|用于|適用|場合")
_NOT_FOR = re.compile(r"(?i)\b(instead|not for|(do not|don.t|never) use)\b|不要用|不适用|不用于|使用しない")


class PackageFiles(Protocol):
    """The parts of a package that search reads."""

    name: str
    generated: dict[str, dict[str, Any]]

    @property
    def custom(self) -> Mapping[str, SkillSpec]: ...
    def read(self, name: str) -> Any: ...


P = TypeVar("P", bound=PackageFiles)


@dataclass(frozen=True, kw_only=True)
class SearchEntry:
    """One skill as search sees it. "Not for" text is left out, or it would draw the requests that it turns away."""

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

        def gives_away(known: str) -> bool:
            if inside(asked, known) and (" " in asked or not asked.isascii()):
                return True
            return inside(known, asked) and (2 * len(known) >= len(asked) or not known.isascii())

        return {text for text in self.texts if asked and (known := gist(text)) and gives_away(known)}

    def without(self, held: Container[str]) -> "SearchEntry":
        lists: dict[str, Any] = {key: [text for text in getattr(self, key) if text not in held] for key in _TEXT_LISTS}
        return replace(self, headline="" if self.headline in held else self.headline, **lists)


_TEXT_LISTS = ("about", "use_when", "paraphrases", "triggers")
_STORED = (*_TEXT_LISTS, "headline", "terms", "details", "identifiers", "finds_by_name", "deprecated")


def read_entries(packages: Iterable[P], qualify: Callable[[P, str], str] = lambda _, name: name) -> list[SearchEntry]:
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


def entry_for(spec: SkillSpec) -> SearchEntry:
    """The entry of a hand-written skill or a workflow, which has no `routing.json`."""
    sentences = [text for line in spec.description.split("\n") for text in split_sentences(line.strip())]
    wanted = [text for text in sentences[1:] if not _NOT_FOR.search(text)]
    arguments = spec.input_schema["properties"]
    return SearchEntry(
        name=spec.name,
        qualified=spec.name,
        package="",
        namespace=spec.namespace,
        operation="",
        effect=spec.effect,
        description=spec.description,
        headline=sentences[0],
        about=[text for text in wanted if not _USE_WHEN.search(text)],
        use_when=[text for text in wanted if _USE_WHEN.search(text)],
        topic=" ".join((spec.namespace, *spec.tags)),
        terms=" ".join((*arguments, *spec.output_model.model_fields)),
        details=" ".join(f"{name} {schema.get('description', '')}" for name, schema in arguments.items()),
        paraphrases=[],
        triggers=list(spec.triggers),
        identifiers={
            prefix: name.removesuffix("_id").replace("_", " ")
            for example in spec.examples
            for name, value in example.arguments.items()
            if isinstance(value, str) and (prefix := id_prefix(value))
        },
        suppliers={},
        arguments=len(arguments),
        finds_by_name=False,
        deprecated=False,
    )
