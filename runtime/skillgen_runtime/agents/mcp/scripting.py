"""One run of a script over MCP, with the questions to a person that it may need."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from mcp import types
from mcp.server import ServerRequestContext

from skillgen_runtime.agents.mcp import confirmation
from skillgen_runtime.agents.mcp.calling import host_request_id
from skillgen_runtime.agents.mcp.confirmation import Confirmation
from skillgen_runtime.client.scripts.approval import Approval, Paused
from skillgen_runtime.client.scripts.runner import ScriptOptions, resume_script, run_script
from skillgen_runtime.client.tools.fixed import FixedTools
from skillgen_runtime.contract import Result
from skillgen_runtime.engine.steps.once import Twin

# After this many, the Python SDK's client raises an error in place of the reply that tells of the writes.
_MAX_QUESTIONS = 10


@dataclass(frozen=True, kw_only=True)
class ScriptCall:
    """One run. `allowed` and `skipped` are the skills named in --allow and in --skip-confirmation."""

    fixed: FixedTools
    context: ServerRequestContext[Any]
    params: types.CallToolRequestParams
    arguments: dict[str, Any]
    user: str | None
    allowed: Collection[str]
    skipped: Collection[str]

    async def run(self) -> Result | types.InputRequiredResult:
        dispatcher, code, token = self.fixed.toolbox.dispatcher, self.arguments["code"], self.params.request_state
        if token is not None and confirmation.is_stateless(self.context):
            answer = _approval(confirmation.response_in(self.params))
            flow = resume_script(dispatcher, token, answer, code, self._options())
        else:
            flow = run_script(dispatcher, code, self._options())
        outcome = await dispatcher.transport.adrive(flow)
        if isinstance(outcome, Paused):
            question = self._question(outcome.skill, outcome.arguments, outcome.twin)
            return confirmation.input_required(question, outcome.token)
        return outcome.for_model()

    def _options(self) -> ScriptOptions:
        asks = confirmation.can_ask(self.context)
        pauses = asks and confirmation.is_stateless(self.context)
        return self.fixed.script_options(
            self.params.name,
            user=self.user,
            # The model's comes first, since a host gives each try of a mended script an id of its own.
            request_id=self.arguments.get("request_id") or host_request_id(self.context),
            approved={*self.skipped, *(() if asks else self.allowed)},
            pause=pauses,
            max_pauses=_MAX_QUESTIONS,
            confirm=None if pauses else self._ask,
            asks_to_resend=asks,
        )

    async def _ask(self, skill: str, arguments: dict[str, Any], twin: Twin | None = None) -> Approval:
        if not confirmation.can_ask(self.context):
            return Approval(approved=False, reason=confirmation.cannot_ask(self.fixed.toolbox.find(skill).name))
        return _approval(await confirmation.ask_in_session(self.context, self._question(skill, arguments, twin)))

    def _question(self, skill: str, arguments: dict[str, Any], twin: Twin | None) -> types.ElicitRequestFormParams:
        return confirmation.question(self.fixed.toolbox.find(skill), arguments, twin, in_script=twin is None)


def _approval(answer: Confirmation) -> Approval:
    if answer is Confirmation.ALWAYS:
        return Approval(approved=True, always=True)
    return Approval(approved=answer is Confirmation.YES, reason=answer.value)
