"""Skills as LangChain tools. A destructive call interrupts the graph, as its human-in-the-loop middleware does."""

from collections.abc import Collection, Mapping
from typing import Any

from skillgen_runtime.client.skills import Skills
from skillgen_runtime.client.tools.toolbox import Toolbox, declined
from skillgen_runtime.common.extras import needs
from skillgen_runtime.contract import Result
from skillgen_runtime.contract.result import as_text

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
    namespaces: Collection[str] | None = None,
    user: str | None = None,
    context: Mapping[str, Any] | None = None,
) -> list[BaseTool]:
    """All the skills, or those for a `request`. To resume after an approval, the agent needs a checkpointer."""
    toolbox, options = Toolbox.for_user(skills.dispatcher, user, namespaces), {"user": user, "context": context}

    class SkillTool(BaseTool):
        def _run(self, /, **arguments: Any) -> str:
            result = _unless_approved(self, arguments, toolbox.call(self.name, arguments, **options))
            return as_text(result or toolbox.call(self.name, arguments, confirmed=True, **options))

        async def _arun(self, /, **arguments: Any) -> str:
            result = _unless_approved(self, arguments, await toolbox.acall(self.name, arguments, **options))
            return as_text(result or await toolbox.acall(self.name, arguments, confirmed=True, **options))

    offered = toolbox.offer(request, user)
    return [SkillTool(name=tool.name, description=tool.plain[0], args_schema=tool.plain[1]) for tool in offered]


def _unless_approved(tool: BaseTool, arguments: dict[str, Any], result: Result) -> Result | None:
    """The answer to an unconfirmed call, or None once a person has approved it."""
    if result.error_code != "CONFIRMATION_REQUIRED":
        return result
    action = {"name": tool.name, "args": arguments, "description": tool.description}
    review = {"action_name": tool.name, "allowed_decisions": ["approve", "reject"]}
    try:
        if _shares_its_node():
            hint = f"{tool.name} is destructive, so nothing was sent. Call it as the only tool call of a turn."
            return result.model_copy(update={"hint": hint})
        answer = interrupt({"action_requests": [action], "review_configs": [review]})
    except (RuntimeError, KeyError):  # there is no graph to interrupt
        return result
    match answer:
        case {"decisions": [{"type": "approve"}]}:
            return None
        case {"decisions": [{"type": "reject", "message": str(reason)}]}:
            return declined(result, reason)
    return declined(result)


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
