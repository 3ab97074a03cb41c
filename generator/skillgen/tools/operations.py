"""A package's operations, as its `source.json` has them."""

from collections.abc import Mapping
from typing import Any


def declared_operation(source: Mapping[str, Any], key: str) -> Any:
    """Look up an operation by a key such as "GET /orders"."""
    method, _, path = key.partition(" ")
    item = source["paths"][path]
    return item.get(method.lower()) or item.get("additionalOperations", {}).get(method, {})
