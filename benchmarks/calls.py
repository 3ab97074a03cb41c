"""How long 200 concurrent calls hold the event loop, and whether memory grows over many calls."""

import argparse
import asyncio
import gc
import json
import multiprocessing
import re
import socket
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from skillgen_runtime import Skills, load

SHOP = Path(__file__).parent.parent / "generated_skills/shop"
ORDER = {"order_id": "ORD-1001"}
BODY = json.dumps(load(SHOP)["query_order"].examples[0].result.data).encode()


def serve(listener: socket.socket, delay: float, body: bytes) -> None:
    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, EOFError):
            while head := await reader.readuntil(b"\r\n\r\n"):
                if length := re.search(rb"(?i)content-length: (\d+)", head):
                    await reader.readexactly(int(length[1]))
                await asyncio.sleep(delay)
                writer.write(
                    b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%b"
                    % (len(body), body)
                )

    async def main() -> None:
        await (await asyncio.start_server(answer, sock=listener, backlog=512)).serve_forever()

    asyncio.run(main())


@contextmanager
def api(delay: float = 0, body: bytes = BODY) -> Iterator[str]:
    """A server in a process of its own, which answers anything with an order or the `body`."""
    with socket.create_server(("127.0.0.1", 0), backlog=512) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server = multiprocessing.Process(target=serve, args=(listener, delay, body), daemon=True)
        server.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.kill()


def megabytes(process: int | str = "self") -> float:
    return int(Path(f"/proc/{process}/statm").read_text().split()[1]) * 4096 / 1e6


async def one(skills: Skills, number: int) -> None:
    """Every tenth call is a write with a request id of its own."""
    if number % 10:
        result = await skills.acall("query_order", ORDER, user=f"user-{number}")
    else:
        result = await skills.acall("ship_order", ORDER | {"carrier": "postal"}, request_id=f"id-{number}")
    if result.for_model().status != "success":
        raise SystemExit(result.hint)


async def concurrent(skills: Skills) -> None:
    await asyncio.gather(one(skills, -10), one(skills, -1))
    started, longest = time.monotonic(), 0.0
    calls = asyncio.gather(*(one(skills, number) for number in range(200)))
    while not calls.done():
        before = time.monotonic()
        await asyncio.sleep(0)
        longest = max(longest, time.monotonic() - before)
    await calls
    print(
        f"200 calls of 1 s each: {time.monotonic() - started:.2f} s; longest turn of the loop {longest * 1000:.0f} ms"
    )


async def many(skills: Skills, calls: int) -> None:
    for start in range(0, calls, 20):
        await asyncio.gather(*(one(skills, number) for number in range(start, start + 20)))
        if (start + 20) % (calls // 5) == 0:
            gc.collect()
            print(f"after {start + 20:,} calls: {megabytes():.1f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=50_000)
    parser.add_argument("--in-memory", action="store_true", help="keep the state in memory instead of a file")
    given = parser.parse_args()
    for delay in (1, 0):
        with tempfile.TemporaryDirectory() as folder, api(delay) as url:
            skills = load(SHOP, base_url=url, state=":memory:" if given.in_memory else Path(folder, "state"))
            with skills:
                asyncio.run(concurrent(skills) if delay else many(skills, given.calls))


if __name__ == "__main__":
    main()
