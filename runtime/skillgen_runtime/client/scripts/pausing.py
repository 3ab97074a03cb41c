"""Keeps a paused script in the state, from which any replica can take it once.

The record holds neither the code nor the token. A script resumes by running again on the answers that it has had.
Its report is kept for longer, so that an answer which comes too late still learns of the writes.
Where an answer cannot bring the code back with it, the code is kept encrypted, under a key that only the token gives.
"""

import base64
import hashlib
import json
import secrets
import time
from typing import TYPE_CHECKING

from skillgen_runtime.common.digests import digest
from skillgen_runtime.common.extras import needs
from skillgen_runtime.state.store import Record, State

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

FORMAT = 1
KEPT_SECONDS = 600
REPORT_KEPT_SECONDS = 24 * 3600


def new_token() -> str:
    return secrets.token_hex(16)


def store(state: State, token: str, owner: str, run: Record) -> None:
    """`owner` is a digest of all that must be the same when the script resumes. Raises StateError."""
    record = {"format": FORMAT, "until": time.time() + KEPT_SECONDS, "owner": digest(token, owner), "run": run}
    report = {"format": FORMAT, "until": time.time() + REPORT_KEPT_SECONDS, "report": run["report"]}
    state.change(_report_key(token, owner), lambda _: (report, None), essential=False)
    state.change(_key(token), lambda _: (record, None), essential=True)


def take(state: State, token: str, owner: str) -> Record | None:
    """Spends the token. Returns None if it is spent, too old, or another's. Raises StateError."""

    def remove(record: Record | None) -> tuple[Record | None, Record | None]:
        if record and record.get("format") == FORMAT and record["owner"] == digest(token, owner):
            return None, record["run"]
        return record, None

    return state.change(_key(token), remove, essential=True)


def report_of(state: State, token: str, owner: str) -> Record | None:
    """The report as it stood at the pause, even if the token is spent or too old. Raises StateError."""
    record = state.get(_report_key(token, owner))
    return record["report"] if record and record.get("format") == FORMAT else None


def store_script(state: State, token: str, question: str, script: Record) -> None:
    """Keeps what a paused script was started with. `question` is a digest of what is asked. Raises StateError."""
    encrypted = _cipher(token).encrypt(json.dumps(script).encode()).decode()
    record = {"format": FORMAT, "until": time.time() + KEPT_SECONDS, "encrypted": encrypted}
    state.change(_script_key(token, question), lambda _: (record, None), essential=True)


def script_of(state: State, token: str, question: str) -> Record | None:
    """None if it is discarded, too old, or for another question. Raises StateError."""
    record = state.get(_script_key(token, question))
    if not record or record.get("format") != FORMAT:
        return None
    script: Record = json.loads(_cipher(token).decrypt(record["encrypted"]))
    return script


def discard_script(state: State, token: str, question: str) -> None:
    state.change(_script_key(token, question), lambda _: (None, None), essential=False)


def _cipher(token: str) -> "Fernet":
    with needs("scripts"):
        from cryptography.fernet import Fernet

    return Fernet(base64.urlsafe_b64encode(hashlib.sha256(f"script key:{token}".encode()).digest()))


def _script_key(token: str, question: str) -> str:
    return f"paused:{digest(token, question)}:script"


def _report_key(token: str, owner: str) -> str:
    return f"paused:{digest(token, owner)}:report"


def _key(token: str) -> str:
    return f"paused:{digest(token)}"
