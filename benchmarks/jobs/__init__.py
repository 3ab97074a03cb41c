"""Everyday jobs on real servers, and what they cost an agent through an MCP server."""
