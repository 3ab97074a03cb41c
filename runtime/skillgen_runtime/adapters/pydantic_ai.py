"""Skills as a pydantic-ai toolset. A destructive call is deferred for approval."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from skillgen_runtime.adapters.offer import AgentTools
from skillgen_runtime.client.skills import Skills
from skillgen_runtime.client.tools.modes import ToolMode
from skillgen_runtime.common import jsonio
from skillgen_runtime.common.extras import needs

with needs("pydantic-ai"):
    from pydantic_ai import ApprovalRequired, FunctionToolset, RunContext, Tool, ToolsetTool

__all__ = ["toolset"]

_UNREADABLE = "skillgen/text"  # no argument has such a name


class _ExactReader:
    """Stands in for pydantic's parser, which rounds a long fraction and takes a key twice."""

    def validate_json(self, input: str | bytes | bytearray, **_: Any) -> Any:
        text = input if isinstance(input, str) else input.decode(errors="replace")
        with suppress(ValueError, RecursionError):
            if isinstance(arguments := jsonio.loads_strict(text), dict):
                return arguments
        return {_UNREADABLE: text}  # the call says what is wrong with it

    def validate_python(self, input: Any, **_: Any) -> Any:
        return input


class _ExactToolset(FunctionToolset[Any]):
    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        tools = await super().get_tools(ctx)
        return {name: replace(tool, args_validator=_ExactReader()) for name, tool in tools.items()}


def toolset(
    skills: Skills,
    request: str | None = None,
    *,
    mode: ToolMode = "list",
    namespaces: Collection[str] | None = None,
    user: str | None = None,
    context: Mapping[str, Any] | None = None,
) -> FunctionToolset[Any]:
    """All the skills, those for a `request`, or code mode's tools. The agent must output `DeferredToolRequests`."""
    agent_tools = AgentTools(skills, request, mode, namespaces, user, context)

    def made(name: str, description: str, schema: dict[str, Any]) -> Tool[Any]:
        async def call(run: RunContext[Any], /, **arguments: Any) -> str:
            given = arguments.get(_UNREADABLE, arguments)
            reply = await agent_tools.acall(name, given, confirmed=run.tool_call_approved)
            if reply.needs_approval:
                raise ApprovalRequired
            return reply.text

        tool: Tool[Any] = Tool.from_schema(call, name, description, schema, takes_ctx=True)
        tool.strict = False
        return tool

    return _ExactToolset([made(tool.name, *tool.plain) for tool in agent_tools.offered])
