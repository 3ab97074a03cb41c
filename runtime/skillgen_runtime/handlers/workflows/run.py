"""One run of a workflow. With a request id its steps are kept, so that another run goes on from where it stopped."""

import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from skillgen_runtime.common.digests import digest
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.flow import Flow, blocking
from skillgen_runtime.contract import Result, SkillSpec
from skillgen_runtime.contract.outcomes import mark_accepted
from skillgen_runtime.contract.view.masking import Masker
from skillgen_runtime.contract.view.model_view import ModelView
from skillgen_runtime.engine.call import Call
from skillgen_runtime.engine.handler import BaseHandler, Services
from skillgen_runtime.engine.host import WriteStore
from skillgen_runtime.engine.steps.identity import Identity, held_result, identity_of
from skillgen_runtime.handlers.functions.function import partly_done
from skillgen_runtime.state import replies
from skillgen_runtime.state.backend import StateError
from skillgen_runtime.state.ledger import REMEMBERED_SECONDS
from skillgen_runtime.state.store import Record

MAX_CALLS = 1000
_SIGNERS = "signers"  # a step's key has a # in it
T = TypeVar("T")
Resolve = Callable[[str], SkillSpec]


class Unbound(ABC):
    """A workflow whose skills have not been looked up, so that its effect is not known."""

    name: str

    @abstractmethod
    def bind(self, resolve: Resolve) -> SkillSpec:
        """Raises ValueError, as `resolve` does."""


class Stopped(Exception):
    def __init__(self, step: str | None, result: Result) -> None:
        self.step, self.result = step, result


@dataclass(frozen=True)
class Workflow(BaseHandler):
    """The handler of a workflow. `plan` makes the calls and returns the result, or raises Stopped."""

    skills: Sequence[str]
    plan: Callable[["Run"], Flow[Result]]
    scripted: bool = False  # its steps' arguments were checked when it was bound
    resumes = True

    def called_skills(self) -> Sequence[str]:
        return self.skills

    def run(self, call: Call, services: Services) -> Flow[Result]:
        for name in self.skills:  # so that a user who may not finish does not begin
            yield from services.authorise(call.child(name, {}, ""))
        run = Run(services.writes, call)
        if answer := (yield from run.begin()):
            return answer
        try:
            result = yield from self.plan(run)
        except Stopped as stopped:
            return run.failure(stopped.step, stopped.result)
        except Refusal as refusal:
            return run.failure(None, call.failure(refusal.code, refusal.hint))
        if run.last and run.last.meta.http_status == 202:
            mark_accepted(result, call.settings.api.language, run.last.for_model().meta.headers)
        result.meta.repeated = run.repeats
        if call.progress.lost_secrets and replies.GIVEN_ONCE not in result.meta.warnings:
            result.meta.warnings.append(replies.GIVEN_ONCE)
        return result


