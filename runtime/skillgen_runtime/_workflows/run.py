"""One run of a workflow. With a request id its steps are kept, so that another run goes on from where it stopped."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args

from skillgen_runtime._call import Call, Next
from skillgen_runtime._custom.function import partly_done
from skillgen_runtime._outcomes import Refusal, success
from skillgen_runtime._result import Result
from skillgen_runtime._spec import Effect, SkillSpec
from skillgen_runtime._state.ledger import REMEMBERED_SECONDS, stored
from skillgen_runtime._state.state import Record, StateError, digest
from skillgen_runtime._steps.admitting import authorise
from skillgen_runtime._work import Flow

MOST_CALLS = 1000
Resolve = Callable[[str], SkillSpec]


class Unbound(ABC):
    """A workflow that has not yet met its skills, so that its effect is not known."""

    name: str

    @abstractmethod
    def bind(self, resolve: Resolve) -> SkillSpec:
        """Raises ValueError, as `resolve` does."""


def highest(specs: Iterable[SkillSpec]) -> Effect:
    return max((spec.effect for spec in specs), key=get_args(Effect).index)


class Stopped(Exception):
    def __init__(self, step: str | None, result: Result) -> None:
        self.step, self.result = step, result


@dataclass(frozen=True)
class Workflow:
    """The handler. `plan` makes the calls and returns the result, or raises Stopped."""

    skills: Sequence[str]
    plan: Callable[["Run"], Flow[Result]]
    scripted: bool = False  # its steps' arguments were checked when it was bound
    resumes = True

    def run(self, call: Call) -> Flow[Result]:
        for name in self.skills:  # so that a user who may not finish does not begin
            if (asked := (yield from call.child(name, {}, "", steps=(authorise, _passes)))).status != "success":
                return asked
        run = Run(call)
        yield from run.begin()
        try:
            result = yield from self.plan(run)
        except Stopped as stopped:
            return run.failure(stopped.step, stopped.result)
        except Refusal as refusal:
            return run.failure(None, call.failure(refusal.code, refusal.hint))
        result.meta.repeated = run.repeats
        return result


def _passes(call: Call, _: Next) -> Flow[Result]:
    yield from ()
    return success(None, "en", reads=True)


class Run:
    """Reads are kept as well as writes, since another answer could lead a later run to another write."""

    def __init__(self, call: Call) -> None:
        self.call, self.repeats = call, False
        self._journal = call.request_id is not None and not call.reads
        self._steps: list[dict[str, Any]] = []
        self._wrote: list[str] = []
        self._id = call.write_id = digest(call.package, call.spec.name, call.user, call.request_id)

    def begin(self) -> Flow[None]:
        asked = {"digest": digest(self.call.arguments_as_json)}
        self.repeats = bool((yield from self._record("", None)))
        if ((yield from self._record("", asked)) or asked)["digest"] != asked["digest"]:
            raise Refusal("REQUEST_ID_REUSED", "This request_id was used with other arguments. Nothing was sent.")
        self.call.sent += 1

    def step(
        self, step: str, key: str, skill: str, arguments: Any, goes_on: Callable[[Result], bool], **options: Any
    ) -> Flow[Result]:
        """`key` tells this call from every other of the run. A result that the run `goes_on` from is kept."""
        if len(self._steps) >= MOST_CALLS:
            raise Refusal("STEP_LIMIT", f"The workflow made {MOST_CALLS:,} calls, and was stopped.")
        entry: dict[str, Any] = {"step": step, "skill": skill}
        self._steps.append(entry)
        try:
            if kept := (yield from self._record(key, None)):
                result = _restored(kept)
            else:
                self.repeats = False
                result = yield from self.call.child(skill, arguments, key, **options)
        except Refusal as refusal:
            kept, result = None, self.call.failure(refusal.code, refusal.hint)
        unknown = result.error_code == "OUTCOME_UNKNOWN"
        entry |= {"status": "unknown" if unknown else result.status, "error_code": result.error_code}
        if result.status == "success" and self.call.find(skill).spec.effect != "read":
            self._wrote.append(step)
        if unknown:
            raise Stopped(step, result)
        if not kept and goes_on(result) and self._journal:
            own = {"result": stored(result, result._view.echoed if result._view else ()), "headers": result._headers}
            result = _restored((yield from self._record(key, own)) or own)
        return result

    def skip(self, step: str, skill: str) -> None:
        self._steps.append({"step": step, "skill": skill, "status": "skipped", "error_code": None})

    def failure(self, step: str | None, cause: Result) -> Result:
        changed = ", ".join(dict.fromkeys(self._wrote))
        happened = f"These steps made their change: {changed}." if changed else "No other step changed anything."
        hint = " ".join(filter(None, (step and f"The workflow stopped at the step {step}.", cause.hint, happened)))
        meta = cause.meta.model_copy(deep=True, update={"next_page": None, "repeated": False, "answered_by": "skill"})
        result = cause.model_copy(update={"data": {"steps": self._steps}, "hint": hint, "meta": meta})
        if changed:
            partly_done(result, self.call)
        self.call.write_id = cause.meta.write_id
        return result

    def _record(self, key: str, new: Record | None) -> Flow[Record | None]:
        """What is kept under this key. Of two runs at once, the first to keep a step has its way."""

        def keep(old: Record | None) -> tuple[Record | None, Record | None]:
            found = old or (new and new | {"until": time.time() + REMEMBERED_SECONDS})
            return found, found

        if not self._journal:
            return None
        try:
            return (yield from self.call.host.state.changing(f"run:{self._id}:{digest(key)}", keep, essential=True))
        except StateError as error:
            raise Refusal("STATE_UNAVAILABLE", f"The state store is down. {error}") from None


def _restored(record: Record) -> Result:
    result = Result.model_validate(record["result"])
    result._headers = record["headers"]
    return result


def as_workflow(spec: SkillSpec) -> SkillSpec:
    """Its steps have their own retries and breakers."""
    return replace(spec, policy=replace(spec.policy, retries=0, breaker=False))
