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
from skillgen_runtime.contract.continuation import argument_name
from skillgen_runtime.contract.result import Result
from skillgen_runtime.engine.call import Call, Next, only_if
from skillgen_runtime.handlers.http.paging import names
from skillgen_runtime.handlers.http.paging.fields import fields_of
from skillgen_runtime.handlers.http.paging.page import Page
from skillgen_runtime.schema.validator import plain
from skillgen_runtime.state.store import Edit, Record, StateError

FORMAT = 1
_LINK, _FIRST_ROWS = "n", "p"
_DIGITS = 12
_TOKEN = re.compile(rf"[{_LINK}{_FIRST_ROWS}][0-9a-f]{{{2 * _DIGITS}}}")
_HOUR, _KEPT_HOURS = 3600, 24
_UNKNOWN = (
    "That continuation is unknown, too old, or belongs to another call. Give all of meta.next_page unchanged, "
    "or leave the continuation out to start from the first page."
)


def _has_continuation(call: Call) -> bool:
    given = call.arguments
    return call.reads and isinstance(given, Mapping) and argument_name(call.spec.input_schema) in given


@only_if(_has_continuation)
def take_continuation(call: Call, proceed: Next) -> Flow[Result]:
    """It is none of the skill's own arguments, so it is set aside before they are checked."""
    call.arguments = dict(call.arguments)
    token = call.arguments.pop(argument_name(call.spec.input_schema))
    if token not in (None, ""):  # how a model in strict mode leaves it out
        if not (isinstance(token, str) and _TOKEN.fullmatch(token)):
            raise Refusal("INVALID_ARGUMENTS", _UNKNOWN)
        call.continuation = token
    return (yield from proceed())


@only_if(lambda call: call.reads)
def continue_list(call: Call, proceed: Next) -> Flow[Result]:
    """Puts the link in place of the token that came, and gives the result a token for the page after it."""
    token = call.continuation
    if token and token != _token(call, call.arguments, token[0], token[1:]):
        raise Refusal("INVALID_ARGUMENTS", _UNKNOWN)
    if token and token[0] == _FIRST_ROWS:
        result = yield from _second_page(call, proceed, token[1 : 1 + _DIGITS])
    else:
        call.continuation = token and (yield from _recall(call, token))
        result = yield from proceed()
    if result.status != "success":
        # A fallback knows nothing of where this list had got to, and the token makes it refuse.
        call.continuation = token
    elif call.sequel:
        yield from _offer(call, result)
    return result


def _token(call: Call, arguments: Mapping[str, Any], kind: str, content: str) -> str:
    pinned = {name: call.arguments.get(name) for name in call.policy.pins}
    caller = (call.package, call.spec._id, call.user, call.settings.destination)
    head = kind + content[:_DIGITS]
    return head + digest(head, caller, plain({**arguments, **pinned}))[:_DIGITS]


def _second_page(call: Call, proceed: Next, first_rows: str) -> Flow[Result]:
    """Page 1 is the second where pages count from 0. Where it holds the first page's rows again, page 2 is."""
    fields, rule = fields_of(call.spec), call.policy.paging
    field = fields.argument(rule.get("page")) if isinstance(rule, Mapping) else fields.named(names.PAGE)
    if field is None:
        raise Refusal("INVALID_ARGUMENTS", _UNKNOWN)
    asked = call.arguments
    call.arguments, call.continuation = field.write(asked, 1), None
    result = yield from proceed()
    if result.status == "success" and Page(result.data, rule=rule).fingerprint.startswith(first_rows):
        call.arguments = asked
        result = yield from proceed()
    return result


def _change(call: Call, token: str, edit: Edit[Record | None]) -> Flow[Record | None]:
    """The default state keeps the second kind of key in the process, which serves where its file cannot be used."""
    try:
        return (yield from call.host.state.changing(f"link:{token}", edit, essential=False))
    except StateError:
        return (yield from call.host.state.changing(f"continuation:{token}", edit, essential=False))


def _recall(call: Call, token: str) -> Flow[str]:
    try:
        record = yield from _change(call, token, lambda one: (one, one))
    except StateError as error:
        raise Refusal("STATE_UNAVAILABLE", f"The state store is down, so nothing was sent. {error}") from None
    if not record or record.get("format") != FORMAT:
        raise Refusal("INVALID_ARGUMENTS", _UNKNOWN)
    return str(record["link"])


def _offer(call: Call, result: Result) -> Flow[None]:
    sequel, meta = call.sequel, result.meta
    assert sequel
    if meta.next_page is None:
        result._next_guess = sequel.guess
        return
    kind, content = (_LINK, digest(sequel.link)) if sequel.link else (_FIRST_ROWS, sequel.first_rows or "")
    token = _token(call, meta.next_page, kind, content)
    meta.next_page = meta.next_page | {argument_name(call.spec.input_schema): token}
    if not sequel.link:
        return
    # The hour is rounded, so that the same page asked for again needs no write.
    record = {"format": FORMAT, "link": sequel.link, "until": (time.time() // _HOUR + 1 + _KEPT_HOURS) * _HOUR}
    try:
        yield from _change(call, token, lambda _: (record, None))
    except StateError as error:
        meta.next_page, meta.truncated = None, True
        meta.warnings.append(f"This is not the whole list, and the link to its next page could not be stored. {error}")
