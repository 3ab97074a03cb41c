"""Pinned arguments, which leave a skill's schema and are filled in by the host."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from skillgen.plan.identity.naming import SkillIdentity
from skillgen.plan.model import RequestPlan
from skillgen.plan.override_errors import override_place
from skillgen.plan.request.rules import BRANCHES
from skillgen.project.overrides import Overrides
from skillgen.project.policy_keys import Pin
from skillgen.support.diagnostics import InputError
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.contract import Arg
from skillgen_runtime.language import nearest
from skillgen_runtime.schema import Definitions, Schema, Validator, from_text
from skillgen_runtime.schema.flatten import flatten, without_null


def with_pins(
    request: RequestPlan, skill: SkillIdentity, overrides: Overrides, shared: Mapping[str, Schema]
) -> RequestPlan:
    """Takes out the pinned arguments. A pin also goes by the name on the wire, so no namesake is a way around it."""
    own = _pins(overrides.of(skill.name).arguments)
    wanted, place = _pins(overrides.arguments) | own, override_place("skills", skill.id, "arguments")
    if not wanted:
        return request
    properties, declared, known = request.schema["properties"], {}, set()
    for name, arg in request.arguments.items():
        names = [request.first_names[name], name, arg.name or name]
        known.update(names)
        pin = next((holder[key] for holder in (own, wanted) for key in names if key in holder), False)
        if isinstance(pin, Pin):
            declared[name] = _declared(name, pin, Definitions(shared), properties[name], place)
        elif arg == Arg("body", None):
            inner = flatten(without_null(flatten(properties[name], shared)), shared).get("properties", ())
            if inside := [key for key in inner if wanted.get(key)]:
                message = f"{inside[0]} is inside the argument {name}, where it cannot be pinned."
                remedy = "Exclude this skill, or give it `pin: false` for that."
                raise InputError("bad-override", place, message, remedy)
    if lost := sorted(key for key in own.keys() - known if own[key]):
        raise unknown_pin_error(lost[0], known, place)
    return without_arguments(request, declared, place=place)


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


def unknown_pin_error(name: str, known: set[str], place: str) -> InputError:
    """The error for a pin that fits no argument. If the API has renamed the argument, a model could set it."""
    message = f"There is no argument {name} to pin.{nearest(name, known)}"
    return InputError("bad-override", place, message, "Rename or remove the pin.")


def _pins(arguments: Mapping[str, Any]) -> dict[str, Pin | bool]:
    return {name: one.pin for name, one in arguments.items() if one.pin is not None}


def _declared(name: str, pin: Pin, shared: Definitions, schema: Schema, place: str) -> dict[str, Any]:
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
