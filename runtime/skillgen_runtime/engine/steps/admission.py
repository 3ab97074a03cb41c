"""Who may make a call, with which arguments and credentials."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

from skillgen_runtime.common.errors import LoadError, Refusal
from skillgen_runtime.common.flow import Flow, Invoke
from skillgen_runtime.contract import Result
from skillgen_runtime.contract.inner_fields import refuse_reserved
from skillgen_runtime.engine.call import Call, Next
from skillgen_runtime.engine.host import Context, Permissions
from skillgen_runtime.engine.settings import Settings
from skillgen_runtime.language.plumbing import plumbing_kind
from skillgen_runtime.schema import from_text


def _ask_host(function: Callable[[str | None], Any], call: Call, what: str) -> Flow[Any]:
    """Calls one of the host's functions. If it fails, the call is refused."""
    work = Invoke(function, call.caller.user)
    yield work
    if work.error:  # its text may hold a secret
        raise Refusal("NOT_CONFIGURED", f"The host's {what} function raised {type(work.error).__name__}.")
    return work.value


def _patterns(granted: Any) -> list[str]:
    return [granted] if isinstance(granted, str) else list(map(str, granted)) if isinstance(granted, Iterable) else []


def authorise(permissions: Permissions | None, read_only: bool, call: Call, proceed: Next) -> Flow[Result]:
    yield from check_permission(permissions, read_only, call)
    return (yield from proceed(call))


def check_permission(permissions: Permissions | None, read_only: bool, call: Call) -> Flow[None]:
    """Raises a Refusal if the user may not make the call."""
    name = call.spec.name
    if read_only and not call.reads:
        raise Refusal("FORBIDDEN", f"{name} changes data, and these skills are in read-only mode. Nothing was sent.")
    if permissions is None:
        return
    if isinstance(permissions, Mapping):
        grants = _patterns(permissions.get("*")) + _patterns(permissions.get(call.caller.user or "*"))
    else:
        grants = _patterns((yield from _ask_host(permissions, call, "permissions")))

    def holds(needed: str) -> bool:
        # The package is matched apart, or `search_*` would grant every skill of a package named search_api.
        qualified = (grant.partition(".") for grant in grants)
        own = [rest for package, _, rest in qualified if fnmatchcase(call.skill.package, package)]
        return any(fnmatchcase(needed, grant) for grant in (*grants, *own) if grant)

    lacking = [needed for needed in call.spec.security.permissions or [name] if not holds(needed)]
    if lacking and not holds(name):
        raise Refusal("FORBIDDEN", f"This user lacks the permission {lacking[0]}. Nothing was sent.")


def read_strict(call: Call, proceed: Next) -> Flow[Result]:
    """Puts arguments that a model made under strict mode in the skill's own terms.

    Unless the host says so, the sign of it is that they do not fit as they stand, and that none is left out.
    A model also writes null for what it leaves out, but a program's null is meant, and is refused.
    """
    given, schema, strict = call.arguments, call.spec.input_schema, call.caller.strict
    if not isinstance(given, Mapping):
        return proceed(call)
    surely = strict or given.keys() == schema["properties"].keys()
    if strict or ((surely or call.caller.by_model) and not call.spec.validator.passes(given)):
        from skillgen_runtime.schema.providers.strict import restore

        call = call._replace(arguments=restore(given, schema, surely=surely))
    return proceed(call)


def validate(call: Call, proceed: Next) -> Flow[Result]:
    given = call.arguments
    if call.policy.pins and isinstance(given, Mapping):
        given = {name: value for name, value in given.items() if not _repeats_plumbing(call, name, value)}
    admitted = call.spec.admit(given)
    if call.policy.pins or call.policy.hidden:
        refuse_reserved(admitted, call.policy)
    return proceed(call._replace(arguments=admitted, unchecked=call.arguments))


def _repeats_plumbing(call: Call, name: str, value: Any) -> bool:
    """A caller who knows the API may give the version or selector that is sent anyway. Other pins may be secrets."""
    pin = call.policy.pins.get(name, {})
    return "value" in pin and pin["value"] == value and plumbing_kind("header", name) in ("version", "selector")


def context_of(shared: Context | None, call: Call) -> Flow[dict[str, Any]]:
    """Returns the call's context, laid over the one given to `load`."""
    known = (yield from _ask_host(shared, call, "context")) if callable(shared) else shared
    return {"user": call.caller.user, **(known if isinstance(known, Mapping) else {}), **(call.caller.context or {})}


def pin(shared: Context | None, call: Call, proceed: Next) -> Flow[Result]:
    """Adds the arguments that the host sets."""
    pins, context = call.policy.pins, call.caller.context or {}
    if any("context" in one and one["context"] not in context for one in pins.values()):
        context = yield from context_of(shared, call)
    for name, one in pins.items():
        value = _from_context(call, name, context) if "context" in one else one["value"]
        call = call._replace(arguments=call.arguments | {name: value})
    return (yield from proceed(call))


def _from_context(call: Call, name: str, context: Mapping[str, Any]) -> Any:
    key, validator = call.policy.pins[name]["context"], call.spec.pin_validators[name]
    if context.get(key) is None:
        raise Refusal("NOT_CONFIGURED", f"The host gave no {key} in the call's context. No argument can mend this.")
    try:
        return validator.admit({name: from_text(context[key], validator.schema["properties"][name])})[name]
    except Refusal:
        raise Refusal("NOT_CONFIGURED", f"The {key} in the call's context does not fit this API.") from None


def confirm(call: Call, proceed: Next) -> Flow[Result]:
    if call.caller.confirmed is not True:
        hint = f"{call.spec.name} is destructive and nothing was sent. Ask the user; only the host can confirm a call."
        raise Refusal("CONFIRMATION_REQUIRED", hint)
    return proceed(call)


def identify(call: Call, proceed: Next) -> Flow[Result]:
    """Asks the host's credentials functions for this user's credentials."""
    if call.settings.has_credential_functions:
        settings = yield from settings_for_user(call, call.settings)
        call = call._replace(skill=call.skill._replace(settings=settings))
    return (yield from proceed(call))


def settings_for_user(call: Call, settings: Settings) -> Flow[Settings]:
    """Fills in the user's credentials. A user who has none gets none, and never those in the environment."""
    given: Any = settings.credentials
    found = (yield from _ask_host(given, call, "credentials")) or {} if callable(given) else given
    if not isinstance(found, Mapping):
        raise Refusal("NOT_CONFIGURED", "The host's credentials function must return a mapping by scheme.")
    ready = {}
    for name, one in found.items():
        ready[name] = (yield from _ask_host(one, call, "credentials")) if callable(one) else one
    try:
        return replace(settings, credentials=ready, per_user=True)
    except LoadError as error:
        raise Refusal("NOT_CONFIGURED", str(error)) from None
