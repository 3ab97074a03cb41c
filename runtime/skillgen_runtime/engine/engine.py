"""The engine's entry point."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol, Self

from skillgen_runtime.common.flow import Flow
from skillgen_runtime.contract.result import Result
from skillgen_runtime.engine.call import Call, CallStep, LoadedSkill, Next, run
from skillgen_runtime.engine.host import Host
from skillgen_runtime.engine.pipeline import BARE, STEPS
from skillgen_runtime.engine.settings import Settings
from skillgen_runtime.engine.steps.admission import confirm
from skillgen_runtime.engine.steps.once import once, unsettled_twin
from skillgen_runtime.engine.steps.reporting import report
from skillgen_runtime.engine.steps.tracing import observe
from skillgen_runtime.engine.transport.blocking import Transport

__all__ = ["Caller", "Engine", "LoadedSkill", "SkillFinder", "Twin"]


class Caller(NamedTuple):
    """What the host says about a call. None of it comes from a model."""

    trace_id: str
    confirmed: bool = False
    request_id: str | None = None
    user: str | None = None
    context: Mapping[str, Any] | None = None
    strict: bool = False
    by_model: bool = False


class SkillFinder(Protocol):
    """Finds the other skills that a call may need."""

    def find(self, name: str, within: str = "") -> LoadedSkill: ...

    def settings_by_package(self) -> Mapping[str, Settings]: ...


class Twin(NamedTuple):
    """An unsettled write. `token` tells one try from a later one under the same `write_id`."""

    write_id: str
    token: str
    since: float


class Engine:
    """Turns a call of a skill into a flow, which the transport drives."""

    def __init__(
        self, host: Host | None = None, transport: Transport | None = None, steps: Sequence[CallStep] = STEPS
    ) -> None:
        self.host, self.transport, self._steps = host or Host(), transport or Transport(), steps

    @classmethod
    def bare(cls, transport: Transport) -> Self:
        """An engine that sends a call once and takes the reply as it is, for checking a skill against a mock."""
        return cls(None, transport, BARE)

    def call(self, skill: LoadedSkill, arguments: Any, caller: Caller, finder: SkillFinder) -> Flow[Result]:
        call = Call(
            **skill._asdict(),
            **caller._asdict(),
            host=self.host,
            steps=self._steps,
            arguments={} if arguments is None else arguments,
            finder=finder.find,
            packages=finder.settings_by_package(),  # type: ignore[arg-type]
            transport=self.transport,
        )
        call.start_clock()
        return run(call)

    def find_twin(self, skill: LoadedSkill, arguments: Any, caller: Caller, finder: SkillFinder) -> Flow[Twin | None]:
        """Finds the unsettled write that would hold this call back. It sends, claims and records nothing."""
        found: list[Twin] = []

        def look(call: Call, _: Next) -> Flow[Result]:
            if twin := (yield from unsettled_twin(call)):
                found.append(Twin(twin[0], twin[1]["token"], twin[1]["since"]))
            return call.failure("CONFIRMATION_REQUIRED")

        steps = [step for step in STEPS[: STEPS.index(once)] if step not in (observe, report, confirm)]
        yield from Engine(self.host, self.transport, [*steps, look]).call(skill, arguments, caller, finder)
        return found[0] if found else None
