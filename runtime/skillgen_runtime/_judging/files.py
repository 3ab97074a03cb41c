"""A user's scenarios, from a YAML or JSON file."""

import codecs
import json
import re
from pathlib import Path
from typing import Any

from pydantic import Field

from skillgen_runtime._judging.checks import FORMAT, Written, check_format, checked
from skillgen_runtime._judging.scenario import Scenario
from skillgen_runtime._settings import LoadError

_MOST_BYTES = 1_000_000
_MOST_ALIAS_EVENTS = 10_000
_DEEP_INDENT = re.compile(r"(?m)^(?:[-?:]?[ \t]){500}")  # the YAML parser would overflow its stack


class _File(Written):
    format: int = FORMAT
    scenarios: dict[str, Any] = Field(min_length=1)


class _Entry(Written):
    instructions: str
    labels: dict[str, str]
    intents: dict[str, str] | None = None
    examples: list[Any] | None = None


def read_scenarios(file: Path) -> list[Scenario]:
    """Raises LoadError, which names the file and the scenario."""
    where, found = str(file), []
    try:
        content = _parse(file)
        check_format(content.get("format", FORMAT) if isinstance(content, dict) else FORMAT)
        for name, given in checked(_File, content).scenarios.items():
            where = f"{file}: {name!r:.80}"
            entry = checked(_Entry, given)
            found.append(Scenario(name, entry.instructions, entry.labels, entry.examples or (), entry.intents or {}))
    except OSError as error:
        raise LoadError(f"{file} cannot be read: {error.strerror}.") from None
    except ValueError as error:
        raise LoadError(f"{where}: {error}") from None
    return found


def decode(data: bytes) -> str:
    """Text as editors and shells save it: UTF-8, or UTF-16 with its byte order mark."""
    try:
        return data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
    except UnicodeError:
        raise ValueError("This is not UTF-8 text. Save it as UTF-8.") from None


def _parse(file: Path) -> Any:
    with file.open("rb") as stream:
        data = stream.read(_MOST_BYTES + 1)
    if len(data) > _MOST_BYTES:
        raise ValueError(f"The file is over the limit of {_MOST_BYTES:,} bytes.")
    text = decode(data).replace("\r\n", "\n").replace("\r", "\n")
    if file.suffix.lower() == ".json":
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"This is not valid JSON: {error}.") from None
    try:
        import yaml_rs
    except ImportError:
        raise ValueError("Reading YAML needs a package that is not installed. Run: pip install yaml-rs") from None
    if _DEEP_INDENT.search(text):
        raise ValueError("The nesting is too deep.")
    limits, repeats = yaml_rs.AliasLimits(max_total_replayed_events=_MOST_ALIAS_EVENTS), yaml_rs.DuplicateKeyPolicy
    try:
        return yaml_rs.loads(text, parse_datetime=False, alias_limits=limits, duplicate_key_policy=repeats.Error)
    except yaml_rs.YAMLDecodeError as error:
        raise ValueError(f"This is not valid YAML: {' '.join(str(error).split())[:300]}") from None
