"""The ways in which a schema can differ, and how much each matters going in and coming out."""

from typing import NamedTuple

from skillgen.diff.model import Severity

KINDS: dict[str, tuple[Severity, Severity]] = {
    "field-removed": ("breaking", "breaking"),
    "field-added": ("additive", "additive"),
    "required-field-added": ("breaking", "additive"),
    "map-field-added": ("breaking", "additive"),
    "became-required": ("breaking", "additive"),
    "became-optional": ("additive", "breaking"),
    "type-changed": ("breaking", "breaking"),
    "type-narrowed": ("breaking", "additive"),
    "type-widened": ("additive", "breaking"),
    "became-non-nullable": ("breaking", "additive"),
    "became-nullable": ("additive", "breaking"),
    "values-removed": ("breaking", "additive"),
    "values-added": ("additive", "review"),
    "variant-removed": ("breaking", "review"),
    "variant-added": ("additive", "review"),
    "narrowed": ("breaking", "additive"),
    "widened": ("additive", "review"),
    "opened": ("additive", "additive"),
    "rule-changed": ("breaking", "review"),
    "format-added": ("review", "additive"),
    "format-changed": ("review", "review"),
    "default-changed": ("review", "review"),
    "deprecated": ("review", "review"),
    "undeprecated": ("additive", "additive"),
    "secrecy-changed": ("review", "review"),
    "text-changed": ("review", "cosmetic"),
    "note-changed": ("cosmetic", "cosmetic"),
}


class Difference(NamedTuple):
    """`text` goes on from the name of a place: the value itself or, with `step`, something inside it."""

    kind: str
    text: str
    step: str = ""
    before: str = ""
    after: str = ""
