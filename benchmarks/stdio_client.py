"""Start `skillgen serve PKG`, list its tools, search, and call a read SKILL that a loopback server answers.

    python benchmarks/stdio_client.py PKG REQUEST SKILL

It uses the standard library alone, so nearly all that it costs is the server's.
"""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any


class EmptyObject(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(b"{}")


def main(package: str, request: str, skill: str) -> None:
    def send(method: str, **rest: Any) -> None:
        print(json.dumps({"jsonrpc": "2.0", "method": method, **rest}), file=server.stdin, flush=True)

    def ask(method: str, **params: Any) -> Any:
        send(method, id=json.dumps(params), params=params)
        assert server.stdout
        result = json.loads(server.stdout.readline())["result"]
        assert not result.get("isError"), result
        return result

    api = HTTPServer(("127.0.0.1", 0), EmptyObject)
    threading.Thread(target=api.serve_forever, daemon=True).start()
    command = [str(Path(sys.executable).with_name("skillgen")), "serve", package, "--mode", "search"]
    command += ["--base-url", f"http://127.0.0.1:{api.server_port}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "bench", "version": "1"})
        send("notifications/initialized")
        assert ask("tools/list")["tools"]
        assert ask("tools/call", name="search_skills", arguments={"query": request})["content"][0]["text"]
        ask("tools/call", name="call_read_skill", arguments={"name": skill})


if __name__ == "__main__":
    main(*sys.argv[1:])
