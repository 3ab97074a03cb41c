"""`python -m skillgen_runtime serve`, as a deployment runs it."""

import socket
import sys
import time
from urllib.parse import urlsplit

import httpx2
import pytest

from loopback import Reply
from mcp_clients import http_process, talk, with_token
from support import run

SERVE = [sys.executable, "-m", "skillgen_runtime", "serve"]
TOKEN = "a-token-of-sixteen-letters"


def is_listening(url):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", urlsplit(url).port)) == 0


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_health_is_open_and_a_call_under_way_is_finished_on_sigterm(shop, server, mode):
    def stop_and_answer(_):
        process.terminate()
        while is_listening(url):
            time.sleep(0.02)
        time.sleep(0.7)  # the SDK's event streams look for a shutdown twice a second
        return Reply(200, {"order_id": "ORD-1001"})

    async def script(client):
        await client.list_tools()
        return await client.call_tool("query_order", {"order_id": "ORD-1001"})

    server.answer(stop_and_answer)
    with http_process(*SERVE, shop, "--base-url", server.url, SKILLGEN_MCP_TOKEN=TOKEN) as (process, url):
        assert httpx2.get(url.replace("/mcp", "/health")).json() == {"status": "ok"}
        assert httpx2.post(url).status_code == 401
        reply = talk(with_token(url, TOKEN), script, mode=mode)
        assert reply.structured_content["data"] == {"order_id": "ORD-1001"}
        assert (process.wait(20), process.stderr.read()) == (0, "")


def test_bad_input_gets_one_line(shop, tmp_path):
    done = run(*SERVE, shop, "--permissions", tmp_path / "missing.yaml")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and "missing.yaml cannot be read" in done.stderr
