"""A schema as a short type, such as `[Issue{id,title,user:User{id,login,…}}]`."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from skillgen_runtime.language import paging
from skillgen_runtime.language.encodings import says_base64
from skillgen_runtime.language.paging import fits, plain_name
from skillgen_runtime.language.text import clip
from skillgen_runtime.language.words import split
from skillgen_runtime.schema import DEFS, Schema, types_in
from skillgen_runtime.schema.flatten import flatten, without_null

MORE = "…"
Sizes = Sequence[int]
"""How many fields an object may show, at each depth."""

_MAX_ALTERNATIVES, _MAX_DEPTH, _MAX_SMALL_RECORD, _MAX_TEXT = 4, 8, 3, 60
_BYTES_PER_FIELD, _MIN_ROOM = 16, 12  # past its room, a record does not open the records within it
_SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
_FORMATS = {"date-time": "datetime", "date": "date", "byte": "base64", "base64": "base64"}

# Fields are matched by their words, joined with underscores.
_NOISE = re.compile(r"(.*_)?(urls?|uri|href|links?|etag)|self|.*(node_id|_html)|(gr)?avatar.*")
_IDENTITY = re.compile(r"g?id|uu?id|key|number|name|login|user_?name|title|slug|sha")
_CENTRAL = re.compile(r"(full|display)_name|state|status|type|message|ref|path|content|value|email|date|code|text")
_USUAL = re.compile(r"[^_]+|.*_(count|at|name|id|date|time|type)|(total|default)_[^_]+")
_TYPE_IN_NAME = {"int": r"(.*_)?(id|count|number)", "bool": r"(is|has|can|allow)_.*", "datetime": r".*_at"}


def spelled(name: str) -> str:
    """A name as it is, or quoted if it could be taken for anything else."""
    return name if re.fullmatch(r"[\w$@.-]+", name) else repr(name)


class Shapes:
    """Writes the types of one skill's arguments, or of its reply.

    `shown` is shared by all that goes into one answer. It holds each named shape that was written out, with its size.
    """

    def __init__(
        self, definitions: Mapping[str, Any], shown: dict[str, tuple[Any, int]], *, is_reply: bool, max_values: int
    ) -> None:
        self._definitions, self._shown = definitions, shown
        self._is_reply, self._max_values = is_reply, max_values

    def flat(self, schema: Any) -> Schema:
        return flatten(without_null(flatten(schema, self._definitions)), self._definitions)

    def of(self, schema: Any, sizes: Sizes, depth: int = 0) -> str:
        flat = self.flat(schema)
        kinds = [kind for kind in types_in(flat) if kind != "null"] or types_in(flat)
        if depth > _MAX_DEPTH:
            return MORE
        if "const" in flat or "enum" in flat:
            return self._values(flat.get("enum") or [flat.get("const")])
        if flat.get("properties"):
            return self._record(_name_of(schema), flat, sizes, depth)
        if alternatives := flat.get("anyOf") or flat.get("oneOf"):
            return self._union(alternatives, sizes, depth)
        if "items" in flat or kinds == ["array"]:
            return f"[{self.of(flat.get('items', True), sizes, depth + 1)}]"
        if kinds == ["object"]:
            values = flat.get("additionalProperties")
            return f"{{str:{self.of(values, sizes, depth + 1)}}}" if values and isinstance(values, dict) else "dict"
        if flat.get("contentEncoding") == "base64":
            return "base64"
        if kinds == ["string"]:
            return _FORMATS.get(flat.get("format", ""), "str")
        return "|".join(_SCALARS.get(kind, "list" if kind == "array" else "dict") for kind in kinds) or "any"

    def _values(self, values: Sequence[Any]) -> str:
        texts = [clip(repr(value), _MAX_TEXT) for value in values if value is not None] or ["None"]
        if len(texts) <= self._max_values:
            return "|".join(texts)
        if self._is_reply and isinstance(values[0], str):
            return "str"
        return "|".join([*texts[: self._max_values], MORE])

    def _union(self, alternatives: Sequence[Any], sizes: Sizes, depth: int) -> str:
        flats = [self.flat(one) for one in alternatives]
        if all("const" in flat for flat in flats):
            return self._values([flat["const"] for flat in flats])
        real = [one for one, flat in zip(alternatives, flats, strict=True) if types_in(flat) != ["null"]]
        # Records share their room, so that unions within unions stay short.
        records = min(sum("properties" in flat for flat in flats), _MAX_ALTERNATIVES)
        sizes = [max(sizes[0] // records, _MAX_SMALL_RECORD), *sizes[2:]] if sizes and records > 1 else sizes
        texts = [self.of(one, sizes, depth + 1) for one in real[:_MAX_ALTERNATIVES]]
        return "|".join(dict.fromkeys(texts + [MORE] * bool(real[_MAX_ALTERNATIVES:]))) or "None"

    def _record(self, name: str, flat: Schema, sizes: Sizes, depth: int) -> str:
        fields = flat["properties"]
        is_small = len(fields) <= _MAX_SMALL_RECORD and not any(map(self._holds_records, fields.values()))
        size = len(fields) if is_small else min(sizes[0], len(fields)) if sizes else 0
        outline = self._is_reply, {*fields}, {*flat.get("required", ())}
        earlier, earlier_size = self._shown.get(name, (None, 0))
        if earlier == outline and earlier_size >= size:
            return name
        if not size:
            return "dict"
        subject = self._subject(fields)
        is_short = is_small and len(",".join(fields)) < 2 * len(name)  # naming it would save little
        if subject or is_short or earlier not in (None, outline):
            name = ""
        if name:
            self._shown[name] = outline, size
        parts: list[str] = []
        previous = ""
        for key in self._chosen(flat, size, subject, depth):
            has_room = sum(map(len, parts)) < _BYTES_PER_FIELD * max(size, _MIN_ROOM)
            kind = self.of(fields[key], sizes if key == subject else sizes[1:] if has_room else (), depth + 1)
            is_repeat = kind == previous and len(kind) > _MAX_TEXT
            parts.append(self._field(key, "same" if is_repeat else kind, flat))
            previous = kind
        parts += [MORE] * (len(parts) < len(fields))
        return f"{name}{{{','.join(parts)}}}"

    def _field(self, key: str, kind: str, record: Schema) -> str:
        if not self._is_reply:
            label = spelled(key) + ("" if key in record.get("required", ()) else "?")
            about = self.flat(record["properties"][key]).get("description", "")
            kind = "base64" if kind == "str" and key != "base64" and says_base64(about) else kind
            return label if kind == "str" else f"{label}:{kind}"
        if key == "content" and kind == "str" and "encoding" in record["properties"]:
            return "content:base64 if encoding says so"
        is_plain = kind == "str" or (kind in _TYPE_IN_NAME and re.fullmatch(_TYPE_IN_NAME[kind], _words(key)))
        return spelled(key) if is_plain else f"{spelled(key)}:{kind}"

    def _subject(self, fields: Mapping[str, Any]) -> str | None:
        """The field that holds what a reply is about, if the record is only an envelope."""
        if not self._is_reply or any(_IDENTITY.fullmatch(_words(key)) for key in fields):
            return None
        nested = [key for key in fields if self._holds_records(fields[key]) and not _NOISE.fullmatch(_words(key))]
        usual = [key for key in nested if fits(f"{paging.ITEMS}|result", plain_name(key))]
        usual = [key for key in usual if key != "content" or "items" in self.flat(fields[key])]
        others = [key for key in nested if not fits(f"{paging.ANY_SIGN}|.*meta.*|errors?", plain_name(key))]
        return usual[0] if usual else others[0] if len(others) == 1 else None

    def _holds_records(self, schema: Any) -> bool:
        flat = self.flat(schema)
        return bool(self.flat(flat.get("items", flat)).keys() & {"properties", "anyOf", "oneOf"})

    def _chosen(self, record: Schema, size: int, subject: str | None, depth: int) -> list[str]:
        """The fields that matter most, in their own order. None that an argument requires is left out."""
        fields = record["properties"]
        needed = [subject] if self._is_reply else record.get("required", ())
        keys = list(fields)
        if self._is_reply and (len(keys) > _MAX_SMALL_RECORD or depth > 1):
            keys = [key for key in keys if not _NOISE.fullmatch(_words(key))] or keys
        ranked = sorted(keys, key=lambda key: (key not in needed, self._rank(key, fields[key])))
        return [key for key in keys if key in needed or key in ranked[:size]]

    def _rank(self, key: str, schema: Any) -> int:
        for rank, pattern in enumerate((_IDENTITY, _CENTRAL, _USUAL)):
            if pattern.fullmatch(_words(key)):
                return rank
        return 4 if "boolean" in types_in(self.flat(schema)) else 3


def _words(name: str) -> str:
    return "_".join(split(name))


def _name_of(schema: Any) -> str:
    """The name of the shared schema that this one is, or may be if it is not null."""
    if not isinstance(schema, dict):
        return ""
    inner = without_null(schema).get("allOf", ())
    name = schema.get("$ref", "").removeprefix(DEFS) or (_name_of(inner[0]) if len(inner) == 1 else "")
    return name.removeprefix("Nullable") if name.isidentifier() and "properties" not in schema else ""
