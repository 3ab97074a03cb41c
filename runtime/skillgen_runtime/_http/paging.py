"""The arguments that fetch a reply's next page. A link is read for its arguments and never followed."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any
from urllib.parse import parse_qsl

import httpx2

from skillgen_runtime._call import Call
from skillgen_runtime._fields import values_at
from skillgen_runtime._gate import from_text
from skillgen_runtime._http.parts import Arg
from skillgen_runtime._outcomes import Refusal
from skillgen_runtime._schema import types_in
from skillgen_runtime._view.masking import without

# Names are compared in lower case and without punctuation.
SIZE = r"perpage|pagesize|limit|maxresults|maxitems|size|count|top|first|take|rows|itemsperpage|pagelimit"
_PAGE = r"page|page(number|num|no|index)|current(page)?"
_OFFSET = r"(page)?offset|skip|startat|startindex"
_CURSOR = r"(page|next|start)?cursor|(next)?(page|next|continuation|pagination)token|(next)?marker|continue|pageinfo"
_AFTER = r"(starting|page)?after(id)?"
_NEXT = r".*next(page)?(cursor|token|marker|offset|number|after)?|(.*meta.*)?continue|.*(endcursor|continuationtoken)"
_POSITION = r"next\w*position"
_BEFORE = r"(ending)?before(id)?"
_LINK = r".*next(page)?(ur[il]|link|href)"
_ECHOED = r".*(cursor|cursorsafter|marker)"  # these may be the next page's, or only repeat the request's
_MORE = r"(.*has)?more(results|items|pages|available)?|.*hasnext(page)?|(is)?truncated"
_LAST = r"(is)?last(page)?"
_TOTAL = r"(meta|data|result|pagination|paging|page)*(x?total(count|items|results|records|elements|entries|size)?)"
_PAGES = r"(meta|data|result|pagination|paging|page)*(x?totalpages?|pagecount|lastpage|pages)"
_ITEMS = r"data|items|results|records|values?|entries|list|rows|content|elements"
_ANY = f"{_CURSOR}|{_AFTER}|{_PAGE}|{_OFFSET}|{SIZE}"
_BY_ITEM = f"{_CURSOR}|{_AFTER}|{_BEFORE}"
_POINTER = f"{_NEXT}|{_POSITION}|{_LINK}"
_GONE = object()
_UNREACHABLE: dict[str, Any] = {"": None}  # there is more, and no argument leads to it


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name[:100].lower())


@lru_cache(maxsize=16_384)
def _fits(pattern: str, name: str) -> bool:
    return bool(re.fullmatch(pattern, name))


@lru_cache(maxsize=16_384)
def _first_named(pattern: str, names: tuple[tuple[str, str | None], ...]) -> str | None:
    return next((name for name, wire in names if _fits(pattern, plain_name(wire or ""))), None)


def next_page(
    call: Call, places: Mapping[str, Arg], response: httpx2.Response, data: Any
) -> tuple[dict[str, Any] | None, bool]:
    """The arguments, and whether there is more at all."""
    if call.policy.paging is False or call.spec.effect == "destructive":
        return None, False
    if len(places) == sum(arg.location == "path" for arg in places.values()) and "Link" not in response.headers:
        return None, False  # no argument could ask for another page
    page = _Page(call, places, response, data)
    if not (change := page.change()):
        return None, False
    if all(name in page.given and page.given[name] == value for name, value in change.items()):
        return None, False
    try:
        return call.spec._gate.admit({n: one for n, one in (page.given | change).items() if one is not _GONE}), True
    except Refusal:
        return None, True


def _leaves(data: Any, prefix: str = "", depth: int = 0) -> Iterator[tuple[str, str, Any]]:
    """What stands around a page's items: the joined path, the last name and the value."""
    for key, value in islice(data.items(), 100) if isinstance(data, dict) and depth < 3 else ():
        if isinstance(value, dict):
            yield from _leaves(value, prefix + plain_name(key), depth + 1)
        else:
            yield prefix + plain_name(key), plain_name(key), value


