"""The reply headers that a result keeps."""

from collections.abc import Collection, Mapping

from skillgen_runtime.contract.headers import COOKIE_HEADERS, is_always_kept


def kept_headers(headers: Mapping[str, str], declared: Collection[str]) -> dict[str, str]:
    return {
        name: value
        for name, value in headers.items()
        if is_always_kept(name) or (name in declared and name not in COOKIE_HEADERS)
    }
