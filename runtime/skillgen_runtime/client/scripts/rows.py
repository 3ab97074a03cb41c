"""`all_items`: every row of a list, or a failure."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from skillgen_runtime.client.pages import PageWalk
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.flow import Flow
from skillgen_runtime.contract import Result, SkillSpec
from skillgen_runtime.contract.paging_fields import fields_of
from skillgen_runtime.handlers.http.paging.page import Page, id_of
from skillgen_runtime.language import paging as names

_MAX_WALKS = 3

Fetch = Callable[[Any], Flow[Result]]


@dataclass
class _Listing:
    """The rows of one walk. A row that an earlier page gave, with the same id and fields, is taken once."""

    rows: list[Any] = field(default_factory=list)
    by_id: dict[str, Any] = field(default_factory=dict)
    totals: list[int] = field(default_factory=list)
    overlaps: int = 0  # rows with an id that an earlier page had

    def add(self, rows: list[Any], total: int | None) -> None:
        on_page = {}
        for row in rows:
            key = repr(id_of(row))
            self.overlaps += key in self.by_id
            if key not in self.by_id or self.by_id[key] != row:
                self.rows.append(row)
            if id_of(row) is not None:
                on_page[key] = row
        self.by_id |= on_page
        self.totals += [] if total is None else [total]

    @property
    def total(self) -> int:
        """The first page's. A row that is deleted meanwhile lowers the later ones, and may hide another row."""
        return self.totals[0] if self.totals else 0

    @property
    def may_have_shifted(self) -> bool:
        if self.overlaps:
            return not 0 < self.total <= len(self.by_id)
        return len(self.rows) < self.total and len(set(self.totals)) > 1


def all_rows(spec: SkillSpec, arguments: Any, fetch: Fetch) -> Flow[Result]:
    """Returns the last page's result with all the rows as its data, or the page that failed. May raise a Refusal.

    A list that seems to have changed between its pages is walked again, until it holds still.
    """
    earlier = None
    for _ in range(_MAX_WALKS):
        listing = _Listing()
        last = yield from _walk(spec, arguments, fetch, listing)
        if last.status != "success":
            return last
        outline = list(listing.by_id), listing.totals
        if not listing.may_have_shifted or outline == earlier:
            break
        earlier = outline
    else:
        raise _incomplete(spec, "The list keeps changing between its pages.")
    position = fields_of(spec).named(names.POSITION)
    starts_later = position is not None and position.read(arguments) not in (None, "", 0, 1, "0", "1")
    if len(listing.rows) < listing.total and not starts_later:
        raise _incomplete(spec, f"The API counts {listing.total:,} rows, and its pages gave {len(listing.rows):,}.")
    if position is None and not listing.totals and _fills_its_limit(spec, arguments, last, len(listing.rows)):
        raise _incomplete(spec, f"It gave as many as its limit, {len(listing.rows):,}, so ask for a larger one.")
    return last.model_copy(update={"data": listing.rows})


def _walk(spec: SkillSpec, arguments: Any, fetch: Fetch, listing: _Listing) -> Flow[Result]:
    """Adds each page's rows to the listing. Returns the last page, or the one that failed."""
    walk = PageWalk(arguments, max_pages=sys.maxsize)  # the script's limit on calls ends it
    while walk.has_next:
        for result in walk.take((yield from fetch(walk.arguments))):
            if result.status != "success":
                return result
            if result.meta.truncated:
                raise _incomplete(spec, " ".join(result.meta.warnings))
            listing.add(_rows(spec, result, is_only_page=not (listing.rows or walk.has_next)), result.meta.total)
            last = result
    return last


def _fills_its_limit(spec: SkillSpec, arguments: Any, last: Result, count: int) -> bool:
    """Whether a list that shows no way of paging has just as many rows as were asked for, and so may have more."""
    size, page = fields_of(spec).named(names.SIZE), Page(last.data, rule=spec.policy.paging)
    if size is None or spec.policy.paging is False or page.rule or page.more is False or page.pointers:
        return False
    return count > 0 and count == names.first_number(size.read(arguments), size.schema.get("default"))


def _rows(spec: SkillSpec, result: Result, *, is_only_page: bool) -> list[Any]:
    page = Page(result.data, rule=spec.policy.paging)
    in_doubt = is_only_page and "items" not in page.rule and (page.is_record or not page.has_named_rows)
    if page.rows is not None and not in_doubt:
        return page.rows
    fields = page.data if isinstance(page.data, dict) else {}
    # Many APIs leave an empty list out, or give null for it.
    has_null_rows = any(fields[key] is None and names.fits(names.ITEMS, names.plain_name(key)) for key in fields)
    is_empty = has_null_rows or result.meta.total == 0 or "items" in page.rule or (fields and not is_only_page)
    if not page.data or (is_empty and page.rows is None):
        return []
    shape = f" Its fields are {', '.join(list(fields)[:20])}." if fields else ""
    raise Refusal("SCRIPT_FAILED", f"{spec.name} does not give one list. Call it without all_items.{shape}")


def _incomplete(spec: SkillSpec, cause: str) -> Refusal:
    advice = "Narrow the list with its arguments, or fetch its pages one by one."
    return Refusal("CHECK_FAILED", f"all_items could not get every row of {spec.name}. {cause} {advice}")
