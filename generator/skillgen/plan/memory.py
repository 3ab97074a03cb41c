"""What a skill keeps from the last generation, and what it leaves for the next."""

import json
from collections.abc import Mapping
from dataclasses import replace

from skillgen.plan.descriptions import Subject
from skillgen.plan.naming import SkillIdentity
from skillgen.project.history import SkillRecord, place_of, signature_of
from skillgen.project.overrides import SkillOverride
from skillgen.support.prose import one_line
from skillgen_runtime.contract.wire import Failure
from skillgen_runtime.language.words import digest

FIRST_VERSION = "1.0.0"


def with_kept_codes(errors: dict[int, Failure], past: SkillRecord | None) -> dict[int, Failure]:
    """Only "not found" is named after the resource. The other codes follow from the status and the effect."""
    codes = (code for code in past.error_codes.values() if code.endswith("NOT_FOUND")) if past else iter(())
    kept = next(codes, None)
    return {
        status: replace(error, code=kept) if kept and error.code.endswith("NOT_FOUND") else error
        for status, error in errors.items()
    }


def remember(
    identity: SkillIdentity, subject: Subject, override: SkillOverride, errors: Mapping[int, Failure]
) -> SkillRecord:
    past, request, basis = identity.past, subject.request, _basis(subject)
    earlier = {*past.arguments, *past.renamed_arguments.values(), *past.former_arguments} if past else set()
    return SkillRecord(
        name=identity.name,
        first_name="" if identity.id == identity.name else identity.id,
        namespace=identity.namespace,
        first_namespace="" if identity.first_namespace == identity.namespace else identity.first_namespace,
        version=(past and past.version) or FIRST_VERSION,
        effect=subject.effect,
        effect_overridden=override.effect is not None,
        error_codes={str(status): error.code for status, error in errors.items()},
        arguments={
            request.first_names[n]: place_of(arg.location, arg.name)
            for n, arg in (request.places or request.arguments).items()
        },
        renamed_arguments={first: name for name, first in request.first_names.items() if name != first},
        former_arguments=sorted(earlier - {*request.first_names, *request.first_names.values()}),
        signature=signature_of(subject.entry),
        basis=basis,
        written_for=_written_for(override.wording_digest(), past, basis),
    )


def _written_for(wording: str, past: SkillRecord | None, basis: str) -> tuple[str, str] | None:
    """New wording was written beside the package as it stood, so for the text before this generation."""
    if not wording:
        return None
    if past and past.written_for and past.written_for[0] == wording:
        return past.written_for
    return wording, (past and past.basis) or basis


def _basis(subject: Subject) -> str:
    operation, request = subject.entry.operation, subject.request
    said = [one_line(text or "") for text in (operation.summary, operation.description)]
    needed = (
        request.schema.get("required", ()) if request.required_before_pins is None else request.required_before_pins
    )
    required = sorted(request.first_names[name] for name in needed)
    return digest(json.dumps([said, request.said, required], sort_keys=True))
