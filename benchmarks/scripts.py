"""Measure what a script adds to ten calls, and the memory of many clients that run scripts. Linux only."""

import argparse
import asyncio
import json
import os
import statistics
import tempfile
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from measuring import resident_bytes
from skillgen_runtime import Skills, load

CALLS, ROUNDS, SAMPLES = 10, 30, 6
REPLY = json.dumps({f"field_{number}": f"value {number}" for number in range(60)}).encode()


class Api(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(REPLY)))
        self.end_headers()
        self.wfile.write(REPLY)

    def log_message(self, *_: Any) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 256


def median_ms(work: Callable[[], Any]) -> float:
    work()
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        work()
        times.append((time.perf_counter() - start) * 1000)
    return statistics.median(times)


async def crowd(skills: Skills, code: str, clients: int, seconds: float) -> None:
    outcomes, end = Counter[str](), time.monotonic() + seconds

    async def client() -> None:
        while time.monotonic() < end:
            result = await skills.arun(code)
            outcomes[result.error_code or "success"] += 1

    running, megabytes = asyncio.gather(*(client() for _ in range(clients))), []
    for _ in range(SAMPLES):
        await asyncio.sleep(seconds / SAMPLES)
        megabytes.append(round(resident_bytes(os.getpid()) / 1e6))
    await running
    print(f"{clients} clients for {seconds:g} s: {dict(outcomes)}; MB over time, with the workers: {megabytes}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", type=Path, nargs="?", default=Path("generated_skills/shop"))
    parser.add_argument("--skill", default="query_order", help="A skill that sends a GET.")
    parser.add_argument("--args", type=json.loads, default={"order_id": "ORD-1001"})
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=60)
    given = parser.parse_args()
    keywords = ", ".join(f"{name}={value!r}" for name, value in given.args.items())
    code = f"{given.skill}({keywords})\n" * CALLS
    with Server(("127.0.0.1", 0), Api) as server, tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        with load(given.package, base_url=url, state=Path(folder) / "state.sqlite") as skills:
            if (first := skills.run(code)).status != "success":
                raise SystemExit(f"The script gives {first.error_code}: {first.hint}")
            plain = median_ms(lambda: [skills.call(given.skill, given.args) for _ in range(CALLS)])
            added = median_ms(lambda: skills.run(code)) - plain
            added_with_id = median_ms(lambda: skills.run(code, request_id=uuid.uuid4().hex)) - plain
            print(f"{len(skills):,} skills; {CALLS} calls take {plain:.1f} ms")
            print(f"A script adds {added:.1f} ms, or {added_with_id:.1f} ms with a request id")
            asyncio.run(crowd(skills, code, given.clients, given.seconds))
        server.shutdown()


if __name__ == "__main__":
    main()
