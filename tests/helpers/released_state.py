"""State that 72c8a7e made, and what must hold of it."""

import sqlite3
from contextlib import closing

from loopback import Reply
from notes_api import job
from skillgen_runtime import load
from support import ROOT

MADE_AT = 1893456000
DUMP = ROOT / "tests/released/state-1.sql"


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
