"""Tells a file's path or address from its content, since models often give the one for the other."""

import re
from collections.abc import Iterator
from typing import Any

from skillgen_runtime.schema.checker import schemas_at
from skillgen_runtime.schema.core import Schema

_MAX_LENGTH = 1024
_MAX_SPACES_IN_NAME = 5
_PATH_START = re.compile(
    r"(\.\.?|~[\w-]*|[A-Za-z]:|\$\{?[A-Z_]+\}?|%\w+%)[/\\]"  # a place that a shell or Windows knows
    r"|\\\\\w|file:/|[a-z][\w+-]*:/[\w.~]|/[\w.-]+(/|$)|data:\w+/[\w.+-]+[;,]"
)
_ADDRESS = re.compile(r"(?i)(blob:)?[a-z][a-z0-9+.-]*://\S+")
_FILE_NAME = re.compile(r"([a-z]+:(?! ))?[\w .@+&()\[\]/\\-]*\.(?=\d*[A-Za-z])[A-Za-z0-9]{1,10}")
_RELATIVE_PATH = re.compile(r"(?=.*[^\W\d_])([\w.@-]+[/\\])+[\w.@-]*")
_EITHER_OR = re.compile(r"(?i)and/or|either/or|yes/no|y/n|n/a|on/off|true/false|he/she|his/her|w/o")
_EMAIL = re.compile(r"[\w.+-]+@[A-Za-z][\w.-]*")
_SENTENCE_WORDS = re.compile(r"(?i)(^| )(see|is|are|was|in|at|to|please|read|open|visit|attached|here|import) |\. ")
_BASE64 = re.compile(r"[A-Za-z0-9+/_=-]*")
_WORDS_AND_SLASHES = re.compile(r"(/?[A-Z]?[a-z_-]{2,}\d*)(/[A-Z]?[a-z_-]+\d*)*/?")


def looks_like_path(value: Any) -> bool:
    """Whether a value is a string with the form of a file's path or address. The disk is not asked."""
    if not isinstance(value, str) or len(value) > _MAX_LENGTH or "\n" in value.strip():
        return False
    text = value.strip()
    if _PATH_START.match(text) or _ADDRESS.fullmatch(text):
        return True
    if _RELATIVE_PATH.fullmatch(text):
        return not _EITHER_OR.fullmatch(text)
    is_prose = text.count(" ") > _MAX_SPACES_IN_NAME or _SENTENCE_WORDS.search(text) or _EMAIL.fullmatch(text)
    return bool(_FILE_NAME.fullmatch(text)) and not is_prose


def _is_base64(schema: Schema) -> bool:
    return schema.get("format") in ("byte", "base64") or schema.get("contentEncoding") in ("base64", "base64url")


def paths_for_base64(
    root: Schema, value: Any, place: tuple[str | int, ...] = ()
) -> Iterator[tuple[tuple[str | int, ...], str]]:
    """Yields the place and text of each path that stands where the schema wants content in base64."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from paths_for_base64(root, item, (*place, key))
    elif looks_like_path(value) and not _may_be_base64(value.strip()):
        schemas = schemas_at(root, place)
        takes_address = _ADDRESS.fullmatch(value.strip()) and any(map(_takes_address, schemas))
        if any(map(_is_base64, schemas)) and not takes_address:
            yield place, value


def _may_be_base64(text: str) -> bool:
    """Base64 has slashes, and a JPEG's begins with one, but only a very short one spells words by chance."""
    if text.startswith("data:"):
        return True
    is_short = len(text) in (4, 8)
    return bool(_BASE64.fullmatch(text)) and (is_short or not _WORDS_AND_SLASHES.fullmatch(text))


def _takes_address(schema: Schema) -> bool:
    about = f"{schema.get('format')} {schema.get('description')} {schema.get('examples')}"
    return bool(re.search(r"(?i)\b(ur[il]|link)s?\b|://", about))
