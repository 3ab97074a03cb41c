"""How two schemas differ at their top level, and which schemas inside them are to be compared next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from skillgen.diff.definitions import identical
from skillgen.diff.kinds import KINDS, Difference
from skillgen.diff.limits import limit_differences, note_differences
from skillgen.diff.messages import listed, shown
from skillgen.diff.presence import mentioned
from skillgen.diff.rules import Rules
from skillgen.diff.shapes import TYPES, Node, Shape, Shapes
from skillgen.diff.variants import Variants, type_name

Side = tuple[Shape, ...]
Pair = tuple[Side, Side]
_DEEPEST_PROOF = 6


class Inner(NamedTuple):
    step: str
    old: Node
    new: Node


class Within(NamedTuple):
    """`variant` is a step to one of several alternatives, and `shared` names the shared schema that it is."""

    variant: str = ""
    shared: str = ""


@dataclass
class Link:
    differences: list[tuple[Within, Difference]] = field(default_factory=list)
    inner: list[tuple[Within, str, Pair]] = field(default_factory=list)


class Pairs:
    """Where no difference is breaking for an input, the new schema takes every value that the old one took.

    The one exception is a field that the old object did not list, though it listed others. `exact` makes no exception,
    looks only for what narrows, and so serves to prove things about rules.
    """

    def __init__(self, shapes: Shapes, variants: Variants, *, exact: bool = False) -> None:
        self._shapes, self._variants, self._exact = shapes, variants, exact
        self._prover = self if exact else Pairs(shapes, variants, exact=True)
        self._rules = Rules(shapes, variants, lambda one, other: self._prover.covers(shapes.of(one), shapes.of(other)))
        self._links: dict[Pair, Link] = {}
        self._proofs: dict[Pair, bool] = {}
        self._depth = 0

    def link(self, pair: Pair) -> Link:
        if pair not in self._links:
            self._links[pair] = link = Link()  # a proof that comes back to this pair rests on the rest of it
            for within, found in self._compare(*pair):
                if isinstance(found, Difference):
                    link.differences.append((within, found))
                elif not identical(found.old, found.new):
                    link.inner.append((within, found.step, (self._shapes.of(found.old), self._shapes.of(found.new))))
        return self._links[pair]

    def covers(self, old: Side, new: Side) -> bool:
        if (old, new) not in self._proofs and self._depth < _DEEPEST_PROOF:
            self._depth += 1
            pending, seen, narrows = [(old, new)], {(old, new)}, False
            while pending and not narrows:
                link = self.link(pending.pop())
                narrows = any(KINDS[found.kind][0] == "breaking" for _, found in link.differences)
                pending += [pair for *_, pair in link.inner if pair not in seen and not self._proofs.get(pair)]
                seen.update(pending)
            self._depth -= 1
            self._proofs[old, new] = not narrows
        return self._proofs.get((old, new), False)

    def _compare(self, old: Side, new: Side) -> Iterator[tuple[Within, Difference | Inner]]:
        was, now = ({shape.type for shape in side} for side in (old, new))
        if was != now:
            yield from ((Within(), found) for found in self._types(old, new))
            if len(TYPES) == len(was) or (len(TYPES) == len(now) and not any(map(_is_limited, new))):
                return
        fresh = set() if self._exact else {name for shape in new for name in shape.fields} - _named(old)
        for kind in (kind for kind in TYPES if kind in was & now):
            before, after = ([shape for shape in side if shape.type == kind] for side in (old, new))
            names = {shape.name for shape in after}
            yield from (
                (Within("", names.pop() if len(names) == 1 else ""), one) for one in self._values(before, after)
            )
            before, after = ([shape for shape in side if shape.values is None] for side in (before, after))
            pairs = self._variants.match(before, after)
            for first, second in pairs:
                several = len(before) > 1 or len(after) > 1
                within = Within(f"({self._variants.label(second)})" if several else "", second.name)
                yield from ((within, found) for found in self._shape(first, second, fresh))
                if several and not self._exact:
                    yield from ((within, found) for found in _own_notes(first, second, old, new))
            if before and after:
                yield from ((Within(), found) for found in self._unmatched(before, after, pairs))
        if not self._exact and old and new:
            yield from ((Within(), found) for found in note_differences(_common(old), _common(new)))

    def _types(self, old: Side, new: Side) -> Iterator[Difference]:
        was, now = ({shape.type for shape in side} for side in (old, new))
        lost, gained = was - now, now - was
        text = f"is now {type_name(new)}; it was {type_name(old)}"
        if not old or not new:
            yield Difference("opened" if new else "narrowed", f"is {'now' if new else 'no longer'} allowed")
        elif lost | gained == {"null"}:
            kind = "became-nullable" if gained else "became-non-nullable"
            yield Difference(kind, f"can {'now' if gained else 'no longer'} be null")
        elif lost and gained:
            yield Difference("type-changed", text)
        elif gained and "null" not in gained and len({id(one.parts[-1]) for one in _real(old) if one.parts}) > 1:
            yield Difference("variant-added", text)
        else:
            yield Difference("type-narrowed" if lost else "type-widened", text)

    def _values(self, old: Sequence[Shape], new: Sequence[Shape]) -> Iterator[Difference]:
        accepts = self._shapes.accepts
        was, now = (
            {key: value for one in side for key, value in (one.values or {}).items() if accepts(one, value)}
            for side in (old, new)
        )
        was_open, is_open = (any(shape.values is None for shape in side) for side in (old, new))
        if was_open and not is_open:
            yield Difference("narrowed", f"is now limited to {listed(map(shown, now.values()), 'or') or 'nothing'}")
            return
        if lost := [was[key] for key in was if key not in now and not any(accepts(one, was[key]) for one in new)]:
            yield Difference("values-removed", f"can no longer be {listed(map(shown, lost), 'or')}")
        if is_open and not was_open:
            yield Difference("widened", f"is no longer limited to {listed(map(shown, was.values()), 'or')}")
        elif was and (gained := [now[key] for key in now if key not in was]):
            yield Difference("values-added", f"can now also be {listed(map(shown, gained), 'or')}")

    def _unmatched(
        self, old: Sequence[Shape], new: Sequence[Shape], pairs: Sequence[tuple[Shape, Shape]]
    ) -> Iterator[Difference]:
        def held(shape: Shape, others: Sequence[Shape]) -> bool:
            """An open object takes nearly anything, which does not show that the API still knows the alternative."""
            loose = self._exact or shape.type != "object"
            return any(
                (loose or self._variants.likeness(shape, other) == 2) and self._prover.covers((shape,), (other,))
                for other in others
            )

        matched, label = {shape for pair in pairs for shape in pair}, self._variants.label
        if lost := [label(one) for one in old if one not in {first for first, _ in pairs} and not held(one, new)]:
            yield Difference("variant-removed", f"no longer has the alternative {listed(lost, 'or')}")
        if not self._exact and (gained := [label(one) for one in new if one not in matched and not held(one, old)]):
            yield Difference("variant-added", f"has the new alternative{'s' * (len(gained) > 1)} {listed(gained)}")

    def _shape(self, old: Shape, new: Shape, fresh: set[str]) -> Iterator[Difference | Inner]:
        if old is new:
            return
        yield from limit_differences(old, new)
        yield from (added := list(self._rules.added(old, new, fresh)))
        if not self._exact and not any(found.kind == "rule-changed" for found in added):
            yield from self._rules.dropped(old, new)
        if old.type == "array":
            fixed = max(map(len, (*old.each("prefixItems"), *new.each("prefixItems"))), default=0)
            for index in range(fixed + 1):
                yield Inner(f"[{index}]" if index < fixed else "[]", old.item(index), new.item(index))
        if old.type == "object":
            for name in sorted(old.fields | new.fields | old.required | new.required):
                yield from self._field(old, new, name)
            yield from self._other_fields(old, new)

    def _field(self, old: Shape, new: Shape, name: str) -> Iterator[Difference | Inner]:
        step, before, after = f".{name}", old.field(name), new.field(name)
        needed = name in new.required and name not in old.required
        if not self._exact and name in old.fields and name not in new.fields | new.required:
            yield Difference("field-removed", "is gone", step)
        elif not self._exact and name in new.fields and name not in old.fields | old.required:
            shapes = self._shapes.of(after)
            text = f"is new{' and required' * needed} ({type_name(shapes)})"
            if needed:
                yield Difference("required-field-added", text, step)
            elif old.is_map and not self._prover.covers(self._shapes.of(before), shapes):
                yield Difference("map-field-added", f"{text}, in an object that left that name open", step)
            else:
                yield Difference("field-added", text, step)
        else:
            if needed:
                yield Difference("became-required", "is now required", step)
            elif name in old.required and name not in new.required:
                yield Difference("became-optional", "is now optional", step)
            yield Inner(step, before, after)

    def _other_fields(self, old: Shape, new: Shape) -> Iterator[Difference | Inner]:
        before, after = (tuple(shape.each("additionalProperties")) for shape in (old, new))
        was_open, is_open = bool(self._shapes.of(before)), bool(self._shapes.of(after))
        if was_open and is_open:
            yield Inner(".*", before, after)
        elif was_open != is_open:
            text = f"can {'now' if is_open else 'no longer'} have fields that are not listed"
            yield Difference("opened" if is_open else "narrowed", text)
        was, now = ({key for found in shape.each("patternProperties") for key in found} for shape in (old, new))
        for key in sorted(was | now):
            # Under a pattern that it lacks, an old name may have matched any of its other patterns.
            for source in [key] if key in was else [key, *sorted(was)]:
                yield Inner(f".(/{key[:60]}/)", _patterned(old, source), _patterned(new, key))
        yield Inner("(its keys)", *((_STRING, *shape.each("propertyNames")) for shape in (old, new)))


_STRING = {"type": "string"}


def _patterned(shape: Shape, pattern: str) -> Node:
    found = (part.get("patternProperties", {}).get(pattern, part.get("additionalProperties")) for part in shape.parts)
    return tuple(one for one in found if one is not None)


def _is_limited(shape: Shape) -> bool:
    return bool(shape.rules) or any(part.keys() - {"description", "examples"} for part in shape.parts)


def _real(side: Side) -> list[Shape]:
    return [shape for shape in side if shape.type != "null"] or list(side)


def _named(side: Side) -> set[str]:
    """The fields that any alternative speaks of."""
    rules = (rule.schema for shape in side for rule in shape.rules if rule.kind == "presence")
    return {*(name for one in side for name in one.fields | one.required), *(n for r in rules for n in mentioned(r))}


def _common(side: Side) -> list[Shape]:
    """The parts that say something of the value as a whole, and not of one alternative among several of its type."""
    real = _real(side)
    shared = set.intersection(*({id(part) for part in shape.parts} for shape in real))
    alone = {shape for shape in real if sum(one.type == shape.type and one.values is None for one in real) < 2}
    return [Shape(tuple(part for part in one.parts if one in alone or id(part) in shared)) for one in real]


def _own_notes(first: Shape, second: Shape, old: Side, new: Side) -> Iterator[Difference]:
    def own(shape: Shape, side: Side) -> Shape:
        others = [{id(part) for part in one.parts} for one in _real(side) if one is not shape]
        return Shape(tuple(part for part in shape.parts if not others or not all(id(part) in ids for ids in others)))

    if len(_real(old)) > 1 and len(_real(new)) > 1:
        yield from note_differences([own(first, old)], [own(second, new)])
