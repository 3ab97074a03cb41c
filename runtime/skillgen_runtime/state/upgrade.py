"""The state's format, and upgrading from format 1, whose request ids knew no address or credential.

Its replies were kept in clear. Its keys are digests and cannot be made anew, so its records stay under them,
and writes look there too. Each step here can be made twice, since a process may die or race with another.
"""

from collections.abc import Iterable
from contextlib import closing
from functools import partial
from pathlib import Path

from skillgen_runtime.common.digests import digest
from skillgen_runtime.contract.view.masking import Masker
from skillgen_runtime.state import twins
from skillgen_runtime.state.backend import StateError, Store
from skillgen_runtime.state.ledger import PREFIX
from skillgen_runtime.state.replies import masked
from skillgen_runtime.state.sqlite import SqliteStore
from skillgen_runtime.state.store import Record, State

FORMAT = 2
_UPGRADED = "upgraded"
_KEPT_FOR_WRITES = (PREFIX, twins.PREFIX, "run:", "side:", "rollout:")


def twin_key(package: str, skill: str, user: str | None, arguments: str) -> str:
    """Where a write of format 1 is listed for its twins. `arguments` is their digest."""
    return twins.PREFIX + digest("format 1", package, skill, user, arguments)


def prepare_store(store: Store, earlier_files: Iterable[Path] = ()) -> bool:
    """Brings a store to today's format, takes over the files' writes, and says whether it has records of format 1."""
    state = State(store)
    store.swap("format", None, str(FORMAT), None, durable=False)
    if (found := store.get("format")) == "1":
        _upgrade(state)
        store.purge()
        store.swap("format", found, str(FORMAT), None, durable=True)
    elif found != str(FORMAT):
        raise StateError(f"It has format {str(found)[:20]}, from a newer skillgen. Upgrade to use it.")
    for file in sorted(earlier_files):
        _import_writes(state, file)
    return bool(state.get(_UPGRADED))


def _upgrade(state: State) -> None:
    for prefix in (PREFIX, "run:"):
        for key, record in state.scan(prefix):
            state.change(key, _without_secrets, essential=False)
            if prefix == PREFIX and record["status"] != "done":
                listed = twin_key(record["package"], record["skill"], record["user"], record["digest"])
                twins.mark(state, [listed], record["token"], key)
    state.change(_UPGRADED, lambda _: ({"from": 1}, None), essential=True)


def _without_secrets(record: Record | None) -> tuple[Record | None, None]:
    return masked(record, Masker()) if record and "result" in record else record, None


def _import_writes(state: State, file: Path) -> None:
    """Copies another file's records of writes, once. That file is upgraded too, which masks its secrets."""
    marker = f"adopted:{file.parent.name}"
    if state.get(marker):
        return
    with closing(SqliteStore(str(file))) as store:
        prepare_store(store)
        for prefix in _KEPT_FOR_WRITES:
            for key, record in State(store).scan(prefix):
                state.change(key, partial(_merged, key, record), essential=False)
    for key in (_UPGRADED, marker):
        state.change(key, lambda _: ({"from": 1}, None), essential=True)


def _merged(key: str, new: Record, old: Record | None) -> tuple[Record, None]:
    """Merges two files' records. If both used one request id, neither's result may answer for the other."""
    if old is None or old == new:
        return new, None
    if key.startswith(twins.PREFIX):
        return old | new, None
    if key.startswith(PREFIX) and new["status"] != "done":
        return new, None
    if old.get("status", "done") == "done" and "digest" in old:
        return old | {"digest": ""}, None
    return old, None
