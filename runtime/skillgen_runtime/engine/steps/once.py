"""A write happens once. It is recorded before it is sent, so that not even a crash can make it happen again."""

from __future__ import annotations

import threading
import time
import uuid
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

from skillgen_runtime.common.digests import digest
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.flow import Flow, Sleep, blocking
from skillgen_runtime.contract.result import Result
from skillgen_runtime.contract.view.masking import Masker, without
from skillgen_runtime.contract.view.truncation import size
from skillgen_runtime.engine.call import Call, Next, only_if
from skillgen_runtime.state import ledger, replies, twins
from skillgen_runtime.state.store import Record, StateError

if TYPE_CHECKING:
    from skillgen_runtime.engine.steps.identity import Identity

_LEASE_MARGIN = 5
_KEY_SECONDS = 3600  # APIs forget idempotency keys, most of them after a day
_MAX_STORED = 1_000_000

Turn = Literal["first", "again", "wait", "done", "held"]


@only_if(lambda call: not (call.reads or call.standing_in or call.resumes))
def once(call: Call, proceed: Next) -> Flow[Result]:
    from skillgen_runtime.engine.steps.identity import (
        held,  # a read has no use for it
        identity_of,  # a read has no use for it
    )

    write = _Write(call, (yield from identity_of(call)))
    try:
        turn, key, record = yield from write.await_turn()
        if turn in ("first", "again"):
            return (yield from write.send(proceed))
    except StateError as error:
        write.abandon()
        if write.needs_record:
            raise Refusal("STATE_UNAVAILABLE", f"The state store is down, so nothing was sent. {error}") from None
        call.start_clock()
        result = yield from proceed()
        result.meta.warnings.append("The state store is down, so this write is not on record.")
        return result
    except BaseException:  # refused, cancelled or interrupted, so nothing more can be yielded
        write.abandon()
        raise
    call.write_id = key.removeprefix(ledger.PREFIX)
    if turn == "held":
        return (yield from held(call, key, record))
    if turn == "wait":
        cause = "The same write is still under way in another call, so this one sent nothing."
        return call.in_doubt(cause, repeated=True)
    result = replies.restored(record)
    result.meta.repeated = True
    return result


def unsettled_twin(call: Call) -> Flow[tuple[str, Record] | None]:
    """The id and record of the unsettled write that would hold this call back. Claims nothing. Raises StateError."""
    from skillgen_runtime.engine.steps.identity import identity_of

    if call.reads:
        return None
    found = yield from blocking(_Write(call, (yield from identity_of(call))).holder)
    return found and (found[0].removeprefix(ledger.PREFIX), found[1])


def _is_idempotent(call: Call) -> bool:
    """Whether sending it twice leaves things as sending it once does."""
    specs = [call.spec, call.sibling(call.policy.fallback)] if call.policy.fallback else [call.spec]
    by_method = all(getattr(spec.handler, "method", None) in ("PUT", "DELETE") for spec in specs)
    return by_method and not call.policy.never_resend


