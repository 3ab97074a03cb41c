"""The circuit breaker: a skill that keeps failing is not called, except for one probe at a time."""

from contextlib import suppress
from functools import lru_cache

from skillgen_runtime.common.digests import digest
from skillgen_runtime.common.flow import Flow
from skillgen_runtime.contract import Result
from skillgen_runtime.engine.call import Call, Next
from skillgen_runtime.state.backend import StateError
from skillgen_runtime.state.breaker import Admission, Breaker, Outcome
from skillgen_runtime.state.store import State


def breaker(state: State, breakers: dict[str, Breaker], call: Call, proceed: Next) -> Flow[Result]:
    spec, package, settings = call.skill
    canary = settings.rollout.id if settings.is_canary and settings.rollout else None
    key = _key(package, spec.name, settings.destination, canary)
    is_first = key not in breakers
    own = breakers.setdefault(key, Breaker()) if is_first else breakers[key]
    turn = own.begin()
    outcome: Outcome = "neutral"
    try:
        admission = (yield from _admission(state, call, key, own)) if own.is_stale else Admission()
        if admission.wait:
            hint = f"{call.spec.name} has been failing, so nothing was sent. Do not try again before retry_after."
            return call.failure("CIRCUIT_OPEN", hint, retry_after=round(admission.wait + 0.001, 3))
        result = yield from proceed(call)
        outcome = _outcome(result)
    finally:
        undecided = own.end(turn, outcome)
    if admission.is_probe:
        edit = own.probed(turn, call.policy.breaker_pause)
    elif outcome == "failure":
        edit = own.failing(turn, undecided, call.policy.breaker_pause)
    elif outcome == "success" and (own.is_troubled or is_first):  # a process may end after its first call
        edit = own.saving()
    else:
        return result
    with suppress(StateError):
        yield from state.changing(key, edit, essential=False)
    return result


def _admission(state: State, call: Call, key: str, own: Breaker) -> Flow[Admission]:
    try:
        return (yield from state.changing(key, own.admitting(call.timeout), essential=False))
    except StateError:
        call.start_clock()  # a store that hangs must not use up the API's time
        return Admission()


@lru_cache(maxsize=4096)
def _key(package: str, skill: str, destination: str | None, canary: str | None) -> str:
    return f"breaker:{digest(package, skill, destination, *filter(None, [canary]))}"


def _outcome(result: Result) -> Outcome:
    """The caller's own mistakes, a spent quota and the host's own troubles say nothing of the service's health."""
    if result.status == "success":
        return "success"
    if result.error_code in ("OUTCOME_UNKNOWN", "HANDLER_FAILED"):
        return "failure"
    is_down = result.status == "retryable" and result.error_code not in ("RATE_LIMITED", "AUDIT_UNAVAILABLE")
    return "failure" if is_down else "neutral"
