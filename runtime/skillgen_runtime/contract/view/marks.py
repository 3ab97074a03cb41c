"""The marks that stand in a model's view for what it may not see, and finding them when they are written back."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from skillgen_runtime.common.redaction import MASK
from skillgen_runtime.contract.view.masking import is_secret_name
from skillgen_runtime.contract.view.records import TRIM_KEY, TRIM_VALUE
from skillgen_runtime.contract.view.truncation import CUT_MARK, Path

MASKED_MARK = "[masked by skillgen]"

# People write three asterisks too, so they are taken for the mask only in the place of a secret: in a URL, after an
# authorization scheme, or as the value of a setting that has an equals sign or a secret's name.
_MASK_IN_TEXT = re.compile(
    r"""(?:://[^\s*]{0,2000}[/:=]|\b(?:Bearer|Basic) """
    r"""|(?<![\w.-])(?P<name>[\w.-]{1,60})(?:["']?\s?[:=]\s*["']?|>| is ))"""
    r"""\*{3}(?![^\s&"'`<,.;!)\]/?#\\@])"""
)
# A record may be sent as JSON text.
_TRIM_IN_TEXT = re.compile(rf'"({TRIM_KEY}|\\u2026)": ?"{TRIM_VALUE}"')


def count_masks(text: str) -> int:
    if MASK not in text:
        return 0
    if text.strip() == MASK:
        return 1
    return sum(
        not found["name"] or f"{found['name']}=" in found[0] or is_secret_name(found["name"])
        for found in _MASK_IN_TEXT.finditer(text)
    )


def label_masks(original: Any, masked: Any) -> Any:
    """The masked value, with a label after each text in which a mask could pass for ordinary asterisks."""
    if masked == original:
        return masked
    if isinstance(original, dict) and isinstance(masked, dict):
        return {key: label_masks(original.get(key, item), item) for key, item in masked.items()}
    if isinstance(original, list | tuple) and isinstance(masked, list):
        return list(map(label_masks, original, masked))
    if isinstance(original, str) and masked.count(MASK) - original.count(MASK) > count_masks(masked):
        return f"{masked} {MASKED_MARK}"
    return masked


def find_marks(value: Any, path: Path = ()) -> Iterator[tuple[Path, Literal["cut", "trim", "mask"]]]:
    """Each place in a value that holds one of the marks, and which."""
    if isinstance(value, str):
        if CUT_MARK in value:
            yield path, "cut"
        elif _TRIM_IN_TEXT.search(value):
            yield path, "trim"
        elif MASKED_MARK in value or count_masks(value):
            yield path, "mask"
    elif isinstance(value, dict):
        if value.get(TRIM_KEY) == TRIM_VALUE:
            yield path, "trim"
        for key, item in value.items():
            yield from find_marks(key, path)
            yield from find_marks(item, (*path, str(key)))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from find_marks(item, (*path, index))
    elif hasattr(value, "get_secret_value"):
        yield from find_marks(value.get_secret_value(), path)
