"""A write that is held because an identical one is unsettled, and its release by a person."""

import copy
from collections.abc import Mapping
from typing import Any, NamedTuple

from skillgen_runtime.client.skills import Skills
from skillgen_runtime.common.flow import Flow, blocking
from skillgen_runtime.contract.result import Result
from skillgen_runtime.engine.call import Call, Next
from skillgen_runtime.engine.steps.admission import confirm
from skillgen_runtime.engine.steps.once import once, unsettled_twin
from skillgen_runtime.engine.steps.reporting import report
from skillgen_runtime.engine.steps.tracing import observe


class Twin(NamedTuple):
    """`token` tells one try from a later one under the same `write_id`."""

    write_id: str
    token: str
    since: float


def find_twin(skills: Skills, name: str, arguments: Any, options: Mapping[str, Any]) -> Flow[Twin | None]:
    """Takes the call down the path as far as the record of writes. It sends, claims and records nothing."""
    found: list[Twin] = []

    def look(call: Call, _: Next) -> Flow[Result]:
        if twin := (yield from unsettled_twin(call)):
            write_id, record = twin
            found.append(Twin(write_id, record["token"], record["since"]))
        return call.failure("CONFIRMATION_REQUIRED")

    before = skills._steps[: skills._steps.index(once)]
    rehearsal = copy.copy(skills)
    rehearsal._steps = [*(step for step in before if step not in (observe, report, confirm)), look]
    yield from rehearsal._flow(name, arguments, by_model=True, **options)
    return found[0] if found else None


def release(skills: Skills, name: str, arguments: Any, options: Mapping[str, Any], twin: Twin) -> Flow[bool]:
    """False if the twin that the person was asked about has been settled since. Raises a Refusal or StateError."""
    if (yield from find_twin(skills, name, arguments, options)) != twin:
        return False
    yield from skills._host.require_record("released", skill=name, write_id=twin.write_id, **options)
    try:
        yield from blocking(lambda: skills.resolve(twin.write_id, happened=False, user=options["user"]))
    except KeyError:
        return False
    return True
