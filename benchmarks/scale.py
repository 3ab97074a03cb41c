"""Compare each stage's cost on a very large document with its cost on a tenth of it. Exits 1 on a ratio over 11.

    python benchmarks/scale.py DOCUMENT... [--keep FOLDER] [--stages lint,serve]

Both are made of renamed copies of the given documents, in the same mix. Each stage is a new process. CPU time and peak
memory cover its start and its workers. Linux only.
"""

import argparse
import compileall
import json
import os
import shutil
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import copies
import skillgen
import skillgen_runtime
from measuring import Cost, measure

SKILLGEN = Path(sys.executable).with_name("skillgen")
CLIENT = Path(__file__).resolve().with_name("stdio_client.py")
TIMES, MAX_RATIO = 10, 11
STAGES = ("generate", "update", "diff", "lint", "load", "index", "search", "serve")
REQUESTS = ["list the users", "delete a file", "who is in this team", "change the settings", "what happened lately"]
LOAD = """
import sys
from skillgen_runtime import load

skills = load(sys.argv[1])
skills[list(skills)[-1]]
"""
FIRST_SEARCH = f"{LOAD}\nassert skills.search(sys.argv[2])"
WARM_SEARCH = f"""{FIRST_SEARCH}
import statistics, time, timeit

rounds = timeit.repeat(lambda: list(map(skills.search, sys.argv[2:])), timer=time.process_time, number=1, repeat=20)
print(statistics.median(rounds) / len(sys.argv[2:]))
"""
PLAIN_READ = """
import sys
from skillgen_runtime.client.package import Package

reads = (one for one in Package(sys.argv[1]).generated.values() if one["operation"].startswith("GET "))
print(next(one["name"] for one in reads if one["effect"] == "read" and not one["input_schema"].get("required")))
"""


@dataclass(frozen=True)
class Size:
    """The folder holds `api.json`, `other.json` with one operation changed, and the package `api`."""

    folder: Path
    embedder: str

    def generate(self) -> Cost:
        for made in ("api", "cache"):
            shutil.rmtree(self.folder / made, ignore_errors=True)
        return self._run(SKILLGEN, "from-openapi", "api.json", "--out", ".", "--name", "api", "--strict")

    def update(self) -> Cost:
        for old, new in (("api", "spare"), ("other", "api"), ("spare", "other")):
            (self.folder / f"{old}.json").rename(self.folder / f"{new}.json")
        return self._run(SKILLGEN, "update", "api", says="newly_added")

    def diff(self) -> Cost:
        return self._run(SKILLGEN, "diff", "api.json", "other.json", says=" in 1 operation:", allow=1)

    def lint(self) -> Cost:
        for compiled in list(self.folder.glob("api/**/__pycache__")):
            shutil.rmtree(compiled)
        return self._run(SKILLGEN, "lint", "api", says="no-owner", allow=1)

    def load(self) -> Cost:
        return self._run(sys.executable, "-c", LOAD, "api")

    def index(self) -> Cost:
        """The first search, with nothing embedded yet."""
        for vectors in self.folder.glob("cache/vectors-*"):
            vectors.unlink()
        return self._run(sys.executable, "-c", FIRST_SEARCH, "api", REQUESTS[0])

    def search(self) -> Cost:
        """The time is that of one warm search."""
        cost = self._run(sys.executable, "-c", WARM_SEARCH, "api", *REQUESTS)
        return cost._replace(cpu=float(cost.output.split()[-1]))

    def serve(self) -> Cost:
        skill = self._run(sys.executable, "-c", PLAIN_READ, "api").output.strip()
        return self._run(sys.executable, CLIENT, "api", REQUESTS[0], skill)

    def _run(self, *command: str | Path, says: str = "", allow: int = 0) -> Cost:
        own = {"SKILLGEN_CACHE": str(self.folder / "cache"), "XDG_STATE_HOME": str(self.folder / "state")}
        cost = measure(*command, folder=self.folder, allow=allow, environ=own | {"SKILLGEN_EMBEDDER": self.embedder})
        if says not in cost.output or "Search is lexical only" in cost.output:
            sys.exit(f"A stage did not do its work in {self.folder}:\n{cost.output[-2000:]}")
        return cost._replace(output=cost.output[-2000:])


def write_documents(documents: list[Path], tenth: int, folders: list[Path]) -> None:
    for package in (skillgen, skillgen_runtime):  # or the first stage would pay for it
        compileall.compile_dir(package.__path__[0], quiet=2)
    sources = copies.read(documents)
    for folder, times in zip(folders, (1, TIMES), strict=True):
        folder.mkdir(parents=True, exist_ok=True)
        document = copies.build(sources, tenth, times)
        (folder / "api.json").write_text(json.dumps(document))
        copies.change_one(document)
        (folder / "other.json").write_text(json.dumps(document))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("documents", nargs="+", type=Path, help="OpenAPI documents of one version")
    parser.add_argument("--operations", type=int, default=12_000, help="in the larger document")
    parser.add_argument("--stages", default=",".join(STAGES), help="default: %(default)s")
    parser.add_argument("--keep", type=Path, help="a folder for the documents and packages, which later runs use")
    parser.add_argument("--embedder", default="lexical", help="an embedding model for index, search and serve")
    options = parser.parse_args()
    stages, tenth = options.stages.split(","), options.operations // TIMES
    if not {*stages} <= {*STAGES} or tenth < 1:
        parser.error(f"the stages are {','.join(STAGES)}, and there are {TIMES} operations or more")
    if missing := [str(one) for one in options.documents if not one.is_file()]:
        parser.error(f"{missing[0]} is not a file")

    with tempfile.TemporaryDirectory() as scratch:
        start, root = time.monotonic(), (options.keep or Path(scratch)).resolve()
        folders = [root / str(tenth * times) for times in (1, TIMES)]
        if not all((folder / "api/manifest.json").exists() for folder in folders) or "generate" in stages:
            stages = ["generate", *stages]
            write_documents(options.documents, tenth, folders)
        counts = "".join(f"{int(folder.name):10,}" for folder in folders) + f"{'ratio':>8}"
        print(f"{'':10}{'CPU seconds':>28}{'Peak MB':>28}\n{'operations':10}{counts}{counts}")
        worst = 0.0
        for stage in (stage for stage in STAGES if stage in stages):
            small, large = (getattr(Size(folder, options.embedder), stage)() for folder in folders)
            cpu, memory = large.cpu / small.cpu, large.megabytes / small.megabytes
            digits = 4 if stage == "search" else 2
            print(f"{stage:10}{small.cpu:10.{digits}f}{large.cpu:10.{digits}f}{cpu:8.1f}", end="")
            print(f"{small.megabytes:10.0f}{large.megabytes:10.0f}{memory:8.1f}", flush=True)
            worst = max(worst, cpu, memory)
    cpu = sum(os.times()[2:4])
    print(f"\nThe worst ratio is {worst:.1f}. The run took {time.monotonic() - start:.0f} s, and {cpu:.0f} s of CPU.")
    sys.exit(worst > MAX_RATIO)


if __name__ == "__main__":
    main()
