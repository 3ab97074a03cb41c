"""What runs in an isolated handler's own process."""

import asyncio
import os
import runpy
import socket
import sys
import threading
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from skillgen_runtime.common import jsonio
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.importing import PRIVATE_ROOT, root_at
from skillgen_runtime.contract import Result, SkillSpec, failure
from skillgen_runtime.contract.result import as_text
from skillgen_runtime.handlers.functions.context import SkillContext, check_host
from skillgen_runtime.handlers.functions.function import Function, outcome
from skillgen_runtime.schema import plain


def main() -> None:
    reading, writing, lock = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"), threading.Lock()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # so that the handler's prints are not taken for its result

    def send(line: str) -> None:
        writing.write(f"{line}\n".encode())
        writing.flush()

    def call(name: str, arguments: Any) -> Result:
        with lock:
            send(jsonio.dumps({"skill": name, "arguments": plain(arguments)}))
            return Result.model_validate(jsonio.loads(reading.readline()))

    job = jsonio.loads(reading.readline())
    spec = _find(job)
    handler = spec.handler
    assert isinstance(handler, Function) and handler.megabytes
    context = SkillContext(
        settings={name: os.environ[name] for name in handler.settings},
        _hosts=spec.hosts,
        _call=call,
        _acall=lambda name, arguments: asyncio.to_thread(call, name, arguments),
        **job["context"],
    )
    _limit(handler.megabytes, job["context"]["_timeout"])
    _confine(spec.hosts)
    try:
        work = handler.work(spec.admit(job["arguments"]), context)
        work.run()
        result = outcome(work, spec, job["language"])
    except Refusal as refusal:
        result = failure(refusal.code, job["language"], refusal.hint)
    sys.stdout.flush()
    send(as_text(result))


def _find(job: dict[str, Any]) -> SkillSpec:
    name = job["module"]
    if name.startswith(PRIVATE_ROOT):
        root_at(name.partition(".")[0], job["root"][0])
    found = runpy.run_path(job["file"]) if name == "__main__" else vars(import_module(name))
    spec: SkillSpec = found[job["attribute"]]
    return spec


def _limit(megabytes: int, seconds: float) -> None:
    """The alarm ends this process even if the one that started it has died."""
    if sys.platform != "win32":
        import resource
        import signal

        signal.alarm(int(seconds) + 5)
        if sys.platform == "linux":
            resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, megabytes << 20))


def _confine(hosts: Sequence[str]) -> None:
    """Holds Python's own sockets to the declared hosts, and to the addresses that those resolve to."""
    asked: list[tuple[str, Any]] = []

    def audit(event: str, given: tuple[Any, ...]) -> None:
        if event == "socket.getaddrinfo" and given[0]:
            host = given[0].decode() if isinstance(given[0], bytes) else given[0]
            check_host(hosts, host, given[1])
            asked.append((host, given[1]))
        elif event in ("socket.connect", "socket.sendto"):
            address = given[1][:2] if isinstance(given[1], tuple) else (str(given[1]), None)
            if not any(found[4][:2] == address for one in set(asked) for found in socket.getaddrinfo(*one)):
                check_host(hosts, *address)

    sys.addaudithook(audit)
