"""The skills on offer to a model, and the one way in which its calls are taken."""

import logging
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self

from skillgen_runtime.client.dispatcher import Dispatcher
from skillgen_runtime.client.tools.formats import Format, Tool, ToolReply, as_floats, past_limits
from skillgen_runtime.client.variant import SkillsVariant
from skillgen_runtime.common import jsonio
from skillgen_runtime.common.digests import short_digest
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.flow import Flow, Invoke
from skillgen_runtime.contract import Result, SkillSpec, SkillSummary, failure
from skillgen_runtime.contract.view.fields import take_fields
from skillgen_runtime.language import nearest
from skillgen_runtime.routing.matches import Match
from skillgen_runtime.tracing.spans import Span, new_trace_id

_MAX_ARGUMENTS = 1_000_000
Confirm = Callable[[str, Any], Any]
SEARCHED = 40
_MAX_NAME, _BEST_MATCHES, _MAX_OFFERED = 64, 5, 10
DECLINED = "The person did not confirm this call, so nothing was sent. Do not try it again unless they ask."
_UNKNOWN_MODE = (
    "A null or a JSON text in this call means one thing under strict mode and another without it, so nothing was "
    "sent. The host must say which, by passing strict=True or strict=False to answer."
)


class Toolbox:
    """A variant's skills as tools: in read-only mode, the reads alone. Raises ValueError for an unknown namespace."""

    def __init__(
        self, dispatcher: Dispatcher, variant: SkillsVariant, namespaces: Collection[str] | None = None
    ) -> None:
        self.dispatcher, self.variant, self._host = dispatcher, variant, dispatcher.host
        self._namespaces = [namespaces] if isinstance(namespaces, str) else namespaces
        summaries = [(one, {one.namespace, f"{one.package}.{one.namespace}"}) for one in variant.registry.summaries()]
        known = {name for _, names in summaries for name in names}
        for name in (name for name in self._namespaces or () if name not in known):
            raise ValueError(f"There is no namespace {name!r}.{nearest(name, known)}")
        offered = [
            Tool(_tool_name(summary.name), summary)
            for summary, names in summaries
            if self._namespaces is None or names & {*self._namespaces}
            if summary.effect == "read" or not self._host.read_only
        ]
        self.tools = {tool.name: tool for tool in offered}
        self._by_use = {f"{tool.summary.package}.{tool.summary.name.rpartition('.')[2]}": tool for tool in offered}
        self._by_skill = self._by_use | {tool.summary.name: tool for tool in offered}

    @classmethod
    def for_user(cls, dispatcher: Dispatcher, user: str | None, namespaces: Collection[str] | None = None) -> Self:
        return cls(dispatcher, dispatcher.variant_for(user), namespaces)

    def spec(self, tool: Tool) -> SkillSpec:
        return self.variant.registry.spec(tool.summary.name)

    def find(self, name: Any) -> Tool:
        if found := self.tools.get(str(name)) or self._by_skill.get(str(name)):
            return found
        raise Refusal("UNKNOWN_SKILL", f"There is no tool {str(name)[:80]!r}.{nearest(str(name), self.tools)}")

    def search(self, request: str, k: int, user: str | None = None) -> list[tuple[Tool, Match]]:
        span = self._host.tracer.begin("search", new_trace_id())
        found = self._found(request)[:k]
        self._trace(span, request, found, user)
        return [(self._by_skill[match.name], match) for match in found]

    def offer(self, request: str | None, user: str | None = None, trace_id: str | None = None) -> list[Tool]:
        """The tools for a request: those that a trigger forces, the five best of search, then the most used."""
        if request is None:
            return list(self.tools.values())
        span, found = self._host.tracer.begin("search", trace_id or new_trace_id()), self._found(request)
        forced = sum(self.variant.finder.router.triggers(request, match.name) for match in found)  # they rank first
        searched = [self._by_skill[match.name] for match in found]
        hot = [self._by_use[name] for name in self._host.usage.hot() if name in self._by_use]
        ranked = {tool.name: tool for tool in (*searched[: forced + _BEST_MATCHES], *hot, *searched)}
        offered = list(ranked.values())[: max(_MAX_OFFERED, forced + _BEST_MATCHES)]
        self._trace(span, request, found, user, offered=[tool.summary.name for tool in offered])
        return offered

    def as_format(self, tools: list[Tool], format: Format, *, strict: bool) -> list[dict[str, Any]]:
        """The tools in a provider's form. How each was offered is remembered, for the calls that come back."""
        made = [tool.as_format(format, strict=strict) for tool in tools]
        if not format.startswith("gemini"):  # which has no strict mode
            self._host.offers.add(format, [tool.summary.name for tool in tools], strict=strict)
        for warning in past_limits(made, format, strict=strict):
            logging.getLogger("skillgen").warning(warning)
        return list(as_floats(made))

    def _trace(self, span: Span, request: str, found: list[Match], user: str | None, **more: Any) -> None:
        read_only = self._host.read_only or None
        self.variant.trace_search(span, request, found, self._namespaces, user, read_only=read_only, **more)

    def _found(self, request: str) -> list[Match]:
        found = self.variant.finder.search(request, SEARCHED, self._namespaces)
        return [match for match in found if match.name in self._by_skill]

    def refusal(self, code: str, hint: str) -> Result:
        return failure(code, self.variant.registry.language, hint)

    async def acall(self, name: Any, arguments: Any, fields: Any, **options: Any) -> Result:
        return await self.dispatcher.transport.adrive(self._flow(name, arguments, fields, **options))

    def reply(self, name: Any, arguments: Any, **options: Any) -> Flow[ToolReply]:
        result = yield from self._flow(name, arguments, None, **options)
        return ToolReply(result, needs_approval=result.error_code == "CONFIRMATION_REQUIRED")

    def _flow(
        self,
        name: Any,
        arguments: Any,
        fields: Any,
        *,
        confirm: Confirm | None = None,
        format: Format | None = None,
        **options: Any,
    ) -> Flow[Result]:
        """A person is asked only about a call that would otherwise go through. `format` is the provider's, if any."""
        options |= {"trace_id": options.get("trace_id") or new_trace_id(), "by_model": True}
        try:
            summary, arguments = self.find(name).summary, read_arguments(arguments)
            skill = summary.name
            arguments, named = take_fields(arguments, summary.schema())
            if format and "strict" not in options:
                options["strict"] = self._was_strict(summary, arguments, format)
        except Refusal as refusal:
            return (yield from self.dispatcher.refuse(self.variant, str(name), refusal, options))
        result = yield from self.dispatcher.call(skill, arguments, **options)
        if confirm and result.error_code == "CONFIRMATION_REQUIRED":
            yield (asking := Invoke(lambda _: confirm(skill, arguments or {}), None))
            if asking.error:
                raise asking.error
            if asking.value is not True:
                return declined(result)
            options["confirmed"] = True
            result = yield from self.dispatcher.call(skill, arguments, **options)
        return result.for_model(fields or named)

    def _was_strict(self, summary: SkillSummary, arguments: Any, format: Format) -> bool:
        """Whether the model wrote this call under strict mode. Raises a Refusal if that matters and is not known."""
        modes = self._host.offers.modes(summary.name, format)
        if len(modes) == 1:
            return True in modes
        if not isinstance(arguments, Mapping):
            return False
        schema = summary.schema()
        gives_all = arguments.keys() == schema.get("properties", {}).keys()  # as OpenAI's strict mode demands
        if gives_all if format.startswith("openai") else modes:
            from skillgen_runtime.schema.providers.strict import is_ambiguous

            if is_ambiguous(arguments, schema):
                raise Refusal("NOT_CONFIGURED", _UNKNOWN_MODE)
        return False