class Run:
    """Reads are kept as well as writes, since another answer could lead a later run to another write."""

    def __init__(self, store: WriteStore, call: Call) -> None:
        self._store, self.call, self.repeats = store, call, False
        self._journal = call.caller.request_id is not None and not call.reads
        self._steps: list[dict[str, Any]] = []
        self._wrote: list[str] = []
        self.last: Result | None = None
        self._id = ""
        self._signers: Record | None = None  # until they are on record
        self._secrets: list[str] = []

    def begin(self) -> Flow[Result | None]:
        """Claims the run. Returns its result if an unsettled write holds it back."""
        call = self.call
        if not call.reads:
            identity = yield from identity_of(self._store, call)
            if twin := (yield from _stored(lambda: self._claim(identity))):
                return (yield from held_result(self._store, call, *twin))
            parent = call.parent._replace(twin_lists=(*call.parent.twin_lists, identity.twins))
            self.call, self._secrets = call._replace(parent=parent), identity.secrets
        call.progress.sent += 1
        return None

    def _claim(self, identity: Identity) -> tuple[str, Record] | None:
        """A new run is held by a twin's unsettled step, or it would repeat the writes before that step."""
        call, state = self.call, self._store.state
        request_id = call.caller.request_id
        earlier = digest(call.skill.package, call.spec.name, call.caller.user, request_id)
        self._id = earlier if state.upgraded and state.get(_key(earlier, "")) else identity.id_for(request_id)
        call.progress.write_id = self._id
        self.repeats = self._journal and bool(state.get(_key(self._id, "")))
        if not self.repeats and (twin := identity.unsettled_twin()):
            return twin
        if not self._journal:
            return None
        asked = self._keep("", {"digest": identity.arguments, "signers": {}}) or {}
        # Credentials are on record only from the first kept step, so that a run that was not let in frees its id.
        if hint := identity.misuse(asked | (self._keep(_SIGNERS, None) or {})):
            raise Refusal("REQUEST_ID_REUSED", hint)
        self._signers = {"signers": identity.signers.sealed()} if "signers" in asked else None
        return None

    def step(
        self, step: str, key: str, skill: str, arguments: Any, goes_on: Callable[[Result], bool], **options: Any
    ) -> Flow[Result]:
        """`key` tells this call from every other of the run. A result that the run `goes_on` from is kept."""
        if len(self._steps) >= MAX_CALLS:
            raise Refusal("STEP_LIMIT", f"The workflow made {MAX_CALLS:,} calls, and was stopped.")
        entry: dict[str, Any] = {"step": step, "skill": skill}
        self._steps.append(entry)
        try:
            if kept := (yield from self._record(key, None)):
                result = yield from self._resumed(kept, key, skill, arguments, options)
            else:
                self.repeats = False
                result = yield from self.call.run_child(skill, arguments, key, **options)
        except Refusal as refusal:
            kept, result = None, self.call.failure(refusal.code, refusal.hint)
        unknown = result.error_code == "OUTCOME_UNKNOWN"
        entry |= {"status": "unknown" if unknown else result.status, "error_code": result.error_code}
        if result.status == "success" and self.call.find(skill).spec.effect != "read":
            self._wrote.append(step)
        if unknown:
            raise Stopped(step, result)
        if not kept and goes_on(result) and self._journal:
            whole = replies.as_record(result)
            own = self._masked(whole, result, skill) | {"token": uuid.uuid4().hex}
            if self._signers:
                yield from self._record(_SIGNERS, self._signers)
                self._signers = None
            first = (yield from self._record(key, own)) or own
            result = self._restored(whole if first.get("token") == own["token"] else first)
        self.last = result
        return result

    def _resumed(self, kept: Record, key: str, skill: str, arguments: Any, options: Mapping[str, Any]) -> Flow[Result]:
        """A read gives its secrets again, if the rest of its answer is what it was."""
        if kept.get("masked") and self.call.find(skill).spec.effect == "read":
            again = yield from self.call.run_child(skill, arguments, key, **options)
            whole = replies.as_record(again)
            safe = self._masked(whole, again, skill)
            if again.status == "success" and safe["result"]["data"] == kept["result"]["data"]:
                return replies.restored(whole)
        return self._restored(kept)

    def _restored(self, record: Record) -> Result:
        self.call.progress.lost_secrets |= bool(record.get("masked"))
        return replies.restored(record)

    def _masked(self, record: Record, result: Result, skill: str) -> Record:
        view = result.details.view or ModelView(self.call.find(skill).spec.policy)
        return replies.masked(record, Masker(view.policy.mask, view.policy.unmask), [*view.echoed, *self._secrets])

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
        self.call.progress.write_id = cause.meta.write_id
        return result

    def _record(self, key: str, new: Record | None) -> Flow[Record | None]:
        return (yield from _stored(lambda: self._keep(key, new))) if self._journal else None

    def _keep(self, key: str, new: Record | None) -> Record | None:
        """What is kept under this key. Of two runs at once, the first to keep a step has its way."""

        def keep(old: Record | None) -> tuple[Record | None, Record | None]:
            found = old or (new and new | {"until": time.time() + REMEMBERED_SECONDS})
            return found, found

        return self._store.state.change(_key(self._id, key), keep, essential=True)


def _key(run: str, key: str) -> str:
    return f"run:{run}:{digest(key)}"


def _stored(work: Callable[[], T]) -> Flow[T]:
    try:
        return (yield from blocking(work))
    except StateError as error:
        raise Refusal("STATE_UNAVAILABLE", f"The state store is down. {error}") from None


def as_workflow(spec: SkillSpec) -> SkillSpec:
    """Turns off a workflow's retries and breaker, since its steps have their own."""
    return replace(spec, policy=replace(spec.policy, retries=0, breaker=False))
