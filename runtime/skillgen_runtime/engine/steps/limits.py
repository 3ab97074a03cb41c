"""Rate limits, over a sliding window."""

import re
import time

from skillgen_runtime.common.digests import digest
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.flow import Flow
from skillgen_runtime.contract import Result
from skillgen_runtime.contract.policy import RATE
from skillgen_runtime.engine.call import Call, Next, state_is_down
from skillgen_runtime.state.backend import StateError
from skillgen_runtime.state.store import Record, State

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_SLOTS = 50


def limit(state: State, call: Call, proceed: Next) -> Flow[Result]:
    for rate, whose in ((call.spec.security.rate_limit, [call.caller.user]), (call.policy.shared_rate_limit, [])):
        name = digest(call.skill.package, call.spec.name, whose)
        if rate and (wait := (yield from _take(state, call, rate, name))):
            hint = f"{call.spec.name} is limited to {rate}{' for each user' * len(whose)}. Nothing was sent."
            return call.failure("RATE_LIMITED", hint, retry_after=round(wait + 0.001, 3))
    return (yield from proceed(call))


def _take(state: State, call: Call, rate: str, name: str) -> Flow[float]:
    """Counts the call, or says how long it must wait."""
    if not (parts := re.match(RATE, rate)):
        raise Refusal("NOT_CONFIGURED", f"The rate limit of {call.spec.name} is not of the form 10/minute.")
    allowed, window = int(parts[1]), int(parts[2] or 1) * _SECONDS[parts[3][0]]

    def edit(record: Record | None) -> tuple[Record | None, float]:
        # Calls close in time share a slot, which keeps the record small. They all count until its last one is old.
        now = time.time()
        slots = [slot for slot in (record or {}).get("slots", ()) if slot[0] > now - window]
        if sum(count for _, count in slots) >= allowed:
            return record, slots[0][0] + window - now
        shares = slots and slots[-1][0] * _SLOTS // window == now * _SLOTS // window
        slots.append([now, 1 + (slots.pop()[1] if shares else 0)])
        return {"slots": slots, "until": now + window}, 0

    try:
        return (yield from state.changing(f"limit:{name}", edit, essential=not call.reads))
    except StateError as error:
        if call.reads:
            call.start_clock()
            return 0
        raise state_is_down(error) from None
