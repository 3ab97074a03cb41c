"""A reply with a good status may still report a failure, or lack what the user's rules ask for."""

from typing import Any

from skillgen_runtime.common.flow import Flow
from skillgen_runtime.contract.failure_signs import reports_failure
from skillgen_runtime.contract.result import Result
from skillgen_runtime.contract.view.masking import Masker, hidden, without
from skillgen_runtime.engine.call import Call, Next
from skillgen_runtime.handlers.http import errors
from skillgen_runtime.handlers.http.auth import Signer
from skillgen_runtime.schema.paths import values_at, verdicts


def verify(call: Call, proceed: Next) -> Flow[Result]:
    result = yield from proceed()
    policy, data, status = call.policy, result.data, result.meta.http_status
    if result.status != "success":
        return result
    if _has_failed(call, data):
        failure = _reported(call, data, status)
        failure.meta.headers = result.meta.headers
        return failure
    if policy.mask:
        _note_secrets(call, data)
    if policy.fails_when and data is None and result.meta.warnings and not call.reads:
        return call.in_doubt("The reply could not be read, and this API reports failures in it.", http_status=status)
    if broken := [path for path, condition in policy.checks.items() if not all(verdicts(data, path, condition))]:
        cause = f"The reply fails the check on {', '.join(path.strip('.') or 'its content' for path in broken)}."
        return (
            call.failure("CHECK_FAILED", cause, http_status=status)
            if call.reads
            else call.in_doubt(cause, http_status=status)
        )
    if isinstance(data, dict) and not (policy.fails_when or policy.trusts_status):
        for key in ("ok", "success"):
            if data.get(key) is False:
                result.meta.warnings.append(f"The reply has {key}: false. It may report a failure, despite its status.")
    return result


def _has_failed(call: Call, data: Any) -> bool:
    if call.policy.trusts_status:
        return False
    if signs := call.policy.fails_when:
        return any(any(verdicts(data, path, condition)) for path, condition in signs.items())
    return call.exchange is not None and reports_failure(data, call.spec.name)


def _reported(call: Call, data: Any, status: int | None) -> Result:
    given = hidden(call.arguments, Masker(call.policy.mask, call.policy.unmask).mask(call.arguments))
    result = errors.reported(call, without(data, [*call.echoed, *given]), status)
    if result.error_code == "UNAUTHENTICATED" and call.exchange:
        result.hint = f"{result.hint} {Signer(getattr(call.spec.handler, 'auth', None), call, '').advice()}"
    return result


def _note_secrets(call: Call, data: Any) -> None:
    """The texts at the mask's paths have no name of their own, so they are masked by value, as a credential is."""
    for path in call.policy.mask:
        if path.startswith("."):
            for found in values_at(data, path):
                texts = found if isinstance(found, list) else [found]
                call.echoed.extend(text.strip() for text in texts if isinstance(text, str))
