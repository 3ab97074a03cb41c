"""From format 1, whose request ids knew no address or credential, and whose replies were kept in clear.

Its keys are digests and cannot be made anew, so its records stay under them, and writes look there too.
Each step here can be made twice, since a process may die in the middle or race with another.
"""

from functools import partial
from pathlib import Path

from skillgen_runtime.common.digests import digest
from skillgen_runtime.contract.view.masking import Masker
from skillgen_runtime.state import twins
from skillgen_runtime.state.ledger import PREFIX
from skillgen_runtime.state.replies import masked
from skillgen_runtime.state.store import UPGRADED, Record, State

_KEPT_FOR_WRITES = (PREFIX, twins.PREFIX, "run:", "side:", "rollout:")


def twin_key(package: str, skill: str, user: str | None, arguments: str) -> str:
    """Where a write of format 1 is listed for its twins. `arguments` is their digest."""
    return twins.PREFIX + digest("format 1", package, skill, user, arguments)


def upgrade(state: State) -> None:
    for prefix in (PREFIX, "run:"):
        for key, record in state.scan(prefix):
            state.change(key, _without_secrets, essential=False)
            if prefix == PREFIX and record["status"] != "done":
                listed = twin_key(record["package"], record["skill"], record["user"], record["digest"])
                twins.mark(state, [listed], record["token"], key)
    state.change(UPGRADED, lambda _: ({"from": 1}, None), essential=True)


def _without_secrets(record: Record | None) -> tuple[Record | None, None]:
    return masked(record, Masker()) if record and "result" in record else record, None


def adopt(state: State, file: Path) -> None:
    """Copies another file's records of writes, once. That file is upgraded too, which masks its secrets."""
    marker = f"adopted:{file.parent.name}"
    if state.get(marker):
        return
    earlier = State(file)
    try:
        for prefix in _KEPT_FOR_WRITES:
            for key, record in earlier.scan(prefix):
                state.change(key, partial(_merged, key, record), essential=False)
    finally:
        earlier.close()
    for key in (UPGRADED, marker):
        state.change(key, lambda _: ({"from": 1}, None), essential=True)


def _merged(key: str, new: Record, old: Record | None) -> tuple[Record, None]:
    """Two folders of one package may have used one id. Then neither's result may answer for the other."""
    if old is None or old == new:
        return new, None
    if key.startswith(twins.PREFIX):
        return old | new, None
    if key.startswith(PREFIX) and new["status"] != "done":
        return new, None
    if old.get("status", "done") == "done" and "digest" in old:
        return old | {"digest": ""}, None
    return old, None
