"""Skills as an MCP server, for a program that runs its own. `skillgen serve` is the ready one."""

from skillgen_runtime.common.extras import needs

with needs("mcp"):
    from skillgen_runtime.agents.mcp.digits import stdio_server
    from skillgen_runtime.agents.mcp.server import server

__all__ = ["server", "stdio_server"]
