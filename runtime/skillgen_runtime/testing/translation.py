"""Two translations of the document's schemas into JSON Schema, one narrow and one wide.

A skill must accept whatever the narrow one does, and refuse whatever the wide one does. Between them lies what
authors leave unclear: overlapping `oneOf`s, closed objects under `allOf`, enums that contradict their type.
"""

from collections import defaultdict
from contextlib import suppress
from typing import Any

from skillgen_runtime.common import jsonio
from skillgen_runtime.contract.document.reader import Json, Source, listed, mapping
from skillgen_runtime.language import plumbing
from skillgen_runtime.schema import DEFS, Definitions, Schema, map_children, type_of
from skillgen_runtime.schema.core import WHOLE_FORMATS, usable_pattern
from skillgen_runtime.testing import readings

_TYPES = {"string", "integer", "number", "boolean", "array", "object", "null"}
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_SIZES = tuple(end + what for what in ("Length", "Items", "Properties", "Contains") for end in ("min", "max"))
_SINGLE = ("items", "additionalProperties", "contains", "propertyNames", "if", "then", "else", "unevaluatedItems")
_WRAPPER_KEYS = {"allOf", "description", "nullable", "readOnly", "title"}
_TYPING_KEYS = {"type", "properties", "items", "enum", "oneOf", "anyOf"}
_NULL_TYPES = ("null", None, ["null"])
_MAX_INHERITED = 8
_NULL = {"type": "null"}


def _name(schema: Any) -> str | None:
    reference = mapping(schema).get("$ref")
    return reference.rpartition("/")[2] if isinstance(reference, str) else None


def _number(value: Any) -> Any:
    with suppress(ValueError):
        value = jsonio.loads(value) if isinstance(value, str) else value
    return value if type_of(value) in ("integer", "number") else None


