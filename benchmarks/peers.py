"""skillgen beside its peers, on one OpenAPI 3 document in JSON. `make bench DOCUMENT=FILE` installs them and runs this.

Run it on an idle machine. Each pair of commands is run in turn, and each figure is a median.
"""

import argparse
import json
import os
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import httpx2

from calls import api
from measuring import Cost, measure
from skillgen_runtime import load
from skillgen_runtime.client.package import Package

PYTHON = Path(sys.executable)
SKILLGEN = PYTHON.with_name("skillgen")
FLOOR = "import httpx2, jsonschema_rs, pydantic, typer; httpx2.Client()"
ONE_COMMAND = "import typer\ndef main(name: str) -> None: ...\ntyper.run(main)"
FASTMCP = """
import asyncio, json, sys
import httpx2
from fastmcp import Client, FastMCP

async def main(document, url, operation, arguments):
    with open(document, encoding="utf-8") as file:
        server = FastMCP.from_openapi(json.load(file), httpx2.AsyncClient(base_url=url), mcp_names={operation: "one"})
    async with Client(server) as client:
        assert not (await client.call_tool_mcp("one", json.loads(arguments))).is_error

asyncio.run(main(*sys.argv[1:]))
"""


def medians(runs: int, *commands: Callable[[], Cost]) -> list[Cost]:
    columns = zip(*([command() for command in commands] for _ in range(runs)), strict=True)
    figures = ([statistics.median(values) for values in list(zip(*own, strict=True))[:3]] for own in columns)
    return [Cost(wall, cpu, megabytes, "") for wall, cpu, megabytes in figures]


def show(what: str, ours: float, unit: str, against: str, theirs: float, target: float) -> None:
    ratio, figures = ours / theirs, f"{ours:7.2f} {unit:2}  {against:30}{theirs:7.2f} {unit:2}"
    print(f"{what:30}{figures}{ratio:7.2f}{target:7.2f}  {'met' if ratio <= target else 'MISSED'}", flush=True)


