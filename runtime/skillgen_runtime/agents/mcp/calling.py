"""One call of a skill over MCP, with the question to a person that it may need."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from mcp import types
from mcp.server import ServerRequestContext

from skillgen_runtime.agents.mcp import confirmation
from skillgen_runtime.agents.mcp.confirmation import Confirmation
from skillgen_runtime.client import resending
from skillgen_runtime.client.tools.formats import Tool
from skillgen_runtime.client.tools.toolbox import Toolbox
from skillgen_runtime.client.variant import optional_text
from skillgen_runtime.common.digests import digest
from skillgen_runtime.common.flow import Flow
from skillgen_runtime.contract import Result
from skillgen_runtime.engine.steps.once import Twin
from skillgen_runtime.state.backend import StateError

_REQUEST_ID = "skillgen/request_id"
_SPENT = "That confirmation is spent, too old, or for another call, so this one sent nothing."


def host_request_id(context: ServerRequestContext[Any]) -> str | None:
    return optional_text((context.meta or {}).get(_REQUEST_ID))


@dataclass(frozen=True, kw_only=True)
class SkillCall:
    """One call. `allowed` and `skipped` say whether the skill is named in --allow and in --skip-confirmation."""

    toolbox: Toolbox
    context: ServerRequestContext[Any]
    params: types.CallToolRequestParams
    tool: Tool
    arguments: dict[str, Any]
    fields: Any
    user: str | None
    allowed: bool
    skipped: bool

    async def run(self) -> Result | types.InputRequiredResult:
        dispatcher, is_stateless = self.toolbox.dispatcher, confirmation.is_stateless(self.context)
        if is_stateless and self.params.request_state is not None:
            answered = await asyncio.to_thread(
                confirmation.take_answer, dispatcher.host.state, self.params, self._digest
            )
            return await self._answered(*answered) if answered else self._unsent(_SPENT, None)
        asks = self._asks
        result = await self._send(confirmed=self.skipped or (self.allowed and not asks))
        is_unconfirmed = result.error_code == "CONFIRMATION_REQUIRED"
        is_held = result.error_code == "OUTCOME_UNKNOWN" and result.meta.repeated
        if is_unconfirmed and not asks:
            result.hint = confirmation.cannot_ask(self.tool.name)
        if not (asks and (is_unconfirmed or is_held)):
            return result
        twin = await dispatcher.transport.adrive(self._find_twin())
        if is_held and not twin:  # the other call is still under way
            return result
        form = confirmation.question(self.tool, self.arguments, twin)
        if is_stateless:
            return await asyncio.to_thread(confirmation.ask, dispatcher.host.state, form, self._digest, twin)
        return await self._answered(await confirmation.ask_in_session(self.context, form), twin)

    @property
    def _asks(self) -> bool:
        return confirmation.can_ask(self.context) and not self.skipped

    @property
    def _options(self) -> dict[str, Any]:
        return {"user": self.user, "request_id": host_request_id(self.context)}

    @property
    def _digest(self) -> str:
        return digest(self.tool.name, self.arguments, self._options)

    async def _send(self, *, confirmed: bool) -> Result:
        toolbox = self.toolbox
        result = await toolbox.acall(self.tool.name, self.arguments, self.fields, confirmed=confirmed, **self._options)
        if result.error_code == "OUTCOME_UNKNOWN" and not result.meta.repeated:
            with suppress(StateError):  # the outcome matters more than the advice
                if await toolbox.dispatcher.transport.adrive(self._find_twin()):
                    result.hint = f"{result.hint} {resending.advice(asks=self._asks)}"
        return result

    async def _answered(self, answer: Confirmation, twin: Twin | None) -> Result:
        if answer not in (Confirmation.YES, Confirmation.ALWAYS):
            hint = answer.value
            if twin:
                hint += f" {resending.STILL_HELD}"
            elif answer in (Confirmation.EMPTY, Confirmation.FAILED):
                hint += f" Whoever runs the server can skip the question with --skip-confirmation {self.tool.name}."
            return self._unsent(hint, twin)
        if twin and not await self.toolbox.dispatcher.transport.adrive(self._release(twin)):
            return self._unsent(resending.SETTLED, twin)
        return await self._send(confirmed=True)

    def _find_twin(self) -> Flow[Twin | None]:
        return self.toolbox.dispatcher.find_twin(self.tool.summary.name, self.arguments, **self._options)

    def _release(self, twin: Twin) -> Flow[bool]:
        """Record that the earlier write did not happen. False if it was settled while the person was being asked."""
        if (yield from self._find_twin()) != twin:
            return False
        return (yield from resending.release(self.toolbox.dispatcher, self.tool.summary.name, twin, **self._options))

    def _unsent(self, hint: str, twin: Twin | None) -> Result:
        result = self.toolbox.refusal("OUTCOME_UNKNOWN" if twin else "CONFIRMATION_REQUIRED", hint)
        if twin:
            result.meta.repeated, result.meta.write_id = True, twin.write_id
        return result
