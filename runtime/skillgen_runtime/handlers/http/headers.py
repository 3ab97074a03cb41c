"""The reply headers that a result keeps."""

import re
from collections.abc import Collection
from functools import lru_cache

import httpx2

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


def kept_headers(response: httpx2.Response, declared: Collection[str]) -> dict[str, str]:
    names = (raw.decode("latin-1").lower() for raw, _ in response.headers.raw)
    return {
        name: response.headers[name]
        for name in names
        if is_always_kept(name) or (name in declared and name not in COOKIE_HEADERS)
    }
