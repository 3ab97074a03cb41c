"""Overlay actions that widen a document's schemas, each in the document's own dialect."""

import json
import posixpath
from collections import defaultdict
from collections.abc import Iterable
from copy import deepcopy
from typing import Any
from urllib.parse import urlsplit

from skillgen.spec.load import DocumentFiles
from skillgen.spec.refs import Node
from skillgen.spec.values import Json, one_or_many
from skillgen.tools.verifying.faults import ALTERNATIVES, SchemaFault, implied_types
from skillgen_runtime.common.pointers import pointer_steps

_COMPOSING = ("$ref", "allOf", *ALTERNATIVES)
_TYPING = (*_COMPOSING, "type", "enum", "const")
_STRUCTURE = ("items", "properties", "required", "additionalProperties", "discriminator")


class ActionWriter:
    """Each action is also made on the document in memory, so that a part which is moved later has its fixes."""

    def __init__(self, files: DocumentFiles) -> None:
        self._files = files
        self._is_swagger = "openapi" not in files.root
        self.has_null_type = not self._is_swagger and not str(files.root["openapi"]).startswith("3.0")
        self.actions: list[Json] = []

    def mend(self, faults: Iterable[SchemaFault]) -> None:
        by_schema: defaultdict[Node, defaultdict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for fault in faults:
            by_schema[fault.schema][fault.keyword].add(fault.detail)
        for schema in sorted(by_schema, key=lambda node: (node.uri, node.path), reverse=True):  # inner ones first
            found = by_schema[schema]
            for keyword in sorted(found.keys() - {"type", "required"}):
                self._drop_limit(schema, keyword)
            if "required" in found:
                self._make_optional(schema, sorted(found["required"]))
            if "type" in found and "type" not in schema.value and (implied := implied_types(schema.value)):
                self._update(schema, {"type": implied[0]}, "The type is stated, so that it can be widened.")
            if kinds := sorted(found["type"] - {"null"}):
                self._add_types(schema, kinds, f"The server also gives a value of type {' or '.join(kinds)}.")
            if "null" in found["type"]:
                self._add_null(schema)

    def add_response(self, responses: Node, status: str, like: Node | None) -> None:
        response = deepcopy(like.value) if like else {"description": "No content."}
        self._update(responses, {status: response}, f"The server also answers with status {status}.")

    def _drop_limit(self, schema: Node, keyword: str) -> None:
        """Before 3.1, an exclusive bound is a flag beside `minimum` or `maximum`."""
        keys = [keyword]
        if isinstance(schema.value.get(keyword), bool) and keyword.startswith("exclusive"):
            keys.append(keyword.removeprefix("exclusive").lower())
        for key in keys:
            self._remove(schema, key, f"The server gives a value that `{keyword}` does not allow.")

    def _make_optional(self, schema: Node, names: list[str]) -> None:
        reason = f"The server may leave out {', '.join(names)}."
        if kept := [name for name in schema.value["required"] if name not in names]:
            test = " || ".join(f"@ == {_quoted(name)}" for name in names)
            self._record(schema, f".required[?{test}]", reason, {"remove": True})
            schema.value["required"] = kept
        else:
            self._remove(schema, "required", reason)

    def _add_null(self, schema: Node) -> None:
        reason = "The server may give null."
        update: Json = {"enum": [None]} if None not in schema.value.get("enum", [None]) else {}
        if self.has_null_type:
            if update:
                self._update(schema, update, reason)
            self._add_types(schema, ["null"], reason)
            return
        if schema.reference is not None:  # what stands beside a reference is ignored
            update = {"allOf": [{"$ref": schema.reference}]}
            self._remove(schema, "$ref", reason)
        self._update(schema, update | {"x-nullable" if self._is_swagger else "nullable": True}, reason)

    def _add_types(self, schema: Node, kinds: list[str], reason: str) -> None:
        raw = schema.value
        typing = [key for key in _TYPING if key in raw and not (key == "enum" and kinds == ["null"])]
        branches = [{"type": kind, "items": {}} if kind == "array" else {"type": kind} for kind in kinds]
        if kinds == ["number"] and typing == ["type"] and raw["type"] == "integer":
            self._update(schema, {"type": "number"}, reason)
        elif self._is_swagger:  # it has no way to allow two types
            for key in (*typing, "items", "properties"):
                self._remove(schema, key, reason)
        elif len(typing) == 1 and typing[0] in ALTERNATIVES:
            self._update(schema, {typing[0]: branches}, reason)
        elif self.has_null_type and typing == ["type"]:
            types = list(dict.fromkeys([*one_or_many(raw["type"]), *kinds]))
            self._remove(schema, "type", reason)
            self._update(schema, {"type": types}, reason)
        elif typing:
            self._wrap(schema, branches, reason)

    def _wrap(self, schema: Node, branches: list[Any], reason: str) -> None:
        """Makes what the schema says of its type the first of several alternatives."""
        keys = [key for key in (*_TYPING, *_STRUCTURE) if key in schema.value]
        first = {key: schema.value[key] for key in keys}
        for key in keys:
            self._remove(schema, key, reason)
        self._update(schema, {"anyOf": [first, *branches]}, reason)

    def _remove(self, node: Node, key: str, reason: str) -> None:
        if key in node.value:
            self._record(node, _selector(key), reason, {"remove": True})
            del node.value[key]

    def _update(self, node: Node, update: Json, reason: str) -> None:
        self._record(node, "", reason, {"update": deepcopy(update)})
        for key, value in update.items():
            node.value[key] = [*node.value.get(key, ()), *value] if isinstance(value, list) else value

    def _record(self, node: Node, suffix: str, reason: str, action: Json) -> None:
        target, holder = "$", self._files.get(node.uri)
        for step in pointer_steps(node.path):
            key = int(step) if isinstance(holder, list) else step
            target, holder = target + _selector(key), holder[key]
        place = {"target": target + suffix}
        if node.uri != self._files.uri:
            home, other = urlsplit(self._files.uri), urlsplit(node.uri)
            relative = posixpath.relpath(other.path, posixpath.dirname(home.path) or "/")
            place["x-file"] = relative if other.netloc == home.netloc else node.uri
        self.actions.append(place | {"description": reason} | action)


def _selector(key: str | int) -> str:
    if isinstance(key, int):
        return f"[{key}]"
    return f".{key}" if key.isascii() and key.isidentifier() else f"[{_quoted(key)}]"


def _quoted(text: str) -> str:
    """A JSONPath string. Single quotes are easier to read in YAML, where they need no escapes."""
    return f"'{text}'" if text.isprintable() and not {"'", "\\"} & set(text) else json.dumps(text)
