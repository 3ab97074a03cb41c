"""`manifest.json`: what made a package, the names that it gave, and which files are skillgen's."""

import json
import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel

from skillgen.project.history import History, OmitIfEmpty, SkillRecord
from skillgen.spec.load import is_url, public_url
from skillgen.support.diagnostics import InputError
from skillgen_runtime.common.digests import short_digest

FILE_NAME = "manifest.json"
FORMAT = 2
_KEPT_QUERY_KEYS = ("api-version", "branch", "format", "group", "inline", "lang", "raw", "ref", "v", "version")


class Options(BaseModel):
    """How a package is generated. It keeps locations as URLs without credentials, or as paths relative to itself."""

    spec: str
    spec_is_partial: Annotated[bool, OmitIfEmpty] = False  # the URL had a login or query that is not kept
    spec_headers: Annotated[dict[str, str], OmitIfEmpty] = {}  # the environment variable that holds each one's value
    spec_login: Annotated[str, OmitIfEmpty] = ""  # the environment variable that holds user:password
    include: list[str] = []
    exclude: list[str] = []
    overlays: list[str] = []
    follow_remote_refs: bool = False
    strict: bool = False

    def recorded(self, package: Path) -> "Options":
        """These options, which have the locations as the user gave them, as the package is to keep them."""
        spec, *overlays = (_recorded(location, package) for location in (self.spec, *self.overlays))
        partial = is_url(spec) and spec != self.spec.partition("#")[0]
        return self.model_copy(update={"spec": spec, "spec_is_partial": partial, "overlays": overlays})

    def located(self, package: Path) -> "Options":
        """The reverse of `recorded`."""
        spec, *overlays = (
            one if is_url(one) else os.path.normpath(_shown_path(package.resolve() / one))
            for one in (self.spec, *self.overlays)
        )
        return self.model_copy(update={"spec": spec, "overlays": overlays})


def _recorded(location: str, package: Path) -> str:
    """Of a URL's query, only what is known to choose the document is kept: anything else may be a credential."""
    if is_url(location):
        pairs = location.partition("#")[0].partition("?")[2].split("&")
        kept = "&".join(pair for pair in pairs if pair.partition("=")[0].lower() in _KEPT_QUERY_KEYS)
        return public_url(location) + (f"?{kept}" if kept else "")
    file = Path(location).parent.resolve() / Path(location).name
    try:
        return Path(os.path.relpath(file, package.resolve())).as_posix()
    except ValueError:  # on another drive
        return file.name


def _shown_path(file: Path) -> str:
    """A path as messages should show it."""
    return os.path.relpath(file) if Path(os.path.normpath(file)).is_relative_to(Path.cwd()) else str(file)


class Manifest(BaseModel):
    generator: Literal["skillgen"] = "skillgen"
    format: int = FORMAT
    version: Annotated[str, OmitIfEmpty] = ""  # the distribution's, if the package is one
    tools: dict[str, str]
    options: Options
    overrides: str
    drafts: str = ""
    skills: dict[str, SkillRecord]
    retired: Annotated[dict[str, SkillRecord], OmitIfEmpty] = {}
    files: dict[str, str]

    @property
    def history(self) -> History:
        return History(skills=self.skills, retired=self.retired)

    def comparable_json(self) -> str:
        """The manifest as JSON, without the tools' versions and the document's place."""
        return self.model_dump_json(exclude={"tools": True, "options": {"spec", "spec_is_partial"}})


def file_hash(content: bytes) -> str:
    """A digest of a file's content. Line endings do not count, since git may convert them."""
    return short_digest(content.replace(b"\r\n", b"\n") if b"\r" in content else content)


def read_manifest(package: Path) -> Manifest | None:
    """The package's manifest, or None if it is damaged or skillgen did not write the folder."""
    try:
        content: Any = json.loads((package / FILE_NAME).read_bytes())
        if content["generator"] == "skillgen" and content["format"] > FORMAT:
            message = f"The package has format {content['format']}, from a newer skillgen."
            raise InputError("newer-format", package / FILE_NAME, message, "Upgrade skillgen.")
        return Manifest.model_validate(content)
    except (OSError, ValueError, KeyError, TypeError):
        return None