class SchemaTranslator(dict[str, Any]):
    """Translates each shared schema when it is first asked for. `absent` marks what this direction never carries."""

    def __init__(self, source: Source, absent: str) -> None:
        self._shared, self._absent = source.schemas, absent
        self._siblings = not source.swagger and not str(source.document["openapi"]).startswith("3.0")
        self._names = list(self._shared)  # keys go by number, since a name may not fit in a URI
        self._numbers = {name: number for number, name in enumerate(self._names)}
        self._postgrest = readings.is_postgrest(source.document)
        self.definitions = Definitions(self)

    def __missing__(self, key: str) -> Any:
        name = self._names[int(key[2:])]
        schema = self.read(self._shared[name], wide=key[0] != "n", within=(name,))
        self[key] = readings.as_patch(schema) if key[0] == "p" else schema
        return self[key]

    def read_body(self, raw: Any, content_type: str, *, wide: bool) -> Any:
        schema = self.read(raw, wide=wide)
        return readings.as_patch(schema) if wide and "merge-patch+json" in content_type.lower() else schema

    def read(self, raw: Any, *, wide: bool, within: tuple[str, ...] = ()) -> Any:
        if not isinstance(raw, dict):
            return raw is not False
        if len(listed(raw.get("allOf"))) == 1 and raw.keys() <= _WRAPPER_KEYS:
            inner = self.read(raw["allOf"][0], wide=wide, within=within)
            return {"anyOf": [inner, _NULL]} if _nullable(raw) else inner
        if (name := _name(raw)) is not None:
            rest = {key: raw[key] for key in raw if key != "$ref"} if self._siblings else {}
            if not self._own(rest, False, within) and "allOf" not in rest:
                reference = {"$ref": f"{DEFS}{'w' if wide else 'n'}.{self._numbers[name]}"}
                return {"anyOf": [reference, _NULL]} if _nullable(rest) else reference
        ancestry = self._ancestry(raw, within if len(within) == 1 and raw is self._shared.get(within[0]) else ())
        inherited = [name for name, _ in ancestry if name]
        if len(within) > _MAX_INHERITED or any(within.count(name) > 1 for name in inherited):
            return wide
        members = [readings.widest(member) if wide else member for _, member in ancestry]
        if wide and self._postgrest:
            members = list(map(readings.widest_in_postgrest, members))
        schema = self._combine(members, wide, (*within, *inherited))
        typed = [member for member in members if member.keys() & _TYPING_KEYS]
        nullable = any(map(_nullable, members)) if wide else _nullable(raw) or (typed and all(map(_nullable, typed)))
        return {"anyOf": [schema, _NULL]} if nullable else schema

    def _ancestry(self, raw: Any, chain: tuple[str, ...]) -> list[tuple[str | None, Json]]:
        """The schema and all that it inherits from, each with its name if it has one."""
        raw, name = mapping(raw), _name(raw)
        found: list[tuple[str | None, Json]] = []
        if name is not None and name not in chain:
            found = [(name, {}), *self._ancestry(self._shared[name], (*chain, name))]
        if name is None or self._siblings:
            # A parent that lists this very child as an alternative has nothing more to ask of it.
            chosen = [key for key in ("oneOf", "anyOf") if set(map(_name, listed(raw.get(key)))) & set(chain[:-1])]
            found += [(None, {key: raw[key] for key in raw if key not in chosen})]
            found += [member for part in listed(raw.get("allOf")) for member in self._ancestry(part, chain)]
        return found

    def properties(self, raw: Any) -> dict[str, Any]:
        """The properties that this direction carries, inherited ones included."""
        members = [member for _, member in self._ancestry(self._without_null(raw), ())]
        absent = self._absent_in(members)
        return {name: found for name, found in _declared(members) if name not in absent}

    def is_cancellation_token(self, raw: Any) -> bool:
        members = [member for _, member in self._ancestry(self._without_null(raw), ())]
        return plumbing.is_cancellation_token(name for name, _ in _declared(members))

    def required(self, raw: Any) -> list[Any]:
        members = self._ancestry(self._without_null(raw), ())
        return [name for _, member in members for name in listed(member.get("required"))]

    def texts(self, raw: Any) -> list[str]:
        """The descriptions of a schema and of all that it inherits from."""
        members = [mapping(raw), *(member for _, member in self._ancestry(self._without_null(raw), ()))]
        return [str(member["description"]) for member in members if "description" in member]

    def _without_null(self, raw: Any) -> Any:
        for _, member in self._ancestry(raw, ()):
            for key in ("anyOf", "oneOf"):
                real = [one for one in listed(member.get(key)) if mapping(one).get("type", "") not in _NULL_TYPES]
                if len(real) == 1:
                    return {"allOf": [raw, real[0] if _name(real[0]) else self._without_null(real[0])]}
        return raw

    def _absent_in(self, members: list[Json]) -> set[str]:
        return {
            name
            for name, found in _declared(members)
            if any(inner.get(self._absent) is True for _, inner in self._ancestry(self._without_null(found), ()))
        }

    def _combine(self, members: list[Json], wide: bool, within: tuple[str, ...]) -> Schema:
        absent, declared = self._absent_in(members), defaultdict(list)
        for name, found in _declared(members):
            declared[name].append(wide if name in absent else self.read(found, wide=wide, within=within))
        combiner = "anyOf" if wide else "allOf"
        merged = {name: found[0] if len(found) == 1 else {combiner: found} for name, found in declared.items()}
        parts = []
        for member in filter(None, members):
            part = self._own(member, wide, within)
            if "required" in part:
                part["required"] = [name for name in part["required"] if name not in absent]
            if isinstance(member.get("properties"), dict):
                part["properties"] = {name: merged[name] for name in member["properties"]}
            if wide and member.get("additionalProperties") is False and "required" in part:
                part["required"] = [name for name in part["required"] if name in declared]
            if wide and len(members) > 1:
                part.pop("additionalProperties", None)
            parts += [part] if part else []
        if wide and len({str(part["type"]) for part in parts if "type" in part}) > 1:
            return {}
        if wide and sum("enum" in part for part in parts) > 1:
            parts = [{key: part[key] for key in part if key != "enum"} for part in parts]
        closed = not wide and any(member.get("unevaluatedProperties", True) is not True for member in members)
        schema = parts[0] if len(parts) == 1 else {"allOf": parts} if parts else {}
        return schema | {"unevaluatedProperties": False} if closed else schema

    def _own(self, raw: Json, wide: bool, within: tuple[str, ...]) -> Schema:
        """One schema's own rules, apart from its properties and what it inherits."""
        raw = readings.retyped(raw)
        declared = raw.get("type") or []
        names = declared if isinstance(declared, list) else [declared]
        types = list(dict.fromkeys(str(name).replace("None", "null") for name in names))
        is_binary = "binary" in (raw.get("format"), raw.get("contentEncoding"))
        is_file = "file" in types or is_binary or "contentMediaType" in raw
        if wide and is_file and not {"array", "object"} & set(types):
            return {}
        if not set(types) <= _TYPES | {"file"}:
            return {} if wide else {"not": {}}
        implied = [] if wide else ["object"] if "properties" in raw else ["array"] if "items" in raw else []
        types = ["string" if name == "file" else name for name in types] or implied
        if not wide and raw.get("format") in WHOLE_FORMATS and self._absent == "readOnly":
            types = list(dict.fromkeys("integer" if name == "number" else name for name in types))
        schema: Schema = {"type": types} if types else {}
        schema |= _limits(raw) | {key: raw[key] for key in ("const",) if key in raw}
        if values := listed(raw.get("enum")):
            kinds = {type_of(value) for value in values} - {"null"} - ({"integer"} if "number" in types else set())
            schema |= {} if wide and types and not kinds <= set(types) else {"enum": values}
        if isinstance(raw.get("required"), list):
            required = (name if isinstance(name, str) else jsonio.dumps(name) for name in raw["required"])
            schema["required"] = list(dict.fromkeys(required))
        if isinstance(raw.get("dependentRequired"), dict):
            schema["dependentRequired"] = {name: listed(needs) for name, needs in raw["dependentRequired"].items()}
        return schema | self._inner(raw, wide, within)

    def _inner(self, raw: Json, wide: bool, within: tuple[str, ...]) -> Schema:
        if isinstance(raw.get("items"), list):
            raw = raw | {"prefixItems": raw["items"], "items": raw.get("additionalItems")}
        inner = {key: raw[key] for key in _SINGLE if raw.get(key) is not None}
        inner |= {key: raw[key] for key in ("anyOf", "oneOf", "prefixItems") if listed(raw.get(key))}
        inner |= {key: raw[key] for key in ("dependentSchemas",) if mapping(raw.get(key))}
        if patterns := mapping(raw.get("patternProperties")):
            inner["patternProperties"] = {
                form: patterns[pattern] for pattern in patterns if (form := usable_pattern(pattern)) is not None
            }
        schema = map_children(inner, lambda found: self.read(found, wide=wide, within=within))
        if raw.get("not") is not None:
            schema["not"] = self.read(raw["not"], wide=not wide, within=within)
        tag = mapping(raw.get("discriminator"))
        for key in ("anyOf", "oneOf") if "propertyName" in tag and not wide else ():
            for index, branch in enumerate(inner.get(key, ())):
                if rule := _tag_rule(_name(branch), inner[key], mapping(tag.get("mapping"))):
                    schema[key][index] = {"allOf": [schema[key][index], {"properties": {tag["propertyName"]: rule}}]}
        if wide and "oneOf" in schema:
            schema["allOf"] = [{"anyOf": schema.pop("oneOf")}]
        return schema


