"""The record of each write: running, done with its result, or of unknown outcome until a person settles it."""

import os
import socket
import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel, ConfigDict

from skillgen_runtime.common.flow import Flow
from skillgen_runtime.contract import success
from skillgen_runtime.language import Language
from skillgen_runtime.state import twins
from skillgen_runtime.state.backend import StateError
from skillgen_runtime.state.replies import as_record
from skillgen_runtime.state.store import Record, State

PREFIX = "write:"
REMEMBERED_SECONDS = 30 * 24 * 3600


class UnsettledWrite(BaseModel):
    """A write that may or may not have happened. `host` is the API's. Secrets in `arguments` are masked."""

    model_config = ConfigDict(defer_build=True)

    id: str
    package: str
    host: str | None = None
    skill: str
    user: str | None
    request_id: str | None
    arguments: Any
    since: datetime
    hint: str


def this_process() -> list[Any]:
    """Identifies this process. Containers may share a host name, but not a namespace of process ids."""
    space = os.stat("/proc/self/ns/pid").st_ino if os.path.exists("/proc/self/ns/pid") else 0
    return [socket.gethostname(), space, os.getpid()]


def is_abandoned(record: Record) -> bool:
    """Whether a running write has outlived its deadline, or the process that was sending it."""
    if record["status"] != "running":
        return False
    if time.time() > record["lease"]:
        return True
    if os.name != "posix" or record["process"][:2] != this_process()[:2]:
        return False
    try:
        os.kill(record["process"][2], 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


def is_unsettled(record: Record) -> bool:
    return record["status"] == "unknown" or is_abandoned(record)


def note_crash(state: State, key: str) -> Flow[bool]:
    """Marks an abandoned write as unknown, and says whether this call was the one to do so."""

    def edit(record: Record | None) -> tuple[Record | None, bool]:
        return (record | {"status": "unknown"}, True) if record and is_abandoned(record) else (record, False)

    try:
        return (yield from state.changing(key, edit, essential=True))
    except StateError:
        return False


def done(record: Record, reply: Record) -> Record | None:
    """The record of a finished write, or None if it has no request id by which to ask for it again."""
    if record["request_id"] is None:
        return None
    asked = {name: record[name] for name in ("digest", "signers") if name in record}
    return asked | reply | {"status": "done", "until": time.time() + REMEMBERED_SECONDS}


def _listed(key: str, record: Record) -> UnsettledWrite:
    since = datetime.fromtimestamp(round(record["since"]), UTC)
    return UnsettledWrite.model_validate(record | {"id": key.removeprefix(PREFIX), "since": since})


def unsettled(state: State) -> list[UnsettledWrite]:
    found = {key: _listed(key, record) for key, record in state.scan(PREFIX) if is_unsettled(record)}
    return sorted(found.values(), key=lambda write: (write.since, write.id))


def resolve(state: State, write_id: str, language: Language, *, happened: bool) -> UnsettledWrite | None:
    """Settles a write, or returns None if none such is unsettled. One that did not happen can be sent again."""
    confirmation = success(None, language, reads=False, warnings=["A person confirmed this write. Its reply was lost."])

    def edit(record: Record | None) -> tuple[Record | None, Record | None]:
        if not record or not is_unsettled(record):
            return record, None
        return done(record, as_record(confirmation)) if happened else None, record

    if not (record := state.change(PREFIX + write_id, edit, essential=True)):
        return None
    with suppress(StateError):  # the next twin drops the mark
        twins.unmark(state, record.get("twins", ()), record["token"])
    return _listed(write_id, record)
