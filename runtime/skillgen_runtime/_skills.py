"""A set of skills, ready to call."""

import threading
import uuid
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from pydantic import BaseModel

from skillgen_runtime._api import Api
from skillgen_runtime._call import Call, Flow, run
from skillgen_runtime._gate import nearest
from skillgen_runtime._handlers import declare
from skillgen_runtime._llm.model import LanguageModel
from skillgen_runtime._matches import Match, Route
from skillgen_runtime._outcomes import Language, Refusal, failure
from skillgen_runtime._package import Package
from skillgen_runtime._result import Result
from skillgen_runtime._routing.messages import say
from skillgen_runtime._settings import LoadError, Settings
from skillgen_runtime._spec import Effect, Example, SkillSpec
from skillgen_runtime._transport import Transport

if TYPE_CHECKING:
    from skillgen_runtime._routing.router import Router

Arguments = Mapping[str, Any] | BaseModel | None
Folder = str | PathLike[str]
Input = TypeVar("Input", bound=BaseModel)


class Skills:
    """Made by `load`. Iterating gives the skills' names, and `skills[name]` gives a `SkillSpec`."""

    def __init__(
        self,
        packages: Mapping[Package, Settings],
        transport: Transport,
        embedder: Folder | None = None,
        llm: LanguageModel | None = None,
    ) -> None:
        self._packages = packages
        self._transport = transport
        self._embedder, self._llm = embedder, llm
        self._router: Router | None = None
        self._indexing = threading.Lock()
        self._registered: dict[str, SkillSpec] = {}

    def register(
        self,
        handler: Callable[[Input], BaseModel | Awaitable[BaseModel]],
        *,
        name: str,
        description: str,
        input_model: type[Input],
        output_model: type[BaseModel],
        effect: Effect = "read",
        namespace: str = "custom",
        examples: Sequence[Example] = (),
    ) -> SkillSpec:
        """Add a function, sync or async, as a skill, or raise ValueError.

        It takes an `input_model`, and returns an `output_model`, or a `Result` to fail with a code of its own.
        """
        spec = declare(handler, name, description, input_model, output_model, effect, namespace, examples)
        with self._indexing:
            if name in self._registered or self._candidates(name):
                raise ValueError(f"There is already a skill {name}. Choose another name.")
            self._registered, self._router = self._registered | {name: spec}, None
        return spec

    def call(
        self,
        name: str,
        arguments: Arguments = None,
        *,
        confirmed: bool = False,
        request_id: str | None = None,
        user: str | None = None,
        trace_id: str | None = None,
    ) -> Result:
        """Call a skill. A bad name, a bad argument or a failing API gives an envelope, never an exception."""
        flow = self._flow(name, arguments, confirmed=confirmed, request_id=request_id, user=user, trace_id=trace_id)
        return self._transport.drive(flow)

    async def acall(
        self,
        name: str,
        arguments: Arguments = None,
        *,
        confirmed: bool = False,
        request_id: str | None = None,
        user: str | None = None,
        trace_id: str | None = None,
    ) -> Result:
        """`call`, for asyncio."""
        flow = self._flow(name, arguments, confirmed=confirmed, request_id=request_id, user=user, trace_id=trace_id)
        return await self._transport.adrive(flow)

    def search(self, request: str, k: int = 8, *, namespaces: Collection[str] | None = None) -> list[Match]:
        """The `k` skills most likely to serve a request, best first, whether or not any does."""
        return self._routing().search(request, k, namespaces) if len(self) else []

    def route(self, request: str, *, namespaces: Collection[str] | None = None, namespace_first: bool = False) -> Route:
        """Pick the skill for a request, or refuse. With `namespace_first`, the likeliest namespace is settled first.

        With a language model, that picks among the candidates and fills in the arguments, or ModelError is raised.
        """
        if not len(self):
            return Route(status="refused", user_message=say("unfit", self._language, request))
        router = self._routing()
        route = router.route(request, namespaces, namespace_first)
        if self._llm is None or not route.candidates:
            return route
        from skillgen_runtime._picking.picker import choose, settle

        skills = {match.name: self[match.name] for match in route.candidates}
        secrets = [secret for settings in self._packages.values() for secret in settings.secrets()]
        choice = choose(self._llm, request, skills, secrets, decided=router.triggers(request, route.candidates[0].name))
        return settle(route, choice, skills, request, self._language)

    def __getitem__(self, name: str) -> SkillSpec:
        try:
            return self._find(name)[0]
        except Refusal as refusal:
            raise KeyError(refusal.hint) from None

    def __iter__(self) -> Iterator[str]:
        yield from (self._qualified(package, name) for package in self._packages for name in package.entries)
        yield from self._registered

    def __contains__(self, name: str) -> bool:
        return name in self._registered or len(self._candidates(name)) == 1

    def __len__(self) -> int:
        return len(self._registered) + sum(len(package.entries) for package in self._packages)

    def close(self) -> None:
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._transport.aclose()

    @property
    def _language(self) -> Language:
        return next((package.api.language for package in self._packages), "en")

    def _qualified(self, package: Package, name: str) -> str:
        return f"{package.name}.{name}" if sum(name in other.entries for other in self._packages) > 1 else name

    def _routing(self) -> "Router":
        from skillgen_runtime._routing.embedder import chosen_model
        from skillgen_runtime._routing.entries import read_entries
        from skillgen_runtime._routing.registered import entry_for
        from skillgen_runtime._routing.router import Router, open_embedder

        with self._indexing:
            if self._router is None:
                entries = [*read_entries(self._packages, self._qualified), *map(entry_for, self._registered.values())]
                self._router = Router(entries, *open_embedder(chosen_model(self._embedder)), self._language)
            return self._router

    def _candidates(self, name: str) -> list[tuple[Package, str]]:
        qualifier, _, bare = name.rpartition(".")
        return [(found, bare) for found in self._packages if bare in found.entries and qualifier in ("", found.name)]

    def _find(self, name: str) -> tuple[SkillSpec, Settings]:
        if name in self._registered:
            return self._registered[name], Settings(api=Api(file="", env_prefix="", language=self._language))
        found = self._candidates(name)
        if not found:
            raise Refusal("UNKNOWN_SKILL", f"There is no skill {name[:80]!r}.{nearest(name, self)}")
        if len(found) > 1:
            choices = " or ".join(f"{package.name}.{bare}" for package, bare in found)
            raise Refusal("AMBIGUOUS_SKILL", f"Several packages have {name}. Use {choices}.")
        package, bare = found[0]
        return package.spec(bare), self._packages[package]

    def _flow(self, name: str, arguments: Arguments, **context: Any) -> Flow[Result]:
        try:
            spec, settings = self._find(str(name))
        except Refusal as refusal:
            return failure(refusal.code, self._language, refusal.hint, trace_id=context["trace_id"] or uuid.uuid4().hex)
        given = {} if arguments is None else arguments
        return (yield from run(Call(spec=spec, settings=settings, arguments=given, **context)))


