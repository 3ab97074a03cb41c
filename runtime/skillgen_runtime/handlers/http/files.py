"""File arguments: content, or a path that the host allowed."""

import base64
import mimetypes
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.media import as_text
from skillgen_runtime.common.values import leaves
from skillgen_runtime.contract import SkillSpec
from skillgen_runtime.schema import place
from skillgen_runtime.schema.file_paths import looks_like_path, paths_for_base64

_MAX_BYTES = 500_000_000  # a request is built in memory


class Upload(NamedTuple):
    filename: str
    content: bytes
    content_type: str


def refuse_paths_for_base64(spec: SkillSpec, arguments: Mapping[str, Any]) -> None:
    """Raises a Refusal for a path in an argument that takes base64, unless the skill's own examples have it."""
    if not _may_take_base64(spec):
        return
    for where, text in paths_for_base64(spec.input_schema, dict(arguments)):
        if text not in leaves([dict(example.arguments) for example in spec.examples]):
            hint = f"{place(where)} looks like a path or an address. Give the file's content, in base64."
            raise Refusal("INVALID_ARGUMENTS", f"{hint} Nothing was sent.")


@lru_cache(maxsize=1024)
def _may_take_base64(spec: SkillSpec) -> bool:
    return any(value in ("byte", "base64", "base64url") for value in leaves(spec.input_schema))


def read_upload(name: str, value: Any, declared_type: str | None, allowed: Sequence[Path]) -> Upload:
    if looks_like_path(value):
        hint = (
            f"{name} looks like a path or an address, and a string is taken as the file's content. Nothing was sent. "
            'For a local file give {"path": ...}; to upload these very characters give {"text": ...}.'
        )
        raise Refusal("INVALID_ARGUMENTS", hint)
    file = value if isinstance(value, dict) else {"text": as_text(value)}
    filename = file.get("filename") or Path(file.get("path", "")).name or name
    declared = [option.strip() for option in (declared_type or "").split(",") if option and "*" not in option]
    guess = mimetypes.guess_type(filename)[0]
    default = declared[0] if declared and guess not in declared else guess
    content_type = file.get("content_type") or default or "application/octet-stream"
    if not (content_type.isascii() and content_type.isprintable()):
        raise Refusal("INVALID_ARGUMENTS", f"{name}.content_type must be a media type, like image/png.")
    return Upload(filename, _content(name, file, allowed), content_type)


def _content(name: str, file: dict[str, Any], allowed: Sequence[Path]) -> bytes:
    if "base64" in file:
        if any(paths_for_base64({"format": "byte"}, file["base64"])):
            raise Refusal("INVALID_ARGUMENTS", f"{name}.base64 looks like a path. For a local file, use {name}.path.")
        try:
            return base64.b64decode("".join(file["base64"].split()), validate=True)
        except ValueError:
            hint = f"{name}.base64 is not valid base64. For text, use {name}.text."
            raise Refusal("INVALID_ARGUMENTS", hint) from None
    if "path" not in file:
        return as_text(file.get("text")).encode()
    try:
        path = Path(file["path"]).expanduser().resolve()
        if any(path.is_relative_to(root) for root in allowed) and path.is_file():
            if path.stat().st_size > _MAX_BYTES:
                raise Refusal("INVALID_ARGUMENTS", f"{name}.path is over the limit of {_MAX_BYTES:,} bytes.")
            return path.read_bytes()
    except Refusal:
        raise
    except (OSError, RuntimeError, ValueError):
        pass  # one answer for every cause, so that the hint does not reveal which files exist
    hint = f"{name}.path is not a readable file in a place that the host allows. Give the content as text or base64."
    raise Refusal("INVALID_ARGUMENTS", hint)
