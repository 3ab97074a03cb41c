"""Which numbers are money. They are marked `format: decimal`, and their models hold a Decimal, never a float."""

from typing import Any

from skillgen_runtime.language.money import MONEY_NOUNS, MONEY_NOUNS_CJK
from skillgen_runtime.language.words import singular, split, wordset
from skillgen_runtime.schema import types_in

_MEASURES = wordset("page count time second minute hour day ms ml kg gram byte percent percentage ratio weight size")


def mark_money(schema: Any, *names: str) -> Any:
    """Marks money in a schema that is called by `names`. A wrong guess costs little: a Decimal holds any number."""
    if not isinstance(schema, dict):
        return schema
    values = [schema["const"]] if "const" in schema else schema.get("enum", ())
    if "number" in types_in(schema) or any(isinstance(value, float) for value in values):
        about = " ".join((*names, schema.get("description", "")[:200], schema.get("format", "")))
        money = MONEY_NOUNS.intersection(map(singular, split(about))) or any(word in about for word in MONEY_NOUNS_CJK)
        measures = _MEASURES.intersection(map(singular, split(names[0] if names else "")[-1:]))
        return (
            schema | {"format": "decimal"} if (money and not measures) or schema.get("multipleOf") == 0.01 else schema
        )
    names = (*names, schema.get("description", "")[:200])
    marked = {key: mark_money(schema[key], *names) for key in ("items", "additionalProperties") if key in schema}
    marked |= {key: [mark_money(one, *names) for one in schema[key]] for key in ("anyOf", "oneOf") if key in schema}
    if "properties" in schema:
        vague = ("value", "min", "max", "units")  # money only as part of something that is
        marked["properties"] = {
            key: mark_money(inner, key, *(names if key in vague else ())) for key, inner in schema["properties"].items()
        }
    return schema | marked
