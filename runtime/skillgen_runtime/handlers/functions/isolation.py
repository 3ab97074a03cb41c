"""A handler in a process of its own. The two processes exchange lines of JSON, and never pickles."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from skillgen_runtime.common import jsonio
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.contract import Result
from skillgen_runtime.contract.result import as_text
from skillgen_runtime.engine.call import Call
from skillgen_runtime.handlers.functions.context import SkillContext

_KEPT = ("PATH", "LANG", "LC_ALL", "TZ", "TMPDIR", "SYSTEMROOT", "SSL_CERT_FILE", "SSL_CERT_DIR")
_START = "import sys; sys.path[:] = sys.argv[1:]; from skillgen_runtime.handlers.functions.worker import main; main()"


def run_isolated(function: Callable[..., Any], call: Call, context: SkillContext) -> Result:
    module = sys.modules[function.__module__]
    root = sys.modules.get(module.__name__.partition(".")[0])
    job = {
        "module": module.__name__,
        "file": module.__file__,
        "root": list(getattr(root, "__path__", ())),
        "attribute": function.__name__,
        "arguments": call.arguments.given,
        "language": call.settings.api.language,
        "context": {"user": context.user, "values": context.values, "_timeout": call.timeout},
    }
    environment = {name: os.environ[name] for name in _KEPT if name in os.environ} | dict(context.settings)
    command = [sys.executable, "-c", _START, *sys.path]
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "start_new_session": True}
    with suppress(BrokenPipeError), subprocess.Popen(command, env=environment, **pipes) as process:
        timer = threading.Timer(call.time_left, _end, [process])
        timer.start()
        try:
            if result := _serve(process, jsonio.dumps(job), context, call.policy.max_bytes):
                return result
        finally:
            timer.cancel()
            _end(process)
    late = time.monotonic() >= call.progress.deadline
    cause = f"ran past its {call.timeout:g} seconds" if late else "stopped without a result, perhaps for lack of memory"
    raise Refusal("HANDLER_FAILED", f"The process of {call.spec.name} {cause}.")


def _serve(process: subprocess.Popen[bytes], line: str, context: SkillContext, max_bytes: int) -> Result | None:
    """Answers its calls of other skills, until it gives its own result."""
    assert process.stdin and process.stdout
    with suppress(OSError, ValueError, KeyError, TypeError):
        while True:
            process.stdin.write(f"{line}\n".encode())
            process.stdin.flush()
            message = jsonio.loads(process.stdout.readline(max_bytes))
            if "skill" not in message:
                return Result.model_validate(message)
            line = as_text(context.call(message["skill"], message["arguments"]))
    return None


def _end(process: subprocess.Popen[bytes]) -> None:
    """Ends the process and whatever it started."""
    with suppress(OSError):
        os.killpg(process.pid, signal.SIGKILL) if os.name == "posix" else process.kill()
