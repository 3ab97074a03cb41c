"""A call's arguments as the client wrote them. The SDK's parser rounds a long fraction, and takes a key twice."""

import json
import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from io import TextIOWrapper
from typing import Any

import anyio
from mcp import types
from mcp.server import ServerRequestContext, stdio
from starlette.requests import Request

from skillgen_runtime.client.tools.toolbox import refusing_bad_json
from skillgen_runtime.common import jsonio

_TEXT = "skillgen/message_text"


async def exact_arguments(context: ServerRequestContext[Any], params: types.CallToolRequestParams) -> dict[str, Any]:
    """The arguments, read again from the message's own text. Raises a Refusal."""
    parsed = params.arguments or {}
    text = await context.request.body() if isinstance(context.request, Request) else (context.meta or {}).get(_TEXT)
    if not (parsed and isinstance(text, str | bytes)):
        return parsed
    with refusing_bad_json():
        if json.loads(text)["params"].get("arguments") != parsed:  # the host's middleware has changed them
            return parsed
        exact: dict[str, Any] = jsonio.loads_strict(text)["params"]["arguments"]
    return exact


class _MessageReader(TextIOWrapper):
    """Gives each tool call a copy of its own text, in `_meta`."""

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        line = super().readline(size)
        with suppress(ValueError, RecursionError, LookupError, TypeError):  # the SDK answers what is malformed
            message = json.loads(line)
            if message["method"] == "tools/call":
                params = message["params"]
                message["params"] = {**params, "_meta": {**(params.get("_meta") or {}), _TEXT: line}}
                return json.dumps(message)
        return line


@asynccontextmanager
async def stdio_server() -> AsyncIterator[Any]:
    """The SDK's `stdio_server`, through which a call's numbers keep every digit."""
    descriptor = sys.stdin.fileno()
    wire = os.dup(descriptor)
    with open(os.devnull, "rb") as nothing:  # noqa: ASYNC230 - it does not block
        os.dup2(nothing.fileno(), descriptor)  # so that a skill's child process cannot read the client's messages
    try:
        # A thread may still be reading the wire at the end, so it is never closed.
        lines = _MessageReader(os.fdopen(wire, "rb", closefd=False), encoding="utf-8", errors="replace")
        async with stdio.stdio_server(stdin=anyio.wrap_file(lines)) as streams:
            yield streams
    finally:
        os.dup2(wire, descriptor)
