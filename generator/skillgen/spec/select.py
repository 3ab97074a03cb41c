"""The operations of a document, and the user's choice among them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from skillgen.spec.refs import Node, Resolver
from skillgen.spec.values import one_or_many
from skillgen.support.diagnostics import Diagnostics, InputError
from skillgen_runtime.language import nearest

METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
_ITEM_KEYS = ("summary", "description", "servers", "parameters", "additionalOperations")
_KINDS = {"tag": "tag", "path": "path", "method": "method", "operationid": "id", "operation": "id", "id": "id"}


@dataclass(frozen=True)
class SourceOperation:
    """An operation, with the fields of its path item."""

    method: str
    path: str
    node: Node
    item: dict[str, Node]

    @property
    def key(self) -> str:
        return f"{self.method} {self.path}"

    def labels(self, kind: str | None) -> list[str]:
        by_kind: dict[str, list[Any]] = {
            "tag": one_or_many(self.node.value.get("tags")),
            "path": [self.path],
            "method": [self.method],
            "id": [self.node.value.get("operationId")],
        }
        found = by_kind[kind] if kind else [self.key, *(label for labels in by_kind.values() for label in labels)]
        return [str(label) for label in found if label is not None]


def operations(resolver: Resolver, report: Diagnostics) -> Iterator[SourceOperation]:
    for path, node in _path_items(resolver, report).items():
        try:
            item = _mapping(resolver, node)
            extra = _mapping(resolver, item["additionalOperations"]) if "additionalOperations" in item else {}
        except InputError as problem:
            report.skip(path, problem)
            continue
        for key in item:
            if key not in (*METHODS, *_ITEM_KEYS) and (not key.startswith("x-") or key.endswith("-any-method")):
                message = f"{key[:80]} is not a method that OpenAPI knows, so it gives no skill."
                remedy = "Write an operation under its method in lower case, such as `get`."
                report.warn("not-served", resolver.place(item[key]), message, remedy)
        for method, at in (extra | {name.upper(): item[name] for name in METHODS if name in item}).items():
            try:
                if not re.fullmatch(r"[A-Za-z][A-Za-z_-]*", method):
                    raise InputError("bad-operation", resolver.place(at), "This is not an HTTP method.", "Rename it.")
                _mapping(resolver, at)
                yield SourceOperation(method.upper(), path, resolver.follow(at), item)
            except InputError as problem:
                report.skip(f"{method} {path}", problem)


def _path_items(resolver: Resolver, report: Diagnostics) -> dict[str, Node]:
    """Azure keeps operations that share a path under `x-ms-paths`, with a query string to tell them apart."""
    items: dict[str, Node] = {}
    for section in ("paths", "x-ms-paths"):
        listed = _mapping(resolver, resolver.root / section) if resolver.root.value.get(section) is not None else {}
        for path, node in listed.items():
            if path in items:
                remedy = "Move its operations there, or add a query string to this key."
                report.skip(path, InputError("bad-operation", resolver.place(node), "`paths` has it too.", remedy))
            elif not path.startswith("x-") and node.value is not None:
                items[path] = node
    return items


def _mapping(resolver: Resolver, node: Node) -> dict[str, Node]:
    """The members of an object, and of the one that it refers to."""
    end = resolver.follow(node)
    if not isinstance(end.value, dict):
        raise InputError("bad-operation", resolver.place(end), "This must be a mapping.", "Check its indentation.")
    return {key: at / key for at in (end, node) for key in at.value if key != "$ref"}


def choose(
    found: Sequence[SourceOperation], include: Sequence[str], exclude: Sequence[str], report: Diagnostics
) -> list[SourceOperation]:
    """A pattern is a glob on a tag, path, method, operationId or `METHOD path`; `tag:` and the like confine it."""
    hits = {pattern: {op.key for op in found if _matches(op, pattern)} for pattern in (*include, *exclude)}
    for pattern, keys in hits.items():
        if found and not keys:
            close = nearest(pattern.partition(":")[2] or pattern, {label for op in found for label in op.labels(None)})
            message = f"No operation matches.{close}"
            remedy = "Give a tag, path, method or operationId; * is a wildcard."
            if pattern in include:
                raise InputError("no-match", f"--include {pattern}", message, remedy)
            report.warn("no-match", f"--exclude {pattern}", message, remedy)
    wanted = {op.key for op in found} if not include else set().union(*(hits[pattern] for pattern in include))
    wanted = wanted.difference(*(hits[pattern] for pattern in exclude))
    return sorted((op for op in found if op.key in wanted), key=lambda op: (op.path, op.method))


def _matches(operation: SourceOperation, pattern: str) -> bool:
    prefix, colon, rest = pattern.partition(":")
    kind = _KINDS.get(prefix.lower()) if colon else None
    glob = (rest if kind else pattern).lower()
    return any(label.lower() == glob or fnmatchcase(label.lower(), glob) for label in operation.labels(kind))
