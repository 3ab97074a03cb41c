"""A call that is safe to repeat is tried again, within its one deadline."""

import random

from skillgen_runtime.common.flow import Flow, Sleep
from skillgen_runtime.contract import Result
from skillgen_runtime.engine.call import Call, Next

_FIRST_PAUSE, _MAX_PAUSE = 0.2, 10


def retry(call: Call, proceed: Next) -> Flow[Result]:
    doubt = None
    for attempt in range(call.policy.retries + 1):
        sent = call.progress.sent
        result = yield from proceed(call)
        unknown = result.error_code == "OUTCOME_UNKNOWN"
        doubt = result if unknown else doubt
        safe = call.reads or call.progress.sent == sent or call.policy.may_resend
        if not (safe and (result.status == "retryable" or unknown)) or attempt == call.policy.retries:
            break
        if result.error_code == "RATE_LIMITED" and result.meta.retry_after is None:  # a guess may prolong a ban
            break
        pause = max(result.meta.retry_after or 0, _FIRST_PAUSE * 2**attempt * random.uniform(0.5, 1))
        if pause > min(_MAX_PAUSE, call.time_left - call.timeout / 10):  # a try with no time left only adds doubt
            break
        yield Sleep(pause)
    # A later refusal does not say that the first try did nothing.
    return result if result.status == "success" else doubt or result
