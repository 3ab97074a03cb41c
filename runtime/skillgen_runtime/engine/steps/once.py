"""A write happens once. It is recorded before it is sent, so that not even a crash can make it happen again."""

from __future__ import annotations

import threading
import time
import uuid
from contextlib import suppress
from typing import TYPE_CHECKING, Literal, NamedTuple

from skillgen_runtime.common.digests import digest
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.flow import Flow, Sleep, blocking
from skillgen_runtime.common.redaction import redact
from skillgen_runtime.contract import Result
from skillgen_runtime.contract.view.masking import Masker
from skillgen_runtime.contract.view.truncation import size
from skillgen_runtime.engine.call import Call, Next, state_is_down
from skillgen_runtime.engine.handler import handler_of
from skillgen_runtime.engine.host import WriteStore
from skillgen_runtime.state import ledger, replies, twins
from skillgen_runtime.state.backend import StateError
from skillgen_runtime.state.store import Record, State

if TYPE_CHECKING:
    from skillgen_runtime.engine.steps.identity import Identity

_LEASE_MARGIN = 5
_KEY_SECONDS = 3600  # APIs forget idempotency keys, most of them after a day
_MAX_STORED = 1_000_000

Verdict = Literal["first", "again", "wait", "done", "held"]


class Twin(NamedTuple):
    """An unsettled write. `token` tells one try from a later one under the same `write_id`."""

    write_id: str
    token: str
    since: float


def once(store: WriteStore, call: Call, proceed: Next) -> Flow[Result]:
    from skillgen_runtime.engine.steps.identity import held_result, identity_of  # a read has no use for them

    if call.parent.is_fallback:
        return (yield from proceed(call))
    write = _Write(store.state, call, (yield from identity_of(store, call)))
    try:
        verdict, key, record = yield from write.await_verdict()
        if verdict in ("first", "again"):
            return (yield from write.send(proceed))
    except StateError as error:
        write.abandon()
        if write.needs_record:
            raise state_is_down(error) from None
        call.start_clock()
        result = yield from proceed(write.keyed_call)
        result.meta.warnings.append("The state store is down, so this write is not on record.")
        return result
    except BaseException:  # refused, cancelled or interrupted, so nothing more can be yielded
        write.abandon()
        raise
    call.progress.write_id = key.removeprefix(ledger.PREFIX)
    if verdict == "held":
        return (yield from held_result(store, call, key, record))
    if verdict == "wait":
        cause = "The same write is still under way in another call, so this one sent nothing."
        return call.in_doubt(cause, repeated=True)
    result = replies.restored(record)
    result.meta.repeated = True
    return result


def unsettled_twin(store: WriteStore, call: Call) -> Flow[Twin | None]:
    """Finds the unsettled write that would hold this call back. Claims nothing. Raises StateError."""
    from skillgen_runtime.engine.steps.identity import identity_of

    write = _Write(store.state, call, (yield from identity_of(store, call)))
    if not (found := (yield from blocking(write.holder))):
        return None
    key, record = found
    return Twin(key.removeprefix(ledger.PREFIX), record["token"], record["since"])


