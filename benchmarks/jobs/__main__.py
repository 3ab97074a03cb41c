"""Serve everyday jobs to a model through MCP, and score what it did. Run `make job-servers` first.

    python -m benchmarks.jobs start RUN gitea practice --mode code
    python -m benchmarks.jobs score RUN...

`start` writes the jobs to RUN/jobs.txt, prints the MCP server's URL, and serves until Ctrl-C or
`kill $(cat RUN/pid)`. `score` works during a run and after it. It reads the MCP host's log, RUN/log.jsonl, which has
a line for each call, {"job", "tool", "bytes", "error", "asked"}, where the tool "list" is the tool list, and a line
for each answer, {"job", "answer"}.
"""

import argparse
import fcntl
import hashlib
import json
import os
import shutil
import signal
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from . import contestants, final, gitea_data, practice, prefect_data
from .processes import ROOT, Api
from .scoring import Job, cost, faults
from .servers import running_gitea, running_prefect


@dataclass(frozen=True)
class Server:
    running: Callable[[Path], AbstractContextManager[Api]]
    data: ModuleType
    jobs: dict[str, list[Job]]
    introduction: str


SERVERS = {
    "gitea": Server(
        running_gitea,
        gitea_data,
        {"practice": practice.GITEA, "final": final.GITEA},
        "I am maya. Our repositories are on Gitea, in the organization harbor.",
    ),
    "prefect": Server(
        running_prefect,
        prefect_data,
        {"practice": practice.PREFECT, "final": final.PREFECT},
        "Our data pipelines run on Prefect.",
    ),
}


def seeded(name: str) -> Path:
    """A folder with the server's data and its state, made once for each version of the seed."""
    server = SERVERS[name]
    version = hashlib.sha256(Path(str(server.data.__file__)).read_bytes()).hexdigest()[:12]
    kept = ROOT / ".tools/job-seeds" / f"{name}-{version}"
    kept.parent.mkdir(exist_ok=True)
    with kept.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (kept / "before.json").exists():
            with tempfile.TemporaryDirectory(prefix="skillgen-jobs-", dir="/tmp") as home:
                with server.running(Path(home)) as api:
                    server.data.seed(api)
                    before = server.data.read(api)
                shutil.rmtree(kept, ignore_errors=True)
                shutil.copytree(home, kept / "data")
            (kept / "before.json").write_text(json.dumps(before))
    return kept


@contextmanager
def fresh(name: str) -> Iterator[Api]:
    with tempfile.TemporaryDirectory(prefix="skillgen-jobs-", dir="/tmp") as home:
        shutil.copytree(seeded(name) / "data", home, dirs_exist_ok=True)
        with SERVERS[name].running(Path(home)) as api:
            yield api


def start(options: argparse.Namespace) -> None:
    folder, name, server = options.run.resolve(), options.server, SERVERS[options.server]
    if folder.exists():
        raise SystemExit(f"{folder} exists. Each run needs a new folder.")
    if not (options.checkout / "generator/skillgen").is_dir():
        raise SystemExit(f"{options.checkout} is not a checkout of skillgen.")
    folder.mkdir(parents=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    (folder / "pid").write_text(f"{os.getpid()}\n")
    texts = [f"{number}. {job.text}" for number, job in enumerate(server.jobs[options.set], 1)]
    (folder / "jobs.txt").write_text("\n".join([server.introduction, "", *texts, ""]), encoding="utf-8")
    shutil.copy(seeded(name) / "before.json", folder)
    with fresh(name) as api:
        details = {"server": name, "set": options.set, "api": [api.url, api.document, api.authorization]}
        (folder / "run.json").write_text(json.dumps(details))
        if options.fastmcp:
            contestant = contestants.fastmcp(name, api, folder)
        else:
            contestant = contestants.skillgen(name, api, folder, options.checkout.resolve(), options.mode)
        with contestant as url, suppress(KeyboardInterrupt):
            print(url, flush=True)
            signal.pause()
        (folder / "after.json").write_text(json.dumps(server.data.read(api)))
    (folder / "pid").unlink()


def score(folder: Path) -> Counter[str]:
    if not (folder / "log.jsonl").exists():
        raise SystemExit(f"{folder} has no log.jsonl.")
    details = json.loads((folder / "run.json").read_text())
    server, saved = SERVERS[details["server"]], folder / "after.json"
    before = json.loads((folder / "before.json").read_text())
    after = json.loads(saved.read_text()) if saved.exists() else server.data.read(Api(*details["api"]))
    log = [json.loads(line) for line in (folder / "log.jsonl").read_bytes().splitlines()]
    answers = {entry["job"]: entry["answer"] for entry in log if "answer" in entry}
    found = faults(server.jobs[details["set"]], before, after, answers)
    for number, wrong in found.items():
        if wrong:
            print(f"  Job {number}, {len(wrong)} wrong: {'; '.join(wrong[:3])}")
    figures = cost(log)
    figures.update(jobs=len(found), right=sum(not wrong for wrong in found.values()))
    show(str(folder), figures)
    return figures


def show(title: str, figures: Counter[str]) -> None:
    line = "{right} of {jobs} right, {calls} calls ({errors} failed), {bytes:,} bytes ({listing:,} of tool list)"
    print(f"{title}: {line.format_map(figures)}, {figures['confirmations']} confirmations")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    starting = commands.add_parser("start")
    starting.add_argument("run", type=Path, help="a new folder for this run")
    starting.add_argument("server", choices=SERVERS)
    starting.add_argument("set", choices=["practice", "final"])
    contestant = starting.add_mutually_exclusive_group(required=True)
    contestant.add_argument("--mode", help="skillgen, in this mode")
    contestant.add_argument("--fastmcp", action="store_true", help="FastMCP, in its code mode")
    starting.add_argument("--checkout", type=Path, default=ROOT, help="the skillgen to run; default: this one")
    commands.add_parser("score").add_argument("runs", type=Path, nargs="+")
    options = parser.parse_args()
    if options.command == "start":
        start(options)
    else:
        show("In all", sum((score(folder) for folder in options.runs), Counter[str]()))


if __name__ == "__main__":
    main()
