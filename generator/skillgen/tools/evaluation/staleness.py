"""Overrides and drafts take effect at generation, so judging a package before that judges the old words."""

import logging
from pathlib import Path

from skillgen.project.folder import load_drafts, load_overrides
from skillgen.project.manifest import read_manifest


def stale_warnings(folder: Path) -> list[str]:
    manifest = read_manifest(folder)
    if not manifest:
        return []
    stored = {
        "overrides.yaml": manifest.overrides == load_overrides(folder).fingerprint(),
        "drafts.yaml": manifest.drafts == load_drafts(folder).fingerprint(),
    }
    warnings = [
        f"{name} has changed since the package was generated. Run `skillgen update` to apply it."
        for name, fresh in stored.items()
        if not fresh
    ]
    for warning in warnings:
        logging.getLogger("skillgen").warning(warning)
    return warnings
