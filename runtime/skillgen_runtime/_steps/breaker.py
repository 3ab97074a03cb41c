"""A skill that keeps failing is left alone, but for one probe at a time."""

import time
from contextlib import suppress
from functools import lru_cache, partial

from skillgen_runtime._call import Call, Next, only_if
from skillgen_runtime._result import Result
from skillgen_runtime._state.state import Record, StateError, digest
from skillgen_runtime._work import Flow

_IN_A_ROW, _ROW_SECONDS = 3, 30
_LEAST_CALLS, _WINDOW_SECONDS, _SLOT_SECONDS = 10, 300, 15
_FORGOTTEN_SECONDS = 24 * 3600


@only_if(lambda call: call.policy.breaker)
def breaker(call: Call, proceed: Next) -> Flow[Result]:
    settings, state = call.settings, call.host.state
    key = _key(
        call.package,
        call.spec.name,
        settings.destination,
        settings.is_canary and settings.rollout and settings.rollout.id,
    )
    try:
        wait, probing = yield from state.changing_often(key, partial(_admit, call))
    except StateError:
        call.start_clock()  # a store that hangs must not use up the API's time
        return (yield from proceed())
    if wait:
        hint = f"{call.spec.name} has been failing, so nothing was sent. Do not try again before retry_after."
        return call.failure("CIRCUIT_OPEN", hint, retry_after=round(wait + 0.001, 3))
    result = yield from proceed()
    if (failed := _failed(result)) is not None or probing:
        with suppress(StateError):
            yield from state.changing_often(key, lambda record: (_after(call, record, failed, probing), None))
    return result


@lru_cache(maxsize=4096)
def _key(package: str, skill: str, destination: str | None, canary: str | None) -> str:
    return f"breaker:{digest(package, skill, destination, *filter(None, [canary]))}"


def _failed(result: Result) -> bool | None:
    """None for what says nothing of the service's health: the caller's own mistakes, and a spent quota."""
    if result.status == "success":
        return False
    broken = result.error_code in ("OUTCOME_UNKNOWN", "HANDLER_FAILED")
    return broken or (result.status == "retryable" and result.error_code != "RATE_LIMITED") or None


def _admit(call: Call, record: Record | None) -> tuple[Record | None, tuple[float, bool]]:
    """How long the call must wait, and whether it is the probe."""
    if not record or "open" not in record:
        return record, (0, False)
    if (wait := record["open"] - time.time()) > 0:
        return record, (wait, False)
    return _open(call.timeout), (0, True)  # should the probe's process die, another call takes over after that


def _open(seconds: float) -> Record:
    return {"open": time.time() + seconds, "until": time.time() + seconds + _FORGOTTEN_SECONDS}


def _after(call: Call, record: Record | None, failed: bool | None, probing: bool) -> Record | None:
    if probing:
        return None if failed is False else _open(call.policy.breaker_pause if failed else 0)
    record, now = record or {"row": [], "slots": []}, time.time()
    if "open" in record:
        return record
    row = [*record["row"], round(now, 2)][-_IN_A_ROW:] if failed else []
    slots, slot = [one for one in record["slots"] if one[0] > now - _WINDOW_SECONDS], int(now - now % _SLOT_SECONDS)
    _, calls, failures = slots.pop() if slots and slots[-1][0] == slot else (slot, 0, 0)
    slots.append([slot, calls + 1, failures + bool(failed)])
    _, calls, failures = map(sum, zip(*slots, strict=True))
    if (len(row) == _IN_A_ROW and now - row[0] <= _ROW_SECONDS) or _LEAST_CALLS <= calls <= 2 * failures:
        return _open(call.policy.breaker_pause)
    return {"row": row, "slots": slots, "until": slot + _WINDOW_SECONDS}
