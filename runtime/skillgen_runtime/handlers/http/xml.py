"""A JSON value as an XML document."""

import re
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.media import as_text
from skillgen_runtime.contract import Xml

_NAME = re.compile(r"[^\W\d][\w.-]*(:[^\W\d][\w.-]*)?")
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def to_xml(value: Any, layout: Xml) -> bytes:
    holder = Element("holder")
    _add(holder, "root", value, replace(layout, wrapped=True))
    content: bytes = tostring(holder[0], encoding="utf-8", xml_declaration=True)
    return content


def _add(parent: Element, key: str, value: Any, layout: Xml) -> None:
    if isinstance(value, list) and not layout.wrapped:
        for item in value:
            _add(parent, key, item, layout.items or Xml())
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
        _add(node, layout.name or key, value, Xml(items=layout.items))
    elif isinstance(value, dict):
        for member in dict.fromkeys((*layout.order, *value)):
            if value.get(member) is not None:
                _add(node, member, value[member], layout.children.get(member, Xml()))
    else:
        node.text = text
