"""A person confirms a destructive call through their client: once, and for those very arguments."""

import secrets
import time
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server import ServerRequestContext

from skillgen_runtime import _json
from skillgen_runtime._state.state import Record, State
from skillgen_runtime._tools.formats import Tool
from skillgen_runtime._view.cutting import Cutter

SECONDS = 600
_KEY, _FIRST_STATELESS, _MOST_SHOWN = "confirm", "2026-07-28", 6000
_NO_FIELDS: dict[str, Any] = {"type": "object", "properties": {}}


def can_ask(context: ServerRequestContext[Any]) -> bool:
    ability = context.session.client_capabilities and context.session.client_capabilities.elicitation
    has_forms = bool(ability and (ability.form is not None or ability.url is None))
    return has_forms and (is_stateless(context) or context.session.can_send_request)


def is_stateless(context: ServerRequestContext[Any]) -> bool:
    return context.protocol_version >= _FIRST_STATELESS


def question(tool: Tool, arguments: Any) -> str:
    """Each argument is JSON on a line of its own, so that a value cannot pass for the question."""
    cutter = Cutter()
    shown = cutter.fit(_json.loads(arguments or "{}") if isinstance(arguments, str) else arguments or {}, _MOST_SHOWN)
    lines = [f"{name}: {_json.dumps(value)}" for name, value in shown.items()]
    headline = tool.card.description.partition(". ")[0].partition("。")[0].removesuffix(".")
    warning = ["Some arguments are too long to show whole."] * bool(cutter.notes)
    text = (f"Run {tool.name}? {headline}.", "", *lines, *warning)
    return "\n".join("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in text).strip()


async def ask_in_session(context: ServerRequestContext[Any], message: str) -> bool:
    """For the 2025 protocols, in which the server sends a request of its own."""
    with anyio.move_on_after(SECONDS):
        try:
            return (await context.session.elicit_form(message, _NO_FIELDS, context.request_id)).action == "accept"
        except (MCPError, ValueError):
            return False
    return False


def ask(state: State, message: str, call: str) -> types.InputRequiredResult:
    """The client gets a ticket that says nothing. What it is for stays in the state, which replicas share."""
    ticket = secrets.token_hex(16)
    state.change(f"confirm:{ticket}", lambda _: ({"call": call, "until": time.time() + SECONDS}, None), essential=True)
    request = types.ElicitRequest(params=types.ElicitRequestFormParams(message=message, requested_schema=_NO_FIELDS))
    return types.InputRequiredResult(input_requests={_KEY: request}, request_state=ticket)


def redeem(state: State, params: types.CallToolRequestParams, call: str) -> bool | None:
    """The person's answer. None if the ticket is spent, too old, or for another call. Any use spends it."""

    def spend(record: Record | None) -> tuple[None, bool]:
        return None, bool(record and record["call"] == call)

    answer = (params.input_responses or {}).get(_KEY)
    if not state.change(f"confirm:{ascii(params.request_state)[1:-1][:64]}", spend, essential=True):
        return None
    return isinstance(answer, types.ElicitResult) and answer.action == "accept"
