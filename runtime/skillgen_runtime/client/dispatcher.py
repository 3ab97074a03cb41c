"""What `Skills`, toolboxes and conversations share: it picks a user's variant, and hands a call to the engine."""

from collections.abc import Mapping
from os import PathLike
from typing import Any, Protocol, TypeVar, cast

from pydantic import BaseModel

from skillgen_runtime.client.canary.versions import Assignment, Versions
from skillgen_runtime.client.package import Package
from skillgen_runtime.client.registry import Registry
from skillgen_runtime.client.variant import SkillsVariant, optional_text
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.flow import Flow, blocking
from skillgen_runtime.contract import Result, SkillSpec, failure
from skillgen_runtime.engine.call import Caller
from skillgen_runtime.engine.engine import Engine
from skillgen_runtime.engine.settings import Settings
from skillgen_runtime.engine.steps.once import Twin
from skillgen_runtime.routing.finder import Finder, Models
from skillgen_runtime.state import ledger
from skillgen_runtime.state.ledger import UnsettledWrite
from skillgen_runtime.tracing.spans import new_trace_id

Arguments = Mapping[str, Any] | BaseModel | None
Folder = str | PathLike[str]


class Closable(Protocol):
    def close(self) -> None: ...


Resource = TypeVar("Resource", bound=Closable)


class Dispatcher:
    """A method that returns a `Flow` is run by `transport.drive`, or by `transport.adrive` under asyncio."""

    def __init__(self, packages: Mapping[Package, Settings], engine: Engine, models: Models) -> None:
        self.engine, self.host, self.transport, self.models = engine, engine.host, engine.transport, models
        self.versions = Versions(packages, engine.host.state)
        self.stable = self._variant(Registry(packages), frozenset())
        self._with_canaries: dict[Assignment, SkillsVariant] = {}
        self._resources: dict[type, Closable] = {}

    def resource(self, kind: type[Resource]) -> Resource:
        """The set's one instance of a class that a plain call does not import, such as the workers for scripts."""
        return cast(Resource, self._resources.setdefault(kind, kind()))

    def close(self) -> None:
        for resource in list(self._resources.values()):
            resource.close()
        self.versions.save()
        self.host.close()

    def add(self, spec: SkillSpec) -> None:
        """Add a skill to every variant. Raises ValueError."""
        with self.models.lock:
            self.stable.registry.add(spec)
            self.stable.finder, self._with_canaries = Finder(self.stable.registry, self.models), {}

    def variant_for(self, user: Any) -> SkillsVariant:
        return self.transport.drive(self.select(user))

    def select(self, user: Any, request_id: str | None = None) -> Flow[SkillsVariant]:
        """The skills in the versions that a user gets."""
        if not self.versions.rollouts:
            return self.stable
        assignment = yield from self.versions.assign(optional_text(user), request_id)
        if not assignment:
            return self.stable
        if assignment not in self._with_canaries:
            registry = Registry(self.versions.packages(assignment), self.stable.registry.added.values())
            self._with_canaries[assignment] = self._variant(registry, assignment)
        return self._with_canaries[assignment]

    def call(self, name: str, arguments: Arguments, **options: Any) -> Flow[Result]:
        """Call a skill in the caller's version of it. `options` are the fields of a `Caller`."""
        name, caller = str(name), _caller(**options)
        variant = yield from self.select(caller.user, caller.request_id)
        registry = variant.registry
        try:
            skill = registry.known.get(name) or (yield from blocking(lambda: registry.find(name)))
        except Refusal as refusal:
            return (yield from self.refuse(variant, name, refusal, caller._asdict()))
        return (yield from self.engine.call(skill, arguments, caller, registry))

    def refuse(self, variant: SkillsVariant, name: str, refusal: Refusal, options: Mapping[str, Any]) -> Flow[Result]:
        """Audit and trace a call that ends before it reaches the engine."""
        facts = {key: options.get(key) for key in ("user", "request_id", "trace_id")}
        yield from self.host.record("refused", skill=name[:80], **facts, status="failed", error_code=refusal.code)
        result = failure(refusal.code, variant.registry.language, refusal.hint, trace_id=facts["trace_id"])
        variant.trace_refusal(name, result, facts["user"])
        return result

    def find_twin(self, name: str, arguments: Arguments, **options: Any) -> Flow[Twin | None]:
        """The unsettled write that would hold a model's call back."""
        caller = _caller(by_model=True, **options)
        registry = (yield from self.select(caller.user, caller.request_id)).registry
        if name not in registry:
            return None
        skill = yield from blocking(lambda: registry.find(name))
        return (yield from self.engine.find_twin(skill, arguments, caller, registry))

    def resolve(self, write_id: str, user: str | None, *, happened: bool) -> Flow[UnsettledWrite | None]:
        """Settle a write and audit that. None if no such write is unsettled. Raises StateError."""
        language = self.stable.registry.language
        write = yield from blocking(lambda: ledger.resolve(self.host.state, write_id, language, happened=happened))
        if write:
            facts = write.model_dump(include={"package", "skill", "request_id", "arguments"})
            yield from self.host.record("resolved", **facts, user=user, write_id=write_id, happened=happened)
        return write

    def _variant(self, registry: Registry, assignment: Assignment) -> SkillsVariant:
        return SkillsVariant(registry, Finder(registry, self.models), self.host, self.versions, assignment)


def _caller(*, trace_id: str | None = None, user: Any = None, request_id: Any = None, **options: Any) -> Caller:
    return Caller(
        trace_id=trace_id or new_trace_id(), user=optional_text(user), request_id=optional_text(request_id), **options
    )
