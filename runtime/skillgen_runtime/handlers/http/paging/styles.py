"""Which way of paging a reply uses: the one that an override declares, or else a guess."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from skillgen_runtime.handlers.http.paging import names
from skillgen_runtime.handlers.http.paging.fields import Field, Fields
from skillgen_runtime.handlers.http.paging.names import first_number, fits
from skillgen_runtime.handlers.http.paging.page import Leaf, Page
from skillgen_runtime.schema.core import types_in
from skillgen_runtime.schema.paths import values_at


class ByLink(NamedTuple):
    """A `partial` link is a query that only changes the request's own."""

    url: str
    partial: bool = False


class ByCursor(NamedTuple):
    field: Field
    value: Any


class ByPageNumber(NamedTuple):
    field: Field


class ByOffset(NamedTuple):
    field: Field


class OutOfReach(NamedTuple):
    """There are more rows, and nothing that leads to them."""


Style = ByLink | ByCursor | ByPageNumber | ByOffset | OutOfReach


def declared_styles(fields: Fields, page: Page) -> list[Style]:
    rule = page.rule
    field = fields.argument(rule.get("cursor") or rule.get("page") or rule.get("offset"))
    if page.more is False:
        return []
    if field and "cursor" not in rule:
        return [ByPageNumber(field) if "page" in rule else ByOffset(field)]
    cursors = [value for value in values_at(page.data, rule.get("next", ""))[-1:] if value not in (None, "")]
    return [ByCursor(field, cursors[0])] if field and cursors else [OutOfReach()] if page.more else []


def guessed_styles(fields: Fields, page: Page, given: dict[str, Any], *, continued: bool) -> list[Style]:
    """The ways that may lead on, best first, or none at the list's end. `continued` says that a link led here."""
    if "next" in page.header_links:
        return [ByLink(page.header_links["next"]), *_pointed(fields, page)]
    if page.header_links.keys() & {"prev", "previous", "first", "last"} or page.more is False:
        return []
    pointed = list(_pointed(fields, page))
    # Some APIs leave an empty list out, though more may follow.
    if page.rows is None and not (fields.named(names.CURSOR) or any(_is_bare_link(page, one) for one in pointed)):
        return []
    if page.pointers and not pointed and not page.more:
        return [OutOfReach()] if not continued and _falls_short(fields, page, given) else []
    unreached: list[Style] = [OutOfReach()] if page.more else []
    if continued:
        return pointed or unreached
    if found := [*pointed, *_by_row(fields, page, given), *_counted(fields, given, page), *_by_range(fields, page)]:
        return found
    return [OutOfReach()] if page.more or _is_full(fields, page, given) or _falls_short(fields, page, given) else []


def _is_bare_link(page: Page, style: Style) -> bool:
    return isinstance(style, ByLink) and "?" in style.url and not page.is_record and len(page.data or ()) <= 3


def _pointed(fields: Fields, page: Page) -> Iterator[Style]:
    for pointer in page.pointers:
        if pointer.value is None:
            continue
        field = _field_for(fields, pointer)
        if not field and pointer.name == "nextpage" and first_number(pointer.value) == (page.page_number or 0) + 1:
            yield ByLink(f"?page={pointer.value}", partial=True)  # the document leaves the parameter out
        elif not _is_link(pointer, field):
            yield ByCursor(field, pointer.value) if field else OutOfReach()
        elif "?" in pointer.value or not page.is_record:  # a record's link to its neighbour is no page
            yield ByLink(pointer.value)


def _field_for(fields: Fields, pointer: Leaf) -> Field | None:
    counters = [names.OFFSET if "offset" in pointer.name else names.PAGE] if first_number(pointer.value) else []
    wanted = (
        pointer.name,
        pointer.name.removeprefix("next"),
        names.CURSOR,
        names.AFTER,
        *counters,
        "page|offset|start",
    )
    return next(filter(None, map(fields.find, filter(None, wanted))), None)


