"""A reply with a good status may still report a failure, or lack what the user's rules ask for."""

from skillgen_runtime._call import Call, Next
from skillgen_runtime._fields import verdicts
from skillgen_runtime._http import errors
from skillgen_runtime._result import Result
from skillgen_runtime._view.masking import without
from skillgen_runtime._work import Flow


def verify(call: Call, proceed: Next) -> Flow[Result]:
    result = yield from proceed()
    policy, data, status = call.policy, result.data, result.meta.http_status
    if result.status != "success":
        return result
    if policy.fails_when and any(any(verdicts(data, path, condition)) for path, condition in policy.fails_when.items()):
        return errors.reported(call, without(data, call.echoed), status)
    if policy.fails_when and data is None and result.meta.warnings and not call.reads:
        return call.in_doubt("The reply could not be read, and this API reports failures in it.", http_status=status)
    if broken := [path for path, condition in policy.checks.items() if not all(verdicts(data, path, condition))]:
        cause = f"The reply fails the check on {', '.join(path.strip('.') or 'its content' for path in broken)}."
        return (
            call.failure("CHECK_FAILED", cause, http_status=status)
            if call.reads
            else call.in_doubt(cause, http_status=status)
        )
    if isinstance(data, dict) and not policy.fails_when:
        for key in ("ok", "success"):
            if data.get(key) is False:
                result.meta.warnings.append(f"The reply has {key}: false. It may report a failure, despite its status.")
    return result
