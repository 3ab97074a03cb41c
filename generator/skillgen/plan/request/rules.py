"""Rules that tie an object's fields together, such as "one of these is required"."""

from collections.abc import Iterable, Mapping
from typing import Any

from skillgen.plan.schemas import SchemaView
from skillgen_runtime.schema import Schema, children, map_children
from skillgen_runtime.schema.flatten import NOTES

BRANCHES = ("anyOf", "oneOf", "allOf", "not", "if", "then", "else")
_RULES = (*BRANCHES, "dependentRequired", "dependentSchemas")


def rules_of(schema: Schema) -> Schema:
    return {key: schema[key] for key in _RULES if key in schema}


def names_only(rule: Any, known: set[str]) -> bool:
    """Whether a rule speaks only of the object's own properties, as "one of these is required" does."""
    if not isinstance(rule, dict):
        return True
    pairs = rule.get("dependentRequired", {})
    mentioned = {*rule.get("required", ()), *rule.get("properties", ()), *rule.get("dependentSchemas", ()), *pairs}
    mentioned.update(*pairs.values())
    if rule.keys() - {"type", "required", "properties", *_RULES, *NOTES} or rule.get("type", "object") != "object":
        return False
    return mentioned <= known and all(names_only(inner, known) for inner in children(rules_of(rule)))


def with_names(rule: Any, names: Mapping[str, str]) -> Any:
    """The keywords of a rule that speak of fields, with the fields renamed."""
    if not isinstance(rule, dict):
        return rule

    def renamed(fields: Iterable[str]) -> list[str]:
        return [names.get(name, name) for name in fields]

    found = {key: rule[key] for key in ("required", "properties") if key in rule}
    found |= map_children(rules_of(rule), lambda inner: with_names(inner, names))
    if "required" in rule:
        found["required"] = renamed(rule["required"])
    if "dependentRequired" in rule:
        found["dependentRequired"] = {key: renamed(needs) for key, needs in rule["dependentRequired"].items()}
    for key in found.keys() & {"properties", "dependentSchemas", "dependentRequired"}:
        found[key] = dict(zip(renamed(found[key]), found[key].values(), strict=True))
    return found


def body_rules(flat: Schema, names: Mapping[str, str], view: SchemaView, *, optional: bool) -> Schema:
    """The rules that tie the body's fields together. Those of an optional body hold once any field is given."""
    rules: Schema = with_names(view.of(rules_of(flat)), names)
    any_given = {"anyOf": [{"required": [name]} for name in names.values()]}
    needed = [names[key] for key in flat.get("required", ())]
    if not optional:
        at_least_one = flat.get("minProperties") and not needed and names
        return ({"allOf": [rules, any_given]} if rules else any_given) if at_least_one else rules
    if rules and names:
        return {"if": any_given, "then": rules | ({"required": needed} if needed else {})}
    # The first required field stands for the rest, which keeps the rule as short as the list of fields.
    follows = {name: needed[:1] for name in names.values()} | {name: needed[1:] for name in needed[:1]}
    follows = {name: others for name, others in follows.items() if others}
    return {"dependentRequired": follows} if follows else {}
