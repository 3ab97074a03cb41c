"""Reports the keys of overrides.yaml that fit nothing, or change nothing, in the skills that they are for."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from skillgen.plan.identity.naming import Naming
from skillgen.plan.model import Plan, SkillPlan
from skillgen.plan.override_errors import override_place
from skillgen.plan.request.inner_fields import InnerFields
from skillgen.project.overrides import FILE_NAME, Overrides, SkillOverride
from skillgen.support.diagnostics import Diagnostics, InputError
from skillgen_runtime.common.pointers import pointer
from skillgen_runtime.contract import OUTCOMES
from skillgen_runtime.language import nearest
from skillgen_runtime.language.words import split

_COMMON_CODES = ("success", "accepted", *OUTCOMES)
_FOR_WRITES = ("never_resend", "idempotency_key", "settled_by")


def error_codes(skill: SkillPlan) -> set[str]:
    return {*_COMMON_CODES, *(error.code for error in skill.errors.values())}


def check_overrides(plan: Plan, naming: Naming, report: Diagnostics) -> None:
    """A key of the package or of a rule needs to fit only one of its skills."""
    holders: dict[str, Overrides | SkillOverride] = {override_place(): naming.overrides}
    reached: defaultdict[str, list[SkillPlan]] = defaultdict(list, {override_place(): list(plan.skills)})
    for skill in plan.skills:
        for layer in naming.skills[skill.operation].layers:
            holders[layer.place] = layer.values
            reached[layer.place].append(skill)
    for place, values in holders.items():
        _check_names(values, reached[place], place, InnerFields(plan.inputs), report)
        for key, cause in _idle_keys(values, reached[place]):
            report.warn("unused-override", pointer(place, key), f"This changes nothing: {cause}.", "Remove it.")
    if naming.overrides.effect == "read":
        message = "This changes nothing: the package's effect is the least that a skill has, and none is below read."
        remedy = "To keep only the reads, add the rule {match: {effect: [write, destructive]}, set: {exclude: true}}."
        report.warn("unused-override", override_place("effect"), message, remedy)
    for skill in plan.skills:
        hidden = {path[0] for path in skill.request.hidden if len(path) == 1}
        for name in skill.request.required_before_pins if hidden else ():
            if name not in (skill.request.places or ()) and split(name) in map(split, hidden):
                message = f"The document requires {name}, which is hidden and so never sent."
                report.warn("hidden-required", FILE_NAME, message, "Unless a gateway adds it, pin it instead.")


def _check_names(
    values: Overrides | SkillOverride, skills: Sequence[SkillPlan], place: str, inner: InnerFields, report: Diagnostics
) -> None:
    codes = {code for skill in skills for code in error_codes(skill)}
    names = {name for skill in skills for name in (*skill.given.arguments, *skill.request.arguments)}
    names |= {key for skill in skills for key in skill.request.override_keys}
    credentials = [split(field["name"]) for skill in skills for field in skill.policy.credentials]
    for unknown in sorted(values.arguments.keys() - names):
        override, at = values.arguments[unknown], pointer(place, "arguments", unknown)
        offer = nearest(unknown, names | {name for skill in skills for name in _field_names(skill, inner)})
        if override.pin:  # if the API has renamed the argument, a model could set it
            raise InputError(
                "bad-override", at, f"There is no argument {unknown} to pin.{offer}", "Rename or remove the pin."
            )
        if split(unknown) not in credentials:
            report.warn("unused-override", at, f"There is no such argument.{offer}", "Rename or remove it.")
    for unknown in sorted(values.user_messages.keys() - codes):
        message = f"There is no such error code.{nearest(unknown, codes)}"
        report.warn("unused-override", pointer(place, "user_messages", unknown), message, "Rename or remove it.")


def _idle_keys(values: Overrides | SkillOverride, skills: Sequence[SkillPlan]) -> Iterator[tuple[str, str]]:
    if all(skill.effect == "read" for skill in skills):
        yield from (
            (key, "it is for writes, and reaches only reads") for key in _FOR_WRITES if getattr(values, key, None)
        )
    if values.audit is False and all(skill.effect != "read" for skill in skills):
        yield "audit", "a write is always on the audit record"
    if values.breaker_pause and not any(skill.policy.breaker for skill in skills):
        yield "breaker_pause", "the breaker is off"


def _field_names(skill: SkillPlan, inner: InnerFields) -> Iterator[str]:
    for name, schema in skill.request.schema["properties"].items():
        yield from (f"{name}.{field}" for field in inner.fields(schema))
