"""A document of any size, made of renamed copies of real ones."""

import json
from collections.abc import Iterator, Sequence
from itertools import cycle, product
from pathlib import Path
from typing import Any

from skillgen.spec.canonical import canonical
from skillgen.spec.read import read_bundle
from skillgen.spec.select import METHODS
from skillgen.support.diagnostics import Diagnostics
from skillgen_runtime.common import jsonio

Json = dict[str, Any]
_SWAGGER_PARTS = ("definitions", "parameters", "responses", "securityDefinitions")
_INHERITED = ("security", "consumes", "produces")


def read(documents: Sequence[Path]) -> list[Json]:
    """Each one bundled, so that every reference is to a component of its own."""
    sources = [canonical(read_bundle(str(one), report=Diagnostics()).source) for one in documents]
    if len({str(one.get("openapi", "2.0"))[:3] for one in sources}) > 1:
        raise ValueError("Give documents of one OpenAPI version, such as all 2.0 or all 3.0.")
    return [json.loads(jsonio.dumps(one)) for one in sources]


def build(sources: Sequence[Json], operations: int, times: int) -> Json:
    """The sources take turns until they make up `operations`, and that mix is there `times` over. It names no host."""
    version = {key: sources[0][key] for key in ("openapi", "swagger") if key in sources[0]}
    whole: Json = version | {"info": {"title": "Copies", "version": "1"}, "tags": [], "paths": {}}
    words = map("".join, product("bdfgkmnpvz", "aiou", "lrmt", "aiou", "kx"))
    for _ in range(times):
        left, turns = operations, cycle(sources)
        while left:
            left -= _add(whole, next(turns), next(words), left)
    return whole


def change_one(document: Json) -> None:
    """The middle operation gains an optional parameter."""
    found = [one for item in document["paths"].values() for _, one in _operations(item)]
    text = {"type": "string"}
    parameter = {"name": "newly_added", "in": "query"} | (text if "swagger" in document else {"schema": text})
    found[len(found) // 2].setdefault("parameters", []).append(parameter)


def _operations(item: Json) -> Iterator[tuple[str, Json]]:
    return ((method, item[method]) for method in item if method in METHODS)


def _add(whole: Json, source: Json, word: str, most: int) -> int:
    """Adds a copy with the word in each of its names, and returns the number of its operations."""
    copy, added = _renamed(source, word), 0
    for path, item in copy["paths"].items():
        for method, operation in list(_operations(item))[: most - added]:
            operation = {key: copy[key] for key in _INHERITED if key in copy} | operation
            operation.pop("servers", None)
            operation["tags"] = [f"{word} {tag}" for tag in operation.get("tags", ())]
            operation["security"] = [_prefixed(one, word) for one in operation.get("security", ())]
            if operation.get("summary"):
                operation["summary"] = f"{operation['summary'].rstrip('. ')} in {word}"
            shared = {"parameters": item["parameters"]} if "parameters" in item else {}
            whole["paths"].setdefault(f"/{word}{path}", shared)[method] = operation
            added += 1
    whole["tags"] += [tag | {"name": f"{word} {tag['name']}"} for tag in copy.get("tags", ())]
    holder = whole if "swagger" in whole else whole.setdefault("components", {})
    for kind, parts in ({key: copy.get(key, {}) for key in _SWAGGER_PARTS} | copy.get("components", {})).items():
        if parts:
            holder.setdefault(kind, {}).update(_prefixed(parts, word))
    return added


def _prefixed(named: Json, word: str) -> Json:
    return {f"{word}_{name}": value for name, value in named.items()}


def _renamed(node: Any, word: str, key: str = "") -> Any:
    """References, a discriminator's included, and operation ids, a link's included."""
    if isinstance(node, dict):
        return {name: _renamed(inner, word, name) for name, inner in node.items()}
    if isinstance(node, list):
        return [_renamed(inner, word) for inner in node]
    if isinstance(node, str) and node.startswith(("#/components/", *(f"#/{kind}/" for kind in _SWAGGER_PARTS))):
        holder, _, name = node.rpartition("/")
        return f"{holder}/{word}_{name}"
    return f"{node}_{word}" if key == "operationId" and isinstance(node, str) else node
