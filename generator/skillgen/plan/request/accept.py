"""The Accept header of a download from Django REST framework."""

from dataclasses import replace

from skillgen.plan.model import ReplyPlan
from skillgen.spec.normalise import OperationEntry

_DJANGO_ACTIONS = ("_retrieve", "_list", "_create")


def accepting_any_renderer(reply: ReplyPlan, entry: OperationEntry) -> ReplyPlan:
    """The framework answers 406 unless one of its renderers is accepted, though a download uses none of them."""
    is_django = (entry.operation.operationId or "").endswith(_DJANGO_ACTIONS)
    if not is_django or not reply.accept or "json" in reply.accept or "*/*" in reply.accept:
        return reply
    return replace(reply, accept=f"{reply.accept}, */*;q=0.1")
