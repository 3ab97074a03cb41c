"""The document's schemas as a request or a reply sees them."""

import re
from collections.abc import Iterable, Mapping
from itertools import permutations
from typing import Any

from skillgen.plan.money import mark_money
from skillgen.support.prose import brief, join
from skillgen.support.runtime_names import RUNTIME_NAMES
from skillgen_runtime.common.digests import short_digest
from skillgen_runtime.common.jsonio import dumps
from skillgen_runtime.contract.markers import FILE_SCHEMA
from skillgen_runtime.contract.models import FileContent
from skillgen_runtime.language.words import shorten, split, wordset
from skillgen_runtime.schema import DEFS, Schema, children, map_children, references, type_of, types_in
from skillgen_runtime.schema.core import WHOLE_FORMATS
from skillgen_runtime.schema.flatten import NOTES, flatten, without_null

FILE = FileContent.__name__
_RESERVED = wordset("input output field any literal decimal rootmodel none true false")
_RESERVED |= {*map(str.lower, RUNTIME_NAMES)}
_MAX_MERGED = 6  # references expanded inside one another; past it they stay references, so no schema blows up
_MAX_INLINED_ENUM = 40
_COMBINING = wordset("$ref allOf anyOf oneOf")
# A default of "now", as it stood when the document was written out.
_MOMENT = re.compile(r"20\d\d-\d\d-\d\d[T ]\d\d:\d\d:\d\d\.(?!0+(?!\d)|9+(?!\d))\d+(Z|[+-][\d:]+)?")


