"""The statuses that a skill's reply can have, and the words for each, from its schemas."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from skillgen_runtime.agents.conversation.record import plain_key
from skillgen_runtime.client.package import Package
from skillgen_runtime.client.registry import Registry
from skillgen_runtime.common import jsonio

Labels = dict[str, set[str]]
"""Each value of a field, with the other words that the document has for it."""

STATUS_KEY = re.compile(r"(^|_)(status|state|phase|stage|conclusion|outcome|verdict|decision)$|状态$|状態$")
_PARALLEL = re.compile(r"(?i)(x-)?enum[-_]?(descriptions|labels|titles|names|varnames)")
_JOIN = r"[`'\"*)）\]]*(?:\s*(?:[:：=–—|(（-]+>?|为|表示|是|代表)\s*|\s*(?=[^\x00-\x7f]))"
_LABEL = r"([^\W\d][^\d,，;；.。、|()（）\n]*)"
_MAX_WORDS = 3
_MAX_CHARACTERS = 30


def statuses_of(directory: Registry, name: str) -> dict[str, Labels]:
    """By field. A workflow has those of the skills that it calls."""
    if name not in directory:
        return {}
    spec = directory.find(name).spec
    for package in directory.packages:
        if spec.name in package.generated and package.spec(spec.name) is spec:
            return _generated(package, spec.name)
    found: defaultdict[str, Labels] = defaultdict(dict)
    schema = spec.output_model.model_json_schema()
    steps = (statuses_of(directory, step) for step in getattr(spec.handler, "skills", ()) if step != name)
    for fields in (_fields(schema, schema), *steps):
        for key, labels in fields.items():
            found[key] |= labels
    return found


@lru_cache(maxsize=256)
def _generated(package: Package, name: str) -> dict[str, Labels]:
    """The package's copy of the document has the descriptions, which its compiled schemas leave out."""
    source = _source(package)
    method, _, path = package.generated[name]["operation"].partition(" ")
    item = _followed(source.get("paths", {}).get(path), source)
    responses = _followed(item.get(method.lower()), source).get("responses", {})
    return _fields([reply for status, reply in responses.items() if not status.startswith(("4", "5"))], source)


@lru_cache(maxsize=4)
def _source(package: Package) -> Any:
    file = package.folder / "source.json"
    return jsonio.skim(file.read_bytes()) if file.exists() else {}


def _followed(node: Any, root: Any) -> dict[str, Any]:
    """What a reference leads to, under whatever stands beside the reference."""
    seen = set()
    while isinstance(node, dict) and isinstance(reference := node.get("$ref"), str) and reference not in seen:
        seen.add(reference)
        target = root
        for step in unquote(reference).split("/")[1:]:
            target = target.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(target, dict) else None
        beside = {key: value for key, value in node.items() if key != "$ref"}
        node = (target if isinstance(target, dict) else {}) | beside
    return node if isinstance(node, dict) else {}


def _fields(start: Any, root: Any) -> dict[str, Labels]:
    """Of two fields with one name, the one nearer the top of the reply counts."""
    found: dict[str, Labels] = {}
    pending, seen = [start], set()
    for node in pending:
        if isinstance(node, list):
            pending += node
        elif isinstance(node, dict) and (identity := str(node.get("$ref") or id(node))) not in seen:
            seen.add(identity)
            schema = _followed(node, root)
            properties = schema.get("properties")
            for name, inner in properties.items() if isinstance(properties, dict) else ():
                if STATUS_KEY.search(key := plain_key(name)) and key not in found and (labels := _labels(inner, root)):
                    found[key] = labels
            pending += (inner for key, inner in schema.items() if key not in ("example", "examples", "headers"))
    return found


def _labels(field: Any, root: Any) -> Labels:
    schemas = list(_forms(field, root, 0))
    found: Labels = {}
    for schema in schemas:
        listed = [schema["const"]] if "const" in schema else schema.get("enum")
        values = [str(value) for value in listed] if isinstance(listed, list) else []
        for value in values:
            found.setdefault(value, set())
        for value, label in _listed_labels(schema, values):
            found.setdefault(value, set()).add(str(label))
    described = "\n".join(str(schema.get("description", "")) for schema in schemas)
    values_pattern = "|".join(map(re.escape, sorted(found, key=len, reverse=True))) or r"-?\d+"
    for value, label in re.findall(rf"(?<![A-Za-z0-9_])({values_pattern}){_JOIN}(?={_LABEL})", described):
        found.setdefault(value, set()).add(label if label.isascii() else label.split()[0])
    found.pop("None", None)
    return {
        value: {label.strip(" `'\"*。.") for label in labels if _is_short(label)} for value, labels in found.items()
    }


def _forms(node: Any, root: Any, depth: int) -> Iterator[dict[str, Any]]:
    schema = _followed(node, root)
    yield schema
    for key in ("allOf", "anyOf", "oneOf") if depth < 4 else ():
        for inner in schema[key] if isinstance(schema.get(key), list) else ():
            yield from _forms(inner, root, depth + 1)


def _listed_labels(schema: Mapping[str, Any], values: list[str]) -> Iterator[tuple[str, Any]]:
    if len(values) == 1:
        yield from ((values[0], schema[key]) for key in ("title", "description") if key in schema)
    for key, labels in schema.items():
        if _PARALLEL.fullmatch(key) and isinstance(labels, dict):
            yield from labels.items()
        elif _PARALLEL.fullmatch(key) and isinstance(labels, list) and len(labels) == len(values):
            yield from zip(values, labels, strict=True)


def _is_short(label: str) -> bool:
    """A label, and not an explanation."""
    return bool(label.strip()) and len(label.split()) <= _MAX_WORDS and len(label) <= _MAX_CHARACTERS
