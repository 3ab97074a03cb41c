"""Following a next link: by the skill's own arguments where they can say all that it does, else by a continuation."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple
from urllib.parse import unquote, urljoin, urlsplit

from skillgen_runtime.common.redaction import MASK, redact
from skillgen_runtime.contract import Arg
from skillgen_runtime.contract.continuation import NextPageHint
from skillgen_runtime.contract.paging_fields import PagingFields
from skillgen_runtime.engine.transport.request import UnsignedRequest
from skillgen_runtime.handlers.http.next_links import as_sent, pairs_by_name
from skillgen_runtime.handlers.http.paging.outcome import NextPage
from skillgen_runtime.handlers.http.paging.styles import ByLink
from skillgen_runtime.language import paging as names
from skillgen_runtime.language.paging import fits

_MAX_LENGTH = 32_000


class LinkContext(NamedTuple):
    """What a next link is compared with."""

    sent: UnsignedRequest
    own: UnsignedRequest  # what the arguments alone make: `sent`, unless a continuation led here
    template: str  # the operation's path in the document
    pinned: Collection[Arg]
    credential_parameters: Collection[str | None]  # the query parameters that security schemes fill
    secrets: Collection[str]


class NextLink:
    """A link to the next page. Its host is never used. Raises ValueError for what is no web address."""

    def __init__(self, link: ByLink, context: LinkContext) -> None:
        self._context = context
        self._url = urlsplit(urljoin(context.sent.url, link.url))
        if len(link.url) > _MAX_LENGTH or self._url.scheme not in ("http", "https"):
            raise ValueError("not a web address")
        kept = context.sent.query if link.partial else ()
        self._pairs = pairs_by_name(kept) | pairs_by_name([as_sent(self._url.query)])
        self._own_pairs = pairs_by_name(context.own.query)
        self._new = self._new_names()

    def as_arguments(self, fields: PagingFields, given: dict[str, Any]) -> NextPage | None:
        by_key = {field.query: field for field in fields.all if field.query}
        if any(name not in by_key or len(self._pairs[name]) > 1 for name in self._new):
            return None
        moved = [by_key[name] for name in self._new if not fits(names.SIZE, by_key[name].name)]
        if not moved or not (self._path() == "" or any(fits(names.POSITION, field.name) for field in moved)):
            return None
        for field in fields.all:  # the link may go on by other means than this call did
            if field.query and field.query not in self._pairs and fits(names.POSITION, field.name):
                given = field.write(given, None) if field.read(given) is not None else given
        for name in self._new:
            given = by_key[name].write(given, self._pairs[name][0].value)
        return NextPage(given)

    def as_continuation(self, given: dict[str, Any], *, in_record: bool) -> NextPage | None:
        """What the link shares with the call's own request is left out of it, since that may be a secret."""
        path = self._path()
        if path is None or not (path or self._new):
            return None
        if path and in_record:  # whoever wrote the record may have written its link
            return None
        query = []
        for name, pairs in self._pairs.items():
            if name in self._new:
                query += [pair.text for pair in pairs]
            elif name in self._own_pairs:
                query.append(f"{pairs[0].text.partition('=')[0]}={MASK}")
        return NextPage(given, NextPageHint(link=f"{path}?{'&'.join(query)}"))

    def _new_names(self) -> list[str]:
        """The link's parameters that this call did not send, apart from those that only the host may set."""
        context = self._context
        own = {name: [pair.value for pair in pairs] for name, pairs in self._own_pairs.items()}
        reserved = {arg.name for arg in context.pinned}
        reserved.update(context.credential_parameters, pairs_by_name([context.own.base_query]))
        found = []
        for name, pairs in self._pairs.items():
            values = [pair.value for pair in pairs]
            is_secret = MASK in values or self._holds_secret(" ".join(pair.text for pair in pairs))
            if name not in reserved and not is_secret and values != own.get(name, [""]):
                found.append(name)
        return found

    def _holds_secret(self, text: str) -> bool:
        return any(redact(form, self._context.secrets) != form for form in (text, unquote(text)))

    def _path(self) -> str | None:
        """The link's path past the base URL: empty for the call's own, and None for one that is not to be followed."""
        own, path = urlsplit(self._context.own.url), as_sent(self._url.path)
        own_path = "/" + self._context.own.path.lstrip("/")
        if "{" in own_path:  # the place of a credential, which only the operation's own path has
            masked = unquote(re.sub(r"\{[^{}]+\}", MASK, own_path)).rstrip("/")
            return "" if redact(unquote(path), self._context.secrets).rstrip("/").endswith(masked) else None
        base = own.path.removesuffix(own_path)
        plain, own_plain = (unquote(one).rstrip("/") for one in (path, own_path))
        if plain == unquote(own.path).rstrip("/") or plain == own_plain:
            return ""
        ends_alike = own_plain and plain.endswith(own_plain)  # a proxy may add or strip a prefix
        if not path.startswith(f"{base}/"):
            return "" if ends_alike else None
        path = path.removeprefix(base)
        if self._url.netloc != own.netloc.rpartition("@")[2]:
            if ends_alike:
                return ""
            if not base and path.split("/")[1] != own_path.split("/")[1]:  # nothing says that it is this API's
                return None
        if any(step.partition(";")[0] in (".", "..") for step in unquote(path).replace("\\", "/").split("/")):
            return None
        pinned = self._with_pins(path, own_path)
        if pinned == own_path:
            return ""
        return None if pinned is None or self._holds_secret(pinned) else pinned

    def _with_pins(self, path: str, own: str) -> str | None:
        """The link's path with the call's `own` pinned segments, or None if it has no place for a pin."""
        places = self._context.pinned
        if path != own and any(arg.location == "body" for arg in places):  # another path is asked with no body
            return None
        marks = [f"{{{arg.name}}}" for arg in places if arg.location == "path"]
        template = ("/" + re.split("[?#]", self._context.template)[0].lstrip("/")).split("/")
        pinned = [index for index, step in enumerate(template) if any(mark in step for mark in marks)]
        if not pinned:
            return path
        theirs, ours, end = path.split("/"), own.split("/"), pinned[-1] + 1
        if len(theirs) < end or any(unquote(theirs[n]) != unquote(ours[n]) for n in range(end) if n not in pinned):
            return None
        return "/".join(ours[:end] + theirs[end:])
