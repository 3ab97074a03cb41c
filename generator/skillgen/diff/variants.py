"""Which old alternative became which new one, and whether two can share a value."""

from collections.abc import Sequence
from itertools import product

from skillgen.diff.limits import bounds
from skillgen.diff.messages import listed
from skillgen.diff.shapes import Node, Shape, Shapes, text_of
from skillgen_runtime.schema.core import LISTS, MAPS, ONE
from skillgen_runtime.schema.flatten import NOTES

_DEPTH = 2
_NO_FEATURE = {*NOTES, *ONE, *LISTS, *MAPS, "type", "required", "enum", "const"}


class Variants:
    def __init__(self, shapes: Shapes) -> None:
        self._shapes = shapes
        self._features: dict[tuple[Shape, int], frozenset[object]] = {}
        self._tags: dict[Shape, dict[str, frozenset[str]]] = {}
        self._apart: dict[tuple[Shape, Shape, int], bool] = {}

    def match(self, old: Sequence[Shape], new: Sequence[Shape]) -> list[tuple[Shape, Shape]]:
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

    def likeness(self, first: Shape, second: Shape) -> float:
        """2 for no difference in sight, and below 0 for objects that are about different things."""
        ours, theirs = self._featured(first, _DEPTH), self._featured(second, _DEPTH)
        if ours == theirs:
            return 2
        named = bool(first.name) and first.name == second.name
        tags, others = self.tags(first), self.tags(second)
        agree = [bool(tags[name] & others[name]) for name in tags.keys() & others.keys()]
        if not named and (not all(agree) or (first.fields and second.fields and not first.fields & second.fields)):
            return -1
        return len(ours & theirs) / len(ours | theirs) + 0.5 * named + 0.4 * any(agree)

    def tags(self, shape: Shape) -> dict[str, frozenset[str]]:
        """The fields that are limited to listed values."""
        if shape not in self._tags:
            inner = {name: self._shapes.of(shape.field(name)) for name in sorted(shape.fields)}
            self._tags[shape] = {
                name: frozenset(key for one in found for key in one.values or ())
                for name, found in inner.items()
                if any(one.values for one in found) and all(one.values or one.type == "null" for one in found)
            }
        return self._tags[shape]

    def label(self, shape: Shape) -> str:
        """How a reader tells this alternative from the others."""
        tags = {name: found for name, found in self.tags(shape).items() if len(found) == 1}
        tag = min(tags, key=lambda name: (name not in shape.required, name not in ("type", "kind")), default=None)
        if tag or shape.name:
            return f"{tag}={min(tags[tag]).strip(chr(34))[:60]}" if tag else shape.name
        if shape.type == "object" and (names := sorted(shape.required or shape.fields)[:3]):
            return f"object with {listed(names)}"
        inner = self._shapes.of(shape.item(0)) if shape.type == "array" else ()
        return f"array of {inner[0].name or inner[0].type}" if len(inner) == 1 else type_name([shape])

    def disjoint(self, first: Node, second: Node, depth: int = _DEPTH) -> bool:
        """True only when no value can meet both."""
        pairs = product(self._shapes.of(first), self._shapes.of(second))
        return all(one.type != other.type or self._separate(one, other, depth) for one, other in pairs)

    def _separate(self, first: Shape, second: Shape, depth: int) -> bool:
        for one, other in ((first, second), (second, first)):
            if one.values is not None:
                return not any(self._shapes.accepts(other, value) for value in one.values.values())
        low, high = map(max, bounds(first), bounds(second))
        if low[0] > -high[0] or (low[0] == -high[0] and (low[1] or high[1])):
            return True
        if (key := (first, second, depth)) not in self._apart:
            names = first.required | second.required if first.type == "object" and depth else ()
            self._apart[key] = any(self.disjoint(first.field(name), second.field(name), depth - 1) for name in names)
        return self._apart[key]

    def _featured(self, shape: Shape, depth: int) -> frozenset[object]:
        if (shape, depth) not in self._features:
            found: set[object] = {shape.type, shape.whole, *(shape.values or ())}
            found |= {(key, text_of(part[key])) for part in shape.parts for key in part.keys() - _NO_FEATURE}
            inner = {"[]": shape.item(0)} if shape.type == "array" else {}
            if shape.type == "object":
                found |= {("required", name) for name in shape.required}
                inner = {name: shape.field(name) for name in shape.fields}
                inner["*"] = tuple(shape.each("additionalProperties"))
            for name, node in inner.items():
                deeper = frozenset(self._featured(one, depth - 1) for one in self._shapes.of(node)) if depth else None
                found |= {(name,), (name, deeper)}
            self._features[shape, depth] = frozenset(found)
        return self._features[shape, depth]


def type_name(shapes: Sequence[Shape]) -> str:
    names = {shape.type: None for shape in shapes}
    whole = all(shape.whole for shape in shapes if shape.type == "number")
    words = sorted(
        ("integer" if name == "number" and whole else name for name in names), key=lambda n: (n == "null", n)
    )
    return "any value" if len(names) == 6 else listed(words, "or") or "nothing"
