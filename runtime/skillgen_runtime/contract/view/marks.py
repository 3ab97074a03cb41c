"""The marks that stand in a model's view for what it may not see, and finding them when they are written back."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from skillgen_runtime.contract.view.masking import MASK
from skillgen_runtime.contract.view.truncation import CUT_MARK, Path

MASKED_MARK = "[masked by skillgen]"

# Asterisks as people write them: emphasis, and a banner or a rule at the start of a line.
_DECORATION = re.compile(
    r"(?<![^\s(\[])\*{3}(?=[^\s*.,;)&@])[^*\n]*[^\s*=]\*{3}|^[ \t>#/-]*\*{3}([ \t][^*\n]+[ \t]\*{3})?", re.MULTILINE
)
# The mask in the place of a word or a value, or of the password in a URL.
_MASK_IN_TEXT = re.compile(r"""(?:(?<=[\s="'`>(\[,])|(?<=\w/))\*{3}(?![^\s&"'`<,.;!)\]/?#\\])|:\*{3}@""")


def count_masks(text: str) -> int:
    if MASK not in text:
        return 0
    return 1 if text.strip() == MASK else len(_MASK_IN_TEXT.findall(_DECORATION.sub("_", text)))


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


def find_marks(value: Any, path: Path = ()) -> Iterator[tuple[Path, Literal["cut", "mask"]]]:
    """Each place in a value that holds one of the marks, and which."""
    if isinstance(value, str):
        if CUT_MARK in value:
            yield path, "cut"
        elif MASKED_MARK in value or count_masks(value):
            yield path, "mask"
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from find_marks(key, path)
            yield from find_marks(item, (*path, str(key)))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from find_marks(item, (*path, index))
    elif hasattr(value, "get_secret_value"):
        yield from find_marks(value.get_secret_value(), path)
