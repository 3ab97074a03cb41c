"""Which old alternative became which new one, and whether two can share a value."""

from collections.abc import Sequence
from functools import cache
from itertools import product

from skillgen.diff.keywords import bounds
from skillgen.diff.messages import listed
from skillgen.diff.variants import TYPES, Node, SchemaVariant, VariantExpander, text_of
from skillgen_runtime.schema.core import LISTS, MAPS, ONE
from skillgen_runtime.schema.flatten import NOTES

_DEPTH = 2
_NO_FEATURE = {*NOTES, *ONE, *LISTS, *MAPS, "type", "required", "enum", "const"}


class VariantMatcher:
    """Pairs old alternatives with new ones, labels them, and tells whether two are disjoint."""

    def __init__(self, expander: VariantExpander) -> None:
        self._expander = expander
        self._features, self._tags = cache(self._find_features), cache(self._find_tags)
        self._separate = cache(self._are_disjoint)

    def match(
        self, old: Sequence[SchemaVariant], new: Sequence[SchemaVariant]
    ) -> list[tuple[SchemaVariant, SchemaVariant]]:
        """Pairs of one type, the most alike first. A poor guess costs a clear message, and never hides a break."""
        if len(old) == len(new) == 1:
            return [(old[0], new[0])]
        scored = [
            (-likeness, first.name != second.name, abs(here - there), here, there)
            for (here, first), (there, second) in product(enumerate(old), enumerate(new))
            if (likeness := self.likeness(first, second)) >= 0
        ]
        pairs: dict[int, int] = {}
        for *_, here, there in sorted(scored):
            if here not in pairs and there not in pairs.values():
                pairs[here] = there
        return [(old[here], new[there]) for here, there in sorted(pairs.items())]

    def likeness(self, first: SchemaVariant, second: SchemaVariant) -> float:
        """Scores two variants: 2 for no difference in sight, and below 0 for objects about different things."""
        ours, theirs = self._features(first, _DEPTH), self._features(second, _DEPTH)
        if ours == theirs:
            return 2
        named = bool(first.name) and first.name == second.name
        tags, others = self._tags(first), self._tags(second)
        agree = [bool(tags[name] & others[name]) for name in tags.keys() & others.keys()]
        if not named and (not all(agree) or (first.fields and second.fields and not first.fields & second.fields)):
            return -1
        return len(ours & theirs) / len(ours | theirs) + 0.5 * named + 0.4 * any(agree)

    def _find_tags(self, variant: SchemaVariant) -> dict[str, frozenset[str]]:
        """The fields that are limited to listed values."""
        inner = {name: self._expander.of(variant.field(name)) for name in sorted(variant.fields)}
        return {
            name: frozenset(key for one in found for key in one.values or ())
            for name, found in inner.items()
            if any(one.values for one in found) and all(one.values or one.type == "null" for one in found)
        }

    def label(self, variant: SchemaVariant) -> str:
        """How a reader tells this alternative from the others."""
        tags = {name: found for name, found in self._tags(variant).items() if len(found) == 1}
        tag = min(tags, key=lambda name: (name not in variant.required, name not in ("type", "kind")), default=None)
        if tag or variant.name:
            return f"{tag}={min(tags[tag]).strip(chr(34))[:60]}" if tag else variant.name
        if variant.type == "object" and (names := sorted(variant.required or variant.fields)[:3]):
            return f"object with {listed(names)}"
        inner = self._expander.of(variant.item(0)) if variant.type == "array" else ()
        return f"array of {inner[0].name or inner[0].type}" if len(inner) == 1 else type_name([variant])

    def disjoint(self, first: Node, second: Node, depth: int = _DEPTH) -> bool:
        """True only when no value can meet both."""
        pairs = product(self._expander.of(first), self._expander.of(second))
        return all(one.type != other.type or self._separate(one, other, depth) for one, other in pairs)

    def _are_disjoint(self, first: SchemaVariant, second: SchemaVariant, depth: int) -> bool:
        for one, other in ((first, second), (second, first)):
            if one.values is not None:
                return not any(self._expander.accepts(other, value) for value in one.values.values())
        low, high = map(max, bounds(first), bounds(second))
        if low[0] > -high[0] or (low[0] == -high[0] and (low[1] or high[1])):
            return True
        names = first.required | second.required if first.type == "object" and depth else ()
        return any(self.disjoint(first.field(name), second.field(name), depth - 1) for name in names)

    def _find_features(self, variant: SchemaVariant, depth: int) -> frozenset[object]:
        found: set[object] = {variant.type, variant.is_integer, *(variant.values or ())}
        found |= {(key, text_of(part[key])) for part in variant.parts for key in part.keys() - _NO_FEATURE}
        inner = {"[]": variant.item(0)} if variant.type == "array" else {}
        if variant.type == "object":
            found |= {("required", name) for name in variant.required}
            inner = {name: variant.field(name) for name in variant.fields}
            inner["*"] = tuple(variant.each("additionalProperties"))
        for name, node in inner.items():
            deeper = frozenset(self._features(one, depth - 1) for one in self._expander.of(node)) if depth else None
            found |= {(name,), (name, deeper)}
        return frozenset(found)


def type_name(variants: Sequence[SchemaVariant]) -> str:
    names = {variant.type for variant in variants}
    if len(names) == len(TYPES):
        return "any value"
    if all(variant.is_integer for variant in variants if variant.type == "number"):
        names = {name.replace("number", "integer") for name in names}
    return listed(sorted(names, key=lambda name: (name == "null", name)), "or") or "nothing"
