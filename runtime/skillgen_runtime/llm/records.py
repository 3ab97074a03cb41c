"""What was asked of a model and what came of it, as JSON Lines that can be played back."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from skillgen_runtime.common.digests import short_digest
from skillgen_runtime.common.lines import append_line
from skillgen_runtime.llm.providers import Messages, ModelError
from skillgen_runtime.llm.replies import Stop

FORMAT = 1
_START = b'{"format":%d,"id":"' % FORMAT


class LoggedReply(BaseModel):
    """One reply. `prompt` is a digest, so a record holds the content only as far as the reply quotes it."""

    prompt: str
    reply: str
    tokens: int
    stop: Stop | None = Field(default=None, exclude_if=lambda stop: stop is None)


class Record(BaseModel):
    """One question with each try at it. `result` is None when no reply was good, and `problem` then says why."""

    format: int = FORMAT
    id: str
    time: str
    model: str
    task: str
    exchanges: list[LoggedReply]
    result: dict[str, Any] | None
    problem: str | None
    seconds: float
    tokens: int


def prompt_digest(task: str, messages: Messages) -> str:
    return short_digest(json.dumps([task, list(map(dict, messages))]), 24)


def try_key(digest: str, earlier_tries: int) -> str:
    """A later try is known by its number, since the libraries' words for what was wrong change with their versions."""
    return f"{digest}.{earlier_tries}" if earlier_tries else digest


def check_writable(file: Path) -> None:
    """So that a wrong path is found before a reply is paid for. Creates nothing."""
    if os.path.isdir(file) or not os.access(file if os.path.exists(file) else file.parent, os.W_OK):
        raise ModelError(f"{file} cannot be written. Name a file in a folder that exists and that you may write to.")


def append(file: Path, record: Record | LoggedReply) -> None:
    try:
        append_line(file, record.model_dump_json().encode() + b"\n")
    except OSError as error:
        raise ModelError(f"{file} cannot be written: {error.strerror}.") from None


def _lines(file: Path) -> list[bytes]:
    try:
        return file.read_bytes().splitlines()
    except OSError as error:
        raise ModelError(f"{file} cannot be read: {error.strerror}.") from None


def read_journal(file: Path) -> dict[str, LoggedReply]:
    """By prompt. A journal has one exchange to a line, and a kill may have left one damaged."""
    replies: dict[str, LoggedReply] = {}
    for line in _lines(file):
        with suppress(ValidationError):
            exchange = LoggedReply.model_validate_json(line)
            replies[exchange.prompt] = exchange
    return replies


def read_replies(file: Path) -> dict[str, LoggedReply]:
    """By prompt, from a log. A record that a full disk or a kill cut short is passed over."""
    replies: dict[str, LoggedReply] = {}
    for number, line in enumerate(_lines(file), 1):
        try:
            content = json.loads(line) if line.decode("utf-8-sig").strip() else None
            if isinstance(content, dict) and content.get("format", FORMAT) != FORMAT:
                raise ModelError(f"{file}:{number}: The format is from a newer skillgen. Upgrade to read it.")
            tries = Record.model_validate(content).exchanges if content else []
            replies |= {try_key(tries[0].prompt, earlier): one for earlier, one in enumerate(tries)}
        except (ValueError, RecursionError) as error:
            if not isinstance(error, ValidationError) and _START.startswith(line[: len(_START)]):
                continue
            raise ModelError(f"{file}:{number}: This is not a record of a model's reply.") from None
    return replies
