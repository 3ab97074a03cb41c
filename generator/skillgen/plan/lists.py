"""Which skills may answer with a page of a list, and so offer a model the argument that continues one."""

from collections.abc import Mapping
from typing import Any

from skillgen.plan.model import SkillPlan
from skillgen_runtime.schema import Schema, types_in
from skillgen_runtime.schema.flatten import flatten, without_null

_MAX_DEPTH = 3


def may_list(skill: SkillPlan, outputs: Mapping[str, Schema]) -> bool:
    """True unless the document shows that the reply is one record, since a next link need not be declared."""
    if skill.effect != "read" or skill.policy.paging is False:
        return False
    names = [name for name in skill.reply.schemas.values() if name]
    return not names or any(_may_hold_list(outputs[name], outputs, 0) for name in names)


def _may_hold_list(schema: Any, outputs: Mapping[str, Schema], depth: int) -> bool:
    flat = flatten(without_null(flatten(schema, outputs)), outputs)
    types, fields = types_in(flat), flat.get("properties", {})
    if "array" in types or "items" in flat:
        return True
    if not fields:
        return not types or "object" in types
    if any("next" in name.lower() for name in fields):
        return True
    if depth == 0 and "id" in fields:
        return bool(fields.keys() & {"link", "links", "_links", "result"})
    return depth < _MAX_DEPTH and any(_may_hold_list(one, outputs, depth + 1) for one in fields.values())
