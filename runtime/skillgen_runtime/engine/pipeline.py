"""The steps of the call path, outermost first. A new policy is one more entry."""

from collections.abc import Sequence

from skillgen_runtime.engine.call import CallStep
from skillgen_runtime.engine.steps.admission import authorise, confirm, identify, pin, validate
from skillgen_runtime.engine.steps.breaker import breaker
from skillgen_runtime.engine.steps.continuation import continue_list, take_continuation
from skillgen_runtime.engine.steps.fallback import fall_back
from skillgen_runtime.engine.steps.limits import limit
from skillgen_runtime.engine.steps.marks import refuse_marks
from skillgen_runtime.engine.steps.once import once
from skillgen_runtime.engine.steps.reply_checks import verify
from skillgen_runtime.engine.steps.reporting import announce, envelope, report
from skillgen_runtime.engine.steps.retry import retry
from skillgen_runtime.engine.steps.strict import read_strict
from skillgen_runtime.engine.steps.tracing import attempt, observe

STEPS: Sequence[CallStep] = (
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
BARE: Sequence[CallStep] = (envelope, validate, pin, confirm)
"""For checking a skill against a made-up reply, which is to be sent once and taken as it is."""
