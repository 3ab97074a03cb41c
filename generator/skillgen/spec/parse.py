"""Bytes of JSON or YAML 1.2 as plain JSON values."""

import json
import math
import re
from typing import Any

import yaml_rs

from skillgen.spec.diagnostics import Problem, pointer

MOST_DEPTH = 128
MOST_ALIAS_EVENTS = 1_000_000
# The YAML parser overflows its stack on very deep block nesting, so that is refused before it runs.
_DEEP_INDENT = re.compile(r"[\r\n](?:[-?:]?[ \t]){2000}")
_CONFLICT = re.compile(r"^(<{7}|>{7})(?!\S)", re.MULTILINE)
_HARD_SPACE = re.compile(r"^ *(?:- +)?(?:[\w$-]+:|-)?\xa0", re.MULTILINE)
_LOOSE_DATA = re.compile(r"/(examples?|x-[^/]*)/")


def parse(content: bytes, name: str) -> Any:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise Problem("not-utf8", f"{name}:{line}", "The file is not UTF-8 text.", "Save it as UTF-8.") from None
    if not text.strip():
        raise Problem("empty-file", name, "The file is empty.", "Check that it was saved or downloaded whole.")
    if ("<<<<<<<" in text or ">>>>>>>" in text) and (marker := _CONFLICT.search(text)):
        place = f"{name}:{text.count(chr(10), 0, marker.start()) + 1}"
        raise Problem("merge-conflict", place, "The file holds git's conflict markers.", "Finish the merge.")
    try:
        return _tidy(_read(text, name), name, 0)
    except RecursionError:
        raise _too_deep(name) from None


def _read(text: str, name: str) -> Any:
    if name.lower().endswith(".json") or re.match(r'\s*\{\s*"', text):
        try:
            return _read_json(text, name)
        except ValueError as error:
            if not name.lower().endswith((".yaml", ".yml")):
                raise _bad_json(error, text, name) from None
    if _DEEP_INDENT.search(f"\n{text}"):
        raise _too_deep(name)
    try:
        return _read_yaml(text, name)
    except yaml_rs.YAMLDecodeError as error:
        raise _bad_yaml(str(error), text, name) from None


def _read_json(text: str, name: str) -> Any:
    repeated = []

    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found = dict(pairs)
        if len(found) < len(pairs):
            repeated.append(pairs)
        return found

    value = json.loads(text, object_pairs_hook=mapping, strict=False)
    if repeated:
        _refuse_repeats(
            json.loads(text, object_pairs_hook=lambda p: dict(reversed(p)), strict=False), value, f"{name}#"
        )
    return value


def _read_yaml(text: str, name: str) -> Any:
    def read(policy: yaml_rs.DuplicateKeyPolicy) -> Any:
        limits = yaml_rs.AliasLimits(max_total_replayed_events=MOST_ALIAS_EVENTS)
        return yaml_rs.loads(text, parse_datetime=False, alias_limits=limits, duplicate_key_policy=policy)

    try:
        return read(yaml_rs.DuplicateKeyPolicy.Error)
    except yaml_rs.YAMLDecodeError as error:
        if not str(error).startswith("duplicate"):
            raise
    value = read(yaml_rs.DuplicateKeyPolicy.LastWins)
    _refuse_repeats(read(yaml_rs.DuplicateKeyPolicy.FirstWins), value, f"{name}#")
    return value


def _refuse_repeats(first: Any, last: Any, place: str) -> None:
    """Compare the readings in which the first and the last of two equal keys wins. Only examples may differ."""
    if first == last or _LOOSE_DATA.search(place.partition("#")[2] + "/"):
        return
    if isinstance(first, dict) and isinstance(last, dict) and first.keys() == last.keys():
        for key in first:
            _refuse_repeats(first[key], last[key], pointer(place, key))
    elif isinstance(first, list) and isinstance(last, list) and len(first) == len(last):
        for index, pair in enumerate(zip(first, last, strict=True)):
            _refuse_repeats(*pair, pointer(place, index))
    else:
        message = "This key, or one above it, is given twice with different values."
        raise Problem("duplicate-key", place, message, "Remove one, or merge the two.")


def _tidy(value: Any, name: str, depth: int) -> Any:
    """Merge `<<`, make keys text, and drop what JSON cannot hold."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if not isinstance(value, dict | list | tuple | set):
        return value
    if depth >= MOST_DEPTH:
        raise _too_deep(name)
    if not isinstance(value, dict):
        return [_tidy(item, name, depth + 1) for item in (sorted(value, key=str) if isinstance(value, set) else value)]
    found = {
        _tidy(key, name, 0) if isinstance(key, str) else json.dumps(key, default=str): _tidy(item, name, depth + 1)
        for key, item in value.items()
    }
    sources: Any = found.get("<<") if isinstance(found.get("<<"), list) else [found.get("<<")]
    if "<<" in found and sources and all(isinstance(source, dict) for source in sources):
        del found["<<"]
        for source in sources:
            found = {key: item for key, item in source.items() if key not in found} | found
    return found


def _too_deep(name: str) -> Problem:
    message = f"The nesting is deeper than the limit of {MOST_DEPTH} levels."
    return Problem("too-deep", name, message, "Move inner schemas into components and refer to them.")


def _bad_json(error: ValueError, text: str, name: str) -> Problem:
    if not isinstance(error, json.JSONDecodeError):
        return Problem("bad-json", name, "The file holds a number that is too long.", "Shorten it.")
    place = f"{name}:{error.lineno}:{error.colno}"
    if error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated"):
        return Problem("bad-json", place, "The JSON ends early: the file is cut off.", "Get a whole copy.")
    return Problem("bad-json", place, f"The file is not valid JSON: {error.msg}.", "Mend the syntax there.")


def _bad_yaml(error: str, text: str, name: str) -> Problem:
    cause = error.strip().rpartition("\n")[2][:200]
    at = re.search(r"line (\d+), column (\d+)", error[:200])
    place = f"{name}:{at[1]}:{at[2]}" if at else name
    if "recursion" in cause.lower():
        return _too_deep(place)
    if "alias" in cause.lower() and re.search("limit|exceed", cause.lower()):
        message = f"The YAML aliases expand past the limit of {MOST_ALIAS_EVENTS:,} values."
        return Problem("too-many-aliases", place, message, "Share repeated parts through $ref instead.")
    remedy = "Mend it there, or get a whole copy."
    if space := _HARD_SPACE.search(text):
        remedy = f"Line {text.count(chr(10), 0, space.start()) + 1} has a no-break space; type a plain one."
    elif cause.startswith("mapping values"):
        remedy = "Put text that holds a colon in quotes, or mend the indentation."
    return Problem("bad-yaml", place, f"The file is not valid YAML: {cause}.", remedy)
