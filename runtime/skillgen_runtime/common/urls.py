"""Web addresses."""

from functools import lru_cache

import httpx2


@lru_cache(maxsize=256)
def is_web_address(url: str) -> bool:
    try:
        parsed = httpx2.URL(url)
    except httpx2.InvalidURL:
        return False
    return parsed.scheme in ("http", "https") and bool(parsed.host) and (parsed.port or 0) < 65536
