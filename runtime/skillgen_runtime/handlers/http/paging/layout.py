"""Flattens a reply, in JSON or XML, to the lists of rows and the values that stand around them."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from skillgen_runtime.language import paging as names
from skillgen_runtime.language.paging import fits, plain_name

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_MAX_DEPTH, _MAX_SIGN_DEPTH, _MAX_KEYS = 3, 10, 100
BOOLEANS = {"true": True, "false": False}


class Leaf(NamedTuple):
    """A value of the reply, with its plain name and the joined plain names that lead to it."""

    path: str
    name: str
    value: Any
    is_map: bool = False  # the value is a list of rows that the reply gives as an object, by key


@lru_cache(maxsize=4096)
def is_sign(name: str) -> bool:
    """Whether a field or header of this name could speak of paging."""
    return fits(names.ANY_SIGN, plain_name(name))


@lru_cache(maxsize=4096)
def is_firm_sign(name: str) -> bool:
    return fits(names.FIRM_SIGN, plain_name(name))


def keys_in(data: dict[str, Any], depth: int = 1) -> list[str]:
    """The keys of an object and of the objects within it."""
    found = list(islice(data, _MAX_KEYS))
    for value in islice(data.values(), _MAX_KEYS):
        if isinstance(value, dict) and depth < _MAX_SIGN_DEPTH:
            found += keys_in(value, depth + 1)
    return found


def leaves(data: dict[str, Any], path: str = "", name: str = "", depth: int = 0) -> Iterator[Leaf]:
    """An object that only wraps another does not count towards the depth, so rows are found in any envelope."""
    members = dict(islice(data.items(), _MAX_KEYS))
    if _is_map_of_rows(name, members):
        yield Leaf(path, name, list(data.values()), is_map=True)
        return
    wraps = sum(isinstance(value, dict | list) for value in members.values()) == 1
    for key, value in members.items():
        name = plain_name(key)
        if name in ("link", "links") and isinstance(value, list):
            value = _by_relation(value) or value
        if isinstance(value, list) and name == "next" and value and path.endswith("links"):
            value = value[0]  # HAL may give a relation as a list of links
        inner_depth = depth if wraps or fits(names.WRAPPER, name) else depth + 1
        if not isinstance(value, dict) or fits(names.LAST_KEY, name):
            yield Leaf(path + name, name, value)
        elif inner_depth < _MAX_DEPTH:
            yield from leaves(value, path + name, name, inner_depth)


def _is_map_of_rows(name: str, members: dict[str, Any]) -> bool:
    """Whether an object holds like records under their ids or names, and not the parts of an envelope."""
    rows = list(members.values())
    if not rows or not all(isinstance(row, dict) for row in rows) or is_sign(name):
        return False
    if all(key.isdecimal() or key == str(row.get("id")) for key, row in members.items()):
        return True
    if len(rows) < 2 or any(fits(names.ITEMS, plain_name(key)) for key in rows[0]):
        return False
    if all(any(map(str.isdecimal, key)) for key in members):
        return True
    return bool(name) and not any(map(is_sign, members)) and all(row.keys() == rows[0].keys() for row in rows)


def _by_relation(links: list[Any]) -> dict[str, Any]:
    """A list of `{rel, href}` as an object of addresses."""
    found = {}
    for link in links[:_MAX_KEYS]:
        if isinstance(link, dict) and isinstance(relation := link.get("rel") or link.get("relation"), str):
            found[relation] = link.get("href") or link.get("url") or link.get("uri")
    return found


def from_xml(text: str) -> Any:
    """An XML document as objects and lists. Any other text stays as it is."""
    if text.lstrip().startswith("<") and "<!ENTITY" not in text:
        from xml.etree.ElementTree import ParseError, fromstring

        with suppress(ParseError, ValueError, RecursionError):
            return _from_element(fromstring(text.lstrip()))
    return text


def _from_element(element: "Element") -> Any:
    text = (element.text or "").strip()
    if len(element) == 0 and (text or not element.attrib):
        return BOOLEANS.get(text, text)
    by_tag = defaultdict(list)
    for child in element:
        by_tag[child.tag.rpartition("}")[2]].append(_from_element(child))
    found: dict[str, Any] = {key.rpartition("}")[2]: BOOLEANS.get(value, value) for key, value in element.items()}
    for tag, values in by_tag.items():
        # XML does not mark a list of one. An only child with an id is taken for one.
        is_one_row = len(by_tag) == 1 and isinstance(values[0], dict) and "id" in map(str.lower, values[0])
        found[tag] = values if len(values) > 1 or is_one_row else values[0]
    return found
