"""What the frameworks' adapters share."""

from collections.abc import Collection, Mapping
from typing import Any

from skillgen_runtime.client.skills import Skills
from skillgen_runtime.client.tools.formats import ToolReply
from skillgen_runtime.client.tools.modes import ToolMode, tools_in_mode
from skillgen_runtime.client.tools.toolbox import Toolbox


class AgentTools:
    """The tools on offer to one agent, and their calls on behalf of its user."""

    def __init__(
        self,
        skills: Skills,
        request: str | None,
        mode: ToolMode,
        namespaces: Collection[str] | None,
        user: str | None,
        context: Mapping[str, Any] | None,
    ) -> None:
        self._source = tools_in_mode(Toolbox.for_user(skills.dispatcher, user, namespaces), mode, pauses=True)
        self._transport, self._options = skills.dispatcher.transport, {"user": user, "context": context}
        self.offered = self._source.offer(request, user)

    def call(self, name: str, arguments: Any, *, confirmed: bool = False) -> ToolReply:
        return self._transport.drive(self._source.reply(name, arguments, confirmed=confirmed, **self._options))

    async def acall(self, name: str, arguments: Any, *, confirmed: bool = False) -> ToolReply:
        return await self._transport.adrive(self._source.reply(name, arguments, confirmed=confirmed, **self._options))
