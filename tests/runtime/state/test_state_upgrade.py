"""State that 72c8a7e made opens whole, and its request ids hold."""

import shutil
import time

import pytest

from notes_api import DOCUMENT
from released_state import MADE_AT, check_that_everything_holds, restore
from skillgen_runtime import load
from skillgen_runtime.state.opening import default_file
from support import cli, generate


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return generate(DOCUMENT, tmp_path_factory.mktemp("notes"))


@pytest.mark.parametrize("named", [True, False])
def test_a_file_keeps_its_writes_and_loses_its_secrets(package, server, tmp_path, clock, named):
    clock(MADE_AT - time.time())
    folder = tmp_path / "state" if named else default_file().parent
    file = restore(folder / "demo-0123456789ab" / "state.sqlite")
    assert b"old-hunter2" in file.read_bytes()
    check_that_everything_holds(package, server, file if named else None)
    stored = b"".join(found.read_bytes() for found in folder.rglob("state.sqlite*"))
    assert b"old-hunter2" not in stored and b"old-step-token" not in stored


def test_a_write_that_was_settled_is_not_taken_over_again(package, tmp_path):
    restore(default_file().parent / "demo-0123456789ab" / "state.sqlite")
    with load(package) as skills:
        for write in skills.unsettled():
            assert cli("resolve", package, write.id, "--not-happened").exit_code == 0
    assert cli("unsettled", shutil.copytree(package, tmp_path / "demo")).exit_code == 0


def test_an_id_with_two_results_in_two_folders_gives_neither(package, server, clock):
    clock(MADE_AT - time.time())
    restore(default_file().parent / "demo-staging" / "state.sqlite")
    restore(default_file().parent / "demo-production" / "state.sqlite", ("N1", "P1"))
    with load(package, base_url=server.url) as skills:
        result = skills.call("add_note", {"text": "done"}, request_id="done")
    assert (result.error_code, server.seen) == ("REQUEST_ID_REUSED", [])
