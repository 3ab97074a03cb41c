"""A stored next link as a request. Pins and the configured address stand, whatever the link says."""

import re
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote, unquote, unquote_plus

from skillgen_runtime.contract.view.masking import MASK

if TYPE_CHECKING:
    from skillgen_runtime.handlers.http.endpoint import Endpoint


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


def with_pinned_path(path: str, own: str, endpoint: "Endpoint", pins: Collection[str]) -> str | None:
    """The link's path with the call's `own` pinned segments, or None if it has no place for a pin."""
    places = [endpoint.arguments[name] for name in pins]
    if path != own and any(arg.location == "body" for arg in places):  # another path is asked with no body
        return None
    marks = [f"{{{arg.name}}}" for arg in places if arg.location == "path"]
    template = ("/" + re.split("[?#]", endpoint.path)[0].lstrip("/")).split("/")
    pinned = [index for index, step in enumerate(template) if any(mark in step for mark in marks)]
    if not pinned:
        return path
    theirs, ours, end = path.split("/"), own.split("/"), pinned[-1] + 1
    if len(theirs) < end or any(unquote(theirs[n]) != unquote(ours[n]) for n in range(end) if n not in pinned):
        return None
    return "/".join(ours[:end] + theirs[end:])