def load(
    *packages: Folder,
    base_url: str | Mapping[str, str] | None = None,
    credentials: Mapping[str, Any] | None = None,
    server_variables: Mapping[str, Any] | None = None,
    allow_files: Folder | Sequence[Folder] = (),
    timeout: float = 30,
    embedder: Folder | None = None,
    llm: str | LanguageModel | None = None,
) -> Skills:
    """Load generated packages from their folders, or raise LoadError. With none, the set is empty until `register`.

    With several packages, `base_url`, `credentials` and `server_variables` are keyed by package name, so that one
    vendor's key never reaches another. `allow_files` names the files and folders that may be uploaded by path.
    `embedder` is the model that search uses: a name on Hugging Face, a folder, or "lexical" for none.
    `llm` is the language model that `route` asks, as provider/model or a `LanguageModel`.
    """
    loaded = [Package(folder) for folder in packages]
    names = [package.name for package in loaded]
    if len(set(names)) < len(names):
        raise LoadError("Give no two packages with the same name.")
    options = {"base_url": base_url, "credentials": credentials, "server_variables": server_variables}
    keyed = {option: _by_package(option, value, loaded) for option, value in options.items() if value}
    folders = [allow_files] if isinstance(allow_files, str | PathLike) else allow_files
    settings = {
        package: Settings(
            api=package.api,
            allow_files=[Path(folder).resolve() for folder in folders],
            timeout=timeout,
            **{option: values[package.name] for option, values in keyed.items() if package.name in values},
        )
        for package in loaded
    }
    return Skills(settings, Transport(), embedder, LanguageModel(llm) if isinstance(llm, str) else llm)


def _by_package(option: str, value: Any, packages: Sequence[Package]) -> Mapping[str, Any]:
    names = [package.name for package in packages]
    if not names:
        raise LoadError(f"{option} is for a package, and none is given.")
    keyed = isinstance(value, Mapping) and set(value) <= set(names)
    if keyed and (option == "base_url" or all(isinstance(item, Mapping) for item in value.values())):
        return dict(value)
    if len(names) > 1:
        raise LoadError(f"With several packages, {option} must be keyed by package name: {', '.join(names)}.")
    if option != "base_url" and not isinstance(value, Mapping):
        raise LoadError(f"{option} must be a mapping of names to values.")
    return {names[0]: value}
