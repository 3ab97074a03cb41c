"""The statuses that a skill's reply can have, and the words for each, from its schemas."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from skillgen_runtime.agents.conversation.record import Fact
from skillgen_runtime.client.package import Package
from skillgen_runtime.client.registry import Registry
from skillgen_runtime.common import jsonio
from skillgen_runtime.common.pointers import follow_pointer
from skillgen_runtime.language import snake

Labels = dict[str, set[str]]
"""Each value of a field, with the other words that the document has for it."""

Fields = Mapping[tuple[str, str], Labels]
"""A reply's status fields, nearest the top first, each by the key of the object that holds it and its own key."""

_NAME_KEYS = ("name", "code", "value", "key", "slug", "label", "title", "text")  # in a status that is an object
STATUS_KEY = re.compile(r"(^|_)(status|state|phase|stage|conclusion|outcome|verdict|decision)$|状态$|状態$")
_PARALLEL = re.compile(r"(?i)(x-)?enum[-_]?(descriptions|labels|titles|names|varnames)")
_JOIN = r"[`'\"*)）\]]*(?:\s*(?:[:：=–—|(（-]+>?|为|表示|是|代表)\s*|\s*(?=[^\x00-\x7f]))"
_LABEL = r"([^\W\d][^\d,，;；.。、|()（）\n]*)"
_NOT_WALKED = ("properties", "$defs", "example", "examples", "headers")
_MAX_WORDS = 3
_MAX_CHARACTERS = 30


def labels_for(fact: Fact, fields: Fields) -> Labels | None:
    """All that the fact's field can hold, or None if it is no status."""
    labels = fields.get((fact.holder, fact.key))
    is_status = STATUS_KEY.search(fact.key) or (STATUS_KEY.search(fact.holder) and (labels or fact.key in _NAME_KEYS))
    if not is_status or type(fact.value) not in (str, int):
        return None
    if labels is None and STATUS_KEY.search(fact.key):  # a map or a workflow holds it under a key of its own
        namesakes = [one for (_, key), one in fields.items() if key == fact.key]
        labels = max(namesakes, key=lambda one: str(fact.value) in one, default=None)
    return {str(fact.value): set[str]()} | (labels or {})


def statuses_of(registry: Registry, name: str) -> Fields:
    """The status fields of a skill's reply. A workflow has those of the skills that it calls."""
    if name not in registry:
        return {}
    spec = registry.spec(name)
    for package in registry.packages:
        if spec.name in package.generated and package.spec(spec.name) is spec:
            return _generated(package, spec.name)
    found: defaultdict[tuple[str, str], Labels] = defaultdict(dict)
    schema = spec.output_model.model_json_schema()
    steps = (statuses_of(registry, step) for step in getattr(spec.handler, "skills", ()) if step != name)
    for fields in (_fields(schema, schema), *steps):
        for key, labels in fields.items():
            found[key] |= labels
    return found


@lru_cache(maxsize=256)
def _generated(package: Package, name: str) -> Fields:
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
        target = follow_pointer(root, unquote(reference))
        beside = {key: value for key, value in node.items() if key != "$ref"}
        node = (target if isinstance(target, dict) else {}) | beside
    return node if isinstance(node, dict) else {}


def _fields(start: Any, root: Any) -> Fields:
    """The fields that are named as a status or lie in one, and that list their values."""
    found: dict[tuple[str, str], Labels] = {}
    pending, seen = [("", start)], set()
    for holder, node in pending:
        if isinstance(node, list):
            pending += ((holder, item) for item in node)
        elif isinstance(node, dict) and (identity := (holder, str(node.get("$ref") or id(node)))) not in seen:
            seen.add(identity)
            schema = _followed(node, root)
            properties = schema.get("properties")
            for name, inner in properties.items() if isinstance(properties, dict) else ():
                key = snake(name)
                if (STATUS_KEY.search(key) or STATUS_KEY.search(holder)) and (labels := _labels(inner, root)):
                    found[holder, key] = labels | found.get((holder, key), {})
                pending.append((key, inner))
            pending += ((holder, inner) for keyword, inner in schema.items() if keyword not in _NOT_WALKED)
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
