"""Skills as a pydantic-ai toolset. A destructive call is deferred for approval."""

from collections.abc import Collection, Mapping
from typing import Any

from skillgen_runtime._extras import needs
from skillgen_runtime._result import as_text
from skillgen_runtime._skills import Skills
from skillgen_runtime._tools.toolbox import Toolbox

with needs("pydantic-ai"):
    from pydantic_ai import ApprovalRequired, FunctionToolset, RunContext, Tool

__all__ = ["toolset"]


def toolset(
    skills: Skills,
    request: str | None = None,
    *,
    namespaces: Collection[str] | None = None,
    user: str | None = None,
    context: Mapping[str, Any] | None = None,
) -> FunctionToolset[Any]:
    """All the skills, or those for a `request`. Add `DeferredToolRequests` to the agent's output types."""
    toolbox = Toolbox(skills._for(user), namespaces)

    def made(name: str, description: str, schema: dict[str, Any]) -> Tool[Any]:
        async def call(run: RunContext[Any], /, **arguments: Any) -> str:
            result = await toolbox.acall(name, arguments, confirmed=run.tool_call_approved, user=user, context=context)
            if result.error_code == "CONFIRMATION_REQUIRED":
                raise ApprovalRequired
            return as_text(result)

        tool: Tool[Any] = Tool.from_schema(call, name, description, schema, takes_ctx=True)
        tool.strict = False
        return tool

    return FunctionToolset([made(tool.name, *tool.plain) for tool in toolbox.offer(request, user)])
