"""How two schemas differ at their top level, and which schemas inside them are to be compared next."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from skillgen.diff.definitions import identical
from skillgen.diff.keywords import limit_differences, note_differences
from skillgen.diff.matching import VariantMatcher, type_name
from skillgen.diff.messages import listed, shown
from skillgen.diff.model import KINDS, Difference
from skillgen.diff.presence import mentioned
from skillgen.diff.rules import RuleChecker
from skillgen.diff.variants import TYPES, Node, SchemaVariant, VariantExpander

Side = tuple[SchemaVariant, ...]
Pair = tuple[Side, Side]
_MAX_PROOF_DEPTH = 6
_STRING = {"type": "string"}


class Nested(NamedTuple):
    """Two schemas one `step` inside a pair, which are to be compared next. The rest is as in `Difference`."""

    step: str
    pair: Pair
    variant: str = ""
    shared: str = ""


class Comparator:
    """Compares schemas one level at a time. If no difference breaks an input, the new takes all that the old took.

    The one exception is a field that the old object did not list, though it listed others. `exact` makes no exception,
    looks only for what narrows, and so serves to prove things about rules.
    """

    def __init__(self, expander: VariantExpander, matcher: VariantMatcher, *, exact: bool = False) -> None:
        self._expander, self._matcher, self._exact = expander, matcher, exact
        self._prover = self if exact else Comparator(expander, matcher, exact=True)
        self._rules = RuleChecker(
            expander, matcher, lambda one, other: self._prover.covers(expander.of(one), expander.of(other))
        )
        self._compared: dict[Pair, list[Difference | Nested]] = {}
        self._proofs: dict[Pair, bool] = {}
        self._depth = 0

    def compare(self, pair: Pair) -> list[Difference | Nested]:
        if pair not in self._compared:
            self._compared[pair] = []  # a proof that comes back to this pair rests on the rest of it
            for found in self._compare(*pair):
                self._compared[pair].append(found)
        return self._compared[pair]

    def covers(self, old: Side, new: Side) -> bool:
        """Whether it can be proved that `new` takes every value that `old` takes."""
        if (old, new) not in self._proofs and self._depth < _MAX_PROOF_DEPTH:
            self._depth += 1
            pending, seen, narrows = [(old, new)], {(old, new)}, False
            while pending and not narrows:
                found = self.compare(pending.pop())
                narrows = any(KINDS[one.kind][0] == "breaking" for one in found if isinstance(one, Difference))
                inner = [one.pair for one in found if isinstance(one, Nested)]
                pending += [pair for pair in inner if pair not in seen and not self._proofs.get(pair)]
                seen.update(pending)
            self._depth -= 1
            self._proofs[old, new] = not narrows
        return self._proofs.get((old, new), False)

    def _compare(self, old: Side, new: Side) -> Iterator[Difference | Nested]:
        was, now = ({variant.type for variant in side} for side in (old, new))
        if was != now:
            yield from self._types(old, new)
            if len(TYPES) == len(was) or (len(TYPES) == len(now) and not any(map(_is_limited, new))):
                return
        fresh = set() if self._exact else {name for variant in new for name in variant.fields} - _named(old)
        for kind in (kind for kind in TYPES if kind in was & now):
            before, after = ([variant for variant in side if variant.type == kind] for side in (old, new))
            names = {variant.name for variant in after}
            shared = names.pop() if len(names) == 1 else ""
            yield from (found._replace(shared=shared) for found in self._values(before, after))
            before, after = ([variant for variant in side if variant.values is None] for side in (before, after))
            pairs = self._matcher.match(before, after)
            for first, second in pairs:
                several = len(before) > 1 or len(after) > 1
                label = f"({self._matcher.label(second)})" if several else ""
                notes = _own_notes(first, second, old, new) if several and not self._exact else ()
                for found in chain(self._variant(first, second, fresh), notes):
                    yield found._replace(variant=label, shared=second.name)
            if before and after:
                yield from self._unmatched(before, after, pairs)
        if not self._exact and old and new:
            yield from note_differences(_common(old), _common(new))

    def _types(self, old: Side, new: Side) -> Iterator[Difference]:
        was, now = ({variant.type for variant in side} for side in (old, new))
        lost, gained = was - now, now - was
        text = f"is now {type_name(new)}; it was {type_name(old)}"
        if not old or not new:
            yield Difference("opened" if new else "narrowed", f"is {'now' if new else 'no longer'} allowed")
        elif lost | gained == {"null"}:
            kind = "became-nullable" if gained else "became-non-nullable"
            yield Difference(kind, f"can {'now' if gained else 'no longer'} be null")
        elif lost and gained:
            yield Difference("type-changed", text)
        elif gained and "null" not in gained and len({id(one.parts[-1]) for one in _non_null(old) if one.parts}) > 1:
            yield Difference("variant-added", text)
        else:
            yield Difference("type-narrowed" if lost else "type-widened", text)

    def _values(self, old: Sequence[SchemaVariant], new: Sequence[SchemaVariant]) -> Iterator[Difference]:
        accepts = self._expander.accepts
        was, now = (
            {key: value for one in side for key, value in (one.values or {}).items() if accepts(one, value)}
            for side in (old, new)
        )
        was_open, is_open = (any(variant.values is None for variant in side) for side in (old, new))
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
        self,
        old: Sequence[SchemaVariant],
        new: Sequence[SchemaVariant],
        pairs: Sequence[tuple[SchemaVariant, SchemaVariant]],
    ) -> Iterator[Difference]:
        def is_covered(variant: SchemaVariant, others: Sequence[SchemaVariant]) -> bool:
            # An open object takes nearly anything, which does not show that the API still knows the alternative.
            loose = self._exact or variant.type != "object"
            return any(
                (loose or self._matcher.likeness(variant, other) == 2) and self._prover.covers((variant,), (other,))
                for other in others
            )

        matched, label = {variant for pair in pairs for variant in pair}, self._matcher.label
        if lost := [label(one) for one in old if one not in {first for first, _ in pairs} and not is_covered(one, new)]:
            yield Difference("variant-removed", f"no longer has the alternative {listed(lost, 'or')}")
        if not self._exact and (
            gained := [label(one) for one in new if one not in matched and not is_covered(one, old)]
        ):
            yield Difference("variant-added", f"has the new alternative{'s' * (len(gained) > 1)} {listed(gained)}")

    def _variant(self, old: SchemaVariant, new: SchemaVariant, fresh: set[str]) -> Iterator[Difference | Nested]:
        if old is new:
            return
        yield from limit_differences(old, new)
        yield from (added := list(self._rules.added(old, new, fresh)))
        if not self._exact and not any(found.kind == "rule-changed" for found in added):
            yield from self._rules.dropped(old, new)
        if old.type == "array":
            fixed = max(map(len, (*old.each("prefixItems"), *new.each("prefixItems"))), default=0)
            for index in range(fixed + 1):
                yield from self._nested(f"[{index}]" if index < fixed else "[]", old.item(index), new.item(index))
        if old.type == "object":
            for name in sorted(old.fields | new.fields | old.required | new.required):
                yield from self._field(old, new, name)
            yield from self._other_fields(old, new)

    def _field(self, old: SchemaVariant, new: SchemaVariant, name: str) -> Iterator[Difference | Nested]:
        step, before, after = f".{name}", old.field(name), new.field(name)
        needed = name in new.required and name not in old.required
        if not self._exact and name in old.fields and name not in new.fields | new.required:
            yield Difference("field-removed", "is gone", step)
        elif not self._exact and name in new.fields and name not in old.fields | old.required:
            variants = self._expander.of(after)
            text = f"is new{' and required' * needed} ({type_name(variants)})"
            if needed:
                yield Difference("required-field-added", text, step)
            elif old.is_map and not self._prover.covers(self._expander.of(before), variants):
                yield Difference("map-field-added", f"{text}, in an object that left that name open", step)
            else:
                yield Difference("field-added", text, step)
        else:
            if needed:
                yield Difference("became-required", "is now required", step)
            elif name in old.required and name not in new.required:
                yield Difference("became-optional", "is now optional", step)
            yield from self._nested(step, before, after)

    def _other_fields(self, old: SchemaVariant, new: SchemaVariant) -> Iterator[Difference | Nested]:
        before, after = (tuple(variant.each("additionalProperties")) for variant in (old, new))
        was_open, is_open = bool(self._expander.of(before)), bool(self._expander.of(after))
        if was_open and is_open:
            yield from self._nested(".*", before, after)
        elif was_open != is_open:
            text = f"can {'now' if is_open else 'no longer'} have fields that are not listed"
            yield Difference("opened" if is_open else "narrowed", text)
        was, now = ({key for found in variant.each("patternProperties") for key in found} for variant in (old, new))
        for key in sorted(was | now):
            # Under a pattern that it lacks, an old name may have matched any of its other patterns.
            for source in [key] if key in was else [key, *sorted(was)]:
                yield from self._nested(f".(/{key[:60]}/)", _patterned(old, source), _patterned(new, key))
        yield from self._nested("(its keys)", *((_STRING, *variant.each("propertyNames")) for variant in (old, new)))

    def _nested(self, step: str, old: Node, new: Node) -> Iterator[Nested]:
        if not identical(old, new):
            yield Nested(step, (self._expander.of(old), self._expander.of(new)))


def _patterned(variant: SchemaVariant, pattern: str) -> Node:
    found = (part.get("patternProperties", {}).get(pattern, part.get("additionalProperties")) for part in variant.parts)
    return tuple(one for one in found if one is not None)


def _is_limited(variant: SchemaVariant) -> bool:
    return bool(variant.rules) or any(part.keys() - {"description", "examples"} for part in variant.parts)


def _non_null(side: Side) -> list[SchemaVariant]:
    return [variant for variant in side if variant.type != "null"] or list(side)


def _named(side: Side) -> set[str]:
    """The fields that any alternative speaks of."""
    rules = (rule.schema for variant in side for rule in variant.rules if rule.kind == "presence")
    return {*(name for one in side for name in one.fields | one.required), *(n for r in rules for n in mentioned(r))}


def _common(side: Side) -> list[SchemaVariant]:
    """The parts that say something of the value as a whole, and not of one alternative among several of its type."""
    real = _non_null(side)
    shared = set.intersection(*({id(part) for part in variant.parts} for variant in real))
    alone = {variant for variant in real if sum(one.type == variant.type and one.values is None for one in real) < 2}
    return [SchemaVariant(tuple(part for part in one.parts if one in alone or id(part) in shared)) for one in real]


def _own_notes(first: SchemaVariant, second: SchemaVariant, old: Side, new: Side) -> Iterator[Difference]:
    def own(variant: SchemaVariant, side: Side) -> SchemaVariant:
        others = [{id(part) for part in one.parts} for one in _non_null(side) if one is not variant]
        return SchemaVariant(
            tuple(part for part in variant.parts if not others or not all(id(part) in ids for ids in others))
        )

    if len(_non_null(old)) > 1 and len(_non_null(new)) > 1:
        yield from note_differences([own(first, old)], [own(second, new)])
