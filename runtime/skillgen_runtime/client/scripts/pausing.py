"""Keeps a paused script in the state, from which any replica can take it once.

The record holds neither the code nor the token. A script resumes by running again on the answers that it has had.
Its report is kept for longer, so that an answer which comes too late still learns of the writes.
"""

import secrets
import time

from skillgen_runtime.common.digests import digest
from skillgen_runtime.state.store import Record, State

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


def _report_key(token: str, owner: str) -> str:
    return f"paused:{digest(token, owner)}:report"


def _key(token: str) -> str:
    return f"paused:{digest(token)}"
