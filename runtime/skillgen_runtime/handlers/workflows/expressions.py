"""Arazzo's runtime expressions. Each is parsed into a path, which is looked up in plain data and never evaluated."""

import re
from collections.abc import Callable, Iterator, Mapping
from difflib import get_close_matches
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from skillgen_runtime.common import jsonio
from skillgen_runtime.common.extras import requirements
from skillgen_runtime.common.pointers import unescape

MISSING: Any = type("Missing", (), {"__bool__": lambda _: False})()
Path = tuple[str, ...]

_ROOTS = "statusCode|method|request|response|inputs|outputs|steps|workflows"
_UNSUPPORTED = "url|self|message|components|sourceDescriptions"
START = rf"\$(?:{_ROOTS}|{_UNSUPPORTED})(?![\w-])"
EMBEDDED = re.compile(rf"\{{({START}[^{{}}]*)\}}")
_WHOLE = re.compile(rf"\$({_ROOTS})((?:\.[^\s.#\[\]]+|\[\d{{1,9}}\])*)(?:#(/.*)?)?", re.DOTALL)
_SHAPES = re.compile(
    r"(statusCode|method|re(quest|sponse) (body( .+)?|header \S+)|request (query|path) .+|(in|out)puts( .+)?"
    r"|steps \S+ outputs .+|workflows \S+ outputs .+)",
    re.DOTALL,
)
# What is written like an expression, in a text that has no real one left: `$env.KEY`, `{$id}`, `${inputs.id}`.
_LOOKALIKE = re.compile(
    rf"^\$[a-z]\w*[.#][\w/]\S*$|\{{\s*\$[a-z][^{{}}\s:]*\s*\}}|\$\{{*\s*(?:{_ROOTS})[.#][\w/][^\s\"]*|^\$(?:{_ROOTS})$",
    re.IGNORECASE,
)
_MAX_LENGTH = 2000


def check_length(text: str) -> None:
    if len(text) > _MAX_LENGTH:
        raise ValueError(f"{text[:60]!r}... is over the limit of {_MAX_LENGTH:,} characters.")


@lru_cache(maxsize=4096)
def parse(text: str) -> Path:
    """Raises ValueError."""
    if unsupported := re.match(rf"\$({_UNSUPPORTED})\b", text):
        raise ValueError(f"The expression {unsupported[0]} is not supported.")
    check_length(text)
    found = _WHOLE.fullmatch(text)
    names = (found[1], *re.findall(r"[^.\[\]]+", found[2])) if found else ()
    if not found or not _SHAPES.fullmatch(" ".join(names)):
        raise ValueError(f"{text[:120]!r} is not a runtime expression.")
    if names[1:2] == ("header",) and names[0] in ("request", "response"):
        names = (*names[:2], names[2].lower())
    return (*names, *pointer_steps(found[3] or ""))


def pointer_steps(pointer: str) -> Path:
    return tuple(unescape(unquote(step)) for step in pointer.split("/")[1:])


def look_up(path: Path, data: Any) -> Any:
    """MISSING where the path leads nowhere. A name may itself hold dots."""
    while path:
        if isinstance(data, Mapping):
            size = next((size for size in range(1, min(len(path), 9) + 1) if ".".join(path[:size]) in data), 0)
            if not size:
                return MISSING
            data, path = data[".".join(path[:size])], path[size:]
        elif isinstance(data, list) and re.fullmatch("[0-9]{1,9}", path[0]) and int(path[0]) < len(data):
            data, path = data[int(path[0])], path[1:]
        else:
            return MISSING
    return data


def is_selector(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() == {"context", "selector", "type"}


def paths_in(value: Any) -> Iterator[Path]:
    """Of every expression in a value. Raises ValueError."""
    if isinstance(value, str):
        for root in re.findall(r"(?:^|\{)\$([A-Za-z]+)[.#]", value):  # a slip would be sent as a text
            if (meant := get_close_matches(root, _ROOTS.split("|"), 1, 0.8)) and meant != [root]:
                raise ValueError(f"${root} is not a runtime expression. Did you mean ${meant[0]}?")
        if not re.match(START, value) and (found := _LOOKALIKE.search(EMBEDDED.sub("_", value))):
            remedy = "Write one as $inputs.name, or as {$inputs.name} inside a text. Give such a text as an input."
            raise ValueError(f"{found[0][:60]} is not a runtime expression, and would be sent as it is. {remedy}")
        yield from map(parse, [value] if re.match(START, value) else EMBEDDED.findall(value))
    elif is_selector(value):
        if value["type"] not in ("jsonpath", "jsonpointer"):
            raise ValueError(f"A selector of type {str(value['type'])[:40]} is not supported.")
        select(value, None)
        yield parse(str(value["context"]))
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from paths_in(item)


def evaluate(value: Any, scope: Mapping[str, Any]) -> Any:
    """A field whose value is missing is left out. A text is missing when any part of it is."""
    if is_selector(value):
        found = select(value, look_up(parse(value["context"]), scope) or None)
        return found[0] if len(found) == 1 else found or MISSING
    if isinstance(value, dict):
        return {key: item for key in value if (item := evaluate(value[key], scope)) is not MISSING}
    if isinstance(value, list):
        return [item for one in value if (item := evaluate(one, scope)) is not MISSING]
    if not isinstance(value, str):
        return value
    if re.match(START, value):
        return look_up(parse(value), scope)
    parts = [look_up(parse(text), scope) for text in EMBEDDED.findall(value)]
    if EMBEDDED.fullmatch(value) and isinstance(parts[0], dict | list | None):
        return parts[0]  # as the specification's own examples mean it
    return MISSING if any(part is MISSING for part in parts) else fill(value, scope, lambda part, _: as_string(part))


def fill(template: str, scope: Mapping[str, Any], spell: Callable[[Any, str], str]) -> str:
    """`spell` gets each value and the text before it. What it writes is not read again."""
    return EMBEDDED.sub(lambda found: spell(look_up(parse(found[1]), scope), template[: found.start()]), template)


def as_string(value: Any) -> str:
    return value if isinstance(value, str) else jsonio.dumps(None if value is MISSING else value)


def select(selector: Mapping[str, Any], data: Any) -> list[Any]:
    if selector["type"] == "jsonpath":
        return query(str(selector["selector"]), data)
    return [one for one in [look_up(pointer_steps(str(selector["selector"])), data)] if one is not MISSING]


def query(text: str, data: Any) -> list[Any]:
    """RFC 9535 JSONPath. Raises ValueError."""
    try:
        import jsonpath
    except ImportError:
        raise ValueError(f"JSONPath needs a library: pip install {requirements('jsonpath')}") from None
    try:
        compiled = jsonpath.compile(text.strip(), strict=True)
        return list(compiled.findall(data)) if isinstance(data, dict | list) else []
    except (jsonpath.JSONPathError, RecursionError, OverflowError):
        raise ValueError(f"{text[:120]!r} is not RFC 9535 JSONPath.") from None
