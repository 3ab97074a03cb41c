"""A write happens once. It is recorded before it is sent, so that not even a crash can make it happen again."""

import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal

from pydantic import BaseModel

from skillgen_runtime._call import Call, Next, only_if
from skillgen_runtime._http.endpoint import Endpoint
from skillgen_runtime._outcomes import Refusal
from skillgen_runtime._result import Result
from skillgen_runtime._state import ledger
from skillgen_runtime._state.state import Record, StateError, digest
from skillgen_runtime._view.cutting import size
from skillgen_runtime._work import Flow, Pause

_LEASE_MARGIN = 5
_KEY_SECONDS = 3600  # APIs forget idempotency keys, most of them after a day
_MOST_STORED = 1_000_000

Turn = Literal["first", "again", "wait", "done", "unknown", "found unknown", "reused"]


@only_if(lambda call: not (call.reads or call.standing_in or call.resumes))
def once(call: Call, proceed: Next) -> Flow[Result]:
    write = _Write(call)
    try:
        turn, record = yield from write.await_turn()
    except StateError as error:
        if call.request_id is not None or call.policy.never_resend:
            raise Refusal("STATE_UNAVAILABLE", f"The state store is down, so nothing was sent. {error}") from None
        call.start_clock()
        result = yield from proceed()
        result.meta.warnings.append("The state store is down, so this write is not on record.")
        return result
    if turn not in ("first", "again"):
        return _answer(call, turn, record)
    try:
        result = yield from write.marked(proceed)
    except BaseException:  # cancelled or interrupted, so nothing more can be yielded
        lost = call.in_doubt("The call was interrupted.") if call.sent or turn == "again" else None
        with suppress(StateError):
            call.host.state.change(write.key, lambda record: (write.ended(record, lost), None), essential=True)
        raise
    if turn == "again" and result.status != "success" and result.error_code != "OUTCOME_UNKNOWN":
        result = call.in_doubt(f"An earlier try got no answer, and this one ended in {result.error_code}.")
    try:
        yield from call.host.state.changing(
            write.key, lambda record: (write.ended(record, result), None), essential=True
        )
    except StateError:
        result.meta.warnings.append("The state store is down, so a repeat of this write gives OUTCOME_UNKNOWN.")
    return result


def _answer(call: Call, turn: Turn, record: Record) -> Result:
    if turn == "reused":
        call.write_id = None
        return call.failure("REQUEST_ID_REUSED", "This request_id was used with other arguments. Nothing was sent.")
    if turn == "done":
        result = Result.model_validate(record["result"])
        result.meta.repeated, result._headers = True, record.get("headers")
        return result
    if turn == "wait":
        return call.in_doubt(
            "The same write is still under way in another call, so this one sent nothing.", repeated=True
        )
    hint = f"This call sent nothing, since the same write is unsettled until a person resolves it. {record['hint']}"
    return call.failure("OUTCOME_UNKNOWN", hint, repeated=turn == "unknown")


def _secrets(value: Any) -> Iterator[str]:
    if hasattr(value, "get_secret_value"):
        yield repr(value.get_secret_value())
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ():
        yield from _secrets(item)


