"""A call on its way along the one call path.

A step is a generator: it yields what it wants done (a request sent, a function run, a pause), and returns the result.
No step does I/O, so each is written once for `call` and `acall`. `_steps` lists them.
"""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import httpx2
from pydantic_core import to_json

from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.flow import Flow, Send
from skillgen_runtime.contract.outcomes import failure
from skillgen_runtime.contract.policy import CallPolicy
from skillgen_runtime.contract.result import Result
from skillgen_runtime.contract.spec import SkillSpec
from skillgen_runtime.contract.view.masking import MASK
from skillgen_runtime.contract.view.model_view import for_records
from skillgen_runtime.engine.host import Host
from skillgen_runtime.engine.settings import Settings
from skillgen_runtime.engine.transport.blocking import Transport
from skillgen_runtime.schema.validator import plain
from skillgen_runtime.state.replies import GIVEN_ONCE
from skillgen_runtime.tracing.tracer import Span

if TYPE_CHECKING:
    from skillgen_runtime.client.package import Package
    from skillgen_runtime.contract.continuation import Sequel
    from skillgen_runtime.handlers.http.request import UnsignedRequest

_MAX_DEPTH = 8
_EFFECTS = ("read", "write", "destructive")


class LoadedSkill(NamedTuple):
    spec: SkillSpec
    package: str
    settings: Settings


class Exchanged(NamedTuple):
    """For the trace: a call's last request before it was signed, what came of it, and the credentials to keep out."""

    draft: "UnsignedRequest"
    response: httpx2.Response | Exception | None
    secrets: Collection[str]


