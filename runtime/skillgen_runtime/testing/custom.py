"""Checks of the skills and workflows in `custom/`."""

from collections.abc import Mapping

from skillgen_runtime.client.dry_run import dry_run
from skillgen_runtime.client.package import Package
from skillgen_runtime.contract import SkillSpec
from skillgen_runtime.handlers.functions.function import Function

_FAULTS = ("HANDLER_FAILED", "OUTCOME_UNKNOWN", "UNKNOWN_SKILL", "FORBIDDEN")


def check_custom(package: Package, name: str) -> None:
    """Each example fits its models. Run against the examples of the skills that it calls, it calls them rightly."""
    assert name not in package.broken, package.broken[name]
    spec = package.spec(name)
    assert spec.examples, f"{name} has no example to test it by"
    for example in spec.examples:
        wanted = example.result
        passes, incomplete = spec.validator.passes(example.arguments), wanted.error_code == "MISSING_ARGUMENT"
        assert passes != incomplete or wanted.error_code == "INVALID_ARGUMENTS", example.title
        if wanted.status == "success":
            spec.output_model.model_validate(wanted.data)
        if not _is_harmless(spec):
            continue
        result, made = dry_run(package, spec, example.arguments)
        assert result.error_code == wanted.error_code or result.error_code not in _FAULTS, result.hint
        for call in (call for call in made if isinstance(call.arguments, Mapping)):
            schema = call.spec.input_schema
            unknown = call.arguments.keys() - schema["properties"].keys()
            assert not unknown, f"{call.spec.name} is given an unknown argument"
            lacking = {*schema.get("required", ())} - call.arguments.keys()
            assert not lacking or getattr(spec.handler, "scripted", False), f"{call.spec.name} is not given {lacking}"
        if not made:
            assert (result.status, result.error_code) == (wanted.status, wanted.error_code), result.hint
            assert result.status != "success" or result.parsed() == spec.output_model.model_validate(wanted.data)


def _is_harmless(spec: SkillSpec) -> bool:
    """A function may write or reach out by itself, where no example can stand in."""
    handler = spec.handler
    return not isinstance(handler, Function) or (spec.effect == "read" and not spec.hosts and not handler.settings)
