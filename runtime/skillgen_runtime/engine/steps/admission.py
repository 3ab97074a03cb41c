"""Who may make a call, with which arguments and credentials."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

from skillgen_runtime.common.errors import LoadError, Refusal
from skillgen_runtime.common.flow import Flow, Invoke
from skillgen_runtime.contract.result import Result
from skillgen_runtime.engine.call import Call, Next, only_if
from skillgen_runtime.schema.validator import from_text


def _asked(function: Callable[[str | None], Any], call: Call, what: str) -> Flow[Any]:
    """The answer of one of the host's functions. If it fails, the call is refused."""
    work = Invoke(function, call.user)
    yield work
    if work.error:  # its text may hold a secret
        raise Refusal("NOT_CONFIGURED", f"The host's {what} function raised {type(work.error).__name__}.")
    return work.value


def _patterns(granted: Any) -> list[str]:
    return [granted] if isinstance(granted, str) else list(map(str, granted)) if isinstance(granted, Iterable) else []


@only_if(lambda call: call.host.read_only or call.host.permissions is not None)
def authorise(call: Call, proceed: Next) -> Flow[Result]:
    name, permissions = call.spec.name, call.host.permissions
    if call.host.read_only and not call.reads:
        raise Refusal("FORBIDDEN", f"{name} changes data, and these skills are in read-only mode. Nothing was sent.")
    if permissions is not None:
        if isinstance(permissions, Mapping):
            grants = _patterns(permissions.get("*")) + _patterns(permissions.get(call.user or "*"))
        else:
            grants = _patterns((yield from _asked(permissions, call, "permissions")))

        def holds(needed: str) -> bool:
            # The package is matched apart, or `search_*` would grant every skill of a package named search_api.
            qualified = (grant.partition(".") for grant in grants)
            own = [rest for package, _, rest in qualified if fnmatchcase(call.package, package)]
            return any(fnmatchcase(needed, grant) for grant in (*grants, *own) if grant)

        lacking = [needed for needed in call.spec.security.permissions or [name] if not holds(needed)]
        if lacking and not holds(name):
            raise Refusal("FORBIDDEN", f"This user lacks the permission {lacking[0]}. Nothing was sent.")
    return (yield from proceed())


def validate(call: Call, proceed: Next) -> Flow[Result]:
    call.arguments, call.admitted = call.spec._admit(call.arguments), True
    return (yield from proceed())


def context_of(call: Call) -> Flow[dict[str, Any]]:
    """The call's context, over the one given to `load`."""
    shared = call.host.context
    known = (yield from _asked(shared, call, "context")) if callable(shared) else shared
    return {"user": call.user, **(known if isinstance(known, Mapping) else {}), **(call.context or {})}


@only_if(lambda call: call.policy.pins)
def pin(call: Call, proceed: Next) -> Flow[Result]:
    pins, context = call.policy.pins, call.context or {}
    if any("context" in one and one["context"] not in context for one in pins.values()):
        context = yield from context_of(call)
    for name, one in pins.items():
        call.arguments[name] = _from_context(call, name, context) if "context" in one else one["value"]
    return (yield from proceed())


def _from_context(call: Call, name: str, context: Mapping[str, Any]) -> Any:
    key, gate = call.policy.pins[name]["context"], call.spec._pin_validators[name]
    if context.get(key) is None:
        raise Refusal("NOT_CONFIGURED", f"The host gave no {key} in the call's context. No argument can mend this.")
    try:
        return gate.admit({name: from_text(context[key], gate.schema["properties"][name])})[name]
    except Refusal:
        raise Refusal("NOT_CONFIGURED", f"The {key} in the call's context does not fit this API.") from None


@only_if(lambda call: call.spec.effect == "destructive")
def confirm(call: Call, proceed: Next) -> Flow[Result]:
    if call.confirmed is not True:
        hint = f"{call.spec.name} is destructive and nothing was sent. Ask the user; only the host can confirm a call."
        raise Refusal("CONFIRMATION_REQUIRED", hint)
    return (yield from proceed())


@only_if(lambda call: callable(given := call.settings.credentials) or any(map(callable, given.values())))
def identify(call: Call, proceed: Next) -> Flow[Result]:
    """A user for whom the host has no credential gets none, and never the one in the environment."""
    given: Any = call.settings.credentials
    found = (yield from _asked(given, call, "credentials")) or {} if callable(given) else given
    if not isinstance(found, Mapping):
        raise Refusal("NOT_CONFIGURED", "The host's credentials function must return a mapping by scheme.")
    ready = {}
    for name, one in found.items():
        ready[name] = (yield from _asked(one, call, "credentials")) if callable(one) else one
    try:
        call.settings = replace(call.settings, credentials=ready, per_user=True)
    except LoadError as error:
        raise Refusal("NOT_CONFIGURED", str(error)) from None
    return (yield from proceed())
