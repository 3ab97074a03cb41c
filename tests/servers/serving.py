"""Running the third-party servers that `make test-servers` installs."""

import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import httpx2
import pytest

from support import cli

ROOT = Path(__file__).resolve().parents[2]


def tool(path):
    found = ROOT / ".tools" / path
    if not found.exists():
        pytest.fail(f"{found} is missing; `make test-servers` installs it.", pytrace=False)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=180, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def skillgen(*arguments):
    result = cli(*arguments)
    assert result.exit_code == 0, result.output
    return result.stdout


def generate(document, out):
    """Generate through the CLI, with no operation skipped, and return the package's folder."""
    skillgen("from-openapi", document, "--out", out, "--name", "served", "--strict")
    return out / "served"


def names_by_operation(package):
    """So that a test does not depend on how skills are named."""
    return {entry["operation"]: entry["name"] for entry in json.loads(skillgen("list", package, "--json"))}


def verify(package, url, *options, **environment):
    """The report's rows by operation, or else the message with which `verify` stopped."""
    with mock.patch.dict(os.environ, environment):
        done = cli("verify", package, "--base-url", url, "--rate", "1000", "--json", *options)
    return done.stderr if done.exit_code == 2 else {row["operation"]: row for row in json.loads(done.stdout)}


def data(result, http_status=200):
    assert (result.status, result.meta.http_status) == ("success", http_status), result
    return result.data


def refusal(result):
    assert result.status == "failed", result
    return result.error_code, result.meta.http_status


@contextmanager
def serving(command, *, ready_url, log, **options):
    """Run a server for the length of the block, which starts once `ready_url` gives any answer."""
    with log.open("w") as output:
        server = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options)
    try:
        deadline = time.monotonic() + 120
        while not answers(ready_url):
            assert server.poll() is None and time.monotonic() < deadline, f"It did not start:\n{log.read_text()}"
            time.sleep(0.2)
        yield
    finally:
        server.kill()
        server.wait()


def answers(url):
    """Whether an HTTP server answers, or any other accepts a connection."""
    address = httpx2.URL(url)
    try:
        if address.scheme == "http":
            httpx2.get(url, trust_env=False)
        else:
            socket.create_connection((address.host, address.port)).close()
    except (httpx2.TransportError, OSError):
        return False
    return True


@contextmanager
def running_redis(folder):
    port = str(free_port())
    command = [tool("redis/bin/redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", folder]
    with serving(command, ready_url=(url := f"redis://127.0.0.1:{port}"), log=folder / "redis.log"):
        yield url
