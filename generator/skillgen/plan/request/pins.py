"""Pinned arguments, which leave a skill's schema and are filled in by the host."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from skillgen.plan.model import RequestPlan
from skillgen.plan.request.rules import BRANCHES
from skillgen.project.policy_keys import Pin
from skillgen.support.diagnostics import InputError
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.schema import Definitions, Schema, Validator, from_text


def without_arguments(
    request: RequestPlan, pins: Mapping[str, Mapping[str, object]], unsent: Collection[str] = (), place: str = ""
) -> RequestPlan:
    """The request less the arguments that `pins` fill, and the optional parameters that are `unsent`."""
    if not (gone := {*pins, *unsent}):
        return request

    def left(values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in values.items() if name not in gone}

    rules = _given({key: request.schema[key] for key in request.schema if key != "properties"}, pins, place)
    return replace(
        request,
        schema={"type": "object", "properties": left(request.schema["properties"])} | rules,
        arguments=left(request.arguments),
        wanted=[name for name in request.wanted if name not in gone],
        documented=list(map(left, request.documented)),
        undescribed=[name for name in request.undescribed if name not in gone],
        identifier=None if request.identifier in gone else request.identifier,
        pins={**request.pins, **pins},
        places={name: arg for name, arg in (request.places or request.arguments).items() if name not in unsent},
    )


def declared_pin(name: str, pin: Pin, shared: Definitions, schema: Schema, place: str) -> dict[str, Any]:
    """A pin as `CallPolicy` has it."""
    if pin.context:
        rules = {key: value for key, value in schema.items() if key not in ("description", "examples")}
        return {"context": pin.context, "schema": shared.attach(rules)}
    validator = Validator(shared.attach({"properties": {name: schema}}))
    try:
        return {"value": validator.admit({name: from_text(pin.value, schema)})[name]}
    except Refusal as refusal:
        raise InputError("bad-override", place, f"The pinned {refusal.hint}", "Mend the value.") from None


def _given(rule: Any, pinned: Mapping[str, Any], place: str) -> Any:
    """The rule as it reads once these arguments are always there."""
    if isinstance(rule, list):
        return [_given(branch, pinned, place) for branch in rule]
    if not isinstance(rule, dict):
        return rule
    if tied := sorted(pinned.keys() & {*rule.get("properties", ()), *rule.get("dependentSchemas", ())}):
        message = f"{tied[0]} cannot be pinned, since its value decides what the other arguments must be."
        raise InputError("bad-override", place, message, "Narrow it with an overlay instead.")
    pairs = rule.get("dependentRequired", {})
    required = [*rule.get("required", ()), *(other for name in pairs if name in pinned for other in pairs[name])]
    follows = {name: [other for other in pairs[name] if other not in pinned] for name in pairs if name not in pinned}
    changed = {
        "required": [name for name in dict.fromkeys(required) if name not in pinned],
        "dependentRequired": {name: others for name, others in follows.items() if others},
    }
    found = rule | {key: _given(rule[key], pinned, place) for key in BRANCHES if key in rule} | changed
    return {key: value for key, value in found.items() if value or key not in changed}
