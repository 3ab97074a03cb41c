"""What a skill keeps from the last generation, and what it leaves for the next."""

import json
from dataclasses import replace

from skillgen.plan.model import Outline
from skillgen.plan.safety.effects import judge_effect
from skillgen.project.history import SkillRecord, place_of, signature_of
from skillgen.support.prose import one_line
from skillgen_runtime.common.digests import short_digest
from skillgen_runtime.contract import Failure

FIRST_VERSION = "1.0.0"


def with_kept_codes(errors: dict[int, Failure], past: SkillRecord | None) -> dict[int, Failure]:
    """The errors with the earlier "not found" code. The other codes follow from the status and the effect."""
    codes = past.error_codes.values() if past else ()
    kept = next((code for code in codes if code.endswith("NOT_FOUND")), None)
    return {
        status: replace(error, code=kept) if kept and error.code.endswith("NOT_FOUND") else error
        for status, error in errors.items()
    }


def remember(outline: Outline) -> SkillRecord:
    """What the manifest is to keep of a skill."""
    identity, override, request, basis = outline.identity, outline.override, outline.request, _basis(outline)
    past = identity.past
    earlier = {*past.arguments, *past.renamed_arguments.values(), *past.former_arguments} if past else set()
    return SkillRecord(
        name=identity.name,
        first_name="" if identity.id == identity.name else identity.id,
        namespace=identity.namespace,
        first_namespace="" if identity.first_namespace == identity.namespace else identity.first_namespace,
        version=(past and past.version) or FIRST_VERSION,
        effect=outline.effect,
        effect_overridden=override.effect is not None,
        derived_effect=judge_effect(outline.entry).effect if override.effect else "",
        error_codes={str(status): error.code for status, error in outline.errors.items()},
        arguments={
            request.first_names[n]: place_of(arg.location, arg.name)
            for n, arg in (request.places or request.arguments).items()
        },
        renamed_arguments={first: name for name, first in request.first_names.items() if name != first},
        former_arguments=sorted(earlier - {*request.first_names, *request.first_names.values()}),
        signature=signature_of(outline.entry),
        basis=basis,
        written_for=_written_for(identity.entry.wording_digest(), past, basis),
    )


def _written_for(wording: str, past: SkillRecord | None, basis: str) -> tuple[str, str] | None:
    """The digests of an override's wording and of the text that it was written for: the last generation's."""
    if not wording:
        return None
    if past and past.written_for and past.written_for[0] == wording:
        return past.written_for
    return wording, (past and past.basis) or basis


def _basis(outline: Outline) -> str:
    operation, request = outline.entry.operation, outline.request
    texts = [one_line(text or "") for text in (operation.summary, operation.description)]
    needed = request.required_before_pins
    required = sorted(request.first_names[name] for name in needed)
    return short_digest(json.dumps([texts, request.descriptions, required], sort_keys=True), 6)