def _tag_rule(name: str | None, branches: list[Any], tags: Json) -> Schema | None:
    """What a discriminator asks of the branch with this name: one of its own tags, or else none of the others'."""
    if own := [value for value, target in tags.items() if str(target).rpartition("/")[2] == name]:
        return {"enum": own}
    others = {*tags, *filter(None, map(_name, branches))} - {name or ""}
    return {"not": {"enum": sorted(others)}} if others and name else None


def _declared(members: list[Json]) -> list[tuple[str, Any]]:
    return [pair for member in members for pair in mapping(member.get("properties")).items()]


def _nullable(raw: Json) -> bool:
    return raw.get("nullable") is True or raw.get("x-nullable") is True


def _limits(raw: Json) -> Schema:
    limits = {key: _number(raw.get(key)) for key in (*_BOUNDS, *_SIZES)}
    found: Schema = {
        key: int(n) if key in _SIZES else n for key, n in limits.items() if n is not None and (key in _BOUNDS or n >= 0)
    }
    if found.get("multipleOf", 1) <= 0:
        del found["multipleOf"]
    for bound in ("minimum", "maximum"):
        if raw.get(f"exclusive{bound.title()}") is True and bound in found:
            found[f"exclusive{bound.title()}"] = found.pop(bound)
    found |= {"uniqueItems": True} if raw.get("uniqueItems") is True else {}
    found |= {"format": raw["format"]} if isinstance(raw.get("format"), str) else {}
    pattern = usable_pattern(raw["pattern"]) if isinstance(raw.get("pattern"), str) else None
    return found | ({"pattern": pattern} if pattern else {})
