"""Names of fields and settings, in other spellings."""

import re
from functools import lru_cache


@lru_cache(maxsize=256)
def env_name(*parts: str) -> str:
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})", "_", "_".join(parts))
    return re.sub(r"[^A-Z0-9]+", "_", words.upper()).strip("_")


@lru_cache(maxsize=4096)
def snake(name: str) -> str:
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name[-80:])).strip("_").lower()
