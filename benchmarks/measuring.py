"""What a command costs. Linux only: memory is read from /proc."""

import os
import subprocess
import tempfile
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
    program = Path(str(command[0]))
    settings = os.environ | {"PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}", **(environ or {})}
    settings.pop("PYTHONDONTWRITEBYTECODE", None)
    peak, ended = 0, threading.Event()

    def watch(pid: int) -> None:
        nonlocal peak
        while not ended.wait(_SAMPLE_SECONDS):
            peak = max(peak, resident_bytes(pid))

    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), cwd=folder, env=settings, stdout=log, stderr=log)
        threading.Thread(target=watch, args=(process.pid,)).start()
        _, status, usage = os.wait4(process.pid, 0)
        wall, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        ended.set()
        log.seek(0)
        if not 0 <= process.returncode <= allow:
            raise SystemExit(f"{' '.join(map(str, command))[:200]} failed:\n{log.read()[-3000:]}")
        return Cost(wall, usage.ru_utime + usage.ru_stime, max(peak, usage.ru_maxrss * 1024) / 1e6, log.read())
