"""Whether the rules of one shape (`not`, `if`, a `oneOf`'s other alternatives) hold of every value of another."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from skillgen.diff.kinds import Difference
from skillgen.diff.messages import listed, shown
from skillgen.diff.presence import Given, counterexample, mentioned
from skillgen.diff.shapes import Node, Rule, Shape, Shapes
from skillgen.diff.variants import Variants
from skillgen_runtime.schema.flatten import NOTES


class Rules:
    """`covers` proves that the second node takes every value of the first."""

    def __init__(self, shapes: Shapes, variants: Variants, covers: Callable[[Node, Node], bool]) -> None:
        self._shapes, self._variants, self._covers = shapes, variants, covers

    def added(self, old: Shape, new: Shape, fresh: set[str]) -> Iterator[Difference]:
        """`fresh` names fields that are new here. An object that listed its fields is taken not to have had them."""
        for combination in self._combinations(old, new, fresh):
            yield Difference("narrowed", f"can no longer have {combination}")
        for rule in new.rules:
            if not (rule.kind == "presence" and old.type == "object") and not self._holds(old, rule, fresh):
                changed = rule.kind != "rival" and any(one.kind == rule.kind for one in old.rules)
                yield Difference("rule-changed" if changed else "narrowed", self._said(rule, changed=changed))

    def dropped(self, old: Shape, new: Shape) -> Iterator[Difference]:
        for combination in self._combinations(new, old, set()):
            yield Difference("widened", f"can now have {combination}")
        for rule in old.rules:
            if rule.kind not in ("presence", "rival") and not self._holds(new, rule, set()):
                yield Difference("widened", f"is no longer held to all of its {_keyword(rule)} rule")

    def _combinations(self, shape: Shape, other: Shape, fresh: set[str]) -> Iterator[str]:
        """The fields that can go together in one shape and not in the other. All that lack the same are told once."""
        lacking: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for rule in other.rules:
            if rule.kind != "presence" or shape.type != "object" or (case := self._breaks(shape, rule, fresh)) is None:
                continue
            names = [name for name in dict.fromkeys(mentioned(rule.schema)) if name in case]
            there, missing = ([name for name in names if case[name] == wanted] for wanted in (True, False))
            if len(there) == 1 and missing:
                lacking[listed(missing, "or")][there[0]] = None
            else:
                yield _combination(there, missing)
        yield from (f"{listed(given, 'or')} without {needed}" for needed, given in lacking.items())

    def _breaks(self, shape: Shape, rule: Rule, fresh: set[str]) -> Given | None:
        own = [one.schema for one in shape.rules if one.kind == "presence"]
        if rule.schema in own:
            return None
        names = {name for one in (rule.schema, *own) for name in mentioned(one)}
        absent = {name: False for name in sorted(names) if self._lacks(shape, name, fresh)}
        return counterexample(own, absent | dict.fromkeys(sorted(shape.required & names), True), rule.schema)

    def _lacks(self, shape: Shape, name: str, fresh: set[str]) -> bool:
        return not self._shapes.of(shape.field(name)) or (name in fresh and not shape.is_map)

    def _holds(self, shape: Shape, rule: Rule, fresh: set[str]) -> bool:
        schema, context = rule.schema, shape.context
        if any(self._shapes.definitions.alike(one.schema, schema) for one in shape.rules):
            return True
        if rule.kind == "presence":  # of what is no object, it says the same whatever the value
            sample = {"array": [], "string": "", "number": 0, "boolean": True, "null": None}[shape.type]
            return self._shapes.accepts(Shape(rules=(rule,), type=shape.type), sample)
        if rule.kind == "other":
            return "contains" in schema and shape.type != "array" and not schema.keys() - _CONTAINS
        if rule.kind == "if":
            return self._condition_holds(shape, rule, fresh)
        refused = (one.schema["not"] for one in shape.rules if one.kind in ("not", "rival"))
        return self._never(shape, schema["not"], fresh) or any(
            self._covers((*context, schema["not"]), (one,)) for one in refused
        )

    def _never(self, shape: Shape, schema: object, fresh: set[str]) -> bool:
        """Whether no value of the shape meets the schema."""
        same = [other for other in self._shapes.of((schema,)) if other.type == shape.type]
        if shape.type == "object" and all(any(self._lacks(shape, n, fresh) for n in one.required) for one in same):
            return True
        return self._variants.disjoint(shape.context, (schema,))

    def _condition_holds(self, shape: Shape, rule: Rule, fresh: set[str]) -> bool:
        context, covers, test = shape.context, self._covers, rule.schema["if"]
        then, otherwise = rule.schema.get("then", True), rule.schema.get("else", True)
        earlier = [one.schema for one in shape.rules if one.kind == "if"]
        return (
            self._never(shape, test, fresh)
            or covers((*context, test), (then,))
            or any(
                covers((*context, test), (one["if"],)) and covers((*context, test, one.get("then", True)), (then,))
                for one in earlier
            )
        ) and (
            covers(context, (otherwise,))
            or covers(context, (test,))
            or any(
                covers((*context, one["if"]), (test,)) and covers((*context, one.get("else", True)), (otherwise,))
                for one in earlier
            )
        )

    def _said(self, rule: Rule, *, changed: bool) -> str:
        if rule.kind == "rival":
            return "must fit exactly one alternative, and a value that passed before may now fit two"
        inner = rule.schema.get("not")
        if isinstance(inner, dict) and inner.keys() - {*NOTES} in ({"enum"}, {"const"}):
            return f"must not be {listed(map(shown, inner.get('enum', [inner.get('const')])), 'or')}"
        return f"has a {'changed' if changed else 'new'} {_keyword(rule)} rule, which may refuse what passed before"


_CONTAINS = {"contains", "minContains", "maxContains"}


def _keyword(rule: Rule) -> str:
    known = ("unevaluatedProperties", "unevaluatedItems", "contains", "if", "not", "anyOf", "oneOf")
    return next((f'"{key}"' for key in known if key in rule.schema), "combined")


def _combination(there: list[str], missing: list[str]) -> str:
    if there:
        return listed(there) + (f" without {listed(missing, 'or')}" if missing else " together" * (len(there) > 1))
    return f"none of {listed(missing, 'or')}" if missing else "some combinations of fields"
