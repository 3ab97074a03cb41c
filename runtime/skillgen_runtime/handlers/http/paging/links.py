"""Following a next link: by the skill's own arguments where they can say all that it does, else by a continuation."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urljoin, urlsplit

from skillgen_runtime.contract.continuation import Sequel
from skillgen_runtime.contract.view.masking import MASK, without
from skillgen_runtime.contract.wire import Arg
from skillgen_runtime.engine.call import Call
from skillgen_runtime.handlers.http.next_links import as_sent, pairs_by_name, with_pinned_path
from skillgen_runtime.handlers.http.paging import names
from skillgen_runtime.handlers.http.paging.fields import Fields
from skillgen_runtime.handlers.http.paging.names import fits
from skillgen_runtime.handlers.http.paging.onward import Onward
from skillgen_runtime.handlers.http.paging.page import Page
from skillgen_runtime.handlers.http.paging.styles import ByLink
from skillgen_runtime.handlers.http.request import UnsignedRequest, build_request

if TYPE_CHECKING:
    from skillgen_runtime.handlers.http.endpoint import Endpoint

_MAX_LENGTH = 32_000


class Link:
    """A next link, set against the request that the call's arguments make. Its host is never used."""

    def __init__(self, link: ByLink, call: Call, endpoint: "Endpoint") -> None:
        """Raises ValueError for what is no address."""
        self._call, self._endpoint = call, endpoint
        sent = call.exchange.draft if call.exchange else build_request(endpoint, call)
        self._own: UnsignedRequest = (
            build_request(endpoint, replace(call, continuation=None)) if call.continuation else sent
        )
        self._secrets: Collection[str] = [*call.settings.secrets(), *(call.exchange.secrets if call.exchange else ())]
        self._url = urlsplit(urljoin(sent.url, link.url))
        if len(link.url) > _MAX_LENGTH or self._url.scheme not in ("http", "https"):
            raise ValueError("not a web address")
        self._pairs = pairs_by_name(sent.query if link.partial else ()) | pairs_by_name([as_sent(self._url.query)])
        self._new = self._new_names(endpoint.arguments)

    def as_arguments(self, fields: Fields, given: dict[str, Any]) -> Onward | None:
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
        return Onward(given)

    def as_continuation(self, page: Page, given: dict[str, Any]) -> Onward | None:
        """What the link shares with the call's own request is left out of it, since that may be a secret."""
        path = self._path()
        if path is None or not self._call.reads or not (path or self._new):
            return None
        if path and page.is_record:  # whoever wrote the record may have written its link
            return None
        own = pairs_by_name(self._own.query)
        query = []
        for name, pairs in self._pairs.items():
            if name in self._new:
                query += [pair.text for pair in pairs]
            elif name in own:
                query.append(f"{pairs[0].text.partition('=')[0]}={MASK}")
        return Onward(given, Sequel(link=f"{path}?{'&'.join(query)}"))

    def _new_names(self, places: Mapping[str, Arg]) -> list[str]:
        """The link's parameters that this call did not send, apart from those that only the host may set."""
        own = {name: [pair.value for pair in pairs] for name, pairs in pairs_by_name(self._own.query).items()}
        hosts = {places[name].name for name in self._call.policy.pins}
        hosts |= {scheme.name for scheme in self._call.settings.api.schemes.values() if scheme.kind == "query"}
        hosts |= pairs_by_name([self._own.base_query]).keys()
        found = []
        for name, pairs in self._pairs.items():
            values = [pair.value for pair in pairs]
            is_secret = MASK in values or self._holds_secret(" ".join(pair.text for pair in pairs))
            if name not in hosts and not is_secret and values != own.get(name, [""]):
                found.append(name)
        return found

    def _holds_secret(self, text: str) -> bool:
        return any(without(form, self._secrets) != form for form in (text, unquote(text)))

    def _path(self) -> str | None:
        """The link's path past the base URL: empty for the call's own, and None for one that is not to be followed."""
        own, path = urlsplit(self._own.url), as_sent(self._url.path)
        own_path = "/" + self._own.path.lstrip("/")
        base = own.path.removesuffix(own_path)
        plain, own_plain = (unquote(one).rstrip("/") for one in (path, own_path))
        if plain == unquote(own.path).rstrip("/") or plain == own_plain:
            return ""
        if not path.startswith(f"{base}/"):
            return "" if own_plain and plain.endswith(own_plain) else None  # a proxy may add or strip a prefix
        path = path.removeprefix(base)
        if self._url.netloc != own.netloc.rpartition("@")[2]:
            if own_plain and plain.endswith(own_plain):
                return ""
            if not base and path.split("/")[1] != own_path.split("/")[1]:  # nothing says that it is this API's
                return None
        if any(step.partition(";")[0] in (".", "..") for step in unquote(path).replace("\\", "/").split("/")):
            return None
        pinned = with_pinned_path(path, own_path, self._endpoint, self._call.policy.pins)
        return "" if pinned == own_path else None if pinned is None or self._holds_secret(pinned) else pinned
