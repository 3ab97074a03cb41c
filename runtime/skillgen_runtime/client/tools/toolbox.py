"""The skills on offer to a model, and the one way in which its calls are taken."""

import hashlib
from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, Any

from skillgen_runtime.client.tools.formats import Format, Tool
from skillgen_runtime.common import jsonio
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.flow import Flow, Invoke
from skillgen_runtime.contract.outcomes import failure
from skillgen_runtime.contract.result import Result
from skillgen_runtime.contract.summary import SkillSummary
from skillgen_runtime.language.suggestions import nearest
from skillgen_runtime.routing.matches import Match
from skillgen_runtime.tracing.tracer import Span, new_trace_id

if TYPE_CHECKING:
    from skillgen_runtime.client.skills import Skills

MAX_ARGUMENTS = 1_000_000
Confirm = Callable[[str, Any], Any]
SEARCHED = 40
_MAX_NAME, _FOUND, _OFFERED = 64, 5, 10
_UNKNOWN_MODE = (
    "A null or a JSON text in this call means one thing under strict mode and another without it, so nothing was "
    "sent. The host must say which, by passing strict=True or strict=False to answer."
)


class Toolbox:
    """Raises ValueError for an unknown namespace. In read-only mode it holds the reads alone."""

    def __init__(self, skills: "Skills", namespaces: Collection[str] | None = None) -> None:
        self.skills, self._namespaces = skills, [namespaces] if isinstance(namespaces, str) else namespaces
        cards = [(card, {card.namespace, f"{card.package}.{card.namespace}"}) for card in skills._registry.cards()]
        known = {name for _, names in cards for name in names}
        for name in (name for name in self._namespaces or () if name not in known):
            raise ValueError(f"There is no namespace {name!r}.{nearest(name, known)}")
        offered = [
            Tool(_tool_name(card.name), card)
            for card, names in cards
            if self._namespaces is None or names & {*self._namespaces}
            if card.effect == "read" or not skills._host.read_only
        ]
        self.tools = {tool.name: tool for tool in offered}
        self._by_use = {f"{tool.card.package}.{tool.card.name.rpartition('.')[2]}": tool for tool in offered}
        self._by_skill = self._by_use | {tool.card.name: tool for tool in offered}

    def find(self, name: Any) -> Tool:
        if found := self.tools.get(str(name)) or self._by_skill.get(str(name)):
            return found
        raise Refusal("UNKNOWN_SKILL", f"There is no tool {str(name)[:80]!r}.{nearest(str(name), self.tools)}")

    def search(self, request: str, k: int, user: str | None = None) -> list[tuple[Tool, Match]]:
        span = self.skills._host.tracer.begin("search", new_trace_id())
        found = self._found(request)[:k]
        self._note(span, request, found, user)
        return [(self._by_skill[match.name], match) for match in found]

    def offer(self, request: str | None, user: str | None = None, trace_id: str | None = None) -> list[Tool]:
        """Those that a trigger forces, the five best of search, and the most used. Search fills what room is left."""
        if request is None:
            return list(self.tools.values())
        skills = self.skills
        span, found = skills._host.tracer.begin("search", trace_id or new_trace_id()), self._found(request)
        forced = sum(skills._finder.router.triggers(request, match.name) for match in found)  # they rank first
        searched = [self._by_skill[match.name] for match in found]
        hot = [self._by_use[name] for name in skills._host.usage.hot() if name in self._by_use]
        ranked = {tool.name: tool for tool in (*searched[: forced + _FOUND], *hot, *searched)}
        offered = list(ranked.values())[: max(_OFFERED, forced + _FOUND)]
        self._note(span, request, found, user, offered=[tool.card.name for tool in offered])
        return offered

    def as_format(self, tools: list[Tool], format: Format, *, strict: bool) -> list[dict[str, Any]]:
        """The tools in a provider's form. How each was offered is remembered, for the calls that come back."""
        made = [tool.as_format(format, strict=strict) for tool in tools]
        if format != "gemini":  # which has no strict mode
            self.skills._host.offers.add(format, [tool.card.name for tool in tools], strict=strict)
        return made

    def _note(self, span: Span, request: str, found: list[Match], user: str | None, **more: Any) -> None:
        read_only = self.skills._host.read_only or None
        self.skills._searched(span, request, found, self._namespaces, user, read_only=read_only, **more)

    def _found(self, request: str) -> list[Match]:
        found = self.skills._finder.search(request, SEARCHED, self._namespaces)
        return [match for match in found if match.name in self._by_skill]

    def refusal(self, code: str, hint: str) -> Result:
        return failure(code, self.skills._registry.language, hint)

    def call(self, name: Any, arguments: Any, **options: Any) -> Result:
        return self.skills._transport.drive(self._flow(name, arguments, **options))

    async def acall(self, name: Any, arguments: Any, **options: Any) -> Result:
        return await self.skills._transport.adrive(self._flow(name, arguments, **options))

    def _flow(
        self, name: Any, arguments: Any, *, confirm: Confirm | None = None, format: Format | None = None, **options: Any
    ) -> Flow[Result]:
        """A person is asked only about a call that would otherwise go through. `format` is the provider's, if any."""
        options |= {"trace_id": options.get("trace_id") or new_trace_id(), "by_model": True}
        try:
            card, arguments = self.find(name).card, read_arguments(arguments)
            skill = card.name
            if format and "strict" not in options:
                options["strict"] = self._was_strict(card, arguments, format)
        except Refusal as refusal:
            return (yield from self.skills._refused(str(name), refusal, options))
        result = yield from self.skills._flow(skill, arguments, **options)
        if confirm and result.error_code == "CONFIRMATION_REQUIRED":
            yield (asking := Invoke(lambda _: confirm(skill, arguments or {}), None))
            if asking.error:
                raise asking.error
            if asking.value is not True:
                return declined(result)
            options["confirmed"] = True
            result = yield from self.skills._flow(skill, arguments, **options)
        return result.for_model()

    def _was_strict(self, card: SkillSummary, arguments: Any, format: Format) -> bool:
        """Whether the model wrote this call under strict mode. Raises a Refusal if that matters and is not known."""
        modes = self.skills._host.offers.modes(card.name, format)
        if len(modes) == 1:
            return True in modes
        if not isinstance(arguments, Mapping):
            return False
        schema = card.schema()
        gives_all = arguments.keys() == schema.get("properties", {}).keys()  # as OpenAI's strict mode demands
        if gives_all if format.startswith("openai") else modes:
            from skillgen_runtime.schema.providers.strict import is_ambiguous

            if is_ambiguous(arguments, schema):
                raise Refusal("NOT_CONFIGURED", _UNKNOWN_MODE)
        return False


def declined(asked: Result) -> Result:
    hint = "The person did not confirm this call, so nothing was sent. Do not try it again unless they ask."
    return asked.model_copy(update={"hint": hint})


def read_arguments(arguments: Any) -> Any:
    """Some providers give the arguments as JSON text."""
    try:
        text = arguments if isinstance(arguments, str) else jsonio.dumps(arguments)
        if len(text) > MAX_ARGUMENTS:
            raise Refusal("INVALID_ARGUMENTS", f"The arguments are over the limit of {MAX_ARGUMENTS:,} characters.")
        return jsonio.loads_strict(text or "{}") if isinstance(arguments, str) else arguments
    except Refusal:
        raise
    except jsonio.DuplicateKeyError as error:
        raise Refusal("INVALID_ARGUMENTS", str(error)) from None
    except (ValueError, TypeError, RecursionError):
        raise Refusal("INVALID_ARGUMENTS", "The arguments are not valid JSON. Give one JSON object.") from None


def _tool_name(skill: str) -> str:
    """Providers take no dot, and 64 characters."""
    name = skill.replace(".", "__")
    return name if len(name) <= _MAX_NAME else f"{name[:55]}_{hashlib.sha256(name.encode()).hexdigest()[:8]}"
