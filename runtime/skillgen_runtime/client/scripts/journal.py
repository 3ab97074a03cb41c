"""What lets a script run again under its request id without repeating a write.

A write's own request id is made from what it does, and from how many such writes the script has made before it. So
a mended line moves no other write, and two identical writes are two. The reads that led to a write are kept, and so
are the clock and the random seed, since other answers would lead the next run to other writes.

A method that uses the state is blocking work, and may raise StateError.
"""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from skillgen_runtime.common.digests import digest, short_digest
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.engine.steps.identity import OTHER_CREDENTIAL, Identity
from skillgen_runtime.state import ledger
from skillgen_runtime.state.store import Record, State

FORMAT = 1
_OTHER_FORMAT = "Another release ran a script under this request_id, so this one cannot tell what it did."


class WriteKey(NamedTuple):
    """`name` is the same for identical writes, and `number` counts them. A write that `is_done` is not sent again."""

    name: str
    number: int
    request_id: str
    is_done: bool


@dataclass
class Journal:
    """Its fields are JSON values, so that a paused script can store them."""

    request_id: str
    scope: str  # of the user and the addresses
    started: float = field(default_factory=time.time)
    seed: str = field(default_factory=secrets.token_hex)
    is_rerun: bool = False
    counts: dict[str, int] = field(default_factory=dict)
    unsaved: dict[str, Record] = field(default_factory=dict)  # the reads since the last write, by key
    saved: list[str] = field(default_factory=list)

    def open(self, state: State) -> None:
        """Takes up the clock and the seed of an earlier run that wrote, if there is one."""
        if start := _read(state, self._start_key):
            self.started, self.seed, self.is_rerun = start["started"], start["seed"], True

    def find_read(self, state: State, function: str, identity: Identity) -> tuple[str, Record | None]:
        """Counts a read. Returns its key, and the answer that an earlier run kept."""
        name = identity.id_for([self.request_id, function, identity.arguments])
        self.counts[name] = self.counts.get(name, 0) + 1
        key = f"script:{name}:{self.counts[name]}"
        record = _read(state, key) if self.is_rerun else None
        if record and not identity.signers.match(record["signers"]):
            raise Refusal("REQUEST_ID_REUSED", OTHER_CREDENTIAL)
        return key, record and record["answer"]

    def add_read(self, key: str, identity: Identity, answer: Record) -> None:
        self.unsaved[key] = {"signers": identity.signers.sealed(), "answer": answer}

    def find_write(self, state: State, identity: Identity, *, is_atomic: bool) -> WriteKey:
        """An atomic write that the API turned down did not happen, so it gets a new id and is sent again."""
        name = short_digest(identity.twins)
        number = self.counts.get(name, 0)
        while True:
            request_id = f"{self.request_id}/{name}/{number}"
            result = (state.get(ledger.PREFIX + identity.id_for(request_id)) or {}).get("result")
            if not (result and is_atomic and result["meta"]["error_kind"] in ("argument", "conflict")):
                return WriteKey(name, number, request_id, is_done=bool(result))
            number += 1

    def save(self, state: State) -> None:
        """Stores what led to the write that is about to be sent. The write's own record then syncs it to disk."""
        if not self.is_rerun and self._start_key not in self.saved:
            self.unsaved[self._start_key] = {"started": self.started, "seed": self.seed}
        stamp = {"format": FORMAT, "until": time.time() + ledger.REMEMBERED_SECONDS}
        for key, record in self.unsaved.items():
            state.change(key, _replace_with(record | stamp), essential=False)

    def commit(self, write: WriteKey, *, succeeded: bool) -> None:
        """Notes a write that happened or may have."""
        self.saved += self.unsaved
        self.unsaved = {}
        if succeeded:
            self.counts[write.name] = write.number + 1

    def roll_back(self, state: State) -> None:
        """After a write that did not happen, the next run reads afresh: stale data may be why it failed."""
        _delete(state, list(self.unsaved))

    def discard(self, state: State) -> None:
        _delete(state, self.saved)

    @property
    def _start_key(self) -> str:
        return f"script:{digest(self.scope, self.request_id)}"


def _read(state: State, key: str) -> Record | None:
    record = state.get(key)
    if record and record.get("format") != FORMAT:
        raise Refusal("REQUEST_ID_REUSED", _OTHER_FORMAT)
    return record


def _delete(state: State, keys: list[str]) -> None:
    for key in keys:
        state.change(key, _replace_with(None), essential=False)


def _replace_with(record: Record | None) -> Callable[[Record | None], tuple[Record | None, None]]:
    return lambda _: (record, None)
