"""File arguments: content, or a path that the host allowed."""

import base64
import mimetypes
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.media import as_text

_MAX_BYTES = 500_000_000  # a request is built in memory
_MAX_PATH = 1024
_PATH_START = re.compile(r"(\.\.?|~[\w-]*|[A-Za-z]:|\$\{?[A-Z_]+\}?|%\w+%)[/\\]|\\\\\w|file:/|/[\w.-]+(/|$)")
_FILE_NAME = re.compile(r"[\w .@+&()\[\]/\\-]*\.(?=\d*[A-Za-z])[A-Za-z0-9]{1,10}")
_ADDRESS = re.compile(r"(https?|s?ftp|s3|gs)://\S+")
_EMAIL = re.compile(r"[\w.+-]+@[A-Za-z][\w.-]*")
_SENTENCE_WORDS = re.compile(r"(?i)(^| )(see|is|are|was|in|at|to|please|read|open|visit|attached|here|import) |\. ")
_MAX_SPACES_IN_NAME = 5


class Upload(NamedTuple):
    filename: str
    content: bytes
    content_type: str


def looks_like_path(value: Any) -> bool:
    """Whether a value is a string with the form of a file's path or address. The disk is not asked."""
    if not isinstance(value, str) or len(value) > _MAX_PATH or "\n" in value.strip():
        return False
    text = value.strip()
    if _PATH_START.match(text) or _ADDRESS.fullmatch(text):
        return True
    is_prose = text.count(" ") > _MAX_SPACES_IN_NAME or _SENTENCE_WORDS.search(text) or _EMAIL.fullmatch(text)
    return bool(_FILE_NAME.fullmatch(text)) and not is_prose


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
        try:
            return base64.b64decode("".join(file["base64"].split()), validate=True)
        except ValueError:
            raise Refusal(
                "INVALID_ARGUMENTS", f"{name}.base64 is not valid base64. For text, use {name}.text."
            ) from None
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
