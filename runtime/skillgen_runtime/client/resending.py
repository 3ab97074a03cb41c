"""Sending a write again after one of unknown outcome, which only a person can allow."""

from skillgen_runtime.client.dispatcher import Dispatcher
from skillgen_runtime.common.flow import Flow
from skillgen_runtime.engine.steps.once import Twin

STILL_HELD = "An identical call may have gone through, and is unsettled until a person resolves it."
SETTLED = "The earlier call was settled while the person was being asked, so this one sent nothing. Check it again."


def advice(*, asks: bool) -> str:
    """Tells a model what becomes of a repeat."""
    if asks:
        return "If it did not happen, make the same call again: the person is asked before it is sent."
    return "A repeat is refused until a person resolves this write, so tell them what you find."


def release(dispatcher: Dispatcher, skill: str, twin: Twin, *, user: str | None, request_id: str | None) -> Flow[bool]:
    """Records that the earlier write did not happen. False if it is settled already."""
    facts = {"skill": skill, "write_id": twin.write_id, "user": user, "request_id": request_id}
    yield from dispatcher.host.require_record("released", **facts)
    return (yield from dispatcher.resolve(twin.write_id, user, happened=False)) is not None
