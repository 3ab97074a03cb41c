"""The places in a skill's arguments that can ask for a page: whole arguments, and the fields of objects."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from skillgen_runtime.contract import Arg, SkillSpec
from skillgen_runtime.language import paging as names
from skillgen_runtime.language.paging import fits, plain_name
from skillgen_runtime.schema import Schema, from_text, types_in
from skillgen_runtime.schema.flatten import flatten, without_null

_MAX_DEPTH = 3


@dataclass(frozen=True, eq=False)
class PagingField:
    """`path` starts at the argument. `name` is plain, and `query` is its key in a query string, if it goes in one."""

    path: tuple[str, ...]
    name: str
    schema: Schema
    query: str | None = None

    @property
    def place(self) -> str:
        return ".".join(self.path)

    @property
    def is_scroll(self) -> bool:
        """Whether the server keeps the position, so that the same value gives the next rows."""
        return self.name.startswith("scroll")

    def read(self, arguments: Any) -> Any:
        for step in self.path:
            arguments = arguments.get(step) if isinstance(arguments, dict) else None
        return arguments

    def write(self, arguments: dict[str, Any], value: Any) -> dict[str, Any]:
        """A copy of the arguments with this value, or without the field if it is None."""
        return _written(arguments, self.path, from_text(value, self.schema))


def _written(holder: Any, path: tuple[str, ...], value: Any) -> dict[str, Any]:
    copy = dict(holder) if isinstance(holder, dict) else {}
    copy[path[0]] = _written(copy.get(path[0]), path[1:], value) if path[1:] else value
    if copy[path[0]] is None:
        del copy[path[0]]
    return copy


class PagingFields:
    """All such places in one skill, the shallowest first."""

    def __init__(self, schema: Schema, places: Mapping[str, Arg]) -> None:
        self._shared = schema.get("$defs", {})
        self._found: dict[str, PagingField | None] = {}
        self.all: list[PagingField] = []
        for name, arg in places.items():
            if name in schema["properties"] and arg.location != "path":
                self.all += self._of_argument(name, arg, self._flat(schema["properties"][name]))
        self.all.sort(key=lambda field: len(field.path))

    def named(self, pattern: str) -> PagingField | None:
        if pattern not in self._found:
            self._found[pattern] = self.find(pattern)
        return self._found[pattern]

    def find(self, pattern: str) -> PagingField | None:
        """Like `named`, but not cached, for a pattern that comes from a reply."""
        return next((field for field in self.all if fits(pattern, field.name)), None)

    def argument(self, name: str | None) -> PagingField | None:
        """By the name that a paging rule gives it."""
        return next((field for field in self.all if field.place == name), None) if name else None

    def page_number(self, rule: Mapping[str, str] | bool) -> PagingField | None:
        declared = self.argument(rule.get("page")) if isinstance(rule, Mapping) else None
        return declared or self.named(names.PAGE)

    def _flat(self, schema: Any) -> Schema:
        return flatten(without_null(flatten(schema, self._shared)), self._shared)

    def _of_argument(self, name: str, arg: Arg, schema: Schema) -> Iterator[PagingField]:
        wire, in_query = arg.name or "", arg.location == "query" and not arg.content_type
        types = {"number"} if "number" in types_in(schema) else {*types_in(schema)}  # it may take any type
        if "properties" not in schema and ("object" not in types or fits(names.CURSOR, plain_name(wire))):
            simple = in_query and not {"array", "object"} & types
            yield PagingField((name,), plain_name(wire), schema, wire if simple else None)
            return
        for field in self._inside((name,), plain_name(wire), schema):
            query = None
            if in_query and arg.style == "deepObject":
                query = wire + "".join(f"[{step}]" for step in field.path[1:])
            elif in_query and arg.explode is not False and len(field.path) == 2:
                query = field.path[1]
            yield PagingField(field.path, field.name, field.schema, query)

    def _inside(self, path: tuple[str, ...], holder: str, schema: Schema) -> Iterator[PagingField]:
        """In an object such as a filter, `after` and `size` mean something else, so only sure names count there."""
        inner = {key: self._flat(one) for key, one in schema.get("properties", {}).items()}
        sure = f"{names.PAGE}|{names.OFFSET}|{names.CURSOR}"
        for_paging = not holder or fits(names.PAGING_OBJECT, holder) or any(fits(sure, plain_name(k)) for k in inner)
        for key, one in inner.items():
            name = plain_name(key)
            if "properties" in one and len(path) < _MAX_DEPTH - 1:
                yield from self._inside((*path, key), name, one)
            elif for_paging and not {"array", "object"} & {*types_in(one)}:
                is_page = holder.startswith("pag") and name in ("number", "num", "index")
                yield PagingField((*path, key), "page" if is_page else name, one)


@lru_cache(maxsize=1024)
def fields_of(spec: SkillSpec) -> PagingFields:
    return PagingFields(spec.input_schema, getattr(spec.handler, "arguments", {}))