def declined(unconfirmed: Result, reason: str | None = None) -> Result:
    return unconfirmed.model_copy(update={"hint": f"{DECLINED} They said: {reason}" if reason else DECLINED})


def read_arguments(arguments: Any) -> Any:
    """A tool call's arguments, which some providers give as JSON text. Raises a Refusal."""
    with refusing_bad_json():
        text = arguments if isinstance(arguments, str) else jsonio.dumps(arguments)
        if len(text) <= _MAX_ARGUMENTS:
            return jsonio.loads_strict(text or "{}") if isinstance(arguments, str) else arguments
    raise Refusal("INVALID_ARGUMENTS", f"The arguments are over the limit of {_MAX_ARGUMENTS:,} characters.")


@contextmanager
def refusing_bad_json() -> Iterator[None]:
    try:
        yield
    except jsonio.DuplicateKeyError as error:
        raise Refusal("INVALID_ARGUMENTS", str(error)) from None
    except (ValueError, TypeError, RecursionError):
        raise Refusal("INVALID_ARGUMENTS", "The arguments are not valid JSON. Give one JSON object.") from None


def _tool_name(skill: str) -> str:
    """A name that providers accept: no dot, and at most 64 characters."""
    name = skill.replace(".", "__")
    return name if len(name) <= _MAX_NAME else f"{name[:55]}_{short_digest(name, 8)}"
