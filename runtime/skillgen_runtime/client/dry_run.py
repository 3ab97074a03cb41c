"""A hand-written skill or a workflow run offline, with each skill that it calls answering from its own examples."""

from collections.abc import Mapping
from typing import Any

from skillgen_runtime.client.package import Package
from skillgen_runtime.client.registry import Registry
from skillgen_runtime.common.flow import Flow, Sleep
from skillgen_runtime.contract import Result, SkillSpec, success
from skillgen_runtime.engine.call import Call, Caller, LoadedSkill, Next
from skillgen_runtime.engine.engine import Engine
from skillgen_runtime.engine.settings import Settings
from skillgen_runtime.engine.steps.admission import validate
from skillgen_runtime.engine.steps.reporting import envelope
from skillgen_runtime.engine.transport.blocking import Transport
from skillgen_runtime.tracing.spans import new_trace_id


class _NoPauses(Transport):
    def perform(self, action: Any) -> Any:
        return None if isinstance(action, Sleep) else super().perform(action)


def dry_run(
    package: Package, spec: SkillSpec, arguments: Mapping[str, Any], *others: SkillSpec
) -> tuple[Result, list[Call]]:
    """The result, and the calls that it made. `others` are skills that the package does not hold yet."""
    made: list[Call] = []

    def answer_from_examples(call: Call, proceed: Next) -> Flow[Result]:
        if not call.parent.depth:
            return (yield from proceed(call))
        made.append(call)
        examples = [one for one in call.spec.examples if one.arguments == call.arguments]
        examples += [one for one in call.spec.examples if one.result.status == "success"]
        result = examples[0].result.model_copy(deep=True) if examples else success(None, "en", reads=call.reads)
        result.meta.http_status = next((one.http_status for one in examples[:1]), None) or 200
        return result

    settings = Settings(api=package.api, environ={})
    registry = Registry({package: settings})
    for one in (spec, *others):
        found = LoadedSkill(one, package.name, settings)
        registry.known |= {one.name: found, f"{package.name}.{one.name}": found}
    engine = Engine(None, _NoPauses(), lambda *_: (envelope, answer_from_examples, validate))
    flow = engine.call(registry.find(spec.name), arguments, Caller(new_trace_id()), registry)
    return engine.transport.drive(flow), made