@dataclass(kw_only=True)
class Call:
    """`finder` takes a skill's name and the package to look in first. The fields after `depth` are the steps' own."""

    spec: SkillSpec
    package: str
    settings: Settings
    host: Host
    steps: Sequence["CallStep"]
    arguments: Any
    confirmed: bool
    request_id: str | None
    user: str | None
    trace_id: str
    context: Mapping[str, Any] | None
    finder: Callable[[str, str], LoadedSkill]
    transport: Transport
    packages: Mapping["Package", Settings]
    strict: bool = False
    by_model: bool = False
    time_limit: float | None = None
    wanted_headers: Sequence[str] = ()
    step: str | None = None  # its place in the skill that is calling it
    span: Span | None = None  # that skill's, until this call has its own
    within: Sequence[str] = ()  # the lists of twins of the workflows that it is a step of
    depth: int = 0  # how many skills are calling this one

    standing_in: bool = False  # this is another skill's fallback
    admitted: bool = False  # `arguments` have passed the gate
    deadline: float = 0
    key: str | None = None  # the idempotency key
    write_id: str | None = None
    continuation: str | None = None  # where the next page is, when no argument reaches it
    sequel: "Sequel | None" = field(default=None, repr=False)  # what the reply says of its next page
    lost_secrets: bool = False  # a skill that it called was answered from the state, with masks for secrets
    sent: int = 0  # how many times the work may have begun
    echoed: list[str] = field(default_factory=list, repr=False)  # credentials that the reply holds
    attempts: list[dict[str, Any]] = field(default_factory=list)
    exchange: Exchanged | None = field(default=None, repr=False)

    @property
    def reads(self) -> bool:
        return self.spec.effect == "read"

    @property
    def policy(self) -> CallPolicy:
        return self.spec.policy

    @property
    def timeout(self) -> float:
        return self.time_limit or self.policy.timeout or self.host.timeout

    @property
    def time_left(self) -> float:
        return self.deadline - time.monotonic()

    @property
    def recordable_arguments(self) -> Any:
        """Arguments that the gate has not passed may be anything, so only their names are kept."""
        if self.admitted:
            return for_records(self.arguments_as_json, self.policy, self.settings.secrets())
        known = self.spec.input_schema.get("properties", {})
        return {name: None for name in known if isinstance(self.arguments, Mapping) and name in self.arguments}

    @property
    def arguments_as_json(self) -> Any:
        given = self.arguments
        return plain(given) if isinstance(given, dict) else given.model_dump(mode="json", by_alias=True, fallback=str)

    @property
    def resumes(self) -> bool:
        """Whether this is a workflow, whose steps each answer for their own writes."""
        return getattr(self.spec.handler, "resumes", False)

    def find(self, name: str) -> LoadedSkill:
        return self.finder(name, self.package)

    def sibling(self, name: str) -> SkillSpec:
        return self.find(name).spec

    def child(self, name: str, arguments: Any, key: str, credentials: Any = None, **options: Any) -> Flow[Result]:
        """Another skill's call on this one's behalf. Its request id follows from this one's and the `key`."""
        try:
            spec, package, settings = self.find(str(name))
        except Refusal as refusal:
            return self.failure(refusal.code, refusal.hint)
        if _EFFECTS.index(spec.effect) > _EFFECTS.index(self.spec.effect):
            return self.failure(
                "FORBIDDEN", f"{self.spec.name} is a {self.spec.effect}, so it may not call {spec.name}."
            )
        if self.depth >= _MAX_DEPTH:
            return self.failure("STEP_LIMIT", f"Skills may call one another {_MAX_DEPTH} deep at most.")
        if self.lost_secrets and MASK.encode() in to_json([arguments, credentials], fallback=str, bytes_mode="base64"):
            hint = f"{spec.name} needs a secret that an earlier run was given only once, so it was not sent."
            return self.failure("CHECK_FAILED", f"{hint} Make the remaining calls one by one.")
        shared = ("host", "steps", "confirmed", "user", "trace_id", "context", "finder", "transport", "span")
        child = Call(
            spec=spec,
            package=package,
            settings=replace(settings, credentials=credentials, per_user=True) if credentials else settings,
            arguments=arguments,
            request_id=self.request_id and f"{self.request_id}/{self.spec.name}/{key}",
            step=key[:100],
            depth=self.depth + 1,
            packages=self.packages,
            within=self.within,
            **{name: getattr(self, name) for name in shared} | options,
        )
        child.start_clock()
        result = yield from run(child)
        self.lost_secrets |= GIVEN_ONCE in result.meta.warnings
        return result

    def start_clock(self) -> None:
        self.deadline = time.monotonic() + self.timeout

    def send(self, request: httpx2.Request) -> Flow[httpx2.Response]:
        response: httpx2.Response = yield Send(request, self.deadline, self.policy.max_bytes, self.settings.http_client)
        return response

    def failure(self, code: str, hint: str | None = None, **meta: Any) -> Result:
        return failure(code, self.settings.api.language, hint, **meta)

    def in_doubt(self, cause: str, **meta: Any) -> Result:
        """The result of a write that may have happened."""
        return self.failure("OUTCOME_UNKNOWN", f"{cause} {self.how_to_settle}".strip(), **meta)

    @property
    def how_to_settle(self) -> str:
        readers = " or ".join(self.policy.settled_by) or "a read skill"
        return f"The change may have happened. Do not repeat it; check with {readers} first."


Next = Callable[[], Flow[Result]]
CallStep = Callable[[Call, Next], Flow[Result]]


_NEEDED: dict[CallStep, Callable[[Call], object]] = {}


def only_if(needed: Callable[[Call], object]) -> Callable[[CallStep], CallStep]:
    """A step that most calls have no use for is passed over, which costs less than passing through it."""

    def mark(step: CallStep) -> CallStep:
        _NEEDED[step] = needed
        return step

    return mark


def run(call: Call, start: int = 0) -> Flow[Result]:
    """A step may raise a Refusal, and the step before it gets that as a result."""
    try:
        for step in call.steps[start:]:
            start += 1
            if step not in _NEEDED or _NEEDED[step](call):
                return (yield from step(call, partial(run, call, start)))
        return (yield from call.spec.handler.run(call))
    except Refusal as refusal:
        return call.failure(refusal.code, refusal.hint)
