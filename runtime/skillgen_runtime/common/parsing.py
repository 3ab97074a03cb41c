"""JSON or YAML 1.2 as plain JSON values, within limits."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from skillgen_runtime.common.extras import requirements
from skillgen_runtime.common.pointers import pointer

MAX_BYTES = 256 * 1024 * 1024
MAX_MARKS = 10_000_000
MAX_DEPTH = 128
MAX_ALIAS_EVENTS = 1_000_000
_TOO_LONG: int = 10**4300  # Python neither reads nor prints such a number
# The YAML parser overflows its stack on very deep block nesting, so that is refused before it runs.
_DEEP_INDENT = re.compile(r"[\r\n](?:[-?:]?[ \t]){1000}")
_CONFLICT = re.compile(r"^(<{7}|>{7})(?!\S)", re.MULTILINE)
_HARD_SPACE = re.compile(r"^ *(?:- +)?(?:[\w$-]+:|-)?\xa0", re.MULTILINE)
_HARD_INDENT = re.compile(r"^ *([\xa0\u3000][^\n:]*):(?!\S)", re.MULTILINE)
_TAB_AFTER_KEY = re.compile(r"""^( *(?:- +)*(?:[^\s"']+|"[^"\n]*"|'[^'\n]*'):)\t""", re.MULTILINE)
_LOOSE_DATA = re.compile(r"/(examples?|x-[^/]*)/")


class ParseError(Exception):
    """The text cannot be read. Its arguments are a code, a place, the cause and a remedy."""


def parse(text: str, name: str) -> Any:
    """Reads JSON or YAML whose lines end in line feeds. Raises ParseError."""
    if not text or text.isspace():
        raise ParseError("empty-file", name, "The file is empty.", "Check that it was saved or downloaded whole.")
    if ("<<<<<<<" in text or ">>>>>>>" in text) and (marker := _CONFLICT.search(text)):
        place = f"{name}:{_line(marker)}"
        raise ParseError("merge-conflict", place, "The file holds git's conflict markers.", "Finish the merge.")
    # A value takes far more memory than its text, and the YAML parser ends the process when there is none left.
    if len(text) > MAX_MARKS and sum(map(text.count, ("\n", ",", "[", "{", "- "))) > MAX_MARKS:
        message = f"The file has more than the limit of {MAX_MARKS:,} lines, commas, brackets and list items."
        raise ParseError("too-big", name, message, "Split it into several documents.")
    try:
        return _read(text, name)
    except RecursionError:
        raise _too_deep(name) from None
    except MemoryError:
        raise ParseError("too-big", name, "There is not enough memory to read the file.", "Free some.") from None


def _read(text: str, name: str) -> Any:
    if name.lower().endswith(".json") or re.match(r'\s*\{\s*"', text):
        try:
            return _normalise(_read_json(text, name), name, 0)
        except ValueError as error:
            if not name.lower().endswith((".yaml", ".yml")):
                raise _bad_json(error, text, name) from None
    if _DEEP_INDENT.search(f"\n{text}"):
        raise _too_deep(name)
    value = _normalise(_read_yaml(text.replace("\n\ufeff", "\n"), name), name, 0)  # joined files have such marks inside
    if isinstance(value, list) and len(value) - value.count(None) == 1 and "\n---" in text:
        value = next((one for one in value if isinstance(one, dict)), value)  # the other documents are empty
    if ("\xa0" in text or "\u3000" in text) and (suspects := list(_HARD_INDENT.finditer(text))):
        keys = set(_keys(value))
        for found in (found for found in suspects if found[1] in keys):
            message = "The line is indented with a no-break or full-width space, which YAML takes for part of the key."
            raise ParseError("bad-yaml", f"{name}:{_line(found)}", message, "Type plain spaces.")
    return value


def _keys(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _keys(item)


def _line(found: re.Match[str]) -> int:
    return found.string.count("\n", 0, found.start()) + 1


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
    try:
        import yaml_rs
    except ImportError:
        message = "Reading YAML needs a package that is not installed."
        raise ParseError("unreadable", name, message, f"Run: pip install {requirements('models')}") from None
    events = min(MAX_ALIAS_EVENTS, MAX_BYTES // len(text))  # so few cannot outgrow the size limit, whatever they hold
    while True:
        try:
            return _load_yaml(text, name, events)
        except yaml_rs.YAMLDecodeError as error:
            cause = str(error)
        if _is_about_aliases(cause) and events < MAX_ALIAS_EVENTS and _repeats_fit(text):
            events = MAX_ALIAS_EVENTS
        elif cause.strip().endswith("valid YAML whitespace") and _TAB_AFTER_KEY.search(text):
            text = _TAB_AFTER_KEY.sub(r"\1 ", text)  # YAML allows that tab, and yaml-rs does not
        else:
            raise _bad_yaml(cause, text, name)


def _load_yaml(text: str, name: str, alias_events: int) -> Any:
    import yaml_rs

    def read(policy: yaml_rs.DuplicateKeyPolicy) -> Any:
        limits = yaml_rs.AliasLimits(max_total_replayed_events=alias_events)
        return yaml_rs.loads(text, parse_datetime=False, alias_limits=limits, duplicate_key_policy=policy)

    try:
        return read(yaml_rs.DuplicateKeyPolicy.Error)
    except yaml_rs.YAMLDecodeError as error:
        if not str(error).startswith("duplicate"):
            raise
    value = read(yaml_rs.DuplicateKeyPolicy.LastWins)
    _refuse_repeats(read(yaml_rs.DuplicateKeyPolicy.FirstWins), value, f"{name}#")
    return value


def _is_about_aliases(error: str) -> bool:
    cause = error.strip().rpartition("\n")[2].lower()
    return "alias" in cause and bool(re.search("limit|exceed", cause))


def _repeats_fit(text: str) -> bool:
    """Weighs what the aliases add, without expanding them. yaml-rs counts their values, and not how long those are."""
    try:
        import yaml
    except ImportError:
        return False

    sizes: dict[str | None, int] = {}
    opened, total, repeated = [], 0, 0
    with suppress(yaml.YAMLError):  # PyYAML reads YAML 1.1, and what comes of a fault is for yaml-rs to say
        for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            if isinstance(event, yaml.AliasEvent):
                total, repeated = (count + sizes.get(event.anchor, 0) for count in (total, repeated))
            elif isinstance(event, yaml.ScalarEvent):
                total, sizes[event.anchor] = total + len(event.value), len(event.value)
            elif isinstance(event, yaml.CollectionStartEvent):
                opened.append((event.anchor, total))
            elif isinstance(event, yaml.CollectionEndEvent):
                anchor, start = opened.pop()
                sizes[anchor] = total - start
            if repeated > MAX_BYTES or len(opened) > MAX_DEPTH:
                break
    return repeated <= MAX_BYTES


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
        raise ParseError("duplicate-key", place, message, "Remove one, or merge the two.")


def _normalise(value: Any, name: str, depth: int) -> Any:
    """Merge `<<`, make keys text, and drop what JSON cannot hold."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if not isinstance(value, dict | list | tuple | set):
        if type(value) is int and abs(value) >= _TOO_LONG:
            raise ParseError("bad-yaml", name, "The file holds a number that is too long.", "Shorten it, or quote it.")
        return value
    if depth >= MAX_DEPTH:
        raise _too_deep(name)
    if not isinstance(value, dict):
        return [
            _normalise(item, name, depth + 1) for item in (sorted(value, key=str) if isinstance(value, set) else value)
        ]
    found = {}
    for key, item in value.items():  # most keys and values are ASCII, and a call for each would double the time
        key = key if type(key) is str and key.isascii() else _key(key, name)
        found[key] = item if type(item) is str and item.isascii() else _normalise(item, name, depth + 1)
    return _merged(found) if "<<" in found else found


def _merged(found: dict[str, Any]) -> dict[str, Any]:
    sources = found["<<"] if isinstance(found["<<"], list) else [found["<<"]]
    if sources and all(isinstance(source, dict) for source in sources):
        del found["<<"]
        for source in sources:
            found = {key: item for key, item in source.items() if key not in found} | found
    return found


def _key(key: Any, name: str) -> str:
    if isinstance(key, str):
        return key.encode(errors="replace").decode()
    return json.dumps(_normalise(key, name, 0) if isinstance(key, int) else key, default=str)


def _too_deep(name: str) -> ParseError:
    message = f"The nesting is deeper than the limit of {MAX_DEPTH} levels."
    return ParseError("too-deep", name, message, "Move inner schemas into components and refer to them.")


def _bad_json(error: ValueError, text: str, name: str) -> ParseError:
    if not isinstance(error, json.JSONDecodeError):
        return ParseError("bad-json", name, "The file holds a number that is too long.", "Shorten it.")
    place = f"{name}:{error.lineno}:{error.colno}"
    if error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated"):
        return ParseError("bad-json", place, "The JSON ends early: the file is cut off.", "Get a whole copy.")
    loose = text.startswith(("//", "/*", "#"), error.pos) or re.search(r",\s*[]}]$", text[: error.pos + 1][-200:])
    remedy = "JSON has no comments, and no comma after a last item." if loose else "Mend the syntax there."
    return ParseError("bad-json", place, f"The file is not valid JSON: {error.msg}.", remedy)


def _bad_yaml(error: str, text: str, name: str) -> ParseError:
    cause = error.strip().rpartition("\n")[2][:200]
    at = re.search(r"line (\d+), column (\d+)", error[:200])
    place = f"{name}:{at[1]}:{at[2]}" if at else name
    if "recursion" in cause.lower():
        return _too_deep(place)
    if _is_about_aliases(cause):
        message = f"The YAML aliases expand past the limit of {MAX_ALIAS_EVENTS:,} values or {MAX_BYTES >> 20} MB."
        return ParseError("too-many-aliases", place, message, "Share repeated parts through $ref instead.")
    remedy = "Mend it there, or get a whole copy."
    if space := _HARD_SPACE.search(text):
        remedy = f"Line {_line(space)} has a no-break space; type a plain one."
    elif re.search(r"\btabs?\b|YAML whitespace", cause) and "\t" in text:
        remedy = "Use spaces there, not tabs."
    elif colon := re.search(r"(?m)^ *(?:- +)?[A-Za-z_$][\w-]*\uff1a", text):
        remedy = f"Line {_line(colon)} has a full-width colon; type a plain one, and a space after it."
    elif cause.startswith("mapping values"):
        remedy = "Put text that holds a colon in quotes, or mend the indentation."
    return ParseError("bad-yaml", place, f"The file is not valid YAML: {cause}.", remedy)
