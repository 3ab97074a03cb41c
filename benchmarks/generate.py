"""Compare `skillgen from-openapi` with openapi-python-client on one document, and count what one call imports.

    .venv/bin/python benchmarks/generate.py DOCUMENT PATH/TO/openapi-python-client

Linux only: memory is read from /proc. Run it on an idle machine, or trust only the CPU times.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from skillgen_runtime import load

SKILLGEN = Path(sys.executable).with_name("skillgen")
SAMPLE_SECONDS = 0.05
# `skillgen`, which then prints the file of every module that it imported.
LISTING_IMPORTS = """
import atexit, sys
from skillgen.cli import main

atexit.register(lambda: print(*(vars(module).get("__file__") for module in list(sys.modules.values())), sep="\\n"))
main()
"""


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float
    status: int
    output: str


def resident_bytes(pid: int) -> int:
    """The memory of a process and all its descendants. Pages that they share count once for each."""
    total = 0
    with suppress(FileNotFoundError, ProcessLookupError):  # it ended meanwhile
        total += int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(resident_bytes(int(child)) for child in children.read_text().split())
    return total


def measure(program: Path, *arguments: str | Path, folder: Path) -> Cost:
    environment = os.environ | {"PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}"}  # for its own ruff
    with tempfile.TemporaryFile("w+") as log:
        before, start, peak = os.times(), time.perf_counter(), 0
        with subprocess.Popen([program, *arguments], cwd=folder, env=environment, stdout=log, stderr=log) as process:
            while process.poll() is None:
                peak = max(peak, resident_bytes(process.pid))
                time.sleep(SAMPLE_SECONDS)
        wall, after = time.perf_counter() - start, os.times()
        cpu = after.children_user + after.children_system - before.children_user - before.children_system
        log.seek(0)
        return Cost(wall, cpu, peak / 1e6, process.returncode, log.read())


def show(label: str, cost: Cost) -> None:
    print(f"{label:22}{cost.wall:9.1f}{cost.cpu:9.1f}{cost.megabytes:9.0f}{cost.status:6}", flush=True)


class EmptyObject(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(b"{}")

    def log_message(self, format: str, *args: object) -> None:
        """Keep request lines out of the report."""


def call_one_skill(package: Path) -> None:
    entries = json.loads(subprocess.check_output([SKILLGEN, "list", package, "--json"]))
    reads = [entry for entry in entries if entry["effect"] == "read" and entry["operation"].startswith("GET ")]
    if not reads:
        sys.exit("The document has no GET operation to call.")
    name = reads[len(reads) // 2]["name"]
    with load(package) as skills:
        arguments = json.dumps(skills[name].examples[0].arguments, default=float)

    with HTTPServer(("127.0.0.1", 0), EmptyObject) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        call = ["call", str(package), name, "--args", arguments, "--base-url", f"http://127.0.0.1:{server.server_port}"]
        cost = measure(Path(sys.executable), "-c", LISTING_IMPORTS, *call, folder=package.parent)
        server.shutdown()
    if cost.status:
        sys.exit(cost.output)

    imported = {Path(line) for line in cost.output.splitlines()}
    skill_files = {package / entry["namespace"] / f"{entry['name']}.py" for entry in entries}
    model_files = {file for file in (package / "models").rglob("*.py") if file.name != "__init__.py"}
    show("skillgen call", cost)
    print(f"\nCalling {name} imported {len(imported & skill_files):,} of {len(skill_files):,} skill modules", end=" ")
    print(f"and {len(imported & model_files):,} of {len(model_files):,} model modules.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("document", type=Path, help="an OpenAPI document")
    parser.add_argument("peer", type=Path, help="the openapi-python-client program")
    options = parser.parse_args()
    document, peer = options.document.absolute(), options.peer.absolute()
    for path in (document, peer):
        if not path.is_file():
            parser.error(f"{path} is not a file")

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        print(f"{document.name}, {os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}\n")
        print(f"{'':22}{'wall s':>9}{'CPU s':>9}{'peak MB':>9}{'exit':>6}")
        ours = measure(SKILLGEN, "from-openapi", document, "--out", folder, "--name", "ours", folder=folder)
        if ours.status:
            sys.exit(ours.output)
        show("skillgen from-openapi", ours)

        theirs = measure(peer, "generate", "--path", document, "--output-path", folder / "theirs", folder=folder)
        if not any((folder / "theirs").rglob("*.py")):  # it can exit 1 and still write a client
            sys.exit(theirs.output)
        show("openapi-python-client", theirs)
        ratios = (ours.wall / theirs.wall, ours.cpu / theirs.cpu, ours.megabytes / theirs.megabytes)
        print(f"{'ratio':22}" + "".join(f"{ratio:9.2f}" for ratio in ratios))

        call_one_skill(folder / "ours")


if __name__ == "__main__":
    main()
