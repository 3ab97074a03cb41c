"""The steps of the call path, outermost first. A new policy is one more entry."""

from collections.abc import Sequence

from skillgen_runtime._call import Step
from skillgen_runtime._steps.admitting import authorise, confirm, identify, pin, validate
from skillgen_runtime._steps.breaker import breaker
from skillgen_runtime._steps.continuing import continue_list, take_continuation
from skillgen_runtime._steps.fallback import fall_back
from skillgen_runtime._steps.limits import limit
from skillgen_runtime._steps.marks import refuse_marks
from skillgen_runtime._steps.observing import attempt, observe
from skillgen_runtime._steps.once import once
from skillgen_runtime._steps.reporting import announce, envelope, report
from skillgen_runtime._steps.retry import retry
from skillgen_runtime._steps.strict import read_strict
from skillgen_runtime._steps.verifying import verify

STEPS: Sequence[Step] = (
    observe,
    report,
    envelope,
    authorise,
    take_continuation,
    read_strict,
    refuse_marks,
    validate,
    pin,
    confirm,
    identify,
    once,  # before the limit and the fallback: a repeat costs nothing, and a fallback's write counts as this one
    limit,
    fall_back,
    continue_list,  # after the fallback, which so cannot answer a later page with its first
    breaker,  # before the retries, which so count once
    announce,
    retry,
    attempt,
    verify,
)
BARE: Sequence[Step] = (envelope, validate, pin, confirm)
"""For checking a skill against a made-up reply, which is to be sent once and taken as it is."""
