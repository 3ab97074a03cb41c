"""The reply headers that a result keeps."""

from collections.abc import Collection

import httpx2

from skillgen_runtime.contract.headers import COOKIE_HEADERS, is_always_kept


def kept_headers(response: httpx2.Response, declared: Collection[str]) -> dict[str, str]:
    names = (raw.decode("latin-1").lower() for raw, _ in response.headers.raw)
    return {
        name: response.headers[name]
        for name in names
        if is_always_kept(name) or (name in declared and name not in COOKIE_HEADERS)
    }
