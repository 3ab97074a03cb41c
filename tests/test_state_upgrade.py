"""State that 72c8a7e made opens whole, and its request ids hold."""

import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from loopback import Reply
from notes_api import DOCUMENT, job
from skillgen_runtime import load
from skillgen_runtime._state.default import default_file
from support import ROOT, cli, generate

MADE_AT = 1893456000
DUMP = ROOT / "tests/released/state-1.sql"


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return generate(DOCUMENT, tmp_path_factory.mktemp("notes"))


def restore(file, replace=("", "")):
    file.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(file)) as database:
        database.executescript(DUMP.read_text().replace(*replace))
    return file


def check_that_everything_holds(package, server, state):
    with load(package, base_url=server.url, credentials={"key": "key-one"}, state=state) as skills:
        done = skills.call("add_note", {"text": "done"}, request_id="done")
        assert (done.data, done.meta.repeated) == ({"id": "N1", "password": "***"}, True)
        assert "only once" in done.meta.warnings[-1]
        assert skills.call("add_note", {"text": "other"}, request_id="done").error_code == "REQUEST_ID_REUSED"

        unsettled = {write.id for write in skills.unsettled()}
        twins = [("add_note", {"text": "named"}), ("add_tag", {"text": "unnamed"})]
        twins += [("create_payment", {"amount": amount}) for amount in (5, 6)]
        for request_id in (None, "new"):
            held = [skills.call(*twin, confirmed=True, request_id=request_id) for twin in twins]
            assert {result.meta.write_id for result in held} == unsettled and len(unsettled) == 4
        lost = skills.call(*twins[0], request_id="lost")
        skills.resolve(lost.meta.write_id, happened=True)
        assert skills.call(*twins[0], request_id="lost").status == "success" and not server.seen

        skills.add(job())
        server.answer(Reply(201))
        assert skills.call("job", request_id="run").status == "success"
        assert server.only.body == b'{"text":"of N2"}'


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
