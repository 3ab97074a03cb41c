"""Work that is shared out over processes gives what one process gives."""

import os
import signal
import subprocess
import sys

import pytest

from support import SPECS, run, snapshot

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="work is shared out on Linux alone")

# A process of its own, since pytest's may have threads. It says how often it forked.
SHARING = """
import atexit, os, signal, sys
from skillgen.support import parallel
parallel.MIN_BATCH, os.sched_getaffinity, forks = 1, lambda _: range(3), []
os.register_at_fork(after_in_parent=lambda: forks.append(1))
atexit.register(lambda: print("forks", len(forks)))
"""
FAILING = """
parent = os.getpid()
def killed(share):
    if os.getpid() != parent:
        os.kill(os.getpid(), 9)
    return [-number for number in share]
def refused():
    raise BlockingIOError
print(parallel.map_batches(killed, range(4)))
try:
    parallel.map_batches(lambda share: [1 / (3 - number) for number in share], range(4))
except ZeroDivisionError:
    print("raised")
os.fork = refused
print(parallel.map_batches(killed, range(4)))
"""
ENDLESS = """
import tempfile, time
signal.signal(signal.SIGINT, signal.default_int_handler)
def work(batch):
    if batch == range(2, 3):  # one worker is idle
        os.write(1, b"started\\n")
        return []
    with tempfile.TemporaryDirectory(dir=sys.argv[1]):
        os.write(1, b"started\\n")
        time.sleep(600)
    return []
parallel.map_batches(work, range(3))
"""


def test_the_package_is_the_same(shop, tmp_path):
    command = ("from-openapi", SPECS / "shop.yaml", "--out", tmp_path, "--name", "shop")
    result = run(sys.executable, "-c", f"{SHARING}from skillgen.cli import main; main()", *command)
    assert result.returncode == 0 and result.stdout.endswith("forks 9\n"), result.stderr
    shared, alone = snapshot(tmp_path / "shop"), snapshot(shop)
    del shared["manifest.json"], alone["manifest.json"]  # it has the way to the document
    assert shared == alone


def test_a_share_that_fails_elsewhere_is_done_here():
    result = run(sys.executable, "-c", SHARING + FAILING)
    assert (result.stdout, result.stderr) == ("[0, -1, -2, -3]\nraised\n[0, -1, -2, -3]\nforks 4\n", "")


@pytest.mark.parametrize(
    ("send", "number"), [("killpg", "SIGINT"), ("kill", "SIGINT"), ("kill", "SIGTERM"), ("kill", "SIGKILL")]
)
def test_no_worker_outlives_its_parent(tmp_path, send, number):
    command = [sys.executable, "-c", SHARING + ENDLESS, tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True) as parent:
        assert [parent.stdout.readline() for _ in range(3)] == [b"started\n"] * 3
        getattr(os, send)(parent.pid, getattr(signal, number))
        _, errors = parent.communicate(timeout=60)  # the pipes end only when every worker has
    is_interrupted = number == "SIGINT"
    assert errors.count(b"Traceback") == is_interrupted  # the parent's own
    assert len(list(tmp_path.iterdir())) == (0 if is_interrupted else 1)  # a killed parent leaves its own folder
