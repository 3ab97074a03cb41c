"""A JSON value as an XML document."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.media import as_text
from skillgen_runtime.contract import Xml
from skillgen_runtime.schema import compile_schema

_NAME = re.compile(r"[^\W\d][\w.-]*(:[^\W\d][\w.-]*)?")
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def to_xml(value: Any, layout: Xml) -> bytes:
    holder = Element("holder")
    root = _settled(layout, value, layout.shared)
    _add(holder, layout.name or "root", value, replace(root, wrapped=True), layout.shared)
    content: bytes = tostring(holder[0], encoding="utf-8", xml_declaration=True)
    return content


def _settled(layout: Xml, value: Any, shared: Mapping[str, Xml]) -> Xml:
    """The layout itself, or the option that the value fits and that knows most of its members."""
    layout = shared[layout.same_as] if layout.same_as else layout
    if not layout.options:
        return layout

    def fit(option: Xml) -> tuple[bool, int]:
        known = value.keys() & option.when.get("properties", ()) if isinstance(value, dict) else ()
        return compile_schema(dict(option.when)).is_valid(value), len(known)

    best, *others = sorted(layout.options, key=fit, reverse=True)
    # Under anyOf, a value may have members of several options.
    known = best.when.get("properties", ())
    borrowed = {name: child for one in reversed(others) for name, child in one.children.items() if name not in known}
    return replace(best, children={**borrowed, **best.children})


def _add(parent: Element, key: str, value: Any, layout: Xml, shared: Mapping[str, Xml]) -> None:
    layout = _settled(layout, value, shared)
    if isinstance(value, list) and not layout.wrapped:
        for item in value:
            _add(parent, key, item, layout.items or Xml(), shared)
        return
    name = (f"{layout.prefix}:" if layout.prefix else "") + (layout.name or key)
    text = "" if isinstance(value, dict | list) else as_text(value)
    if not _NAME.fullmatch(name) or _FORBIDDEN.search(text):
        raise Refusal("INVALID_ARGUMENTS", f"{key[:80]!r} has a name or a character that XML cannot carry.")
    node = SubElement(parent, name) if layout.node == "element" else parent
    if layout.namespace:
        node.set(f"xmlns:{layout.prefix}" if layout.prefix else "xmlns", layout.namespace)
    if layout.node == "attribute":
        node.set(name, text)
    elif isinstance(value, list):
        _add(node, layout.name or key, value, Xml(items=layout.items), shared)
    elif isinstance(value, dict):
        for member in dict.fromkeys((*layout.order, *value)):
            if value.get(member) is not None:
                _add(node, member, value[member], layout.children.get(member, Xml()), shared)
    else:
        node.text = text
