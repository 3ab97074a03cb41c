"""The steps of a call, outermost first. A new policy is one more entry."""

from collections.abc import Sequence
from functools import partial

from skillgen_runtime.contract import SkillSpec
from skillgen_runtime.engine.call import CallStep
from skillgen_runtime.engine.handler import handler_of
from skillgen_runtime.engine.host import Host
from skillgen_runtime.engine.steps.admission import authorise, confirm, identify, pin, read_strict, validate
from skillgen_runtime.engine.steps.breaker import breaker
from skillgen_runtime.engine.steps.continuation import continue_list, take_continuation
from skillgen_runtime.engine.steps.fallback import fall_back
from skillgen_runtime.engine.steps.limits import limit
from skillgen_runtime.engine.steps.marks import refuse_marks
from skillgen_runtime.engine.steps.once import once
from skillgen_runtime.engine.steps.reply_checks import verify
from skillgen_runtime.engine.steps.reporting import announce, audit, envelope, hand_off
from skillgen_runtime.engine.steps.retry import retry
from skillgen_runtime.engine.steps.tracing import attempt, count, trace

Steps = Sequence[CallStep | None]
"""None stands for a step that the skill has no use for, which so costs nothing."""


def all_steps(host: Host, spec: SkillSpec) -> Steps:
    policy, reads, resumes = spec.policy, spec.effect == "read", handler_of(spec).resumes
    return [
        partial(count, host.usage),
        partial(trace, host.tracer) if host.tracer.on else None,
        partial(hand_off, host.hand_off) if host.on_handoff and not resumes else None,
        partial(audit, host.record) if host.audits else None,
        envelope,
        *admission_steps(host, spec),
        confirm if spec.effect == "destructive" else None,
        identify,
        # Before the limit and the fallback: a repeat costs nothing, and a fallback's write counts as this one.
        None if reads or resumes else partial(once, host.writes),
        partial(limit, host.state) if spec.security.rate_limit or policy.shared_rate_limit else None,
        fall_back,
        # After the fallback, which so cannot answer a later page with its first.
        partial(continue_list, host.state) if reads else None,
        # Before the retries, which so count once.
        partial(breaker, host.state, host.breakers) if policy.breaker else None,
        partial(announce, host.require_record) if host.audits and not reads else None,
        retry,
        attempt if host.tracer.on else None,
        verify,
    ]


def admission_steps(host: Host, spec: SkillSpec) -> Steps:
    """Lists the steps that check the caller and put the arguments in their final form."""
    is_restricted = host.read_only or host.permissions is not None
    return [
        partial(authorise, host.permissions, host.read_only) if is_restricted else None,
        take_continuation if spec.effect == "read" else None,
        read_strict,
        None if spec.effect == "read" else refuse_marks,
        validate,
        partial(pin, host.context) if spec.policy.pins else None,
    ]


def bare_steps(host: Host, spec: SkillSpec) -> Steps:
    """Lists the steps for checking a skill against a made-up reply, which is sent once and taken as it is."""
    return [envelope, validate, partial(pin, host.context), confirm if spec.effect == "destructive" else None]