class _Write:
    """Without a request id, a write that moves money goes by its arguments, and any other is unlike every other."""

    def __init__(self, call: Call) -> None:
        self._call, self._token = call, uuid.uuid4().hex
        arguments, firsts = call.arguments_as_json, call.spec.first_arguments
        if firsts:
            arguments = {firsts.get(name, name): one for name, one in arguments.items()}
        if isinstance(call.arguments, BaseModel) and (secrets := list(_secrets(call.arguments.model_dump()))):
            arguments = [arguments, secrets]  # they are all stars in the JSON
        if call.policy.never_resend:  # a fresh idempotency key does not make it another write
            key = call.policy.idempotency_key and firsts.get(call.policy.idempotency_key, call.policy.idempotency_key)
            deed = digest({name: one for name, one in arguments.items() if name != key} if key else arguments)
        else:
            deed = self._token
        self._digest = deed if call.policy.never_resend and call.request_id is None else digest(arguments)
        unnamed = [call.settings.destination, deed]
        name = unnamed if call.request_id is None else call.request_id
        # A hand-written skill may take the name that a generated one gave up, and call that one.
        scope = call.package, call.spec._id, isinstance(call.spec.handler, Endpoint), call.user
        self._twins, call.write_id = f"twins:{digest(*scope, unnamed)}", digest(*scope, name)
        call.key = str(uuid.UUID(self._token if name is unnamed else digest(call.write_id, self._digest), version=4))
        self.key = ledger.PREFIX + call.write_id

    def await_turn(self) -> Flow[tuple[Turn, Record]]:
        """Time spent waiting for another caller is not taken from this one's own try."""
        call, pause = self._call, 0.005
        while True:
            twin = yield from self._open_twin()
            turn, record = twin or (yield from call.host.state.changing(self.key, self._claim, essential=True))
            if turn != "wait" or call.time_left <= 0:
                if pause > 0.005:
                    call.start_clock()
                return turn, record
            yield Pause(min(pause, call.time_left))
            pause = min(pause * 2, 0.25)

    def marked(self, proceed: Next) -> Flow[Result]:
        """Money that goes by a request id is marked under its arguments too, for a repeat that comes without the id."""
        call, state = self._call, self._call.host.state
        if call.request_id is None or not call.policy.never_resend:
            return (yield from proceed())

        def unmark(twins: Record | None) -> tuple[Record | None, None]:
            return {token: key for token, key in (twins or {}).items() if token != self._token} or None, None

        try:
            yield from state.changing(
                self._twins, lambda twins: ((twins or {}) | {self._token: self.key}, None), essential=True
            )
        except StateError as error:
            return call.failure("STATE_UNAVAILABLE", f"The state store is down, so nothing was sent. {error}")
        result = yield from proceed()
        if result.error_code != "OUTCOME_UNKNOWN":
            with suppress(StateError):
                yield from state.changing(self._twins, unmark, essential=False)
        return result

    def _open_twin(self) -> Flow[tuple[Turn, Record] | None]:
        """The same write under some request id, if that is under way or unsettled."""
        call = self._call
        if call.request_id is not None or not call.policy.never_resend:
            return None
        call.write_id = self.key.removeprefix(ledger.PREFIX)
        for key in (yield from self._read(self._twins)).values():
            record = yield from self._read(key)
            if record and record["status"] != "done":
                call.write_id = key.removeprefix(ledger.PREFIX)
                if not ledger.is_unsettled(record):
                    return "wait", record
                return "unknown" if record["status"] == "unknown" else "found unknown", record
        return None

    def _read(self, key: str) -> Flow[Record]:
        return (yield from self._call.host.state.changing(key, lambda record: (record, record or {}), essential=True))

    def _claim(self, record: Record | None) -> tuple[Record | None, tuple[Turn, Record]]:
        call, policy, now = self._call, self._call.policy, time.time()
        if record is None:
            record = self._running(now)
            return record, ("first", record)
        if record["digest"] != self._digest:
            return record, ("reused", record)
        if not ledger.is_unsettled(record):
            return record, ("done" if record["status"] == "done" else "wait", record)
        # The earlier try may have been the fallback's, whose key this skill's endpoint does not know.
        keyed = record["keyed"] and policy.may_resend and not policy.fallback
        if keyed and call.request_id is not None and now < record["since"] + _KEY_SECONDS:
            return self._running(record["since"]), ("again", record)
        return record | {"status": "unknown"}, ("unknown" if record["status"] == "unknown" else "found unknown", record)

    def _running(self, since: float) -> Record:
        call = self._call
        seconds = call.timeout + (
            call.sibling(call.policy.fallback).policy.timeout or call.timeout if call.policy.fallback else 0
        )
        return {
            "status": "running",
            "digest": self._digest,
            "token": self._token,
            "process": ledger.this_process(),
            "lease": time.time() + seconds + _LEASE_MARGIN,
            "since": since,
            "keyed": call.policy.may_resend and not call.policy.fallback,
            "package": call.package,
            "skill": call.spec.name,
            "user": call.user,
            "request_id": call.request_id,
            "arguments": call.recordable_arguments,
            "hint": f"The process that sent it stopped before it knew the outcome. {call.how_to_settle}",
        }

    def ended(self, record: Record | None, result: Result | None) -> Record | None:
        """A write that surely did not happen, for a reason that may pass, leaves its request id free."""
        if not record or record.get("token") != self._token:
            return record
        if result is None:
            return None
        if result.error_code == "OUTCOME_UNKNOWN":
            return record | {"status": "unknown", "hint": result.hint or ""}
        passing = result.status == "retryable" or result.meta.error_kind in ("permission", "unavailable")
        if passing or not self._call.sent or self._call.request_id is None:
            return None
        if size(result.data) > _MOST_STORED:
            result = result.model_copy(update={"data": None, "meta": result.meta.model_copy(deep=True)})
            result.meta.truncated = True
            result.meta.warnings.append("The first call's reply was too large to keep.")
        done = ledger.done(record, ledger.stored(result, self._call.echoed))
        return done and done | ({"headers": result._headers} if result._headers else {})
