"""`all_items`: every row of a list, or a failure."""

import sys
from collections.abc import Callable
from typing import Any

from skillgen_runtime.client.pages import PageWalk
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.flow import Flow
from skillgen_runtime.contract import Result, SkillSpec
from skillgen_runtime.contract.paging_fields import fields_of
from skillgen_runtime.handlers.http.paging.page import Page
from skillgen_runtime.language import paging as names


def all_rows(spec: SkillSpec, arguments: Any, fetch: Callable[[Any], Flow[Result]]) -> Flow[Result]:
    """Returns the last page's result with all the rows as its data, or the page that failed. May raise a Refusal."""
    walk = PageWalk(arguments, max_pages=sys.maxsize)  # the script's limit on calls ends it
    rows: list[Any] = []
    while walk.has_next:
        for result in walk.take((yield from fetch(walk.arguments))):
            if result.status != "success":
                return result
            if result.meta.truncated:
                raise _incomplete(spec, " ".join(result.meta.warnings))
            rows += _rows(spec, result, is_only_page=not (rows or walk.has_next))
            last = result
    position = fields_of(spec).named(names.POSITION)
    starts_later = position is not None and position.read(arguments) is not None
    if len(rows) < (last.meta.total or 0) and not starts_later:
        raise _incomplete(spec, f"The API counts {last.meta.total:,} rows, and its pages gave {len(rows):,}.")
    return last.model_copy(update={"data": rows})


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