class _Write:
    """Without a request id, a write that moves money goes by its arguments, and any other is unlike every other."""

    def __init__(self, call: Call, identity: Identity) -> None:
        self._call, self._identity, self._state = call, identity, call.host.state
        self._token, self._key = uuid.uuid4().hex, ""
        self._has_twins = not _is_idempotent(call)
        self._by_arguments = call.policy.never_resend and call.request_id is None
        self._claimed: Turn | None = None
        self._lock, self._abandoned = threading.Lock(), False
        # The API's key needs no state, so that it is the same on a machine that has not seen the request id.
        key = self._token if call.request_id is None else digest(identity.placeless_id, identity.whole)
        call.key = str(uuid.UUID(key, version=4))

    @property
    def needs_record(self) -> bool:
        return self._has_twins or self._call.request_id is not None

    @property
    def _lists(self) -> list[str]:
        """The lists of twins that it is on: its own, and those of the workflows that it is a step of."""
        own = [self._identity.twins] if self._has_twins else []
        return [*own, *self._call.within]

    def await_turn(self) -> Flow[tuple[Turn, str, Record]]:
        """Time spent waiting for the store or for another caller is not taken from this one's own try."""
        call, pause = self._call, 0.005
        while True:
            turn, key, record = yield from blocking(self._take_turn)
            if turn != "wait" or call.time_left <= 0:
                call.start_clock()
                return turn, key, record
            yield Sleep(min(pause, call.time_left))
            pause = min(pause * 2, 0.25)

    def send(self, proceed: Next) -> Flow[Result]:
        call = self._call
        call.write_id = self._key.removeprefix(ledger.PREFIX)
        result = yield from proceed()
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
                in_doubt = self._call.sent or self._claimed == "again"
                self._end(self._call.in_doubt("The call was interrupted.") if in_doubt else None)

    def holder(self) -> tuple[str, Record] | None:
        if self._call.request_id is None or not (record := self._state.get(key := self._own_key())):
            return self._identity.unsettled_twin() if self._has_twins else None
        holds = ledger.is_unsettled(record) and not self._identity.misuse(record) and not self._may_resend(record)
        return (key, record) if holds else None

    def _take_turn(self) -> tuple[Turn, str, Record]:
        with self._lock:
            if self._abandoned:
                return "wait", self._key, {}
            self._key = self._own_key()
            known = self._call.request_id is not None and self._state.get(self._key)
            if self._has_twins and not known and (twin := self._twin()):
                return twin
            turn, record = self._state.change(self._key, self._claim, essential=True)
            if turn in ("first", "again"):
                self._claimed = turn
                twins.mark(self._state, self._lists, self._token, self._key)
            return turn, self._key, record

    def _own_key(self) -> str:
        identity, request_id = self._identity, self._call.request_id
        if request_id is None:
            return ledger.PREFIX + identity.id_for([identity.twins if self._by_arguments else self._token])
        if self._state.upgraded and self._state.get(earlier := ledger.PREFIX + identity.placeless_id):
            return earlier
        return ledger.PREFIX + identity.id_for(request_id)

    def _twin(self) -> tuple[Turn, str, Record] | None:
        """A twin that is healthy holds back nothing but money without a request id, which waits for its end."""
        found = list(self._identity.open_twins())
        for key, record in found:
            if ledger.is_unsettled(record):
                return "held", key, record
        return ("wait", *found[0]) if found and self._by_arguments else None

    def _claim(self, record: Record | None) -> tuple[Record | None, tuple[Turn, Record]]:
        call, policy = self._call, self._call.policy
        if record is None:
            record = self._running(time.time())
            return record, ("first", record)
        if call.request_id is not None and (hint := self._identity.misuse(record)):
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
        """The earlier try may have been the fallback's, whose key this skill's endpoint does not know."""
        policy = self._call.policy
        keyed = record["keyed"] and policy.may_resend and not policy.fallback
        return bool(keyed) and self._call.request_id is not None and time.time() < record["since"] + _KEY_SECONDS

    def _running(self, since: float) -> Record:
        call, identity = self._call, self._identity
        seconds = call.timeout + (
            call.sibling(call.policy.fallback).policy.timeout or call.timeout if call.policy.fallback else 0
        )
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
            "package": call.package,
            "host": identity.host,
            "skill": call.spec.name,
            "user": call.user,
            "request_id": call.request_id,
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
        fallback = result.meta.answered_by == "fallback" and call.policy.fallback
        policy = call.sibling(fallback).policy if fallback else call.policy
        masker, secrets = Masker(policy.mask, policy.unmask), [*call.echoed, *self._identity.secrets]
        if result.error_code == "OUTCOME_UNKNOWN":
            return record | {"status": "unknown", "hint": masker.mask(without(result.hint or "", secrets))}
        passing = result.status == "retryable" or result.meta.error_kind in ("permission", "unavailable")
        if passing or not call.sent or call.request_id is None:
            return None
        if size(result.data) > _MAX_STORED:
            result = result.model_copy(update={"data": None, "meta": result.meta.model_copy(deep=True)})
            result.meta.truncated = True
            result.meta.warnings.append("The first call's reply was too large to keep.")
        return ledger.done(record, replies.masked(replies.as_record(result), masker, secrets))
