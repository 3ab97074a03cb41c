"""Skills as tools of the OpenAI Agents SDK. A destructive call interrupts the run for approval."""

from collections.abc import Collection, Mapping
from typing import Any, cast

from skillgen_runtime.adapters.offer import AgentTools
from skillgen_runtime.client.skills import Skills
from skillgen_runtime.client.tools.formats import Tool
from skillgen_runtime.client.tools.modes import ToolMode
from skillgen_runtime.common.extras import needs

with needs("openai-agents"):
    from agents import Agent, FunctionTool, ToolApprovalItem
    from agents.tool_context import ToolContext

__all__ = ["tools"]


def tools(
    skills: Skills,
    request: str | None = None,
    *,
    mode: ToolMode = "list",
    namespaces: Collection[str] | None = None,
    user: str | None = None,
    context: Mapping[str, Any] | None = None,
) -> list[FunctionTool]:
    """All the skills, those for a `request`, or code mode's tools."""
    agent_tools = AgentTools(skills, request, mode, namespaces, user, context)

    def made(tool: Tool) -> FunctionTool:
        async def call(run: ToolContext[Any], arguments: str) -> str:
            approved = needs_approval and _is_approved(run)
            return (await agent_tools.acall(tool.name, arguments, confirmed=approved)).text

        needs_approval = tool.summary.effect == "destructive"
        return FunctionTool(tool.name, *tool.plain, call, strict_json_schema=False, needs_approval=needs_approval)

    return list(map(made, agent_tools.offered))


def _is_approved(run: ToolContext[Any]) -> bool:
    """Asks about this very call: a bare name may also be that of a tool in another namespace or agent."""
    if run.agent is None or run.tool_call is None:  # invoked outside a run
        return run.is_tool_approved(run.qualified_tool_name, run.tool_call_id) is True
    call = ToolApprovalItem(cast("Agent[Any]", run.agent), run.tool_call, tool_namespace=run.tool_namespace)
    status = run.get_approval_status(
        run.tool_name, run.tool_call_id, tool_lookup_key=call.tool_lookup_key, current_invocation=call
    )
    return status is True