class _Page:
    def __init__(self, call: Call, places: Mapping[str, Arg], response: httpx2.Response, data: Any) -> None:
        self._call, self._response, self._data = call, response, data
        self._schemas = call.spec.input_schema["properties"]
        self._places = {n: arg for n, arg in places.items() if n in self._schemas and arg.location != "path"}
        self._names = tuple((name, arg.name) for name, arg in self._places.items())
        self._declared = call.policy.paging if isinstance(call.policy.paging, Mapping) else {}
        self.given = {name: value for name, value in call.arguments.items() if name in self._schemas}

    def change(self) -> dict[str, Any] | None:
        if self._declared:
            return self._as_declared()
        links = self._response.links if "Link" in self._response.headers else {}
        relations = {word: link["url"] for link in links.values() for word in link.get("rel", "").lower().split()}
        if "next" in relations:
            return self._from_url(relations["next"])
        if (
            relations
            and relations.keys() & {"prev", "previous", "first", "last"}
            or self._items is None
            or self._more is False
        ):
            return None
        pointers = [one for one in self._around if _fits(_POINTER, one[0])]
        pointers = [one for one in pointers if not isinstance(one[2], bool | list)]
        changes = [self._from_pointer(name, value) for _, name, value in pointers if value not in (None, "")]
        if found := next((one for one in changes if one is not _UNREACHABLE), None):
            return found
        if pointers and not changes and not self._more:
            return None
        if found := self._by_cursor() or self._by_counting():
            return found
        return _UNREACHABLE if (self._more or changes or self._is_full) and self._argument(_ANY) else None

    @property
    def _is_full(self) -> bool:
        """A bare list as long as it may be, which goes on from an item in a direction that nothing tells."""
        if not self._argument(_AFTER):
            return False
        sizer = self._argument(SIZE)
        size = _number(self.given.get(sizer or ""), self._schemas.get(sizer, {}).get("default"))
        counted = self._argument(f"{_PAGE}|{_OFFSET}")
        return bool(isinstance(self._data, list) and len(self._data) == size and not counted)

    def _as_declared(self) -> dict[str, Any] | None:
        rule = self._declared
        if self._more is False:
            return None
        if "cursor" in rule:
            found = [value for value in values_at(self._data, rule["next"])[-1:] if value not in (None, "")]
            return self._set(rule["cursor"], found[0]) if found else _UNREACHABLE if self._more else None
        return self._count(rule.get("page"), rule.get("offset"))

    def _from_url(self, url: str) -> dict[str, Any]:
        pairs = parse_qsl(url.partition("#")[0].partition("?")[2])
        values = {key: value for key, value in pairs if without(value, self._call.settings.secrets()) == value}
        found = {
            name: from_text(values[arg.name], self._schemas[name])
            for name, arg in self._places.items()
            if arg.location == "query" and arg.name in values
            if not {"array", "object"} & {*types_in(self._schemas[name])}
        }
        moved = {name for name, value in found.items() if str(self.given.get(name)) != str(value)}
        ends = {name for name in map(self._argument, (_BEFORE, _AFTER)) if name}
        turned = dict.fromkeys(ends & self.given.keys() if ends & moved else (), _GONE)  # a link may go the other way
        return turned | found if moved - {self._argument(SIZE)} else _UNREACHABLE

    def _from_pointer(self, name: str, value: Any) -> dict[str, Any]:
        if isinstance(value, str) and value.startswith(("http://", "https://", "/", "?")) and "?" in value:
            return self._from_url(value)
        numeric = type(value) is int or (isinstance(value, str) and value.isdecimal())
        others = [_OFFSET if "offset" in name else _PAGE] if numeric else []
        wanted = (name, name.removeprefix("next"), _CURSOR, _AFTER, *others, "page|offset|start")
        argument = next(filter(None, map(self._argument, wanted)), None)
        is_url = isinstance(value, str) and value.startswith(("http://", "https://"))
        return self._set(argument, value) if argument and not is_url else _UNREACHABLE

    def _by_cursor(self) -> dict[str, Any] | None:
        if not self._items or not self._argument(_BY_ITEM):
            return None
        argument, cursor = self._argument(_CURSOR) or self._argument(_AFTER), self._value(_ECHOED, str)
        if argument and cursor and cursor != self.given.get(argument):
            return self._set(argument, cursor)
        last = self._value("lastid", str) or (isinstance(self._items[-1], dict) and self._items[-1].get("id"))
        backwards = self._argument(_BEFORE)
        if backwards in self.given and self._more and isinstance(self._items[0], dict):
            return self._set(str(backwards), self._items[0].get("id"))
        return self._set(after, last) if (after := self._argument(_AFTER)) and self._more and last else None

    def _by_counting(self) -> dict[str, Any] | None:
        if self._argument(_CURSOR) in self.given:  # a walk by cursor ends where the cursors do
            return None
        start = self._argument("start|from") if self._argument(SIZE) else None
        page, offset = self._argument(_PAGE), self._argument(_OFFSET) or start
        page, offset = (name if name and self._counts(name) else None for name in (page, offset))
        return self._count(None if offset in self.given else page, offset)

    def _counts(self, name: str) -> bool:
        """Whether the argument is a number, as some documents declare even those as strings."""
        schema = self._schemas[name]
        if {"integer", "number"} & {*types_in(schema)}:
            return True
        shown = (self.given.get(name), self._echo(name), schema.get("default"), *schema.get("examples", ()))
        return plain_name(name) not in ("start", "from") and any(str(one).isdecimal() for one in shown)

    def _count(self, page: str | None, offset: str | None) -> dict[str, Any] | None:
        argument, count = page or offset, len(self._items or ())
        if not argument or not count:
            return None
        schema, sizer = self._schemas[argument], self._argument(SIZE)
        first = 0 if offset == argument or 0 in (schema.get("default"), schema.get("minimum")) else 1
        here = _number(self.given.get(argument), self._echo(argument), schema.get("default"), first) or 0
        size = _number(
            self._value("(meta|data|pagination|paging)*(perpage|pagesize|limit|maxresults)", int),
            self.given.get(sizer or ""),
            self._schemas.get(sizer, {}).get("default"),
        )
        total, pages = self._value(_TOTAL, int), self._value(_PAGES, int)
        if self._more:
            more = True
        elif page and pages is not None:
            more = here - first + 1 < pages
        elif total is not None and total >= count:
            # A server may give fewer than were asked for, so a short page is the last only if the sum comes out.
            before = (here - first) * count if page else here
            more = before + count < total and not (page and size and (here - first) * size + count == total)
        else:
            more = not size or count >= size
        return self._set(argument, here + (1 if page else count)) if more else None

    def _echo(self, argument: str) -> Any:
        return self._value(f"(meta|data|pagination|paging)*{plain_name(argument)}", int) if self._around else None

    def _set(self, argument: str, value: Any) -> dict[str, Any]:
        return {argument: from_text(value, self._schemas[argument])}

    def _argument(self, pattern: str) -> str | None:
        return _first_named(pattern, self._names)

    def _value(self, pattern: str, kind: type) -> Any:
        """A field at the top of the reply, or beside its items."""
        for path, _, one in self._around:
            if type(one) is kind and _fits(pattern, path.removeprefix(self._list[0])):
                return one
        return None

    @cached_property
    def _around(self) -> list[tuple[str, str, Any]]:
        headers = [
            (name, name, int(value) if value.isdecimal() and len(value) < 19 else value)
            for key in (raw.decode("latin-1") for raw, _ in self._response.headers.raw if raw[:1] in b"xX")
            if _fits("x(total|next).*", name := plain_name(key))
            for value in [self._response.headers[key]]
        ]
        return [*_leaves(self._data), *headers]

    @cached_property
    def _more(self) -> bool | None:
        if "more" in self._declared:
            return any(values_at(self._data, self._declared["more"]))
        more, last = self._value(_MORE, bool), self._value(_LAST, bool)
        return more if more is not None else None if last is None else not last

    @cached_property
    def _items(self) -> list[Any] | None:
        if "items" in self._declared:
            return next((one for one in values_at(self._data, self._declared["items"]) if isinstance(one, list)), None)
        if isinstance(self._data, list):
            return self._data
        if (found := self._list[1]) is None:  # some APIs leave an empty list out, though more may follow
            return [] if self._argument(_CURSOR) else None
        return found

    @cached_property
    def _list(self) -> tuple[str, list[Any] | None]:
        """The reply's likeliest list, after the path of the object that holds it."""
        paths = {path for path, _, _ in self._around}
        lists = [
            ((_fits(_ITEMS, name), f"{holder}offset" in paths, len(one)), holder, one)
            for path, name, one in self._around
            if isinstance(one, list)
            for holder in [path.removesuffix(name)]
        ]
        return max(lists, key=lambda found: found[0])[1:] if lists else ("", None)


def _number(*values: Any) -> int | None:
    for value in values:
        if value is not None and (text := str(value)).isdecimal() and len(text) < 19:
            return int(text)
    return None
