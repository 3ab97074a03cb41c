"""Code mode's tools, answered for a provider's SDK or an agent framework."""

from typing import Any

from skillgen_runtime.client.scripts import pausing
from skillgen_runtime.client.scripts.approval import Paused
from skillgen_runtime.client.scripts.runner import resume_script, run_script
from skillgen_runtime.client.tools.fixed import DESCRIBE, RUN_WRITE, SEARCH, FixedTools
from skillgen_runtime.client.tools.formats import Tool, ToolReply, as_floats
from skillgen_runtime.client.tools.toolbox import Toolbox
from skillgen_runtime.common.digests import digest
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.flow import Flow, blocking
from skillgen_runtime.contract import Result
from skillgen_runtime.language import nearest
from skillgen_runtime.state.backend import StateError

APPROVE = "approve_script_call"
_APPROVE_DESCRIPTION = (
    "Ask the person to approve the destructive call at which a script has paused, and go on with the script. "
    "With always, they approve every call of that skill in the rest of the script."
)
_APPROVE_SCHEMA = {
    "type": "object",
    "properties": {
        "pause": {"type": "string"},
        "skill": {"type": "string"},
        "arguments": {"type": "object"},
        "always": {"type": "boolean"},
    },
    "required": ["pause", "skill", "arguments"],
}
_PAUSED = f"The script is paused before a destructive call. To go on, call {APPROVE} with exactly what data holds."
_NOT_PAUSED = (
    "No script is paused at that call, so nothing was sent. "
    f"A pause serves once, for {pausing.KEPT_SECONDS // 60} minutes."
)


class CodeMode:
    """With `pauses`, a script stops at a destructive call, and a fifth tool goes on with it.

    Frameworks approve a whole tool call before it runs, and some then run it again from its start. So the question
    about a script's call is a destructive tool call of its own, whose arguments show the person what is to be sent.
    """

    def __init__(self, toolbox: Toolbox, *, pauses: bool = False) -> None:
        self._toolbox, self._dispatcher = toolbox, toolbox.dispatcher
        self._fixed, self._pauses = FixedTools(toolbox, "code"), pauses
        self.tools = self._fixed.tools
        if pauses and any(tool.summary.effect == "destructive" for tool in toolbox.tools.values()):
            self._fixed.add(APPROVE, _APPROVE_DESCRIPTION, "destructive", _APPROVE_SCHEMA)

    def offer(self, *_: str | None) -> list[Tool]:
        """The same tools, whatever the request."""
        return list(self.tools.values())

    def reply(self, name: str, arguments: Any, **options: Any) -> Flow[ToolReply]:
        """Answer a call of one of these tools. `options` are the host's."""
        options = {key: value for key, value in options.items() if key not in ("format", "strict")}  # text is text
        try:
            if name not in self.tools:
                raise Refusal("UNKNOWN_SKILL", f"There is no tool {name[:80]!r}.{nearest(name, self.tools)}")
            given = self._fixed.admit(name, arguments)
            if name in (SEARCH, DESCRIBE):
                return ToolReply((yield from blocking(lambda: self._fixed.look_up(name, given, options.get("user")))))
            if name == APPROVE:
                return (yield from self._resume(given, **options))
            request_id = given.get("request_id") or options.get("request_id")
            return (yield from self._run(name, given["code"], options | {"request_id": request_id}))
        except Refusal as refusal:
            return ToolReply(self._toolbox.refusal(refusal.code, refusal.hint))
        except StateError as error:
            return ToolReply(self._toolbox.refusal("STATE_UNAVAILABLE", f"The state store is down. {error}"))

    def _run(self, name: str, code: str, options: dict[str, Any]) -> Flow[ToolReply]:
        if self._pauses:  # a framework's approval of the script's own tool call says nothing of the calls in it
            options |= {"confirmed": False, "pause": True}
        outcome = yield from run_script(self._dispatcher, code, self._fixed.script_options(name, **options))
        return (yield from self._settle(outcome, code, options))

    def _resume(self, given: dict[str, Any], *, confirmed: bool, **options: Any) -> Flow[ToolReply]:
        state, token = self._dispatcher.host.state, given["pause"]
        question = _question(given, options.get("user"))
        script = yield from blocking(lambda: pausing.script_of(state, token, question))
        if not script:
            raise Refusal("INVALID_ARGUMENTS", _NOT_PAUSED)
        if not confirmed:
            unconfirmed = self._toolbox.refusal("CONFIRMATION_REQUIRED", "The person must approve this call.")
            return ToolReply(unconfirmed, needs_approval=True)
        options |= {"request_id": script["request_id"]}
        outcome = yield from resume_script(
            self._dispatcher,
            token,
            "always" if given.get("always") else True,
            script["code"],
            self._fixed.script_options(RUN_WRITE, pause=True, **options),
        )
        yield from blocking(lambda: pausing.discard_script(state, token, question))
        return (yield from self._settle(outcome, script["code"], options))

    def _settle(self, outcome: Result | Paused, code: str, options: dict[str, Any]) -> Flow[ToolReply]:
        if isinstance(outcome, Result):
            return ToolReply(outcome.for_model())
        call = {"pause": outcome.token, "skill": outcome.skill, "arguments": outcome.arguments}
        script, question = {"code": code, "request_id": options["request_id"]}, _question(call, options.get("user"))
        yield from blocking(lambda: pausing.store_script(self._dispatcher.host.state, outcome.token, question, script))
        return ToolReply(outcome.result.for_model().model_copy(update={"data": call, "hint": _PAUSED}))


def _question(call: dict[str, Any], user: str | None) -> str:
    """A pause is found only by the very call that it is for, so the person sees what will be sent."""
    return digest(call["skill"], as_floats(call["arguments"]), user)
