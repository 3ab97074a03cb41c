"""Finds what a `$ref` points at."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from skillgen.spec.load import DocumentFiles
from skillgen.support.diagnostics import InputError, pointer

MAX_CHAINED = 100


@dataclass(frozen=True)
class Spot:
    """A value and where it stands: a file's URI and a JSON pointer."""

    uri: str
    path: str
    value: Any = field(compare=False)

    def __truediv__(self, step: str | int) -> "Spot":
        return Spot(self.uri, pointer(self.path, step), self.value[step])

    @property
    def reference(self) -> str | None:
        found = self.value.get("$ref", self.value.get("$dynamicRef")) if isinstance(self.value, dict) else None
        return found if isinstance(found, str) else None


class Resolver:
    def __init__(self, files: DocumentFiles) -> None:
        self.files = files
        self.root = Spot(files.uri, "", files.root)
        self._named: dict[str, dict[str, Spot]] = {}
        self._found: dict[tuple[str, str], Spot] = {}

    def place(self, spot: Spot) -> str:
        return f"{self.files.label(spot.uri)}#{spot.path}"

    def follow(self, spot: Spot) -> Spot:
        """The end of a chain of references."""
        seen: set[Spot] = set()
        while spot.reference is not None:
            if spot in seen:
                message = f"The reference {spot.reference} leads back to itself and describes nothing."
                raise InputError("ref-cycle", self.place(spot), message, "Give one of them real content.")
            if len(seen) == MAX_CHAINED:
                message = f"The references lead on past the limit of {MAX_CHAINED} in a row."
                raise InputError("too-deep", self.place(spot), message, "Refer to the last one directly.")
            seen.add(spot)
            spot = self.target(spot)
        return spot

    def target(self, spot: Spot) -> Spot:
        reference = spot.reference or ""
        if (spot.uri, reference) in self._found:
            return self._found[spot.uri, reference]
        try:
            found = self._by_location(spot, reference)
        except InputError:
            named = self._by_name(spot, reference)
            if named is None:
                raise
            return named
        self._found[spot.uri, reference] = found
        return found

    def _by_location(self, spot: Spot, reference: str) -> Spot:
        address, _, fragment = reference.partition("#")
        try:
            uri = urljoin(spot.uri, address) if address else spot.uri
            urlsplit(uri)  # joining can make a host of what was a path
        except ValueError:
            raise InputError("ref-dangling", self.place(spot), f"{reference} is not a URI.", "Mend the $ref.") from None
        if uri != spot.uri:
            self.files.check_allowed(address, spot.uri, self.place(spot))
        found = _descend(Spot(uri, "", self.files.get(uri)), fragment)
        if found is None:
            message = f"The reference {reference} points at nothing."
            raise InputError("ref-dangling", self.place(spot), message, "Define it, or mend the $ref.")
        return found

    def _by_name(self, spot: Spot, reference: str) -> Spot | None:
        """A reference may also go by `$id`, `$anchor` or `$self`, relative to the schema that encloses it."""
        if spot.uri not in self._named:
            self._named[spot.uri] = dict(_names(Spot(spot.uri, "", self.files.get(spot.uri)), spot.uri))
        named = self._named[spot.uri]
        enclosing = [uri for uri, at in named.items() if "#" not in uri and f"{spot.path}/".startswith(f"{at.path}/")]
        base = max(enclosing, key=lambda uri: len(named[uri].path), default=spot.uri)
        address, _, fragment = reference.partition("#")
        uri = _join(base, address)
        return named.get(f"{uri}#{fragment}") or (_descend(named[uri], fragment) if uri in named else None)


def _join(base: str, address: str) -> str:
    try:
        return urldefrag(urljoin(base, address)).url
    except ValueError:
        return address


def _names(spot: Spot, base: str) -> Iterator[tuple[str, Spot]]:
    if isinstance(spot.value, dict):
        for key in ("$self", "$id"):
            if isinstance(spot.value.get(key), str):
                base = _join(base, spot.value[key])
                yield base, spot
        for key in ("$anchor", "$dynamicAnchor"):
            if isinstance(spot.value.get(key), str):
                yield f"{base}#{spot.value[key]}", spot
    if isinstance(spot.value, dict | list):
        for step in spot.value if isinstance(spot.value, dict) else range(len(spot.value)):
            yield from _names(spot / step, base)


def _descend(spot: Spot, fragment: str) -> Spot | None:
    if fragment and not fragment.startswith("/"):
        return None
    for token in fragment.split("/")[1:]:
        raw, step = (text.replace("~1", "/").replace("~0", "~") for text in (token, unquote(token)))
        if isinstance(spot.value, dict) and (step in spot.value or raw in spot.value):
            spot /= step if step in spot.value else raw
        elif isinstance(spot.value, list) and step in map(str, range(len(spot.value))):
            spot /= int(step)
        else:
            return None
    return spot
