"""The declaration in a skill's module, without what follows from the rest of it or from `_api.py`."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from skillgen.emit.literals import Code, call, literal, wrapped
from skillgen.plan.model import Plan, SkillPlan
from skillgen_runtime.contract import Failure, Security
from skillgen_runtime.contract.defaults import ErrorDefaults, full_security, usual_body

T = TypeVar("T")
_NAMED_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
_DESCRIPTION_WIDTH = 78


@dataclass(frozen=True)
class Shared:
    """What `_api.py` states for all of a package's skills."""

    owner: str | None
    auth: Sequence[Mapping[str, Sequence[str]]] | None
    errors: ErrorDefaults


def shared_by(plan: Plan) -> Shared:
    owners = [skill.owner for skill in plan.skills]
    common = {}
    for status in sorted({status for skill in plan.skills for status in skill.errors}):
        failures = [skill.errors[status] for skill in plan.skills if status in skill.errors]
        usual = _commonest(failures)
        if usual.meaning and not usual.user_message and failures.count(usual) > 1:
            common[status] = usual
    return Shared(
        owner=_commonest(owners) if all(owners) else None,
        auth=_commonest(skill.auth for skill in plan.skills),
        errors=ErrorDefaults(plan.language, common),
    )


def _commonest(values: Iterable[T]) -> T:
    listed = list(values)
    counts = Counter(map(repr, listed))
    return max(listed, key=lambda value: counts[repr(value)])


def declaration_of(skill: SkillPlan, shared: Shared, output: Code) -> dict[str, str]:
    """The source of each keyword of the skill's `SkillSpec`."""
    security, policy = _stated_security(skill), literal(skill.policy)
    keywords = {
        "name": skill.name,
        "first_name": skill.id if skill.id != skill.name else None,
        "first_arguments": {name: first for name, first in skill.request.first_names.items() if name != first},
        "description": wrapped(skill.wording.description, _DESCRIPTION_WIDTH),
        "effect": skill.effect,
        "namespace": skill.namespace,
        "version": skill.version,
        "tags": skill.tags,
        "triggers": skill.triggers,
        "owner": skill.owner if skill.owner != shared.owner else None,
        "security": security if security != Security() else None,
        "policy": Code(policy) if policy != "CallPolicy()" else None,
        "input_model": Code("Input"),
        "output": output,
        "handler": _handler(skill, shared),
        "user_messages": skill.user_messages,
    }
    return {name: literal(value) for name, value in keywords.items() if value}


def _stated_security(skill: SkillPlan) -> Security:
    usual, security = full_security(Security(), skill.namespace, skill.effect), skill.security
    permissions = () if list(security.permissions) == usual.permissions else security.permissions
    return replace(security, permissions=permissions, audit=security.audit and not usual.audit)


def _handler(skill: SkillPlan, shared: Shared) -> Code:
    request, reply = skill.request, skill.reply
    places = request.places or request.arguments
    pinned = {name: place for name, place in places.items() if name not in request.arguments}
    options: dict[str, Any] = {"pinned": pinned} if pinned else {}
    if request.body != usual_body(places, request.schema):
        options["body"] = request.body
    if skill.auth != shared.auth:
        options["auth"] = skill.auth
    own, common = _short_errors(skill, shared.errors)
    optional = {
        "server": skill.server,
        "accept": reply.accept,
        "replies": reply.schemas,
        "headers": reply.headers,
        "errors": own,
        "common_errors": common,
    }
    options |= {name: value for name, value in optional.items() if value}
    if skill.method in _NAMED_METHODS:
        return call(f"API.{skill.method.lower()}", skill.path, **options)
    return call("API.request", skill.method, skill.path, **options)


def _short_errors(skill: SkillPlan, defaults: ErrorDefaults) -> tuple[dict[int, Failure | str], list[int]]:
    """The skill's own errors, each as briefly as it can be said, and the statuses of the common ones."""
    own: dict[int, Failure | str] = {}
    common = []
    for status, failure in skill.errors.items():
        if failure == defaults.of_status(status, reads=skill.effect == "read"):
            common.append(status)
        else:
            own[status] = failure.code if failure == defaults.of_code(failure.code) else failure
    return own, common
