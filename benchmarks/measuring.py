"""What a command costs. Linux only: memory is read from /proc."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_SAMPLE_SECONDS = 0.1


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    output: str


def resident_bytes(pid: int) -> int:
    """The memory of a process and all its descendants. A page that they share counts once."""
    total = 0
    with suppress(FileNotFoundError, ProcessLookupError, IndexError):  # it ended meanwhile
        total += int(Path(f"/proc/{pid}/smaps_rollup").read_text().partition("Pss:")[2].split()[0]) * 1024
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(resident_bytes(int(child)) for child in children.read_text().split())
    return total


def measure(*command: object, folder: Path, allow: int = 0, environ: Mapping[str, str] | None = None) -> Cost:
    """An exit status over `allow` ends the benchmark. The program's folder leads PATH, for its own tools."""
    words = list(map(str, command))
    settings = os.environ | {"PATH": f"{Path(words[0]).parent}{os.pathsep}{os.environ['PATH']}", **(environ or {})}
    settings.pop("PYTHONDONTWRITEBYTECODE", None)
    # The kernel's peak for a process starts at its parent's, so a small one starts the command.
    ran = subprocess.run(
        [sys.executable, __file__, *words], check=False, cwd=folder, env=settings, capture_output=True, text=True
    )
    if not 0 <= ran.returncode <= allow or not ran.stdout:
        raise SystemExit(f"{' '.join(words)[:200]} failed:\n{ran.stderr[-3000:]}")
    wall, cpu, megabytes = json.loads(ran.stdout)
    return Cost(wall, cpu, megabytes, ran.stderr)


def main() -> None:
    """Run a command with its output on stderr, print its cost, and exit as it did."""
    peak, ended = 0, threading.Event()

    def watch(pid: int) -> None:
        nonlocal peak
        while not ended.wait(_SAMPLE_SECONDS):
            peak = max(peak, resident_bytes(pid))

    start = time.perf_counter()
    process = subprocess.Popen(sys.argv[1:], stdout=sys.stderr)
    threading.Thread(target=watch, args=(process.pid,)).start()
    _, status, usage = os.wait4(process.pid, 0)
    wall, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
    ended.set()
    print(json.dumps([wall, usage.ru_utime + usage.ru_stime, max(peak, usage.ru_maxrss * 1024) / 1e6]))
    sys.exit(process.returncode)


if __name__ == "__main__":
    main()
