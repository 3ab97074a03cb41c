"""From a page to the arguments of the next. `styles` tells the way of paging, and this follows it."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.contract import SkillSpec
from skillgen_runtime.contract.paging_fields import fields_of
from skillgen_runtime.handlers.http.paging import counting
from skillgen_runtime.handlers.http.paging.links import LinkContext, NextLink
from skillgen_runtime.handlers.http.paging.outcome import END, UNREACHABLE, NextPage
from skillgen_runtime.handlers.http.paging.page import Page
from skillgen_runtime.handlers.http.paging.styles import ByCount, ByCursor, ByLink, Style, StyleFinder


def page_after(
    spec: SkillSpec, arguments: Mapping[str, Any], page: Page, continued: bool, link_context: Callable[[], LinkContext]
) -> NextPage:
    given = {name: value for name, value in arguments.items() if name in spec.input_schema["properties"]}
    styles = StyleFinder(fields_of(spec), page, given).find(continued=continued)
    found = _follow(spec, styles, page, given, continued, link_context) if styles else END
    return found._replace(truncated=True) if found.arguments is None and page.more else found


def _follow(
    spec: SkillSpec,
    styles: list[Style],
    page: Page,
    given: dict[str, Any],
    continued: bool,
    link_context: Callable[[], LinkContext],
) -> NextPage:
    """The first that works of: arguments that the reply points to, a continuation, and counting."""
    fields, links = fields_of(spec), []
    for style in styles:
        found = None
        if isinstance(style, ByLink):
            with suppress(ValueError):
                links.append(NextLink(style, link_context()))
                found = None if continued else links[-1].as_arguments(fields, given)
        elif isinstance(style, ByCursor) and not continued:
            found = NextPage(style.field.write(given, style.value))
            if found.arguments == given and not style.field.is_scroll:  # a feed with nothing new repeats its cursor
                return END
        if found and _is_valid(spec, found):
            return found
    for link in links if spec.effect == "read" else ():
        if found := link.as_continuation(given, in_record=page.is_record):
            return found
    for style in styles:
        if isinstance(style, ByCount):
            count = counting.by_offset if style.is_offset else counting.by_page_number
            found = count(style.field, fields, page, given)
            if found.arguments is None:
                return UNREACHABLE if isinstance(styles[0], ByLink | ByCursor) else found
            return found if _is_valid(spec, found) else UNREACHABLE
    return UNREACHABLE


def _is_valid(spec: SkillSpec, found: NextPage) -> bool:
    try:
        spec.validator.admit(found.arguments)
    except Refusal:
        return False
    return True