class ClassNames:
    """Gives class names that follow from a schema's place, and differ in more than case."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._given = {name.lower() for name in taken}
        self._claimed: set[str] = set()

    def apart(self) -> "ClassNames":
        """One that starts from the same taken names, and has none of the claims."""
        other = ClassNames()
        other._given = self._given
        return other

    def claim(self, *places: str) -> str:
        words = [word for place in places for word in split(place)]
        name = "".join(word.capitalize() for word in shorten(words, 80).split("_"))
        name = name if name[:1].isalpha() else f"Model{name}"
        name += "Model" if name.lower() in _RESERVED and name != "Model" else ""
        while any(name.lower() in names for names in (self._given, self._claimed, _RESERVED)):
            name += short_digest("/".join((*places, name)), 6).capitalize()
        self._claimed.add(name.lower())
        return name


class SchemaView:
    """Merges `allOf`, hides what this direction never carries, and collects the shared schemas that are reached."""

    def __init__(self, shared: Mapping[str, Any], *, request: bool) -> None:
        self.file = {"$ref": f"{DEFS}~file"}
        self._source = {**shared, "~file": FILE_SCHEMA}
        self._request = request
        self._class_names = ClassNames()
        self._names = {name: self._class_names.claim(name) for name in sorted(shared)} | {"~file": FILE}
        self._plain: dict[str, bool] = {}
        self._reached: set[str] = set()
        self._pending: list[str] = []
        self.schemas: dict[str, Schema] = {}

    def of(self, schema: Any) -> Schema:
        """The schema as this direction sees it. What it refers to is in `schemas` afterwards."""
        seen = self._view(schema, ())
        while self._pending:
            at, name = len(self._pending) - 1, self._pending[-1]
            self.schemas[self._names[name]] = mark_money(self._view(self._source[name], (name,)) or {}, name)
            del self._pending[at]
        return seen if isinstance(seen, dict) else flatten(seen, {})

    def name(self, schema: Any, *place: str) -> str:
        """The name of the shared schema that this one is, or becomes."""
        seen = self.of(schema)
        if "$ref" in seen and not seen.keys() - {"$ref", *NOTES}:
            return str(seen["$ref"].removeprefix(DEFS))
        name = self._class_names.claim(*place)
        self.schemas[name] = mark_money(seen, *place)
        return name

    def flat(self, schema: Any) -> Schema:
        """The top level of a source schema, looking through a nullable wrapper."""
        if isinstance(schema, dict) and _COMBINING.isdisjoint(schema):
            return schema
        return flatten(without_null(flatten(schema, self._source)), self._source)

    def visible(self, flat: Schema) -> Schema:
        flag = "readOnly" if self._request else "writeOnly"
        hidden = {name for name, found in flat.get("properties", {}).items() if self.flat(found).get(flag)}
        if flat.get("additionalProperties") is False and "patternProperties" not in flat:
            hidden |= set(flat.get("required", ())) - set(flat.get("properties", ()))  # no value could have these
        if not hidden:
            return flat
        return flat | {
            "properties": {name: found for name, found in flat.get("properties", {}).items() if name not in hidden},
            "required": [name for name in flat.get("required", ()) if name not in hidden],
        }

    def _view(self, schema: Any, within: tuple[str, ...]) -> Any:
        if not isinstance(schema, dict):
            return schema
        schema = _unwrap(schema)
        parts = (schema, *schema.get("allOf", ()))
        merged = [part["$ref"].removeprefix(DEFS) for part in parts if isinstance(part, dict) and "$ref" in part]
        bare = "$ref" in schema and not schema.keys() - {"$ref", *NOTES}
        safe = len(within) < _MAX_MERGED and not set(merged) & set(within)
        if self._is_plain(merged[0]) if bare else safe or not merged:
            is_top = len(within) == 1 and schema is self._source[within[0]]
            schema = flatten(schema, self._source, within if is_top else ())
        schema = self.visible(schema)
        seen = map_children(schema, lambda inner: self._view(inner, (*within, *merged)))
        if "$ref" in seen:
            seen["$ref"] = self._reach(merged[0])
        elif "type" not in seen and seen.keys() & {"properties", "items"}:
            seen["type"] = "object" if "properties" in seen else "array"
        for key in ("oneOf", "anyOf"):
            if key in schema:
                self._settle_union(seen, schema, key)
        return self._tidy(seen)

    def _reach(self, name: str) -> str:
        if name not in self._reached:
            self._reached.add(name)
            self._pending.append(name)
        return DEFS + self._names[name]

    def _is_plain(self, name: str) -> bool:
        """Whether a shared schema holds no object, and so reads better written out in place."""

        def plain(schema: Any) -> bool:
            if not isinstance(schema, dict):
                return True
            if "properties" in schema or len(schema.get("enum") or schema.get("oneOf") or ()) > _MAX_INLINED_ENUM:
                return False
            reference = schema.get("$ref", "").removeprefix(DEFS)
            if reference and (references(self._source[reference]) or not plain(self._source[reference])):
                return False
            return all(map(plain, children(schema)))

        if name not in self._plain:
            self._plain[name] = plain(self._source[name])
        return self._plain[name]

    def _settle_union(self, seen: Schema, source: Schema, key: str) -> None:
        branches = seen[key]
        tag = source.get("discriminator") if self._request else None
        if tag:
            names = (found.get("$ref", "").removeprefix(DEFS) for found in source[key] if isinstance(found, dict))
            implied = {name: name for name in names if name and name not in tag["mapping"].values()}
            branches = [self._tagged(*pair, tag, implied) for pair in zip(branches, source[key], strict=True)]
        exclusive = key == "oneOf" and self._request and not tag and not self._overlap(source[key])
        if key == "oneOf" and not exclusive and "anyOf" not in source:
            del seen[key]
            key = "anyOf"
        if key == "anyOf":
            branches = [inner for branch in branches for inner in _alternatives(branch)]
        seen[key] = branches

    def _tagged(self, branch: Any, source: Any, tag: Schema, implied: Mapping[str, str]) -> Any:
        """A discriminator's rule, in JSON Schema: this alternative goes with these values of the tag."""
        name = source.get("$ref", "").removeprefix(DEFS) if isinstance(source, dict) else ""
        key = tag["propertyName"]
        own = self.flat(self.flat(source).get("properties", {}).get(key, {}))
        allowed = own.get("enum", [own["const"]] if "const" in own else None)
        values = [value for value, target in tag["mapping"].items() if target == name]
        values = [value for value in values if allowed is None or value in allowed]
        # Unmapped, the tag should be the schema's name. Few APIs keep to that, so only the others' tags are refused.
        others = [value for value, target in {**implied, **tag["mapping"]}.items() if target != name]
        rule = {"enum": values} if values else {"not": {"enum": others}} if name and others and not allowed else None
        if not rule or allowed == values or types_in(own) not in ([], ["string"]):
            return branch
        return branch | {"properties": {**branch.get("properties", {}), key: rule}}

    def _overlap(self, branches: list[Any]) -> bool:
        """Whether one alternative may swallow another, which under `oneOf` could then never be used.

        Authors who write that mean `anyOf`.
        """
        flat = [self.visible(self.flat(branch)) for branch in branches]
        if len(flat) > _MAX_INLINED_ENUM:
            return True
        for wide, narrow in permutations(flat, 2):
            kinds = [set(types_in(one) or ["object"]) for one in (wide, narrow)]
            if any(one.keys() & {"anyOf", "oneOf"} for one in (wide, narrow)):
                return True
            if not kinds[0] & (kinds[1] | ({"number"} if "integer" in kinds[1] else set())):
                continue
            if "object" in kinds[0] and set(wide.get("required", ())) <= set(narrow.get("required", ())):
                return True
            if "array" in kinds[0] or not wide.keys() - {"type", "format", "minLength", "maxLength", *NOTES}:
                return True
        return False

    def _tidy(self, seen: Schema) -> Schema:
        about = brief(seen.get("description"), 300) if self._request or "number" in types_in(seen) else ""
        about = join([about, seen.get("$comment", "")]) if self._request else about
        examples = [value for value in seen.get("examples", ()) if len(dumps(value)) < 1000][:1]
        dropped = ("title", "description", "examples", "discriminator", "xml", "readOnly", "writeOnly", "$comment")
        kept = {key: value for key, value in seen.items() if key not in dropped and value != [] or key == "const"}
        if self._request:
            kept = _without_misleading(_with_plain_format(kept))
        if seen.get("writeOnly"):
            kept["writeOnly"] = True
        if self._request and "required" in kept:  # in the order of the fields, which is how a class states it
            order = {name: index for index, name in enumerate(kept.get("properties", ()))}
            kept["required"] = sorted(kept["required"], key=lambda name: order.get(name, len(order)))
        if not self._request and (told := join([seen.get("description", ""), seen.get("$comment", "")])):
            kept["$comment"] = told  # for the output models alone, so that it sways no decision
        ordered: Schema = {key: kept[key] for key in ("$ref", "type") if key in kept}
        ordered |= {"description": about} if about else {}
        return ordered | kept | ({"examples": examples} if examples else {})


