"""Following a page number or an offset."""

import re
from functools import lru_cache
from typing import Any

from skillgen_runtime.contract.continuation import NextPageHint
from skillgen_runtime.contract.paging_fields import PagingField, PagingFields
from skillgen_runtime.handlers.http.paging.outcome import END, UNREACHABLE, NextPage
from skillgen_runtime.handlers.http.paging.page import Page
from skillgen_runtime.language import paging as names
from skillgen_runtime.language.paging import first_number

_DOCUMENTED_FIRST = re.compile(
    r"\b(0|1|zero|one)[- ](?:based|indexed)|(?:start|begin)\w* (?:at|from|with) (0|1|zero|one)\b|\((0|1)\.\.N\)",
    re.IGNORECASE,
)


def by_page_number(field: PagingField, fields: PagingFields, page: Page, given: dict[str, Any]) -> NextPage:
    count, asked = len(page.rows or ()), first_number(field.read(given))
    first = _first_page(field, page, asked)
    # Where the first page's number is not known, taking it for 1 can cost an empty page, and never a row.
    before = 0 if asked is None else max(asked - (1 if first is None else first), 0)
    here = first if asked is None else asked
    size = _Size(fields, page, given)
    more = page.more or _more_pages(page, before, here or 0, size)
    if more is False:
        return END
    if more is None:
        return NextPage(None, NextPageHint(guess=field.write(given, 1 if here is None else here + 1)))
    if size.field and size.asked and not before and page.total and (page.total - count) % size.asked == 0:
        # Under a cap on the size, a later page would add up to the total and pass for the last.
        given = size.field.write(given, count) if 0 < count < min(size.asked, page.total) else given
    if here is None:
        return NextPage(field.write(given, 2), NextPageHint(first_rows=page.fingerprint))
    return NextPage(field.write(given, here + 1))


def by_offset(field: PagingField, fields: PagingFields, page: Page, given: dict[str, Any]) -> NextPage:
    count, asked = len(page.rows or ()), first_number(field.read(given))
    if not count:
        return _after_empty_offset(field, _Size(fields, page, given).full, page, given)
    first, echo = _documented_first(field), page.number(names.echo_of(field.name))
    if asked is None and echo == count and first != echo:
        echo = None  # some replies give the next page's offset under this name
    here = first_number(asked, echo, first) or 0
    if first is None:
        first = here if asked is None else int(field.name == "startindex")
    if page.more:
        more: bool | None = True
    elif page.total is not None and page.total >= count:
        more = max(here - min(first, 1), 0) + count < page.total
    else:
        more = _Size(fields, page, given).more_after(count)
    following = field.write(given, here + count)
    if more is None:
        return NextPage(None, NextPageHint(guess=following))
    return NextPage(following) if more else END


def _after_empty_offset(field: PagingField, size: int | None, page: Page, given: dict[str, Any]) -> NextPage:
    """A server that filters rows after paging them may give an empty page before the end."""
    here = first_number(field.read(given)) or 0
    if not size:
        return UNREACHABLE if 0 < here < (page.total or 0) else END
    return NextPage(field.write(given, here + size)) if here + size < (page.total or 0) else END


@lru_cache(maxsize=1024)
def _documented_first(field: PagingField) -> int | None:
    found = _DOCUMENTED_FIRST.search(field.schema.get("description", ""))
    word = found and next(filter(None, found.groups())).lower()
    stated = (field.schema.get("default"), word and int(word in ("1", "one")), field.schema.get("minimum"))
    return next((number for number in map(first_number, stated) if number in (0, 1)), None)


def _first_page(field: PagingField, page: Page, asked: int | None) -> int | None:
    """The number of the first page, or None where nothing tells it or the reply and the document disagree."""
    documented, echo = _documented_first(field), page.page_number
    if asked is not None:
        return 0 if asked == 0 else documented
    if echo in (0, 1):
        return echo if documented in (None, echo) else None
    return documented


def _more_pages(page: Page, before: int, here: int, size: "_Size") -> bool | None:
    """Whether another page follows the `before` earlier ones and this. None means that it is only unlikely."""
    count, total = len(page.rows or ()), page.total
    if (pages := page.number(names.PAGES)) is not None:
        return before + 1 < pages
    if (last := page.number(names.LAST_PAGE)) is not None:
        return max(here, 1) < last if not before else here < last
    if not count:  # a server that filters rows after paging them may give an empty page before the end
        return bool(size.full and total and (before + 1) * size.full < total)
    if total is None or total < count:
        return size.more_after(count)
    if (before + 1) * count >= total:
        return False
    adds_up = size.full and before * size.full + count == total
    return size.more_after(count, round_is_cap=False) if adds_up else True


class _Size:
    """How many rows a full page has. A server may give fewer than were asked for, so that is only `asked`."""

    def __init__(self, fields: PagingFields, page: Page, given: dict[str, Any]) -> None:
        self.field = fields.named(names.SIZE)
        self.asked = first_number(self.field.read(given)) if self.field else None
        self._default = first_number(self.field.schema.get("default")) if self.field else None
        self._echoed = page.size if page.size != self.asked else None  # the request's own again proves nothing
        self.full = self._echoed or self.asked or self._default

    def more_after(self, count: int, *, round_is_cap: bool = True) -> bool | None:
        if not self.full or count >= self.full:
            return True
        if round_is_cap and (count % 10 == 0 or count % 25 == 0):
            return True
        return False if self._echoed or (self._default and count < self._default) else None
