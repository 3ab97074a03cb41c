"""A call on its way to its handler.

A step gets a call and `proceed`, to which it passes the call on, changed or not. It yields what it wants done
(a request sent, a function run, a pause) and returns the result. No step does I/O, so each is written once for `call`
and `acall`. `pipeline` lists them.
"""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol

import httpx2
from pydantic_core import to_json

from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.flow import Flow, Send
from skillgen_runtime.common.redaction import MASK
from skillgen_runtime.contract import CallPolicy, Result, SkillSpec, failure, riskiest
from skillgen_runtime.contract.continuation import NextPageHint
from skillgen_runtime.contract.view.masking import Masker, masked_values
from skillgen_runtime.contract.view.model_view import redact_arguments
from skillgen_runtime.engine.settings import Settings
from skillgen_runtime.engine.transport.request import UnsignedRequest
from skillgen_runtime.schema import plain
from skillgen_runtime.state.replies import GIVEN_ONCE
from skillgen_runtime.tracing.spans import Span

_MAX_DEPTH = 8

Next = Callable[["Call"], Flow[Result]]
CallStep = Callable[["Call", Next], Flow[Result]]


class LoadedSkill(NamedTuple):
    spec: SkillSpec
    package: str
    settings: Settings


class SkillFinder(Protocol):
    """Finds the other skills that a call may need."""

    def find(self, name: str, within: str = "") -> LoadedSkill: ...

    def settings_by_package(self) -> Mapping[str, Settings]: ...


class Caller(NamedTuple):
    """What the host says about a call. None of it comes from a model."""

    trace_id: str
    confirmed: bool = False
    request_id: str | None = None
    user: str | None = None
    context: Mapping[str, Any] | None = None
    strict: bool = False
    by_model: bool = False


class Parent(NamedTuple):
    """What a skill says about a call that it makes. The defaults are those of the host's own call."""

    depth: int = 0
    step: str | None = None  # the call's place in that skill
    span: Span | None = None
    is_fallback: bool = False
    time_limit: float | None = None
    wanted_headers: Sequence[str] = ()
    twin_lists: Sequence[str] = ()  # of the workflows that the call is a step of


class Scope(NamedTuple):
    """The set of skills that a call is made in. `run` takes another call through all the steps."""

    finder: SkillFinder
    run: Next
    default_timeout: float


class LastExchange(NamedTuple):
    """A call's last request before it was signed, what came of it, and the credentials to keep out of records."""

    draft: UnsignedRequest
    response: httpx2.Response | Exception | None
    secrets: Collection[str]


@dataclass(slots=True, repr=False)
class Progress:
    """The only part of a call that changes in place: what later steps tell earlier ones."""

    deadline: float = 0
    sent: int = 0  # how many times the work may have begun
    latest: "Call | None" = None  # the call as it was last passed on
    write_id: str | None = None
    span: Span | None = None
    attempts: list[dict[str, Any]] = field(default_factory=list)
    exchange: LastExchange | None = None
    next_page_hint: NextPageHint | None = None  # what the reply says of its next page
    echoed: list[str] = field(default_factory=list)  # credentials that the reply holds
    lost_secrets: bool = False  # a skill that it called was answered from the state, with masks for secrets


