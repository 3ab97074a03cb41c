"""Text as editors and shells save it."""

import json
from pathlib import Path


class DecodeError(ValueError):
    cause, remedy = "This is not UTF-8 or UTF-16 text throughout.", "Save it as UTF-8."

    def __init__(self, before: str) -> None:
        super().__init__(f"{self.cause} {self.remedy}")
        self.line = before.count("\n") + 1


def decode(data: bytes) -> str:
    """Decodes Unicode text. Raises DecodeError for an older encoding, which cannot be detected, or a mix of two."""
    encoding = json.detect_encoding(data)  # by the byte order mark, or else by where the zero bytes are
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise DecodeError(error.object[: error.start].decode(encoding, errors="replace")) from None
    if (zero := text.find("\0")) >= 0:
        raise DecodeError(text[:zero])
    return text.lstrip("\ufeff")


def encode_like(data: bytes, text: str) -> bytes:
    """Text to append to these bytes, in their encoding."""
    encoding = json.detect_encoding(data).removesuffix("-sig")
    if encoding in ("utf-16", "utf-32"):
        encoding += "-le" if data.startswith(b"\xff") else "-be"
    return text.encode(encoding, errors="replace")


def plain_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text(file: Path, max_bytes: int) -> str:
    """Reads a text file, with every line ending in a line feed. Raises OSError and ValueError."""
    with file.open("rb") as stream:
        data = stream.read(max_bytes + 1)
    if len(data) > max_bytes:
        raise ValueError(f"The file is over the limit of {max_bytes:,} bytes.")
    return plain_lines(decode(data))
