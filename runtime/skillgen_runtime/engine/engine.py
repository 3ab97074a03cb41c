"""The engine's entry point."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.flow import Flow
from skillgen_runtime.contract import Result, SkillSpec
from skillgen_runtime.engine.call import Call, Caller, CallStep, LoadedSkill, Next, Progress, Scope, SkillFinder
from skillgen_runtime.engine.handler import Services, handler_of
from skillgen_runtime.engine.host import Host
from skillgen_runtime.engine.pipeline import Steps, admission_steps, all_steps, bare_steps
from skillgen_runtime.engine.steps.admission import check_permission, context_of, identify
from skillgen_runtime.engine.steps.once import Twin, unsettled_twin
from skillgen_runtime.engine.transport.blocking import Transport

if TYPE_CHECKING:
    from skillgen_runtime.engine.steps.identity import Identity


class Engine:
    """Turns a call of a skill into a flow, which the transport drives. `steps` lists a skill's steps."""

    def __init__(
        self,
        host: Host | None = None,
        transport: Transport | None = None,
        steps: Callable[[Host, SkillSpec], Steps] = all_steps,
    ) -> None:
        self.host = host = host or Host()
        self.transport, self._steps = transport or Transport(), steps
        self._chains: dict[tuple[SkillSpec, bool, bool], Next] = {}
        self._services = Services(
            transport=self.transport,
            writes=host.writes,
            context_of=partial(context_of, host.context),
            authorise=partial(check_permission, host.permissions, host.read_only),
        )

    @classmethod
    def bare(cls, transport: Transport) -> Self:
        """Makes an engine that sends a call once and takes the reply as it is, for checking a skill against a mock."""
        return cls(None, transport, bare_steps)

    def call(
        self, skill: LoadedSkill, arguments: Any, caller: Caller, finder: SkillFinder, progress: Progress | None = None
    ) -> Flow[Result]:
        """A caller that gives a `progress` can tell whether anything was sent, even if the call is interrupted."""
        scope = Scope(finder, self._run, self.host.timeout)
        return self._run(Call(skill, {} if arguments is None else arguments, caller, scope, progress or Progress()))

    def find_twin(self, skill: LoadedSkill, arguments: Any, caller: Caller, finder: SkillFinder) -> Flow[Twin | None]:
        """Finds the unsettled write that would hold this call back. It sends, claims and records nothing."""
        found: Twin | None = None

        def look(call: Call, _: Next) -> Flow[Result]:
            nonlocal found
            found = None if call.reads else (yield from unsettled_twin(self.host.writes, call))
            return call.failure("CONFIRMATION_REQUIRED")

        yield from self._admitting(look).call(skill, arguments, caller, finder)
        return found

    def identify(
        self, skill: LoadedSkill, arguments: Any, caller: Caller, finder: SkillFinder
    ) -> Flow["Identity | Result"]:
        """Finds what tells this call from others, or why it is refused. It sends, claims and records nothing."""
        from skillgen_runtime.engine.steps.identity import identity_of

        found: Identity | None = None

        def look(call: Call, _: Next) -> Flow[Result]:
            nonlocal found
            found = yield from identity_of(self.host.writes, call)
            return call.failure("CONFIRMATION_REQUIRED")

        refused = yield from self._admitting(look).call(skill, arguments, caller, finder)
        return found or refused

    def _admitting(self, last: CallStep) -> "Engine":
        """Makes an engine that checks the caller and the arguments, and ends with `last`."""
        return Engine(self.host, self.transport, lambda host, spec: [*admission_steps(host, spec), identify, last])

    def _run(self, call: Call) -> Flow[Result]:
        # Logging and OpenTelemetry may be set up after the first call, so they are part of the key.
        key = call.spec, self.host.audits, self.host.tracer.on
        if key not in self._chains:
            self._chains[key] = self._chain(call.spec)
        call.start_clock()
        try:
            return (yield from self._chains[key](call))
        finally:
            call.progress.latest = None  # the cycle would keep the reply in memory until the next collection

    def _chain(self, spec: SkillSpec) -> Next:
        """Links a skill's steps, so that each one's `proceed` is the rest of them and then the handler."""
        proceed: Next = partial(_take_step, handler_of(spec).run, self._services)
        for step in filter(None, reversed(self._steps(self.host, spec))):
            proceed = partial(_take_step, step, proceed)
        return proceed


def _take_step(step: CallStep | Callable[[Call, Services], Flow[Result]], given: Any, call: Call) -> Flow[Result]:
    """Runs a step or a handler. The step before it gets a Refusal as a result."""
    call.progress.latest = call
    try:
        return (yield from step(call, given))
    except Refusal as refusal:
        return call.failure(refusal.code, refusal.hint)
