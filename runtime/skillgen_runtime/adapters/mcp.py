"""Skills as an MCP server, for a program that runs its own. `skillgen serve` is the ready one."""

from skillgen_runtime._extras import needs

with needs("mcp"):
    from skillgen_runtime._mcp.digits import stdio_server
    from skillgen_runtime._mcp.server import server

__all__ = ["server", "stdio_server"]
