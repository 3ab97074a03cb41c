"""JSON Pointers (RFC 6901)."""

from typing import Any


def pointer(base: str, *steps: object) -> str:
    """Extends a pointer by these keys or indexes."""
    for step in steps:
        base += "/" + str(step).replace("~", "~0").replace("/", "~1")
    return base


def unescape(step: str) -> str:
    return step.replace("~1", "/").replace("~0", "~")


def pointer_steps(text: str) -> list[str]:
    """The keys that a pointer names. What stands before its first slash, such as "#", is ignored."""
    return [unescape(step) for step in text.split("/")[1:]]


def follow_pointer(root: Any, text: str) -> Any:
    """The value that a pointer leads to through objects, or None."""
    for step in pointer_steps(text):
        root = root.get(step) if isinstance(root, dict) else None
    return root
