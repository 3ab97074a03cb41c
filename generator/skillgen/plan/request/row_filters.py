"""A write that chooses its rows by optional filters must be given one, or it would change them all."""

from dataclasses import replace

from skillgen.plan.model import RequestPlan
from skillgen.spec.normalise import OperationEntry
from skillgen_runtime.schema import Schema


def with_required_filter(request: RequestPlan, entry: OperationEntry) -> RequestPlan:
    names = [
        name for name, arg in request.arguments.items() if arg.location == "query" and arg.name in entry.row_filters
    ]
    if not names:
        return request
    rule: Schema = {"anyOf": [{"required": [name]} for name in names]}
    if "anyOf" in request.schema:
        rule = {"allOf": [*request.schema.get("allOf", ()), rule]}
    return replace(request, schema=request.schema | rule, wanted=list(dict.fromkeys([names[0], *request.wanted])))
