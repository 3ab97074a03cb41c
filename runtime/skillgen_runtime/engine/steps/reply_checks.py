"""A reply with a good status may still report a failure, or lack what the user's rules ask for."""

from typing import Any

from skillgen_runtime.common.flow import Flow
from skillgen_runtime.common.redaction import redact
from skillgen_runtime.contract import Result
from skillgen_runtime.contract.failure_signs import verdict_of
from skillgen_runtime.engine import api_errors
from skillgen_runtime.engine.call import Call, Next
from skillgen_runtime.engine.handler import handler_of
from skillgen_runtime.schema import values_at
from skillgen_runtime.schema.paths import check_each


def verify(call: Call, proceed: Next) -> Flow[Result]:
    result = yield from proceed(call)
    policy, data, status = call.policy, result.data, result.meta.http_status
    if result.status != "success":
        return result
    verdict = verdict_of(data, policy, call.spec.name, reads=call.reads, guess=call.exchange is not None)
    if verdict == "failure":
        failure = _reported(call, data, status)
        failure.meta.headers = result.meta.headers
        return failure
    if policy.mask:
        _note_secrets(call, data)
    if verdict == "unknown":
        doubt = call.in_doubt("The reply may report a failure, or a change that was made.", http_status=status)
        doubt.data = data
        return doubt
    has_signs = policy.fails_when or policy.may_fail_when
    if has_signs and data is None and result.meta.warnings and not call.reads:
        return call.in_doubt("The reply could not be read, and this API reports failures in it.", http_status=status)
    if broken := [path for path, condition in policy.checks.items() if not all(check_each(data, path, condition))]:
        cause = f"The reply fails the check on {', '.join(path.strip('.') or 'its content' for path in broken)}."
        if call.reads:
            return call.failure("CHECK_FAILED", cause, http_status=status)
        return call.in_doubt(cause, http_status=status)
    if isinstance(data, dict) and not (has_signs or policy.trusts_status):
        for key in ("ok", "success"):
            if data.get(key) is False:
                result.meta.warnings.append(f"The reply has {key}: false. It may report a failure, despite its status.")
    return result


def _reported(call: Call, data: Any, status: int | None) -> Result:
    result = api_errors.reported(call, redact(data, [*call.progress.echoed, *call.secret_arguments]), status)
    if result.error_code == "UNAUTHENTICATED" and call.exchange:
        result.hint = f"{result.hint} {handler_of(call.spec).credential_advice(call)}"
    return result


def _note_secrets(call: Call, data: Any) -> None:
    """The texts at the mask's paths have no name of their own, so they are masked by value, as a credential is."""
    for path in call.policy.mask:
        if path.startswith("."):
            for found in values_at(data, path):
                texts = found if isinstance(found, list) else [found]
                call.progress.echoed.extend(text.strip() for text in texts if isinstance(text, str))
