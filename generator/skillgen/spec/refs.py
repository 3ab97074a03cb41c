"""Finds what a `$ref` points at."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from skillgen.spec.load import DocumentFiles
from skillgen.support.diagnostics import InputError
from skillgen_runtime.common.pointers import pointer, unescape

MAX_CHAINED = 100


@dataclass(unsafe_hash=True, slots=True)  # one is made for each value, and a frozen one takes thrice as long
class Node:
    """A value and where it stands: a file's URI and a JSON pointer."""

    uri: str
    path: str
    value: Any = field(compare=False)

    def __truediv__(self, step: str | int) -> "Node":
        return Node(self.uri, pointer(self.path, step), self.value[step])

    @property
    def reference(self) -> str | None:
        found = self.value.get("$ref", self.value.get("$dynamicRef")) if isinstance(self.value, dict) else None
        return found if isinstance(found, str) else None


class Resolver:
    """Follows references among the files of one document."""

    def __init__(self, files: DocumentFiles) -> None:
        self.files = files
        self.root = Node(files.uri, "", files.root)
        self._named: dict[str, dict[str, Node]] = {}
        self._found: dict[tuple[str, str], Node] = {}

    def place(self, node: Node) -> str:
        return f"{self.files.label(node.uri)}#{node.path}"

    def follow(self, node: Node) -> Node:
        """The end of a chain of references."""
        seen: set[Node] = set()
        while node.reference is not None:
            if node in seen:
                message = f"The reference {node.reference} leads back to itself and describes nothing."
                raise InputError("ref-cycle", self.place(node), message, "Give one of them real content.")
            if len(seen) == MAX_CHAINED:
                message = f"The references lead on past the limit of {MAX_CHAINED} in a row."
                raise InputError("too-deep", self.place(node), message, "Refer to the last one directly.")
            seen.add(node)
            node = self.target(node)
        return node

    def target(self, node: Node) -> Node:
        reference = node.reference or ""
        if (node.uri, reference) in self._found:
            return self._found[node.uri, reference]
        try:
            found = self._by_location(node, reference)
        except InputError:
            named = self._by_name(node, reference) or self._in_enclosing_schema(node, reference)
            if named is None:
                raise
            return named
        self._found[node.uri, reference] = found
        return found

    def _by_location(self, node: Node, reference: str) -> Node:
        address, _, fragment = reference.partition("#")
        try:
            uri = urljoin(node.uri, address) if address else node.uri
            urlsplit(uri)  # joining can make a host of what was a path
        except ValueError:
            raise InputError("ref-dangling", self.place(node), f"{reference} is not a URI.", "Mend the $ref.") from None
        if uri != node.uri:
            self.files.check_allowed(address, node.uri, self.place(node))
        found = _descend(Node(uri, "", self.files.get(uri)), fragment)
        if found is None:
            message = f"The reference {reference} points at nothing."
            raise InputError("ref-dangling", self.place(node), message, "Define it, or mend the $ref.")
        return found

    def _by_name(self, node: Node, reference: str) -> Node | None:
        """A reference may also go by `$id`, `$anchor` or `$self`, relative to the schema that encloses it."""
        if node.uri not in self._named:
            self._named[node.uri] = dict(_names(Node(node.uri, "", self.files.get(node.uri)), node.uri))
        named = self._named[node.uri]
        enclosing = [uri for uri, at in named.items() if "#" not in uri and f"{node.path}/".startswith(f"{at.path}/")]
        base = max(enclosing, key=lambda uri: len(named[uri].path), default=node.uri)
        address, _, fragment = reference.partition("#")
        uri = _join(base, address)
        return named.get(f"{uri}#{fragment}") or (_descend(named[uri], fragment) if uri in named else None)

    def _in_enclosing_schema(self, node: Node, reference: str) -> Node | None:
        """A schema that was pasted into the document still points from its own root."""
        if not reference.startswith(("#/$defs/", "#/definitions/", "#/properties/")):
            return None
        enclosing = [Node(node.uri, "", self.files.get(node.uri))]
        for token in node.path.split("/")[1:]:
            outer = enclosing[-1]
            enclosing.append(outer / (int(token) if isinstance(outer.value, list) else unescape(token)))
        if not reference.startswith("#/properties/"):  # any object has properties, but only a root has definitions
            enclosing.reverse()
        return next(filter(None, (_descend(outer, reference[1:]) for outer in enclosing)), None)


def _join(base: str, address: str) -> str:
    try:
        return urldefrag(urljoin(base, address)).url
    except ValueError:
        return address


def _names(node: Node, base: str) -> Iterator[tuple[str, Node]]:
    if isinstance(node.value, dict):
        for key in ("$self", "$id"):
            if isinstance(node.value.get(key), str):
                base = _join(base, node.value[key])
                yield base, node
        for key in ("$anchor", "$dynamicAnchor"):
            if isinstance(node.value.get(key), str):
                yield f"{base}#{node.value[key]}", node
    if isinstance(node.value, dict | list):
        for step in node.value if isinstance(node.value, dict) else range(len(node.value)):
            yield from _names(node / step, base)


def _descend(node: Node, fragment: str) -> Node | None:
    if fragment and not fragment.startswith("/"):
        return None
    for token in fragment.split("/")[1:]:
        raw, step = unescape(token), unescape(unquote(token))
        if isinstance(node.value, dict) and (step in node.value or raw in node.value):
            node /= step if step in node.value else raw
        elif isinstance(node.value, list) and step in map(str, range(len(node.value))):
            node /= int(step)
        else:
            return None
    return node