def _is_link(pointer: Leaf, field: Field | None) -> bool:
    """A cursor in base64 may hold slashes, and even begin with one."""
    if not isinstance(text := pointer.value, str):
        return False
    if text.lower().startswith(("http://", "https://")) or "=" in text.partition("?")[2]:
        return True
    if fits(names.NEXT_LINK, pointer.path):
        return "/" in text
    takes_cursor = field and not fits(f"{names.PAGE}|{names.OFFSET}", field.name)
    return text.startswith("/") and pointer.name in ("next", "nextpage") and not takes_cursor


def _by_row(fields: Fields, page: Page, given: dict[str, Any]) -> Iterator[Style]:
    """A cursor under a plain name, or the id of the row at the page's edge."""
    if not page.rows:
        return
    after, before = fields.named(names.AFTER), fields.named(names.BEFORE)
    field = fields.named(names.CURSOR) or after
    if field and (cursor := page.value(names.ECHOED_CURSOR, str)) and cursor != field.read(given):
        yield ByCursor(field, cursor)
    elif page.more and before and before.read(given) is not None and isinstance(page.rows[0], dict):
        yield ByCursor(before, page.rows[0]["id"]) if page.rows[0].get("id") else OutOfReach()
    elif page.more and after:
        last = page.value("lastid", str) or (isinstance(page.rows[-1], dict) and page.rows[-1].get("id"))
        if last:
            yield ByCursor(after, last)


def _counted(fields: Fields, given: dict[str, Any], page: Page) -> Iterator[Style]:
    cursor = fields.named(names.CURSOR)
    if cursor and cursor.read(given) is not None:  # a walk by cursor ends where the cursors do
        return
    start = fields.named(names.START) if fields.named(names.SIZE) else None
    number, offset = fields.named(names.PAGE), fields.named(names.OFFSET) or start
    number, offset = (one if one and _is_number(one, given, page) else None for one in (number, offset))
    if offset and (not number or offset.read(given) is not None):
        yield ByOffset(offset)
    elif number:
        yield ByPageNumber(number)


def _by_range(fields: Fields, page: Page) -> Iterator[Style]:
    if (field := fields.named("range")) and page.next_range:
        yield ByCursor(field, page.next_range)


def _is_number(field: Field, given: dict[str, Any], page: Page) -> bool:
    """Some documents declare even these as strings."""
    if {"integer", "number"} & {*types_in(field.schema)}:
        return True
    echo = page.page_number if fits(names.PAGE, field.name) else page.number(names.echo_of(field.name))
    shown = (field.read(given), echo, field.schema.get("default"), *field.schema.get("examples", ()))
    return not fits(names.START, field.name) and first_number(*shown) is not None


def _is_full(fields: Fields, page: Page, given: dict[str, Any]) -> bool:
    """A bare list as long as it may be, which goes on from a row in a direction that nothing tells."""
    size = fields.named(names.SIZE)
    if not (size and fields.named(f"{names.AFTER}|{names.BEFORE}|since(id)?|maxid") and isinstance(page.data, list)):
        return False
    return len(page.data) == first_number(size.read(given), size.schema.get("default"))


def _falls_short(fields: Fields, page: Page, given: dict[str, Any]) -> bool:
    """Whether the totals tell of later rows. On a page that is not known to be the first, they tell nothing."""
    count, total = len(page.rows or ()), page.total
    if not page.rows or page.is_record or not (page.has_named_rows or isinstance(page.rows[0], dict)):
        return False
    start = first_number(page.start, page.number(names.echo_of("offset")))
    if total is not None and start is not None:
        return start + count < total
    placed = any(one.read(given) is not None for one in fields.all if _may_place(one))
    if placed or page.has_previous or (page.page_number or 0) > 1:
        return False
    return count < total if total is not None else (page.number(names.PAGES) or 0) > 1


def _may_place(field: Field) -> bool:
    return fits(names.MAYBE_POSITION, field.name) and not fits(names.SIZE, field.name)
