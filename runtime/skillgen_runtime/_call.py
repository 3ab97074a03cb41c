"""The one call path.

A step is a generator: it yields the requests that it wants sent, is handed each reply (or thrown the transport's
error), and returns the result. It yields Work to have a function of the host's run. No step does I/O, so each is
written once for `call` and `acall`. A new policy is one more entry in STEPS.
"""

import uuid
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import httpx2

from skillgen_runtime._outcomes import Refusal, failure
from skillgen_runtime._result import Result
from skillgen_runtime._settings import Settings
from skillgen_runtime._spec import SkillSpec
from skillgen_runtime._work import Work

T = TypeVar("T")
Flow = Generator[httpx2.Request | Work, httpx2.Response, T]


@dataclass(kw_only=True)
class Call:
    spec: SkillSpec
    settings: Settings
    arguments: Any
    confirmed: bool
    request_id: str | None
    user: str | None
    trace_id: str | None

    @property
    def reads(self) -> bool:
        return self.spec.effect == "read"


Next = Callable[[], Flow[Result]]
Step = Callable[[Call, Next], Flow[Result]]


def envelope(call: Call, proceed: Next) -> Flow[Result]:
    try:
        result = yield from proceed()
    except Refusal as refusal:
        result = failure(refusal.code, call.settings.api.language, refusal.hint)
    result.user_message = call.spec.user_messages.get(result.error_code or "success", result.user_message)
    result.meta.trace_id = call.trace_id or uuid.uuid4().hex
    result._output = call.spec.output
    if call.request_id is not None and not call.reads:
        result.meta.warnings.append("request_id does not stop a repeated write in this version.")
    return result


def validate(call: Call, proceed: Next) -> Flow[Result]:
    call.arguments = call.spec._admit(call.arguments)
    return (yield from proceed())


def confirm(call: Call, proceed: Next) -> Flow[Result]:
    if call.spec.effect == "destructive" and call.confirmed is not True:
        hint = f"{call.spec.name} is destructive and nothing was sent. Ask the user; only the host can confirm a call."
        raise Refusal("CONFIRMATION_REQUIRED", hint)
    return (yield from proceed())


STEPS: Sequence[Step] = (envelope, validate, confirm)


def run(call: Call, steps: Sequence[Step] = STEPS) -> Flow[Result]:
    return steps[0](call, lambda: run(call, steps[1:])) if steps else call.spec.handler.run(call)
