"""The names, attributes and order with which a schema's values are written as XML."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from skillgen.plan.schemas import SchemaView
from skillgen_runtime.common.digests import short_digest
from skillgen_runtime.common.jsonio import dumps
from skillgen_runtime.contract import Xml
from skillgen_runtime.schema import DEFS, Schema
from skillgen_runtime.schema.flatten import NOTES, without_null

_MAX_INLINE_DEPTH = 8
_MAX_OPTIONS = 500
_UNIONS = ("oneOf", "anyOf")


def plan_xml(schema: Any, view: SchemaView, default_name: str | None = None) -> Xml:
    planner = _XmlPlanner(view)
    layout = planner.layout(schema, _MAX_INLINE_DEPTH, (), is_root=True)
    return replace(layout, name=layout.name or default_name, shared=planner.shared)


class _XmlPlanner:
    def __init__(self, view: SchemaView) -> None:
        self._view = view
        self.shared: dict[str, Xml] = {}

    def layout(self, schema: Any, depth: int, within: tuple[Any, ...], *, is_root: bool = False) -> Xml:
        flat = self._view.flat(schema)
        if flat.keys() & {"properties", "items", *_UNIONS} and (depth < 0 or schema in within):
            return self._reference(schema)
        alternatives = list(islice(self._alternatives(flat, ()), _MAX_OPTIONS + 1)) or [(flat, None)]
        if len(alternatives) > _MAX_OPTIONS:
            raise RecursionError("unions within unions")
        own_name = _component(schema) if is_root else None
        options = [
            self._plain(one, depth, (*within, schema), (own_name or name) if is_root else None)
            for one, name in alternatives
        ]
        if all(option == options[0] for option in options):
            return options[0]
        tests = (self._test(one, 2) for one, _ in alternatives)
        return Xml(options=[replace(option, when=test) for option, test in zip(options, tests, strict=True)])

    def _reference(self, schema: Schema) -> Xml:
        """A layout that is written once and named, since it holds itself or lies deep."""
        is_bare = schema.keys() - {*NOTES} == {"$ref"} and "xml" not in schema
        key = schema["$ref"].removeprefix(DEFS) if is_bare else short_digest(dumps(schema), 8)
        if key not in self.shared:
            self.shared[key] = Xml()
            self.shared[key] = self.layout(schema, 0, ())
        return Xml(same_as=key)

    def _alternatives(self, flat: Schema, chosen: tuple[Any, ...]) -> Iterator[tuple[Schema, str | None]]:
        """Each alternative merged with what stands beside the union, and the name of its component."""
        key = next((key for key in _UNIONS if key in flat), None)
        if key is None:
            yield flat, next(filter(None, map(_component, reversed(chosen))), None)
            return
        rest = {name: value for name, value in flat.items() if name not in (key, "discriminator")}
        for branch in (branch for branch in flat[key] if branch not in chosen):
            parts = [rest, branch, _tag_rule(flat.get("discriminator"), branch)]
            xml = self._view.flat(branch).get("xml", {}) | flat.get("xml", {})
            yield from self._alternatives(self._view.flat({"allOf": parts, "xml": xml}), (*chosen, branch))

    def _plain(self, flat: Schema, depth: int, within: tuple[Any, ...], default_name: str | None) -> Xml:
        xml = flat.get("xml", {})
        text = {key: xml[key] if isinstance(xml.get(key), str) else None for key in ("name", "namespace", "prefix")}
        node = "attribute" if xml.get("attribute") is True else xml.get("nodeType")
        inside = {"items": flat["items"]} if "items" in flat else flat.get("properties", {})
        found = {key: self.layout(one, depth - 1, within) for key, one in inside.items()}
        found = {key: layout for key, layout in found.items() if layout != Xml()}
        return Xml(
            name=text["name"] or default_name,
            namespace=text["namespace"],
            prefix=text["prefix"],
            node="attribute" if node == "attribute" else "text" if node in ("text", "cdata") else "element",
            wrapped="items" in flat and (xml.get("wrapped") is True or node == "element"),
            items=found.get("items") if "items" in flat else None,
            order=list(inside) if len(inside) > 1 else (),
            children={} if "items" in flat else found,
        )

    def _test(self, schema: Any, depth: int) -> Schema:
        """As much of a schema as tells alternatives apart."""
        flat = self._view.visible(self._view.flat(schema))
        test: Schema = {key: flat[key] for key in ("type", "required", "enum", "const", "pattern") if key in flat}
        if depth and "properties" in flat:
            test["properties"] = {name: self._test(one, depth - 1) for name, one in flat["properties"].items()}
        if depth and "items" in flat:
            test["items"] = self._test(flat["items"], depth - 1)
        return test


def _component(schema: Any) -> str | None:
    """The name of the shared schema that this one is, or extends."""
    if not isinstance(schema, dict):
        return None
    if "$ref" in schema:
        return str(schema["$ref"].removeprefix(DEFS))
    return next(filter(None, map(_component, without_null(schema).get("allOf", ()))), None)


def _tag_rule(tag: Schema | None, branch: Any) -> Schema:
    if not tag or not (name := _component(branch)):
        return {}
    values = [value for value, target in tag["mapping"].items() if target == name]
    return {"properties": {tag["propertyName"]: {"enum": values or [name]}}}
