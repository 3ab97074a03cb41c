"""A person answers a question about a call through their client: once, and for those very arguments."""

import secrets
import time
from datetime import UTC, datetime
from enum import Enum
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server import ServerRequestContext

from skillgen_runtime.client.tools.formats import Tool
from skillgen_runtime.client.tools.toolbox import DECLINED
from skillgen_runtime.common import jsonio
from skillgen_runtime.contract.view.truncation import Truncator
from skillgen_runtime.engine.steps.once import Twin
from skillgen_runtime.language.text import headline
from skillgen_runtime.state.store import Record, State

_TIMEOUT_SECONDS = 600
_KEY, _ALWAYS_KEY = "confirm", "rest_of_script"
_FIRST_STATELESS, _MAX_SHOWN = "2026-07-28", 6000


class Confirmation(Enum):
    """How the question ended. The value of each refusal says why nothing was sent."""

    YES = ""
    ALWAYS = "Yes, and to this skill for the rest of the script."
    NO = DECLINED
    DISMISSED = "The question was closed without an answer, so nothing was sent."
    EMPTY = "The client accepted the question without setting confirm to true or false, so nothing was sent."
    FAILED = "The client failed to ask its person, so nothing was sent."
    LATE = "No answer to the question came in time, so nothing was sent."


def can_ask(context: ServerRequestContext[Any]) -> bool:
    ability = context.session.client_capabilities and context.session.client_capabilities.elicitation
    has_forms = bool(ability and (ability.form is not None or ability.url is None))
    return has_forms and (is_stateless(context) or context.session.can_send_request)


def cannot_ask(tool: str) -> str:
    return (
        f"{tool} is destructive, and this client cannot ask its person, so it was not sent. "
        f"Whoever runs the server can permit it with --allow {tool}."
    )


def is_stateless(context: ServerRequestContext[Any]) -> bool:
    return context.protocol_version >= _FIRST_STATELESS


def question(
    tool: Tool, arguments: dict[str, Any], twin: Twin | None, *, in_script: bool = False
) -> types.ElicitRequestFormParams:
    """The form to show. Each argument is JSON on a line of its own, so that no value can pass for the question."""
    truncator = Truncator()
    lines = [f"{name}: {jsonio.dumps(value)}" for name, value in truncator.fit(arguments, _MAX_SHOWN).items()]
    purpose = headline(tool.summary.description)
    opening = [f"Run {tool.name}? {purpose}."]
    if twin:
        when = f"{datetime.fromtimestamp(twin.since, UTC):%Y-%m-%d %H:%M:%S}"
        opening = [
            f"Send {tool.name} again? {purpose}.",
            f"An earlier identical call, at {when} UTC, may have gone through: its outcome is unknown.",
            "Sending it again may do it twice. Confirm only if you have checked that it did not happen.",
        ]
    warning = ["Some arguments are too long to show whole."] * bool(truncator.notes)
    text = (*opening, "", *lines, *warning)
    message = "\n".join("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in text).strip()
    # Some clients accept a form by themselves if it needs no input, so its required field has no default.
    fields: dict[str, Any] = {_KEY: {"type": "boolean", "title": "Yes, send it again" if twin else "Yes, run it"}}
    if in_script:
        title = f"And run {tool.name} with any arguments for the rest of this script"
        fields[_ALWAYS_KEY] = {"type": "boolean", "title": title, "default": False}
    form = {"type": "object", "properties": fields, "required": [_KEY]}
    return types.ElicitRequestFormParams(message=message, requested_schema=form)


async def ask_in_session(context: ServerRequestContext[Any], form: types.ElicitRequestFormParams) -> Confirmation:
    """Ask under the 2025 protocols, in which the server sends a request of its own."""
    with anyio.move_on_after(_TIMEOUT_SECONDS):
        try:
            return _read(await context.session.elicit_form(form.message, form.requested_schema, context.request_id))
        except (MCPError, ValueError):
            return Confirmation.FAILED
    return Confirmation.LATE


def ask(state: State, form: types.ElicitRequestFormParams, call: str, twin: Twin | None) -> types.InputRequiredResult:
    """Ask without a session. The client gets only a nonce; its call stays in the state, which replicas share."""
    nonce = secrets.token_hex(16)
    record = {"call": call, "twin": twin and twin._asdict(), "until": time.time() + _TIMEOUT_SECONDS}
    state.change(f"confirm:{nonce}", lambda _: (record, None), essential=True)
    return input_required(form, nonce)


def input_required(form: types.ElicitRequestFormParams, nonce: str) -> types.InputRequiredResult:
    return types.InputRequiredResult(input_requests={_KEY: types.ElicitRequest(params=form)}, request_state=nonce)


def take_answer(
    state: State, params: types.CallToolRequestParams, call: str
) -> tuple[Confirmation, Twin | None] | None:
    """The answer, and the twin that the question was about. Any use spends the nonce.

    None if the nonce is spent, too old, or for another call.
    """

    def remove(record: Record | None) -> tuple[None, Record | None]:
        return None, record

    record = state.change(f"confirm:{ascii(params.request_state)[1:-1][:64]}", remove, essential=True)
    if not record or record["call"] != call:
        return None
    twin = Twin(**record["twin"]) if record.get("twin") else None
    return response_in(params), twin


def response_in(params: types.CallToolRequestParams) -> Confirmation:
    return _read((params.input_responses or {}).get(_KEY))


def _read(response: object) -> Confirmation:
    if not isinstance(response, types.ElicitResult):
        return Confirmation.FAILED
    if response.action != "accept":
        return Confirmation.NO if response.action == "decline" else Confirmation.DISMISSED
    content = response.content or {}
    given = content.get(_KEY)
    if not isinstance(given, bool):
        return Confirmation.EMPTY
    if given and content.get(_ALWAYS_KEY) is True:
        return Confirmation.ALWAYS
    return Confirmation.YES if given else Confirmation.NO
