"""The arguments that fetch a reply's next page. `styles` tells the way of paging, and this follows it."""

from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, cast

import httpx2

from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.contract.wire import Arg
from skillgen_runtime.engine.call import Call
from skillgen_runtime.handlers.http.paging import counting, names
from skillgen_runtime.handlers.http.paging.fields import Fields, fields_of
from skillgen_runtime.handlers.http.paging.onward import Onward
from skillgen_runtime.handlers.http.paging.page import Page
from skillgen_runtime.handlers.http.paging.styles import (
    ByCursor,
    ByLink,
    ByOffset,
    ByPageNumber,
    Style,
    declared_styles,
    guessed_styles,
)

if TYPE_CHECKING:
    from skillgen_runtime.handlers.http.endpoint import Endpoint


def next_page(
    call: Call, places: Mapping[str, Arg], response: httpx2.Response, data: Any
) -> tuple[dict[str, Any] | None, bool]:
    """The arguments, and whether there are rows that none reach. What else the next call needs is in `call.sequel`."""
    call.sequel = None
    if call.policy.paging is False or call.spec.effect == "destructive":
        return None, False
    fields, page = fields_of(call.spec), Page(data, response.headers, call.policy.paging)
    if not _may_be_a_page(call, fields, page, response):
        return None, False
    given = {name: value for name, value in call.arguments.items() if name in call.spec.input_schema["properties"]}
    if page.rule:
        styles = declared_styles(fields, page)
    else:
        styles = guessed_styles(fields, page, given, continued=call.continuation is not None)
    onward = _follow(call, styles, fields, page, given) if styles else Onward()
    if onward is None:
        return None, True
    call.sequel = onward.sequel
    return onward.arguments, onward.arguments is None and bool(page.more)


def _may_be_a_page(call: Call, fields: Fields, page: Page, response: httpx2.Response) -> bool:
    """A quick look, which spares most replies the rest."""
    if page.rule or call.continuation or fields.named(names.POSITION) or "Link" in response.headers:
        return True
    if isinstance(page.data, dict) and (page.is_record or not call.reads):
        return any(names.fits(r".*next.*|links?|hasmore", names.plain_name(key)) for key in page.data)
    return call.reads and (page.has_signs or (isinstance(page.data, list) and fields.named(names.SIZE) is not None))


def _follow(call: Call, styles: list[Style], fields: Fields, page: Page, given: dict[str, Any]) -> Onward | None:
    """The first that works of: arguments that the reply points to, a continuation, and counting. Else None."""
    links = []
    for style in styles:
        onward = None
        if isinstance(style, ByLink):
            from skillgen_runtime.handlers.http.paging.links import Link

            with suppress(ValueError):
                links.append(Link(style, call, cast("Endpoint", call.spec.handler)))
                onward = None if call.continuation else links[-1].as_arguments(fields, given)
        elif isinstance(style, ByCursor) and not call.continuation:
            onward = Onward(style.field.write(given, style.value))
            if onward.arguments == given:  # a feed that has nothing new gives the same cursor again
                return Onward()
        if onward and _is_admitted(call, onward):
            return onward
    if continued := next(filter(None, (link.as_continuation(page, given) for link in links)), None):
        return continued
    pointed = isinstance(styles[0], ByLink | ByCursor)
    for style in styles:
        if isinstance(style, ByPageNumber | ByOffset):
            count = counting.by_page_number if isinstance(style, ByPageNumber) else counting.by_offset
            onward = count(style.field, fields, page, given)
            if onward.arguments is None:
                return None if pointed else onward
            return onward if _is_admitted(call, onward) else None
    return None


def _is_admitted(call: Call, onward: Onward) -> bool:
    try:
        call.spec._validator.admit(onward.arguments)
    except Refusal:
        return False
    return True
