"""Count duplicate writes when callers repeat them through a failing proxy, while their processes are killed.

Every worker sends every write, so each is asked for by several callers at about the same time.
"""

import argparse
import json
import multiprocessing
import random
import socket
import socketserver
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from skillgen_runtime import load

WORKERS, THREADS, TIMEOUT = 4, 6, 1.5
SKILLS = ("create_payment", "create_note", "create_tag")  # money; with an idempotency key; with none
FAULTS = {"none": 84, "drop the request": 4, "drop the reply": 4, "reset": 4, "delay": 3, "arrive late": 1}


@dataclass(frozen=True)
class Run:
    package: Path
    url: str
    state: str
    writes: int
    with_ids: bool


class Ledger(BaseHTTPRequestHandler):
    """Applies every write that arrives, except under an idempotency key that it knows."""

    server: Any

    def do_POST(self) -> None:
        number = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["number"]
        key = self.headers["Idempotency-Key"] or object()
        with self.server.lock:
            if key not in self.server.receipts:
                self.server.receipts[key] = len(self.server.applied)
                self.server.applied.append(number)
        body = json.dumps({"receipt": self.server.receipts[key]}).encode()
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: application/json\r\n")
        self.wfile.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))


class Proxy(socketserver.BaseRequestHandler):
    server: Any

    def handle(self) -> None:
        with self.server.lock:
            [fault] = self.server.random.choices(list(FAULTS), list(FAULTS.values()))
            self.server.faults[fault] += 1
        with suppress(OSError):
            request = b""
            while not request.endswith(b"}"):
                if not (chunk := self.request.recv(65536)):
                    return
                request += chunk
            if fault == "drop the request":
                return
            time.sleep({"delay": 0.2, "arrive late": TIMEOUT + 0.3}.get(fault, 0))
            with socket.create_connection(self.server.upstream) as upstream, upstream.makefile("rb") as replies:
                upstream.sendall(request)
                reply = replies.read()
            if fault == "reset":
                self.request.sendall(reply[:-5])
                self.request.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                self.request.close()
            elif fault != "drop the reply":
                self.request.sendall(reply)


@contextmanager
def serving(handler: type[socketserver.BaseRequestHandler], **attributes: Any) -> Iterator[Any]:
    kind = type("Server", (ThreadingHTTPServer,), {"request_queue_size": 256, "daemon_threads": False, **attributes})
    with kind(("127.0.0.1", 0), handler) as server:
        server.lock = threading.Lock()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def generate(folder: Path) -> Path:
    body = {"content": {"application/json": {"schema": {"properties": {"number": {"type": "integer"}}}}}}
    key = {"name": "Idempotency-Key", "in": "header", "schema": {"type": "string"}}
    paths = {
        f"/{name.removeprefix('create_')}s": {
            "post": {"operationId": name, "requestBody": body, "parameters": [key] * (name == "create_note")}
        }
        for name in SKILLS
    }
    source, package = folder / "ledger.json", folder / "ledger"
    source.write_text(json.dumps({"openapi": "3.1.0", "info": {"title": "Ledger", "version": "1"}, "paths": paths}))
    package.mkdir()
    (package / "overrides.yaml").write_text("breaker_pause: 0.05\n")
    command = [Path(sys.executable).with_name("skillgen"), "from-openapi", source, "--out", folder, "--force"]
    subprocess.run([*map(str, command), "--name", "ledger"], check=True, capture_output=True)
    return package


def reported(log: Path) -> list[tuple[int, str | None, int | None]]:
    """Each write's number, error code and receipt."""
    return [json.loads(line) for line in log.read_text().splitlines()]


def work(run: Run, log: Path) -> None:
    """After a kill, a worker repeats whatever it had not yet seen the end of."""

    def send(number: int) -> None:
        request_id = f"write-{number}" if run.with_ids else None
        while True:
            result = skills.call(SKILLS[number % 3], {"number": number}, confirmed=True, request_id=request_id)
            if result.status != "retryable":
                break
            time.sleep(0.05)
        file.write(f"{json.dumps([number, result.error_code, (result.data or {}).get('receipt')])}\n".encode())

    left = sorted({*range(run.writes)} - {number for number, _, _ in reported(log)})
    with (
        load(run.package, base_url=run.url, state=run.state, timeout=TIMEOUT) as skills,
        log.open("ab", buffering=0) as file,
        ThreadPoolExecutor(THREADS) as pool,
    ):
        list(pool.map(send, left))


def supervise(run: Run, logs: list[Path], kills: int, chance: random.Random) -> int:
    """Kills workers at even steps of the run, each once it is at work. Returns how many it killed."""

    def start(log: Path) -> Any:
        log.touch()
        worker = multiprocessing.get_context("spawn").Process(target=work, args=(run, log))
        worker.start()
        return worker

    workers, killed, sizes = {log: start(log) for log in logs}, 0, dict.fromkeys(logs, 0)
    while any(worker.is_alive() for worker in workers.values()):
        time.sleep(0.01)
        done = {log: log.read_bytes().count(b"\n") for log in logs}
        busy = [log for log in logs if sizes[log] < done[log] < run.writes]
        if busy and killed < kills and max(done.values()) > run.writes * (killed + 1) / (kills + 1):
            log = chance.choice(busy)
            workers[log].kill()
            workers[log].join()
            workers[log], sizes[log], killed = start(log), len(reported(log)), killed + 1
    if any(worker.exitcode for worker in workers.values()):
        raise SystemExit("A worker failed.")
    return killed


def measure(writes: int, kills: int, seed: int, state: str | None = None, *, with_ids: bool = True) -> dict[str, Any]:
    applied: list[int] = []
    faults: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        logs, package = [folder / f"worker-{number}" for number in range(WORKERS)], generate(folder)
        with (
            serving(Ledger, applied=applied, receipts={}) as ledger,
            serving(Proxy, upstream=ledger.server_address, random=random.Random(seed), faults=faults) as proxy,
        ):
            url = f"http://127.0.0.1:{proxy.server_port}"
            run = Run(package, url, state or str(folder / "state.sqlite"), writes, with_ids)
            killed = supervise(run, logs, kills, random.Random(seed))
        results = [result for log in logs for result in reported(log)]
        with load(package, state=run.state) as skills:
            unsettled = {write.arguments["number"] for write in skills.unsettled()}
    successes = [(number, receipt) for number, code, receipt in results if code is None]
    succeeded = {number for number, _ in successes}
    return {
        "results": len(results),
        "faults": faults.total() - faults["none"],
        "kills": killed,
        "applied": len(applied),
        "succeeded": len(succeeded),
        "unsettled": len(unsettled),
        "duplicates": len(applied) - len({*applied}),
        "false successes": sum(receipt is None or applied[receipt] != number for number, receipt in successes),
        "unaccounted": len({*range(writes)} - succeeded - unsettled),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--writes", type=int, default=2000)
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--state", help="the URL of an empty Redis database; by default, a new SQLite file")
    parser.add_argument("--no-ids", action="store_true", help="send no request ids, to see duplicates counted")
    given = parser.parse_args()
    figures = measure(given.writes, given.kills, given.seed, given.state, with_ids=not given.no_ids)
    print(json.dumps(figures, indent=1))
    sys.exit(any(figures[key] for key in ("duplicates", "false successes", "unaccounted")))