class Call(NamedTuple):
    """One call of a skill. A step that changes it passes on a copy."""

    skill: LoadedSkill
    arguments: Any
    caller: Caller
    scope: Scope
    progress: Progress
    parent: Parent = Parent()
    unchecked: Any = None  # the arguments as they came, once `arguments` holds the validated ones
    continuation: str | None = None  # where the next page is, when no argument reaches it
    idempotency_key: str | None = None

    @property
    def spec(self) -> SkillSpec:
        return self.skill.spec

    @property
    def settings(self) -> Settings:
        return self.skill.settings

    @property
    def policy(self) -> CallPolicy:
        return self.skill.spec.policy

    @property
    def reads(self) -> bool:
        return self.skill.spec.effect == "read"

    @property
    def is_validated(self) -> bool:
        return self.unchecked is not None

    @property
    def exchange(self) -> LastExchange | None:
        return self.progress.exchange

    @property
    def timeout(self) -> float:
        return self.parent.time_limit or self.policy.timeout or self.scope.default_timeout

    @property
    def time_left(self) -> float:
        return self.progress.deadline - time.monotonic()

    @property
    def recordable_arguments(self) -> Any:
        """The arguments, masked. Those that are not validated may be anything, so only their names are kept."""
        if self.is_validated:
            return redact_arguments(self.arguments_as_json, self.policy, self.settings.secrets())
        known = self.spec.input_schema.get("properties", {})
        return {name: None for name in known if isinstance(self.arguments, Mapping) and name in self.arguments}

    @property
    def arguments_as_json(self) -> Any:
        given = self.arguments
        return plain(given) if isinstance(given, dict) else given.model_dump(mode="json", by_alias=True, fallback=str)

    @property
    def secret_arguments(self) -> list[str]:
        return list(masked_values(self.arguments, Masker(self.policy.mask, self.policy.unmask).mask(self.arguments)))

    @property
    def fallback(self) -> SkillSpec | None:
        return self.find(self.policy.fallback).spec if self.policy.fallback else None

    def find(self, name: str) -> LoadedSkill:
        return self.scope.finder.find(name, self.skill.package)

    def child(self, name: str, arguments: Any, key: str, credentials: Any = None, **options: Any) -> "Call":
        """Makes another skill's call on this one's behalf, or raises a Refusal. `options` are fields of `Parent`."""
        skill, own, caller = self.find(str(name)), self.spec, self.caller
        if riskiest(skill.spec.effect, own.effect) != own.effect:
            raise Refusal("FORBIDDEN", f"{own.name} is a {own.effect}, so it may not call {skill.spec.name}.")
        if self.parent.depth >= _MAX_DEPTH:
            raise Refusal("STEP_LIMIT", f"Skills may call one another {_MAX_DEPTH} deep at most.")
        given = [arguments, credentials]
        if self.progress.lost_secrets and MASK.encode() in to_json(given, fallback=str, bytes_mode="base64"):
            hint = f"{skill.spec.name} needs a secret that an earlier run was given only once, so it was not sent."
            raise Refusal("CHECK_FAILED", f"{hint} Make the remaining calls one by one.")
        if credentials:
            skill = skill._replace(settings=replace(skill.settings, credentials=credentials, per_user=True))
        request_id = caller.request_id and f"{caller.request_id}/{own.name}/{key}"
        caller = caller._replace(request_id=request_id, strict=False, by_model=False)
        parent = Parent(self.parent.depth + 1, key[:100], self.progress.span, twin_lists=self.parent.twin_lists)
        return Call(skill, arguments, caller, self.scope, Progress(), parent._replace(**options))

    def run_child(self, name: str, arguments: Any, key: str, **options: Any) -> Flow[Result]:
        try:
            child = self.child(name, arguments, key, **options)
        except Refusal as refusal:
            return self.failure(refusal.code, refusal.hint)
        result = yield from self.scope.run(child)
        self.progress.lost_secrets |= GIVEN_ONCE in result.meta.warnings
        return result

    def start_clock(self) -> None:
        self.progress.deadline = time.monotonic() + self.timeout

    def send(self, request: httpx2.Request) -> Flow[httpx2.Response]:
        action = Send(request, self.progress.deadline, self.policy.max_bytes, self.settings.http_client)
        response: httpx2.Response = yield action
        return response

    def failure(self, code: str, hint: str | None = None, **meta: Any) -> Result:
        return failure(code, self.settings.api.language, hint, **meta)

    def in_doubt(self, cause: str, **meta: Any) -> Result:
        """Makes the result of a write that may have happened."""
        return self.failure("OUTCOME_UNKNOWN", f"{cause} {self.how_to_settle}".strip(), **meta)

    @property
    def how_to_settle(self) -> str:
        return how_to_settle(self.policy.settled_by)


def how_to_settle(readers: Sequence[str] = ()) -> str:
    """The hint for a write of unknown outcome. `readers` are the skills that can tell."""
    return f"The change may have happened. Do not repeat it; check with {' or '.join(readers) or 'a read skill'} first."


def state_is_down(error: Exception) -> Refusal:
    return Refusal("STATE_UNAVAILABLE", f"The state store is down, so nothing was sent. {error}")
