"""The official TypeScript client against `skillgen serve`."""

import json
import os
from contextlib import nullcontext
from pathlib import Path

import pytest

from mcp_clients import command, on_http
from serving import run, tool

pytestmark = pytest.mark.servers


@pytest.mark.parametrize(("mode", "year"), [("auto", "2026"), ("legacy", "2025")])
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_it_lists_calls_declines_and_accepts(shop, server, transport, mode, year):
    script, arguments = Path(__file__).with_name("mcp_client.mjs").read_text(), (shop, "--base-url", server.url)
    with on_http(*arguments) if transport == "http" else nullcontext() as url:
        environment = os.environ | {"TARGET": json.dumps([mode, *([url] if url else command(*arguments))])}
        said = json.loads(run("node", "--input-type=module", "--eval", script, cwd=tool("mcp"), env=environment))
    assert (said["tools"], said["version"][:4]) == (23, year)
    assert said["codes"] == [None, "CONFIRMATION_REQUIRED", "CONFIRMATION_REQUIRED", None]
    assert len(server.seen) == 2
