"""The bases of a package's `Client` and `AsyncClient`. The package's stub gives the types of their skills."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Concatenate, ParamSpec, Self, Unpack

from skillgen_runtime.client.load import load
from skillgen_runtime.client.skills import CallOptions, Skills
from skillgen_runtime.contract import Result
from skillgen_runtime.language import no_such_skill
from skillgen_runtime.language.identifiers import keywords_of, methods_of

Settings = ParamSpec("Settings")


def _takes_settings_of(
    _: Callable[Settings, Any],
) -> Callable[[Callable[..., None]], Callable[Concatenate[Any, Settings], None]]:
    """Gives a method the parameters of a function, for type checkers."""
    return lambda method: method


class _Client(ABC):
    """Makes a method of each skill when it is asked for, so that no skill is imported before its call."""

    _folder: ClassVar[Path]

    @_takes_settings_of(load)
    def __init__(self, **settings: Any) -> None:
        self.skills: Skills = load(self._folder, **settings)
        self._options: CallOptions = {}
        (package,) = self.skills.dispatcher.stable.registry.packages
        self._entries = package.entries
        self._methods = methods_of(package.entries)

    def with_options(self, **options: Unpack[CallOptions]) -> Self:
        """A client whose calls have these options of `Skills.call`. It shares this one's connections and state."""
        if unknown := sorted(options.keys() - CallOptions.__optional_keys__):
            raise TypeError(f"with_options() got an unexpected keyword argument {unknown[0]!r}")
        other = copy(self)
        other._options = self._options | options
        return other

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._methods]

    if not TYPE_CHECKING:  # or a type checker would accept any name

        def __getattr__(self, method):
            if method.startswith("_"):
                raise AttributeError(method)
            if method not in self._methods:
                raise AttributeError(no_such_skill(method, self._methods))
            return self._method(self._methods[method])

    @abstractmethod
    def _call(self, skill: str, keywords: dict[str, Any]) -> Any: ...

    def _method(self, skill: str) -> Callable[..., Any]:
        def call(**keywords: Any) -> Any:
            return self._call(skill, keywords)

        call.__name__, call.__doc__ = skill, self._entries[skill]["description"]
        return call

    def _arguments(self, skill: str, keywords: dict[str, Any]) -> dict[str, Any]:
        """The keywords under the API's names. An argument given in both spellings keeps both, and is refused."""
        names = keywords_of(self._entries[skill]["arguments"])
        renamed = {keyword: name for keyword, name in names.items() if name not in keywords}
        return {renamed.get(keyword, keyword): value for keyword, value in keywords.items()}


class SkillClient(_Client):
    """A package's skills as methods. `skills` is what `load` gives."""

    def _call(self, skill: str, keywords: dict[str, Any]) -> Result:
        return self.skills.call(skill, self._arguments(skill, keywords), **self._options)

    def close(self) -> None:
        self.skills.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncSkillClient(_Client):
    """`SkillClient`, for asyncio."""

    async def _call(self, skill: str, keywords: dict[str, Any]) -> Result:
        return await self.skills.acall(skill, self._arguments(skill, keywords), **self._options)

    async def close(self) -> None:
        await self.skills.__aexit__()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
