"""Whether a package has a write that could take a list from a reply, and so replace the whole list with a part."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from skillgen_runtime.common import jsonio
from skillgen_runtime.language import snake
from skillgen_runtime.schema import Schema, types_in
from skillgen_runtime.schema.flatten import flatten

_ADDS_OR_REMOVES = re.compile(r"(^|_)(create|add|append|insert|import|send|delete|remove)(_|$)")
_READ_WORDS = ("list", "get", "all")


class _ListWrite(NamedTuple):
    path: str
    replaces: bool  # it is a PUT or a PATCH
    collections: list[str]  # the body's fields that take an array or an object
    takes_nothing_else: bool


@dataclass(frozen=True)
class ListWriters:
    """The writes near one operation. `api_file` is a file in the package's folder, and `path` is the operation's."""

    api_file: str
    path: str

    def can_take(self, key: str) -> bool:
        """Whether one of them takes the list that the operation's reply has under this key."""
        folder, path = Path(self.api_file).parent, _plain_path(self.path)
        try:
            writes = _read_writes(folder, (folder / "catalog.json").stat().st_mtime_ns)
        except (OSError, ValueError, KeyError):  # the package is being replaced, so assume the worse
            return True
        path_words = [word for word in snake(path).split("_") if word not in _READ_WORDS]
        names = {snake(key), *path_words[-1:]}
        for write in writes:
            same_ids = write.path.count("{") == path.count("{")
            is_about_it = same_ids and not names.isdisjoint(snake(write.path).split("_"))
            if (is_about_it or f"{path}/".startswith(f"{write.path}/")) and names.intersection(write.collections):
                return True
            if write.takes_nothing_else and (is_about_it or (write.replaces and write.path == path)):
                return True
        return False


def _plain_path(path: str) -> str:
    return re.sub(r"\{[^{}]*\}", "{}", path).rstrip("/")


@lru_cache(maxsize=16)
def _read_writes(folder: Path, modified: int) -> list[_ListWrite]:
    """The writes that take a collection and may replace what is there. `modified` keeps the cache fresh."""
    shared = jsonio.skim((folder / "models" / "inputs.json").read_bytes())
    writes = []
    for skill in jsonio.skim((folder / "catalog.json").read_bytes())["skills"]:
        method, _, path = skill["operation"].partition(" ")
        replaces = method in ("PUT", "PATCH")
        if replaces or (method == "POST" and skill["effect"] != "read" and not _ADDS_OR_REMOVES.search(skill["name"])):
            body = {name: place["name"] for name, place in skill["arguments"].items() if place["in"] == "body"}
            kinds = {"array", "object"} if replaces else {"array"}
            schemas = skill["input_schema"]["properties"]
            collections = [snake(body[name] or "") for name in body if _allows(schemas.get(name), kinds, shared)]
            if collections:
                writes.append(_ListWrite(_plain_path(path), replaces, collections, len(body) == 1))
    return writes


def _allows(schema: Any, kinds: set[str], shared: Schema) -> bool:
    return not kinds.isdisjoint(types_in(flatten(schema, shared)) or kinds)
