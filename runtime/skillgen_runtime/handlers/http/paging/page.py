"""What a reply says of itself as a page of a list: its rows, and the signs around them."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from skillgen_runtime.common.digests import digest
from skillgen_runtime.handlers.http.paging.layout import (
    BOOLEANS,
    Leaf,
    from_xml,
    is_firm_sign,
    is_sign,
    keys_in,
    leaves,
)
from skillgen_runtime.language import paging as names
from skillgen_runtime.language.paging import first_number, fits, plain_name
from skillgen_runtime.schema import values_at

# httpx2's own reading of Link misses "Rel", and loses a link whose address or title holds ";" or "=".
_LINK = re.compile(r'<([^<>]*)>((?:"[^"]*"|[^"<])*)')
_LINK_PARAMETER = re.compile(r';\s*([\w*-]+)\s*=\s*("[^"]*"|[^;,]*)')
_RANGE = re.compile(r"(?!bytes)((?P<unit>[a-z]+)[ =])?(?P<start>\d{1,18})-\d+/((?P<total>\d{1,18})|\*)", re.IGNORECASE)
_PAGING_HEADER = re.compile(r"(?:x-)?(?:wp-|ms-)?((?:total|next|pag|per-page|current-page|has-|continuation).*)")
_IDS = ("id", "_id", "Id", "ID", "uuid")
_OF_A_BILL = r"currency(code)?|subtotal|tax|quantity|qty"


class Page:
    """A reply, read as a page. `headers` are by lower-case name, and `rule` is the skill's `paging`."""

    def __init__(
        self, data: Any, headers: Mapping[str, str] | None = None, rule: Mapping[str, str] | bool = True
    ) -> None:
        self.data = from_xml(data) if isinstance(data, str) else data
        self._headers = headers or {}
        self.rule = {} if isinstance(rule, bool) else rule
        self.may_guess = not self.rule or self.rule.get("else") == "guess"

    @cached_property
    def rows(self) -> list[Any] | None:
        if "items" in self.rule:
            rows = next((one for one in values_at(self.data, self.rule["items"]) if isinstance(one, list)), None)
            if rows or not self.may_guess:
                return rows
        if isinstance(self.data, list):
            return self.data
        return self._list.value if self._list else None

    @property
    def has_named_rows(self) -> bool:
        """Whether the rows are sure: the reply's only list, or one under a usual name."""
        lists = sum(isinstance(one.value, list) and not one.is_map for one in self._around)
        return lists <= 1 or bool(self._list and fits(names.ITEMS, self._list.name))

    @property
    def fingerprint(self) -> str:
        """Tells these rows from others: by their ids if they have any, since other fields may change by the second."""
        if not self.rows or not (self.has_named_rows or "items" in self.rule):
            return digest(self.data)
        return digest([id_of(row) or row for row in self.rows])

    def has_signs(self, *, any_total: bool) -> bool:
        """Whether any header or field around the rows has a name that could speak of paging.

        Without `any_total`, a field that totals something else than rows is no such sign.
        """
        if not isinstance(self.data, dict | list | str):
            return False
        if any(map(is_sign, self._headers)):
            return True
        keys = keys_in(self.data) if isinstance(self.data, dict) else []
        signs = list(filter(is_sign, keys))
        if signs and (any_total or any(map(is_firm_sign, keys))):
            return True
        totalled = {plain_name(sign).partition("total")[2] for sign in signs}  # `total_orders` may count `orders`
        totalled |= {name.removesuffix("count") for name in totalled}
        return not totalled.isdisjoint(map(plain_name, keys))

    @property
    def is_bare(self) -> bool:
        """Whether no field or paging header stands around the rows."""
        return not self._around

    @property
    def is_record(self) -> bool:
        """Whether the reply is one thing, whose lists and totals are its own fields."""
        return id_of(self.data) is not None and "jsonrpc" not in self.data

    @cached_property
    def header_links(self) -> dict[str, str]:
        """The first address of each relation in the Link headers."""
        found: dict[str, str] = {}
        for url, parameters in _LINK.findall(self._headers.get("link", "")):
            relations = [value for name, value in _LINK_PARAMETER.findall(parameters) if name.lower() == "rel"]
            for relation in "".join(relations[:1]).strip("\"' ").lower().split():
                found.setdefault(relation, url.strip())
        return found

    @cached_property
    def pointers(self) -> list[Leaf]:
        """The fields that name the next page, with None where they say that there is none."""
        found = [one for one in self._around if fits(names.NEXT, one.path) and not isinstance(one.value, bool | list)]
        return [one._replace(value=None) if one.value in ("", 0, -1, {}) else one for one in found]

    @property
    def declared_next(self) -> Any:
        """The cursor or the link that stands where the rule says."""
        path = self.rule.get("next") or self.rule.get("link")
        found = values_at(self.data, path) if path else []
        return found[-1] if found and found[-1] != "" else None

    @property
    def has_previous(self) -> bool:
        return any(one.value and fits(names.PREVIOUS, one.path) for one in self._around)

    @cached_property
    def more(self) -> bool | None:
        """What the reply says in so many words."""
        if "more" in self.rule:
            return any(values_at(self.data, self.rule["more"]))
        more, last = self.value(names.MORE, bool), self.value(names.LAST, bool)
        if last is None and self._list and fits(names.ITEMS, self._list.name) and not self.is_record:
            last = self.value("done", bool)
        return more if more is not None else None if last is None else not last

    @cached_property
    def total(self) -> int | None:
        """How many rows the whole list has."""
        if self._range and self._range["total"]:
            return int(self._range["total"])
        total = self.number(names.TOTAL)
        if total is not None and total == self.number("total") and self._is_bill:
            return None
        if total and total == len(self.rows or ()):  # it may count only this page, beside another that counts all
            total = max(first_number(value) or 0 for value in self._values(names.TOTAL))
        if total is None and self._list:
            rows = plain_name(self.rule.get("items", "").rpartition(".")[2])
            total = self.number(f"total({rows or self._list.name}|{self._list.name})(count)?")
        if total is None and (count := self.number(names.COUNT)) and count > len(self.rows or ()):
            return count
        return total

    @property
    def start(self) -> int | None:
        """How many rows come before these, by Content-Range."""
        return int(self._range["start"]) if self._range else None

    @property
    def next_range(self) -> str | None:
        """A Range header for as many rows again, if Content-Range says that some follow."""
        count = len(self.rows or ())
        if not self._range or not count or (start := int(self._range["start"]) + count) >= (self.total or 0):
            return None
        unit = self._range["unit"]
        return f"{unit}={start}-{start + count - 1}" if unit else f"{start}-{start + count - 1}"

    @cached_property
    def page_number(self) -> int | None:
        """Spring calls it just `number`, beside the count of pages."""
        own = self.number(names.ECHOED_PAGE)
        return self.number("number") if own is None and self.number(names.PAGES) is not None else own

    @cached_property
    def size(self) -> int | None:
        """How many rows a full page has. A bare `size` is as often the count of this page's."""
        own = self.number(names.ECHOED_SIZE)
        return self.number("size") if own is None and self.number("number") is not None else own

    def value(self, pattern: str, kind: type) -> Any:
        return next((one for one in self._values(pattern) if type(one) is kind), None) if self._around else None

    def number(self, pattern: str) -> int | None:
        return first_number(*self._values(pattern)) if self._around else None

    def _values(self, pattern: str) -> list[Any]:
        """Of the fields at the top of the reply or beside its rows, and of its headers."""
        holder = self._list.path.removesuffix(self._list.name) if self._list else ""
        return [one.value for one in self._around if fits(pattern, one.path.removeprefix(holder))]

    @property
    def _is_bill(self) -> bool:
        """Its `total` is a sum of money."""
        holders = [one for one in (self.data, *(self.rows or ())[:1]) if isinstance(one, dict)]
        counted = self.number(f"{names.ECHOED_PAGE}|{names.ECHOED_SIZE}|{names.echo_of('offset')}") is not None
        in_body = any(one.name == "total" for one in self._body)
        return in_body and not counted and any(fits(_OF_A_BILL, plain_name(key)) for one in holders for key in one)

    @cached_property
    def _range(self) -> re.Match[str] | None:
        return _RANGE.fullmatch(self._headers.get("content-range", "").strip())

    @cached_property
    def _body(self) -> list[Leaf]:
        return list(leaves(self.data)) if isinstance(self.data, dict) else []

    @cached_property
    def _around(self) -> list[Leaf]:
        found = list(self._body)
        for key, value in self._headers.items():
            if header := _PAGING_HEADER.fullmatch(key):
                name = plain_name(header[1])
                found.append(Leaf(name, name, BOOLEANS.get(value.lower(), value)))
        return found

    @cached_property
    def _list(self) -> Leaf | None:
        """The reply's likeliest list."""
        if not self._body:
            return None
        paths = {one.path for one in self._around}

        def likelihood(one: Leaf) -> tuple[bool, bool, bool, int]:
            beside_offset = f"{one.path.removesuffix(one.name)}offset" in paths
            return fits(names.ITEMS, one.name), beside_offset, bool(one.value) and not one.is_map, len(one.value)

        return max((one for one in self._around if isinstance(one.value, list)), key=likelihood, default=None)


def id_of(thing: Any) -> Any:
    return next((thing[key] for key in _IDS if key in thing), None) if isinstance(thing, dict) else None
