"""Hold concurrent HTTP clients on `skillgen serve`, and measure what search mode costs a model."""

import argparse
import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from mcp import Client, types
from tokenizers import Tokenizer

from calls import ORDER, SHOP, api, megabytes


@contextmanager
def served(*arguments: Any) -> Iterator[tuple[str, int]]:
    command = list(map(str, [Path(sys.executable).with_name("skillgen"), "serve", "--port", 0, *arguments]))
    with (
        tempfile.TemporaryDirectory() as state,
        subprocess.Popen(command, env=os.environ | {"XDG_STATE_HOME": state}, stderr=subprocess.PIPE) as process,
    ):
        assert process.stderr
        try:
            yield process.stderr.readline().decode().split()[-1], process.pid
        finally:
            process.kill()


async def accept(context: Any, params: Any) -> types.ElicitResult:
    return types.ElicitResult(action="accept", content={"confirm": True})


async def hold(url: str, process: int, clients: int, seconds: int) -> None:
    """Half of the clients speak the 2025 protocol. Every tenth call is a confirmed write."""

    async def client(number: int) -> None:
        async with Client(url, mode="legacy" if number % 2 else "auto", elicitation_callback=accept) as session:
            while time.monotonic() < end:
                writes = statuses.total() % 10 == 0
                call = ("cancel_order", {"order_id": f"ORD-{1000 + number}"}) if writes else ("query_order", ORDER)
                statuses[(await session.call_tool(*call)).structured_content["status"]] += 1

    statuses: Counter[str] = Counter()
    end = time.monotonic() + seconds
    running = asyncio.gather(*map(client, range(clients)))
    for step in range(1, 7):
        await asyncio.sleep(seconds / 6)
        print(f"{step * seconds // 6} s: {dict(statuses)}, {megabytes(process):.1f} MB", flush=True)
    await running


async def sizes(url: str, requests: list[str]) -> None:
    tokenizer = Tokenizer.from_file(hf_hub_download("openai-community/gpt2", "tokenizer.json")).compile()
    async with Client(url) as client:
        listed = (await client.list_tools()).model_dump_json(by_alias=True, exclude_none=True)
        replies = [await client.call_tool("search_skills", {"query": request}) for request in requests]
    print(f"The tool list: {len(listed):,} characters, {len(tokenizer.encode(listed).ids):,} GPT-2 tokens")
    longest = max(len(one.model_dump_json().encode()) for one in replies)
    print(f"The longest of {len(replies)} search replies: {longest:,} bytes")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs=2, type=Path, metavar=("PKG", "REQUESTS.jsonl"), help="measure search mode")
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--seconds", type=int, default=60)
    given = parser.parse_args()
    what = (given.sizes[0], "--mode", "search") if given.sizes else (SHOP,)
    with api() as upstream, served(*what, "--base-url", upstream) as (address, pid):
        if given.sizes:
            asyncio.run(sizes(address, [json.loads(line)["query"] for line in given.sizes[1].read_text().splitlines()]))
        else:
            asyncio.run(hold(address, pid, given.clients, given.seconds))
