"""The MCP servers that are compared. Each runs for the length of a block, and gives its URL."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .processes import Api, Command, free_port, run, serving, tool

# Two settings depart from FastMCP's defaults, both in its favour: branch names and file paths may hold slashes,
# and a slow reply gets as long as skillgen gives it.
FASTMCP = """
import json, os, sys
import httpx2
from fastmcp import FastMCP
from fastmcp.experimental.transforms.code_mode import CodeMode

name, document, url, port = sys.argv[1:]
headers = {"Authorization": os.environ["AUTHORIZATION"]} if os.environ["AUTHORIZATION"] else {}
client = httpx2.AsyncClient(base_url=url, headers=headers, timeout=30)
with open(document, encoding="utf-8") as file:
    server = FastMCP.from_openapi(json.load(file), client, name=name, allow_path_slashes=True, transforms=[CodeMode()])
server.run(transport="http", host="127.0.0.1", port=int(port), show_banner=False)
"""


def save_document(api: Api, folder: Path) -> Path:
    document = folder / "openapi.json"
    document.write_text(json.dumps(api("GET", api.document)))
    return document


@contextmanager
def skillgen(name: str, api: Api, folder: Path, checkout: Path, mode: str) -> Iterator[str]:
    sources = os.pathsep.join(str(checkout / part) for part in ("generator", "runtime", "templates"))
    environment = os.environ | {"PYTHONPATH": sources, "GITEA_AUTHORIZATION_HEADER_TOKEN": api.authorization}
    program, port = Path(sys.executable).with_name("skillgen"), free_port()
    run([program, "from-openapi", save_document(api, folder), "--out", folder, "--name", name], env=environment)
    command: Command = [program, "serve", folder / name, "--mode", mode, "--base-url", api.url]
    command = [*command, "--state", folder / "state.db", "--http", "--port", str(port)]
    with serving(command, port, folder / "mcp.log", env=environment):
        yield f"http://127.0.0.1:{port}/mcp"


@contextmanager
def fastmcp(name: str, api: Api, folder: Path) -> Iterator[str]:
    document, port = save_document(api, folder), free_port()
    content = json.loads(document.read_text())
    if "swagger" in content:  # FastMCP reads only OpenAPI 3.
        # The converter gives shared replies the document's default types instead of each operation's own. Gitea's
        # include HTML, which would cost FastMCP the shapes of its replies.
        document.write_text(json.dumps(content | {"produces": ["application/json"]}))
        run([tool("swagger2openapi/node_modules/.bin/swagger2openapi"), "--patch", "--outfile", document, document])
    environment = {"HOME": folder, "AUTHORIZATION": api.authorization, "FASTMCP_CHECK_FOR_UPDATES": "off"}
    command: Command = [tool("fastmcp/bin/python"), "-c", FASTMCP, name, document, api.url, str(port)]
    with serving(command, port, folder / "mcp.log", env=environment):
        yield f"http://127.0.0.1:{port}/mcp"
