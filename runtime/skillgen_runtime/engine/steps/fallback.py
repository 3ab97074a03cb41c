"""Three levels answer in turn: the skill, its fallback, and a fixed message."""

from dataclasses import replace

from skillgen_runtime.common.flow import Flow
from skillgen_runtime.contract.result import Result
from skillgen_runtime.engine.call import Call, Next, run


def fall_back(call: Call, proceed: Next) -> Flow[Result]:
    result = yield from proceed()
    kinds = ("unavailable", "unknown") if call.reads else ("unavailable",)
    if call.standing_in or result.meta.error_kind not in kinds or result.error_code == "AUDIT_UNAVAILABLE":
        return result
    if call.policy.fallback:
        other = yield from _stand_in(call, call.policy.fallback)
        if other.status == "success" or other.error_code == "OUTCOME_UNKNOWN":
            other.meta.answered_by = "fallback"
            other.meta.warnings.append(
                f"{call.spec.name} gave {result.error_code}, so {call.policy.fallback} answered."
            )
            return other
        result.meta.warnings.append(f"The fallback {call.policy.fallback} gave {other.error_code}.")
    result.meta.answered_by = "message"
    return result


def _stand_in(call: Call, name: str) -> Flow[Result]:
    """The fallback takes the whole path, with those of the arguments that it knows and a deadline of its own."""
    spec = call.sibling(name)
    arguments = {key: value for key, value in call.arguments.items() if key in spec.input_schema["properties"]}
    other = replace(call, spec=spec, arguments=arguments, standing_in=True, admitted=False, sent=0)
    other.start_clock()
    call.sent += 1
    result = yield from run(other)
    call.sent += other.sent - 1
    return result
