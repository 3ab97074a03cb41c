"""What APIs call the parts of paging. Names are compared in lower case and without punctuation."""

import re
from functools import lru_cache

# Arguments
SIZE = r"perpage|pagesize|limit|max(page)?(results|items|size)|size|count|top|first|take|rows|itemsperpage|pagelimit"
PAGE = r"page|page(number|num|no|index)|current(page)?"
OFFSET = r"(page)?offset|skip|startat|startindex"
START = r"start|from"  # an offset only beside a size
_COUNTING = r"offset|index|skip\w*"
_TIME = r"date|time|datetime|timestamp|epoch|unix|millis|(milli|micro|nano)?seconds"
CURSOR = (
    r"(page|next|start)?cursor|(next)?(page|next|continuation|pagination|skip)token|(next)?marker"
    r"|continue|(xms)?continuation|pageinfo|iterator|bookmark|cursormark|scroll(id|param|token)|exclusivestart\w+"
    r"|(continue|paging|resumption)token|pag(e|ing)state|(next|page|pagination)key"
)
AFTER = r"(starting|page)?after(id)?"
BEFORE = r"(ending|page)?before(id)?"
FORWARD_POSITION = f"{PAGE}|{OFFSET}|{CURSOR}|{AFTER}"
POSITION = f"{FORWARD_POSITION}|{BEFORE}"
MAYBE_POSITION = f"{POSITION}|p|pg|range|.*(mark|marker|token|cursor|position|key)|(start|from|since|last|max|min).*"
PAGING_OBJECT = r".*pag(e|eable|er|ing|ination|erequest).*|options"

# Fields and headers of a reply, by their whole path
_AROUND = r"(meta|metadata|data|result|info|pagination|paging|pageable|page|odata)*"
WRAPPER = r"data|result|response|payload|body|page"
LAST_KEY = r"lastevaluated\w+"
NEXT_LINK = r".*next(page|records|results)?(ur[il]|link|href|path)|.*links?next"
NEXT = (
    r".*next(page)?(cursor(mark)?|token|marker|key|offset|number|after|results)?|(.*meta.*)?continue"
    rf"|.*(endcursor|continuation|continuationtoken)|next\w*position|.*{LAST_KEY}|{NEXT_LINK}"
)
PREVIOUS = r".*prev(ious)?(page)?(cursor|token|ur[il]|link|href)?"
# These two hold the next page's position, or only the request's again.
ECHOED_CURSOR = r"(?!.*prev).*(cursor|cursorsafter|marker|iterator|bookmark|scrollid)"
ECHOED_POSITION = rf"{_AROUND}({OFFSET}|{CURSOR})"
MORE = r"(.*has)?more(results|items|pages|records|available)?|.*hasnext(page)?|(is)?truncated"
LAST = rf"{_AROUND}(is)?last(page)?"
_TOTAL = r"total(count|items|results|records|rows|hits|elements|entries|size|value)?"
TOTAL = rf"{_AROUND}({_TOTAL}|numfound)"
COUNT = rf"{_AROUND}count"  # of this page, or of the whole list
PAGES = rf"{_AROUND}(totalpages?|pagecount|pages|numpages|nbpages)"
LAST_PAGE = rf"{_AROUND}lastpage"
ECHOED_PAGE = rf"{_AROUND}({PAGE})"
ECHOED_SIZE = rf"{_AROUND}(perpage|pagesize|limit|maxresults)"
_SIGN = (
    r".*(next|link|more|pag|cursor|continu|truncated|scroll|lastevaluated).*"
    r"|(is)?last|(odata)?count|numfound|done|contentrange|offset|marker|bookmark"
)
ANY_SIGN = f".*total.*|{_SIGN}"
# Without totals of other things than rows, such as `total_weight`.
FIRM_SIGN = f"{_SIGN}|.*{_TOTAL}|{_AROUND}(count|numfound|(is)?last|{OFFSET}|{CURSOR})"
ITEMS = r"data|items|results|records|values?|entries|list|rows|content|elements"


def counts_rows(description: str) -> bool:
    """Whether a `start` or a `from` may be an offset. One that is described as a time is none."""
    words = {*re.findall(r"[a-z]+", description.lower())}
    return any(fits(_COUNTING, word) for word in words) or not any(fits(_TIME, word) for word in words)


def echo_of(name: str) -> str:
    """The pattern of a field in which a reply repeats this argument."""
    return _AROUND + plain_name(name)


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name[:100].lower())


@lru_cache(maxsize=16_384)
def fits(pattern: str, name: str) -> bool:
    return bool(re.fullmatch(pattern, name))


def first_number(*values: object) -> int | None:
    """The first that is a whole number of at least zero, or the text of one."""
    for value in values:
        if type(value) in (int, str) and (text := str(value)).isdecimal() and len(text) < 19:
            return int(text)
    return None
