"""Whether the rules of one variant (`not`, `if`, a `oneOf`'s other alternatives) hold of every value of another."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from skillgen.diff.matching import VariantMatcher
from skillgen.diff.messages import listed, shown
from skillgen.diff.model import Difference
from skillgen.diff.presence import Given, counterexample, mentioned
from skillgen.diff.variants import CONTAINS, Node, Rule, SchemaVariant, VariantExpander
from skillgen_runtime.schema.flatten import NOTES


class RuleChecker:
    """Finds rules that were added or dropped. `covers` proves that its second node takes every value of the first."""

    def __init__(
        self, expander: VariantExpander, matcher: VariantMatcher, covers: Callable[[Node, Node], bool]
    ) -> None:
        self._expander, self._matcher, self._covers = expander, matcher, covers

    def added(self, old: SchemaVariant, new: SchemaVariant, fresh: set[str]) -> Iterator[Difference]:
        """What new rules refuse. `fresh` names the new fields, which an object that listed its own did not have."""
        for combination in self._combinations(old, new, fresh):
            yield Difference("narrowed", f"can no longer have {combination}")
        for rule in new.rules:
            if not (rule.kind == "presence" and old.type == "object") and not self._holds(old, rule, fresh):
                changed = rule.kind != "exclusive" and any(one.kind == rule.kind for one in old.rules)
                yield Difference("rule-changed" if changed else "narrowed", self._describe(rule, changed=changed))

    def dropped(self, old: SchemaVariant, new: SchemaVariant) -> Iterator[Difference]:
        for combination in self._combinations(new, old, set()):
            yield Difference("widened", f"can now have {combination}")
        for rule in old.rules:
            if rule.kind not in ("presence", "exclusive") and not self._holds(new, rule, set()):
                yield Difference("widened", f"is no longer held to all of its {_keyword(rule)} rule")

    def _combinations(self, variant: SchemaVariant, other: SchemaVariant, fresh: set[str]) -> Iterator[str]:
        """The fields that can go together in one variant and not in the other. All that lack the same are told once."""
        lacking: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for rule in other.rules:
            if (
                rule.kind != "presence"
                or variant.type != "object"
                or (case := self._breaks(variant, rule, fresh)) is None
            ):
                continue
            names = [name for name in dict.fromkeys(mentioned(rule.schema)) if name in case]
            there, missing = ([name for name in names if case[name] == wanted] for wanted in (True, False))
            if len(there) == 1 and missing:
                lacking[listed(missing, "or")][there[0]] = None
            else:
                yield _combination(there, missing)
        yield from (f"{listed(given, 'or')} without {needed}" for needed, given in lacking.items())

    def _breaks(self, variant: SchemaVariant, rule: Rule, fresh: set[str]) -> Given | None:
        own = [one.schema for one in variant.rules if one.kind == "presence"]
        if rule.schema in own:
            return None
        names = {name for one in (rule.schema, *own) for name in mentioned(one)}
        absent = {name: False for name in sorted(names) if self._lacks(variant, name, fresh)}
        return counterexample(own, absent | dict.fromkeys(sorted(variant.required & names), True), rule.schema)

    def _lacks(self, variant: SchemaVariant, name: str, fresh: set[str]) -> bool:
        return not self._expander.of(variant.field(name)) or (name in fresh and not variant.is_map)

    def _holds(self, variant: SchemaVariant, rule: Rule, fresh: set[str]) -> bool:
        schema, context = rule.schema, variant.context
        if any(self._expander.definitions.alike(one.schema, schema) for one in variant.rules):
            return True
        if rule.kind == "presence":  # of what is no object, it says the same whatever the value
            sample = {"array": [], "string": "", "number": 0, "boolean": True, "null": None}[variant.type]
            return self._expander.accepts(SchemaVariant(rules=(rule,), type=variant.type), sample)
        if rule.kind == "other":
            return "contains" in schema and variant.type != "array" and not schema.keys() - {*CONTAINS}
        if rule.kind == "if":
            return self._condition_holds(variant, rule, fresh)
        refused = (one.schema["not"] for one in variant.rules if one.kind in ("not", "exclusive"))
        return self._never(variant, schema["not"], fresh) or any(
            self._covers((*context, schema["not"]), (one,)) for one in refused
        )

    def _never(self, variant: SchemaVariant, schema: object, fresh: set[str]) -> bool:
        """Whether no value of the variant meets the schema."""
        same = [other for other in self._expander.of((schema,)) if other.type == variant.type]
        if variant.type == "object" and all(any(self._lacks(variant, n, fresh) for n in one.required) for one in same):
            return True
        return self._matcher.disjoint(variant.context, (schema,))

    def _condition_holds(self, variant: SchemaVariant, rule: Rule, fresh: set[str]) -> bool:
        context, covers, test = variant.context, self._covers, rule.schema["if"]
        then, otherwise = rule.schema.get("then", True), rule.schema.get("else", True)
        earlier = [one.schema for one in variant.rules if one.kind == "if"]
        return (
            self._never(variant, test, fresh)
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

    def _describe(self, rule: Rule, *, changed: bool) -> str:
        if rule.kind == "exclusive":
            return "must fit exactly one alternative, and a value that passed before may now fit two"
        inner = rule.schema.get("not")
        if isinstance(inner, dict) and inner.keys() - {*NOTES} in ({"enum"}, {"const"}):
            return f"must not be {listed(map(shown, inner.get('enum', [inner.get('const')])), 'or')}"
        return f"has a {'changed' if changed else 'new'} {_keyword(rule)} rule, which may refuse what passed before"


def _keyword(rule: Rule) -> str:
    known = ("unevaluatedProperties", "unevaluatedItems", "contains", "if", "not", "anyOf", "oneOf")
    return next((f'"{key}"' for key in known if key in rule.schema), "combined")


def _combination(there: list[str], missing: list[str]) -> str:
    if there:
        return listed(there) + (f" without {listed(missing, 'or')}" if missing else " together" * (len(there) > 1))
    return f"none of {listed(missing, 'or')}" if missing else "some combinations of fields"
