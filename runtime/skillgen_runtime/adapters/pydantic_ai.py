"""Skills as a pydantic-ai toolset. A destructive call is deferred for approval."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from skillgen_runtime.client.skills import Skills
from skillgen_runtime.client.tools.toolbox import Toolbox
from skillgen_runtime.common import jsonio
from skillgen_runtime.common.extras import needs
from skillgen_runtime.contract.result import as_text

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
    namespaces: Collection[str] | None = None,
    user: str | None = None,
    context: Mapping[str, Any] | None = None,
) -> FunctionToolset[Any]:
    """All the skills, or those for a `request`. Add `DeferredToolRequests` to the agent's output types."""
    toolbox = Toolbox.for_user(skills.dispatcher, user, namespaces)

    def made(name: str, description: str, schema: dict[str, Any]) -> Tool[Any]:
        async def call(run: RunContext[Any], /, **arguments: Any) -> str:
            given = arguments.get(_UNREADABLE, arguments)
            result = await toolbox.acall(name, given, confirmed=run.tool_call_approved, user=user, context=context)
            if result.error_code == "CONFIRMATION_REQUIRED":
                raise ApprovalRequired
            return as_text(result)

        tool: Tool[Any] = Tool.from_schema(call, name, description, schema, takes_ctx=True)
        tool.strict = False
        return tool

    return _ExactToolset([made(tool.name, *tool.plain) for tool in toolbox.offer(request, user)])
