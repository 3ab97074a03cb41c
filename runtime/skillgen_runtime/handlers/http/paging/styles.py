"""Which way of paging a reply uses: the one that the skill declares, or else a guess."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from skillgen_runtime.contract.paging_fields import PagingField, PagingFields
from skillgen_runtime.handlers.http.paging.layout import Leaf
from skillgen_runtime.handlers.http.paging.page import Page
from skillgen_runtime.language import paging as names
from skillgen_runtime.language.paging import first_number, fits
from skillgen_runtime.schema import from_text, types_in

_NUMBER_OR_DATE = re.compile(r"-?\d*|\d{4}-\d\d-\d\d.*")


class ByLink(NamedTuple):
    """A `partial` link is a query that only changes the request's own."""

    url: str
    partial: bool = False


class ByCursor(NamedTuple):
    field: PagingField
    value: Any


class ByCount(NamedTuple):
    """A page number, or an offset."""

    field: PagingField
    is_offset: bool


class OutOfReach(NamedTuple):
    """There are more rows, and nothing that leads to them."""


Style = ByLink | ByCursor | ByCount | OutOfReach


@dataclass
class StyleFinder:
    """Sets a reply beside the arguments that the call was `given`."""

    fields: PagingFields
    page: Page
    given: dict[str, Any]

    def find(self, *, continued: bool) -> list[Style]:
        """The ways that may lead on, best first, or none at the list's end. `continued` says that a link led here."""
        page = self.page
        if not page.may_guess:
            return self._overridden()
        if "next" in page.header_links:
            return [ByLink(page.header_links["next"]), *self._pointed()]
        if page.more is False:
            return []
        pointed = [*(() if continued and "cursor" in page.rule else self._declared()), *self._pointed()]
        if not (pointed or page.more) and self._ends_by_header():
            return []
        if page.rows is None and not self._may_omit_rows(pointed):
            return [OutOfReach()] if isinstance(page.data, str) and not continued and self._falls_short() else []
        if page.pointers and not pointed and not page.more:
            return [OutOfReach()] if not continued and self._falls_short() else []
        if continued:
            return pointed or ([OutOfReach()] if page.more else [])
        if found := [*pointed, *self._by_row(), *self._counted(), *self._by_range()]:
            return found
        return [OutOfReach()] if page.more or self._is_full() or self._falls_short() else []

    def _overridden(self) -> list[Style]:
        page, rule = self.page, self.page.rule
        field = self.fields.argument(rule.get("cursor") or rule.get("page") or rule.get("offset"))
        if page.more is False:
            return []
        if field and "cursor" not in rule:
            return [ByCount(field, is_offset="page" not in rule)]
        return [ByCursor(field, page.declared_next)] if field and page.declared_next is not None else []

    def _declared(self) -> Iterator[Style]:
        """The cursor or link that the document promises. Any other kind of value there is left to the guess."""
        page, value = self.page, self.page.declared_next
        if not page.rows or value in (None, 0, -1):
            return
        field, name = self.fields.argument(page.rule.get("cursor")), names.plain_name(page.rule.get("next", "nextlink"))
        if page.pointers and "next" not in name and not fits(names.NEXT, name):  # it may only repeat the request's
            return
        if _is_link(Leaf(name, name, value), field):
            if "link" in page.rule and ("?" in value or not page.is_record):
                yield ByLink(value)
        elif field and from_text(value, field.schema) != field.read(self.given):
            yield ByCursor(field, value)

    def _ends_by_header(self) -> bool:
        """Whether a Link header with no next link shows the end. Some servers only ever give `first` and `last`."""
        links = self.page.header_links
        if links.keys() & {"prev", "previous"}:
            return True
        if "last" not in links:
            return "first" in links and self.page.total is None and self.page.number(names.PAGES) is None
        last = parse_qsl(links["last"].partition("?")[2])
        positions = [field for field in self.fields.all if fits(names.POSITION, field.name)]
        return links["last"] == links.get("first") or any((f.query, str(f.read(self.given))) in last for f in positions)

    def _may_omit_rows(self, pointed: list[Style]) -> bool:
        """Some APIs leave an empty list out, though more may follow."""
        page = self.page
        if self.fields.named(names.CURSOR) and not isinstance(page.data, str):
            return True
        if page.is_record:
            return False
        if page.page_number is not None and page.number(names.PAGES):
            return True
        has_link = any(isinstance(style, ByLink) and "?" in style.url for style in pointed)
        return bool(pointed) if isinstance(page.data, str) else has_link and len(page.data or ()) <= 3

    def _pointed(self) -> Iterator[Style]:
        """What the fields that name the next page lead to."""
        page = self.page
        for pointer in page.pointers:
            if pointer.value is None:
                continue
            field = self._field_for(pointer)
            if not field and pointer.name == "nextpage" and first_number(pointer.value) == (page.page_number or 0) + 1:
                yield ByLink(f"?page={pointer.value}", partial=True)  # the document leaves the parameter out
            elif not _is_link(pointer, field):
                yield ByCursor(field, pointer.value) if field else OutOfReach()
            elif "?" in pointer.value or not page.is_record:  # a record's link to its neighbour is no page
                yield ByLink(pointer.value)

    def _field_for(self, pointer: Leaf) -> PagingField | None:
        wanted = [pointer.name, pointer.name.removeprefix("next"), names.CURSOR, names.AFTER]
        if first_number(pointer.value):
            wanted.append(names.OFFSET if "offset" in pointer.name else names.PAGE)
        wanted.append("page|offset|start")
        return next(filter(None, map(self.fields.find, filter(None, wanted))), None)

    def _by_row(self) -> Iterator[Style]:
        """A cursor under a plain name, or the id of the row at the page's edge."""
        page, rows = self.page, self.page.rows
        if not rows or (page.is_bare and not page.more):
            return
        after, before = self.fields.named(names.AFTER), self.fields.named(names.BEFORE)
        if cursor := next(self._plain_cursors(), None):
            yield cursor
        elif page.more and before and before.read(self.given) is not None and isinstance(rows[0], dict):
            yield ByCursor(before, rows[0]["id"]) if rows[0].get("id") else OutOfReach()
        elif page.more and after:
            last = page.value("lastid", str) or (isinstance(rows[-1], dict) and rows[-1].get("id"))
            if last:
                yield ByCursor(after, last)

    def _plain_cursors(self) -> Iterator[ByCursor]:
        """A cursor that is not called the next is the next page's if it is not the request's own again."""
        if field := self.fields.named(names.CURSOR) or self.fields.named(names.AFTER):
            cursor = self.page.value(names.ECHOED_CURSOR, str)
            if not cursor and fits(names.CURSOR, field.name):
                cursor = self.page.value(names.echo_of(field.name), str)
            if cursor and (cursor != field.read(self.given) or field.is_scroll):
                yield ByCursor(field, cursor)
        for field in self.fields.all:  # such as an `offset` that is no number
            if fits(names.FORWARD_POSITION, field.name):
                cursor = self._opaque(names.echo_of(field.name))
                if cursor and cursor != field.read(self.given):
                    yield ByCursor(field, cursor)

    def _opaque(self, pattern: str) -> str | None:
        """The reply's text under such a name, unless it is a number or a date."""
        text: str = self.page.value(pattern, str) or ""
        return None if _NUMBER_OR_DATE.fullmatch(text) else text

    def _counted(self) -> Iterator[Style]:
        fields, rule = self.fields, self.page.rule
        cursor = fields.argument(rule.get("cursor")) or fields.named(names.CURSOR)
        if cursor and cursor.read(self.given) is not None:  # a walk by cursor ends where the cursors do
            return
        start = fields.named(names.START) if fields.named(names.SIZE) else None
        start = start if start and names.counts_rows(start.schema.get("description", "")) else None
        number = fields.page_number(rule)
        offset = fields.argument(rule.get("offset")) or fields.named(names.OFFSET) or start
        number, offset = (one if one and self._is_number(one) else None for one in (number, offset))
        if offset and (not number or offset.read(self.given) is not None):
            yield ByCount(offset, is_offset=True)
        elif number:
            yield ByCount(number, is_offset=False)

    def _by_range(self) -> Iterator[Style]:
        if (field := self.fields.named("range")) and self.page.next_range:
            yield ByCursor(field, self.page.next_range)

    def _is_number(self, field: PagingField) -> bool:
        """Some documents declare even a page number or an offset as a string."""
        if {"integer", "number"} & {*types_in(field.schema)}:
            return True
        echo = self.page.page_number if fits(names.PAGE, field.name) else self.page.number(names.echo_of(field.name))
        shown = (field.read(self.given), echo, field.schema.get("default"), *field.schema.get("examples", ()))
        return not fits(names.START, field.name) and first_number(*shown) is not None

    def _is_full(self) -> bool:
        """A bare list as long as it may be, which goes on from a row in a direction that nothing tells."""
        size, edge = self.fields.named(names.SIZE), self.fields.named(f"{names.AFTER}|{names.BEFORE}|since(id)?|maxid")
        if not (size and edge and isinstance(self.page.data, list)):
            return False
        return len(self.page.data) == first_number(size.read(self.given), size.schema.get("default"))

    def _falls_short(self) -> bool:
        """Whether the reply tells of later rows. On a page that is not known to be the first, totals tell nothing."""
        page, total = self.page, self.page.total
        rows = page.data.splitlines() if isinstance(page.data, str) else page.rows  # text has a row a line at most
        if not rows or page.is_record or not (page.has_named_rows or isinstance(rows[0], dict)):
            return False
        start = first_number(page.start, page.number(names.echo_of("offset")))
        if total is not None and start is not None:
            return start + len(rows) < total
        placed = any(one.read(self.given) is not None for one in self.fields.all if _may_place(one))
        if placed or page.has_previous or (page.page_number or 0) > 1:
            return False
        if total is not None:
            return len(rows) < total
        has_cursor = not page.pointers and self._opaque(names.ECHOED_POSITION)
        return bool(has_cursor) or (page.number(names.PAGES) or 0) > 1 or page.header_links.keys() >= {"first", "last"}


def _is_link(pointer: Leaf, field: PagingField | None) -> bool:
    """A cursor in base64 may hold slashes, and even begin with one."""
    if not isinstance(text := pointer.value, str):
        return False
    if text.lower().startswith(("http://", "https://")) or "=" in text.partition("?")[2]:
        return True
    if fits(names.NEXT_LINK, pointer.path):
        return "/" in text
    takes_cursor = field and not fits(f"{names.PAGE}|{names.OFFSET}", field.name)
    return text.startswith("/") and pointer.name in ("next", "nextpage") and not takes_cursor


def _may_place(field: PagingField) -> bool:
    return fits(names.MAYBE_POSITION, field.name) and not fits(names.SIZE, field.name)
