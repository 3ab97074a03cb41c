"""What an enum's values mean, from the many places where documents say it."""

import json
import re
from typing import Any

from skillgen.spec.values import Json, as_list, as_mapping
from skillgen.support.prose import brief, one_line
from skillgen_runtime.language.words import split

MAX_MEANINGS = 60

_EXTENSIONS = re.compile(r"(?i)(x-)?enum-?(?P<kind>descriptions|labels|titles|(var-?)?names)")
_CHOICE_KEYS = {"const", "enum", "type", "title", "description"}
_TABLE_ROW = re.compile(r"(?m)^ *\|[ `*\"]*([^|\n]+?)[ `*\"]*\|([^|\n]+)\|")


def as_enum(schema: Json) -> Json:
    """Alternatives that each name one value, as an enum with its meanings. Any other schema comes back as it is."""
    key = "oneOf" if "oneOf" in schema else "anyOf"
    branches = list(map(as_mapping, as_list(schema.get(key))))
    if not branches or "enum" in schema or any(branch.keys() - _CHOICE_KEYS for branch in branches):
        return schema
    choices = [[branch["const"]] if "const" in branch else as_list(branch.get("enum")) for branch in branches]
    if any(len(values) != 1 for values in choices) or not any("title" in branch for branch in branches):
        return schema
    texts = [": ".join(str(one[name]) for name in ("title", "description") if one.get(name)) for one in branches]
    rest = {name: value for name, value in schema.items() if name != key}
    return rest | {"enum": [values[0] for values in choices], "x-enum-descriptions": texts}


def meanings(schema: Json) -> str:
    """A sentence such as "Values: 1 = Open; 2 = Closed.", without the labels that only respell their value."""
    values = [value if isinstance(value, str) else json.dumps(value) for value in as_list(schema.get("enum"))]
    if not 0 < len(values) <= MAX_MEANINGS:
        return ""
    sources, told = _sources(schema, values), []
    for value in values:
        labels = (brief(text, 120) for source in sources if isinstance(text := source.get(value), str))
        if label := next((one for one in labels if one and not _respells(one, value)), None):
            told.append(f"{one_line(value)} = {label.rstrip('.')}")
    return f"Values: {'; '.join(told)}." if told else ""


def _respells(label: str, value: str) -> bool:
    """Generators of code often put the type's name before the value's."""
    spelled, own = "".join(split(label)), "".join(split(value))
    return spelled == own or (" " not in label and not own.isdigit() and len(own) > 2 and spelled.endswith(own))


def _sources(schema: Json, values: list[str]) -> list[dict[str, Any]]:
    """Each maps a value to a text. Descriptions come before names."""
    listed = list(map(as_mapping, as_list(as_mapping(schema.get("x-ms-enum")).get("values"))))
    found = [{str(one.get("value")): one.get("description") or one.get("name") for one in listed}]
    for key in sorted(filter(_EXTENSIONS.fullmatch, schema), key=lambda key: "descr" not in key.lower()):
        texts = schema[key]
        is_parallel = isinstance(texts, list) and len(texts) == len(values)
        found.append(dict(zip(values, texts, strict=True)) if is_parallel else as_mapping(texts))
    return [*found, dict(_TABLE_ROW.findall(str(schema.get("description"))))]
