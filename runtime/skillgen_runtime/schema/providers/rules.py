"""A schema's rules in words, for a provider that cannot express them."""

from collections.abc import Iterator
from typing import Any

from skillgen_runtime.common import jsonio
from skillgen_runtime.language.text import clip
from skillgen_runtime.schema.core import DEFS, Schema
from skillgen_runtime.schema.phrases import BOUND_PHRASES

_MAX_RULE, _MAX_VALUES = 300, 2000
_SENTENCES = {key: f"{phrase.capitalize()}." for key, phrase in BOUND_PHRASES.items()}
_SENTENCES |= {"pattern": "Matches {}", "format": "Format: {}."}


def in_words(rules: Schema) -> list[str]:
    return [sentence for key, value in rules.items() for sentence in _sentences(key, value)]


def _sentences(key: str, value: Any) -> Iterator[str]:
    if key in _SENTENCES:
        yield _SENTENCES[key].format(value)
    elif key == "default":
        yield f"Default: {compact(value)}."
    elif key == "examples":
        yield from (f"Example: {compact(one)}." for one in value[:1])
    elif key == "enum":
        yield f"One of: {compact(value, _MAX_VALUES)}."
    elif key in ("uniqueItems", "deprecated"):
        yield from ["No item twice." if key == "uniqueItems" else "Deprecated."] * bool(value)
    elif key == "required":
        yield f"Give {' and '.join(value)}."
    elif key == "dependentRequired":
        yield from (f"With {name}, also give {' and '.join(others)}." for name, others in value.items())
    elif key in ("anyOf", "oneOf") and all(isinstance(one, dict) and one.keys() == {"required"} for one in value):
        options = (" and ".join(one["required"]) for one in value)
        yield f"Give {'exactly' if key == 'oneOf' else 'at least'} one of: {'; '.join(options)}."
    elif key == "allOf":
        yield from (sentence for part in value if isinstance(part, dict) for sentence in in_words(part))
    elif key == "not" and isinstance(value, dict) and value.keys() == {"required"}:
        yield f"Do not give {' together with '.join(value['required'])}."
    else:
        yield f"Rule: {key} {compact(value)}."


def compact(value: Any, length: int = _MAX_RULE) -> str:
    return clip(jsonio.dumps(value).replace(f'"$ref":"{DEFS}', '"form":"'), length)
