"""Running the programs that `make job-servers` installs."""

import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx2

ROOT = Path(__file__).resolve().parents[2]
Command = Sequence[str | Path]


def tool(path: str) -> Path:
    found = ROOT / ".tools" / path
    if not found.exists():
        raise SystemExit(f"{found} is missing; `make job-servers` installs it.")
    return found


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def run(command: Command, **options: Any) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    if done.returncode:
        raise SystemExit(done.stdout + done.stderr)
    return str(done.stdout)


def listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serving(command: Command, port: int, log: Path, **options: Any) -> Iterator[None]:
    """Run a server for the length of the block, which starts once it listens."""
    with log.open("w") as output:
        server = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True, **options
        )
    try:
        deadline = time.monotonic() + 300
        while not listening(port):
            if server.poll() is not None or time.monotonic() > deadline:
                raise SystemExit(f"{command[0]} did not start:\n{log.read_text()}")
            time.sleep(0.2)
        yield
    finally:
        server.terminate()
        try:
            server.wait(20)
        except subprocess.TimeoutExpired:
            server.kill()
            server.wait()


class Api:
    """Plain HTTP to a running server. A call gives the reply's JSON, and raises on an error."""

    def __init__(self, url: str, document: str, authorization: str = "") -> None:
        self.url, self.document, self.authorization = url, document, authorization
        headers = {"Authorization": authorization} if authorization else {}
        self.client = httpx2.Client(base_url=url, headers=headers, timeout=120, trust_env=False)

    def __call__(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        reply = self.client.request(method, path, json=body, params=query)
        if not reply.is_success:
            raise RuntimeError(f"{method} {path}: {reply.status_code} {reply.text}")
        return reply.json() if reply.content else None
