"""What an agent talks to, built on `Skills`: the MCP server, conversations and the judge."""
