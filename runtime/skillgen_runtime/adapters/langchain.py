"""Skills as LangChain tools. A destructive call interrupts the graph, as its human-in-the-loop middleware does."""

from collections.abc import Collection, Mapping
from typing import Any

from langchain_core.tools import BaseTool
from langgraph.types import interrupt

from skillgen_runtime._result import Result, as_text
from skillgen_runtime._skills import Skills
from skillgen_runtime._tools.toolbox import Toolbox, declined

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
    toolbox, options = Toolbox(skills, namespaces), {"user": user, "context": context}

    class SkillTool(BaseTool):
        def _run(self, /, **arguments: Any) -> str:
            result = toolbox.call(self.name, arguments, **options)
            if approved := _decision(self, arguments, result):
                result = toolbox.call(self.name, arguments, confirmed=True, **options)
            return as_text(declined(result) if approved is False else result)

        async def _arun(self, /, **arguments: Any) -> str:
            result = await toolbox.acall(self.name, arguments, **options)
            if approved := _decision(self, arguments, result):
                result = await toolbox.acall(self.name, arguments, confirmed=True, **options)
            return as_text(declined(result) if approved is False else result)

    offered = toolbox.offer(request)
    return [SkillTool(name=tool.name, description=tool.plain[0], args_schema=tool.plain[1]) for tool in offered]


def _decision(tool: BaseTool, arguments: dict[str, Any], result: Result) -> bool | None:
    """None when there is nothing to ask, or no graph to interrupt."""
    if result.error_code != "CONFIRMATION_REQUIRED":
        return None
    action = {"name": tool.name, "args": arguments, "description": tool.description}
    review = {"action_name": tool.name, "allowed_decisions": ["approve", "reject"]}
    try:
        answer = interrupt({"action_requests": [action], "review_configs": [review]})
    except (RuntimeError, KeyError):
        return None
    match answer:
        case {"decisions": [{"type": "approve"}]}:
            return True
    return False