class _Write:
    """Without a request id, a write that moves money goes by its arguments, and any other is unlike every other."""

    def __init__(self, state: State, call: Call, identity: Identity) -> None:
        self._call, self._identity, self._state = call, identity, state
        self._request_id = call.caller.request_id
        self._token, self._key = uuid.uuid4().hex, ""
        specs = filter(None, (call.spec, call.fallback))
        self._has_twins = call.policy.never_resend or not all(handler_of(spec).is_idempotent() for spec in specs)
        self._by_arguments = call.policy.never_resend and self._request_id is None
        self._claimed: Verdict | None = None
        self._lock, self._abandoned = threading.Lock(), False
        # The API's key needs no state, so that it is the same on a machine that has not seen the request id.
        key = self._token if self._request_id is None else digest(identity.placeless_id, identity.whole)
        self.keyed_call = call._replace(idempotency_key=str(uuid.UUID(key, version=4)))

    @property
    def needs_record(self) -> bool:
        return self._has_twins or self._request_id is not None

    @property
    def _lists(self) -> list[str]:
        """The lists of twins that it is on: its own, and those of the workflows that it is a step of."""
        own = [self._identity.twins] if self._has_twins else []
        return [*own, *self._call.parent.twin_lists]

    def await_verdict(self) -> Flow[tuple[Verdict, str, Record]]:
        """Time spent waiting for the store or for another caller is not taken from this one's own try."""
        call, pause = self._call, 0.005
        while True:
            verdict, key, record = yield from blocking(self._try_to_claim)
            if verdict != "wait" or call.time_left <= 0:
                call.start_clock()
                return verdict, key, record
            yield Sleep(min(pause, call.time_left))
            pause = min(pause * 2, 0.25)

    def send(self, proceed: Next) -> Flow[Result]:
        call = self._call
        call.progress.write_id = self._key.removeprefix(ledger.PREFIX)
        result = yield from proceed(self.keyed_call)
        if self._claimed == "again" and result.status != "success" and result.error_code != "OUTCOME_UNKNOWN":
            result = call.in_doubt(f"An earlier try got no answer, and this one ended in {result.error_code}.")
        try:
            yield from blocking(lambda: self._end(result))
        except StateError:
            result.meta.warnings.append("The state store is down, so a repeat of this write gives OUTCOME_UNKNOWN.")
        return result

    def abandon(self) -> None:
        """A cancelled task may have left its claim running in a thread, which is waited for or forestalled."""
        with self._lock, suppress(StateError):
            self._abandoned = True
            if self._claimed:
                in_doubt = self._call.progress.sent or self._claimed == "again"
                self._end(self._call.in_doubt("The call was interrupted.") if in_doubt else None)

    def holder(self) -> tuple[str, Record] | None:
        if self._request_id is None or not (record := self._state.get(key := self._own_key())):
            return self._identity.unsettled_twin() if self._has_twins else None
        holds = ledger.is_unsettled(record) and not self._identity.misuse(record) and not self._may_resend(record)
        return (key, record) if holds else None

    def _try_to_claim(self) -> tuple[Verdict, str, Record]:
        with self._lock:
            if self._abandoned:
                return "wait", self._key, {}
            self._key = self._own_key()
            known = self._request_id is not None and self._state.get(self._key)
            if self._has_twins and not known and (twin := self._twin()):
                return twin
            verdict, record = self._state.change(self._key, self._claim, essential=True)
            if verdict in ("first", "again"):
                self._claimed = verdict
                twins.mark(self._state, self._lists, self._token, self._key)
            return verdict, self._key, record

    def _own_key(self) -> str:
        identity, request_id = self._identity, self._request_id
        if request_id is None:
            return ledger.PREFIX + identity.id_for([identity.twins if self._by_arguments else self._token])
        if self._state.upgraded and self._state.get(earlier := ledger.PREFIX + identity.placeless_id):
            return earlier
        return ledger.PREFIX + identity.id_for(request_id)

    def _twin(self) -> tuple[Verdict, str, Record] | None:
        """A twin that is healthy holds back nothing but money without a request id, which waits for its end."""
        found = list(self._identity.open_twins())
        for key, record in found:
            if ledger.is_unsettled(record):
                return "held", key, record
        return ("wait", *found[0]) if found and self._by_arguments else None

    def _claim(self, record: Record | None) -> tuple[Record | None, tuple[Verdict, Record]]:
        policy = self._call.policy
        if record is None:
            record = self._running(time.time())
            return record, ("first", record)
        if self._request_id is not None and (hint := self._identity.misuse(record)):
            raise Refusal("REQUEST_ID_REUSED", hint)
        if record["status"] == "done":
            record = replies.masked(record, Masker(policy.mask, policy.unmask))  # more secrets may be known by now
            return record, ("done", record)
        if not ledger.is_unsettled(record):
            return record, ("wait", record)
        if self._may_resend(record):
            return self._running(record["since"]), ("again", record)
        return record, ("held", record)

    def _may_resend(self, record: Record) -> bool:
        """Says whether the API would get the earlier try's idempotency key again, and still know it."""
        policy = self._call.policy
        if "signers" not in record and record["digest"] != self._identity.whole:
            return False  # format 1 made the key from another form of the arguments
        # The earlier try may have been the fallback's, whose key this skill's endpoint does not know.
        keyed = record["keyed"] and policy.may_resend and not policy.fallback and self._request_id is not None
        return bool(keyed) and time.time() < record["since"] + _KEY_SECONDS

    def _running(self, since: float) -> Record:
        call, identity = self._call, self._identity
        seconds = call.timeout + (call.fallback.policy.timeout or call.timeout if call.fallback else 0)
        return {
            "status": "running",
            "digest": identity.arguments,
            "signers": identity.signers.sealed(),
            "twins": self._lists,
            "token": self._token,
            "process": ledger.this_process(),
            "lease": time.time() + seconds + _LEASE_MARGIN,
            "since": since,
            "keyed": call.policy.may_resend and not call.policy.fallback,
            "package": call.skill.package,
            "host": identity.host,
            "skill": call.spec.name,
            "user": call.caller.user,
            "request_id": self._request_id,
            "arguments": call.recordable_arguments,
            "hint": f"The process that sent it stopped before it knew the outcome. {call.how_to_settle}",
        }

    def _end(self, result: Result | None) -> None:
        self._state.change(self._key, lambda record: (self._ended(record, result), None), essential=True)
        if result is None or result.error_code != "OUTCOME_UNKNOWN":
            with suppress(StateError):  # the next twin drops the mark
                twins.unmark(self._state, self._lists, self._token)

    def _ended(self, record: Record | None, result: Result | None) -> Record | None:
        """A write that surely did not happen, for a reason that may pass, leaves its request id free."""
        call = self._call
        if not record or record.get("token") != self._token:
            return record
        if result is None:
            return None
        policy = ((result.meta.answered_by == "fallback" and call.fallback) or call.spec).policy
        masker, secrets = Masker(policy.mask, policy.unmask), [*call.progress.echoed, *self._identity.secrets]
        if result.error_code == "OUTCOME_UNKNOWN":
            return record | {"status": "unknown", "hint": masker.mask(redact(result.hint or "", secrets))}
        passing = result.status == "retryable" or result.meta.error_kind in ("permission", "unavailable")
        if passing or not call.progress.sent or self._request_id is None:
            return None
        if size(result.data) > _MAX_STORED:
            result = result.model_copy(update={"data": None, "meta": result.meta.model_copy(deep=True)})
            result.meta.truncated = True
            result.meta.warnings.append("The first call's reply was too large to keep.")
        return ledger.done(record, replies.masked(replies.as_record(result), masker, secrets))
