"""A stored next link as a request. Pins and the configured address stand, whatever the link says."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple
from urllib.parse import quote, unquote_plus

from skillgen_runtime.common.redaction import MASK


class Pair(NamedTuple):
    """A query parameter as it is sent, and its decoded value."""

    text: str
    value: str


def as_sent(text: str) -> str:
    """Encodes only what a URL cannot hold, since a server may sign its links."""
    return quote(text, safe="/?%:@!$&'()*+,;=[]", errors="replace")


def pairs_by_name(query: Iterable[str]) -> dict[str, list[Pair]]:
    found: dict[str, list[Pair]] = {}
    for text in filter(None, "&".join(query).split("&")):
        name, _, value = text.partition("=")
        found.setdefault(unquote_plus(name), []).append(Pair(text, unquote_plus(value)))
    return found


def linked_query(link: str, own: list[str], fixed: Collection[str]) -> list[str]:
    """The link's parameters, with the call's `own` wherever it has a mask, and for each of the `fixed` names."""
    ours = pairs_by_name(own)
    barred = {_stem(name) for name in fixed}
    found = [pair.text for name in ours if _stem(name) in barred for pair in ours[name]]
    for name, pairs in pairs_by_name([link]).items():
        if _stem(name) not in barred:
            found += [pair.text for pair in (ours.get(name, []) if pairs[0].value == MASK else pairs)]
    return found


def _stem(name: str) -> str:
    """Many servers read `Team`, `team[]` and `team[0]` as `team`."""
    return re.sub(r"\[\d*\]$", "", name).lower()
