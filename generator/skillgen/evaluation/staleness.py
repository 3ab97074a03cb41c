"""Overrides take effect at generation, so judging a package before that judges the old words."""

import logging
from pathlib import Path

from skillgen.emit.manifest import read_manifest
from skillgen.generate import load_overrides


def stale_warnings(folder: Path) -> list[str]:
    manifest = read_manifest(folder)
    if not manifest or manifest.overrides == load_overrides(folder).fingerprint():
        return []
    warning = "overrides.yaml has changed since the package was generated. Run from-openapi again to apply it."
    logging.getLogger("skillgen").warning(warning)
    return [warning]
