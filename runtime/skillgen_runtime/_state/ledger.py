"""The record of each write: running, done with its result, or of unknown outcome until a person settles it."""

import os
import socket
import time
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel, ConfigDict
from pydantic_core import to_jsonable_python

from skillgen_runtime import _json
from skillgen_runtime._outcomes import Language, success
from skillgen_runtime._result import Result
from skillgen_runtime._state.state import Record, State
from skillgen_runtime._view.masking import without

PREFIX = "write:"
REMEMBERED_SECONDS = 30 * 24 * 3600


class UnsettledWrite(BaseModel):
    """A write that may or may not have happened. Secrets in `arguments` are masked."""

    model_config = ConfigDict(defer_build=True)

    id: str
    package: str
    skill: str
    user: str | None
    request_id: str | None
    arguments: Any
    since: datetime
    hint: str


def this_process() -> list[Any]:
    """Containers may share a host name, and then differ in their namespace of process ids."""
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


def done(record: Record, result: dict[str, Any]) -> Record | None:
    """Only a write with a request id can be asked for again."""
    if record["request_id"] is None:
        return None
    return {"status": "done", "digest": record["digest"], "result": result, "until": time.time() + REMEMBERED_SECONDS}


def stored(result: Result, secrets: Iterable[str]) -> dict[str, Any]:
    """A hand-written skill may put anything in a Result of its own."""
    data = result.data
    try:
        _json.dumps(data)
    except (TypeError, ValueError):
        data = to_jsonable_python(data, fallback=str, bytes_mode="base64", inf_nan_mode="null")
    return result.model_dump(mode="json", exclude={"data"}) | {"data": without(data, secrets)}


def _listed(key: str, record: Record) -> UnsettledWrite:
    since = datetime.fromtimestamp(round(record["since"]), UTC)
    return UnsettledWrite.model_validate(record | {"id": key.removeprefix(PREFIX), "since": since})


def unsettled(state: State) -> list[UnsettledWrite]:
    found = {key: _listed(key, record) for key, record in state.scan(PREFIX) if is_unsettled(record)}
    return sorted(found.values(), key=lambda write: (write.since, write.id))


def resolve(state: State, write_id: str, language: Language, *, happened: bool) -> UnsettledWrite | None:
    """A write that did not happen is forgotten, so that it can be sent again. None if no such write is unsettled."""
    said = success(None, language, reads=False, warnings=["A person confirmed this write. Its reply was lost."])

    def edit(record: Record | None) -> tuple[Record | None, UnsettledWrite | None]:
        if not record or not is_unsettled(record):
            return record, None
        return done(record, said.model_dump()) if happened else None, _listed(write_id, record)

    return state.change(PREFIX + write_id, edit, essential=True)