class Bench:
    def __init__(self, document: Path, peers: Path, folder: Path, runs: int) -> None:
        self.peers, self.folder, self.runs, self.package = peers / "bin", folder, runs, folder / "out/api"
        self.document = Path(shutil.copy(document, folder / "openapi.json"))
        self.content = json.loads(document.read_bytes())
        homes = {"SKILLGEN_CACHE": str(folder / "cache"), "XDG_STATE_HOME": str(folder / "state")}
        self.run = partial(measure, folder=folder, environ=homes)

    def anew(self, *command: object, allow: int = 0) -> Cost:
        for name in ("out", "cache") if command[0] == SKILLGEN else ("theirs", ".ruff_cache"):
            shutil.rmtree(self.folder / name, ignore_errors=True)
        return self.run(*command, allow=allow)

    def generating(self) -> None:
        self.run(SKILLGEN, "--help")
        client = (self.peers / "openapi-python-client", "generate", "--path", self.document, "--output-path", "theirs")
        fresh, peer = medians(
            self.runs,
            lambda: self.anew(SKILLGEN, "from-openapi", self.document, "--out", "out", "--name", "api"),
            lambda: self.anew(*client, allow=1),  # it exits 1 when it leaves an operation out
        )
        show("Fresh generation, wall", fresh.wall, "s", "openapi-python-client", peer.wall, 0.5)
        show("  its memory", fresh.megabytes, "MB", "the limit", 600, 1)
        update = partial(self.run, SKILLGEN, "update", self.package)
        same, peer = medians(
            self.runs, update, lambda: self.run(self.peers / "connectorgen", "generate", self.document)
        )
        show("Update, no change, CPU", same.cpu, "s", "connectorgen", peer.cpu, 0.5)
        numbers = count()

        def after_a_change() -> Cost:
            added = {"name": f"added_{next(numbers)}", "in": "query", "schema": {"type": "string"}}
            self.operation(self.reads()[-1]).setdefault("parameters", []).append(added)
            self.document.write_text(json.dumps(self.content), encoding="utf-8")
            return update()

        show(
            "Update, one change, CPU", medians(self.runs, after_a_change)[0].cpu, "s", "our generation", fresh.cpu, 0.25
        )

    def reads(self) -> list[dict[str, Any]]:
        listed = json.loads(self.run(SKILLGEN, "list", self.package, "--json").output)
        return [one for one in listed if one["effect"] == "read" and one["operation"].startswith("GET ")]

    def operation(self, entry: dict[str, Any]) -> Any:
        return self.content["paths"][entry["operation"].removeprefix("GET ")]["get"]

    def calling(self) -> None:
        """Of the reads that have examples of over 200 bytes, the one whose example is of median size."""
        with load(self.package) as skills:
            examples = [(one, skills[one["name"]].examples[0]) for one in self.reads()]
        sized = [(len(body), n, body) for n, (_, one) in enumerate(examples) for body in [dumped(one.result.data)]]
        _, number, body = statistics.median_low([one for one in sized if one[0] > 200] or sized)
        entry, given = examples[number][0], dict(examples[number][1].arguments)
        wire = {entry["arguments"][name]["name"]: value for name, value in given.items()}
        print(f"Calling {entry['name']}, whose reply is {len(body):,} bytes")
        with api(body=body) as url:
            call = (SKILLGEN, "call", self.package, entry["name"], "--args", dumped(given).decode(), "--base-url", url)
            peer = (self.peers / "python", "-c", FASTMCP, self.document, url, self.operation(entry)["operationId"])
            ours, floor = medians(self.runs * 5, lambda: self.run(*call), lambda: self.run(PYTHON, "-c", FLOOR))
            (fastmcp,) = medians(self.runs, lambda: self.run(*peer, dumped(wire).decode()))
            show("Start to first result, CPU", ours.cpu, "s", "FastMCP", fastmcp.cpu, 0.05)
            show("", ours.cpu, "s", "four imports and a client", floor.cpu, 1.9)
            show("  its memory", ours.megabytes, "MB", "the limit", 100, 1)
            self.warm(entry, given, url)

    def warm(self, entry: dict[str, Any], given: dict[str, Any], url: str) -> None:
        """Both keep their connection, send a credential and decode the reply."""
        sent: list[httpx2.Request] = []
        with httpx2.Client(event_hooks={"request": [sent.append]}) as spy:
            load(self.package, base_url=url, http_client=spy, state=":memory:").call(entry["name"], given)
        credentials = dict.fromkeys(list(Package(self.package).api.schemes)[:1], "0123456789abcdef")
        skills, client = load(self.package, base_url=url, credentials=credentials), httpx2.Client()
        address, headers = str(sent[0].url), {"Authorization": "Bearer 0123456789abcdef"}

        def timed(call: Callable[[], object]) -> Cost:
            began = time.process_time()
            if not all(call() for _ in range(100)):
                raise SystemExit("A call failed.")
            return Cost(0, (time.process_time() - began) * 10, 0, "")

        ours, bare = medians(
            self.runs * 20,
            partial(timed, lambda: skills.call(entry["name"], given).status == "success"),
            partial(timed, lambda: client.get(address, headers=headers).json() is not None),
        )
        show("A warm call, CPU", ours.cpu, "ms", "bare httpx2", bare.cpu, 1.35)

    def helping(self) -> None:
        commands = (SKILLGEN, "--help"), (PYTHON, "-c", ONE_COMMAND, "--help")
        ours, floor = medians(self.runs * 5, *(partial(self.run, *command) for command in commands))
        show("skillgen --help, CPU", ours.cpu, "s", "Typer with one command", floor.cpu, 1.5)

    def testing(self) -> None:
        cost = self.run(PYTHON, "-m", "pytest", "-q", "-n", "2", self.package)
        show("Generated tests, wall", cost.wall, "s", "the limit", 120, 1)
        print(f"  {cost.output.splitlines()[-1]}")


def dumped(value: Any) -> bytes:
    return json.dumps(value, default=float, separators=(",", ":")).encode()


def main() -> None:
    stages = ["calling", "helping", "testing"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("document", type=Path)
    parser.add_argument("peers", type=Path, help="the virtual environment that holds the peers")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", choices=["generating", *stages], action="append")
    given = parser.parse_args()
    if not given.document.is_file() or given.document.suffix != ".json":
        parser.error("give an OpenAPI document in JSON, which is what all the peers read")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(given.document, given.peers.absolute(), Path(folder).resolve(), given.runs)
        print(f"{given.document.name}, {os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")
        print(f"{'':30}{'skillgen':>10}  {'against':40}{'ratio':>7}{'target':>7}")
        if given.only and "generating" not in given.only:
            bench.anew(SKILLGEN, "from-openapi", bench.document, "--out", "out", "--name", "api")
        for stage in given.only or ["generating", *stages]:
            getattr(bench, stage)()


if __name__ == "__main__":
    main()
