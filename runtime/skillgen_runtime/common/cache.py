"""Where results that can be made again are kept."""

import os
from pathlib import Path


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("SKILLGEN_CACHE") or user_cache_path("skillgen"))
