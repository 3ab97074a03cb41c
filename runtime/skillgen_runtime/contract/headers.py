"""Which reply headers a result keeps."""

import re
from functools import lru_cache

from skillgen_runtime.contract.outcomes import POINTER_HEADERS

COOKIE_HEADERS = ("set-cookie", "set-cookie2", "cookie")

_TOTAL = re.compile(
    r"(.*-)?total(-?(count|pages|items|records|results|entries|elements|rows))?"
    r"|(.*-)?(item|page|pagination|result|record|row)s?-count|content-range"
)


@lru_cache(maxsize=1024)
def is_always_kept(name: str) -> bool:
    """Whether a header of this lower-case name is kept even where the document does not declare it."""
    return name == "etag" or name in POINTER_HEADERS or bool(_TOTAL.fullmatch(name) and "limit" not in name)
