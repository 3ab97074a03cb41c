"""When a skill is unavailable, its fallback answers, or else a fixed message."""

from skillgen_runtime.common.flow import Flow
from skillgen_runtime.contract import Result, SkillSpec
from skillgen_runtime.engine.call import Call, Next, Progress


def fall_back(call: Call, proceed: Next) -> Flow[Result]:
    result = yield from proceed(call)
    kinds = ("unavailable", "unknown") if call.reads else ("unavailable",)
    if call.parent.is_fallback or result.meta.error_kind not in kinds or result.error_code == "AUDIT_UNAVAILABLE":
        return result
    if fallback := call.fallback:
        other = yield from _run_fallback(call, fallback)
        if other.status == "success" or other.error_code == "OUTCOME_UNKNOWN":
            other.meta.answered_by = "fallback"
            other.meta.warnings.append(
                f"{call.spec.name} gave {result.error_code}, so {call.policy.fallback} answered."
            )
            return other
        result.meta.warnings.append(f"The fallback {call.policy.fallback} gave {other.error_code}.")
    result.meta.answered_by = "message"
    return result


def _run_fallback(call: Call, spec: SkillSpec) -> Flow[Result]:
    """Takes the fallback through all the steps, with the arguments that it knows and a deadline of its own."""
    progress = call.progress
    other = call._replace(
        skill=call.skill._replace(spec=spec),
        arguments={key: value for key, value in call.arguments.items() if key in spec.input_schema["properties"]},
        unchecked=None,
        parent=call.parent._replace(is_fallback=True, span=progress.span),
        progress=Progress(write_id=progress.write_id, echoed=progress.echoed),
    )
    progress.sent += 1  # in case it is interrupted
    result = yield from call.scope.run(other)
    progress.sent += other.progress.sent - 1
    return result
