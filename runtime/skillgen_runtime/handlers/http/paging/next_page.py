"""The arguments that fetch a reply's next page, if the reply is a page at all."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from skillgen_runtime.contract import SkillSpec
from skillgen_runtime.contract.paging_fields import PagingFields, fields_of
from skillgen_runtime.handlers.http.paging.outcome import END, NextPage
from skillgen_runtime.handlers.http.paging.page import Page
from skillgen_runtime.language import paging as names

if TYPE_CHECKING:
    from skillgen_runtime.handlers.http.paging.links import LinkContext


def find_next_page(
    spec: SkillSpec,
    arguments: Mapping[str, Any],
    headers: Mapping[str, str],
    data: Any,
    *,
    continued: bool,
    link_context: Callable[[], "LinkContext"],
) -> NextPage:
    """`continued` says that a continuation led here. `link_context` is called only if the reply has a next link."""
    if spec.policy.paging is False or spec.effect == "destructive":
        return END
    fields, page = fields_of(spec), Page(data, headers, spec.policy.paging)
    if not (continued or "link" in headers or _may_be_a_page(spec, fields, page)):
        return END
    from skillgen_runtime.handlers.http.paging.following import page_after

    found, total = page_after(spec, arguments, page, continued, link_context), _total(page)
    return found if total is None else found._replace(total=total)


def _total(page: Page) -> int | None:
    """A record's total is one of its own fields, and one under the count of these rows counts something else."""
    if page.is_record or page.rows is None or page.total is None:
        return None
    return page.total if page.total >= len(page.rows) else None


def _may_be_a_page(spec: SkillSpec, fields: PagingFields, page: Page) -> bool:
    """A quick look, which spares most replies the rest."""
    reads = spec.effect == "read"
    if page.rule or fields.named(names.POSITION):
        return True
    if isinstance(page.data, dict) and (page.is_record or not reads):
        return any(names.fits(rf".*next.*|links?|hasmore|{names.LAST_KEY}", names.plain_name(key)) for key in page.data)
    has_size = fields.named(names.SIZE) is not None
    return reads and (page.has_signs(any_total=has_size) or (has_size and isinstance(page.data, list)))
