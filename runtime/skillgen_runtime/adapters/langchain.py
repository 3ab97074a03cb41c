"""Skills as LangChain tools. A destructive call interrupts the graph, as its human-in-the-loop middleware does."""

from collections.abc import Collection, Mapping
from typing import Any

from skillgen_runtime.adapters.offer import AgentTools
from skillgen_runtime.client.skills import Skills
from skillgen_runtime.client.tools.formats import ToolReply
from skillgen_runtime.client.tools.modes import ToolMode
from skillgen_runtime.client.tools.toolbox import declined
from skillgen_runtime.common.extras import needs
from skillgen_runtime.contract import Result

with needs("langchain"):
    from langchain_core.messages import AIMessage
    from langchain_core.tools import BaseTool
    from langgraph.config import get_config
    from langgraph.types import interrupt

__all__ = ["tools"]


def tools(
    skills: Skills,
    request: str | None = None,
    *,
    mode: ToolMode = "list",
    namespaces: Collection[str] | None = None,
    user: str | None = None,
    context: Mapping[str, Any] | None = None,
) -> list[BaseTool]:
    """All the skills, those for a `request`, or code mode's tools. An approval needs a checkpointer."""
    agent_tools = AgentTools(skills, request, mode, namespaces, user, context)

    class SkillTool(BaseTool):
        def _run(self, /, **arguments: Any) -> str:
            reply = _unless_approved(self, arguments, agent_tools.call(self.name, arguments))
            return (reply or agent_tools.call(self.name, arguments, confirmed=True)).text

        async def _arun(self, /, **arguments: Any) -> str:
            reply = _unless_approved(self, arguments, await agent_tools.acall(self.name, arguments))
            return (reply or await agent_tools.acall(self.name, arguments, confirmed=True)).text

    offered = agent_tools.offered
    return [SkillTool(name=tool.name, description=tool.plain[0], args_schema=tool.plain[1]) for tool in offered]


def _unless_approved(tool: BaseTool, arguments: dict[str, Any], reply: ToolReply) -> ToolReply | None:
    """The answer to an unconfirmed call, or None once a person has approved it."""
    result = reply.content
    if not (reply.needs_approval and isinstance(result, Result)):
        return reply
    action = {"name": tool.name, "args": arguments, "description": tool.description}
    review = {"action_name": tool.name, "allowed_decisions": ["approve", "reject"]}
    try:
        if _shares_its_node():
            hint = f"{tool.name} is destructive, so nothing was sent. Call it as the only tool call of a turn."
            return ToolReply(result.model_copy(update={"hint": hint}))
        answer = interrupt({"action_requests": [action], "review_configs": [review]})
    except (RuntimeError, KeyError):  # there is no graph to interrupt
        return reply
    match answer:
        case {"decisions": [{"type": "approve"}]}:
            return None
        case {"decisions": [{"type": "reject", "message": str(reason)}]}:
            return ToolReply(declined(result, reason))
    return ToolReply(declined(result))


def _shares_its_node() -> bool:
    """Whether one node runs all of a turn's several calls, as a plain `ToolNode` does.

    Resuming would run each of them again, and give the person's yes to whichever asked first. LangGraph has
    no public way to tell, so this reads two private names. Should they go, no call is confirmed that is not alone.
    """
    config = get_config()
    if config["metadata"]["langgraph_path"][0] == "__pregel_push":  # sent one by one, as `create_agent` does
        return False
    read = config["configurable"]["__pregel_read"]
    try:
        messages = read("messages", False) or ()
    except KeyError:  # the state has no messages
        return False
    return len(next((one.tool_calls for one in reversed(messages) if isinstance(one, AIMessage)), ())) > 1
