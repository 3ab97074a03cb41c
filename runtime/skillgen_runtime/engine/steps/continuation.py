"""A list goes on by a continuation where no argument reaches its next page.

A continuation is a kind, a digest, and a check that ties it to the call that gave it. One that stands for a link is of
use only while the state holds that link, so nobody can make one up. One that stands for a first page's rows only
chooses between pages 1 and 2, which any caller may ask for, so nothing is stored.
"""

import re
import time
from collections.abc import Mapping
from typing import Any

from skillgen_runtime.common.digests import digest
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.flow import Flow
from skillgen_runtime.contract import Result
from skillgen_runtime.contract.continuation import NextPageHint, argument_name
from skillgen_runtime.engine.call import Call, Next, state_is_down
from skillgen_runtime.engine.handler import handler_of
from skillgen_runtime.schema import plain
from skillgen_runtime.state.backend import StateError
from skillgen_runtime.state.store import Edit, Record, State

FORMAT = 1
_LINK, _FIRST_ROWS = "n", "p"
_DIGITS = 12
_TOKEN = re.compile(rf"[{_LINK}{_FIRST_ROWS}][0-9a-f]{{{2 * _DIGITS}}}")
_HOUR, _KEPT_HOURS = 3600, 24
_UNKNOWN = (
    "That continuation is unknown, too old, or belongs to another call. Give all of meta.next_page unchanged, "
    "or leave the continuation out to start from the first page."
)


def take_continuation(call: Call, proceed: Next) -> Flow[Result]:
    """Sets the continuation aside before validation, since it is none of the skill's own arguments."""
    name = argument_name(call.spec.input_schema)
    if not (isinstance(call.arguments, Mapping) and name in call.arguments):
        return proceed(call)
    arguments = dict(call.arguments)
    token = arguments.pop(name)
    # A model in strict mode leaves it out with a null or an empty text.
    if token not in (None, "") and not (isinstance(token, str) and _TOKEN.fullmatch(token)):
        raise Refusal("INVALID_ARGUMENTS", _UNKNOWN)
    return proceed(call._replace(arguments=arguments, continuation=token or None))


def continue_list(state: State, call: Call, proceed: Next) -> Flow[Result]:
    """Puts the link in place of the token that came, and gives the result a token for the page after it."""
    if not (token := call.continuation):
        result = yield from proceed(call)
    elif token != _token(call, call.arguments, token[0], token[1:]):
        raise Refusal("INVALID_ARGUMENTS", _UNKNOWN)
    elif token[0] == _FIRST_ROWS:
        result = yield from _second_page(call._replace(continuation=None), proceed, token[1 : 1 + _DIGITS])
    else:
        link = yield from _recall(state, token)
        result = yield from proceed(call._replace(continuation=link))
    if result.status == "success" and call.progress.next_page_hint:
        yield from _offer(state, call, call.progress.next_page_hint, result)
    return result


def _token(call: Call, arguments: Mapping[str, Any], kind: str, content: str) -> str:
    pinned = {name: call.arguments.get(name) for name in call.policy.pins}
    caller = (call.skill.package, call.spec.stable_id, call.caller.user, call.settings.destination)
    head = kind + content[:_DIGITS]
    return head + digest(head, caller, plain({**arguments, **pinned}))[:_DIGITS]


def _second_page(call: Call, proceed: Next, first_rows: str) -> Flow[Result]:
    """Page 1 is the second where pages count from 0. Where it holds the first page's rows again, page 2 is."""
    handler = handler_of(call.spec)
    if (arguments := handler.arguments_for_page_one(call)) is None:
        raise Refusal("INVALID_ARGUMENTS", _UNKNOWN)
    result = yield from proceed(call._replace(arguments=arguments))
    if result.status == "success" and handler.rows_digest(call, result.data).startswith(first_rows):
        result = yield from proceed(call)
    return result


def _change(state: State, token: str, edit: Edit[Record | None]) -> Flow[Record | None]:
    """The default state keeps the second kind of key in the process, which serves where its file cannot be used."""
    try:
        return (yield from state.changing(f"link:{token}", edit, essential=False))
    except StateError:
        return (yield from state.changing(f"continuation:{token}", edit, essential=False))


def _recall(state: State, token: str) -> Flow[str]:
    try:
        record = yield from _change(state, token, lambda one: (one, one))
    except StateError as error:
        raise state_is_down(error) from None
    if not record or record.get("format") != FORMAT:
        raise Refusal("INVALID_ARGUMENTS", _UNKNOWN)
    return str(record["link"])


def _offer(state: State, call: Call, next_page_hint: NextPageHint, result: Result) -> Flow[None]:
    meta = result.meta
    if meta.next_page is None:
        result.details.next_guess = next_page_hint.guess
        return
    kind, content = (
        (_LINK, digest(next_page_hint.link)) if next_page_hint.link else (_FIRST_ROWS, next_page_hint.first_rows or "")
    )
    token = _token(call, meta.next_page, kind, content)
    meta.next_page = meta.next_page | {argument_name(call.spec.input_schema): token}
    if not next_page_hint.link:
        return
    # The hour is rounded, so that the same page asked for again needs no write.
    record = {"format": FORMAT, "link": next_page_hint.link, "until": (time.time() // _HOUR + 1 + _KEPT_HOURS) * _HOUR}
    try:
        yield from _change(state, token, lambda _: (record, None))
    except StateError as error:
        meta.next_page, meta.truncated = None, True
        meta.warnings.append(f"This is not the whole list, and the link to its next page could not be stored. {error}")