def _with_plain_format(schema: Schema) -> Schema:
    """A number with a format of whole numbers is an integer, and a format that only names a type says nothing."""
    shown = (schema.get("default"), *schema.get("enum", ()))
    is_whole = schema.get("format") in WHOLE_FORMATS and "number" not in map(type_of, shown)
    if is_whole and schema.get("type") == "number":
        schema = schema | {"type": "integer"}
    return {key: value for key, value in schema.items() if key != "format" or value not in types_in(schema)}


def _without_misleading(schema: Schema) -> Schema:
    """Less a default that cannot be the server's, and the rules for text on a number, where they check nothing."""
    default, dropped = schema.get("default"), set()
    is_moment = isinstance(default, str) and _MOMENT.fullmatch(default)
    if is_moment or ("default" in schema and default not in schema.get("enum", [default])):
        dropped.add("default")
    if schema.get("type") in ("integer", "number", "boolean"):
        dropped |= {"minLength", "maxLength", "pattern"}
    return {key: value for key, value in schema.items() if key not in dropped} if dropped else schema


def _unwrap(schema: Schema) -> Schema:
    """Takes off an `allOf` that holds one schema and has only notes beside it."""
    if "allOf" not in schema or schema.keys() - {"allOf", "type", *NOTES}:
        return schema
    parts = [part for part in schema["allOf"] if isinstance(part, dict)]
    real = [part for part in parts if part.keys() - {*NOTES}]
    if len(real) != 1 or len(parts) < len(schema["allOf"]) or schema.get("type", "object") != "object":
        return schema
    notes = {key: part[key] for part in (*parts, schema) for key in NOTES if key in part}
    return _unwrap(real[0] | notes) if "$ref" in real[0] or "type" not in schema else schema


def _alternatives(branch: Any) -> list[Any]:
    nested = isinstance(branch, dict) and "anyOf" in branch and not branch.keys() - {"anyOf", *NOTES}
    return branch["anyOf"] if nested else [branch]
