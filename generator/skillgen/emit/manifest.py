"""`manifest.json`: what made a package, the names that it gave, and which files are skillgen's."""

import hashlib
import json
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from skillgen.plan.drafts import Drafts
from skillgen.plan.model import Plan
from skillgen.plan.overrides import Overrides
from skillgen.spec.diagnostics import Problem

FILE_NAME = "manifest.json"
FORMAT = 1


class Options(BaseModel):
    """`spec` is a URL without credentials, or a path relative to the package."""

    spec: str
    include: list[str] = []
    exclude: list[str] = []
    follow_remote_refs: bool = False


class Given(BaseModel):
    """`effect_overridden` says that the effect is the user's word, which the generated tests do not doubt."""

    name: str
    namespace: str
    version: str
    effect: str = ""
    effect_overridden: bool = False
    error_codes: dict[str, str]


class Manifest(BaseModel):
    generator: Literal["skillgen"] = "skillgen"
    format: int = FORMAT
    tools: dict[str, str]
    options: Options
    overrides: str
    drafts: str = ""
    skills: dict[str, Given]
    files: dict[str, str]


def file_hash(content: bytes) -> str:
    """Line endings do not count, since git may convert them."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


def make_manifest(
    plan: Plan, options: Options, overrides: Overrides, drafts: Drafts, hashes: Mapping[str, str]
) -> Manifest:
    return Manifest(
        tools={name: version(name) for name in ("openapi-skillgen", "datamodel-code-generator", "ruff")},
        options=options,
        overrides=overrides.fingerprint(),
        drafts=drafts.fingerprint(),
        skills={
            skill.operation: Given(
                name=skill.name,
                namespace=skill.namespace,
                version=skill.version,
                effect=skill.effect,
                effect_overridden=skill.effect_overridden,
                error_codes={str(status): error.code for status, error in skill.errors.items()},
            )
            for skill in plan.skills
        },
        files=dict(sorted(hashes.items())),
    )


def read_manifest(package: Path) -> Manifest | None:
    """None for a folder that skillgen did not write, or whose manifest is damaged."""
    try:
        content: Any = json.loads((package / FILE_NAME).read_bytes())
        if content["generator"] == "skillgen" and content["format"] > FORMAT:
            message = f"The package has format {content['format']}, from a newer skillgen."
            raise Problem("newer-format", package / FILE_NAME, message, "Upgrade skillgen.")
        return Manifest.model_validate(content)
    except (OSError, ValueError, KeyError, TypeError):
        return None
