"""A function as a skill's handler."""

import logging
import traceback
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from pydantic import BaseModel, RootModel

from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.flow import Flow, Invoke
from skillgen_runtime.common.redaction import redact
from skillgen_runtime.contract import Result, SkillSpec, success
from skillgen_runtime.contract.outcomes import mark_accepted
from skillgen_runtime.engine.call import Call
from skillgen_runtime.engine.handler import BaseHandler, Services
from skillgen_runtime.handlers.functions.context import SkillContext, SkillError
from skillgen_runtime.language import Language

_PARTLY = {
    "en": "Only part of that was done.",
    "zh": "这项操作只完成了一部分。",
    "ja": "処理は一部のみ完了しました。",
}


class IsolatedInput(RootModel[Any]):
    """An isolated skill's input. Its process gets what was given, since a model's dump need not read back the same."""

    _given: Any = None

    @classmethod
    def of(cls, typed: BaseModel, given: Any) -> Self:
        made = cls(typed)
        made._given = given
        return made

    @property
    def given(self) -> Any:
        return self._given


@dataclass(frozen=True)
class Function(BaseHandler):
    """Runs a hand-written function. With `megabytes`, it does so in a process of its own."""

    function: Callable[..., Any]
    takes_context: bool = False
    settings: Sequence[str] = ()
    megabytes: int | None = None

    def setting_names(self) -> Sequence[str]:
        return self.settings

    def run(self, call: Call, services: Services) -> Flow[Result]:
        made: list[tuple[str, Result]] = []
        values = (yield from services.context_of(call)) if self.takes_context else {}
        context = self._context(call, services, values, made)
        if self.megabytes:
            from skillgen_runtime.handlers.functions.isolation import run_isolated

            work = Invoke(partial(run_isolated, self.function, call), context)
        else:
            work = self.work(call.arguments, context)
        call.progress.sent += 1
        yield work
        secrets = call.progress.echoed[:] = list(context.settings.values())
        result = outcome(work, call.spec, call.settings.api.language)
        accepted = made and made[-1][1].meta.http_status == 202
        if accepted and result.status == "success" and not isinstance(work.value, Result):
            mark_accepted(result, call.settings.api.language, made[-1][1].for_model().meta.headers)
        result.hint, result.user_message = redact([result.hint, result.user_message], secrets)
        wrote = [name for name, one in made if one.status == "success" and call.find(name).spec.effect != "read"]
        if wrote and result.status != "success":
            changed = f"These calls made their change: {', '.join(dict.fromkeys(wrote))}."
            result.hint = f"{result.hint or ''} {changed}".strip()
            partly_done(result, call)
        return result

    def work(self, given: Any, context: SkillContext) -> Invoke:
        given = given.root if isinstance(given, IsolatedInput) else given
        if not self.takes_context:
            return Invoke(self.function, given)
        return Invoke(partial(self.function, given), context)

    def _context(
        self, call: Call, services: Services, values: dict[str, Any], made: list[tuple[str, Result]]
    ) -> SkillContext:
        known = {**call.settings.environ, **services.writes.host_settings}
        counts = Counter[str]()
        if lacking := [name for name in self.settings if not known.get(name)]:
            raise Refusal("NOT_CONFIGURED", f"{call.spec.name} needs the setting {lacking[0]}. Nothing was done.")

        def flow(name: str, arguments: Any) -> Flow[Result]:
            key = name
            with suppress(Refusal):  # `run_child` tells of it
                key = call.find(str(name)).spec.stable_id
            counts[key] += 1
            result = yield from call.run_child(name, arguments, f"{key}#{counts[key]}")
            made.append((name, result))
            return result

        return SkillContext(
            user=call.caller.user,
            values=values,
            settings={name: known[name] for name in self.settings},
            _hosts=call.spec.hosts,
            _timeout=call.timeout,
            _call=lambda name, arguments: services.transport.drive(flow(name, arguments)),
            _acall=lambda name, arguments: services.transport.adrive(flow(name, arguments)),
        )


def partly_done(result: Result, call: Call) -> None:
    """A failure after a write. Only a request id keeps another run from making that write again."""
    if call.caller.request_id is None:
        result.hint = f"{result.hint} Another run would make it again."
        if result.status == "retryable":  # its message asks for another try
            result.status, result.user_message = "failed", ""
    partly = _PARTLY[call.settings.api.language]
    if partly not in result.user_message and result.error_code != "OUTCOME_UNKNOWN":
        result.user_message = f"{result.user_message} {partly}".strip()


def outcome(work: Invoke, spec: SkillSpec, language: Language) -> Result:
    """Returns the result of a function that has run, or raises a Refusal."""
    if isinstance(work.error, SkillError):
        return work.error.result()
    if isinstance(work.error, Refusal):
        raise work.error if spec.effect == "read" else unsure(work.error.hint)
    if work.error is not None:
        raise broken(spec, f"raised {type(work.error).__name__}", work.error, ran=True)
    if isinstance(work.value, Result):
        own = work.value.meta.model_copy(deep=True, update={"repeated": False, "answered_by": "skill"})
        return work.value.model_copy(update={"meta": own})
    return as_success(work.value, spec, language)


def as_success(value: Any, spec: SkillSpec, language: Language) -> Result:
    try:
        output = spec.output_model.model_validate(value)
        data = output.model_dump(mode="json", by_alias=True)
    except Exception as error:  # noqa: BLE001 - the model's validators and serialisers are the host's code
        raise broken(spec, f"returned no {spec.output_model.__name__}", error, ran=True) from None
    result = success(data, language, reads=spec.effect == "read")
    result.details.parse_from = output
    return result


def broken(spec: SkillSpec, what: str, error: Exception | None, *, ran: bool) -> Refusal:
    """Makes the Refusal for a faulty handler. The exception's text may hold a secret, so it is left out."""
    hint = f"The handler of {spec.name} {what}."
    log_traceback(hint, error)
    return unsure(hint) if ran and spec.effect != "read" else Refusal("HANDLER_FAILED", hint)


def log_traceback(message: str, error: BaseException | None) -> None:
    """Logs where an exception was raised, without its text."""
    frames = traceback.format_tb(error.__traceback__) if error else []
    logging.getLogger("skillgen").debug("%s\n%s", message, "".join(frames))


def unsure(hint: str) -> Refusal:
    return Refusal("OUTCOME_UNKNOWN", f"{hint} The change may have happened. Do not repeat it unchecked.")
